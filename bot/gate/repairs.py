"""Repairs a model's slips that have one safe reading, such as "5" for 5. Anything else is left to be refused."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tools.validation import Validator
from tools.values import as_text, from_json, is_number, to_json

# Not "007", "1e3", "1,000" or "1.000", which is a thousand in many countries.
_NUMBER = re.compile(r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)(?:0|[1-9][0-9]{0,40})(?:\.[0-9]{1,40})?")
_DEEPEST = 50  # far more than an argument may have, and far less than would overflow the stack
_SEPARATOR = re.compile(r"[,;|\n，、；،]")


def without_nulls(value: Any, schema: Any, validator: Validator) -> Any:
    """Models often send null, or "null", for an optional argument that they mean to leave out."""
    if isinstance(value, list) and isinstance(schema, dict):
        return [without_nulls(item, schema.get("items"), validator) for item in value]
    if not (isinstance(value, dict) and isinstance(schema, dict)):
        return value
    kept, properties = {}, schema.get("properties", {})
    for name, inner in value.items():
        if (
            name not in properties
            or name in schema.get("required", ())
            or not _is_left_out(inner, properties[name], validator)
        ):
            kept[name] = without_nulls(inner, properties.get(name), validator)
    return kept


def _is_left_out(value: Any, schema: Any, validator: Validator) -> bool:
    if value == "null":
        return not (isinstance(schema, dict) and value in schema.get("enum", ()))
    return value in (None, "") and not _fits(value, schema, validator)


def repaired(value: Any, schema: Any, validator: Validator) -> Any:
    """`schema` is a part of the validator's. The value comes back unchanged unless exactly one reading fits."""
    if not isinstance(schema, dict) or _fits(value, schema, validator):
        return value
    branches = [one for word in ("anyOf", "oneOf") for one in schema.get(word, ())]
    readings = [*_readings(value, schema, validator), *(repaired(value, one, validator) for one in branches)]
    fitting = {to_json(one): one for one in readings if _fits(one, schema, validator)}
    if len(fitting) == 1:
        return next(iter(fitting.values()))
    # With its good parts repaired, the refusal names only what is really wrong.
    return readings[0] if readings and isinstance(value, dict | list) and type(readings[0]) is type(value) else value


def _fits(value: Any, schema: Any, validator: Validator) -> bool:
    return next(validator.iter_errors(value, schema), None) is None


def _readings(value: Any, schema: dict[str, Any], validator: Validator) -> Iterator[Any]:
    declared = schema.get("type", ())
    types = {declared} if isinstance(declared, str) else set(declared)
    if isinstance(value, dict) and "properties" in schema:
        kept = without_nulls(value, schema, validator)
        yield {name: repaired(inner, schema["properties"].get(name), validator) for name, inner in kept.items()}
    elif isinstance(value, list):
        yield [repaired(item, schema.get("items"), validator) for item in value]
    elif isinstance(value, str) and value.lstrip().startswith(("[", "{")) and types & {"array", "object"}:
        with suppress(ValueError):
            if _depth(inner := from_json(value)) <= _DEEPEST:
                yield repaired(inner, schema, validator)
    elif "array" in types:
        # "a, b" may be one item or two.
        if value not in (None, "", "null") and not (isinstance(value, str) and _SEPARATOR.search(value)):
            yield [repaired(value, schema.get("items"), validator)]
    elif not isinstance(value, dict):
        yield from _scalar_readings(value, schema)


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while containers := [one for one in level if isinstance(one, dict | list)]:
        level = [inner for one in containers for inner in (one.values() if isinstance(one, dict) else one)]
        depth += 1
    return depth


def _scalar_readings(value: Any, schema: dict[str, Any]) -> Iterator[Any]:
    text = as_text(value).strip()
    if choices := schema.get("enum"):
        yield from (one for one in choices if as_text(one).casefold() == text.casefold())
    elif is_number(value):
        yield text
    elif isinstance(value, str) and _NUMBER.fullmatch(text):
        yield from_json(text)
    elif isinstance(value, str) and text.lower() in ("true", "false", "null"):
        yield from_json(text.lower())
