"""Text with styles, and the form in which the Bot API takes it."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

# Telegram refuses or rewrites these, and a lone surrogate cannot even be encoded.
_UNSENDABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")
# Telegram removes these before it looks for commands, so one could hide a command from us.
_REMOVED = re.compile("[\u030a\u0333\u033f\u202a-\u202e]")
_LINE_BREAK = re.compile("\r\n?|[\u2028\u2029]")
_INLINE = ("bold", "italic", "strikethrough")
_VERBATIM = ("code", "pre")


@dataclass(frozen=True, slots=True)
class Part:
    """One message. Entities are in Bot API form, with UTF-16 offsets."""

    text: str
    entities: list[dict[str, Any]]


class Style(NamedTuple):
    type: str
    language: str = ""


Styles = tuple[Style, ...]  # outermost first
Run = tuple[str, Styles]

BOLD = Style("bold")
ITALIC = Style("italic")
CODE = Style("code")


class StyleRange(NamedTuple):
    start: int  # in code points
    end: int
    style: Style


class Styled(NamedTuple):
    text: str
    ranges: list[StyleRange]  # by start, outermost first


def units(text: str) -> int:
    """Length as Telegram's offsets count it."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def head(text: str, room: int) -> str:
    """The longest start of `text` within `room` UTF-16 units."""
    room = max(room, 0)
    return text[:room].encode("utf-16-le")[: room * 2].decode("utf-16-le", "ignore")


def sendable(text: str) -> str:
    return _UNSENDABLE.sub("\ufffd", _LINE_BREAK.sub("\n", _REMOVED.sub("", text)))


def nest(outer: Styles, style: Style) -> Styles:
    """Add a style as Telegram allows: none inside itself, and no emphasis around code."""
    if style in outer:
        return outer
    if style.type in _VERBATIM:
        outer = tuple(other for other in outer if other.type not in _INLINE)
    return (*outer, style)


def join_runs(runs: list[Run]) -> Styled:
    """Neighbours that share a style share its range, and ranges never overlap in part."""
    ranges: list[StyleRange] = []
    opened: list[int] = []  # indexes into ranges
    current: Styles = ()
    position = 0
    for text, styles in [*(run for run in runs if run[0]), ("", ())]:
        if styles != current:
            while current[: len(opened)] != styles[: len(opened)]:
                index = opened.pop()
                ranges[index] = StyleRange(ranges[index].start, position, ranges[index].style)
            for style in styles[len(opened) :]:
                opened.append(len(ranges))
                ranges.append(StyleRange(position, position, style))
            current = styles
        position += len(text)
    return Styled("".join(text for text, _ in runs), ranges)


def to_part(text: str, ranges: list[StyleRange], start: int, end: int) -> Part:
    """The stretch from `start` to `end`, trimmed here so that Telegram's own trimming moves no offset."""
    stretch = text[start:end].lstrip()
    start = min(end, len(text)) - len(stretch)
    stretch = stretch.rstrip()
    narrow = not ranges or units(stretch) == len(stretch)
    entities = []
    for one in ranges:
        left = max(one.start - start, 0)
        covered = stretch[left : max(one.end - start, 0)]
        if covered:
            offset = left if narrow else units(stretch[:left])
            entity = {"type": one.style.type, "offset": offset, "length": units(covered)}
            if one.style.language:
                entity["language"] = one.style.language
            entities.append(entity)
    return Part(stretch, entities)


def concatenate(first: Part, gap: str, second: Part) -> Part:
    shift = units(first.text + gap)
    moved = [{**entity, "offset": entity["offset"] + shift} for entity in second.entities]
    return Part(first.text + gap + second.text, [*first.entities, *moved])
