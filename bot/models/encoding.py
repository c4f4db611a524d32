"""JSON and text that survive half of a surrogate pair, which users send and streams split."""

import json
from decimal import Decimal
from typing import Any

import orjson

from tools import values


def to_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        return orjson.dumps(mended(value), option=orjson.OPT_NON_STR_KEYS)


def from_json(data: bytes) -> Any:
    try:
        return values.from_json(data.decode())  # exact, since some servers send arguments as an object
    except ValueError:
        return json.loads(data.decode(errors="replace"))  # keeps a half, whose partner may be in the next event


def mended(value: Any) -> Any:
    """Joins the halves that make a pair, and turns any other into U+FFFD."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, Decimal) or (isinstance(value, int) and abs(value) >= 2**63):  # a bound in a tool's schema
        return orjson.Fragment(str(value))
    if isinstance(value, dict):
        return {mended(key): mended(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mended(item) for item in value]
    return value
