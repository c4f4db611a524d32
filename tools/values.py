"""Arguments and results as text, the same way everywhere."""

from datetime import timedelta
from decimal import Decimal
from typing import Any

import orjson


def to_json(value: Any) -> str:
    return orjson.dumps(value, default=_beyond_json, option=orjson.OPT_NON_STR_KEYS).decode()


def _beyond_json(value: Any) -> Any:
    if isinstance(value, Decimal):
        return orjson.Fragment(f"{value:f}") if value.is_finite() else None
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, bytes | memoryview):
        return f"({len(value)} bytes)"
    if isinstance(value, timedelta):
        return str(value)
    raise TypeError(f"{type(value).__name__} is not JSON")


def as_text(value: Any) -> str:
    """One value as a person or a URL would spell it: no quotes, no exponent, 2.0 as 2."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return f"{Decimal(repr(value)):f}".removesuffix(".0")
    return to_json(value)


def as_number(value: Any) -> Decimal | None:
    """The exact number that a value spells. Shops often send money as text."""
    if isinstance(value, bool) or not isinstance(value, int | float | str | Decimal):
        return None
    try:
        number = Decimal(str(value))
    except ArithmeticError:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 100 else None
