"""What one chart shows, with every word already in its reader's language."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal


@dataclass(frozen=True, slots=True)
class Figure:
    type: Literal["bar", "line", "pie"]
    title: str
    labels: list[str]
    series: dict[str, list[Decimal | None]]  # by name; None is a gap
    positions: list[float] | None  # in rising order, where the labels are dates or numbers along a scale
    note: str  # what it leaves out
    language: str
