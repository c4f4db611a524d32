"""Decides what a chart shows of its rows, and says in the reader's words what it leaves out."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

from bot.locales.words import Words
from tools.pictures.figure import Figure
from tools.pictures.plan import ChartRows, field_of
from tools.pictures.settings import Chart
from tools.values import as_number

_MOST_BARS, _MOST_NAMED_ROWS = 60, 31
_MOST_SLICES = 8
_COMPACT_DAY = re.compile(r"20\d\d[01]\d[0-3]\d")


def figure_of(chart: Chart, rows: ChartRows, title: str, words: Words) -> Figure:
    series = {field_of(name).replace("_", " "): numbers for name, numbers in rows.series.items()}
    figure = Figure(chart.type, title, rows.labels, series, None, "", words.wanted)
    order = list(range(len(rows.labels)))
    numbers = [one for one in next(iter(series.values())) if one is not None]
    if figure.type == "pie" and (min(numbers) < 0 or not any(numbers)):  # these are no shares of a whole
        figure = replace(figure, type="bar")
    room = min(_MOST_NAMED_ROWS, _MOST_BARS // len(series))
    needs_a_scale = figure.type == "line" or (figure.type == "bar" and len(order) > room)
    if needs_a_scale and (positions := _positions(rows.labels)):
        figure = replace(figure, positions=positions)
        order.sort(key=positions.__getitem__)
    elif figure.type == "bar":
        order = order[:room]
    figure = _with_rows(figure, order)
    notes = []
    if len(order) < rows.total:
        notes.append(words("Only the first {shown} of {total} rows.", shown=len(order), total=rows.total))
    if rows.is_partial:
        notes.append(words("The result was cut short, so there is more than this."))
    if gaps := sum(one is None for each in figure.series.values() for one in each):
        notes.append(words("Missing values: {count}.", count=gaps))
    if figure.type == "pie" and len(order) > _MOST_SLICES:
        figure = _with_small_slices_joined(figure, words)
    return replace(figure, note=" ".join(notes))


def _with_rows(figure: Figure, order: list[int]) -> Figure:
    return replace(
        figure,
        labels=[figure.labels[row] for row in order],
        series={name: [numbers[row] for row in order] for name, numbers in figure.series.items()},
        positions=figure.positions and [figure.positions[row] for row in order],
    )


def _with_small_slices_joined(figure: Figure, words: Words) -> Figure:
    ((name, numbers),) = figure.series.items()
    by_size = sorted(range(len(numbers)), key=lambda row: -(numbers[row] or 0))
    largest, rest = _with_rows(figure, by_size[: _MOST_SLICES - 1]), by_size[_MOST_SLICES - 1 :]
    total = sum(filter(None, (numbers[row] for row in rest)), Decimal())
    labels = [*largest.labels, words("The other {count}", count=len(rest))]
    return replace(largest, labels=labels, series={name: [*largest.series[name], total]})


def _positions(labels: list[str]) -> list[float] | None:
    """Dates and numbers keep their true distances on a line."""
    numbers = [as_number(label) for label in labels]
    if None not in numbers and not all(_COMPACT_DAY.fullmatch(label) for label in labels):
        places = [float(number or 0) for number in numbers]
        return places if sorted(places) in (places, places[::-1]) else None  # in any other order, they may be ids
    try:
        moments = [datetime.fromisoformat(f"{label}-01" if len(label) == len("2030-01") else label) for label in labels]
        return [moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() for moment in moments]
    except ValueError:
        return None
