"""Cuts styled text to Telegram's limits, where a reader minds it least."""

import re
import unicodedata
from collections.abc import Iterator

from bot.telegram.styled import Part, Styled, StyleRange, head, to_part, units

MAX_UNITS = 4096
MAX_ENTITIES = 100

# Best first. A part loses its leading spaces, so an indented line is a poor start.
_BOUNDARIES = tuple(re.compile(pattern) for pattern in (r"\n\n(?=\S)", r"\n(?=\S)", r"\n", r"[ \t。！？；，]"))
# Telegram calls a text of only these empty.
_VISIBLE = re.compile("[^\\s\u180e\u200b-\u200f\u202a-\u202e\u2060\u2800\u3164\ufeff\ufffc\U000e0000-\U000e007f]")
_JOINER = "\u200d"
_EXTENDER = re.compile("[\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_FLAG_LETTERS = "".join(map(chr, range(0x1F1E6, 0x1F200)))
_LONGEST_CLUSTER = 32


def is_blank(text: str) -> bool:
    return not _VISIBLE.search(text)


def split(styled: Styled) -> list[Part]:
    """All of the text, in order, in parts that Telegram accepts."""
    return [part for part in _parts(styled) if not is_blank(part.text)]


def split_off_tail(styled: Styled, room: int, entities: int) -> tuple[Styled, Part]:
    """What comes before, and as much of the end as fits in `room` units and so many entities."""
    text, ranges = styled
    text = text.rstrip()
    start = len(text) - len(head(text[-room:][::-1], room))
    if len(ranges) > entities:
        start = max(start, sorted(one.end for one in ranges)[-entities - 1])
    if start > 0:
        start = _cut_after(text, start)
    return Styled(text[:start], ranges), to_part(text, [one for one in ranges if one.end > start], start, len(text))


def shorten(text: str, room: int) -> str:
    """The start of `text` within `room` units, ending on a whole character."""
    kept = head(text, room)
    return text if len(kept) == len(text) else text[: _whole_character(text, len(kept), -1)]


def _parts(styled: Styled) -> Iterator[Part]:
    text, ranges = styled
    if len(ranges) <= MAX_ENTITIES and units(text) <= MAX_UNITS:
        yield to_part(text, ranges, 0, len(text))
        return
    start = taken = 0
    carried: list[StyleRange] = []
    while start < len(text):
        end = start + len(head(text[start : start + MAX_UNITS], MAX_UNITS))
        surplus = taken + MAX_ENTITIES - len(carried)
        if surplus < len(ranges):
            end = min(end, ranges[surplus].start)
        if end < len(text):
            end = _cut_before(text, start, end)
        while taken < len(ranges) and ranges[taken].start < end:
            carried.append(ranges[taken])
            taken += 1
        yield to_part(text, carried, start, end)
        carried = [one for one in carried if one.end > end]
        start = end


def _cut_before(text: str, start: int, limit: int) -> int:
    for boundary in _BOUNDARIES:
        found = [match.end() for match in boundary.finditer(text, (start + limit) // 2, limit + 1)]
        if fitting := [position for position in found if position <= limit]:
            return fitting[-1]
    whole = _whole_character(text, limit, -1)
    return whole if whole > start else limit


def _cut_after(text: str, limit: int) -> int:
    for boundary in _BOUNDARIES:
        if match := boundary.search(text, limit - 1, (limit + len(text)) // 2):
            return match.end()
    return _whole_character(text, limit, 1)


def _whole_character(text: str, position: int, step: int) -> int:
    """The nearest position, going by `step`, that is not inside an emoji or an accented letter."""
    for candidate in range(position, position + step * _LONGEST_CLUSTER, step):
        if not 0 < candidate < len(text):
            break
        if not _inside_cluster(text, candidate):
            return candidate
    return position


def _inside_cluster(text: str, position: int) -> bool:
    following = text[position]
    if following in _FLAG_LETTERS:
        before = text[max(position - MAX_UNITS * 2, 0) : position]
        return (len(before) - len(before.rstrip(_FLAG_LETTERS))) % 2 == 1
    return (
        text[position - 1] == _JOINER or bool(_EXTENDER.match(following)) or unicodedata.category(following)[0] == "M"
    )
