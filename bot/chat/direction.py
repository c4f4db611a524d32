"""Keeps a line in its order where right-to-left and left-to-right writing meet.

Left to itself, a screen shows 2027-01-05 after an Arabic label as 05-01-2027, and makes old → new point at the old
value. So each value is isolated, as Unicode's bidirectional algorithm provides. Other messages are left as they are.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.chat.outgoing import Span

ARROW = Span(" → ")  # between two values

_LETTERS = "\u05d0-\u05f2\u0620-\u064a\u066e-\u06d5\u06fa-\u08c9\ufb1d-\ufdfc\ufe70-\ufefc"
_RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_ONLY_WORDS = re.compile(f"[{_LETTERS}]([{_LETTERS}\u064b-\u065f \u200c\u200d]*[{_LETTERS}])?")
_LETTER = re.compile(r"[^\W\d_]")
_COMMAND_OR_DATE = re.compile(r"(?<!\S)(/[a-z_]+\b|\d+(?:-\d+)+(?: \d\d:\d\d)?)")
_LEFT_MARK, _RIGHT_MARK = "\u200e", "\u200f"
_LEFT_ISOLATE, _RIGHT_ISOLATE, _ISOLATE, _END = "\u2066", "\u2067", "\u2068", "\u2069"


@dataclass(frozen=True, slots=True)
class PlainValue(Span):
    """A value that is drawn like the words around it."""


def in_reading_order(spans: Sequence[Span]) -> Sequence[Span]:
    """The marks stand outside each value, so that copying one gives just the value."""
    if not any(_RIGHT_TO_LEFT.search(span.text) for span in spans):
        return spans
    usual = bool(_runs_leftwards(spans))
    return [span for line in _lines(spans) for span in _ordered(line, usual)]


def _is_value(span: Span) -> bool:
    return span.style == "value" or isinstance(span, PlainValue)


def _runs_leftwards(spans: Sequence[Span]) -> bool | None:
    """By the first letter that is not in a value. None if there is none."""
    letters = (found[0] for span in spans if not _is_value(span) and (found := _LETTER.search(span.text)))
    return next((bool(_RIGHT_TO_LEFT.match(letter)) for letter in letters), None)


def _lines(spans: Sequence[Span]) -> Iterator[list[Span]]:
    """Each line, and each break between two. A value of several lines stays whole."""
    line: list[Span] = []
    for span in spans:
        for piece in [span.text] if _is_value(span) else re.split("(\n)", span.text):
            if piece == "\n" and not _is_value(span):
                yield from (line, [replace(span, text=piece)])
                line = []
            elif piece:
                line.append(replace(span, text=piece))
    yield line


def _ordered(line: list[Span], usual: bool) -> Iterator[Span]:
    own = _runs_leftwards(line)
    leftwards = usual if own is None else own
    if not (leftwards and any(span.text.strip() for span in line)) and _is_in_order(line):
        yield from line
        return
    first_letter = _LETTER.search("".join(span.text for span in line))
    if not first_letter or bool(_RIGHT_TO_LEFT.match(first_letter[0])) != leftwards:
        yield Span(_RIGHT_MARK if leftwards else _LEFT_MARK)
    # Some apps give every line the direction of the first, which must not turn an arrow round.
    has_arrow = ARROW in line
    if has_arrow:
        yield Span(_RIGHT_ISOLATE if leftwards else _LEFT_ISOLATE)
    for span in line:
        if _is_value(span):
            yield from (Span(_ISOLATE), span, Span(_END))
        elif leftwards and span == ARROW:
            yield Span(" ← ")
        else:
            yield (
                replace(span, text=_COMMAND_OR_DATE.sub(rf"{_LEFT_ISOLATE}\1{_END}", span.text)) if leftwards else span
            )
    if has_arrow:
        yield Span(_END)


def _is_in_order(line: list[Span]) -> bool:
    """Of a left-to-right line: whether it has no right-to-left writing, or only a name after its label."""
    turned = [span for span in line if _RIGHT_TO_LEFT.search(span.text)]
    is_a_name = turned == line[-1:] and _runs_leftwards(line) is False and _ONLY_WORDS.fullmatch(line[-1].text)
    return not turned or bool(is_a_name and ARROW not in line)
