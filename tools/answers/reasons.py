"""The sentence in which a service says why, and whether it is safe to pass on."""

import re
from collections.abc import Mapping
from typing import Any

from tools.answers import words
from tools.values import to_json

_LONGEST_REASON = 300
_INTERNALS = re.compile(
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
_DEEPEST = 5


def reason_in(content: Any, depth: int = 0) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, list) and depth < _DEEPEST:
        return "; ".join(filter(None, (reason_in(item, depth + 1) for item in content[:3])))
    if isinstance(content, dict) and depth < _DEEPEST:
        fields = {words.bare(name): value for name, value in content.items()}
        reasons = (reason_in(fields.get(name), depth + 1) for name in words.MESSAGES)
        reason = next((one for one in reasons if not words.is_fine(one)), "")
        where = content.get("loc") or content.get("field")  # which argument it is about
        where = where[-1] if isinstance(where, list) else where
        return f"{where}: {reason}" if reason and isinstance(where, str) else reason
    return ""


def fit_to_pass_on(reason: str, values: Mapping[str, Any]) -> bool:
    """Short, and without the service's internals, or an email address or phone number that the call did not send."""
    if len(reason) > _LONGEST_REASON or _INTERNALS.search(reason):
        return False
    return all(contact in to_json(dict(values)) for contact in _CONTACT.findall(reason))
