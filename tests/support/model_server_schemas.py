"""Why providers refuse a tool's schema, by their public bug reports."""

import re

# The fields of Gemini's Schema message.
_GEMINI = """type format title description nullable enum maxItems minItems properties required minProperties
    maxProperties minLength maxLength pattern example anyOf propertyOrdering default items minimum maximum"""


def refusals(schema, *, gemini=False):
    for word in ("anyOf", "oneOf", "allOf", "enum", "not"):
        if word in schema:
            yield f"schema must have type 'object' and not have '{word}' at the top level"
    for one in _walk(schema):
        for name in one.get("properties", ()):
            if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name):
                yield f"Property keys should match pattern '^[a-zA-Z0-9_.-]{{1,64}}$': {name}"
        if "array" in one.get("type", ()) and not isinstance(one.get("items"), dict):
            yield "array schema missing items"
        if gemini:
            yield from (f"{reason} at 'tools[0].function_declarations[0].parameters'" for reason in _at_gemini(one))


def _at_gemini(schema):
    for word in schema.keys() - set(_GEMINI.split()):
        yield f'Unknown name "{word}"'
    if not isinstance(schema.get("type"), str) and "anyOf" not in schema:
        yield "type must be one name"
    if not all(isinstance(one, str) and one for one in schema.get("enum", ())):
        yield "Invalid value in enum (TYPE_STRING)"
    if set(schema.get("required", ())) - set(schema.get("properties", ())):
        yield "a required property is not defined"


def _walk(schema):
    if isinstance(schema, dict):
        yield schema
        inner = [one for word in ("properties", "$defs", "definitions") for one in schema.get(word, {}).values()]
        inner += [one for word in ("anyOf", "oneOf", "allOf", "prefixItems") for one in schema.get(word, ())]
        for one in [*inner, schema.get("items"), schema.get("additionalProperties")]:
            yield from _walk(one)
