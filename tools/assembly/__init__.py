"""Joins an action and the common settings into a Tool, refusing what would be unsafe or could never work."""

import re
from collections.abc import Iterator
from graphlib import CycleError
from typing import Any

from jsonschema import Draft202012Validator, SchemaError

from tools.assembly.alternatives import with_every_parameter
from tools.assembly.defaults import choices_of_another_type, value_mistakes, without_bad_defaults
from tools.assembly.definition import across_parameters, with_definition
from tools.assembly.fingerprints import fingerprint, format_4_fingerprint
from tools.assembly.paths import path_mistakes
from tools.assembly.previews import UNSCOPED, lets_strangers_reach_anything
from tools.contract import Action, JsonSchema, Tool, ToolContext
from tools.mistakes import ConfigError, Mistake, mistake, suggestion
from tools.pictures.mistakes import picture_mistakes
from tools.rules import FACTS
from tools.rules.binding import binding
from tools.settings import EVERYONE, WRITE_ONLY, Effect, ToolSettings
from tools.validation import validator_for

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_OURS = ("optional", "source")  # words of a parameter that are not JSON Schema's
_SOURCES = ("any", "known", "person")
_KEYWORDS = {*Draft202012Validator.VALIDATORS, "description", "title", "default", "examples", "deprecated", *_OURS}
_KEYWORDS |= {"then", "else", "minContains", "maxContains", "$defs", "$comment"}


def assemble(name: str, settings: ToolSettings, action: Action, context: ToolContext, *, key: str) -> Tool:
    written, as_written = settings.parameters, settings
    _, settings = with_definition(name, settings, context)
    whole = _whole_schema(settings, action, across_parameters(name, as_written, context))
    if unusable := list(_unusable_names(settings, whole)):
        raise ConfigError(*unusable)
    declared = _without(whole, set(settings.bind))
    schema = without_bad_defaults(declared)
    description = settings.description or action.description
    tool = Tool(
        name=name,
        title=settings.title or _WORD_BREAK.sub(" ", name).capitalize(),
        description=description,
        effect=action.effect or settings.effect or Effect.WRITE,
        schema=schema,
        validator=validator_for(schema),
        settings=settings,
        action=action,
        in_groups=_suits_groups(settings, action) if settings.groups is None else settings.groups,
        fingerprint=fingerprint(settings, schema, action, context),
        older_fingerprints=frozenset({format_4_fingerprint(settings, declared, action, context)}),
        key=key,
    )
    checks = (
        _basics(tool),
        _access(tool, context),
        _names(tool, whole),
        path_mistakes(tool, {}),
        picture_mistakes(tool),
        _approval(tool),
        value_mistakes(declared, written),
    )
    if found := [one for check in checks for one in check]:
        raise ConfigError(*found)
    return tool


def _suits_groups(settings: ToolSettings, action: Action) -> bool:
    """Every member reads the answers, with a role or without."""
    if settings.roles is None:  # for staff: their documents are private, but a sum or the weather is not
        return action.harmless and settings.kind != "documents"
    return action.harmless and EVERYONE in settings.roles


