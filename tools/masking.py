"""What counts as a secret, and the ways in which one may be spelled."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

SECRET_NAME = re.compile(
    r"(authorization|auth|token|secret|password|passwd|pass|cookie|appid|(?-i:_KEY)"
    r"|(api|access|consumer|subscription|auth|secret|private)[-_.]?key)$",
    re.IGNORECASE,
)
SHORTEST_SECRET = 8  # anything shorter could be an ordinary word or number of a result
_SOME_KEY = re.compile(r"(^|[-_])key$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"(?<!\{)\{\w[\w.]*(:[\w.]+)?\}")
_VARIABLE_NAME = re.compile(r"[A-Z0-9_]+")
_URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)(?!\d+/)([^/\s]+|[^@\s]{1,500})(?=@)")
_QUERY_VALUE = re.compile(r"(?<=[?&])([\w.-]+)=([^&\s]+)")
_SCHEME = re.compile(r"^[A-Za-z-]+ (?=\S{8,}$)")  # such as Bearer

# `masked` uses broader patterns, since hiding too much of an error's detail does little harm.
_SUSPECT_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL", re.IGNORECASE)
_SUSPECT_IN_URL = re.compile(r"(?<=://)[^/\s@]+(?=@)|(?<=\?)[^\s'\"=?]+=[^\s'\"]+")
_SHORTEST_SUSPECT = 4  # hiding "1" or "on" would garble the text and protect nothing


def is_secret(name: str, value: str) -> bool:
    """A name such as `key` or `sort_key` often holds an ordinary word, so it counts only if its value has a digit."""
    is_template = not _VARIABLE_NAME.fullmatch(name) and _PLACEHOLDER.search(value)
    if len(value) < SHORTEST_SECRET or is_template:
        return False
    return bool(SECRET_NAME.search(name) or (_SOME_KEY.search(name) and re.search(r"\d", value)))


def replace_secrets(value: Any, replace: Callable[[str], str], name: str = "") -> Any:
    """A copy of some settings, in which each secret has been through `replace`."""
    if isinstance(value, Mapping):
        return {
            key: inner if key in ("bind", "parameters") else replace_secrets(inner, replace, str(key))
            for key, inner in value.items()
        }
    if isinstance(value, list):
        return [replace_secrets(inner, replace, name) for inner in value]
    if not isinstance(value, str):
        return value
    rest = _URL_PASSWORD.sub(lambda found: found[1] + replace(found[2]), value)
    rest = _QUERY_VALUE.sub(
        lambda pair: f"{pair[1]}={replace(pair[2])}" if is_secret(*pair.groups()) else pair[0], rest
    )
    return replace(value) if is_secret(name, value) else rest


def spellings(secrets: Iterable[str]) -> list[str]:
    """As they may stand in text, in a URL and in JSON; the longest first."""
    found = set()
    bare = {_SCHEME.sub("", one) for one in secrets if len(one) >= SHORTEST_SECRET}
    for secret in bare | {one.replace("{{", "{").replace("}}", "}") for one in bare}:  # a template doubles its braces
        escaped = json.dumps(secret, ensure_ascii=False)[1:-1]
        found |= {secret, quote(secret, "", errors="replace"), unquote(secret), escaped, escaped.replace("/", "\\/")}
    return sorted((one for one in found if len(one) >= SHORTEST_SECRET), key=len, reverse=True)


def masked(text: str, secrets: Iterable[str | None] = (), environment: Mapping[str, str] = os.environ) -> str:
    """Another program's output, without `secrets`, the environment's keys and passwords, or a URL's login and query."""
    known = {*secrets, *(value for name, value in environment.items() if _SUSPECT_NAME.search(name))}
    for secret in sorted(filter(None, known), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SUSPECT:
            text = text.replace(secret, "***")
    return _SUSPECT_IN_URL.sub("***", text)
