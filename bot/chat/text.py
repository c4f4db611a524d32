"""Outside text, made safe to show as a value."""

import re
import unicodedata

_UNSEEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp", "Zs"}
# Letters and marks by category, yet they draw nothing.
_UNSEEN = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0e\uffa0\U000e0100-\U000e01ef]"
    # These Telegram itself removes.
    "|[\u030a\u0333\u033f]"
)


def visible(text: str, *, keep_lines: bool = False) -> str:
    """Characters that draw nothing, or turn the text around, are spelled out."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        character
        if character == " "
        or (character == "\n" and keep_lines)
        or not (unicodedata.category(character) in _UNSEEN_CATEGORIES or _UNSEEN.match(character))
        else f"[U+{ord(character):04X}]"
        for character in text
    )
