"""CSV and TSV. An edit replaces the characters of its own cells, and no others."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

from tools.errors import Refused
from tools.kinds.table.csv_encoding import decoded
from tools.kinds.table.grid import MAX_BYTES, MAX_CELLS, Grid, NewCell, Row, Unreadable, tidy, unguarded

_BOM = "\ufeff"
_DELIMITERS = "\t;,|"
_SAMPLE_LINES = 100  # that decide the delimiter
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_GUARDED = re.compile(f"'(?={_FORMULA.pattern})")
_UNTIDY = re.compile("['=\\r\\0]")
_QUOTED = '"(?:[^"]++|"")*+"'
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*$', re.IGNORECASE)


class CsvFile(Grid):
    fixed_width = True

    def __init__(self, content: bytes, stated_encoding: str | None) -> None:
        text, encoding = decoded(content, stated_encoding)
        csv.field_size_limit(MAX_BYTES)  # a description with a picture inside is longer than the default
        if text[:200].lstrip(_BOM).lstrip().lower().startswith(("<!doctype", "<html", "<?xml")):
            raise Unreadable("it is a web page. Save or publish the sheet as CSV or xlsx.")
        self.content, self._encoding, self._stated_encoding = content, encoding, stated_encoding
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._lines = list(io.StringIO(text.removeprefix(_BOM), newline=""))
        declared = _SEPARATOR_LINE.match(self._lines[0]) if self._lines else None
        self._delimiter = declared[1] if declared else max(_DELIMITERS, key=self._regularity)
        self.usual_mark = "," if self._delimiter == ";" else "."
        rows, self._ends = self._read(self._unpadded(self._lines))
        self.rows = rows[bool(declared) :]

    def _regularity(self, delimiter: str) -> tuple[int, int, bool]:
        """How many of the first rows it cuts into the same number of cells, and into how many."""
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            for cells in csv.reader(self._lines[:_SAMPLE_LINES], delimiter=delimiter, skipinitialspace=True):
                widths[len(cells)] += 1
        rows, width = max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))
        # Decimal commas can look like separators, so a comma is chosen only if no other separator splits the rows.
        return (rows, 0, True) if delimiter == "," else (rows, width, False)

    def _unpadded(self, lines: list[str]) -> list[str]:
        """The same lines in strict CSV: without padding around quotes, and with `"Gold" tea` as one cell."""
        text = "".join(lines)
        edge = re.escape(self._delimiter) + r"\r\n"
        pad = "[ ]" if self._delimiter == "\t" else r"[ \t]"
        if '"' not in text or not re.search(f'"(?:[^"{edge}]*+")?[^"{edge}]', text):
            return lines

        def strict(cell: re.Match[str]) -> str:
            return cell["quoted"] or '"' + cell["loose"].replace('"', '""') + '"'

        quoted = f"(?P<quoted>{_QUOTED}){pad}*+(?![^{edge}])"
        cells = re.compile(f'(?<![^{edge}]){pad}*+(?:{quoted}|(?P<loose>"[^"{edge}]*+"[^{edge}]*+))')
        return list(io.StringIO(cells.sub(strict, text), newline=""))

    def _read(self, lines: list[str]) -> tuple[list[Row], list[int]]:
        """The rows, and for each row number the count of lines up to its end."""
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        rows, ends = [], [0]
        count = 0
        try:
            for number, record in enumerate(reader, 1):
                ends.append(reader.line_num)
                if (line := "".join(record)).isascii() and not _UNTIDY.search(line):
                    cells = tuple(map(str.strip, record))  # the quick way for most rows
                else:
                    cells = tuple([cell and tidy(_unguarded(cell) if cell[0] in "'=" else cell) for cell in record])
                if any(cells) and not (len(cells) == 1 and cells[0].startswith("```")):
                    rows.append(Row(number, cells))
                if (count := count + len(cells)) > MAX_CELLS:
                    raise Unreadable(f"it has more than {MAX_CELLS:,} cells.")
        except csv.Error:
            raise Unreadable(
                f'a quote (") on line {ends[-1] + 1} is not closed at the end of its cell. '
                "Close it, and double any quote inside a quoted cell."
            ) from None
        return rows, ends

    def updated(self, row: int, cells: Mapping[int, NewCell]) -> Self:
        fields = self._fields(row)
        fields += [""] * (max(cells) + 1 - len(fields))
        above = dict(enumerate(self._fields(self.rows[self._index(row) - 1].number)))
        for column, cell in cells.items():
            old = fields[column]
            new = _field(cell, self._delimiter, like=old.strip(), keep_quotes=True)
            fields[column] = _padded(new, old, above.get(column, ""))
        first, last = self._ends[row - 1], self._ends[row]
        record = self._delimiter.join(fields) + _ending(self._lines[last - 1])
        content, lines = self._saved(first, last, record), list(io.StringIO(record, newline=""))
        if first < _SAMPLE_LINES or len(lines) != last - first:
            return type(self)(content, self._stated_encoding)
        read, _ = self._read(self._unpadded(lines))
        changed = self._with_row(content, Row(row, read[0].cells if read else ()))
        changed._lines = [*self._lines[:first], *lines, *self._lines[last:]]
        return changed

    def _fields(self, row: int) -> list[str]:
        """As they stand in the file, with their quotes and padding."""
        record = "".join(self._lines[self._ends[row - 1] : self._ends[row]]).rstrip("\r\n")
        delimiter = re.escape(self._delimiter)
        pad = f"[^\\S{delimiter}]*"
        return re.findall(f"({pad}{_QUOTED}{pad}|[^{delimiter}]*){delimiter}", record + self._delimiter)

    def appended(self, cells: Mapping[int, NewCell], width: int) -> Self:
        last = self._ends[self.rows[-1].number]
        above = dict(enumerate(self._fields(self.rows[-1].number)))
        fields = (_field(cells.get(n, NewCell("")), self._delimiter, like=above.get(n, "")) for n in range(width))
        record = self._delimiter.join(fields)
        ending = _ending(self._lines[last - 1])
        content = self._saved(last, last, record + ending if ending else (_ending(self._lines[0]) or "\n") + record)
        return type(self)(content, self._stated_encoding)

    def _saved(self, first: int, last: int, replacement: str) -> bytes:
        if "".join([self._bom, *self._lines]).encode(self._encoding, "replace") != self.content:
            raise Refused(f'Saving as {self._encoding} would alter other cells. Save the file as "CSV UTF-8" first.')
        text = "".join([self._bom, *self._lines[:first], replacement, *self._lines[last:]])
        try:
            content = text.encode(self._encoding)
        except UnicodeError:
            raise Refused(f"The text has characters that the file's encoding, {self._encoding}, lacks.") from None
        with suppress(Unreadable):
            if decoded(content, self._stated_encoding)[0] == text:
                return content
        raise Refused(f'The change would leave the encoding in doubt. Set encoding = "{self._encoding}".')


def _unguarded(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else unguarded(cell.rstrip())


def _padded(new: str, old: str, above: str) -> str:
    """Where columns are lined up with spaces, they stay so."""
    if old == old.strip() or (above == above.strip() and len(above) != len(old)):
        return new
    if old.endswith(" "):
        return ((old[: len(old) - len(old.lstrip())] if old.strip() else "") + new).ljust(len(old))
    return new.rjust(len(old)) if len(above) == len(old) else old[: len(old) - len(old.lstrip())] + new


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _field(cell: NewCell, delimiter: str, *, like: str, keep_quotes: bool = False) -> str:
    """`like` is the field that it replaces or follows."""
    text, quoted = cell.text, keep_quotes and like.startswith('"')
    if text.isdigit() and re.fullmatch('"?\'[0-9]+"? *', like):
        text = "'" + text
    special = f'"\r\n{delimiter}'
    if cell.number is None:
        # The apostrophe keeps a spreadsheet from running the text. Quotes keep it one cell under any separator.
        text = "'" + text if _FORMULA.match(text) else text
        special += _DELIMITERS
    return '"' + text.replace('"', '""') + '"' if quoted or any(mark in text for mark in special) else text
