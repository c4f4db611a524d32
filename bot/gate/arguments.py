"""A model's arguments, checked against the tool's schema. Refusals say what to correct."""

import json
from decimal import Decimal
from itertools import islice
from typing import Any

from bot.gate.repairs import repaired, without_nulls
from tools.contract import Tool
from tools.errors import InvalidArguments
from tools.portable.names import with_real_names
from tools.values import exact, from_json

MAX_CHARACTERS = 32_000
MAX_DEPTH = 12
_TOO_DEEP = f"The arguments are nested too deeply; the limit is {MAX_DEPTH} levels."


def parse_arguments(text: str) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise InvalidArguments(f"The arguments are too long; the limit is {MAX_CHARACTERS} characters.")
    try:
        arguments = from_json(text.strip() or "{}")
    except json.JSONDecodeError as error:
        raise InvalidArguments(f"The arguments are not valid JSON: {error.msg}.") from None
    if not isinstance(arguments, dict):
        raise InvalidArguments("The arguments must be a JSON object.")
    if _nests_deeper(arguments, MAX_DEPTH):
        raise InvalidArguments(_TOO_DEEP)
    return arguments


def _nests_deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return depth == 0 or any(
        _nests_deeper(one, depth - 1) for one in (value.values() if type(value) is dict else value)
    )


def as_the_tool_names_them(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """A model is sent stand-ins for the names that providers refuse."""
    return with_real_names(given, tool.schema, tool.validator.stand_ins)


def checked_arguments(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """Repaired, with their defaults, in the schema's order."""
    properties: dict[str, Any] = tool.schema["properties"]
    if not properties and given.get("type") == "object":  # some models repeat the schema of a tool that takes nothing
        given = {}
    given = as_the_tool_names_them(tool, given)
    if extra := [name for name in given if name not in properties]:
        known = ", ".join(tool.validator.stand_ins.get(name, name) for name in properties) or "none"
        raise InvalidArguments(
            f"Unknown argument: {', '.join(extra)[:200]}. The arguments of {tool.name} are: {known}."
        )
    given = without_nulls(given, tool.schema, tool.validator)
    if next(tool.validator.iter_errors(given), None):
        given = repaired(given, tool.schema, tool.validator)
        if _nests_deeper(given, MAX_DEPTH):  # a string of JSON may have hidden it
            raise InvalidArguments(_TOO_DEEP)
        if problems := [_explain(error) for error in islice(tool.validator.iter_errors(given), 5)]:
            raise InvalidArguments(f"Invalid arguments. {' '.join(problems)}")
    arguments = {}
    for name, schema in properties.items():
        described = schema if isinstance(schema, dict) else {}
        if name in given:
            value = given[name]
            is_whole = isinstance(value, float | Decimal) and described.get("type") == "integer"
            arguments[name] = int(exact(value)) if is_whole else value
        elif described.get("default") is not None:
            arguments[name] = described["default"]
    return arguments


def _explain(error: Any) -> str:
    where = ".".join(map(str, error.absolute_path))
    message = error.message if len(error.message) < 600 else f"{error.message[:300]} … {error.message[-150:]}"
    return f"{where}: {message}." if where else f"{message}."
