"""A write as lines of text: what would run, and the record that it acts on. Nothing is drawn as JSON, or twice."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from typing import Any

from bot.chat.direction import ARROW, PlainValue
from bot.chat.outgoing import Span
from bot.chat.text import visible
from bot.confirmations import files, marks, texts
from bot.confirmations.labels import label
from bot.confirmations.overwrites import words_in
from bot.gate.arguments import parse_arguments
from bot.locales.words import Words
from storage.confirmation_records import Doubt, Proposal
from tools.errors import Refused
from tools.formats import Reader
from tools.template import Placeholder
from tools.values import as_number, as_text, json_or_text, to_json

Row = list[Span]  # one line

BESIDE = Span(" · ")
_INDENT = Span("   ")
_NAMING = {"name", "title"}
# Telegram links nothing in such text, and it cannot pass for another field.
_HARMLESS = re.compile(r"(?:[\w ,'’&()%+×$€£¥₽，、（）-]|[.。](?![^\W\d])|(?<=\d):(?=\d)){1,80}")
_MOST_ON_A_LINE = 4


@dataclass(frozen=True, slots=True)
class Drawing:
    title: str
    sentence: Row  # empty without a `card`
    rows: list[Row]  # with the sentence, they stand for every argument
    names: list[Row]  # the record's fields that say what it is
    record: list[Row]  # its other fields


def draw(proposal: Proposal, words: Words, zone: tzinfo, *, is_finished: bool = False) -> Drawing:
    """A finished write keeps what was done, and loses the marks and the old record."""
    filled = texts.fill(proposal, words.wanted, zone)
    pen = _Pen(words, filled.labels, () if is_finished else proposal.doubts)
    record = None if proposal.lines else proposal.preview
    fields = dict(record) if isinstance(record, dict) else {}
    for name in filled.used_preview:
        fields.pop(name, None)
    rows: list[Row] = []
    for line, stored in zip(filled.lines, (one for one in proposal.lines if one.items != []), strict=True):
        if not is_finished or _is_about_the_write(line, proposal):
            rows += pen.line(line, stored.items)
    for name, value in proposal.arguments.items():
        old = fields.pop(proposal.sets[name], None) if name in proposal.sets else None
        if name not in filled.used or old is not None:
            if form := filled.in_money.get(name):
                reader = Reader(words.wanted, zone, proposal.currency)
                value, old = (Placeholder("it", form).show({"it": one}, reader) for one in (value, old))
            rows += pen.of_argument(name, value).field(name, value, old)
    fields = {name: value for name, value in fields.items() if _is_worth_showing(name, value, proposal)}
    names = {name: fields.pop(name) for name in list(fields) if is_a_name(name, fields[name])}
    rest = record_rows(fields if isinstance(record, dict) else record, words) if not is_finished else []
    sentence, *rows = (list(files.named(row, proposal, words)) for row in (pen.pieces(filled.sentence, "bold"), *rows))
    return Drawing(words.known(filled.title), sentence, rows, record_rows(names, words), rest)


def record_rows(record: Any, words: Words) -> list[Row]:
    pen, record = _Pen(words, {}), _unpacked(record)
    if isinstance(record, dict):
        return pen.fields(record, "")
    if isinstance(record, list):
        return pen.items(record, "")
    return [] if record is None else [pen.value(record, keep_lines=True)]


def argument_rows(arguments: Any, titles: Mapping[str, str], words: Words) -> list[Row]:
    """Of a call that has no proposal."""
    pen = _Pen(words, titles, argument="arguments")
    return pen.fields(arguments, "") if isinstance(arguments, dict) else [pen.value(arguments)]


def _unpacked(record: Any) -> Any:
    """A database gives a nested record as JSON text."""
    if isinstance(record, str) and not isinstance(found := json_or_text(record), str):
        try:
            return parse_arguments(to_json({"record": found}))["record"]
        except (Refused, TypeError):  # it is too long or too deep to draw
            return record
    if isinstance(record, dict):
        return {name: _unpacked(one) for name, one in record.items()}
    return [_unpacked(one) for one in record] if isinstance(record, list) else record


def lines(rows: list[Row]) -> Iterator[Span]:
    for row in rows:
        yield from (Span("\n"), *row)


def side_by_side(rows: list[Row]) -> Row:
    return [span for row in rows for span in (BESIDE, *row)][1:]


def is_flat(rows: list[Row]) -> bool:
    return not any(row[0] == _INDENT or row[0].text == "• " or any("\n" in one.text for one in row) for row in rows)


def is_harmless(text: str) -> bool:
    return bool(_HARMLESS.fullmatch(text))


def in_words(value: Any, words: Words, *, keep_lines: bool = False) -> str:
    if isinstance(value, bool):
        return words("Yes") if value else words("No")
    if value is None or value in ([], {}):
        return "—"
    text = as_text(value)
    # Quotes show blanks at either end, which Telegram would trim.
    return visible(text if text and text == text.strip() else f'"{text}"', keep_lines=keep_lines)


def _is_about_the_write(line: texts.FilledLine, proposal: Proposal) -> bool:
    """A line that only quotes the record is out of date once the write has run."""
    roots = {one.name.partition(".")[0] for row in line.rows for one in row if isinstance(one, texts.Value)}
    return bool(line.covers or roots & {"args", *proposal.values, *proposal.computed, *proposal.lookups})


def is_a_name(name: str, value: Any) -> bool:
    return isinstance(value, str) and bool(_NAMING.intersection(words_in(name)))


def _is_worth_showing(name: str, value: Any, proposal: Proposal) -> bool:
    if value in (None, "", [], {}) or name in proposal.bind_only:
        return False
    is_a_code = isinstance(value, str) and as_number(value) is None and any(map(str.isdigit, value))
    return not any(
        as_text(given) == as_text(value) and (is_a_code or set(words_in(name)) <= set(words_in(argument)))
        for argument, given in proposal.arguments.items()
    )


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            yield from _leaves(one)
    else:
        yield as_text(value)


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _is_same(old: Any, new: Any) -> bool:
    return as_text(old) == as_text(new) or (type(old) is not type(new) and as_number(old) == as_number(new) is not None)


@dataclass(frozen=True, slots=True)
class _Pen:
    words: Words
    titles: Mapping[str, str]
    doubts: tuple[Doubt, ...] = ()
    argument: str = ""  # the one that is being drawn
    doubted: frozenset[str] = field(default_factory=frozenset)  # the parts of it that get a mark

    def of_argument(self, name: str, value: Any) -> "_Pen":
        parts = frozenset(_leaves(value)) if self.doubts else frozenset()
        doubted = frozenset(one.value for one in self.doubts if one.argument == name)
        return replace(self, argument=name, doubted=doubted if doubted <= parts else parts)

    def value(self, value: Any, *, keep_lines: bool = False) -> Row:
        """What the model wrote is always set apart from the program's words."""
        text = in_words(value, self.words, keep_lines=keep_lines)
        is_plain = not isinstance(value, str | int | float) or isinstance(value, bool)
        is_plain = (is_plain and as_number(value) is None) or (not self.argument and is_harmless(text))
        mark = marks.mark(self.doubts, self.argument) if self.doubted and as_text(value) in self.doubted else []
        return [PlainValue(text, "quoted") if is_plain else Span(text, "value"), *mark]

    def field(self, name: str, value: Any, old: Any = None, within: str = "") -> list[Row]:
        path = f"{within}.{name}" if within else name
        heading = label(name, self.titles, path)
        if _is_nested(value):
            if isinstance(value, list):
                return [[Span(f"{heading}:", "quoted")], *self.items(value, path)]
            return [[Span(f"{heading}:", "quoted")], *([_INDENT, *row] for row in self.fields(value, path, old))]
        is_changed = not (old is None or _is_nested(old) or _is_same(old, value))
        before = [*_Pen(self.words, {}).value(old), ARROW] if is_changed else []
        return [[Span(f"{heading}: ", "quoted"), *before, *self.value(value, keep_lines=not within)]]

    def fields(self, values: dict[str, Any], path: str, old: Any = None) -> list[Row]:
        olds = old if isinstance(old, dict) else {}
        return [row for name, value in values.items() for row in self.field(name, value, olds.get(name), path)]

    def items(self, values: list[Any], path: str) -> list[Row]:
        rows: list[Row] = []
        for item in values:
            first, *rest = self._item(item, path or "item")
            rows += [[Span("• "), *first], *([_INDENT, *row] for row in rest)]
        return rows

    def _item(self, item: Any, path: str) -> list[Row]:
        if not _is_nested(item):
            return [self.value(item)]
        rows = self.items(item, path) if isinstance(item, list) else self.fields(item, path)
        return [side_by_side(rows)] if len(rows) <= _MOST_ON_A_LINE and is_flat(rows) else rows

    def pieces(self, pieces: list[texts.Piece], style: Any) -> Row:
        row: Row = []
        for piece in pieces:
            if isinstance(piece, str):
                row.append(Span(piece, style))
                continue
            pen = self.of_argument(piece.argument, piece.value)
            if not _is_nested(piece.value):
                row += pen.value(piece.value)
                continue
            path = piece.name.removeprefix("args.")
            nested = pen.items(piece.value, path) if isinstance(piece.value, list) else pen.fields(piece.value, path)
            row += [*lines(nested), *([] if piece is pieces[-1] else [Span("\n")])]
        return row

    def line(self, line: texts.FilledLine, items: list[Any] | None) -> list[Row]:
        """One of `show`. It bears the marks of the arguments that it stands for."""
        rows = [self.pieces(row, "quoted") for row in line.rows]
        printed = {one.argument for row in line.rows for one in row if isinstance(one, texts.Value)}
        marked: dict[int, str] = {}
        for doubt in self.doubts:
            if doubt.argument in line.covers and doubt.argument not in printed:
                holding = [index for index, item in enumerate(items or ()) if doubt.value in _leaves(item)]
                marked |= dict.fromkeys(holding or range(len(rows)), doubt.argument)
        for index, argument in marked.items():
            rows[index] += marks.mark(self.doubts, argument)
        if not line.is_list:
            return [[Span(f"{line.label}: " if line.label else "", "quoted"), *rows[0]]]
        heading = [[Span(f"{line.label}:", "quoted")]] if line.label else []
        return [*heading, *([Span("• "), *row] for row in rows)]
