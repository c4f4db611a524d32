"""Works out what a file holds after a write. It runs in the worker that holds the sheet, and saves nothing."""

import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal
from typing import Any

from tools.errors import Refused
from tools.kinds.table.columns import Column, is_identifier
from tools.kinds.table.grid import Cell, Formatted, Grid, NewCell, tidy
from tools.kinds.table.sheet import Sheet
from tools.kinds.table.spellings import MOST_DIGITS, Spelling, is_long, spell_number
from tools.kinds.table.where import Where, rows_with
from tools.values import as_number, as_text

_EXACT = Context(prec=MAX_PREC)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


@dataclass(frozen=True)
class Change:
    where: Where
    columns: list[str]  # all that it may change
    add: frozenset[str]
    subtract: frozenset[str]
    minimum: Mapping[str, Decimal]
    appends: bool
    unique: str | None
    shown: list[str]

    def check(self, sheet: Sheet, _stop: threading.Event) -> None:
        sheet.named([*self.shown, *self.where.columns, *self.columns])
        for name in sorted(self.add | self.subtract):
            sheet.require_clear(sheet.column(name))

    def apply(self, sheet: Sheet, values: Mapping[str, Any], given: Mapping[str, Any]) -> tuple[Sheet, dict[str, Any]]:
        """The changed sheet, and the row as it stands there. `given` is by column."""
        index = len(sheet.row_numbers) if self.appends else self._one_row(sheet, values)
        untouched = [column for column in sheet.columns if column not in map(sheet.column, given)]
        changed = Sheet(self._edited(sheet, index, given), sheet.layout, untouched)
        _require_same_shape(sheet, changed, added=self.appends)
        written = {changed.column(name) for name in given}
        columns = changed.named(self.shown).items()
        return changed, {name: one.shown(index, rounded=one not in written) for name, one in columns}

    def _one_row(self, sheet: Sheet, values: Mapping[str, Any]) -> int:
        rows = self.where.rows(sheet, values)
        if len(rows) == 1 and self.where.columns:
            return rows[0]
        key = " and ".join(self.where.columns) or "key"
        raise Refused(f"{len(rows)} rows have that {key}; exactly one must." if rows else f"No row has that {key}.")

    def _edited(self, sheet: Sheet, index: int, given: Mapping[str, Any]) -> Grid:
        cells = {
            sheet.column(name).position: self._new_cell(sheet, name, index, value) for name, value in given.items()
        }
        if not self.appends:
            return sheet.grid.updated(sheet.row_numbers[index], cells)
        if sheet.has_totals:
            raise Refused("The table ends in a row of totals, which would leave out a new row. Move it to the top.")
        if name := self.unique:
            column = sheet.column(name)
            if rows_with(sheet, column, tidy(as_text(given.get(name, ""))).casefold(), str.casefold):
                raise Refused(f"A row with that {name} exists already.")
        return sheet.grid.appended(cells, sheet.width)

    def _new_cell(self, sheet: Sheet, name: str, index: int, value: Any) -> NewCell:
        column = sheet.column(name)
        if reason := column.fixed.get(index):
            raise Refused(f"That row's {name} {reason}.")
        number = _number_for(sheet, column, value)
        if name in self.add or name in self.subtract:
            operation = _EXACT.add if name in self.add else _EXACT.subtract
            number = operation(_number_in(sheet, column, index), Decimal(str(value)))
        least = self.minimum.get(name)
        if least is not None and (result := Decimal(str(value)) if number is None else number) < least:
            raise Refused(f"{name} would be {result:f}, and may not go below {least:f}.")
        if number is None:
            return NewCell(as_text(value).replace("\r\n", "\n").replace("\r", "\n"))
        if is_long(number):
            raise Refused(f"{name} would have more than {MOST_DIGITS} digits, which a spreadsheet cannot hold.")
        return self._spelled(sheet, column, index, number)

    def _spelled(self, sheet: Sheet, column: Column, index: int, number: Decimal) -> NewCell:
        """As the cell, or the one above a new row, is written: the same mark, decimal places and unit."""
        mark = sheet.decimal_mark or sheet.grid.usual_mark
        model = spell_number(column.text(min(index, len(column.cells) - 1))) if column.cells else None
        known = model.readings.get(mark) if model and sheet.decimal_mark else None
        places = max(_places(number.normalize()), 0 if known is None else _places(known))
        if places and not sheet.decimal_mark:
            for other in sheet.columns:  # a decimal mark written here would decide how ambiguous columns are read
                if other.is_numeric:
                    sheet.require_clear(other)
            places += places == 3 and 1 <= abs(number) < 1000  # 1.2340 cannot be taken for thousands
        own = column.cells[index] if index < len(column.cells) else ""
        before, after = column.before, column.after
        if (how := _with_unit(column, own)) is not None:
            before, after = how.before, how.after
        elif "%" in after and column.meanings.get(own):
            after = ""  # among percentages, as in a sheet of settings, a number that has no sign is something else
        digits = f"{abs(number):.{places}f}".replace(".", mark)
        return NewCell(f"{'-' * (number < 0)}{before}{digits}{after}", number, (before + after).strip())


def _with_unit(column: Column, cell: Cell) -> Spelling | None:
    how = spell_number(cell) if isinstance(cell, str) and column.is_numeric else None
    return how if how and how.unit else None


def _places(number: Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0)


def _number_for(sheet: Sheet, column: Column, value: Any) -> Decimal | None:
    """The value as a number, if it is one or spells one for a column of them."""
    if isinstance(value, str):
        how = _with_unit(column, value.strip())
        if how and how.unit == Spelling({}, column.before, column.after).unit:
            numbers = {*how.readings.values()}
            return numbers.pop() if len(numbers) == 1 else how.readings.get(sheet.decimal_mark or "")
        takes_numbers = column.is_numeric or not (any(column.cells) or is_identifier(column))
        return Decimal(value) if takes_numbers and _PLAIN_NUMBER.fullmatch(value) else None
    number = as_number(value)
    is_code = number is not None and is_long(number) and (is_identifier(column) or not column.is_numeric)
    return None if is_code else number


def _number_in(sheet: Sheet, column: Column, index: int) -> Decimal:
    cell = column.cells[index]
    if cell == "":
        return Decimal(0)
    if isinstance(cell, Formatted):
        return cell.exact
    if column.is_numeric and cell in column.meanings:
        return Decimal(str(column.meanings[cell]))
    sheet.require_clear(column)
    raise Refused(f"That row's {column.name} is not a number, so nothing can be added to it or taken from it.")


def _require_same_shape(before: Sheet, after: Sheet, *, added: bool) -> None:
    same_columns = [column.name for column in before.columns] == [column.name for column in after.columns]
    if not same_columns or len(after.row_numbers) != len(before.row_numbers) + added:
        raise Refused("After this change the row would be empty, or a header or a total would be read differently.")
