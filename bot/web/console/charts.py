"""The geometry of a bar chart. The template draws it as inline SVG."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Bar:
    day: date
    value: str
    percent: float  # of the chart's height


@dataclass(frozen=True)
class Chart:
    title: str
    total: str
    top: str
    bars: list[Bar]


def chart(title: str, values: Mapping[date, float], written: Callable[[float], str]) -> Chart:
    top = _round_above(max(values.values()))
    bars = [Bar(day, written(value), round(100 * value / top, 2)) for day, value in values.items()]
    return Chart(title, written(sum(values.values())), written(top), bars)


def _round_above(value: float) -> float:
    if value <= 0:
        return 1
    magnitude = 10.0 ** math.floor(math.log10(value))
    return math.ceil(value / magnitude) * magnitude
