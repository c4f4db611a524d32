"""`fields`: the arguments that an operator picks from an operation, at any depth."""

from collections.abc import Iterable
from typing import Any

from tools.contract import JsonSchema
from tools.kinds.openapi.schema import CHOICES
from tools.mistakes import mistake, suggestion
from tools.schemas import Picks, types_of


def picks_of(paths: Iterable[str]) -> Picks:
    picks: dict[str, Any] = {}
    for path in paths:
        node = picks
        for name in path.replace("[]", "").split("."):
            node = node.setdefault(name, {})
    return picks


def only_picked(schema: JsonSchema, picks: Picks, path: str = "") -> JsonSchema:
    """What the spec requires stays too. Any other key is refused."""
    known = _names(schema)
    if not known and _is_a_map(schema):
        values = next((one for one in _maps(schema) if isinstance(one, dict)), {})
        wording = {word: schema[word] for word in schema.keys() & {"description"}}
        schema, known = {"type": "object", **wording, "properties": dict.fromkeys(picks, values)}, list(picks)
    for name in picks:
        if name not in known:
            fix = suggestion(name, known) if known else f"{path.rstrip('.')} has no fields."
            raise mistake("fields", f'names "{path}{name}", which the operation lacks; {fix}')
    return _pruned(schema, picks, path)


def _pruned(schema: JsonSchema, picks: Picks, path: str, *, closes: bool = True) -> JsonSchema:
    schema = dict(schema)
    if isinstance(schema.get("items"), dict):
        schema["items"] = _pruned(schema["items"], picks, path)
    has_own = "properties" in schema
    for word in schema.keys() & CHOICES:
        parts = [one for one in schema[word] if isinstance(one, dict)]
        if word == "anyOf":  # the picked fields also say which alternatives are wanted
            with_all = [one for one in parts if picks.keys() <= set(_names(one))]
            parts = with_all or [one for one in parts if picks.keys() & _names(one)] or parts
        pruned = [_pruned(one, picks, path, closes=closes and not has_own and word == "anyOf") for one in parts]
        schema[word] = [one for index, one in enumerate(pruned) if one not in pruned[:index]]
    if has_own:
        schema["properties"] = {
            name: only_picked(one, picks[name], f"{path}{name}.") if picks.get(name) else one
            for name, one in schema["properties"].items()
            if name in picks or name in schema.get("required", ())
        }
        if closes:
            schema["unevaluatedProperties" if schema.keys() & CHOICES else "additionalProperties"] = False
    return schema


def _parts(schema: Any) -> list[JsonSchema]:
    if not isinstance(schema, dict):
        return []
    inner = [schema.get("items"), *(one for word in sorted(CHOICES) for one in schema.get(word, ()))]
    return [schema, *(part for one in inner for part in _parts(one))]


def _names(schema: JsonSchema) -> list[str]:
    return [name for part in _parts(schema) for name in part.get("properties", ())]


def _maps(schema: JsonSchema) -> list[Any]:
    return [part.get("additionalProperties", True) for part in _parts(schema) if "object" in types_of(part)]


def _is_a_map(schema: JsonSchema) -> bool:
    """Such as Stripe's metadata, whose keys are the operator's to name."""
    return "items" not in schema and any(one is not False for one in _maps(schema))
