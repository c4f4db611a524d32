"""Decides what each column holds. A cell that could mean two things stays as written, and its column says why."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import islice

from tools.kinds.sqlite_numbers import narrowed
from tools.kinds.table.grid import UNCALCULATED, Cell, Formatted
from tools.kinds.table.settings import DateOrder, Layout
from tools.kinds.table.spellings import (
    MOST_DIGITS,
    Spelling,
    is_blank,
    is_code,
    is_long,
    is_remark,
    spell_date,
    spell_number,
)
from tools.values import Quantity, as_text

Value = str | int | float | Decimal | bool | None

_IDENTIFIER = re.compile(
    r"(?:^|[\W_])(?:sku|id|code|barcode|ean|upc|isbn|gtin|phone|tel|mobile|zip|postcode|version|артикул|код)\W*$"
    r"|(?:part|item|order|phone|article)[\W_]*(?:no\.?|number|#)$|编号|编码|货号|条码|电话|手机",
    re.IGNORECASE,
)
_AMOUNT = re.compile(
    r"(?:(?:^|[\W_])(?:price|cost|stock|qty|quantity|amount|total|weight|discount|retail|wholesale|prix|precio)s?"
    r"|preis|bestand|menge|价格?|库存|数量|金额)(?: ?[(\[,（].*)?$"
    r"|\b(?:цена|стоимость|остаток|количество|кол-во|сумма)\b",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(?:^|[\W_])(?:date|updated|created|expires|expiry|datum|дата)$|日期$", re.IGNORECASE)
_DAY_NUMBERS = (30_000, 60_000)  # 1982 to 2064, as a spreadsheet counts days
_MOST_REMARKS = 50
_BOOLEANS = {"true": True, "false": False}


@dataclass(eq=False)
class Column:
    name: str
    position: int  # in the file, from 0
    cells: Sequence[Cell]
    other_names: Sequence[str] = ()  # such as its name without its group's
    fixed: dict[int, str] = field(default_factory=dict)  # by row index: why the cell cannot be changed by itself
    is_merged_down: bool = False
    is_numeric: bool = False
    meanings: Mapping[Cell, Value] = field(default_factory=dict)  # of the cells that are more than text
    marks: Counter[str] = field(default_factory=Counter)  # the decimal marks that its cells prove
    read_with: tuple[str | None, bool] = (None, False)  # the file's decimal mark, and whether it was certain
    has_long_numbers: bool = False  # of more digits than a calculation keeps
    mixes_units: bool = False
    before: str = ""  # the currency or unit that its numbers carry
    after: str = ""
    unclear: str = ""  # why some cell cannot be read, and the fix
    example: Cell = ""  # such a cell
    caveat: str = ""  # what a query over it must be told

    def text(self, index: int) -> str:
        return as_text(self.cells[index])

    def shown(self, index: int, *, rounded: bool = True) -> Value:
        cell = self.cells[index]
        if not rounded and isinstance(cell, Formatted) and cell.exact != cell.number:
            has_unit = cell.before or cell.after
            return f"{cell.before}{cell.exact:f}{cell.after}" if has_unit else narrowed(cell.exact)
        if cell in self.meanings and not (self.before or self.after or self._is_shown_as_text(cell)):
            return self.meanings[cell]
        return self._as_written(cell) or None

    def _as_written(self, cell: Cell) -> str:
        text, is_typed = str(as_text(cell)), type(cell) is str
        if not (self.is_numeric and cell in self.meanings) or (is_typed and (self.mixes_units or is_code(text))):
            return text
        return Quantity(text, Decimal(str(self.meanings[cell])), is_typed)

    def _is_shown_as_text(self, cell: Cell) -> bool:
        """Whether the bare number would say less: "5 kg" beside "3 pcs", a 0 shown as "sold out", a region's "07"."""
        if not (self.is_numeric and isinstance(cell, str)):
            return False
        is_words = isinstance(cell, Formatted) and not cell[-1].isdigit()
        return self.mixes_units or is_words or (is_code(cell) and not is_amount(self))

    @cached_property
    def shown_for(self) -> dict[Value, Value]:
        """What a query's result shows in place of a stored number, where the two differ and no other cell shares it."""
        if not any(isinstance(cell, Formatted) or self._is_shown_as_text(cell) for cell in self.meanings):
            return {}
        found: defaultdict[Value, set[Value]] = defaultdict(set)
        has_unit = self.before or self.after  # which the model is told once
        for cell, stored in zip(self.cells, self.comparable(with_words=False), strict=True):
            if self.is_numeric and cell in self.meanings:
                is_text = not has_unit and self._is_shown_as_text(cell)
                found[stored].add(self._as_written(cell) if is_text else self.meanings[cell])
        return {stored: shown for stored, (shown, *others) in found.items() if not others and shown != stored}

    @cached_property
    def texts(self) -> list[str]:
        return [cell if isinstance(cell, str) else as_text(cell) for cell in self.cells]

    @cached_property
    def is_empty(self) -> bool:
        return self.cells.count("") == len(self.cells)

    @cached_property
    def has_words(self) -> bool:
        """Among its numbers."""
        return self.is_numeric and bool({*self.cells} - self.meanings.keys() - {""})

    def comparable(self, *, with_words: bool) -> list[Value]:
        """For SQL. There, text is greater than any number, so a comparison needs words among numbers to be NULL."""
        if not self.is_numeric:
            return [self.meanings.get(text, text) if text else None for text in self.texts]
        return [
            narrowed(cell.exact)
            if isinstance(cell, Formatted) and cell.exact != cell.number
            else self.meanings.get(cell, cell or None if with_words else None)
            for cell in self.cells
        ]


