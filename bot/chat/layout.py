"""Labels and rows for buttons whose words come from outside, fitted to a phone."""

import re
from collections.abc import Iterator, Sequence
from unicodedata import east_asian_width

from bot.chat.outgoing import Button, Keyboard, LinkButton

LONGEST_LABEL = 44  # in the widths of a Latin letter
_ROW_WIDTH, _PADDING, _MOST_IN_A_ROW = 38, 2, 4
# Control characters, lone surrogates, and marks that draw nothing or turn the text around.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff\u2800\u3164]")


def on_one_line(text: str) -> str:
    return " ".join(_UNSEEN.sub(" ", text).split())


def labels(texts: Sequence[str]) -> list[str]:
    """Short enough to be read whole, and all different."""
    taken: dict[str, None] = {}
    for text in texts:
        label, number = _shortened(text, LONGEST_LABEL), 1
        while label in taken:
            number += 1
            label = f"{_shortened(text, LONGEST_LABEL - 5)} ({number})"
        taken[label] = None
    return list(taken)


def rows(buttons: Sequence[Button | LinkButton]) -> Keyboard:
    """The buttons of a row share its width equally, so a row takes as many as its longest label allows."""
    laid: list[list[Button | LinkButton]] = []
    for button in buttons:
        row = [*laid[-1], button] if laid and type(laid[-1][0]) is type(button) else []
        if 0 < len(row) <= _MOST_IN_A_ROW and len(row) * max(_width(one.label) + _PADDING for one in row) <= _ROW_WIDTH:
            laid[-1] = row
        else:
            laid.append([button])
    return laid


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(one) in "WF") for one in text)


def _shortened(text: str, most: int) -> str:
    """The middle goes, since it is often the end that differs: a size, a time, a price."""
    if len(text) <= most and _width(text) <= most:
        return text
    head, tail = "".join(_start(text, most // 2)), "".join(_start(text[::-1], (most - 1) // 2))[::-1]
    return f"{head.rstrip()}…{tail.lstrip()}"


def _start(text: str, room: int) -> Iterator[str]:
    for character in text:
        if (room := room - _width(character)) < 0:
            return
        yield character
