"""JSON encoding that tolerates lone surrogates. Users send them, and streams split pairs between events."""

import json
from decimal import Decimal
from typing import Any

import orjson

from tools import values


def to_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        return orjson.dumps(encodable(value), option=orjson.OPT_NON_STR_KEYS)


def as_fragment(value: Any) -> orjson.Fragment:
    """Encoded now. As dicts, a long history would hold three times the memory for as long as the model takes."""
    return orjson.Fragment(to_json(value))


def from_json(data: bytes) -> Any:
    try:
        return values.from_json(data.decode())  # exact, since some servers send arguments as an object
    except ValueError:
        return json.loads(data.decode(errors="replace"))  # keeps a lone surrogate: the next event may complete it


def encodable(value: Any) -> Any:
    """A copy that orjson accepts: surrogate pairs joined, lone surrogates as U+FFFD, and big numbers as raw JSON."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, Decimal) or (isinstance(value, int) and abs(value) >= 2**63):  # a bound in a tool's schema
        return orjson.Fragment(str(value))
    if isinstance(value, dict):
        return {encodable(key): encodable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [encodable(item) for item in value]
    return value
