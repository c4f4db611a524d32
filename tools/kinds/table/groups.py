"""Rows in the middle of a report that only sum up others: a subtotal below them, or their group's row above them."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from tools.kinds.table.grid import UNCALCULATED, Cell, Row
from tools.kinds.table.spellings import is_number, spell_number
from tools.values import as_text

_SUBTOTAL = re.compile(
    r"(?P<certain>(?:sub[- ]?total|zwischensumme|sous-total|итого|всего по)\b.*|total ?:|.*(?:小计|小計))"
    r"|(?:total|всего|summe|合计)(?: for| of)?:? ?(?P<after>.*?):?|(?P<before>.*) (?:(?:sub)?total|итог|ergebnis):?"
)
_TOTAL_WORD = re.compile("total|итог|всего|summe|ergebnis|小计|小計|合计")
_ROUNDING = Decimal("0.011")


def without_subtotals(body: list[Row]) -> list[Row]:
    firsts = (row.cells[0] or row.filled[0] for row in body)
    if not _TOTAL_WORD.search("\n".join([cell for cell in firsts if isinstance(cell, str)]).lower()):
        return body
    if (first := _SUBTOTAL.fullmatch(as_text(body[0].filled[0]).lower())) and first["certain"]:
        return body  # a table of totals
    rows: list[Row] = []
    start = 0  # of the rows since the last subtotal
    for row in body:
        if rows and _is_subtotal(row, rows, start):
            start = len(rows)
        else:
            rows.append(row)
    return rows


def _is_subtotal(row: Row, above: list[Row], start: int) -> bool:
    """Total is a brand too, so that word alone proves nothing."""
    label, *rest = row.filled
    if not (rest and (match := _SUBTOTAL.fullmatch(as_text(label).lower())) and all(map(_is_figure, rest))):
        return False
    lacks_words = len(_words(above[-1])) > 1
    if match["certain"]:
        return lacks_words or len(match[0].split()) == 1 or _adds_up(row, above[start:])
    if not (group := match["after"] or match["before"]):
        return lacks_words or (len(above) - start > 1 and _adds_up(row, above[start:]))
    named = (one for one in above[start:] if group in map(str.lower, _words(one)))
    return any(lacks_words or len(one.filled) == 1 for one in named)


def without_groups(body: list[Row], levels: Mapping[int, int]) -> tuple[list[Row], list[Cell]]:
    """The rows of a report in groups, as 1C writes it, and the groups that each is in. Other tables have no groups."""
    depths = [levels.get(row.number, 0) for row in body] if levels else _depths_by_shape(body)
    if not depths:
        return body, []
    rows: list[Row] = []
    names: list[Cell] = []
    members: dict[int, list[Row]] = {}  # by the index of the group's row
    labels: dict[int, str] = {}
    path: list[int] = []
    for index, (row, depth, below) in enumerate(zip(body, depths, [*depths[1:], 0], strict=True)):
        path = [group for group in path if depths[group] < depth]
        if below > depth and len(_words(row)) == 1:
            path.append(index)
            members[index], labels[index] = [], _words(row)[0]
            continue
        rows.append(row)
        names.append(" / ".join(labels[group] for group in path))
        for group in path:
            members[group].append(row)
    groups = [(body[group], its) for group, its in members.items() if len(body[group].filled) > 1]
    return (rows, names) if members and _are_groups(groups, is_outline=bool(levels)) else (body, [])


def _are_groups(groups: list[tuple[Row, list[Row]]], *, is_outline: bool) -> bool:
    """Rows may also stand under an item whose numbers are its own. With one member, equal numbers prove little."""
    if is_outline and all(_shape(row) < _shape(first) for row, members in groups for first in members[:1]):
        return True
    if not is_outline and (len(groups) < 2 or not all(_adds_up(*group) for group in groups)):
        return False
    sizes = [len(members) for row, members in groups if _adds_up(row, members)]
    return len(sizes) * 2 >= len(groups) and max(sizes) > 1


def _depths_by_shape(body: list[Row]) -> list[int]:
    """A CSV has no outline, but the rows of its groups all lack the same cells, such as a code and a price."""
    if len(body) < 5 or len(body[0].filled) < 2 or len(_words(body[0])) != 1:
        return []
    shape = _shape(body[0])
    return [int(_shape(row) != shape) for row in body] if shape < _shape(body[1]) else []


def _shape(row: Row) -> set[int]:
    return {position for position, cell in enumerate(row.cells) if cell != ""}


def _is_figure(cell: Cell) -> bool:
    return cell == UNCALCULATED or is_number(cell)


def _words(row: Row) -> list[str]:
    return [str(cell) for cell in row.filled if not _is_figure(cell)]


def _adds_up(total: Row, rows: Sequence[Row]) -> bool:
    """Whether one of its numbers is the sum of that column, with either decimal mark."""
    return UNCALCULATED in total.cells or any(
        (stated := _number(cell, mark)) and abs(stated - sum(_number(row.cell(at), mark) for row in rows)) < _ROUNDING
        for at, cell in enumerate(total.cells)
        for mark in ".,"
    )


def _number(cell: Cell, mark: str) -> Decimal:
    spelling = spell_number(as_text(cell))
    return spelling.readings.get(mark if isinstance(cell, str) else ".", Decimal(0)) if spelling else Decimal(0)
