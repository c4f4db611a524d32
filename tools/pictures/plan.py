"""Picks from a result the little that its pictures need, before the result is cut to size for the model."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote

from tools.budget import TooCostly
from tools.errors import Refused
from tools.pictures.settings import Chart, Photos
from tools.rules import Expression
from tools.settings import ToolSettings
from tools.template import Placeholder, Sentences, Template
from tools.values import as_number, as_text

MOST_PHOTOS = 10  # one album
MOST_ROWS = 5000
_LABEL_CHARACTERS = 200
_FLOAT_DIGITS = 15  # beyond these, a float holds only the noise of its sums
_LEAVES_FOLDER = re.compile(r"(^|[/\\])\.\.([/\\;]|$)")


@dataclass(frozen=True, slots=True)
class WantedPhoto:
    address: str
    values: Mapping[str, Any]  # for its caption


@dataclass(frozen=True, slots=True)
class ChartRows:
    labels: list[str]
    series: dict[str, list[Decimal | None]]  # by field
    total: int  # rows in the result
    is_partial: bool  # the source has more
    values: Mapping[str, Any]  # for its title


@dataclass(slots=True)
class Plan:
    photos: list[WantedPhoto] = field(default_factory=list)
    photo_count: int = 0  # with those that an album has no room for
    chart: ChartRows | None = None
    problems: list[str] = field(default_factory=list)  # for the operator


def plan_pictures(
    settings: ToolSettings, arguments: Mapping[str, Any], result: Any, hide: Callable[[str], str], *, is_partial: bool
) -> Plan | None:
    """It never raises, since a picture must not cost the result."""
    if not (settings.photos or settings.chart):
        return None
    plan, facts = Plan(), {**arguments, "args": arguments, "result": result}
    if settings.photos:
        with _noting(plan, "photos"):
            _add_photos(plan, settings.photos, facts)
    if settings.chart:
        with _noting(plan, "chart"):
            plan.chart = _chart_rows(settings.chart, facts, hide, is_partial)
    return plan


@contextmanager
def _noting(plan: Plan, key: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        plan.problems.append(f"{key}: {error.message if isinstance(error, Refused) else type(error).__name__}")


def is_from_result(placeholder: Placeholder) -> bool:
    return placeholder.name.partition(".")[0] in ("item", "result")


def _items(for_each: Expression, facts: Mapping[str, Any]) -> list[Any]:
    try:
        items = for_each.value(facts)
    except TooCostly:
        raise Refused("for_each takes too long on this result") from None
    if items is None and facts["result"]:
        raise Refused(f"the result has no {for_each.source}")
    return items if isinstance(items, list) else [] if items is None else [items]


def _add_photos(plan: Plan, photos: Photos, facts: Mapping[str, Any]) -> None:
    items = _items(photos.for_each, facts) if photos.for_each else [None]
    for item in items:
        values = {**facts, "item": item}
        if address := _address(photos.url, values):
            plan.photo_count += 1
            if len(plan.photos) < MOST_PHOTOS:
                plan.photos.append(WantedPhoto(address, _only_named(photos.caption, values)))
    if items and facts["result"] and not plan.photo_count:
        raise Refused(f"the result has no usable value for {', '.join(sorted(photos.url.names))}")


def _address(url: Template, values: Mapping[str, Any]) -> str | None:
    """None if a value is missing. Only a result's value can start the address; any other stays in its own place."""
    address = ""
    for piece in url.pieces:
        if isinstance(piece, str):
            address += piece
            continue
        value = piece.find(values)
        if value is None or isinstance(value, dict | list | bool) or not (text := as_text(value).strip()):
            return None
        if not address:
            address = text
        elif "?" in address:
            address += quote(text, "", errors="replace")
        elif _LEAVES_FOLDER.search(unquote(unquote(text))) or (not is_from_result(piece) and "/" in unquote(text)):
            return None
        else:
            address += quote(text, "/%?=&:,@+" if is_from_result(piece) else "", errors="replace")
    return address


def _only_named(text: Sentences | None, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that a caption or title names. The rest of a large result stays in the process that parsed it."""
    kept: dict[str, Any] = {}
    for placeholder in text.placeholders if text else ():
        if (value := placeholder.find(values)) is not None:
            *parents, last = placeholder.name.split(".")
            place = kept
            for parent in parents:
                place = place.setdefault(parent, {})
            place[last] = value
    return kept


def _chart_rows(
    chart: Chart, facts: Mapping[str, Any], hide: Callable[[str], str], is_partial: bool
) -> ChartRows | None:
    every = _items(chart.for_each, facts) if chart.for_each else _rows_in(facts["result"], chart.x)
    if not (rows := every[:MOST_ROWS]):
        return None
    columns = {name: [_cell(row, name) for row in rows] for name in (chart.x, *chart.y)}
    if all(cell is None for cell in columns[chart.x]):
        raise Refused(f'no row has "{chart.x}"')
    series = {name: [_number(cell) for cell in columns[name]] for name in chart.y}
    if all(number is None for numbers in series.values() for number in numbers):
        raise Refused(f"no row has a number in {' or '.join(chart.y)}")
    labels = ["" if cell is None else hide(as_text(cell))[:_LABEL_CHARACTERS] for cell in columns[chart.x]]
    return ChartRows(labels, series, len(every), is_partial, _only_named(chart.title, facts))


def _rows_in(result: Any, x: str) -> list[Any]:
    """A list, one row, or the list inside an envelope such as {"data": […], "count": 7}."""
    if not isinstance(result, dict):
        return result if isinstance(result, list) else [result] if result else []
    lists = [one for one in result.values() if isinstance(one, list)]
    if found := next((one for one in lists if any(_cell(row, x) is not None for row in one[:MOST_ROWS])), None):
        return found
    return [] if lists and not any(lists) and _cell(result, x) is None else [result]


def field_of(name: str) -> str:
    """A field may also be written as it would be in a caption."""
    return name.removeprefix("{").removesuffix("}").removeprefix("item.")


def _cell(row: Any, name: str) -> Any:
    if isinstance(row, dict) and name in row:  # a column's name may have dots and spaces
        return row[name]
    return Placeholder(field_of(name), "").find(row)


def _number(cell: Any) -> Decimal | None:
    return as_number(f"{cell:.{_FLOAT_DIGITS}g}" if isinstance(cell, float) else cell)
