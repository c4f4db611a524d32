"""A tool's chart: true to its rows, and legible in any script."""

import sys
import warnings
from decimal import Decimal

import pytest

from bot.gate.charts import figure_of
from bot.locales.words import words_for
from tools.contract import ToolContext
from tools.mistakes import ConfigError
from tools.pictures.plan import plan_pictures
from tools.registry import Toolbox
from tools.settings import ToolSettings


def plan(result, *, is_partial=False, **chart):
    settings = ToolSettings(chart={"x": "day", "y": "total"} | chart)
    return settings.chart, plan_pictures(settings, {}, result, str, is_partial=is_partial)


def figure(result, **more):
    chart, planned = plan(result, **more)
    return figure_of(chart, planned.chart, "Sales", words_for("en"))


def rows(days, totals):
    return [{"day": day, "total": total} for day, total in zip(days, totals, strict=False)]


async def test_a_chart_of_every_row_is_drawn_outside_the_bot(sqlite_world, site, monkeypatch):
    world = sqlite_world
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    site.pages = {"/rows": rows(range(300), [None, *range(299)])}
    await world.start(site.tool('chart = { type = "bar", x = "day", y = "total" }\nmax_result_chars = 200'))
    chart = await world.lookup(world.clerk, "products")
    await world.quiet()
    assert (chart.text, chart.file.content[:4]) == ("Products\nMissing values: 1.", b"\x89PNG")
    assert world.last_results[0].endswith("[A chart of this is shown to the user.]")


def test_numbers_keep_their_digits_and_a_missing_one_is_no_zero():
    from tools.pictures.drawing import written

    drawn = figure(rows("abcdef", ["12.50", 0.1 + 0.2, None, "on request", Decimal("12345678901234567.89"), 1 / 3]))
    assert written(drawn.series["total"], "en") == ["12.50", "0.30", "–", "–", "12,345,678,901,234,567.89", "≈0.3333"]
    assert drawn.note == "Missing values: 2."


def test_a_chart_says_what_it_leaves_out():
    names = [f"customer {number}" for number in range(100)]
    assert figure(rows(names, range(100))).note == "Only the first 31 of 100 rows."
    assert "cut short" in figure(rows("ab", [1, 2]), is_partial=True).note


def test_a_pie_adds_up_to_the_whole_or_is_not_a_pie():
    pie = figure(rows("abcdefghij", range(1, 11)), type="pie")
    assert (pie.labels[-1], sum(pie.series["total"]), len(pie.labels)) == ("The other 3", 55, 8)
    assert figure(rows("ab", [5, -1]), type="pie").type == "bar"


def test_a_line_keeps_the_order_and_distances_of_its_dates():
    line = figure({"count": 3, "data": rows(["2030-02-01", "2030-01-30", "2030-01-29"], [3, 2, 1])}, type="line")
    assert line.series["total"] == [1, 2, 3]
    assert [(one - line.positions[0]) / 86_400 for one in line.positions] == [0, 1, 3]


def test_rows_that_cannot_be_charted_are_explained_and_none_are_no_problem():
    assert plan(rows("a", ["many"]))[1].problems == ["chart: no row has a number in total"]
    assert (plan([])[1].chart, plan([])[1].problems) == (None, [])


@pytest.mark.parametrize("kind", ["bar", "pie"])
def test_no_letter_is_an_empty_box_even_without_the_machines_fonts(kind, monkeypatch):
    import matplotlib
    from matplotlib.font_manager import fontManager

    from tools.pictures import drawing, lettering

    own = (matplotlib.get_data_path(), str(lettering.OUR_FONT))
    monkeypatch.setattr(fontManager, "ttflist", [one for one in fontManager.ttflist if one.fname.startswith(own)])
    kept, others = ["绿茶 綠茶", "Зелёный чай", "قهوة عربية", "$5 ^ $6_"], ["Tea 🍵", "ชา"]
    printable = lettering.Lettering(kept + others).printable
    assert [printable(one) for one in kept + others] == [*kept, "Tea", "cha"]
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each letter that it lacks
        drawing.draw(figure(rows(kept + others, range(6)), type=kind))


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"chart": {"x": "day", "y": "totl"}}, 'chart.y names "totl", which the rows lack; did you mean "total"?'),
        ({"chart": {"x": "dya", "y": "total"}}, 'chart.x names "dya"'),
        ({"chart": {"for_each": "result", "x": "a", "y": "b"}}, 'chart.x names "a"'),
        ({"chart": {"type": "donut", "x": "day", "y": "total"}}, '"bar", "line" or "pie"'),
        ({"chart": {"type": "pie", "x": "day", "y": ["total", "day"]}}, "shows one y"),
        ({"photos": {"url": "{item.day}"}}, "there is no for_each"),
        ({"photos": {"for_each": "reslt", "url": "{item.day}"}}, 'photos.for_each reads "reslt"'),
        ({"photos": {"for_each": "result", "url": "{item.picture}"}}, 'photos.url uses "item.picture"'),
        ({"photos": {"url": "{link}"}}, "the model would choose the address"),
        ({"photos": {"url": "shop.example/a.jpg"}}, "is not an address"),
        ({"photos": {"url": "/a", "hosts": ["cdn.example/a"]}}, "is not a host"),
    ],
)
def test_a_mistake_in_either_setting_is_found_before_any_call(tmp_path, settings, said):
    tool = {"kind": "http", "effect": "read", "description": "Sales.", "url": "https://shop.example/{link}"}
    tool |= {"parameters": {"link": {"type": "string"}}, "select": "[].{day: day, total: total}"}
    with pytest.raises(ConfigError) as raised:
        Toolbox({"tools": {"sales": tool | settings}}, ToolContext(tmp_path))
    assert said in str(raised.value)
