"""The usual type hints, for an interpreter without pydantic. Each gives a JSON Schema and a converter for values."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints
from uuid import UUID

from .plain import plain

Fields = Mapping[str, tuple[Any, Any]]  # each name's hint and default; `...` where it has none
Reading = tuple[dict[str, Any], Callable[[Any], Any]]


class Unfit(ValueError):
    """A value does not fit its hint. The text is for the model."""


def _only(kinds: tuple[type, ...], make: Callable[[Any], Any] = lambda value: value) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        if type(value) not in kinds:
            raise Unfit("Input has the wrong type.")
        return make(value)

    return convert


def _whole(value: Any) -> int:
    if Decimal(value) % 1:
        raise Unfit("Input should be a whole number.")
    return int(value)


_NUMBER = (int, float, Decimal, str)  # a bound value may be text
_SIMPLE: dict[Any, Reading] = {
    Any: ({}, lambda value: value),
    NoneType: ({"type": "null"}, _only((NoneType,))),
    bool: ({"type": "boolean"}, _only((bool,))),
    str: ({"type": "string"}, _only(_NUMBER, str)),
    int: ({"type": "integer"}, _only(_NUMBER, _whole)),
    float: ({"type": "number"}, _only(_NUMBER, float)),
    Decimal: ({"type": "number"}, _only(_NUMBER, lambda value: Decimal(str(value)))),
    UUID: ({"type": "string", "format": "uuid"}, _only((str,), UUID)),
    date: ({"type": "string", "format": "date"}, date.fromisoformat),
    time: ({"type": "string", "format": "time"}, time.fromisoformat),
    datetime: (
        {"type": "string", "format": "date-time"},
        _only((str,), lambda text: datetime.fromisoformat(text.replace("Z", "+00:00"))),
    ),
}


def read_fields(fields: Fields) -> Reading:
    read = {name: _read(hint) for name, (hint, _) in fields.items()}
    required = [name for name, (_, default) in fields.items() if default is ...]
    properties = {name: dict(schema) for name, (schema, _) in read.items()}
    for name, (_, default) in fields.items():
        if isinstance(default, str | int | float | Enum):
            properties[name]["default"] = plain(default)

    def convert(values: Mapping[str, Any]) -> dict[str, Any]:
        converted = {}
        for name in fields.keys() & {*values, *required}:
            try:
                converted[name] = read[name][1](values[name])
            except (ValueError, TypeError, LookupError, ArithmeticError) as error:
                raise Unfit(f"{name}: {error if isinstance(error, ValueError) else 'Input is not valid.'}") from None
        return converted

    return {"type": "object", "properties": properties, "required": required}, convert


def _read(hint: Any) -> Reading:
    origin: Any = get_origin(hint) or hint
    inner = get_args(hint)
    if origin in _SIMPLE:
        return _SIMPLE[origin]
    if origin is Literal or (isinstance(origin, type) and issubclass(origin, Enum)):
        choices = {plain(choice): choice for choice in (inner if origin is Literal else list(hint))}
        return {"enum": list(choices)}, choices.__getitem__
    if origin in (Union, UnionType):
        return {"anyOf": [_read(one)[0] for one in inner]}, lambda value: _first_fit(inner, value)
    if origin in (list, set, frozenset):
        schema, convert = _read(inner[0] if inner else Any)
        return {"type": "array", "items": schema}, _only((list,), lambda items: origin(map(convert, items)))
    if origin is dict and inner[:1] in ((), (str,)):
        schema, convert = _read(inner[1] if inner else Any)
        each = _only((dict,), lambda items: {key: convert(item) for key, item in items.items()})
        return {"type": "object", "additionalProperties": schema or True}, each
    if isinstance(origin, type) and is_dataclass(origin):
        hints, parameters = get_type_hints(origin, include_extras=True), inspect.signature(origin).parameters
        schema, convert = read_fields({name: (hints[name], default_of(one)) for name, one in parameters.items()})
        return schema, _only((dict,), lambda values: origin(**convert(values)))
    raise TypeError(f"{hint} needs pydantic 2 in that Python")


def _first_fit(hints: tuple[Any, ...], value: Any) -> Any:
    for hint in sorted(hints, key=lambda hint: (hint is not type(value), hint is str)):
        with suppress(ValueError, TypeError, LookupError, ArithmeticError):
            return _read(hint)[1](value)
    raise Unfit("Input fits none of its types.")


def default_of(parameter: inspect.Parameter) -> Any:
    return ... if parameter.default is parameter.empty else parameter.default
