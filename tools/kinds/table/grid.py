"""A file's cells before anything is known about their meaning."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from tools.errors import Refused

MAX_BYTES = 50 * 2**20
MAX_CELLS = 5_000_000
UNCALCULATED = "(not calculated)"  # a formula whose result the file does not hold

Cell = str | int | float  # a number only where the file itself says that it is one; empty is ""


class Percentage(str):
    """A workbook's number, as its cell shows it: "15%". Unlike typed text, its decimal mark is never in doubt."""

    @property
    def number(self) -> Decimal:
        return Decimal(self.rstrip("%"))


class Unreadable(Refused):
    """`cause` may reach a customer, so cells and the names of other columns go in `more`."""

    def __init__(self, cause: str, more: str = "") -> None:
        super().__init__(f"The table cannot be used: {cause}", more[:1].upper() + more[1:])


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class NewCell:
    text: str  # a number is spelled as its column spells numbers
    number: Decimal | None = None


class Grid(ABC):
    rows: list[Row]  # without the empty ones
    fixed_width = False  # a row that is wider than the header has had its cells shifted
    usual_mark = "."

    @abstractmethod
    def updated(self, row: int, cells: Mapping[int, NewCell]) -> bytes:
        """The file with these cells of one row replaced. Columns count from 0."""

    @abstractmethod
    def appended(self, cells: Mapping[int, NewCell], width: int) -> bytes:
        """The file with one more row after the last."""


def tidy(text: str) -> str:
    """Without the differences that nobody can see in a spreadsheet."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ").replace("\u200b", "")
    return text.replace("\r\n", "\n").replace("\0", "").strip()
