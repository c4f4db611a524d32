"""Schemas whose parameters stand in alternatives, such as a top-level `anyOf`, and not only in `properties`."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any

from tools.schemas import JsonSchema, Unusable, pointed_at

ACROSS_PARAMETERS = ("anyOf", "oneOf", "allOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas")


def with_every_parameter(schema: JsonSchema, bound: Collection[str]) -> JsonSchema:
    """Lists each parameter under `properties`. An alternative that needs a bound one has it, so no longer needs it."""
    if not schema.keys() & {"$ref", *ACROSS_PARAMETERS}:
        return schema
    root, schema = schema, deepcopy(schema)
    found: dict[str, list[Any]] = {}
    parts = list(_parts(schema, root, frozenset()))
    for part, is_negated in parts[1:]:
        for name, one in () if is_negated else part.get("properties", {}).items():
            if one is not False and one not in found.setdefault(name, []):
                found[name].append(one)
    for part, _ in parts:
        for name in part.get("required", ()):
            found.setdefault(name, [])
        if "required" in part:
            part["required"] = [name for name in part["required"] if name not in bound]
    properties = schema.setdefault("properties", {})
    for name, forms in found.items():
        properties[name] = properties.get(name) or _any_of(forms)
    return schema


def _parts(
    schema: Any, root: JsonSchema, within: frozenset[str], is_negated: bool = False
) -> Iterator[tuple[JsonSchema, bool]]:
    """The schemas that speak of the arguments as a whole. Each one's reference is replaced by its target."""
    if not isinstance(schema, dict):
        return
    while (reference := schema.pop("$ref", None)) and reference not in within:
        within |= {reference}
        with suppress(Unusable):
            target = deepcopy(pointed_at(root, reference))
            if isinstance(target, dict) and not target.keys() & schema.keys() - {"type", "title", "description"}:
                schema.update(target | schema)
            else:
                schema.setdefault("allOf", []).append(target)
    yield schema, is_negated
    inner = [one for word in ("allOf", "anyOf", "oneOf") for one in schema.get(word, ())]
    for one in [*inner, schema.get("then"), schema.get("else"), *schema.get("dependentSchemas", {}).values()]:
        yield from _parts(one, root, within, is_negated)
    for word in ("not", "if"):
        yield from _parts(schema.get(word), root, within, is_negated=True)


def _any_of(forms: list[Any]) -> JsonSchema:
    # The gate fills in a default, which would put one alternative's parameter into a call of another.
    plain = [{word: value for word, value in one.items() if word != "default"} for one in forms if one is not True]
    return deepcopy(plain[0] if len(plain) == 1 else {"anyOf": plain} if plain else {})
