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
        yield from _chart_mistakes(chart, scope, is_selected=bool(tool.settings.select))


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


def _chart_mistakes(chart: Chart, scope: Scope, *, is_selected: bool) -> Iterator[Mistake]:
    rows = scope["result"]
    if chart.for_each:
        yield from _list_mistakes("chart.for_each", chart.for_each, scope)
        rows = chart.for_each.shape(scope)
    yield from _text_mistakes("chart.title", chart.title, scope)
    names = [("chart.x", chart.x), *(("chart.y", name) for name in chart.y)]
    lacking = [(key, name) for key, name in names if rows and not _has(rows, name)]
    may_be_an_envelope = is_selected and not chart.for_each and len(lacking) == len(names)
    if rows and not may_be_an_envelope:
        for key, name in lacking:
            yield Mistake(key, f'names "{name}", which the rows lack; {suggestion(name, rows.fields)}')


def _has(rows: Shape, name: str) -> bool:
    (walk := Walk({"row": rows})).follow(f"row.{field_of(name)}")
    return name in rows.fields or not walk.problems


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
