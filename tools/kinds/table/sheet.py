"""Finds the table in a file: below any title, above any totals, with a name for each column."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from tools.kinds.table.columns import Column, Value, read_columns
from tools.kinds.table.csv_file import CsvFile
from tools.kinds.table.grid import MAX_CELLS, UNCALCULATED, Cell, Grid, Row, Unreadable
from tools.kinds.table.settings import Layout
from tools.kinds.table.spellings import is_unit, spell_number
from tools.mistakes import suggestion
from tools.values import as_text
from tools.worker import expect_work

Made = TypeVar("Made")

_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|totale|итого|всего|合计|总计|合計)\s*[:：]?", re.IGNORECASE
)
_HEADER_WITHIN = 30  # rows


class Sheet:
    """One version of a file. It never changes, so threads share it freely."""

    def __init__(self, content: bytes, layout: Layout) -> None:
        expect_work(len(content))
        self.content, self.layout = content, layout
        self.grid = _open(content, layout)
        rows = self.grid.rows
        if not rows:
            raise Unreadable("it is empty. Its first row must name the columns.")
        start = _header_index(rows, layout.header_row)
        header, body = rows[start], rows[start + 1 :]
        if body[1:] and _is_units(body[0], body[1]):
            del body[0]
        self.has_totals = len(body) > 1 and _is_totals(body[-1])
        if self.has_totals:
            del body[-1]
        self.width = max(len(row.cells) for row in [header, *([] if self.grid.fixed_width else body)])
        if self.width * len(body) > MAX_CELLS:
            raise Unreadable(f"it has more than {MAX_CELLS:,} cells.")
        expect_work(self.width * (len(body) + 100))  # short rows are filled up, and each column has its own cost
        self.row_numbers = [row.number for row in body]
        self.columns = _columns(header, body, self.width)
        self.decimal_mark = read_columns(self.columns, layout)
        self._by_name = {_folded(column.name): column for column in self.columns}
        self._derived: dict[Hashable, Any] = {}

    def column(self, name: str) -> Column:
        if column := self._by_name.get(_folded(name)):
            return column
        hint = suggestion(name, [column.name for column in self.columns])
        raise Unreadable(f'it has no column "{name}".', f"{hint} If those are not its column names, set header_row.")

    def named(self, names: Iterable[str] | None) -> dict[str, Column]:
        """Columns by the operator's names for them, so that results do not depend on the header's case."""
        return {name: self.column(name) for name in names or [column.name for column in self.columns]}

    def record(self, index: int, names: Iterable[str] | None) -> dict[str, Value]:
        return {name: column.shown(index) for name, column in self.named(names).items()}

    def require_clear(self, column: Column) -> None:
        if column.unclear:
            row = self.row_numbers[column.cells.index(column.example)]
            raise Unreadable(column.unclear, f'Row {row} has "{column.example}".')

    def derived(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """An index that lives as long as this version does."""
        if key not in self._derived:
            self._derived[key] = make()
        made: Made = self._derived[key]
        return made


def _open(content: bytes, layout: Layout) -> Grid:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("it is an old .xls file, or has a password. Save it as xlsx without one.")
    if not content.startswith(b"PK\x03\x04"):
        return CsvFile(content, layout.encoding)
    from tools.kinds.table.xlsx_file import XlsxFile  # openpyxl is slow to import

    return XlsxFile(content, layout.sheet)


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _filled(row: Row) -> list[Cell]:
    return [cell for cell in row.cells if cell != ""]


def _is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or cell.isdigit() or spell_number(cell) is not None


def _header_index(rows: list[Row], stated: int | None) -> int:
    if stated:
        for index, row in enumerate(rows):
            if row.number == stated:
                return index
        raise Unreadable(f"header_row is {stated}, but that row is empty.")
    top = rows[:_HEADER_WITHIN]
    chosen = 0
    for index, row in enumerate(top):
        above, cells = _filled(top[chosen]), _filled(row)
        if len(cells) <= len(above):
            continue
        # A title, an export's details and a row of group names are all narrower than the header below them.
        set_apart = index > 0 and row.number > top[index - 1].number + 1
        is_label = as_text(above[0]).endswith((":", "："))
        is_title = len(above) == 1 and sum(len(_filled(later)) > 1 for later in top[index:]) * 2 > len(top) - index
        much_wider = len(above) > 1 and len(above) * 3 < len(cells) * 2
        if not (is_title or ((set_apart or is_label or much_wider) and not any(map(_is_number, cells)))):
            break
        chosen = index
    return chosen


def _is_units(row: Row, below: Row) -> bool:
    return all(is_unit(as_text(cell)) for cell in _filled(row)) and any(map(_is_number, _filled(below)))


def _is_totals(row: Row) -> bool:
    label, *rest = _filled(row)
    return bool(_TOTAL.fullmatch(as_text(label))) and all(cell == UNCALCULATED or _is_number(cell) for cell in rest)


def _columns(header: Row, body: list[Row], width: int) -> list[Column]:
    for row in body:
        if len(row.cells) > width and any(row.cells[width:]):
            raise Unreadable(
                f"row {row.number} has more cells than the header in row {header.number}. "
                "Put quotes around a cell that holds the separator, or set header_row."
            )
    padded = [row.cells + ("",) * (width - len(row.cells)) for row in [header, *body]]
    columns: dict[str, Column] = {}
    for position in range(width):
        title, *cells = (row[position] for row in padded)
        if title == "" and cells.count("") == len(cells):
            continue
        name = " ".join(as_text(title).split()) or f"Column {position + 1}"
        while _folded(name) in columns:
            name += f" ({position + 1})"
        columns[_folded(name)] = Column(name, position, tuple(cells))
    return list(columns.values())