def read_columns(columns: list[Column], layout: Layout, earlier: Sequence[Column] = ()) -> str | None:
    """Fill in each column's meanings, or put an equal earlier one in its place. Returns the file's decimal mark."""
    at = {column.position: column for column in earlier}
    known = {
        column: old
        for column in columns
        if (old := at.get(column.position))
        and (old.name, old.cells, old.fixed) == (column.name, column.cells, column.fixed)
    }
    numbers = {column: _numbers_in(column) for column in columns if column not in known}
    for column in columns:
        column.marks = known[column].marks if column in known else _marks(numbers[column] or {})
    everywhere = sum((column.marks for column in columns), Counter[str]())
    mark = layout.decimal_mark or (everywhere.most_common(1)[0][0] if everywhere else None)
    for index, column in enumerate(columns):
        certain = bool(layout.decimal_mark) or len(everywhere) == 1 or [*column.marks] == [mark]
        column.read_with = (mark, certain)
        if column in known and known[column].read_with == column.read_with:
            columns[index] = known[column]
        elif (spelled := numbers[column] if column in numbers else _numbers_in(column)) is not None:
            _read_numbers(column, spelled, mark or ".", certain=certain)
        else:
            _read_others(column, layout.date_order)
    return mark


def _numbers_in(column: Column) -> dict[Cell, Spelling | None] | None:
    """How each number is spelled, or None if this is no column of numbers. A plain one needs no spelling."""
    counts = Counter(column.cells)
    spelled: dict[Cell, Spelling | None] = {}
    words, padded, is_id = [], [], is_identifier(column)
    for cell in counts:
        if not isinstance(cell, str):
            spelled[cell] = None
        elif cell.isascii() and cell.isdigit() and not isinstance(cell, Formatted):
            spelled[cell] = None
            if is_code(cell):
                padded.append(cell)
        elif len(cell) > 4 and cell[:5].isalpha() and not isinstance(cell, Formatted):  # the quick way for most text
            words.append(cell)
        elif spelling := spell_number(cell):
            spelled[cell] = spelling
        elif is_code(cell):
            return None
        elif not is_blank(cell):
            words.append(cell)
        if words and is_id:
            return None
    if not spelled:
        return None
    if is_id:
        is_whole = not any(how or isinstance(cell, float) for cell, how in spelled.items())
        return spelled if is_whole and not padded else None
    numbers = sum(counts[cell] for cell in spelled)
    if padded:
        # A stray 07 is a number. Postcodes and article numbers are longer, or are mostly written so.
        longest, are_few = max(map(len, padded)), sum(counts[cell] for cell in padded) * 2 <= numbers
        is_stray = are_few and (longest == 2 or (longest == 3 and any(len(as_text(cell)) < 3 for cell in spelled)))
        if not (is_stray or (is_amount(column) and longest <= MOST_DIGITS)):
            if are_few and len({len(as_text(cell)) for cell in spelled}) > 1:
                column.caveat = f"{column.name} has codes among its numbers, so it compares as text."
            return None
    # However many prices are "on request", that is one phrase; a column of names has many.
    words = [word for word in words if not is_remark(word)] if len(words) <= _MOST_REMARKS else words
    are_remarks = len(words) <= (10 if is_amount(column) else 1) or len(spelled) > 2 * len(words)
    if are_remarks or numbers >= sum(counts[cell] for cell in words):
        return spelled
    column.caveat = f"{column.name} holds more text than numbers, so it compares as text."
    return None


