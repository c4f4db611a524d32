"""Reads the tools as a model will: by their names, descriptions and schemas alone."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from bot.checking.findings import Finding, ok, warning
from bot.models.tokens import estimate_tokens
from bot.runtime.config import ActiveConfig, ToolSet
from tools.contract import JsonSchema, Tool
from tools.kinds.documents import Documents
from tools.kinds.steps import Steps, with_settings
from tools.portable.outline import MAX_SIZE, size_of
from tools.settings import Effect
from tools.values import to_json

_MANY_TOOLS = 30
_TWIN_SHARE = 0.8  # of two descriptions' words
_WORD = re.compile(r"[\u3040-\u9fff\u0e00-\u0e7f]|[^\W_\u3040-\u9fff\u0e00-\u0e7f]+")  # some scripts have no spaces
_LITTLE_WORDS = {"a", "an", "the", "of", "for", "to", "by", "in", "on", "up", "it", "its", "this", "and", "some", "my"}
_LOOKING = {"get", "fetch", "find", "look", "lookup", "query", "read", "retrieve", "search", "check", "show"}
_EMPTY_WORDS = _LOOKING | {
    *("do", "doe", "run", "call", "execute", "handle", "process", "perform", "make", "use", "return", "list", "set"),
    *("update", "send", "tool", "function", "api", "endpoint", "action", "request", "data", "database", "db", "info"),
    *("information", "thing", "stuff", "something", "helper", "test", "todo", "result", "sql", "http", "q"),
}
_NOT_AMOUNTS = {"id", "number", "no", "nr", "num", "code", "index", "page", "year", "version", "timestamp", "order"}
_NOT_AMOUNTS |= {"lat", "latitude", "lon", "lng", "longitude", "line", "row", "sku", "phone", "zip", "port"}
_AMOUNTS = {"amount", "price", "total", "quantity", "qty", "cent"}
_UPPER, _LOWER = {"maximum", "exclusiveMaximum"}, {"minimum", "exclusiveMinimum"}
_DESCRIBING_KEYWORDS = ("description", "enum", "const", "format", "examples", "$ref")


def review(config: ActiveConfig) -> Iterator[Finding]:
    tool_set = config.tools_for(config.role_names, private=True)
    tools = [tool for name, tool in tool_set.tools.items() if name not in config.builtin_tools]
    for tool in tools:
        yield from _wording(tool)
        yield from _limits(tool)
    yield from _twins(tools)
    yield from _files_left_out(config)
    yield from _size(config, tool_set)


def _files_left_out(config: ActiveConfig) -> Iterator[Finding]:
    for tool in config.toolbox.tools.values():
        names: dict[str, list[str]] = {}
        for name, reason in tool.action.left_out() if isinstance(tool.action, Documents) else ():
            names.setdefault(reason, []).append(name)
        for reason, some in names.items():
            yield warning(f"{tool.key}.folder", f"leaves out {', '.join(some)}: {reason}.")


def _words(text: str) -> list[str]:
    words = _WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    return [re.sub(r"(?<=\w\w[^su])s$|(?<=^id)s$", "", word) for word in words if word not in _LITTLE_WORDS]


def is_vague(text: str) -> bool:
    return all(word in _EMPTY_WORDS or word.isdigit() for word in _words(text))


def _wording(tool: Tool) -> Iterator[Finding]:
    if is_vague(tool.name) or len(tool.name) < 3:
        yield warning(tool.key, "has a vague name; say what it acts on, as get_order_status does.")
    if is_vague(tool.description) or len(_WORD.findall(tool.description)) < 3:
        yield warning(
            f"{tool.key}.description", f'is vague ("{tool.description}"); say what it does and when to use it.'
        )
    explained = set(re.findall(r"`(\w+)`|^[ \t]*(\w+)(?: \(.*\))?:", tool.description, re.MULTILINE))
    for name, schema in tool.schema["properties"].items():
        key = f"{tool.key}.parameters.{name}"
        # An API or a server names its own parameters, and the operator cannot rename them.
        if len(name) == 1 and name.isascii() and name not in "xyz" and tool.key.startswith("tools."):
            yield warning(key, "has a vague name; call it what it holds, such as product_name.")
        if not any(word in form for form in _forms(schema) for word in _DESCRIBING_KEYWORDS) and not any(
            name in names for names in explained
        ):
            yield warning(key, "has no description; say what it holds, with an example.")


def _forms(schema: Any) -> list[JsonSchema]:
    """The schema and its alternatives: an optional value is often `anyOf` a type and null."""
    if not isinstance(schema, dict):
        return []
    return [
        schema,
        *(form for key in ("anyOf", "oneOf", "allOf") for one in schema.get(key, ()) for form in _forms(one)),
    ]


def _values(path: str, schema: Any) -> Iterator[tuple[str, set[str], set[str]]]:
    """Each value at any depth: its path, its types, and the keywords of its schema."""
    forms = _forms(schema)
    types = [form.get("type", []) for form in forms]
    yield path, {one for kind in types for one in ([kind] if isinstance(kind, str) else kind)}, set().union(*forms)
    for form in forms:
        if "items" in form:
            yield from _values(path, form["items"])
        for name, inner in form.get("properties", {}).items():
            yield from _values(f"{path}.{name}", inner)


def _limits(tool: Tool) -> Iterator[Finding]:
    for name, schema in tool.schema["properties"].items():
        for path, types, keywords in _values(name, schema):
            key, is_number = f"{tool.key}.parameters.{path}", bool(types & {"number", "integer"})
            if "string" in types and not is_number and (useless := sorted(keywords & {*_UPPER, *_LOWER, "multipleOf"})):
                yield warning(key, f'is a string, so {useless[0]} limits nothing; use type = "number", or maxLength.')
            elif tool.effect is not Effect.WRITE or keywords & {"enum", "const", "pattern"}:
                continue
            elif _is_amount(path, types) and not _is_limited(tool, path, keywords):
                fix = "add maximum" if is_number else 'use type = "number" and maximum'
                yield warning(key, f"is an unbounded amount on a write; {fix}, a daily cap or an approval.")


def _is_amount(path: str, types: set[str]) -> bool:
    last_word = "".join(_words(path.rpartition(".")[2])[-1:])
    return (
        last_word not in _NOT_AMOUNTS if types & {"number", "integer"} else "string" in types and last_word in _AMOUNTS
    )


def _is_limited(tool: Tool, path: str, keywords: set[str]) -> bool:
    name, *inner = path.split(".")
    if not isinstance(steps := tool.action, Steps):
        return bool(keywords & {*_UPPER, "enum", "const"}) or _is_limited_by_a_rule(tool, name)
    if keywords & _UPPER or _is_limited_by_a_rule(with_settings(tool, approval=steps.own_approval), name):
        return True
    for step in steps.steps:
        callee, listed = steps.tools[step.tool], step.for_each.plain_path if step.for_each else ()
        for parameter, given in step.given.items():
            source = (*listed, *given.plain_path[1:]) if given.plain_path[:1] == ("item",) else given.plain_path
            if source[1:] and source == ("args", name, *inner)[: len(source)]:
                passed_as = ".".join([parameter, *inner[len(source) - 2 :]])
                found = _values(parameter, callee.schema["properties"][parameter])
                if any(_is_limited(callee, one, its) for one, _, its in found if one == passed_as):
                    return True
    return False


def _is_limited_by_a_rule(tool: Tool, name: str) -> bool:
    """Also where the limit is on a value that is worked out from it."""
    settings, needs = tool.settings, tool.dependencies
    limited = {cap.sum for cap in settings.daily_caps} | set(settings.approval.when if settings.approval else ())
    values = [one for key, one in {**settings.bindings, **settings.values}.items() if key in limited]
    always_approved = bool(settings.approval and not settings.approval.when)
    return always_approved or name in limited or ("args", name) in needs.paths([*needs.rules, *values])


def _twins(tools: Sequence[Tool]) -> Iterator[Finding]:
    seen: list[tuple[Tool, set[str], set[str]]] = []
    for tool in tools:
        name = {"get" if word in _LOOKING else word for word in _words(tool.name)}
        said = {"get" if word in _LOOKING else word for word in _words(tool.description)}
        for other, other_name, other_said in seen:
            shared = len(said & other_said) / (len(said | other_said) or 1)
            if shared >= _TWIN_SHARE or (name == other_name and shared >= _TWIN_SHARE / 2):
                yield warning(tool.key, f"is a near-twin of {other.name}; merge them, or say when to use which.")
                break
        seen.append((tool, name, said))


def _size(config: ActiveConfig, tool_set: ToolSet) -> Iterator[Finding]:
    costs = {one.name: estimate_tokens(to_json(one)) for one in tool_set.definitions}
    if not costs:
        return
    total, largest = sum(costs.values()), max(costs, key=costs.__getitem__)
    cost = f"cost about {total:,} tokens on every request ({len(costs)} offered; most: {largest}, {costs[largest]:,})."
    yield ok("The tools' definitions", cost)
    for one in tool_set.definitions:
        if size_of(one.description) + size_of(one.schema) > MAX_SIZE * 1.25:
            advice = "shorten its description, or give it fewer parameters or choices"
            key = tool_set.tools[one.name].key
            yield warning(key, f"costs about {costs[one.name]:,} tokens on every request; {advice}.")
    fix = "narrow them with include or roles"
    staff = {holder for holders in config.roles.values() for holder in holders}
    role_sets = [{role for role, ids in config.roles.items() if one in ids} for one in staff]
    most = max((len(config.tools_for(frozenset(roles), private=True).tools) for roles in role_sets), default=len(costs))
    if most > _MANY_TOOLS:
        risk = "Chat Completions takes 128 at most" if most > 128 else "a model chooses worse among so many"
        yield warning("Too many tools:", f"one person is offered {most}, and {risk}; {fix}.")
    if tool_set.tokens * 2 > (context := config.settings.model.context_tokens):
        yield warning(
            "model.context_tokens", f"is {context:,}, and tools and instructions take {tool_set.tokens:,}; {fix}."
        )
