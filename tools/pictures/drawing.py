"""Draws a chart that can be read on a phone. This runs in a child process, one chart at a time."""

import math
import textwrap
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal, localcontext
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Sheet
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tools.formats import number_for_people
from tools.pictures.figure import Figure
from tools.pictures.lettering import Lettering

# A phone shows it about 330 points wide, so this sheet of 360 points appears at nearly its own size.
_INCHES, _DPI = 5.0, 256
_COLOURS = ("#2b6cb0", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b5ea7", "#8c8c8c")
_STYLE: dict[Any, Any] = {
    "font.size": 12,
    "text.parse_math": False,  # or two prices in dollars would be read as a formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e2e2e2",
    "legend.frameon": False,
}
_PLOT_LETTERS = 42  # as many as fit across the plot
_MOST_MARKED_POINTS = 40
_MOST_PLACES = 4
_GAP, _LEFT_TO_RIGHT = "–", "\u200e"


def draw(figure: Figure) -> bytes:
    """A PNG."""
    lettering = Lettering([figure.title, figure.note, *figure.series, *figure.labels])
    with matplotlib.rc_context(_STYLE | {"font.family": lettering.families}):
        sheet = Sheet(figsize=(_INCHES, 4.2), dpi=_DPI, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.1))
        _Drawing(figure, sheet, lettering.printable).draw()
        sheet.savefig(saved := BytesIO(), format="png")
    return saved.getvalue()


class _Drawing:
    def __init__(self, figure: Figure, sheet: Sheet, printable: Callable[[str], str]) -> None:
        self._figure, self._sheet, self._printable = figure, sheet, printable
        self._axes: Axes = sheet.add_subplot()
        self._labels = [printable(label) or _GAP for label in figure.labels]
        self._values = [written(numbers, figure.language) for numbers in figure.series.values()]
        self._heights = [
            [math.nan if one is None else float(one) for one in numbers] for numbers in figure.series.values()
        ]

    def draw(self) -> None:
        figure, sheet = self._figure, self._sheet
        sheet.suptitle(_wrapped(self._printable(figure.title), 36, 3), fontsize=14, color="#111111")
        if figure.note:
            sheet.supxlabel(_wrapped(self._printable(figure.note), 50, 4), fontsize=11, color="#9a3412")
        if figure.type == "pie":
            self._pie()
            return
        bars = len(self._labels) * len(figure.series)
        widest_label, widest_value = _widest(self._labels), _widest(one for row in self._values for one in row)
        if figure.type == "line":
            self._lines(widest_value)
        elif figure.positions:
            self._columns(with_values=False)
        elif (widest_label + 1) * len(self._labels) <= _PLOT_LETTERS and widest_value * bars <= _PLOT_LETTERS:
            self._columns(with_values=True)
        else:
            self._rows()
        if len(figure.series) > 1:
            self._legend([_wrapped(self._printable(name), 16, 2) for name in figure.series])

    def _legend(self, names: list[str]) -> None:
        patches = [Patch(color=colour) for colour in _COLOURS[: len(names)]]
        columns = 3 if _widest(names) <= 8 else 2
        self._axes.legend(
            patches, names, loc="lower right", bbox_to_anchor=(1, 1), ncols=columns, handlelength=1, columnspacing=1
        )

    def _places(self, index: int) -> tuple[list[float], float]:
        """The middles of one series' bars, and their thickness."""
        count = len(self._heights)
        return [row + (index - (count - 1) / 2) * 0.8 / count for row in range(len(self._labels))], 0.8 / count

    def _columns(self, *, with_values: bool) -> None:
        axes = self._axes
        for index, heights in enumerate(self._heights):
            places, width = self._places(index)
            if len(places) > 200:  # thousands of rectangles would take seconds
                axes.vlines(places, 0, heights, color=_COLOURS[index], linewidth=max(280 * width / len(places), 0.3))
                continue
            bars = axes.bar(places, _zero_for_gaps(heights), width, color=_COLOURS[index])
            if with_values:
                axes.bar_label(bars, self._values[index], padding=2, fontsize=11)
        axes.axhline(0, color="#444444", linewidth=0.8)
        axes.margins(y=0.1)
        if with_values:
            axes.set_xticks(range(len(self._labels)), self._labels)
            axes.set_yticks([])
            axes.spines["left"].set_visible(False)
        else:
            self._some_labels(list(range(len(self._labels))))
            self._scale(axes.yaxis)

    def _rows(self) -> None:
        """Bars that lie down leave room for long names."""
        axes, count = self._axes, len(self._labels)
        names = [_wrapped(label, 18, 2) for label in self._labels]
        inches = max(0.46 if any("\n" in name for name in names) else 0.27, 0.24 * len(self._heights))
        self._sheet.set_figheight(max(1.4 + inches * count, 2.6))
        for index, heights in enumerate(self._heights):
            places, thickness = self._places(index)
            axes.barh(places, lengths := _zero_for_gaps(heights), thickness, color=_COLOURS[index])
            for place, length, value in zip(places, lengths, self._values[index], strict=True):
                # Always on the right, where it cannot run into a name.
                axes.annotate(value, (max(length, 0), place), (3, 0), textcoords="offset points", va="center", size=11)
        lengths = [0, *(one for heights in self._heights for one in _zero_for_gaps(heights))]
        axes.set_xlim(min(lengths), max(lengths) if any(lengths) else 1)
        axes.set_yticks(range(count), names)
        axes.set_ylim(count - 0.4, -0.6)
        axes.set_xticks([])
        axes.tick_params(length=0)
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.axvline(0, color="#444444", linewidth=0.8)

    def _lines(self, widest_value: int) -> None:
        axes, count = self._axes, len(self._labels)
        places = self._figure.positions or [float(row) for row in range(count)]
        for index, heights in enumerate(self._heights):
            marked = [count <= _MOST_MARKED_POINTS or _is_alone(heights, row) for row in range(count)]
            width = 2 if count <= 200 else 0.8
            axes.plot(places, heights, "o-", color=_COLOURS[index], markevery=marked, markersize=4, linewidth=width)
        if len(self._heights) == 1 and len(_spaced(places, widest_value)) == count:
            for place, height, value in zip(places, self._heights[0], self._values[0], strict=True):
                box = {"facecolor": "white", "alpha": 0.8, "pad": 0.5, "linewidth": 0}
                axes.annotate(
                    value, (place, height), (0, 7), textcoords="offset points", ha="center", bbox=box, size=10
                )
        axes.update_datalim([(places[0], 0), (places[-1], 0)], updatey=False)  # a gap at either end keeps its place
        axes.margins(x=0.09, y=0.12)
        self._some_labels(places)
        self._scale(axes.yaxis)

    def _some_labels(self, places: list[Any]) -> None:
        """As many as fit side by side."""
        names = [_wrapped(label, 12, 2) for label in self._labels]
        rows = _spaced(places, _widest(names) + 2)
        self._axes.set_xticks([places[row] for row in rows], [names[row] for row in rows], fontsize=11)

    def _scale(self, axis: Axis) -> None:
        is_whole = all(math.isnan(one) or one.is_integer() for heights in self._heights for one in heights)
        language = self._figure.language
        axis.set_major_locator(MaxNLocator(5, integer=is_whole, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda at, _: number_for_people(Decimal(f"{at:.12g}"), 0, language)))
        axis.grid(True)

    def _pie(self) -> None:
        shares = _zero_for_gaps(self._heights[0])
        names = []
        for label, value, share in zip(self._labels, self._values[0], shares, strict=True):
            part = number_for_people(Decimal(f"{100 * share / sum(shares):.1f}"), 0, self._figure.language)
            amount = value if value == _GAP else f"{value} ({part}%)"
            between = " · " if _width(label + amount) <= 34 else "\n"
            # The mark keeps the amount in order beside a name that is written from right to left.
            names.append(f"{_wrapped(label, 36, 2)}{_LEFT_TO_RIGHT}{between}{amount}")
        self._sheet.set_figheight(3.8 + sum(0.1 + 0.2 * (name.count("\n") + 1) for name in names))
        edges = {"edgecolor": "white", "linewidth": 1}
        self._axes.remove()
        above, below = self._sheet.subplots(2, height_ratios=[3, self._sheet.get_figheight() - 3.8])
        above.pie(shares, colors=_COLOURS, startangle=90, counterclock=False, wedgeprops=edges, radius=1.2)
        below.axis("off")
        patches = [Patch(color=colour) for colour in _COLOURS[: len(names)]]
        below.legend(patches, names, loc="upper center", handlelength=1, borderaxespad=0).set_in_layout(False)


