"""What a database, a function or a program returns, as the plain JSON values that rules can read."""

import math
from collections.abc import Iterator, Mapping, MappingView, Sequence
from dataclasses import fields, is_dataclass
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any


def plain(value: Any) -> Any:
    """A number keeps its digits: it stays a Decimal where a float would change it."""
    match value:
        case None | bool():
            return value
        case Enum():
            return plain(value.value)
        case str():
            return value if type(value) is str and value.isascii() else value.encode(errors="replace").decode()
        case int():
            return int(value)
        case float():
            return float(value) if math.isfinite(value) else str(value)
        case Decimal():
            return _exact(Decimal(value))
        case date() | time():
            return value.isoformat()
        case bytes() | bytearray() | memoryview():
            return f"({len(value)} bytes)"
        case Mapping():
            return {str(plain(key)): plain(item) for key, item in value.items()}
        case _ if hasattr(type(value), "model_dump"):  # pydantic's
            return plain(value.model_dump())
        case tuple() if hasattr(value, "_asdict"):
            return plain(value._asdict())
        case set() | frozenset():
            return sorted(map(plain, value), key=str)
        case Sequence() | Iterator() | MappingView():
            return [plain(item) for item in value]  # type: ignore[union-attr]
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return plain(value.tolist() if hasattr(value, "tolist") else str(value))  # NumPy's numbers and arrays


def _exact(number: Decimal) -> Any:
    if not number.is_finite() or abs(number.adjusted()) > 100:
        return str(number)
    return float_if_exact(number) if "." in f"{number:f}" else int(number)


def float_if_exact(number: Decimal) -> float | Decimal:
    return float(number) if Decimal(repr(float(number))) == number else number
