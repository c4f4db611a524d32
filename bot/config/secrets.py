"""The last guard for secrets: whatever is logged, printed or given to the model passes through here."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_SECRET_NAME = re.compile(r"(token|secret|password|passwd|pass|api.?key|_key|authorization)$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_SHORTEST = 8  # hiding a shorter one would garble ordinary words


class Secrets:
    def __init__(self, environment: Mapping[str, str], tables: Mapping[str, Any]) -> None:
        found = {secret for secret in _find({**environment, "": tables}, "") if len(secret) >= _SHORTEST}
        self._longest_first = sorted(found, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for secret in self._longest_first:
            if secret in text:
                text = text.replace(secret, "[secret]")
        return text


def _find(value: Any, name: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            if key not in ("bind", "parameters"):
                yield from _find(inner, key)
    elif isinstance(value, str):
        yield from _URL_PASSWORD.findall(value)
        if _SECRET_NAME.search(name) and "{" not in value:
            yield value.rpartition(" ")[2]  # without a scheme such as Bearer