def is_identifier(column: Column) -> bool:
    return bool(_IDENTIFIER.search(column.name))


def is_amount(column: Column) -> bool:
    return names_an_amount(column.name)


def names_an_amount(name: str) -> bool:
    return bool(_AMOUNT.search(name))


def _marks(spelled: Mapping[Cell, Spelling | None]) -> Counter[str]:
    return Counter(next(iter(how.readings)) for how in spelled.values() if how and len(how.readings) == 1)


def _read_numbers(column: Column, spelled: Mapping[Cell, Spelling | None], mark: str, *, certain: bool) -> None:
    written = {(how.before, how.after): how for how in spelled.values() if how and (how.before or how.after)}
    units = {how.unit: how for how in written.values()}
    if len(units) > 1:
        column.mixes_units, units = True, {}
        column.caveat = f"{column.name} mixes units or currencies, which comparisons and calculations ignore. "
    meanings: dict[Cell, Value] = {}
    for cell, how in spelled.items():
        if how is None:
            meanings[cell] = int(cell) if isinstance(cell, str) else cell
        elif not certain and len({*how.readings.values()}) > 1:
            _doubt(
                column, cell, 'has a number whose mark may be for decimals or thousands. Set decimal_mark = "." or ",".'
            )
        elif mark in how.readings:
            meanings[cell] = narrowed(how.readings[mark])
            column.has_long_numbers |= is_long(how.readings[mark])
    column.is_numeric, column.meanings = True, meanings
    days = (
        isinstance(number, int | float) and _DAY_NUMBERS[0] < number < _DAY_NUMBERS[1] for number in meanings.values()
    )
    if meanings and _DATE_NAME.search(column.name) and all(days):
        _doubt(column, next(iter(meanings)), "has day numbers in place of dates. Format it as dates and save again.")
    for how in units.values():
        column.before, column.after = how.before, how.after
        column.caveat = f"{column.name} is in {(how.before + how.after).strip(' .')}. "
    if column.has_long_numbers:
        column.caveat += f"{column.name} has numbers of over 15 digits, which comparisons and calculations round. "
    if column.is_merged_down:
        column.caveat += f"{column.name} has cells merged over several rows, which a sum counts once for each row. "


def _read_others(column: Column, order: DateOrder | None) -> None:
    def texts() -> Iterator[str]:
        return (text for text in distinct if not is_blank(text))

    distinct = dict.fromkeys(column.texts)
    if UNCALCULATED in distinct:
        column.caveat = f"{column.name} has formulas that are not calculated until the file is saved in Excel."
    if all(text.lower() in _BOOLEANS for text in texts()):
        column.meanings = {text: _BOOLEANS[text.lower()] for text in texts()}
    elif not is_identifier(column) and any(spell_date(text, order) for text in islice(texts(), 50)):
        _read_dates(column, {text: readings for text in texts() if (readings := spell_date(text, order))}, order)


def _read_dates(column: Column, spelled: Mapping[str, Mapping[str, str]], order: DateOrder | None) -> None:
    orders = {order} if order else {next(iter(readings)) for readings in spelled.values() if len(readings) == 1}
    meanings: dict[Cell, Value] = {}
    for text, readings in spelled.items():
        days = {readings[one] for one in orders if one in readings} or {*readings.values()}
        if len(days) == 1:
            meanings[text] = days.pop()
        else:
            _doubt(column, text, 'has a date whose day and month could be swapped. Set date_order = "dmy" or "mdy".')
    column.meanings = meanings


def _doubt(column: Column, cell: Cell, problem: str) -> None:
    if not column.unclear:
        column.unclear, column.example = f'the column "{column.name}" {problem}', cell
