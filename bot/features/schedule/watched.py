"""The value that a watch looks at: reading it through the gate, and comparing it."""

import hashlib
from collections.abc import Mapping
from typing import Any

import orjson

from bot.gate.gate import Gate
from storage.watches import Target
from tools.contract import Tool
from tools.errors import Refused
from tools.settings import Effect
from tools.values import as_number, as_text, to_json


def watchable(tools: Mapping[str, Tool]) -> dict[str, Tool]:
    return {name: one for name, one in tools.items() if one.settings.watchable and one.effect is Effect.READ}


def watchable_tool(gate: Gate, name: str) -> Tool:
    allowed = watchable(gate.tools)
    if name not in allowed:
        raise Refused(f"That cannot be watched. The tools that can: {', '.join(allowed) or 'none'}.")
    return allowed[name]


async def read_value(gate: Gate, name: str, target: Target) -> Any:
    """Taken from the result after `select`, so a watch sees no more than the model would."""
    value = (await gate.read(watchable_tool(gate, name), target.arguments)).value
    for key in filter(None, target.field.replace("[", ".").replace("]", "").split(".")):
        value = _pick(value, key)
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return value


def _pick(value: Any, key: str) -> Any:
    if isinstance(value, list):
        if key.isdecimal():
            return value[int(key)] if int(key) < len(value) else None
        return [_pick(row, key) for row in value]
    if value is None:  # such as a shipment that does not exist yet
        return None
    if not isinstance(value, dict) or key not in value:
        fields = ", ".join(value) if isinstance(value, dict) else ""
        raise Refused(f"The result has no field {key}. Its fields are: {fields[:500] or 'none'}.")
    return value[key]


def digest(value: Any) -> str:
    return hashlib.sha256(to_json(value, orjson.OPT_SORT_KEYS).encode()).hexdigest()


def meets_condition(value: Any, target: Target) -> bool:
    """Of several rows, any one will do."""
    if isinstance(value, list):
        return any(meets_condition(one, target) for one in value)
    number, above, below = as_number(value), as_number(target.above), as_number(target.below)
    if target.equals is not None:
        same_text = as_text(value).strip().casefold() == target.equals.strip().casefold()
        return same_text or (number is not None and number == as_number(target.equals))
    return number is not None and ((above is not None and number > above) or (below is not None and number < below))


def check_comparable(value: Any, target: Target) -> None:
    """Refuses a condition that could never be met."""
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, dict):
            raise Refused(f"A condition needs one field; choose from: {', '.join(one)[:500]}.")
        if target.equals is None and one not in (None, "") and as_number(one) is None:
            raise Refused("That field is not a number; use equals, or no condition.")
