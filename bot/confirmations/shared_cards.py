"""One card for several writes: a numbered list, with one tap for all or a choice one by one."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from itertools import groupby
from typing import Literal

from bot.chat.buttons import CardButton, Decision
from bot.chat.outgoing import Button, Card, Keyboard, Notice, Span
from bot.confirmations import cards, drawing, marks, offers
from bot.confirmations.drawing import Drawing, Row
from bot.locales.words import Words, phrase
from storage.confirmation_records import MOVES, UNDER_WAY, Audience, Confirmation, State
from tools.values import as_text

# For whoever decides: the decisions, and their labels for all of the writes and for those that are left.
_CHOICES = {
    Audience.REQUESTER: (
        (Decision.CONFIRM, phrase("Confirm all"), phrase("Confirm the rest")),
        (Decision.DECLINE, phrase("Decline all"), phrase("Decline the rest")),
    ),
    Audience.APPROVER: (
        (Decision.APPROVE, phrase("Approve all"), phrase("Approve the rest")),
        (Decision.REJECT, phrase("Reject all"), phrase("Reject the rest")),
    ),
}
_FEW = 5  # writes, or fields of a record, that are always shown in full
_LONGEST_LINE, _LONGEST_NAME = 160, 16
_PAGE = 40  # a message can have 100 buttons
_ROOM_UNITS, _ROOM_ENTITIES = 3000, 90  # of one message


def card(
    writes: Sequence[Confirmation], audience: Audience, words: Words, zone: tzinfo, start: int | None = None
) -> Card:
    """With `start`, each write from that place on has buttons of its own.

    While anything is open the list stays as it was sent, since only the last message of a long card is edited.
    """
    key = cards.card_key(cards.card_of(writes[0], audience), audience)
    heading = list(cards.asked_by(writes, words)) if audience is Audience.APPROVER else []
    is_finished = all(one.state not in MOVES for one in writes)
    buttons = _buttons(writes, audience, words, start)
    if audience is not Audience.APPROVER:
        buttons = offers.on_receipts(writes, words, buttons)
    if is_finished and _fits(report := [*heading, *_report(writes, audience, words, zone)]):
        return Card(key, report, [], buttons)
    body = [*heading, *_list(writes, audience, words, zone, is_finished=is_finished)]
    return Card(key, body, list(_summary(writes, audience, words, zone)), buttons)


def news(writes: Sequence[Confirmation], words: Words, zone: tzinfo) -> Notice:
    return Notice(list(_report(writes, Audience.REQUESTER, words, zone)), offers.on_receipts(writes, words))


def needs_news(writes: Sequence[Confirmation], words: Words, zone: tzinfo) -> bool:
    """Whether the card has no room for the receipts and reasons."""
    if not any(one.outcome.text for one in writes) or any(one.state in (State.PENDING, *UNDER_WAY) for one in writes):
        return False
    if any(one.state in MOVES for one in writes):
        return not _fits(list(_summary(writes, Audience.REQUESTER, words, zone)), 800, 5)
    return not _fits(list(_report(writes, Audience.REQUESTER, words, zone)))


def short_name(number: int, write: Confirmation) -> str:
    """For a button."""
    record = write.proposal.preview if isinstance(write.proposal.preview, dict) and not write.proposal.lines else {}
    names = [value for name, value in record.items() if drawing.is_a_name(name, value)]
    handles = [file.handle for file in write.proposal.files]
    given = [as_text(one) for one in write.proposal.arguments.values() if one not in handles]
    name = next(filter(drawing.is_harmless, (*names, *given)), "")
    return f"{number}. {name[:_LONGEST_NAME]}{'…' * (len(name) > _LONGEST_NAME)}".strip()


def _fits(spans: Sequence[Span], units: int = _ROOM_UNITS, entities: int = _ROOM_ENTITIES) -> bool:
    styled = sum(style not in ("plain", "quoted") for style, _ in groupby(one.style for one in spans if one.text))
    return sum(len(one.text.encode("utf-16-le", "replace")) for one in spans) <= units * 2 and styled <= entities


def _report(writes: Sequence[Confirmation], audience: Audience, words: Words, zone: tzinfo) -> Iterator[Span]:
    """Each write with its outcome, which is said only once if it is the same for all."""
    outcomes = [cards.outcome_of(one, words, audience, zone) for one in writes]
    if all(one == outcomes[0] for one in outcomes):
        yield from (*_list(writes, audience, words, zone, is_finished=True), Span("\n\n"), *outcomes[0])
    else:
        yield from _list(writes, audience, words, zone, is_finished=True, outcomes=outcomes)


def _list(
    writes: Sequence[Confirmation],
    audience: Audience,
    words: Words,
    zone: tzinfo,
    *,
    is_finished: bool,
    outcomes: Sequence[Row] = (),
) -> Iterator[Span]:
    drawings = [drawing.draw(one.proposal, words, zone, is_finished=is_finished) for one in writes]
    is_one_kind = len({one.tool for one in writes}) == 1
    title = f"{drawings[0].title} ({len(writes)})" if is_one_kind else words("Changes: {count}", count=len(writes))
    yield Span(title, "bold")
    entries = []
    for index, (write, drawn) in enumerate(zip(writes, drawings, strict=True)):
        rows = _rows(drawn, words, has_title=not is_one_kind, is_one_of_many=len(writes) > _FEW)
        if not is_finished:
            rows += [[Span(warning)] for warning in cards.warnings(write.proposal, words)]
        entries.append(rows + ([list(_on_one_line(outcomes[index]))] if outcomes else []))
    is_spaced = any(len(rows) > (2 if len(writes) > _FEW else 1) for rows in entries)
    for number, (first, *rest) in enumerate(entries, 1):
        yield Span("\n\n" if is_spaced or number == 1 else "\n")
        yield Span(f"{number}. ", "bold" if first[0].style == "bold" else "plain")
        yield from (*first, *drawing.lines(rest))
    if not is_finished:
        doubts = [doubt for one in writes for doubt in one.proposal.doubts]
        yield Span("\n" if doubts else "")
        yield from marks.warnings(doubts, words, for_requester=audience is not Audience.APPROVER)
        yield from _approvals(writes, audience, words)


def _on_one_line(outcome: Row) -> Iterator[Span]:
    for span in outcome:
        is_plain = span.style == "value" and drawing.is_harmless(span.text)
        yield Span(" " if span.text == "\n" else span.text, "quoted" if is_plain else span.style)


def _rows(drawn: Drawing, words: Words, *, has_title: bool, is_one_of_many: bool) -> list[Row]:
    """A heading, what would run, and the record. Among many, each of those takes one line if it can."""
    heading, names = drawn.sentence or ([Span(drawn.title, "bold")] if has_title else []), drawn.names
    if not heading and len(names) == 1:
        name, names = names[0][-1], []
        heading = [Span(name.text, "bold" if name.style == "quoted" else name.style)]
    rows = [[_unstyled(span, "quoted") for span in row] for row in (*names, *drawn.rows)]
    rows = _compact(rows) if is_one_of_many else rows
    if drawn.record and not (is_one_of_many and drawn.names and len(drawn.record) > _FEW):
        before, record = Span(words("Before this change:"), "quoted"), _compact(drawn.record)
        rows += [[before, Span(" "), *record[0]]] if len(record) == 1 else [[before], *record]
    if heading:
        rows.insert(0, [_unstyled(span, "bold") for span in heading])
    return rows or [[Span(drawn.title, "quoted")]]


def _compact(rows: list[Row]) -> list[Row]:
    line = drawing.side_by_side(rows)
    return [line] if rows and drawing.is_flat(rows) and sum(len(one.text) for one in line) <= _LONGEST_LINE else rows


def _unstyled(span: Span, like: Literal["quoted", "bold"]) -> Span:
    """A message can have 100 styled pieces, and twenty writes should fit in one. So one word looks like its line."""
    is_one_word = span.style == "value" and " " not in span.text and drawing.is_harmless(span.text)
    return Span(span.text, like) if is_one_word else span


def _approvals(writes: Sequence[Confirmation], audience: Audience, words: Words) -> Iterator[Span]:
    by_note: dict[str, list[int]] = {}
    for number, write in enumerate(writes, 1):
        if note := cards.approval_note(write.proposal, audience, words):
            by_note.setdefault(note, []).append(number)
    for note, numbers in by_note.items():
        yield Span("\n\n" + ("" if len(numbers) == len(writes) else f"{_ranges(numbers)}: ") + note)


def _summary(writes: Sequence[Confirmation], audience: Audience, words: Words, zone: tzinfo) -> Iterator[Span]:
    """The states by number, and then the receipts and reasons, which are cut if there is no room."""
    by_state: dict[str, list[int]] = {}
    for number, write in enumerate(writes, 1):
        if not cards.waits_for(write, audience) or audience is Audience.FOLLOWER:
            state = "".join(one.text for one in cards.state_of(write, words, audience))
            by_state.setdefault(state, []).append(number)
    details = {number: cards.details_of(one, words, audience, zone) for number, one in enumerate(writes, 1)}
    yield Span("\n" if by_state else "")
    for place, (state, numbers) in enumerate(by_state.items(), 1):
        yield Span("\n" + ("" if len(numbers) == len(writes) else f"{_ranges(numbers)}: ") + state)
        if place == len(by_state) and len(numbers) == 1:
            yield from _on_one_line(details.pop(numbers[0]))
    for number, spans in details.items():
        if spans:
            yield from (Span(f"\n{number}:"), *_on_one_line(spans))


def _ranges(numbers: list[int]) -> str:
    """Such as 1–3, 7."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _buttons(writes: Sequence[Confirmation], audience: Audience, words: Words, start: int | None) -> Keyboard:
    card_id = cards.card_of(writes[0], audience)
    waiting = [(number, one) for number, one in enumerate(writes, 1) if cards.waits_for(one, audience)]
    if not waiting:
        return []
    if audience is Audience.FOLLOWER:
        return [[Button(words("Take the request back"), CardButton(card_id, Decision.DECLINE), "danger")]]
    is_begun = len(waiting) < len(writes)
    (yes, *yes_labels), (no, *no_labels) = _CHOICES[audience]
    for_all = [
        Button(words(yes_labels[is_begun]), CardButton(card_id, yes), "success"),
        Button(words(no_labels[is_begun]), CardButton(card_id, no), "danger"),
    ]
    if audience is Audience.APPROVER:
        last = [Button(words("Give a reason and decline"), CardButton(card_id, Decision.REJECT_WITH_REASON))]
    else:
        last = [Button(words("Edit"), CardButton(card_id, Decision.EDIT))]
    if start is None and not is_begun:
        return [for_all, [Button(words("One by one"), CardButton(card_id, Decision.ONE_BY_ONE)), *last]]
    start = start if start and start < len(waiting) else 0
    each = [
        [Button(f"{sign} {short_name(number, one)}", CardButton(one.id, it)) for sign, it in (("✅", yes), ("🚫", no))]
        for number, one in waiting[start : start + _PAGE]
    ]
    if len(waiting) > _PAGE:
        last.insert(0, Button(words("Show the others"), CardButton(card_id, Decision.ONE_BY_ONE, start + _PAGE)))
    return [for_all, *each, last]
