"""Finds the formulas that an edit makes stale. Nothing here can calculate, so their old results are removed."""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import unescape
from typing import NamedTuple

from openpyxl.utils.cell import column_index_from_string, coordinate_to_tuple

from tools.kinds.table.xlsx_xml import FORMULA_CELL, LAST_COLUMN, LAST_ROW, Area, Package, attribute, formula_cells

_CORNER = r"\$?[A-Z]{1,3}\$?\d+"
_TERM = re.compile(
    r'"[^"]*"|(?P<this_row>\w*\[\[#This Row\],\[[^\]]*\](?::\[[^\]]*\])?\])'
    r"|(?:(?P<sheet>'(?:[^']|'')+'|[\w.]+)!)?"
    rf"(?P<range>{_CORNER}(?::{_CORNER})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?\d+:\$?\d+)(?![\w(:])"
    r"|(?P<indirect>(?:INDIRECT|OFFSET)\()|[\w.]+\(|TRUE\b|FALSE\b|\d[\d.]*(?:E[+-]?\d+)?|(?P<name>[\w\[:])"
)
_SIDES = re.compile(r"(\$?[A-Z]+)?(\$?\d+)?")
_MOST_PASSES = 10


class _Formula(NamedTuple):
    sheet: str
    reference: str
    row: int
    column: int
    inputs: list[tuple[str, Area]] | None  # None: it may read anything


class _ChangedCells:
    def __init__(self) -> None:
        self._rows: defaultdict[str, defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(list))

    def add(self, sheet: str, row: int, column: int) -> None:
        insort(self._rows[sheet.casefold()][column], row)

    def within(self, sheet: str, area: Area) -> bool:
        return any(
            area.left <= column <= area.right and bisect_left(rows, area.top) < bisect_left(rows, area.bottom + 1)
            for column, rows in self._rows[sheet.casefold()].items()
        )


def forget_stale_results(package: Package, sheet: str, row: int, columns: Iterable[int]) -> None:
    changed = _ChangedCells()
    for column in columns:
        changed.add(sheet, row, column)
    formulas = [one for title, part in package.sheets.items() for one in _formulas(title, package.read(part))]
    stale: defaultdict[str, set[str]] = defaultdict(set)
    for attempt in range(_MOST_PASSES + 1):
        fresh = []
        for one in formulas:
            if attempt == _MOST_PASSES or one.inputs is None or any(changed.within(*read) for read in one.inputs):
                changed.add(one.sheet, one.row, one.column)
                stale[one.sheet].add(one.reference)
            else:
                fresh.append(one)
        if len(fresh) == len(formulas):
            break
        formulas = fresh
    for title, references in stale.items():
        package.write(package.sheets[title], _without_results(package.read(package.sheets[title]), references))
    if stale:
        package.write(package.workbook, _calculating_on_load(package.read(package.workbook)))


def written_formulas(xml: str) -> Iterator[tuple[str, str, str]]:
    """Each formula's cell, its text, and the cell that the text was written for: cells may share one formula."""
    shared: dict[str, tuple[str, str]] = {}
    for cell in formula_cells(xml):
        reference, group = attribute(cell["attributes"], "r"), attribute(cell["options"], "si")
        if cell["formula"]:
            shared[group] = (unescape(cell["formula"]), reference)
        if reference and group in shared:
            yield reference, *shared[group]


def _formulas(sheet: str, xml: str) -> Iterator[_Formula]:
    for reference, text, origin in written_formulas(xml):
        (row, column), (origin_row, origin_column) = coordinate_to_tuple(reference), coordinate_to_tuple(origin)
        yield _Formula(
            sheet, reference, row, column, _inputs(text, sheet, row, row - origin_row, column - origin_column)
        )


def _inputs(formula: str, sheet: str, row: int, down: int, across: int) -> list[tuple[str, Area]] | None:
    inputs = []
    for term in _TERM.finditer(formula):
        if term["name"] or term["indirect"]:
            return None
        if term["this_row"]:
            inputs.append((sheet, Area(1, row, LAST_COLUMN, row)))
        elif term["range"]:
            title = term["sheet"].strip("'").replace("''", "'") if term["sheet"] else sheet
            inputs.append((title, _moved(term["range"], down, across)))
    return inputs


def _moved(reference: str, down: int, across: int) -> Area:
    columns, rows = [], []
    for letters, digits in _SIDES.findall(reference):
        if letters:
            columns.append(column_index_from_string(letters.lstrip("$")) + (0 if "$" in letters else across))
        if digits:
            rows.append(int(digits.lstrip("$")) + (0 if "$" in digits else down))
    return Area(
        min(columns, default=1), min(rows, default=1), max(columns, default=LAST_COLUMN), max(rows, default=LAST_ROW)
    )


def _without_results(xml: str, references: set[str]) -> str:
    def forget(cell: re.Match[str]) -> str:
        if attribute(cell["attributes"], "r") not in references:
            return cell[0]
        attributes = re.sub(r'\s(?:t|vm)="\w+"', "", " " + cell["attributes"])
        return f"<c{attributes}>{cell['element']}</c>"

    return FORMULA_CELL.sub(forget, xml)


def _calculating_on_load(workbook: str) -> str:
    return re.sub(r'\sfullCalcOnLoad="\w+"', "", workbook).replace("<calcPr", '<calcPr fullCalcOnLoad="1"')
