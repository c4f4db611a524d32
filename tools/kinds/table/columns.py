"""Decides what each column holds. A cell that could mean two things stays as written, and its column says why."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from tools.kinds.sqlite_numbers import narrowed
from tools.kinds.table.grid import UNCALCULATED, Cell
from tools.kinds.table.settings import DateOrder, Layout
from tools.kinds.table.spellings import Spelling, is_code, is_long, spell_date, spell_number
from tools.values import as_text

Value = str | int | float | Decimal | bool | None

_IDENTIFIER = re.compile(
    r"(?:^|[\W_])(?:sku|id|code|barcode|ean|upc|isbn|gtin|phone|tel|mobile|zip|postcode|version|артикул|код)\W*$"
    r"|(?:part|item|order|phone|article)[\W_]*(?:no\.?|number|#)$|编号|编码|货号|条码|电话|手机",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(?:^|[\W_])(?:date|updated|created|expires|expiry|datum|дата)$|日期$", re.IGNORECASE)
_DAY_NUMBERS = (30_000, 60_000)  # 1982 to 2064, as a spreadsheet counts days
_NO_VALUE = {"", "-", "–", "—", "?", "n/a", "na", "nan", "null", "none", "tbd", UNCALCULATED}
_ERROR = re.compile(r"#[^\W\d][\w/]*[!?]|#N/A|#+")  # #DIV/0! and its like
_BOOLEANS = {"true": True, "false": False}


@dataclass(eq=False)
class Column:
    name: str
    position: int  # in the file, from 0
    cells: Sequence[Cell]
    is_numeric: bool = False
    meanings: Mapping[Cell, Value] = field(default_factory=dict)  # of the cells that are more than text
    has_long_numbers: bool = False  # of more digits than a calculation keeps
    before: str = ""  # the currency or unit that its numbers carry
    after: str = ""
    unclear: str = ""  # why some cell cannot be read, and the fix
    example: Cell = ""  # such a cell
    caveat: str = ""  # what a query over it must be told

    def text(self, index: int) -> str:
        return as_text(self.cells[index])

    def shown(self, index: int) -> Value:
        cell = self.cells[index]
        if cell in self.meanings and not (self.before or self.after):
            return self.meanings[cell]
        return str(as_text(cell)) or None

    @cached_property
    def texts(self) -> list[str]:
        return [cell if isinstance(cell, str) else as_text(cell) for cell in self.cells]

    def comparable(self) -> list[Value]:
        """For SQL. There, text is greater than any number, so text among numbers must be NULL."""
        if self.is_numeric:
            return [self.meanings.get(cell) for cell in self.cells]
        return [self.meanings.get(text, text) if text else None for text in self.texts]


def read_columns(columns: list[Column], layout: Layout) -> str | None:
    """Fill in each column's meanings. Returns the file's decimal mark, if it shows one."""
    numbers = {column: spelled for column in columns if (spelled := _numbers_in(column)) is not None}
    marks = {column: _marks(spelled) for column, spelled in numbers.items()}
    everywhere = sum(marks.values(), Counter[str]())
    mark = layout.decimal_mark or (everywhere.most_common(1)[0][0] if everywhere else None)
    for column in columns:
        if column in numbers:
            certain = bool(layout.decimal_mark) or len(everywhere) == 1 or [*marks[column]] == [mark]
            _read_numbers(column, numbers[column], mark or ".", certain=certain)
        else:
            _read_others(column, layout.date_order)
    return mark


def _is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.lower() in _NO_VALUE or bool(_ERROR.fullmatch(cell)))


def _numbers_in(column: Column) -> dict[Cell, Spelling | None] | None:
    """How each number is spelled, or None if this is no column of numbers. A plain one needs no spelling."""
    counts = Counter(column.cells)
    spelled: dict[Cell, Spelling | None] = {}
    others = 0
    for cell, count in counts.items():
        if isinstance(cell, str) and is_code(cell):
            return None
        if not isinstance(cell, str) or (cell.isascii() and cell.isdigit()):
            spelled[cell] = None
        elif spelling := spell_number(cell):
            spelled[cell] = spelling
        elif not _is_blank(cell):
            others += count
    if is_identifier(column) and (others or any(how or isinstance(cell, float) for cell, how in spelled.items())):
        return None
    if spelled and sum(counts[cell] for cell in spelled) >= others:
        return spelled
    if spelled and not is_identifier(column):
        column.caveat = f"{column.name} holds more text than numbers, so it compares as text."
    return None


def is_identifier(column: Column) -> bool:
    return bool(_IDENTIFIER.search(column.name))


def _marks(spelled: Mapping[Cell, Spelling | None]) -> Counter[str]:
    return Counter(next(iter(how.readings)) for how in spelled.values() if how and len(how.readings) == 1)


def _read_numbers(column: Column, spelled: Mapping[Cell, Spelling | None], mark: str, *, certain: bool) -> None:
    units = {
        (how.before.strip(), how.after.strip()): how for how in spelled.values() if how and (how.before or how.after)
    }
    if len(units) > 1:
        column.caveat = f"{column.name} mixes units or currencies, so it compares as text."
        return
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
        column.caveat = f"{column.name} is in {(how.before + how.after).strip()}. "
    if column.has_long_numbers:
        column.caveat += f"{column.name} has numbers of over 15 digits, which comparisons and calculations round. "
    if any(cell != "" and cell not in meanings for cell in column.cells):
        column.caveat += f"Cells of {column.name} that hold no number were taken as empty."


def _read_others(column: Column, order: DateOrder | None) -> None:
    texts = [text for text in dict.fromkeys(column.texts) if not _is_blank(text)]
    if UNCALCULATED in column.cells:
        column.caveat = f"{column.name} has formulas that are not calculated until the file is saved in Excel."
    if all(text.lower() in _BOOLEANS for text in texts):
        column.meanings = {text: _BOOLEANS[text.lower()] for text in texts}
    elif not is_identifier(column) and any(spell_date(text, order) for text in texts[:50]):
        _read_dates(column, {text: readings for text in texts if (readings := spell_date(text, order))}, order)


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
