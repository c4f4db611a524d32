"""JSON columns. A number comes back with every digit that it had."""

import json
from dataclasses import asdict
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

import orjson
from pydantic import TypeAdapter

Record = TypeVar("Record")

# Digits become zeros, and whatever may stand before a number becomes a colon. So the digits of an id do not count.
_SHAPES = bytes.maketrans(b"123456789.[,- \t\r\n", b"0" * 10 + b":" * 7)
_LONG_NUMBER = b":" + b"0" * 16  # a float holds any 15 digits


def dump(value: Any) -> str:
    try:
        return orjson.dumps(value).decode()
    except TypeError:  # orjson takes no Decimal, and no int over 64 bits
        return orjson.dumps(_spelled(value)).decode()


def _spelled(value: Any) -> Any:
    match value:
        case dict():
            return {key: _spelled(item) for key, item in value.items()}
        case list() | tuple():
            return [_spelled(item) for item in value]
        case Decimal():
            return orjson.Fragment(f"{value:f}")
    if hasattr(value, "__dataclass_fields__"):
        return _spelled(asdict(value))
    return orjson.Fragment(str(value)) if type(value) is int else value


def load(text: str | None) -> Any:
    if text is None:
        return None
    if _LONG_NUMBER in f":{text}".encode().translate(_SHAPES):
        return json.loads(text, parse_float=_fraction)
    return orjson.loads(text)


def _fraction(digits: str) -> float | Decimal:
    return float(digits) if Decimal(repr(float(digits))) == Decimal(digits) else Decimal(digits)


def load_record(kind: type[Record], text: str) -> Record:
    return as_record(kind, load(text))


def as_record(kind: type[Record], values: object) -> Record:
    """Raises ValueError if they do not fit. A field that is missing takes its default."""
    record: Record = _adapter(kind).validate_python(values)  # type: ignore[arg-type]
    return record


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
