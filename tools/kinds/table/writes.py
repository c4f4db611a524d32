"""Changes the one row that `where` finds, or appends a row."""

import asyncio
import re
import threading
from collections.abc import Mapping
from decimal import MAX_PREC, Context, Decimal
from typing import Any

from tools.contract import Action, Invocation
from tools.errors import Refused
from tools.kinds.table import saving
from tools.kinds.table.columns import Column, is_identifier
from tools.kinds.table.grid import NewCell, tidy
from tools.kinds.table.settings import Settings
from tools.kinds.table.sheet import Sheet
from tools.kinds.table.sources import LocalFile
from tools.kinds.table.spellings import MOST_DIGITS, is_long, spell_number
from tools.kinds.table.where import Where, rows_with
from tools.settings import Effect
from tools.values import as_number, as_text

_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EXACT = Context(prec=MAX_PREC)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")


class Write(Action):
    effect = Effect.WRITE

    def __init__(self, settings: Settings, source: LocalFile) -> None:
        self._settings, self._source = settings, source
        names = frozenset(name for template in settings.changes.values() for name in template.names)
        self._where = Where(settings, names)
        self.reads = names | self._where.names
        # Unless the operator chooses, the result tells of no column that the call did not name.
        self._shown = settings.columns or list(dict.fromkeys([*self._where.columns, *settings.changes]))

    def check(self, values: Mapping[str, Any]) -> None:
        given = self._given(values)
        if not given:
            raise Refused("There is nothing to change; give at least one value.")
        for name, value in given.items():
            if isinstance(value, str) and _UNSTORABLE.search(value):
                raise Refused(f"{name} cannot hold control characters.")
            if (
                name in {*self._settings.add, *self._settings.subtract, *self._settings.minimum}
                and as_number(value) is None
            ):
                raise Refused(f"{name} needs a number.")

    async def run(self, invocation: Invocation) -> Any:
        self.check(invocation.values)
        stop = threading.Event()
        try:
            async with self._source.writing:
                return await asyncio.to_thread(self._write, invocation.values, stop)
        finally:
            stop.set()
            self._source.loader.restart()

    async def probe(self) -> None:
        sheet = await self._source.current()
        sheet.named([*self._shown, *self._where.columns])
        for column in sheet.named(self._settings.add | self._settings.subtract).values():
            sheet.require_clear(column)
        sheet.named(self._settings.changes)

    def _given(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """By column. An optional value that is absent leaves its cell alone."""
        filled = {name: template.value(values) for name, template in self._settings.changes.items()}
        return {name: value for name, value in filled.items() if value is not None}

    def _write(self, values: Mapping[str, Any], stop: threading.Event) -> dict[str, Any]:
        path = self._source.path.resolve()
        with saving.exclusively(path):
            saving.refuse_if_open(path)
            sheet = self._source.read()
            index = len(sheet.row_numbers) if self._settings.append else self._one_row(sheet, values)
            changed = Sheet(self._edited(sheet, index, self._given(values)), self._source.layout)
            _require_same_shape(sheet, changed, added=bool(self._settings.append))
            result = changed.record(index, self._shown)
            if stop.is_set():
                raise Refused("The change ran out of time.")
            saving.replace(path, sheet.content, changed.content)
            self._source.remember(changed)
        return result

    def _one_row(self, sheet: Sheet, values: Mapping[str, Any]) -> int:
        rows = self._where.rows(sheet, values)
        if len(rows) == 1 and self._where.columns:
            return rows[0]
        key = " and ".join(self._where.columns) or "key"
        raise Refused(f"{len(rows)} rows have that {key}; exactly one must." if rows else f"No row has that {key}.")

    def _edited(self, sheet: Sheet, index: int, given: Mapping[str, Any]) -> bytes:
        cells = {
            sheet.column(name).position: self._new_cell(sheet, name, index, value) for name, value in given.items()
        }
        if not self._settings.append:
            return sheet.grid.updated(sheet.row_numbers[index], cells)
        if sheet.has_totals:
            raise Refused("The table ends in a row of totals, which would leave out a new row. Move it to the top.")
        if name := self._settings.unique:
            column = sheet.column(name)
            if rows_with(sheet, column, tidy(as_text(given.get(name, ""))).casefold(), str.casefold):
                raise Refused(f"A row with that {name} exists already.")
        return sheet.grid.appended(cells, sheet.width)

    def _new_cell(self, sheet: Sheet, name: str, index: int, value: Any) -> NewCell:
        settings, column = self._settings, sheet.column(name)
        number = _number_for(column, value)
        if name in settings.add or name in settings.subtract:
            operation = _EXACT.add if name in settings.add else _EXACT.subtract
            number = operation(_number_in(sheet, column, index), Decimal(str(value)))
        least = settings.minimum.get(name)
        if least is not None and (result := Decimal(str(value)) if number is None else number) < least:
            raise Refused(f"{name} would be {result:f}, and may not go below {least:f}.")
        if number is None:
            text = as_text(Decimal(value) if type(value) is int else value)
            return NewCell(text.replace("\r\n", "\n").replace("\r", "\n"))
        if is_long(number):
            raise Refused(f"{name} would have more than {MOST_DIGITS} digits, which a spreadsheet cannot hold.")
        return NewCell(self._spelled(sheet, column, index, number), number)

    def _spelled(self, sheet: Sheet, column: Column, index: int, number: Decimal) -> str:
        """As the cell, or the one above a new row, is written: the same mark, decimal places and unit."""
        mark = sheet.decimal_mark or sheet.grid.usual_mark
        model = spell_number(column.text(min(index, len(column.cells) - 1))) if column.cells else None
        known = model.readings.get(mark) if model and sheet.decimal_mark else None
        places = max(_places(number.normalize()), 0 if known is None else _places(known))
        if places and not sheet.decimal_mark:
            for other in sheet.columns:  # the mark that is written here would settle their doubt, perhaps wrongly
                if other.is_numeric:
                    sheet.require_clear(other)
            places += places == 3 and 1 <= abs(number) < 1000  # 1.2340 cannot be taken for thousands
        own = column.cells[index] if index < len(column.cells) else ""
        # Among percentages, as in a sheet of settings, a number that has no sign is something else.
        after = "" if "%" in column.after and column.meanings.get(own) and "%" not in as_text(own) else column.after
        return f"{column.before}{f'{number:.{places}f}'.replace('.', mark)}{after}"


def _places(number: Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0)


def _number_for(column: Column, value: Any) -> Decimal | None:
    """The value as a number, if it is one or spells one for a column of them."""
    if isinstance(value, str):
        takes_numbers = column.is_numeric or not (any(column.cells) or is_identifier(column))
        return Decimal(value) if takes_numbers and _PLAIN_NUMBER.fullmatch(value) else None
    number = as_number(value)
    is_code = number is not None and is_long(number) and (is_identifier(column) or not column.is_numeric)
    return None if is_code else number


def _number_in(sheet: Sheet, column: Column, index: int) -> Decimal:
    cell = column.cells[index]
    if cell == "":
        return Decimal(0)
    if column.is_numeric and cell in column.meanings:
        return Decimal(str(column.meanings[cell]))
    sheet.require_clear(column)
    raise Refused(f"That row's {column.name} is not a number, so nothing can be added to it or taken from it.")


def _require_same_shape(before: Sheet, after: Sheet, *, added: bool) -> None:
    same_columns = [column.name for column in before.columns] == [column.name for column in after.columns]
    if not same_columns or len(after.row_numbers) != len(before.row_numbers) + added:
        raise Refused("After this change the row would be empty, or be taken for a header or a total.")
