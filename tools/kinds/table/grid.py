"""A file's cells before anything is known about their meaning."""

import re
import unicodedata
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple, Self

from tools.errors import Refused

MAX_BYTES = 50 * 2**20
MAX_CELLS = 5_000_000
UNCALCULATED = "(not calculated)"  # a formula whose result the file does not hold
_GUARDED_DIGITS = re.compile(r"""'(\+?[0-9][-0-9., ]*|(?=\D*\d)[A-Z0-9][-A-Z0-9_./]{3,})|="([^"]*)\"""")

Cell = str | int | float  # a number only where the file itself says that it is one; empty is ""


class Formatted(str):
    """A workbook's number, as its cell shows it: "15%", "$9.50". Unlike typed text, it can be read in only one way."""

    __slots__ = ("after", "before", "exact", "number")
    number: Decimal
    exact: Decimal  # with the digits that the format hides, which a spreadsheet still calculates with
    before: str
    after: str

    def __new__(cls, text: str, number: Decimal, exact: Decimal, before: str, after: str) -> Self:
        self = super().__new__(cls, text)
        self.number, self.exact, self.before, self.after = number, exact, before, after
        return self


class Unreadable(Refused):
    """`cause` may reach a customer, so cells and the names of other columns go in `more`."""

    def __init__(self, cause: str, more: str = "") -> None:
        super().__init__(f"The table cannot be used: {cause}", more[:1].upper() + more[1:])


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: tuple[Cell, ...]

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell != ""]

    def cell(self, position: int) -> Cell:
        return self.cells[position] if position < len(self.cells) else ""


class Merge(NamedTuple):
    columns: range  # from 0
    bottom: int  # the number of its last row


@dataclass(frozen=True)
class NewCell:
    text: str  # a number is spelled as its column spells numbers
    number: Decimal | None = None
    unit: str = ""  # or currency, which `text` includes


class Grid(ABC):
    content: bytes
    rows: list[Row]  # without the empty ones
    merges: Mapping[int, list[Merge]] = {}  # by the number of their first row
    levels: Mapping[int, int] = {}  # of the rows that are grouped in an outline, by their numbers
    fixed_width = False  # a row that is wider than the header has had its cells shifted
    usual_mark = "."

    @abstractmethod
    def updated(self, row: int, cells: Mapping[int, NewCell]) -> Self:
        """The file with these cells of one row replaced. Columns count from 0."""

    @abstractmethod
    def appended(self, cells: Mapping[int, NewCell], width: int) -> Self:
        """The file with one more row after the last."""

    def _with_row(self, content: bytes, row: Row) -> Self:
        """A copy for the file after an edit. Only the edited row is read again, since a large file takes seconds."""
        changed = copy(self)
        start, end = self._index(row.number), self._index(row.number + 1)
        changed.content, changed.rows = content, [*self.rows[:start], *([row] if row.filled else []), *self.rows[end:]]
        return changed

    def _index(self, number: int) -> int:
        return bisect_left(self.rows, number, key=lambda row: row.number)


def unguarded(text: str) -> str:
    """Exports write '00123 or ="00123", so that a spreadsheet keeps the digits as they are."""
    match = _GUARDED_DIGITS.fullmatch(text)
    return match[1] or match[2] if match else text


def tidy(text: str) -> str:
    """Without the differences that nobody can see in a spreadsheet."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ").replace("\u200b", "")
    return text.replace("\r\n", "\n").replace("\0", "").strip()
