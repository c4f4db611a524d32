"""Converts a JSON Schema of draft 4, 6, 7 or 2019-09 to 2020-12, so that it accepts the same values."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from jsonschema import (
    Draft4Validator,
    Draft6Validator,
    Draft7Validator,
    Draft201909Validator,
    Draft202012Validator,
    SchemaError,
)
from referencing import Registry, Specification
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT4, DRAFT6, DRAFT7, DRAFT201909, DRAFT202012

from tools.schemas import JsonSchema, Unusable, subschemas, with_exclusive_limits

_DIALECTS: dict[str, tuple[Any, Specification[Any]]] = {
    "2020-12": (Draft202012Validator, DRAFT202012),
    "2019-09": (Draft201909Validator, DRAFT201909),
    "draft-07": (Draft7Validator, DRAFT7),
    "draft-06": (Draft6Validator, DRAFT6),
    "draft-04": (Draft4Validator, DRAFT4),
}
_REFERENCES = ("$ref", "$recursiveRef", "$dynamicRef")
_IDENTIFIERS = ("$schema", "$id", "id", "$anchor", "$recursiveAnchor", "$dynamicAnchor")
_KEPT_BESIDE_A_REFERENCE = ("$ref", "title", "description", "default", "examples", "definitions", "$defs")
_HOLD_SCHEMAS = (
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties"),
    *("unevaluatedProperties", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "dependencies", "dependentSchemas", "definitions", "$defs")


def as_2020_12(schema: JsonSchema) -> JsonSchema:
    """A copy without ids or anchors, in which each reference within the schema is a pointer from its root.

    Raises Unusable if the schema is valid in no dialect.
    """
    root: JsonSchema = json.loads(json.dumps(schema))  # unlike deepcopy, this leaves no part in two places
    _list_the_required(root)
    declared = next((name for name in _DIALECTS if name in str(root.get("$schema"))), None)
    specification = _specification(root, declared)
    root.pop("$schema", None)
    resolver = Registry().resolver_with_root(specification.create_resource(root))
    found: dict[int, JsonSchema] = {}
    links = list(_links(root, resolver, specification, found))
    for one in found.values():
        # These drafts ignore what stands beside $ref. Only a schema that names one of them is taken to mean that.
        if "$ref" in one and declared in ("draft-04", "draft-06", "draft-07"):
            for word in one.keys() - _KEPT_BESIDE_A_REFERENCE:
                del one[word]
        _rename_keywords(one)
    pointers = dict(_pointers(root, "#"))
    for one, word, target in links:
        if id(target) not in pointers:  # it is true or false, or stood under an ignored keyword
            name = f"referenced{len(pointers)}"
            root.setdefault("$defs", {})[name] = target
            pointers |= {id(target): f"#/$defs/{name}", **dict(_pointers(target, f"#/$defs/{name}"))}
        if word == "$ref":
            one[word] = pointers[id(target)]
        elif one.pop(word, None):  # within one document, a dynamic reference nearly always has one target
            one.setdefault("allOf", []).append({"$ref": pointers[id(target)]})
    return root


def _list_the_required(root: JsonSchema) -> None:
    """Draft 3 writes `required: true` on the property itself, and so do some servers that name a later one."""
    for _, one in subschemas(root):
        for name, inner in one["properties"].items() if isinstance(one.get("properties"), dict) else ():
            is_marked = isinstance(inner, dict) and isinstance(inner.get("required"), bool) and inner.pop("required")
            if is_marked and isinstance(names := one.setdefault("required", []), list) and name not in names:
                names.append(name)


def _specification(schema: JsonSchema, declared: str | None) -> Specification[Any]:
    """Many schemas name no dialect, or the wrong one, so the newest that fits is taken next."""
    problems = []
    for name in sorted(_DIALECTS, key=lambda name: name != declared):
        validator, specification = _DIALECTS[name]
        try:
            validator.check_schema(schema, format_checker=None)  # it would hold patterns to Python's syntax
        except SchemaError as error:
            problems.append(error.message)
        else:
            return specification
    raise Unusable(f"has a schema that is not valid ({problems[0]})")


def _links(
    schema: Any, resolver: Any, specification: Specification[Any], found: dict[int, JsonSchema]
) -> Iterator[tuple[JsonSchema, str, Any]]:
    """Each reference, as its schema, its keyword and its target. Every schema on the way is put in `found`."""
    if not isinstance(schema, dict) or id(schema) in found:
        return
    found[id(schema)] = schema
    for word, value in schema.items():
        if word in _REFERENCES and isinstance(value, str):
            with suppress(Unresolvable):  # such as one to another file, which stays as it is
                target = resolver.lookup(value)
                yield schema, word, target.contents
                yield from _links(target.contents, target.resolver, specification, found)
        members = [*value.values()] if word in _HOLD_NAMED_SCHEMAS and isinstance(value, dict) else []
        if word in _HOLD_SCHEMAS:
            members = value if isinstance(value, list) else [value]
        for inner in members:
            if isinstance(inner, dict):
                within = resolver.in_subresource(specification.create_resource(inner))
                yield from _links(inner, within, specification, found)


def _rename_keywords(schema: JsonSchema) -> None:
    for word in _IDENTIFIERS:
        schema.pop(word, None)
    further_items = schema.pop("additionalItems", None)
    if isinstance(schema.get("items"), list):
        if places := schema.pop("items"):
            schema["prefixItems"] = places
        if further_items is not None:
            schema["items"] = further_items
    for name, needs in schema.pop("dependencies", {}).items():
        schema.setdefault("dependentRequired" if isinstance(needs, list) else "dependentSchemas", {})[name] = needs
    with_exclusive_limits(schema)


def _pointers(value: Any, pointer: str) -> Iterator[tuple[int, str]]:
    """The place of each object, by its id."""
    if isinstance(value, dict):
        yield id(value), pointer
    for step, inner in (
        value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ())
    ):
        yield from _pointers(inner, f"{pointer}/{quote(str(step).replace('~', '~0').replace('/', '~1'), safe='$')}")
