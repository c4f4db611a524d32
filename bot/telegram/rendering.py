"""Renders answers and notices within Telegram's limits, with no lost text, hidden link or outside /command link."""

import re
from collections.abc import Sequence

from bot.chat.direction import in_reading_order
from bot.chat.outgoing import Answer, Evidence, Span
from bot.telegram.command_links import entity_count, own_runs, unlink
from bot.telegram.splitting import MAX_ENTITIES, MAX_UNITS, is_blank, shorten, split, split_off_tail
from bot.telegram.styled import (
    BOLD,
    CODE,
    ITALIC,
    Part,
    Run,
    Style,
    Styled,
    Styles,
    concatenate,
    join_runs,
    sendable,
    to_part,
    units,
)

_MARKUP = re.compile(r"[*`\[\\|#>]|~~|(?<![^\W_])_|^ *-[ \t-]|^(?:    |\t)", re.MULTILINE)
# Text beyond either of these is sent as it is, so that parsing never stalls other chats.
_LONGEST_PARSED = 50_000
_MOST_MARKERS = 10_000
_MARKERS_PER_LINE = 5  # a line costs as much to parse
_SPAN_STYLES: dict[str, Styles] = {"quoted": (), "bold": (BOLD,), "italic": (ITALIC,), "value": (CODE,)}
_OUTCOME_ENTITIES = 5
_MOST_EVIDENCE = 3000
_LEAST_EVIDENCE = 800
_LEAST_PER_RESULT = 200
_GAP = "\n\n"


def render_answer(answer: Answer) -> list[Part]:
    """The model's words, then the program's: warnings, footer, credits and evidence, together in the last part."""
    parts = split(_read(answer.markdown))
    closing: list[Run] = [*_runs(answer.warnings), (sendable(answer.footer), (ITALIC,))]
    closing += [(sendable(f"\n{name}: {url}"), ()) for name, url in answer.credits]
    if answer.evidence:
        free = MAX_UNITS - sum(units(text) for text, _ in closing) - len("\n")
        beside = free - units(parts[-1].text + _GAP) if parts else free
        room = min(beside if beside >= _LEAST_EVIDENCE else max(free, _LEAST_EVIDENCE), _MOST_EVIDENCE)
        closing += [("\n", ()), (_evidence(answer.evidence, room, answer.cut_note), (Style("expandable_blockquote"),))]
    ending = split(join_runs(closing))
    if parts and len(ending) == 1:
        joined = concatenate(parts[-1], _GAP, ending[0])
        if units(joined.text) <= MAX_UNITS and len(joined.entities) <= MAX_ENTITIES:
            parts, ending = parts[:-1], [joined]
    return [unlink(part) for part in parts + ending]


def render_spans(spans: Sequence[Span], *, reserve: int = 0) -> list[Part]:
    """Literal text in full. The last part leaves `reserve` units, and some entities, for `append_spans`."""
    before, last = split_off_tail(_join_spans(spans), max(MAX_UNITS - reserve, 2), MAX_ENTITIES - _OUTCOME_ENTITIES)
    ending = [] if is_blank(last.text) else [unlink(last, MAX_ENTITIES - _OUTCOME_ENTITIES)]
    return [*map(unlink, split(before)), *ending]


def append_spans(part: Part, spans: Sequence[Span]) -> Part:
    """Add to a part, which is kept whole. What does not fit is left out, and "…" says so."""
    text, ranges = _join_spans(spans)
    text = text.rstrip() if part.text else text
    room = MAX_UNITS - units(part.text)
    surplus = ranges[max(MAX_ENTITIES - entity_count(part), 0) :]
    kept = text[: surplus[0].start] if surplus else text
    ellipsis = ""
    if kept != text or units(kept) > room:
        kept, ellipsis = shorten(kept, room - 1).rstrip(), "…" if room > 0 else ""
    gap = kept[: len(kept) - len(kept.lstrip())] if part.text else ""
    joined = concatenate(part, gap, to_part(kept, ranges, 0, len(kept)))
    return unlink(Part(joined.text + ellipsis, joined.entities))


def render_draft(markdown: str) -> Part:
    """Unfinished Markdown as one part: its end, if it is too long. The text is empty while nothing is visible."""
    before, tail = split_off_tail(_read(markdown[-_LONGEST_PARSED:]), MAX_UNITS - 1, MAX_ENTITIES)
    if is_blank(tail.text):
        return Part("", [])
    return unlink(tail if is_blank(before.text) else concatenate(Part("…", []), "", tail))


def _read(markdown: str) -> Styled:
    source = sendable(markdown)
    if len(source) > _LONGEST_PARSED or not _MARKUP.search(source):
        return Styled(source, [])
    if source.count("\n") * _MARKERS_PER_LINE + sum(map(source.count, "*_`[\\|~<")) > _MOST_MARKERS:
        return Styled(source, [])
    from bot.telegram.markdown import read_markdown  # slow to load, so the start does not wait for it

    styled = read_markdown(source)
    return Styled(source, []) if is_blank(styled.text) else styled


def _join_spans(spans: Sequence[Span]) -> Styled:
    return join_runs(_runs(spans))


def _runs(spans: Sequence[Span]) -> list[Run]:
    runs: list[Run] = []
    for span in in_reading_order(spans):
        text = sendable(span.text)
        runs += own_runs(text) if span.style == "plain" else [(text, _SPAN_STYLES[span.style])]
    return runs


def _evidence(evidence: Sequence[Evidence], room: int, cut_note: str) -> str:
    """Short results are shown whole, and the long ones share what is left."""
    shown = [""] * len(evidence)
    left = room
    by_size = sorted(enumerate(evidence), key=lambda item: len(item[1].heading) + len(item[1].result))
    for done, (index, item) in enumerate(by_size):
        share = max(left // (len(evidence) - done) - len(_GAP), _LEAST_PER_RESULT)
        heading = _cut(item.heading, max(share // 2, share - len(item.result) - 1), "…")
        shown[index] = f"{heading}\n{_cut(item.result, share - units(heading) - 1, cut_note)}"
        left -= units(shown[index] + _GAP)
    return _cut(_GAP.join(shown), room, "…")


def _cut(text: str, room: int, note: str) -> str:
    start = sendable(text[: room + 1])
    if len(text) <= room and units(start) <= room:
        return start
    note = note.format(total=len(text))
    return shorten(start, room - units(note)) + note
