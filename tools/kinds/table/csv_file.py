"""CSV and TSV. An edit replaces the characters of its own cells, and no others."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from tools.errors import Refused
from tools.kinds.table.grid import MAX_CELLS, Grid, NewCell, Row, Unreadable, tidy

_BOM = "\ufeff"
_DELIMITERS = "\t;,|"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_GUARDED = re.compile(f"'(?={_FORMULA.pattern})")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)


class CsvFile(Grid):
    fixed_width = True

    def __init__(self, content: bytes, encoding: str) -> None:
        try:
            text = content.decode(encoding)
        except UnicodeError:
            raise Unreadable(
                f'it is not {encoding} text. Save it as "CSV UTF-8", or set the tool\'s encoding, '
                'such as encoding = "cp1252", "gb18030" or "utf-16".'
            ) from None
        if "\0" in text[:4]:
            raise Unreadable(f'it is not {encoding} text. If it is UTF-16, set encoding = "utf-16".')
        if text[:200].lstrip(_BOM).lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
            raise Unreadable("it is a web page. Save or publish the sheet as CSV or xlsx.")
        self._content, self._encoding = content, encoding
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._lines = list(io.StringIO(text.removeprefix(_BOM), newline=""))
        declared = _SEPARATOR_LINE.match(self._lines[0]) if self._lines else None
        self._delimiter = declared[1] if declared else max(_DELIMITERS, key=self._regularity)
        self.usual_mark = "," if self._delimiter == ";" else "."
        self._ends = [0]  # for each row number, the count of lines up to its end
        self.rows = self._read()[bool(declared) :]

    def _regularity(self, delimiter: str) -> tuple[int, int, bool]:
        """How many of the first rows it cuts into the same number of cells, and into how many."""
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in csv.reader(self._lines[:100], delimiter=delimiter, skipinitialspace=True):
                widths[len(cells)] += 1
        rows, width = max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))
        # Decimal commas can look like separators, so a comma is chosen only if no other separator splits the rows.
        return (rows, 0, True) if delimiter == "," else (rows, width, False)

    def _read(self) -> list[Row]:
        reader = csv.reader(self._lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        rows = []
        count = 0
        try:
            for number, record in enumerate(reader, 1):
                self._ends.append(reader.line_num)
                cells = tuple(tidy(cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell) for cell in record)
                if any(cells) and not (len(cells) == 1 and cells[0].startswith("```")):
                    rows.append(Row(number, cells))
                if (count := count + len(cells)) > MAX_CELLS:
                    raise Unreadable(f"it has more than {MAX_CELLS:,} cells.")
        except csv.Error:
            raise Unreadable(
                f'a quote (") on line {self._ends[-1] + 1} is not closed at the end of its cell. '
                "Close it, and double any quote inside a quoted cell."
            ) from None
        return rows

    def updated(self, row: int, cells: Mapping[int, NewCell]) -> bytes:
        first, last = self._ends[row - 1], self._ends[row]
        record = "".join(self._lines[first:last])
        body = record.rstrip("\r\n")
        delimiter = re.escape(self._delimiter)
        fields = re.findall(f'( *"(?:[^"]|"")*+"|[^{delimiter}]*){delimiter}', body + self._delimiter)
        fields += [""] * (max(cells) + 1 - len(fields))
        for column, cell in cells.items():
            fields[column] = _field(cell, self._delimiter, quoted=fields[column].lstrip().startswith('"'))
        return self._saved(first, last, self._delimiter.join(fields) + record[len(body) :])

    def appended(self, cells: Mapping[int, NewCell], width: int) -> bytes:
        last = self._ends[self.rows[-1].number]
        record = self._delimiter.join(_field(cells.get(n, NewCell("")), self._delimiter) for n in range(width))
        ending = _ending(self._lines[last - 1])
        return self._saved(last, last, record + ending if ending else (_ending(self._lines[0]) or "\n") + record)

    def _saved(self, first: int, last: int, replacement: str) -> bytes:
        if "".join([self._bom, *self._lines]).encode(self._encoding, "replace") != self._content:
            raise Refused(f'Saving as {self._encoding} would alter other cells. Save the file as "CSV UTF-8" first.')
        try:
            return "".join([self._bom, *self._lines[:first], replacement, *self._lines[last:]]).encode(self._encoding)
        except UnicodeError:
            raise Refused(f"The text has characters that the file's encoding, {self._encoding}, lacks.") from None


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _field(cell: NewCell, delimiter: str, *, quoted: bool = False) -> str:
    text = cell.text
    special = f'"\r\n{delimiter}'
    if cell.number is None:
        # The apostrophe keeps a spreadsheet from running the text. Quotes keep it one cell under any separator.
        text = "'" + text if _FORMULA.match(text) else text
        special += _DELIMITERS
    return '"' + text.replace('"', '""') + '"' if quoted or any(mark in text for mark in special) else text
