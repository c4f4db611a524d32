"""Mistakes in `photos` and `chart` that show before any call."""

from collections.abc import Iterator

from tools.assembly.paths import result_shape, scope_of
from tools.contract import Tool
from tools.mistakes import Mistake, suggestion
from tools.pictures.plan import field_of, is_from_result
from tools.pictures.settings import Chart, Photos
from tools.rules import Expression
from tools.rules.shapes import Scope, Shape, Walk
from tools.template import Placeholder, Sentences, Template


def picture_mistakes(tool: Tool) -> Iterator[Mistake]:
    photos, chart = tool.settings.photos, tool.settings.chart
    if not (photos or chart):
        return
    arguments = scope_of(tool, {})["args"]
    scope = {**(arguments.fields if arguments else {}), "args": arguments, "result": result_shape(tool)}
    if photos:
        yield from _photo_mistakes(photos, scope)
    if chart:
        yield from _chart_mistakes(chart, scope)


def _photo_mistakes(photos: Photos, scope: Scope) -> Iterator[Mistake]:
    if photos.for_each:
        yield from _list_mistakes("photos.for_each", photos.for_each, scope)
        scope = {**scope, "item": photos.for_each.shape(scope)}
    yield from _text_mistakes("photos.url", photos.url, scope)
    yield from _text_mistakes("photos.caption", photos.caption, scope)
    first = next(iter(photos.url.pieces), "")
    if isinstance(first, Placeholder):
        if first.name.partition(".")[0] in scope and not is_from_result(first):
            yield Mistake(
                "photos.url", "starts with an argument, so the model would choose the address; use the result."
            )
    elif not first.lower().startswith(("http://", "https://", "/")):
        yield Mistake(
            "photos.url", 'is not an address; write "{item.picture}" or "https://shop.example/{item.id}.jpg".'
        )


def _chart_mistakes(chart: Chart, scope: Scope) -> Iterator[Mistake]:
    rows = scope["result"]
    if chart.for_each:
        yield from _list_mistakes("chart.for_each", chart.for_each, scope)
        rows = chart.for_each.shape(scope)
    yield from _text_mistakes("chart.title", chart.title, scope)
    if not rows:
        return
    for key, name in [("chart.x", chart.x), *(("chart.y", name) for name in chart.y)]:
        may_be_deeper = (
            not (chart.for_each or rows.may_have) and not _has(rows, chart.x) and _may_hold_rows(rows, chart)
        )
        if not _has(rows, name) and not may_be_deeper:
            yield Mistake(key, f'names "{name}", which the rows lack; {suggestion(name, rows.fields)}')


def _has(rows: Shape, name: str) -> bool:
    (walk := Walk({"row": rows})).follow(f"row.{field_of(name)}")
    return name in rows.fields or not walk.problems


def _may_hold_rows(result: Shape, chart: Chart) -> bool:
    """Whether it may be an envelope around the rows, which it is not if it has one of their fields."""
    return not any(_has(result, name) for name in chart.y)


def _list_mistakes(key: str, for_each: Expression, scope: Scope) -> Iterator[Mistake]:
    return (Mistake(key, one) for one in for_each.problems({name: scope[name] for name in ("args", "result")}))


def _text_mistakes(key: str, text: Template | Sentences | None, scope: Scope) -> Iterator[Mistake]:
    for name in sorted(text.names) if text else ():
        if (root := name.partition(".")[0]) in scope:
            (walk := Walk(scope)).follow(name)
            yield from (Mistake(key, problem) for problem in walk.problems)
        elif root == "item" and key.startswith("photos"):
            yield Mistake(key, f'uses "{name}", but there is no for_each; add for_each = "result".')
        else:
            yield Mistake(key, f'uses "{name}", which the tool does not have; {suggestion(name, scope)}')
