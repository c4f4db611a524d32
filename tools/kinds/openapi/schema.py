"""A schema of the spec as the schema of an argument."""

import re
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator

from tools.contract import JsonSchema
from tools.kinds.openapi.spec import Spec
from tools.schemas import Picks, inlined, subschemas, types_of
from tools.values import as_text, from_json

CHOICES = {"anyOf", "allOf"}
_LIMITS = {word for word in Draft202012Validator.VALIDATORS if re.match("min|max|exclusive|multiple", word)}
_KEPT_WORDS = {*Draft202012Validator.VALIDATORS, "description", "examples", "readOnly", "then", "else"}


def schema_of(spec: Spec, given: Any, picked: Picks) -> JsonSchema:
    return never_null(_writable(inlined(given or {}, spec.resolve, _for_a_model, picked)))


def _for_a_model(schema: JsonSchema) -> JsonSchema:
    # The gate would fill in a default, and a PATCH would then overwrite a field that nobody mentioned.
    if (default := schema.get("default")) not in (None, "", [], {}):
        schema["description"] = f"{schema.get('description', '')} Default: {as_text(default)}.".strip()
    if "contentMediaType" in schema and "contentEncoding" not in schema and "json" not in schema["contentMediaType"]:
        schema["format"] = "binary"  # as OpenAPI 3.0 says it
    schema = {
        word: value for word, value in schema.items() if word in _KEPT_WORDS and (value is not None or word == "const")
    }
    for word in schema.keys() & _LIMITS:
        if isinstance(schema[word], str):
            with suppress(ValueError):
                schema[word] = from_json(schema[word])
    for word, kind in (("examples", list), ("required", list), ("description", str)):
        if not isinstance(schema.get(word, kind()), kind):
            del schema[word]
    if "pattern" in schema and not _compiles(schema["pattern"]):
        del schema["pattern"]  # the service still checks it
    if "enum" in schema:
        _type_the_choices(schema)
    if "oneOf" in schema:
        # In real specs they overlap, and the service tells them apart by a discriminator or by what is given.
        if "anyOf" in schema:
            schema["allOf"] = [*schema.get("allOf", ()), {"anyOf": schema["anyOf"]}]
        schema["anyOf"] = schema.pop("oneOf")
    if "properties" in schema:
        schema["properties"] = {str(name): one for name, one in schema["properties"].items()}
    return schema


def _compiles(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except re.error:
        return False
    return not re.fullmatch(r"/.*/[gimu]*", pattern) or "^" not in pattern  # a JavaScript literal would never match


def _type_the_choices(schema: JsonSchema) -> None:
    """Specs write `type: string, enum: [1, 2]` and the like, which no value could match."""
    types, choices = set(types_of(schema)) - {"null"}, schema["enum"]
    if types == {"string"}:
        schema["enum"] = [one if one is None else as_text(one) for one in choices]
    elif types and types <= {"integer", "number", "boolean"}:
        with suppress(ValueError):
            schema["enum"] = [from_json(one) if isinstance(one, str) else one for one in choices]
    elif types == {"array"} and not any(isinstance(one, list) for one in choices):
        schema["items"] = {"enum": schema.pop("enum")} | schema.get("items", {})


def _writable(schema: Any) -> Any:
    """Without the fields that only the service sets. One part of an `allOf` may require what another marks so."""
    for _, one in subschemas(schema):
        if "properties" in one:
            fields = one["properties"].items()
            theirs = {name for name, inner in fields if isinstance(inner, dict) and inner.get("readOnly")}
            one["properties"] = {name: inner for name, inner in fields if name not in theirs}
            if "required" in one:
                one["required"] = [name for name in one["required"] if name not in theirs]
    return schema


def never_null(given: Any) -> JsonSchema:
    """A URL cannot say null."""
    schema = dict(given) if isinstance(given, dict) else {}
    if isinstance(schema.get("type"), list) and (types := [one for one in schema["type"] if one != "null"]):
        schema["type"] = types[0] if len(types) == 1 else types
    if "enum" in schema:
        schema["enum"] = [one for one in schema["enum"] if one is not None]
    return schema


def closed(schema: Any) -> Any:
    """Keys that the spec does not list are refused inside an argument, as they are beside it."""
    if not isinstance(schema, dict) or schema.keys() & CHOICES:
        return schema
    if "items" in schema:
        return schema | {"items": closed(schema["items"])}
    if not schema.get("properties"):
        return schema
    members = {name: closed(one) for name, one in schema["properties"].items()}
    members |= {name: {} for name in schema.get("required", ()) if name not in members}
    return {**schema, "properties": members, "additionalProperties": schema.get("additionalProperties", False)}
