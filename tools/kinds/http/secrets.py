"""Keeps what a service says from carrying the bot's keys, or the service's insides, to the model."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from yarl import URL

from tools.masking import SHORTEST_SECRET, is_secret, spellings
from tools.values import to_json

_LONGEST_REASON = 300
_INSIDES = re.compile(
    r"""
      \w://  |  \b\d{1,3}(\.\d{1,3}){3}\b  |  \[[0-9a-f]*:[0-9a-f:]+\]  |  localhost                # addresses
    | [a-z][\w-]*\.(internal|local|lan|corp|svc)\b  |  \b[a-z][\w.-]*:\d{4,5}\b
    | traceback  |  stack\ ?trace  |  exception\b  |  sqlstate  |  (?-i:\bSELECT\b.*\bFROM\b)       # crashes
    | \.(py|php|js|ts|java|rb|go|cs)\b  |  (^|[\s"'(])/(var|usr|home|srv|etc|opt|app)/  |  \b[a-z]:\\
    | </\w+>  |  <(html|!doctype|br)                                                              # error pages
    | \b(bearer|basic)\ [\w.+/=-]{16,}  |  (password|secret|token|api.?key)=                      # credentials
    """,
    re.I | re.X,
)
_CONTACT = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\+\d[\d ()-]{6,}\d")


class Secrets:
    def __init__(self, fixed_values: list[tuple[str, str]], others: Iterable[str], origin: URL) -> None:
        """`fixed_values` are the headers and fields that every request carries, as (name, value)."""
        credentials = [value for name, value in fixed_values if is_secret(name, value)]
        self._credentials = [one.encode() for one in spellings([*credentials, *others])]
        # A reason can be dropped at little cost, so there any long header or field with a digit in it counts.
        suspects = [value for _, value in fixed_values if re.search(r"\d", value)]
        self._suspects = spellings([*suspects, origin.host or ""])

    def hide(self, body: bytes, token: str = "") -> bytes:
        """Some APIs repeat the key, as in a link to the next page."""
        for secret in self._credentials:
            body = body.replace(secret, b"[hidden]")
        return body.replace(token.encode(), b"[hidden]") if len(token) >= SHORTEST_SECRET else body

    def fit_to_pass_on(self, reason: str, values: Mapping[str, Any]) -> bool:
        if len(reason) > _LONGEST_REASON or _INSIDES.search(reason) or any(one in reason for one in self._suspects):
            return False
        return all(contact in to_json(dict(values)) for contact in _CONTACT.findall(reason))
