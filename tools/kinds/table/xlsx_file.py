"""Reads one sheet of an Excel workbook."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from copy import copy
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Self
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.datetime import to_excel

from tools.errors import Refused
from tools.kinds.table.grid import MAX_CELLS, UNCALCULATED, Cell, Grid, Merge, NewCell, Row, Unreadable, tidy, unguarded
from tools.kinds.table.xlsx_edit import SheetEdit
from tools.kinds.table.xlsx_formats import PLAIN, Scale, formats_by_style, scale_of, shown_moment, shown_number
from tools.kinds.table.xlsx_xml import Package, merged_areas, outline_levels, uncalculated_cells
from tools.mistakes import suggestion
from tools.worker import expect_work

_MAX_UNPACKED = 400 * 2**20
_ESCAPED = re.compile(r"_x(00[01][0-9A-F])_")  # a control character
_AMOUNT = re.compile(r"(-?[0-9]{1,15}(?:\.[0-9]{1,15})?) ?(%?)")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")


class XlsxFile(Grid):
    def __init__(self, content: bytes, sheet: str | None) -> None:
        self.content = content
        self._dates: defaultdict[int, set[int]] = defaultdict(set)  # column: rows
        self._scaled: defaultdict[int, set[int]] = defaultdict(set)  # the same, for numbers with a unit or a scale
        self._unscaled: defaultdict[int, set[int]] = defaultdict(set)  # and for other numbers but 0
        try:
            self._read(sheet)
        except Refused:
            raise
        except Exception as error:  # the library passes on whatever its parsers raise
            raise Unreadable("it is not a whole xlsx workbook. Save it again as xlsx or CSV.", repr(error)) from None

    def _read(self, name: str | None) -> None:
        archive = ZipFile(io.BytesIO(self.content))
        if (unpacked := sum(member.file_size for member in archive.infolist())) > _MAX_UNPACKED:
            raise Unreadable(f"it unpacks to more than {_MAX_UNPACKED // 2**20} MB.")
        expect_work(unpacked)
        warnings.filterwarnings("ignore", module="openpyxl")  # they are about saving, which openpyxl never does here
        workbook = load_workbook(io.BytesIO(self.content), read_only=True, data_only=True, keep_links=False)
        sheet = _choose(workbook.worksheets, name)
        self._sheet, self._epoch = sheet.title, workbook.epoch
        self.rows = [Row(number, tuple(cells)) for number, cells in self._cells(sheet)]
        package = Package(self.content)
        xml = package.read(package.sheets[sheet.title])
        self._mark_uncalculated(package)
        merges = defaultdict(list)
        for area in merged_areas(xml):
            merges[area.top].append(Merge(range(area.left - 1, area.right), area.bottom))
        self.merges, self.levels = dict(merges), outline_levels(xml)

    def _mark_uncalculated(self, package: Package) -> None:
        for reference in uncalculated_cells(package.read(package.sheets[self._sheet]), package.read(package.workbook)):
            number, column = coordinate_to_tuple(reference)
            index = self._index(number)
            if index < len(self.rows) and self.rows[index].number == number:
                self.rows[index] = _with_cells(self.rows[index], {column - 1: UNCALCULATED})

    def _cells(self, sheet: Any) -> Iterator[tuple[int, list[Cell]]]:
        sheet.reset_dimensions()  # some programs state the size wrongly
        count = 0
        for number, row in enumerate(sheet.iter_rows(), 1):
            if (count := count + len(row)) > MAX_CELLS:
                raise Unreadable(f"it has more than {MAX_CELLS:,} cells.")
            expect_work(10 * (count + number))  # one stray cell, far down or to the right, adds all those before it
            cells = [self._cell(cell) for cell in row]
            if cells.count("") < len(cells):
                yield number, cells

    def _cell(self, cell: Any) -> Cell:
        match value := cell.value:
            case None:
                return ""
            case str():
                text = tidy(_ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if "_x" in value else value)
                return unguarded(text) if text[:1] == "'" else text
            case bool():
                return str(value).lower()
            case int() | float():
                return self._number(cell)
            case date() | time() | timedelta():
                if isinstance(value, date):
                    self._dates[cell.column - 1].add(cell.row)
                return shown_moment(value, cell.number_format)
        return str(value)

    def _number(self, cell: Any) -> Cell:
        value, number_format = cell.value, cell.number_format
        scale = scale_of(number_format)
        if scale != PLAIN or value:
            (self._unscaled if scale == PLAIN else self._scaled)[cell.column - 1].add(cell.row)
        return shown_number(value, number_format)

    def updated(self, row: int, cells: Mapping[int, NewCell]) -> Self:
        return self._after(self._edit(row, cells), self.rows[self._index(row)], cells)

    def appended(self, cells: Mapping[int, NewCell], width: int) -> Self:
        row = self.rows[-1].number + 1
        edit = self._edit(row, cells)
        edit.continue_table({column + 1 for column in range(width) if column not in cells})
        return self._after(edit, Row(row, ()), cells)

    def _after(self, edit: SheetEdit, row: Row, columns: Collection[int]) -> Self:
        """Saves the edit, and reads back the cells that it wrote."""
        content = edit.saved()
        changed = copy(self)
        changed._dates, changed._scaled, changed._unscaled = (
            defaultdict(set, {at: rows - {row.number} if at in columns else rows for at, rows in found.items()})
            for found in (self._dates, self._scaled, self._unscaled)
        )
        sheet = load_workbook(io.BytesIO(edit.written_cells()), read_only=True, data_only=True)[self._sheet]
        sheet.reset_dimensions()
        read = {
            cell.column - 1: cell for cells in sheet.iter_rows(row.number) for cell in cells if cell.value is not None
        }
        cells = {at: changed._cell(read[at]) if at in read else "" for at in columns}
        changed = changed._with_row(content, _with_cells(row, cells))
        changed._mark_uncalculated(edit.package)
        return changed

    def _edit(self, row: int, cells: Mapping[int, NewCell]) -> SheetEdit:
        package = Package(self.content)
        edit = SheetEdit(package, self._sheet, row)
        scales = defaultdict(Scale, {style: scale_of(code) for style, code in formats_by_style(package).items()})
        for column, cell in cells.items():
            dates = self._dates.get(column)
            if dates and (serial := self._serial(cell.text)):
                edit.put(column + 1, serial, edit.style(column + 1, row if row in dates else max(dates)))
                continue
            own, number = edit.style(column + 1), cell.number
            style = own if scales[own] != PLAIN else self._usual_style(edit, row, column)
            scale = scales[style]
            is_borrowed = style != own or not edit.has(column + 1)
            if is_borrowed and number is not None and self._scaled[column] and scale.unit not in ("", "%", cell.unit):
                scale, own = PLAIN, own if style != own else ""  # the column mixes units, so this number's is not known
            amount = _AMOUNT.fullmatch(cell.text) if scale != PLAIN and number is None else None
            if amount and amount[2] in ("", scale.unit):
                number = Decimal(amount[1])
            if scale != PLAIN and number is not None:
                edit.put(column + 1, number.scaleb(-scale.power), style)
            elif number is None or (cell.unit and not self._scaled[column]):  # typed as text, such as "15%"
                edit.put(column + 1, cell.text, own)
            else:
                edit.put(column + 1, number, own)
        return edit

    def _usual_style(self, edit: SheetEdit, row: int, column: int) -> str:
        """A cell that holds no number takes its column's unit."""
        scaled, unscaled = self._scaled[column], self._unscaled[column]
        if row in unscaled or len(scaled) < len(unscaled):
            return ""
        return edit.style(column + 1, max(scaled)) if scaled else edit.column_style(column + 1)

    def _serial(self, text: str) -> Decimal | None:
        try:
            moment = datetime.fromisoformat(text) if _ISO_DATE.fullmatch(text) else None
        except ValueError:
            return None
        return Decimal(str(to_excel(moment, self._epoch))) if moment else None  # type: ignore[no-untyped-call]


def _with_cells(row: Row, cells: Mapping[int, Cell]) -> Row:
    width = max(len(row.cells), max(cells) + 1)
    return Row(row.number, tuple(cells.get(position, row.cell(position)) for position in range(width)))


def _choose(sheets: list[Any], name: str | None) -> Any:
    """The sheet of that name, or else the first visible one that is more than a page of notes."""
    if name is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == name.strip().casefold():
                return sheet
        raise Unreadable(f'it has no sheet "{name}".', suggestion(name, [sheet.title for sheet in sheets]))
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()
        if any(len(row) - row.count(None) > 1 for row in sheet.iter_rows(max_row=50, values_only=True)):
            return sheet
    return visible[0]
