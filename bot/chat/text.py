"""Outside text, made safe to show as a value."""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_UNSEEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp", "Zs"}
# Letters and marks by category, yet they draw nothing.
_UNSEEN = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
    # These Telegram itself removes.
    "|[\u030a\u0333\u033f]"
)
_WITH_A_RING = re.compile("[AaUu]\u030a")  # as macOS writes å and ů

_JOINED_SCRIPTS = "Arab Syrc Nkoo Mong Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Mymr Khmr Tibt"
_JOINING = "[[" + "".join(rf"\p{{scx={one}}}" for one in _JOINED_SCRIPTS.split()) + r"]&&[\p{L}\p{M}]--\p{scx=Latn}]"
_UNSPACED = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}]]"
_RIGHT_TO_LEFT = r"[[\p{bc=R}\p{bc=AL}]&&\p{L}]"
_EMOJI = r"\p{Extended_Pictographic}"
_TAGGED_FLAGS = "|".join("".join(chr(0xE0000 + ord(one)) for one in f"gb{land}\x7f") for land in ("eng", "sct", "wls"))
# Where such a character is part of ordinary writing. None can hide inside a Latin word, an id or an amount.
_ORDINARY = (
    r"[\u00a0\u2000-\u2005\u2007\u3000]",  # spaces that are plainly spaces
    r"(?<![A-Za-z])[\u2009\u202f]|[\u2009\u202f](?![A-Za-z])",  # narrow ones, as in 1 200 €
    rf"(?<={_JOINING})[\u200c\u200d]|[\u200c\u200d](?={_JOINING})",
    rf"(?<={_UNSPACED})\u200b(?={_UNSPACED})",
    rf"(?<={_RIGHT_TO_LEFT}[\p{{M}}\p{{P}}]?)[\u200e\u200f\u061c]|[\u200e\u200f\u061c](?={_RIGHT_TO_LEFT})",
    r"[\u0600-\u0605\u06dd\u070f\u08e2]",  # Arabic and Syriac signs that are drawn
    rf"{_EMOJI}[\ufe0e\ufe0f]?\p{{Emoji_Modifier}}?(?:\u200d(?={_EMOJI}))?",
    r"(?<=[0-9#*])\ufe0f(?=\u20e3)",  # a keycap
    rf"(?<=\U0001f3f4)(?:{_TAGGED_FLAGS})",
    r"(?<=[\p{Han}\p{Myanmar}])[\ufe00-\ufe0d\U000e0100-\U000e01ef]",  # a variant of a character, common in names
    r"(?<=[\p{Mongolian}&&\p{L}])[\u180b-\u180f]",
)


def visible(text: str, *, keep_lines: bool = False) -> str:
    """Characters that draw nothing, or turn the text around, are spelled out, unless ordinary writing needs them."""
    if text.isascii() and text.isprintable():
        return text
    text = _WITH_A_RING.sub(lambda letter: unicodedata.normalize("NFC", letter[0]), text)
    text, plain = (text.replace("\r\n", "\n"), " \n") if keep_lines else (text, " ")
    unseen = {one for one in set(text) if one not in plain and _is_unseen(one)}
    if not unseen:
        return text
    ordinary = {place for found in _ordinary().finditer(text) for place in range(*found.span())}
    return "".join(
        f"[U+{ord(one):04X}]" if one in unseen and place not in ordinary else one for place, one in enumerate(text)
    )


def _is_unseen(character: str) -> bool:
    return unicodedata.category(character) in _UNSEEN_CATEGORIES or bool(_UNSEEN.match(character))


@cache
def _ordinary() -> "regex.Pattern[str]":
    import regex

    return regex.compile("|".join(_ORDINARY), regex.VERSION1)
