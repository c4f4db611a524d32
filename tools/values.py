"""Converts between values, JSON and text. A number always keeps its digits."""

import json
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any, Self

import orjson

from tools.child.plain import float_if_exact, plain

_AS_ZEROS = bytes.maketrans(b"123456789.E", b"0000000000e")
_LONGEST_EXPONENT = 1000


class Quantity(str):
    """A table's number as its cell shows it, such as "$12.50". It reads as that text, and calculates as its number."""

    __slots__ = ("is_typed", "number")
    number: Decimal
    is_typed: bool  # the file holds the text, and not a number with a format

    def __new__(cls, text: str, number: Decimal = Decimal(0), is_typed: bool = True) -> Self:
        self = super().__new__(cls, text)
        self.number, self.is_typed = number, is_typed
        return self

    def __lt__(self, other: str) -> bool:
        return self.number < other.number if isinstance(other, Quantity) else super().__lt__(other)

    def __gt__(self, other: str) -> bool:
        return self.number > other.number if isinstance(other, Quantity) else super().__gt__(other)


def from_json(text: str) -> Any:
    """Every number keeps its digits: an int of any length, or a Decimal where a float would change it."""
    value = orjson.loads(text)  # stricter than json, but it rounds long numbers
    digits = text.encode().translate(_AS_ZEROS)
    is_exact = b"0" * 16 not in digits and b"0e-000" not in digits  # a float holds any 15 digits
    return value if is_exact else json.loads(text, parse_float=_fraction)


def json_or_text(text: str) -> Any:
    """Another program's output: parsed if it is a JSON object or list, and otherwise unchanged."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return from_json(text)
        with suppress(ValueError, ArithmeticError, RecursionError):  # Python's programs also write NaN
            return plain(json.loads(text, parse_float=Decimal))
    return text


def _fraction(digits: str) -> float | Decimal:
    try:
        number = Decimal(digits)
    except ArithmeticError:
        number = None
    if number is None or abs(number.adjusted()) > _LONGEST_EXPONENT:
        raise json.JSONDecodeError("a number is out of range", digits, 0)
    return float_if_exact(number)


def to_json(value: Any, option: int = 0) -> str:
    """`option` is orjson's, such as OPT_SORT_KEYS."""
    option |= orjson.OPT_NON_STR_KEYS
    try:
        return orjson.dumps(value, default=_beyond_json, option=option).decode()
    except TypeError:  # orjson takes no int over 64 bits
        return orjson.dumps(_long_as_decimal(value), default=_beyond_json, option=option).decode()


def _long_as_decimal(value: Any, depth: int = 0) -> Any:
    if depth > 255:  # orjson's own limit
        return value
    if isinstance(value, dict):
        return {key: _long_as_decimal(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_long_as_decimal(item, depth + 1) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return _long_as_decimal(asdict(value), depth + 1)
    return Decimal(value) if isinstance(value, int) and abs(value) >= 2**63 else value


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
        return f"{exact(value):f}".removesuffix(".0")
    return to_json(value)


def exact(number: int | float | Decimal) -> int | Decimal:
    """A float as it was written: in binary, 19.99 is neither Decimal("19.99") nor a multiple of 0.01."""
    return Decimal(repr(number)) if isinstance(number, float) else number


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def as_number(value: Any) -> Decimal | None:
    """The exact number that a value spells. Shops often send money as text."""
    if isinstance(value, Quantity):
        return None if "%" in value else value.number  # 15% might be meant as 15 or as 0.15
    if not (is_number(value) or isinstance(value, str)):
        return None
    try:
        number = Decimal(str(value))
    except ArithmeticError:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 100 else None
