"""Names and fields that a tool's expressions and texts read, and that certainly do not exist."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from tools.calls import ToolCall
from tools.contract import Tool
from tools.dependencies import mentions
from tools.folding import fold
from tools.mistakes import Mistake, suggestion
from tools.rules import Expression
from tools.rules.shapes import Scope, Shape, Walk
from tools.settings import IDENTITIES, Effect, ShowLine

_COLUMNS = re.compile(r"\s*(?:select|with)\b(.*)\bfrom\b", re.IGNORECASE | re.DOTALL)  # up to the last FROM
_EVERY_COLUMN = re.compile(r"\*\s*(?:,|$|from\b)", re.IGNORECASE)
_USER_IN_RULES = Shape(dict.fromkeys([*IDENTITIES, "roles"]))  # anyone can take any name
_USER = Shape({**_USER_IN_RULES.fields, "name": None})


def result_shape(tool: Tool) -> Shape | None:
    """After `select`."""
    shape = tool.settings.select.shape() if tool.settings.select else _raw_shape(tool)
    return shape and replace(shape, owner=tool.name)


def _raw_shape(tool: Tool) -> Shape | None:
    settings = tool.settings
    if tool.effect is not Effect.READ or settings.kind not in ("sql", "table"):
        return None
    if sql := getattr(settings, "sql", None):
        return _query_shape(sql if isinstance(sql, str) else sql[0].sql, tool.name)
    return Shape(dict.fromkeys(columns), tool.name) if (columns := getattr(settings, "columns", None)) else None


def _query_shape(sql: str, owner: str) -> Shape | None:
    """Without a *, each column's name is somewhere in the query. Databases differ on its case."""
    if not (found := _COLUMNS.match(sql)) or _EVERY_COLUMN.search(columns := found[1]) or "--" in sql or "/*" in sql:
        return None

    def may_have(name: str) -> bool:
        spellings = {name, re.sub(r"_\d+$", "", name)}  # a second column of one name is numbered
        return any(re.search(rf"(?<!\w){re.escape(fold(one))}(?!\w)", fold(columns)) for one in spellings)

    return Shape({word: None for word in re.findall(r"[^\W\d]\w*", columns) if word.lower() != "as"}, owner, may_have)


def _schema_shape(schema: Any) -> Shape | None:
    if not isinstance(schema, dict) or schema.keys() & {"patternProperties", "prefixItems"}:
        return None
    if schema.get("additionalProperties") is not False:
        return _schema_shape(schema.get("items"))
    return Shape({name: _schema_shape(one) for name, one in schema.get("properties", {}).items()})


def _arguments(tool: Tool) -> dict[str, Shape | None]:
    given = {name: _schema_shape(one) for name, one in tool.schema["properties"].items()}
    return given | dict.fromkeys(tool.settings.bind)


def scope_of(tool: Tool, tools: Mapping[str, Tool]) -> dict[str, Shape | None]:
    """What the tool's expressions can name. Of a reader that `tools` lacks, nothing is known."""

    def result_of(name: str) -> Shape | None:
        return result_shape(tools[name]) if name in tools else None

    settings = tool.settings
    scope: dict[str, Shape | None] = {"args": Shape(_arguments(tool)), "user": _USER}
    scope |= {"preview": result_of(settings.preview)} if settings.preview else {}
    scope |= {name: result_of(lookup.tool) for name, lookup in settings.lookups.items()}
    for name, expression in settings.values.items():
        scope[name] = expression.shape(scope)
    return scope


def with_item(for_each: Expression | None, scope: Scope) -> Scope:
    return {**scope, "item": for_each.shape(scope)} if for_each else scope


def _without(name: str, scope: Scope) -> Scope:
    return {other: shape for other, shape in scope.items() if other != name}


def _mistakes(key: str, expression: Expression | None, scope: Scope) -> Iterator[Mistake]:
    return (Mistake(key, problem) for problem in (expression.problems(scope) if expression else ()))


def call_mistakes(key: str, call: ToolCall, scope: Scope, callee: Tool | None) -> Iterator[Mistake]:
    yield from _mistakes(f"{key}.for_each", call.for_each, scope)
    for name, expression in call.given.items():
        yield from _mistakes(f"{key}.with.{name}", expression, with_item(call.for_each, scope))
        if callee and name not in (taken := callee.schema["properties"]):
            yield Mistake(f"{key}.with.{name}", f"is not a parameter of {callee.name}; {suggestion(name, taken)}")
    for name in callee.schema["required"] if callee else ():
        if name not in call.given:
            yield Mistake(f"{key}.with", f'lacks "{name}", which {call.tool} needs; add with.{name} = "…".')


def path_mistakes(tool: Tool, tools: Mapping[str, Tool]) -> Iterator[Mistake]:
    settings, scope = tool.settings, scope_of(tool, tools)
    for name, lookup in settings.lookups.items():
        if lookup.for_each and not lookup.given:
            yield Mistake(f"lookups.{name}.with", 'is missing; say where each item goes, such as with.id = "item".')
        callee = tools.get(lookup.tool) if lookup.given else None
        yield from call_mistakes(f"lookups.{name}", lookup, _without(name, scope), callee)
    for name, expression in settings.values.items():
        yield from _mistakes(f"values.{name}", expression, _without(name, scope))
    for name, expression in settings.bindings.items():
        yield from _mistakes(f"bind.{name}", expression, scope)
    result = {"result": _raw_shape(tool)} if tool.effect is Effect.READ else {}
    for index, rule in enumerate(settings.require):
        yield from _mistakes(f"require[{index}].that", rule.that, scope | result | {"user": _USER_IN_RULES})
    for index, line in enumerate(settings.show):
        yield from _line_mistakes(f"show[{index}]", line, tool, scope)
    for root, *rest in sorted(settings.select.paths_in_filters) if settings.select else ():
        if root == "args" and rest and rest[0] not in (known := _arguments(tool)):
            yield Mistake("select", f'reads "args.{rest[0]}"; {suggestion(rest[0], known)}')
    yield from _text_mistakes(tool, scope)


def _line_mistakes(key: str, line: ShowLine, tool: Tool, scope: Scope) -> Iterator[Mistake]:
    yield from _mistakes(f"{key}.for_each", line.for_each, scope)
    yield from _mistakes(f"{key}.when", line.when, scope)
    for name in line.covers:
        if name not in (known := tool.schema["properties"]):
            yield Mistake(f"{key}.covers", f'names "{name}", which is not a parameter; {suggestion(name, known)}')


def _text_mistakes(tool: Tool, scope: Scope) -> Iterator[Mistake]:
    shown = {"args": scope["args"]} | _arguments(tool) | dict(_without("args", _without("user", scope)))
    items = {f"show[{index}].text": line.for_each for index, line in enumerate(tool.settings.show) if line.for_each}
    more: dict[str, Scope] = {key: {"item": for_each.shape(scope)} for key, for_each in items.items()}
    more["receipt"] = {"result": result_shape(tool), **dict.fromkeys(tool.action.receipt_names)}
    for key, name in mentions(tool.settings):
        known = {**shown, **more.get(key, {})}
        if name.partition(".")[0] not in known:
            fix = suggestion(name, known.keys() - {"args"})
            yield Mistake(key, f'uses "{name}", which the tool does not have; {fix}')
        else:
            (walk := Walk(known)).follow(name)
            yield from (Mistake(key, problem) for problem in walk.problems)
