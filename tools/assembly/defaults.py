"""Values inside a schema that the schema itself refuses: a default, or a choice of the wrong type."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from referencing.exceptions import Unresolvable

from tools.budget import TooCostly
from tools.contract import JsonSchema
from tools.mistakes import Mistake
from tools.schemas import subschemas
from tools.validation import Validator, is_type, validator_for
from tools.values import to_json


def without_bad_defaults(schema: JsonSchema) -> JsonSchema:
    """An operator cannot mend what a spec or a server says, so such a default is just not used."""
    schema = deepcopy(schema)
    validator = validator_for(schema)
    for _, one in subschemas(schema):
        if _refusal_of_default(validator, one):
            del one["default"]
    return schema


def value_mistakes(schema: JsonSchema, written: dict[str, JsonSchema]) -> Iterator[Mistake]:
    """Bad defaults and choices in `written`, the parameters that the operator wrote in the config."""
    own = dict(subschemas({"properties": written}))
    validator = validator_for(schema)
    for path, one in subschemas(schema):
        words, key = own.get(path, {}), ".".join(["parameters", *map(str, path[1:])])
        if "default" in words and (refusal := _refusal_of_default(validator, one)):
            yield Mistake(f"{key}.default", f"is refused by its own parameter: {refusal}; change one or the other.")
        if words.keys() & {"type", "enum", "const"}:
            yield from choices_of_another_type(key, one, one.get("type"))


def choices_of_another_type(key: str, schema: Any, declared: str | list[str] | None) -> Iterator[Mistake]:
    if not declared or not isinstance(schema, dict):
        return
    types = [declared] if isinstance(declared, str) else declared
    for word, choices in (("enum", schema.get("enum", ())), ("const", [schema.get("const")])):
        if wrong := [one for one in choices if one is not None and not any(is_type(one, name) for name in types)]:
            problem = f"has {to_json(wrong[0])}, which is not of type {' or '.join(types)}, so it can never match"
            yield Mistake(f"{key}.{word}", f"{problem}; change one or the other.")
    for word in ("allOf", "anyOf", "oneOf"):
        for index, one in enumerate(schema.get(word, ())):
            yield from choices_of_another_type(f"{key}.{word}.{index}", one, declared)
    yield from choices_of_another_type(f"{key}.not", schema.get("not"), declared)


def _refusal_of_default(validator: Validator, part: JsonSchema) -> str | None:
    if "default" not in part:
        return None
    try:
        return next((error.message for error in validator.iter_errors(part["default"], part)), None)
    except TooCostly:
        return "it takes too long to check"
    except Unresolvable:
        return "its $ref leads nowhere"
