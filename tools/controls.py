"""Spells out the characters that could steer a terminal, or reorder what it shows."""

import re

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
_IN_TEXT = re.compile(f"[{_CONTROLS}]")
_IN_LINE = re.compile(f"[\t\n{_CONTROLS}]")


def _spelled(match: re.Match[str]) -> str:
    """As JSON spells them, so that JSON stays valid and loses nothing."""
    return {"\n": "\\n", "\t": "\\t"}.get(match[0]) or f"\\u{ord(match[0]):04x}"


def harmless_text(text: str) -> str:
    """Line breaks and tabs stay."""
    return _IN_TEXT.sub(_spelled, text)


def harmless_line(text: str) -> str:
    return text if text.isprintable() else _IN_LINE.sub(_spelled, text)
