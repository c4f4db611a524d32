"""Text as a search compares it."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """Without case, accents or width: Café, CAFE and ｃａｆｅ are one word."""
    if text.isascii():
        return text.lower()
    return (
        unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold().replace("’", "'")
    )
