"""Regular expressions that others wrote, in Python's syntax, matched without holding the event loop.

Rust's engine takes linear time. It has no lookaround or backreferences, so those go to `regex`, with a time limit.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial

from pydantic_core import SchemaError, SchemaValidator, core_schema

from tools.budget import LONGEST_STEP_SECONDS, TooCostly

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\$", re.DOTALL)  # an escape, a class, or the end
_CLASS_MEMBER = re.compile(r"(\\.|.)(?:-(\\.|.))?", re.DOTALL)  # one character, or a range
_IN_RUST = {r"\w": r"[\p{L}\p{N}_]", r"\W": r"[^\p{L}\p{N}_]", r"\Z": r"\z", r"\<": "<", r"\>": ">"}
_MULTILINE = re.compile(r"\(\?[a-z]*m")
# Rust would read a possessive repeat as two repeats. It compiles a copy of \w for each count, which takes too long.
_NOT_FOR_RUST = re.compile(r"(?<!\\)[*+?}]\+|(?:\\[wW]|\\[wW][^\[\]]*\]|\.)\{(?:\d*,)?\d{3}")


@lru_cache(maxsize=4096)
def matcher(pattern: str) -> Callable[[str], bool]:
    """Whether the pattern occurs in a text. It may raise TooCostly. As in JSON Schema, `$` is the very end."""
    if not _NOT_FOR_RUST.search(pattern):
        try:
            linear = core_schema.str_schema(pattern=_respelled(pattern, _IN_RUST), regex_engine="rust-regex")
            return SchemaValidator(linear).isinstance_python
        except (SchemaError, UnicodeError):
            pass
    return _time_limited(pattern)


def _respelled(pattern: str, spellings: dict[str, str]) -> str:
    """Signs inside a class are escaped too, since both engines read more into them than Python does."""
    inside = spellings | {sign: f"\\{sign}" for sign in "[]&~-^"} | {"$": "$"}

    def token(found: re.Match[str]) -> str:
        if not (text := found[0]).startswith("["):
            return spellings.get(text, text)
        opening = "[^" if text.startswith("[^") else "["
        members = _CLASS_MEMBER.findall(text[len(opening) : -1])
        return opening + "".join("-".join(inside.get(end, end) for end in one if end) for one in members) + "]"

    return _TOKEN.sub(token, pattern)


def _time_limited(pattern: str) -> Callable[[str], bool]:
    import regex  # few configs need it

    pattern = _respelled(pattern, {} if _MULTILINE.search(pattern) else {"$": r"\Z"})
    search = partial(regex.compile(pattern).search, timeout=LONGEST_STEP_SECONDS, concurrent=False)

    def matches(text: str) -> bool:
        try:
            return search(text) is not None
        except TimeoutError:
            raise TooCostly from None

    return matches
