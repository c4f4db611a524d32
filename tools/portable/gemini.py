"""The small part of JSON Schema that Gemini's own API takes. Gateways to it often pass a schema on unchanged."""

from contextlib import suppress
from functools import partial
from typing import Any

from tools.schemas import JsonSchema, Unusable, inlined, pointed_at, types_of
from tools.values import to_json

_KEPT = (
    *("type", "title", "description", "properties", "required", "items", "anyOf", "enum", "format", "pattern"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
_SAID = {
    "exclusiveMinimum": "More than",
    "exclusiveMaximum": "Less than",
    "multipleOf": "A multiple of",
    "default": "Default:",
}
_ONLY_FOR = {"properties": "object", "required": "object", "items": "array"}
_ANYTHING = ("string", "number", "boolean", "object")


def for_gemini(schema: JsonSchema) -> JsonSchema:
    """Takes a portable schema. Limits that Gemini has no keyword for go into the description."""
    with suppress(Unusable):  # a reference that leads nowhere is dropped below
        schema = inlined(schema, partial(pointed_at, schema))
    return _reduced(schema)


def _reduced(given: Any) -> JsonSchema:
    given = dict(given) if isinstance(given, dict) else {}
    if "const" in given:
        given["enum"] = [given["const"]]
    schema = {word: value for word, value in given.items() if word in _KEPT}
    notes = [f"{words} {to_json(given[word])}." for word, words in _SAID.items() if given.get(word) is not None]
    types = [one for one in types_of(given) if one != "null"]
    if choices := [one for one in schema.pop("enum", ()) if one is not None]:
        types = types or list(dict.fromkeys(map(_type_of, choices)))
        if types == ["string"] and all(choices):
            schema["enum"] = choices
        else:
            notes.append(f"One of: {', '.join(map(to_json, choices))}.")
    if schema.get("format", "date-time") != "date-time":
        notes.append(f"Format: {schema.pop('format')}.")
    if notes:
        schema["description"] = " ".join([schema.get("description", ""), *notes]).strip()
    types = types or list(dict.fromkeys(kind for word, kind in _ONLY_FOR.items() if word in schema))
    branches = [one for word in ("anyOf", "oneOf") for one in given.get(word, ()) if isinstance(one, dict)]
    schema.pop("anyOf", None)
    if branches := [one for one in branches if types_of(one) != ["null"]]:
        # Nothing but a description may stand beside anyOf.
        forms = [_reduced(_combined(_unworded(schema), one)) for one in branches]
    else:
        forms = [_of_type(kind, _unworded(schema)) for kind in types or _ANYTHING]
    unique = list({to_json(one): one for form in forms for one in form.get("anyOf", [form])}.values())
    wording = {word: schema[word] for word in ("title", "description") if word in schema}
    return (unique[0] if len(unique) == 1 else {"anyOf": unique}) | wording


def _unworded(schema: JsonSchema) -> JsonSchema:
    return {word: value for word, value in schema.items() if word not in ("title", "description")}


def _combined(shared: JsonSchema, branch: JsonSchema) -> JsonSchema:
    both = shared | branch
    if "properties" in both:
        both["properties"] = branch.get("properties", {}) | shared.get("properties", {})
    if "required" in both:
        both["required"] = list(dict.fromkeys([*shared.get("required", ()), *branch.get("required", ())]))
    return both


def _of_type(kind: str, given: JsonSchema) -> JsonSchema:
    schema = {word: value for word, value in given.items() if _ONLY_FOR.get(word, kind) == kind}
    schema["type"] = kind
    if kind == "array":
        schema["items"] = _reduced(schema.get("items"))
    if "properties" in schema:
        schema["properties"] = {name: _reduced(one) for name, one in schema["properties"].items()}
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name in schema.get("properties", ())]
    return schema


def _type_of(value: Any) -> str:
    names = {str: "string", bool: "boolean", int: "integer", dict: "object", list: "array"}
    return names.get(type(value), "number")
