"""`definition = "file.json"`: a tool's name, description and parameters, as OpenAI, MCP or Anthropic write them."""

import json
from functools import partial
from typing import Any, TypeVar

from jsonschema import Draft202012Validator, SchemaError

from tools.assembly.alternatives import ACROSS_PARAMETERS, with_every_parameter
from tools.contract import JsonSchema, ToolContext
from tools.mistakes import mistake
from tools.schemas import Unusable, inlined, pointed_at
from tools.settings import ToolSettings

AnySettings = TypeVar("AnySettings", bound=ToolSettings)
_SCHEMA_KEYS = ("parameters", "inputSchema", "input_schema")


def with_definition(name: str, settings: AnySettings, context: ToolContext) -> tuple[str, AnySettings]:
    """The tool's name, and its settings merged with the file's. Where both say something, the config wins."""
    if settings.definition is None:
        return name, settings
    try:
        definition = _pick(name, _read(settings.definition, context))
        defined, _ = _parameters(definition)
    except Unusable as problem:
        raise mistake("definition", f'is "{settings.definition}", but it {problem}.') from None
    parameters = {key: one for key, one in defined.items() if key not in settings.bind}
    for key, own in settings.parameters.items():
        parameters[key] = parameters.get(key, {}) | ({"optional": True} if "default" in own else {}) | own
    description = settings.description or definition.get("description")
    update = {"definition": None, "description": description, "parameters": parameters}
    return definition.get("name") or name, settings.model_copy(update=update)


def across_parameters(name: str, settings: ToolSettings, context: ToolContext) -> JsonSchema:
    """What the file says of several parameters together, such as "this or that one". Call `with_definition` first."""
    return _parameters(_pick(name, _read(settings.definition, context)))[1] if settings.definition else {}


def _read(file: str, context: ToolContext) -> Any:
    try:
        return json.loads(context.path(file).read_bytes())
    except OSError as error:
        raise Unusable(f"cannot be read ({error.strerror}); paths are relative to the config") from None
    except json.JSONDecodeError as error:
        raise Unusable(f"is not JSON: line {error.lineno}, column {error.colno}: {error.msg}") from None
    except (ValueError, RecursionError):
        raise Unusable("is not JSON; save it as UTF-8") from None


def _pick(name: str, content: Any) -> dict[str, Any]:
    content = content.get("tools", content) if isinstance(content, dict) else content
    entries = content if isinstance(content, list) else [content]
    entries = [entry.get("function", entry) if isinstance(entry, dict) else entry for entry in entries]
    if len(entries) > 1 and not (entries := [e for e in entries if isinstance(e, dict) and e.get("name") == name]):
        raise Unusable(f'holds several tools, and none is named "{name}"; name this table after one of them')
    definition = entries[0] if entries else None
    if not isinstance(definition, dict) or not definition.keys() & {"name", *_SCHEMA_KEYS}:
        raise Unusable('holds no tool; write {"name": …, "description": …, "parameters": …}')
    if not all(isinstance(definition.get(key) or "", str) for key in ("name", "description")):
        raise Unusable("has a name or description that is not text")
    return definition


def _parameters(definition: dict[str, Any]) -> tuple[dict[str, JsonSchema], JsonSchema]:
    """Each parameter, and what holds across them."""
    schema: Any = next((definition[key] for key in _SCHEMA_KEYS if definition.get(key)), {})
    try:
        if _is_plain_map(schema):
            schema = _from_plain_map(schema, definition.get("required"))
        schema = with_every_parameter(inlined(schema, partial(pointed_at, schema)), bound=())
        across = {word: schema[word] for word in ACROSS_PARAMETERS if word in schema}
        if across:
            Draft202012Validator.check_schema(across)
        required = schema.get("required", definition.get("required", []))
        each = {name: one | {"optional": name not in required} for name, one in schema.get("properties", {}).items()}
        return each, across
    except (AttributeError, TypeError, SchemaError):
        raise Unusable('has parameters that are not JSON Schema; write each as {"type": "string"}') from None


def _is_plain_map(schema: JsonSchema) -> bool:
    if schema.get("type") == "object" or "$ref" in schema:
        return False
    if any(isinstance(schema.get(word), list) for word in ("anyOf", "oneOf", "allOf")):
        return False
    members = schema.get("properties")  # which could also be a parameter of that name
    return not (isinstance(members, dict) and all(isinstance(one, dict) for one in members.values()))


def _from_plain_map(given: JsonSchema, required: list[str] | None) -> JsonSchema:
    """Without a `required` list, every parameter is required, as in the config."""
    if isinstance(given.get("required"), list):
        given = dict(given)
        required = given.pop("required")
    properties, needed = {}, []
    for name, written in given.items():
        one = {"type": written} if isinstance(written, str) else dict(written.items())
        usual = name in required if required is not None else "default" not in one and not one.pop("optional", False)
        if one.pop("required") if isinstance(one.get("required"), bool) else usual:
            needed.append(name)
        properties[name] = one
    return {"properties": properties, "required": needed}
