"""Finds fonts for a chart's words, so that no letter is drawn as an empty box. This runs in a child process."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from anyascii import anyascii
from matplotlib.font_manager import FontProperties, fontManager, get_font

# matplotlib's own font has Latin, Cyrillic, Greek, Arabic and Hebrew. Ours has Chinese, Japanese and Korean.
_BUNDLED = ("DejaVu Sans", "WenQuanYi Micro Hei")
OUR_FONT = Path(__file__).with_name("fonts") / "wqy-microhei.ttc"
_UNSUITABLE = ("Last Resort", "STIX", "cm", "Emoji")  # boxes, mathematics and colour


class Lettering:
    def __init__(self, texts: Iterable[str]) -> None:
        self.families: list[str] = []
        self._lacking = {letter for text in texts for letter in _plain(text)}
        for family in _families():
            if (found := {one for one in self._lacking if ord(one) in _letters_of(family)}) or not self.families:
                self.families.append(family)
                self._lacking -= found
            if family != _BUNDLED[0] and not any(map(str.isalpha, self._lacking)):
                break

    def printable(self, text: str) -> str:
        """A letter that no font has is spelled in Latin ones. A symbol is left out, unless nothing else is there."""
        text = _plain(text)
        spelled = (one if one not in self._lacking else "" if _is_symbol(one) else anyascii(one) for one in text)
        return "".join(spelled).strip() or anyascii(text)


def _is_symbol(letter: str) -> bool:
    return unicodedata.category(letter) in ("So", "Sk", "Cf")


def _plain(text: str) -> str:
    """One line, without controls that could turn it around. Persian needs its non-joiner."""
    letters = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(one for one in letters if one == "\u200c" or unicodedata.category(one)[0] != "C")


@cache
def _add_our_font() -> None:
    os.environ.pop("MPL_IGNORE_SYSTEM_FONTS", None)  # it would hide ours too
    # matplotlib keeps its list between runs. On meeting a font that has gone, it would start a new list without ours.
    fontManager.ttflist = [font for font in fontManager.ttflist if Path(font.fname).exists()]
    fontManager.addfont(OUR_FONT)


def _families() -> Iterator[str]:
    """Then the machine's own, for other scripts."""
    _add_our_font()
    yield from _BUNDLED
    names = {font.name for font in fontManager.ttflist}
    yield from sorted(name for name in names if not any(word in name for word in _UNSUITABLE))


@cache
def _letters_of(family: str) -> frozenset[int]:
    try:
        return frozenset(get_font(fontManager.findfont(FontProperties(family=[family]))).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()