def _whole_schema(settings: ToolSettings, action: Action, across: JsonSchema) -> JsonSchema:
    """The kind's own parameters, refined by the operator's."""
    own = with_every_parameter((action.schema or {}) | across, settings.bind)
    properties: dict[str, Any] = dict(own.get("properties", {}))
    required: list[str] = list(own.get("required", []))
    for name, declared in settings.parameters.items():
        _check_schema(f"parameters.{name}", declared)
        if action.schema is not None and name not in properties:
            raise mistake(f"parameters.{name}", f"is not a parameter of this tool; {suggestion(name, properties)}")
        optional = declared.get("optional", "default" in declared or (name in properties and name not in required))
        properties[name] = properties.get(name, {}) | _closed({k: v for k, v in declared.items() if k not in _OURS})
        required = [other for other in required if other != name] + ([] if optional else [name])
    return own | {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _closed(schema: Any) -> Any:
    """An object whose keys the operator has listed takes no others, at any depth."""
    if not isinstance(schema, dict):
        return schema
    inner = {"items": _closed(schema["items"])} if "items" in schema else {}
    if "properties" in schema:
        inner["properties"] = {name: _closed(one) for name, one in schema["properties"].items()}
        inner["additionalProperties"] = schema.get("additionalProperties", False)
    return schema | inner


def _without(schema: JsonSchema, bound: set[str]) -> JsonSchema:
    return schema | {
        "properties": {name: one for name, one in schema["properties"].items() if name not in bound},
        "required": [name for name in schema["required"] if name not in bound],
    }


def _check_schema(key: str, schema: JsonSchema) -> None:
    # JSON Schema ignores a word it does not know, so `maximun = 500` would set no limit at all.
    for word in schema:
        if word not in _KEYWORDS:
            raise mistake(f"{key}.{word}", f"is not a word of JSON Schema; {suggestion(word, _KEYWORDS)}")
    if isinstance(schema.get("required"), bool) and key.count(".") == 1:
        raise mistake(f"{key}.required", "is not needed; a parameter is required unless it says optional = true.")
    if "source" in schema and (schema["source"] not in _SOURCES or key.count(".") > 1):
        raise mistake(f"{key}.source", 'must be "any", "known" or "person", and stand on the parameter itself.')
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        where = ".".join([key, *map(str, error.absolute_path)])
        if error.absolute_path and error.absolute_path[-1] == "type":
            raise mistake(where, "must be string, number, integer, boolean, array or object.") from None
        raise mistake(where, f"is not valid JSON Schema: {error.message}.") from None
    if isinstance(schema.get("items"), dict):
        _check_schema(f"{key}.items", schema["items"])
    for name, inner in schema.get("properties", {}).items():
        if isinstance(inner, dict):
            _check_schema(f"{key}.properties.{name}", inner)


def _basics(tool: Tool) -> Iterator[Mistake]:
    settings = tool.settings
    if not _TOOL_NAME.fullmatch(tool.name):
        yield Mistake("", "is not a name that models accept; use up to 64 of A-Z, a-z, 0-9, _ and -.")
    if not tool.description:
        yield Mistake("description", "is missing; tell the model what the tool does and when to use it.")
    if settings.effect not in (None, tool.effect):
        yield Mistake("effect", f'is "{settings.effect}", but this tool can only {tool.effect}; remove the line.')
    if tool.effect is Effect.READ:
        for key in WRITE_ONLY:
            if getattr(settings, key):
                yield Mistake(key, "is for writes, and this tool is a read; remove one or the other.")


def unknown_roles(settings: ToolSettings, context: ToolContext) -> Iterator[Mistake]:
    for role in settings.roles or ():
        if role != EVERYONE and role not in context.roles:
            yield Mistake(
                "roles", f'names "{role}", which [roles] lacks; {suggestion(role, {*context.roles, EVERYONE})}'
            )
    if settings.approval and (role := settings.approval.role) not in context.roles:
        yield Mistake("approval.role", f'is "{role}", which [roles] lacks; {suggestion(role, context.roles)}')


def _access(tool: Tool, context: ToolContext) -> Iterator[Mistake]:
    settings = tool.settings
    yield from unknown_roles(settings, context)
    if not tool.readers and lets_strangers_reach_anything(tool, {}):  # readers are checked once all tools are built
        yield Mistake("roles", UNSCOPED)


def _unusable_names(settings: ToolSettings, whole: JsonSchema) -> Iterator[Mistake]:
    """Until these are mended, the tool's expressions cannot be followed."""
    taken = {*FACTS, "item", *whole["properties"].keys() - settings.bind.keys()}
    taken |= {name for name, source in settings.bind.items() if source != name}  # bind.total = "total" is one value
    for table, names in (("lookups", settings.lookups), ("values", settings.values)):
        for name in names:
            if name in taken:
                yield Mistake(f"{table}.{name}", "has a name that already means something in this tool; rename it.")
            elif not _NAME.fullmatch(name):
                yield Mistake(f"{table}.{name}", "is not a name that an expression can use; use A-Z, a-z, 0-9 and _.")
            taken.add(name)
    for name, source in settings.bind.items():
        try:
            binding(source, frozenset([*settings.lookups, *settings.values]))
        except ValueError as problem:
            yield Mistake(f"bind.{name}", str(problem))


def _names(tool: Tool, whole: JsonSchema) -> Iterator[Mistake]:
    """Every name that the tool uses has a value, and every value is used."""
    settings, action = tool.settings, tool.action
    used = {name.split(".")[0] for name in action.reads} if action.schema is None else set(whole["properties"])
    known = {*whole["properties"], *settings.bind}
    for name in sorted(used - known):
        yield Mistake("parameters", f'lacks "{name}", which the tool uses; declare parameters.{name} or bind.{name}.')
    for name, source in settings.bindings.items():
        if "preview" in source.roots and not settings.preview:
            yield Mistake(f"bind.{name}", 'reads the preview, but there is none; add preview = "<a read tool>".')
        elif name not in used:
            yield Mistake(f"bind.{name}", "is never used, so it restricts nothing; use it in the tool or remove it.")
        elif name in settings.parameters or ("args", name) in source.paths:
            yield Mistake(f"bind.{name}", "is also a parameter; a bound value is never the model's, so rename one.")
    try:
        _ = tool.dependencies.rounds
    except CycleError as cycle:
        first, *others = reversed(cycle.args[1])
        fix = "in a filter, write @.name for the element's own field"
        yield Mistake(first, f"needs {', which needs '.join(others)}, so none can come first; {fix}.")


def _approval(tool: Tool) -> Iterator[Mistake]:
    settings = tool.settings
    for name, condition in settings.approval.when.items() if settings.approval else ():
        _check_schema(f"approval.when.{name}", condition)
        parameter = tool.schema["properties"].get(name)
        declared = parameter.get("type") if isinstance(parameter, dict) else None
        yield from choices_of_another_type(f"approval.when.{name}", condition, condition.get("type", declared))
