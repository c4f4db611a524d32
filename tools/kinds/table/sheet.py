"""Finds the table in a file: below any title, above any totals, with a name for each column."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, TypeVar

from tools.kinds.table.columns import Column, Value, read_columns
from tools.kinds.table.csv_file import CsvFile
from tools.kinds.table.grid import MAX_CELLS, UNCALCULATED, Grid, Row, Unreadable
from tools.kinds.table.groups import without_groups, without_subtotals
from tools.kinds.table.header import Header, find_header
from tools.kinds.table.settings import Layout
from tools.kinds.table.shared_cells import describe_orders, describe_variants, spread_merged, without_headings
from tools.kinds.table.spellings import is_number
from tools.mistakes import suggestion
from tools.values import as_text
from tools.worker import expect_work

Made = TypeVar("Made")

_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|totale|итого|всего|合计|总计|合計)\s*[:：]?", re.IGNORECASE
)
_FOOTER_ROWS = 10
_NARROW = 10  # columns; in a wider table, most cells of a row are often empty


class Sheet:
    """One version of a file. It never changes, so threads share it freely."""

    def __init__(self, grid: Grid, layout: Layout, earlier: Sequence[Column] = ()) -> None:
        """`earlier` has columns of the version before an edit, which are not read again if they are the same."""
        self.grid, self.content, self.layout = grid, grid.content, layout
        rows = self.grid.rows
        if not rows:
            raise Unreadable("it is empty. Its first row must name the columns.")
        header = find_header(self.grid, layout.header_row)
        body = rows[header.end :]
        if header.width > 1:  # a printed list repeats its header on each page
            names = {row.cells for row in rows[: header.end] if row.number == header.number}
            first_cells = {cells[0] for cells in names}
            body = [row for row in body if row.cells[0] not in first_cells or row.cells not in names]
        totals, last_number = _totals_index(body), body[-1].number if body else 0
        body = without_subtotals(body[:totals])
        self.has_totals = totals is not None or (bool(body) and body[-1].number < last_number)
        self.width = max([header.width, *(() if self.grid.fixed_width else (len(row.cells) for row in body))])
        if self.width * len(body) > MAX_CELLS:
            raise Unreadable(f"it has more than {MAX_CELLS:,} cells.")
        expect_work(self.width * (len(body) + 100))  # short rows are filled up, and each column has its own cost
        span = max(header.names) + 1 - min(header.names)
        body, headings = without_headings(body, self.grid.merges, span)
        if not headings:
            body, headings = without_groups(body, self.grid.levels)
        self.row_numbers = [row.number for row in body]
        self.columns = _columns(header, body, self.width)
        spread_merged(self.columns, body, self.grid.merges)
        describe_variants(self.columns, self.row_numbers)
        describe_orders(self.columns, self.row_numbers)
        if headings:
            fixed = dict.fromkeys(range(len(body) + 1), "is a heading above the row, and cannot be changed from here")
            self.columns.append(Column("Section", self.width, tuple(headings), fixed=fixed))
        _name_apart(self.columns)
        self.decimal_mark = read_columns(self.columns, layout, earlier)
        self._by_name = {_folded(name): one for one in self.columns for name in (one.name, *one.other_names)}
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
        """Unless the operator named the columns, empty ones are left out, and so are a wide table's empty cells."""
        if names:
            return {name: column.shown(index) for name, column in self.named(names).items()}
        cells = {column.name: column.shown(index) for column in self.columns if not column.is_empty}
        return cells if len(cells) <= _NARROW else {name: cell for name, cell in cells.items() if cell is not None}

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


def read_sheet(content: bytes, layout: Layout) -> Sheet:
    expect_work(len(content))
    return Sheet(_open(content, layout), layout)


def _open(content: bytes, layout: Layout) -> Grid:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Unreadable("it is an old .xls file, or has a password. Save it as xlsx without one.")
    if not content.startswith(b"PK\x03\x04"):
        return CsvFile(content, layout.encoding)
    from tools.kinds.table.xlsx_file import XlsxFile  # openpyxl is slow to import

    return XlsxFile(content, layout.sheet)


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _totals_index(body: list[Row]) -> int | None:
    """Where the last rows of totals start. Only notes, such as a line for a signature, may follow them."""
    found = None
    for index in reversed(range(1, len(body))[-_FOOTER_ROWS:]):
        label, *rest = body[index].filled
        if _TOTAL.fullmatch(as_text(label)) and all(cell == UNCALCULATED or is_number(cell) for cell in rest):
            if found is not None or rest or index == len(body) - 1:
                found = index
        elif rest or found is not None:
            break
    return found


def _columns(header: Header, body: list[Row], width: int) -> list[Column]:
    for row in body:
        if len(row.cells) > width and any(row.cells[width:]):
            raise Unreadable(
                f"row {row.number} has more cells than the header in row {header.number}. "
                "Put quotes around a cell that holds the separator, or set header_row."
            )
    by_position = dict(enumerate(zip_longest(*(row.cells for row in body), fillvalue="")))
    columns = []
    for position in range(width):
        name, *others = header.names.get(position) or [f"Column {position + 1}"]
        column = Column(name, position, by_position.get(position) or ("",) * len(body), others)
        if position in header.names or not column.is_empty:
            columns.append(column)
    return columns


def _name_apart(columns: list[Column]) -> None:
    """Makes the names differ. A column keeps those of its other names that no other column has."""
    taken = set()
    for column in columns:
        while _folded(column.name) in taken:
            column.name += f" ({column.position + 1})"
        taken.add(_folded(column.name))
    uses = Counter(name for column in columns for name in {*map(_folded, column.other_names)} - taken)
    for column in columns:
        column.other_names = [name for name in column.other_names if uses[_folded(name)] == 1]
