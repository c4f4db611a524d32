"""A tool's schema as a model is sent it. One schema that a provider refuses fails every request that offers it.

The gate still checks the full schema, so whatever is left out here is still enforced.
"""

from copy import deepcopy
from typing import Any

from tools.portable.names import rename_properties
from tools.schemas import JsonSchema, subschemas, types_of
from tools.values import as_text

_NOT_AT_THE_TOP = ("anyOf", "oneOf", "allOf", "not", "enum", "const", "if", "then", "else", "dependentSchemas")


def portable(schema: JsonSchema) -> JsonSchema:
    """Equal to `schema` unless OpenAI or Anthropic would refuse it. For Gemini's further limits, see `gemini`."""
    schema = deepcopy(schema)
    rename_properties(schema)
    _describe_alternatives(schema)
    for _, one in subschemas(schema):
        if "array" in types_of(one) and not isinstance(one.get("items"), dict):
            one["items"] = {}
        for name, inner in list(one.get("properties", {}).items()):
            if inner is True:
                one["properties"][name] = {}
            elif inner is False:
                del one["properties"][name]
    return schema


def _describe_alternatives(schema: JsonSchema) -> None:
    """The parameters of each alternative are already among `properties`, so only their combinations are left to say."""
    notes = [schema.get("description", "")]
    for part in [schema, *(one for one in schema.get("allOf", ()) if isinstance(one, dict))]:
        needed = list(part.get("required", ()))
        for word in ("anyOf", "oneOf"):
            if choices := [one for one in part.get(word, ()) if isinstance(one, dict)]:
                each = [one.get("required", ()) for one in choices]
                needed += [name for name in each[0] if all(name in others for others in each)]
                ways = dict.fromkeys(_needs(one) for one in choices)
                if len(ways) > 1 and all(ways):
                    notes.append(f"Needs one of: {'; '.join(ways)}.")
        if more := [name for name in dict.fromkeys(needed) if name not in schema.get("required", ())]:
            schema["required"] = [*schema.get("required", ()), *more]
    for word in _NOT_AT_THE_TOP:
        schema.pop(word, None)
    if notes[1:]:
        schema["description"] = " ".join(notes).strip()


def _needs(choice: JsonSchema) -> str:
    properties = choice.get("properties", {})
    return " and ".join(name + _only_value(properties.get(name)) for name in choice.get("required", ()))


def _only_value(schema: Any) -> str:
    values = schema.get("enum", [schema["const"]] if "const" in schema else []) if isinstance(schema, dict) else []
    return f"={as_text(values[0])}" if len(values) == 1 else ""
