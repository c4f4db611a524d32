"""Schemas that others wrote, made self-contained and put in JSON Schema 2020-12, which the gate and models read."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from tools.values import as_text

JsonSchema = dict[str, Any]
Picks = Mapping[str, "Picks"]  # fields by name, each with those that are picked inside it
_NONE: Picks = {}
_ABOUT_KEYS = ("properties", "required", "additionalProperties")
_ONE_SCHEMA = ("items", "additionalProperties", "not", "contains", "propertyNames", "if", "then", "else")
_SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas")
_DROPPED = ("$ref", "$defs", "definitions", "$schema", "$id", "nullable", "example", "writeOnly")
_NULL = {"type": "null"}
_MAX_DEPTH = 60
_MAX_NODES = 2000


class Unusable(Exception):
    """Its message completes a sentence that starts with "it", such as "is not JSON"."""


def subschemas(schema: Any, path: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], JsonSchema]]:
    """The schema and each one inside it, with its path. The caller may change each as it comes."""
    if not isinstance(schema, dict):
        return
    yield path, schema
    for word, value in schema.items():
        if word in _ONE_SCHEMA or word in ("unevaluatedItems", "unevaluatedProperties"):
            yield from subschemas(value, (*path, word))
        elif word in _SCHEMA_LISTS and isinstance(value, list):
            for index, inner in enumerate(value):
                yield from subschemas(inner, (*path, word, index))
        elif (word in _SCHEMA_MAPS or word in ("$defs", "definitions")) and isinstance(value, dict):
            for name, inner in value.items():
                yield from subschemas(inner, (*path, word, name))


def types_of(schema: JsonSchema) -> list[str]:
    declared = schema.get("type", [])
    return [declared] if isinstance(declared, str) else list(declared)


def as_declared(values: Mapping[str, Any], bound: Iterable[str], schema: JsonSchema | None) -> dict[str, Any]:
    """Converts bound values, which are never validated, to the type that the schema declares."""
    typed, properties = dict(values), (schema or {}).get("properties", {})
    for name in bound:
        declared = properties.get(name, {})
        kinds = {kind for one in [declared, *declared.get("anyOf", [])] for kind in types_of(one)}
        if (value := values.get(name)) is not None and "string" in kinds:
            typed[name] = as_text(value)
        elif isinstance(value, str) and value.isdecimal() and "integer" in kinds:
            typed[name] = int(value)
    return typed


def pointed_at(document: Any, reference: str) -> Any:
    file, _, pointer = reference.partition("#")
    if file:
        raise Unusable(f'refers to "{reference}", which is in another file')
    for step in pointer.split("/")[1:]:
        name = unquote(step).replace("~1", "/").replace("~0", "~")
        try:
            document = document[int(name) if isinstance(document, list) else name]
        except (LookupError, TypeError, ValueError):
            raise Unusable(f'refers to "#{pointer}", which does not exist') from None
    return document


def inlined(
    schema: Any, resolve: Callable[[str], Any], keep: Callable[[JsonSchema], JsonSchema] = dict, picked: Picks = _NONE
) -> Any:
    """Replaces each $ref with its target. Every resulting schema passes through `keep`, innermost first.

    Entities that refer to each other multiply without end. Then objects are listed only as deep as there is room, and
    deeper ones take any keys. Depth counts afresh from each `picked` field.
    """
    with suppress(_TooLarge):
        return _Inliner(resolve, keep, _MAX_DEPTH, _MAX_NODES).inline(schema, _Place(picked))
    try:
        result = _Inliner(resolve, keep, 1, 10 * _MAX_NODES).inline(schema, _Place(picked))
    except _TooLarge:
        raise Unusable("has parameters too large or too deep for a model") from None
    with suppress(_TooLarge):
        for levels in range(2, _MAX_DEPTH):
            result = _Inliner(resolve, keep, levels, _MAX_NODES).inline(schema, _Place(picked))
    return result


class _TooLarge(Exception):
    pass


class _Place(NamedTuple):
    picked: Picks
    within: tuple[str, ...] = ()  # the references that led here
    level: int = 0  # of objects
    depth: int = 0  # of schemas

    def of_field(self, name: str) -> "_Place":
        if name in self.picked:
            return _Place(self.picked[name], depth=self.depth)
        return _Place(_NONE, self.within, self.level + 1, self.depth)


class _Inliner:
    def __init__(
        self, resolve: Callable[[str], Any], keep: Callable[[JsonSchema], JsonSchema], levels: int, nodes: int
    ) -> None:
        self._resolve = resolve
        self._keep = keep
        self._levels = levels
        self._nodes_left = nodes

    def inline(self, node: Any, place: _Place) -> Any:
        if not isinstance(node, dict):
            return node
        self._nodes_left -= 1
        if self._nodes_left < 0 or place.depth > _MAX_DEPTH:
            raise _TooLarge
        place = place._replace(depth=place.depth + 1)
        schema = {word: value for word, value in node.items() if word not in _DROPPED and not word.startswith("x-")}
        if place.level >= self._levels and "properties" in schema:
            schema = {"type": "object"} | {word: value for word, value in schema.items() if word not in _ABOUT_KEYS}
        self._inline_members(schema, place)
        if isinstance(reference := node.get("$ref"), str):
            # A schema that contains itself is cut where it would repeat.
            target = {} if reference in place.within else self._resolve(reference)
            target = self.inline(target, place._replace(within=(*place.within, reference)))
            if isinstance(target, dict) and "properties" in target.keys() & schema.keys():
                schema["allOf"] = [target, *schema.get("allOf", ())]
            elif isinstance(target, dict):
                schema = target | schema
        if "example" in node:
            schema.setdefault("examples", [node["example"]])
        schema = _lone_choice(_merged(with_exclusive_limits(schema)))
        return self._keep(_or_null(schema) if node.get("nullable") is True else schema)

    def _inline_members(self, schema: JsonSchema, place: _Place) -> None:
        for word, value in schema.items():
            if word in _ONE_SCHEMA:
                schema[word] = self.inline(value, place)
            elif word in _SCHEMA_LISTS and isinstance(value, list):
                schema[word] = [self.inline(inner, place) for inner in value]
            elif word in _SCHEMA_MAPS and isinstance(value, dict):
                schema[word] = {name: self.inline(inner, place.of_field(name)) for name, inner in value.items()}


def with_exclusive_limits(schema: JsonSchema) -> JsonSchema:
    """Draft 4 and OpenAPI 3.0 write `minimum: 0, exclusiveMinimum: true`."""
    for flag, limit in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(flag), bool) and schema.pop(flag) and limit in schema:
            schema[flag] = schema.pop(limit)
    return schema


def _merged(schema: JsonSchema) -> JsonSchema:
    """`allOf` as one schema. A limit that two parts both set stays in an `allOf`, so that both hold."""
    parts = schema.pop("allOf", [])
    for part in (part for part in parts if isinstance(part, dict)):
        for word, value in part.items():
            if word == "properties":
                mine = schema.get(word, {})
                both = {name: _merged({"allOf": [mine[name], value[name]]}) for name in mine if name in value}
                schema[word] = mine | value | both
            elif word == "required":
                schema[word] = list(dict.fromkeys([*schema.get(word, []), *value]))
            elif schema.setdefault(word, value) != value and word not in ("description", "title", "examples"):
                schema["allOf"] = [*schema.get("allOf", []), {word: value}]
    return schema


def _lone_choice(schema: JsonSchema) -> JsonSchema:
    """Pydantic writes an optional value as "this or null"."""
    for word in ("anyOf", "oneOf"):
        choices = schema.get(word)
        if isinstance(choices, list) and len(choices) == 2 and _NULL in choices:
            other = choices[1 - choices.index(_NULL)]
            if isinstance(other, dict) and "type" in other and not other.keys() & {"const", *_SCHEMA_LISTS}:
                del schema[word]
                return _or_null(other | schema)
    return schema


def _or_null(schema: JsonSchema) -> JsonSchema:
    if isinstance(schema.get("type"), str):
        schema["type"] = [schema["type"], "null"]
    if "enum" in schema and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    for word in schema.keys() & {"anyOf", "oneOf"}:
        if _NULL not in schema[word]:
            schema[word] = [*schema[word], dict(_NULL)]
    return schema
