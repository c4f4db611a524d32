"""Changes cells in one row of a workbook. Every part that the change does not bear on keeps its bytes."""

import re
from decimal import Decimal
from html import escape

from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

from tools.errors import Refused
from tools.kinds.table.xlsx_formulas import forget_stale_results, written_formulas
from tools.kinds.table.xlsx_xml import CELL, Area, Package, attribute, formula_cells, merged_areas

_ROW = re.compile(r"<row\b(?P<attributes>[^>]*?)(?:/>|>(?P<body>.*?)</row>)", re.DOTALL)
_WITHOUT_PLACE = re.compile(r'<(?:row|c)(?! r=")(?=[\s/>])(?![^>]*\sr=")')
_BULKY = {"worksheet": "worksheet", "sharedStrings": "sst"}  # kinds of part, and their root elements
_LONGEST_TEXT = 32_767


class SheetEdit:
    """Columns count from 1."""

    def __init__(self, package: Package, sheet: str, row: int) -> None:
        self.package, self._sheet, self._row = package, sheet, row
        self._part = package.sheets[sheet]
        self._xml = package.read(self._part)
        if any(name.startswith("_xmlsignatures/") for name in package.names):
            raise Refused("The workbook is digitally signed, and saving it would lose the signature.")
        if re.search(r'<sheetProtection\b[^>]*\ssheet="(1|true)"', self._xml):
            raise Refused("The sheet is protected. Unprotect it in Excel to let it be changed.")
        if "</sheetData>" not in self._xml or _WITHOUT_PLACE.search(self._xml):
            raise Refused("The workbook is stored in a form that cannot be edited safely. Save it once in Excel.")
        self._cells = self._cells_of(row)
        self._changed: list[int] = []

    def has(self, column: int) -> bool:
        return column in self._cells

    def style(self, column: int, row: int | None = None) -> str:
        """A cell's style. Without `row`: that of the edited cell, or of the cell above if it is new."""
        return _style(self._cells_of(row or (self._row if column in self._cells else self._row - 1)).get(column, ""))

    def column_style(self, column: int) -> str:
        """What a cell gets when it is first typed into."""
        for found in re.findall(r"<col\b([^>]*)>", self._xml[: self._xml.index("<sheetData")]):
            if int(attribute(found, "min") or 0) <= column <= int(attribute(found, "max") or 0):
                return attribute(found, "style")
        return ""

    def put(self, column: int, value: str | Decimal, style: str) -> None:
        reference = self._reference(column)
        if "<f" in self._cells.get(column, "") or any(area.holds(self._row, column) for area in self._arrays()):
            raise Refused(f"Cell {reference} holds a formula, which the change would lose.")
        merged = (area for area in merged_areas(self._xml) if area.holds(self._row, column))
        if any((area.top, area.left) != (self._row, column) for area in merged):
            raise Refused(f"Cell {reference} is merged with others. Unmerge it to let it be changed.")
        if isinstance(value, Decimal):
            self._place(column, style, f"><v>{value:f}</v></c>")
        elif len(value) > _LONGEST_TEXT:
            raise Refused(f"A cell holds at most {_LONGEST_TEXT} characters.")
        elif value:
            # An inline string is text whatever it starts with.
            text = escape(re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", value), quote=False)
            self._place(column, style, f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>')
        else:
            self._place(column, style, "/>")

    def continue_table(self, other_columns: set[int]) -> None:
        """Do for a new last row what Excel does: carry formulas down, and grow the ranges that end above it."""
        above = self._cells_of(self._row - 1)
        for reference, formula, origin in written_formulas(self._xml):
            row, column = coordinate_to_tuple(reference)
            if row == self._row - 1 and column in other_columns and "<f" not in self._cells.get(column, ""):
                if any(area.holds(row, column) for area in self._arrays()):
                    continue
                moved = Translator(f"={formula}", origin).translate_formula(self._reference(column))
                self._place(column, _style(above[column]), f"><f>{escape(moved[1:], quote=False)}</f></c>")
        self._xml = self._grown(self._xml)
        for part in self.package.related(self._part, "table").values():
            self.package.write(part, self._grown(self.package.read(part)))

    def saved(self) -> bytes:
        body = "".join(self._cells[column] for column in sorted(self._cells))
        if row := self._find(self._row):
            attributes = re.sub(r'\sspans="[^"]*"', "", row["attributes"])
            start, end = row.span()
        else:
            attributes = f' r="{self._row}"'
            above = self._find(self._row - 1)
            start = end = above.end() if above else self._xml.index("</sheetData>")
        self.package.write(self._part, f"{self._xml[:start]}<row{attributes}>{body}</row>{self._xml[end:]}")
        forget_stale_results(self.package, self._sheet, self._row, self._changed)
        return self.package.saved()

    def written_cells(self) -> bytes:
        """The workbook with no cells but the changed ones, which is quick to read."""
        cells = "".join(self._cells[column] for column in sorted(self._changed))
        start = self._xml[: self._xml.index("<sheetData")]
        parts = {part: f"<{root}/>" for kind, root in _BULKY.items() for part in self._related(kind)}
        parts[self._part] = f'{start}<sheetData><row r="{self._row}">{cells}</row></sheetData></worksheet>'
        return self.package.saved(parts)

    def _related(self, kind: str) -> list[str]:
        return list(self.package.related(self.package.workbook, kind).values())

    def _reference(self, column: int) -> str:
        return f"{get_column_letter(column)}{self._row}"

    def _place(self, column: int, style: str, rest: str) -> None:
        self._cells[column] = f'<c r="{self._reference(column)}"' + (f' s="{style}"' if style else "") + rest
        self._changed.append(column)

    def _find(self, row: int) -> re.Match[str] | None:
        start = re.search(f'<row\\b[^>]*\\sr="{row}"', self._xml)
        return _ROW.match(self._xml, start.start()) if start else None

    def _cells_of(self, row: int) -> dict[int, str]:
        found = self._find(row)
        cells = CELL.finditer(found["body"] or "") if found else ()
        return {coordinate_to_tuple(attribute(cell["attributes"], "r"))[1]: cell[0] for cell in cells}

    def _arrays(self) -> list[Area]:
        cells = formula_cells(self._xml) if 't="array"' in self._xml else ()
        options = [cell["options"] for cell in cells if attribute(cell["options"], "t") == "array"]
        return [Area.parse(attribute(one, "ref")) for one in options]

    def _grown(self, xml: str) -> str:
        pattern = f'(<(?:dimension|table|autoFilter)\\b[^>]*\\sref="[A-Z]+\\d+:[A-Z]+){self._row - 1}"'
        return re.sub(pattern, f'\\g<1>{self._row}"', xml)


def _style(cell: str) -> str:
    return attribute(cell.partition(">")[0], "s")
