"""A model's arguments, checked against the tool's schema. Refusals say what to correct."""

import json
import re
from itertools import islice
from typing import Any

import orjson

from tools.contract import Tool
from tools.errors import Refused

MAX_CHARACTERS = 32_000
MAX_DEPTH = 12
_WHOLE_NUMBERS = range(-(2**63), 2**64)  # orjson silently rounds any other
_MANY_DIGITS = re.compile(r"[0-9]{19}")


def parse_arguments(text: str) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise Refused(f"The arguments are too long; the limit is {MAX_CHARACTERS} characters.")
    try:
        arguments = orjson.loads(text.strip() or "{}")
    except orjson.JSONDecodeError as error:
        raise Refused(f"The arguments are not valid JSON: {error.msg}.") from None
    if not isinstance(arguments, dict):
        raise Refused("The arguments must be a JSON object.")
    if _nests_deeper(arguments, MAX_DEPTH):
        raise Refused(f"The arguments are nested too deeply; the limit is {MAX_DEPTH} levels.")
    if _MANY_DIGITS.search(text):
        json.loads(text, parse_int=_refuse_if_rounded)
    return arguments


def _refuse_if_rounded(digits: str) -> None:
    if len(digits) > 20 or int(digits) not in _WHOLE_NUMBERS:
        raise Refused(f"The number {digits[:40]} has too many digits to be passed on exactly.")


def _nests_deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return depth == 0 or any(
        _nests_deeper(one, depth - 1) for one in (value.values() if type(value) is dict else value)
    )


def checked_arguments(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """With their defaults, in the schema's order."""
    properties: dict[str, Any] = tool.schema["properties"]
    if extra := [name for name in given if name not in properties]:
        known = ", ".join(properties) or "none"
        raise Refused(f"Unknown argument: {', '.join(extra)[:200]}. The arguments of {tool.name} are: {known}.")
    # Models often send null for an optional argument that they mean to leave out.
    given = {name: value for name, value in given.items() if value is not None or _means_null(tool, given, name)}
    if problems := [_explain(error) for error in islice(tool.validator.iter_errors(given), 5)]:
        raise Refused(f"Invalid arguments. {' '.join(problems)}")
    arguments = {}
    for name, schema in properties.items():
        described = schema if isinstance(schema, dict) else {}
        if name in given:
            value = given[name]
            is_whole = type(value) is float and described.get("type") == "integer" and int(value) in _WHOLE_NUMBERS
            arguments[name] = int(value) if is_whole else value
        elif described.get("default") is not None:
            arguments[name] = described["default"]
    return arguments


def _means_null(tool: Tool, given: dict[str, Any], name: str) -> bool:
    errors = tool.validator.iter_errors(given)
    return name in tool.schema["required"] or not any(list(error.path) == [name] for error in errors)


def _explain(error: Any) -> str:
    where = ".".join(map(str, error.absolute_path))
    message = error.message if len(error.message) < 300 else f"{error.message[:100]} … {error.message[-150:]}"
    return f"{where}: {message}." if where else f"{message}."