def written(numbers: list[Decimal | None], language: str) -> list[str]:
    """With the same decimal places, and rounded only where a number has a great many."""
    places = [max(-int(one.as_tuple().exponent), 0) for one in numbers if one is not None]
    common = max((count for count in places if count <= _MOST_PLACES), default=0)

    def one_written(number: Decimal) -> str:
        with localcontext(prec=200):
            short = round(number, max(_MOST_PLACES, _MOST_PLACES - 1 - number.adjusted()))
        return "≈" * (short != number) + number_for_people(short, common, language)

    return [_GAP if one is None else one_written(one) for one in numbers]


def _zero_for_gaps(heights: list[float]) -> list[float]:
    return [0 if math.isnan(one) else one for one in heights]


def _is_alone(heights: list[float], row: int) -> bool:
    """A point between two gaps has no line to show it."""
    return all(math.isnan(heights[other]) for other in (row - 1, row + 1) if 0 <= other < len(heights))


def _spaced(places: list[float], letters: int) -> list[int]:
    """The rows whose texts of this width do not touch."""
    least, rows = (places[-1] - places[0]) * letters / (_PLOT_LETTERS - 10), [0]
    for row, place in enumerate(places):
        if place > places[rows[-1]] and place - places[rows[-1]] >= least:
            rows.append(row)
    return rows


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _widest(texts: Iterable[str]) -> int:
    return max(_width(line) for text in texts for line in text.split("\n"))


def _wrapped(text: str, letters: int, most_lines: int) -> str:
    """What is too long loses its middle, since names often differ only at their end."""
    room = max(letters * len(text) // max(_width(text), 1), 2)
    lines = textwrap.wrap(text, room)
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = ["…" + text[1 - room :].lstrip()]
    return "\n".join(lines)
