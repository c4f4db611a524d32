"""Stand-ins for parameter names that providers refuse, such as 订单号 and filter[id], and the way back from them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any
from urllib.parse import unquote

from tools.errors import Refused
from tools.schemas import JsonSchema, Unusable, pointed_at, subschemas

_TAKEN_EVERYWHERE = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_SIGNS = {"<=": "lte", ">=": "gte", "!=": "not", "<": "lt", ">": "gt"}
_SIGN = re.compile("|".join(_SIGNS))


def with_signs_as_words(name: str) -> str:
    """DateSent< and DateSent> would otherwise come to the same name."""
    return _SIGN.sub(lambda found: f"_{_SIGNS[found[0]]}_", name)


def stand_ins(schema: JsonSchema) -> dict[str, str]:
    """By the real name. No stand-in is a real name anywhere in the schema."""
    names = dict.fromkeys(name for _, one in subschemas(schema) for name in one.get("properties", ()))
    found: dict[str, str] = {}
    for name in (name for name in names if not _TAKEN_EVERYWHERE.fullmatch(name)):
        from anyascii import anyascii

        stem = re.sub(r"[^A-Za-z0-9]+", "_", anyascii(with_signs_as_words(name))).strip("_")[:60] or "value"
        tries = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        found[name] = next(one for one in tries if one not in names and one not in found.values())
    return found


def rename_properties(schema: JsonSchema) -> None:
    """In place. Each description starts with the real name, which the operator's texts and the gate's refusals use."""
    if not (renamed := stand_ins(schema)):
        return
    for _, one in list(subschemas(schema)):
        if "properties" in one:
            one["properties"] = {
                renamed.get(name, name): _introduced(name, inner) if name in renamed else inner
                for name, inner in one["properties"].items()
            }
        if "required" in one:
            one["required"] = [renamed.get(name, name) for name in one["required"]]
        if isinstance(one.get("$ref"), str):
            one["$ref"] = re.sub(
                "(?<=/properties/)[^/]+", lambda step: renamed.get(unquote(step[0]), step[0]), one["$ref"]
            )


def _introduced(name: str, schema: Any) -> Any:
    if isinstance(schema, dict):
        schema["description"] = f"{name}: {schema['description']}" if schema.get("description") else name
    return schema


def with_real_names(arguments: dict[str, Any], schema: JsonSchema, renamed: dict[str, str]) -> dict[str, Any]:
    """Real names pass unchanged, and so do the keys of an object that lists none. `renamed` is from `stand_ins`."""
    if not renamed:  # early, since `restored` refers to itself, and only the collector frees that
        return arguments
    real = {stand_in: name for name, stand_in in renamed.items()}

    def restored(value: Any, schemas: list[Any]) -> Any:
        forms = [form for one in schemas for form in _forms(one, schema, set())]
        if isinstance(value, list):
            inner = [one for form in forms for one in (form.get("items"), *form.get("prefixItems", ()))]
            return [restored(item, inner) for item in value]
        if not isinstance(value, dict):
            return value
        result = {}
        for key, item in value.items():
            name = real[key] if any(real.get(key) in form.get("properties", ()) for form in forms) else key
            if name in result:
                raise Refused(f"{name} is given twice; give only {renamed[name]}.")
            inner = [form.get("properties", {}).get(name, form.get("additionalProperties")) for form in forms]
            result[name] = restored(item, inner)
        return result

    return dict(restored(arguments, [schema]))


def _forms(schema: Any, root: JsonSchema, seen: set[int]) -> Iterator[JsonSchema]:
    """The schema, and every other that speaks of the same value."""
    if not isinstance(schema, dict) or id(schema) in seen:
        return
    seen.add(id(schema))
    yield schema
    parts = [one for word in ("allOf", "anyOf", "oneOf") for one in schema.get(word, ())]
    parts += [schema.get("then"), schema.get("else")]
    if "$ref" in schema:
        with suppress(Unusable):
            parts.append(pointed_at(root, schema["$ref"]))
    for part in parts:
        yield from _forms(part, root, seen)
