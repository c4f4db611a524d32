"""Finds the rows that name a table's columns: below any title, and more than one where columns stand in groups."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from tools.kinds.table.columns import names_an_amount
from tools.kinds.table.grid import Grid, Row, Unreadable
from tools.kinds.table.spellings import is_blank, is_number, is_remark, is_unit
from tools.values import as_text

_WITHIN = 30  # rows
_MOST_TIERS = 4
_SAMPLE = 20  # rows that show what a column holds
_WORD = re.compile(r"[^\W_]{3,}")
_YEAR = re.compile(r"20\d\d")
_RULE = re.compile(r"[-=:+]{3,}")  # a line under the header of a padded file
_NOTE = re.compile(r"[:：]|\d{4}|.{41}")  # a line of a letterhead, which names no group


class Header(NamedTuple):
    number: int  # of its last row
    end: int  # the index of the first row below it
    width: int
    names: dict[int, list[str]]  # by position: a column's name, then others that an operator may use for it


def find_header(grid: Grid, stated: int | None) -> Header:
    finder = _Finder(grid)
    if not stated:
        return finder.header(finder.first_row())
    for index, row in enumerate(grid.rows):
        if row.number == stated:
            return finder.header(index, is_stated=True)
    raise Unreadable(f"header_row is {stated}, but that row is empty.")


class _Finder:
    def __init__(self, grid: Grid) -> None:
        self._rows, self._merges = grid.rows, grid.merges

    def first_row(self) -> int:
        top = self._rows[:_WITHIN]
        chosen, end = 0, self._end(0)
        for index, row in enumerate(top):
            if index < end or len(row.filled) < 2:
                continue
            own_end = self._end(index)
            width, own_width = self._width(chosen, end), self._width(index, own_end)
            labels = [as_text(cell).endswith((":", "：")) for cell in top[chosen].filled]
            is_details = labels == [True, False] * (len(labels) // 2)  # such as "Date:", "1 May", "Currency:", "EUR"
            if own_width <= width and not (is_details and own_width > 2):
                continue
            # A title and an export's details are narrower than the header, and than most rows below it.
            fills_below = sum(len(later.filled) > width for later in top[index:]) * 2 > len(top) - index
            set_apart = row.number > top[index - 1].number + 1
            much_wider = width > 1 and end == chosen + 1 and width * 3 < own_width * 2 and fills_below
            names_more = self._over_numbers(index, range(len(top[chosen].cells), len(row.cells))) and end == chosen + 1
            is_header = (set_apart or labels[0] or much_wider or names_more) and not any(map(is_number, row.filled))
            if is_header or (width == 1 and fills_below):
                chosen, end = index, own_end
            elif not is_details:
                break
        return chosen

    def header(self, start: int, *, is_stated: bool = False) -> Header:
        own, end = self._rows[start], self._end(start)
        while start and end - start < _MOST_TIERS and self._names_groups(start - 1):
            start -= 1
        tiers = self._rows[start:end]
        width = max(len(row.cells) for row in tiers)
        paths: dict[int, list[str]] = {position: [] for position in range(width)}
        for index, row in enumerate(tiers):
            groups = [group for lower in tiers[index + 1 :] for group in self._groups(row, lower)]
            labels = dict(enumerate(row.cells)) | {at: row.cells[group[0]] for group in groups for at in group}
            for position, label in labels.items():
                if label != "" and position < width:
                    paths[position].append(" ".join(as_text(label).split()))
        names = {
            position: [" ".join(dict.fromkeys(path)), *path[:0:-1], *path[:1]]
            for position, path in paths.items()
            if path
        }
        if is_stated and own is tiers[-1] and len({*own.filled}) == len(names):  # that row's names are enough
            names = {position: [paths[position][-1], *others] for position, others in names.items()}
        if self._repeats_names(end):
            for position, label in enumerate(self._rows[end].cells):
                names.get(position, []).append(as_text(label))
            end += 1
        end += self._is_units(end) or self._is_numbering(end)
        return Header(tiers[-1].number, end, width, names)

    def _end(self, start: int) -> int:
        """Where a header that starts at this row ends."""
        end = start + 1
        while end < min(len(self._rows), start + _MOST_TIERS) and self._is_tier(start, end):
            end += 1
        return end

    def _width(self, start: int, end: int) -> int:
        return len({position for row in self._rows[start:end] for position, cell in enumerate(row.cells) if cell != ""})

    def _is_tier(self, start: int, index: int) -> bool:
        """Whether the row goes on with the header above it, and is not the first of the data."""
        first, upper, row = self._rows[start], self._rows[index - 1], self._rows[index]
        if len(first.filled) < 2:
            return False
        merges = self._merges.get(first.number, ())
        if any(merge.bottom >= row.number and first.cell(merge.columns[0]) != "" for merge in merges):
            return True
        if row.number > upper.number + 1:
            return False
        grouped = [position for group in self._groups(upper, row) for position in group]
        has_numbers = any(map(is_number, row.filled))
        if grouped and all(_YEAR.fullmatch(as_text(cell)) for cell in row.filled) and upper.cell(grouped[-1]) == "":
            has_numbers = False  # years, as names
        if not grouped:
            return not has_numbers and self._adds_to_names(index)
        alone = [position for position, cell in enumerate(upper.cells) if cell != "" and position not in grouped]
        if not alone:
            return index > start + 1 and not has_numbers
        below = self._rows[index + 1 : index + 1 + _SAMPLE]
        if below and all(one.cell(at) == "" for one in below for at in alone):  # a label beside the table
            return False
        if all(row.cell(at) in ("", upper.cell(at)) or is_unit(as_text(row.cell(at))) for at in alone):
            # Numbers may be names too, such as sizes, but two of them are more likely a row that lacks its name.
            return not has_numbers or upper.number in self._merges or len({row.cell(at) for at in grouped}) > 2
        words = {row.cell(at) for at in self._over_numbers(index, grouped)}
        return row.cell(alone[0]) == "" and len(words) > 1 and not has_numbers

    def _adds_to_names(self, index: int) -> bool:
        """Whether the row only has more words for some of the names above it, such as "net" and "on hand"."""
        upper, row, *rest = self._rows[index - 1 : index + 2]
        first = upper.cells.index(upper.filled[0])
        positions = [position for position, cell in enumerate(row.cells) if cell != ""]
        if not rest or first in positions or any(upper.cell(position) == "" for position in positions):
            return False
        if rest[0].cell(first) == "" and not any(map(is_number, rest[0].filled)) and any(self._groups(row, rest[0])):
            return True  # the middle one of three
        return (
            len({*row.filled}) > 1 and self._over_numbers(index, positions) == positions and not self._is_units(index)
        )

    def _groups(self, upper: Row, lower: Row) -> Iterator[range]:
        """The columns of each name in `upper` that stands over several in `lower`."""
        merged = {merge.columns[0]: merge.columns for merge in self._merges.get(upper.number, ())}
        starts = [at for at, cell in enumerate(upper.cells) if cell != "" and not (at and cell == upper.cells[at - 1])]
        for start, stop in pairwise([*starts, max(len(upper.cells), len(lower.cells))]):
            group = merged.get(start, range(start, stop))
            named = [position for position in group if lower.cell(position) != ""]
            if len(named) > 1 and named[0] == start:
                yield range(start, named[-1] + 1)

    def _names_groups(self, index: int) -> bool:
        """Whether the row just above a header puts its columns in groups. Otherwise it is a title."""
        upper, lower = self._rows[index : index + 2]
        groups = list(self._groups(upper, lower))
        if lower.number > upper.number + 1 or not groups:
            return False
        first = next(position for position, cell in enumerate(lower.cells) if cell != "")
        if len(groups) == 1 and groups[0][0] <= first:
            return False
        if len({*lower.filled}) < len(lower.filled):
            return True
        if any(_NOTE.search(as_text(cell)) for cell in upper.filled):
            return False
        alone = [at for at, cell in enumerate(upper.cells) if cell != "" and not any(at in group for group in groups)]
        if alone:
            return all(lower.cell(position) == "" for position in alone)
        return upper.number in self._merges or (len(groups) > 1 and groups[0][0] > first)

    def _over_numbers(self, index: int, positions: Sequence[int]) -> list[int]:
        """Those where this row has words, and the rows below have only numbers."""
        row, below = self._rows[index], self._rows[index + 1 : index + 1 + _SAMPLE]

        def holds_numbers(position: int) -> bool:
            cells = [one.cell(position) for one in below if not is_blank(one.cell(position))]
            return bool(cells) and all(map(is_number, cells))

        words = (at for at in positions if not any(test(row.cell(at)) for test in (is_blank, is_number, is_remark)))
        return [at for at in words if holds_numbers(at)]

    def _repeats_names(self, index: int) -> bool:
        """Whether the row names the columns again, in other words, as marketplaces' files do."""
        if index >= len(self._rows):
            return False
        row, above = self._rows[index], self._rows[index - 1]
        if any(map(is_number, row.filled)) or len({*row.filled}) < len(above.filled) * 0.9:
            return False
        pairs = [
            (as_text(above.cell(at)).lower(), as_text(row.cell(at)).lower())
            for at in self._over_numbers(index, range(len(row.cells)))
        ]
        # A product may have words in place of its numbers too, but those are no names for them.
        return len(pairs) > 2 and any(
            names_an_amount(word) or name.isascii() != word.isascii() or {*_WORD.findall(name)} & {*_WORD.findall(word)}
            for name, word in pairs
        )

    def _is_units(self, index: int) -> bool:
        if index + 1 >= len(self._rows):
            return False
        row, below = self._rows[index : index + 2]
        if all(_RULE.fullmatch(as_text(cell)) for cell in row.filled):
            return True
        return all(is_unit(as_text(cell)) for cell in row.filled) and any(map(is_number, below.filled))

    def _is_numbering(self, index: int) -> bool:
        """Printed forms number their columns: 1, 2, 3, 4."""
        if index + 1 >= len(self._rows):
            return False
        cells = [as_text(cell) for cell in self._rows[index].filled]
        counts = len(cells) > 3 and cells == [str(number + 1) for number in range(len(cells))]
        return counts and not all(map(is_number, self._rows[index + 1].filled))
