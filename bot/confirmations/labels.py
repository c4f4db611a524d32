"""The name of an argument or a field, in words."""

import re
from collections.abc import Mapping

from bot.chat.text import visible
from bot.confirmations.overwrites import words_in

_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_CAPITALS = {"ids": "IDs", "skus": "SKUs"} | {one: one.upper() for one in ("id", "sku", "url", "vat", "iban", "sms")}


def label(name: str, titles: Mapping[str, str], path: str = "") -> str:
    """Its title, or else its name in words: "Order ID" for order_id."""
    if title := titles.get(path or name):
        return visible(title)
    if not _IDENTIFIER.fullmatch(name):
        return visible(name)
    text = " ".join(_CAPITALS.get(word, word) for word in words_in(name))
    return text[0].upper() + text[1:]
