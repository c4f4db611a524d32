"""The one JSON Schema validator. Numbers are exact, and no value holds the event loop.

It uses jsonschema's keywords, but replaces those that are inexact or slower than linear. It also replaces jsonschema's
traversal, which is several times slower, has no time limit, and drops replaced keywords at any inner `$schema`.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from operator import ge, gt, le, lt
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError
from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]
from referencing.jsonschema import DRAFT202012

from tools.budget import Budget, TooCostly
from tools.portable.names import stand_ins
from tools.schemas import subschemas
from tools.validation.patterns import matcher
from tools.values import as_text, exact, is_number

Errors = Iterator[ValidationError]
_TYPES = {"string": str, "object": dict, "array": list, "boolean": bool, "null": type(None)}
_OTHER_PROPERTIES = ("additionalProperties", "unevaluatedProperties")
_OTHER_ITEMS = ("items", "unevaluatedItems")
_MOST_DIGITS = 400  # more than any float has
_LONGEST_FORMATTED = 2000
_LISTED_CHOICES = 50
_EXPLAINED_CHOICES = 4


def validator_for(schema: Any) -> "Validator":
    return Validator(schema)


class Validator:
    """Where a check would take too long, it raises TooCostly, which is a Refused."""

    def __init__(self, schema: Any) -> None:
        self.schema = schema
        self.enums: dict[int, frozenset[Hashable]] = {}  # by the id of the schema's list
        for _, one in subschemas(schema):  # compiled now, so that no call waits for it
            for pattern in [one.get("pattern"), *one.get("patternProperties", ())]:
                if isinstance(pattern, str):
                    matcher(pattern)

    @cached_property
    def _resolver(self) -> Any:
        # This registry holds JSON Schema's own schemas, and fetches nothing.
        return REGISTRY.resolver_with_root(DRAFT202012.create_resource(self.schema))

    @cached_property
    def stand_ins(self) -> dict[str, str]:
        """What a model calls the properties whose names providers refuse."""
        return stand_ins(self.schema)

    def iter_errors(self, value: Any, part: Any = None) -> Errors:
        """Against the whole schema, or against a `part` of it."""
        try:
            yield from _Walk(self._resolver, self.enums).descend(value, self.schema if part is None else part)
        except RecursionError:
            raise TooCostly from None

    def is_valid(self, value: Any) -> bool:
        return next(self.iter_errors(value), None) is None


def is_type(value: Any, name: str) -> bool:
    if name in _TYPES:
        return isinstance(value, _TYPES[name])
    if name == "integer" and isinstance(value, float | Decimal):
        return value.is_integer() if isinstance(value, float) else value == value.to_integral_value()
    return is_number(value)


def _formats() -> FormatChecker:
    checker = FormatChecker(())
    checker.checkers = dict(Draft202012Validator.FORMAT_CHECKER.checkers)

    @checker.checks("regex", raises=(re.error, OverflowError, RecursionError, ValueError))
    def _parses(value: Any) -> bool:
        if isinstance(value, str):
            re._parser.parse(value)  # type: ignore[attr-defined]  # compiling one wide class takes milliseconds
        return True

    return checker


_FORMATS = _formats()


@dataclass
class _Walk:
    """One check, with the methods that jsonschema's keywords call."""

    resolver: Any
    enums: dict[int, frozenset[Hashable]]
    budget: Budget = field(default_factory=Budget)
    explains: bool = True  # False where only the verdict matters
    is_type = staticmethod(is_type)

    def descend(self, instance: Any, schema: Any, path: str | int | None = None, schema_path: Any = None) -> Errors:
        self.budget.check()
        if isinstance(schema, bool):
            if not schema:
                yield ValidationError(f"{_shown(instance)} is not allowed", path=() if path is None else (path,))
            return
        walk = self
        if "$id" in schema:
            walk = replace(self, resolver=self.resolver.in_subresource(DRAFT202012.create_resource(schema)))
        for word, setting in schema.items():
            if keyword := _KEYWORDS.get(word):
                for error in keyword(walk, setting, instance, schema):
                    self.budget.check()
                    if path is not None:
                        error.path.appendleft(path)
                    yield error

    def fits(self, value: Any, schema: Any) -> bool:
        walk = replace(self, explains=False) if self.explains else self
        return next(walk.descend(value, schema), None) is None

    def evolve(self, schema: Any) -> "_Part":
        return _Part(partial(self.fits, schema=schema))

    def follow(self, reference: str) -> tuple["_Walk", Any]:
        found = self.resolver.lookup(reference)
        return replace(self, resolver=found.resolver), found.contents

    def matches(self, pattern: str, text: str) -> bool:
        self.budget.check()
        return matcher(pattern)(text)


@dataclass(slots=True)
class _Part:
    is_valid: Callable[[Any], bool]


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "the object" if isinstance(value, dict) else "the list"
    return str(value) if isinstance(value, Decimal) else repr(value)


def _key(value: Any) -> Hashable:
    """Equal for values that are equal in JSON. Numbers become text, whose hashes cannot be made to collide."""
    if isinstance(value, dict):
        return frozenset((name, _key(one)) for name, one in value.items())
    if isinstance(value, list):
        return tuple(map(_key, value))
    if not is_number(value):
        return value if isinstance(value, Hashable) else as_text(value)
    if isinstance(value, int):
        digits = str(value)
        exponent = 0
    else:
        sign, figures, power = Decimal(exact(value)).as_tuple()
        digits, exponent = "-" * sign + "".join(map(str, figures)), int(power) if figures else 0
    return f"{digits.rstrip('0')}e{exponent + len(digits) - len(digits.rstrip('0'))}".encode() if value else b"0"


def _type(walk: _Walk, types: str | list[str], value: Any, _schema: Any) -> Errors:
    if not (is_type(value, types) if isinstance(types, str) else any(is_type(value, one) for one in types)):
        names = repr(types) if isinstance(types, str) else ", ".join(map(repr, types))
        yield ValidationError(f"{_shown(value)} is not of type {names}")


def _enum(walk: _Walk, choices: list[Any], value: Any, _schema: Any) -> Errors:
    if id(choices) not in walk.enums:
        walk.enums[id(choices)] = frozenset(map(_key, choices))
    if _key(value) not in walk.enums[id(choices)]:
        more = " …" if len(choices) > _LISTED_CHOICES else ""
        yield ValidationError(f"{_shown(value)} is not one of {choices[:_LISTED_CHOICES]!r}{more}")


def _const(walk: _Walk, expected: Any, value: Any, _schema: Any) -> Errors:
    if _key(value) != _key(expected):
        yield ValidationError(f"{expected!r} was expected")


def _unique_items(walk: _Walk, wanted: bool, value: Any, _schema: Any) -> Errors:
    if wanted and isinstance(value, list):
        seen = set()
        for index, item in enumerate(value):
            walk.budget.check()
            seen.add(_key(item))
            if len(seen) <= index:
                yield ValidationError(f"the list has non-unique elements; item {index} repeats an earlier one")
                return


def _limit(breaks: Callable[..., bool], problem: str, walk: _Walk, limit: Any, value: Any, _schema: Any) -> Errors:
    if is_number(value) and breaks(exact(value), exact(limit)):
        yield ValidationError(f"{value} is {problem} of {limit}")


def _multiple_of(walk: _Walk, step: Any, value: Any, _schema: Any) -> Errors:
    if is_number(value):
        number = Decimal(exact(value))
        if not number.is_finite() or abs(number.adjusted()) > _MOST_DIGITS or len(str(number)) > _MOST_DIGITS:
            raise TooCostly
        if Fraction(number) % Fraction(exact(step)):
            yield ValidationError(f"{value} is not a multiple of {step}")


def _format(walk: _Walk, name: str, value: Any, _schema: Any) -> Errors:
    is_checked = isinstance(value, str) and name in _FORMATS.checkers
    if is_checked and (len(value) > _LONGEST_FORMATTED or not _FORMATS.conforms(value, name)):
        yield ValidationError(f"{value!r} is not a {name!r}")


def _pattern(walk: _Walk, pattern: str, value: Any, _schema: Any) -> Errors:
    if isinstance(value, str) and not walk.matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(walk: _Walk, patterns: dict[str, Any], value: Any, _schema: Any) -> Errors:
    for pattern, schema in patterns.items() if isinstance(value, dict) else ():
        for name in value:
            if walk.matches(pattern, name):
                yield from walk.descend(value[name], schema, name)


def _unlisted(walk: _Walk, value: dict[str, Any], schema: Any) -> list[str]:
    listed, patterns = schema.get("properties", ()), schema.get("patternProperties", ())
    return [name for name in value if name not in listed and not any(walk.matches(one, name) for one in patterns)]


def _others(walk: _Walk, schema: Any, value: Any, places: Iterable[Any], kind: str) -> Errors:
    if schema is not False:
        for place in places:
            yield from walk.descend(value[place], schema, place)
    elif names := [repr(place) for place in places]:
        verb = "was" if len(names) == 1 else "were"
        yield ValidationError(f"{kind} are not allowed ({', '.join(names)} {verb} unexpected)")


def _additional_properties(walk: _Walk, others: Any, value: Any, schema: Any) -> Errors:
    if isinstance(value, dict):
        for error in _others(walk, others, value, _unlisted(walk, value, schema), "Additional properties"):
            if others is False and schema.get("properties"):  # a shortened definition may not have listed them
                error.message += f"; the keys are: {', '.join(schema['properties'])}"
            yield error


def _unevaluated(kind: type, word: str, noun: str, walk: _Walk, others: Any, value: Any, schema: Any) -> Errors:
    if isinstance(value, kind):
        seen = _evaluated(walk, value, {key: one for key, one in schema.items() if key != word})
        yield from _others(walk, others, value, [one for one in _places(value) if one not in seen], noun)


def _places(value: Any) -> Iterable[Any]:
    return value if isinstance(value, dict) else range(len(value))


def _evaluated(walk: _Walk, value: Any, schema: Any) -> set[Any]:
    """The names or indexes that a schema has a rule for, with those of its parts that apply to the value."""
    walk.budget.check()
    if isinstance(schema, bool):
        return set()
    if schema.keys() & (_OTHER_PROPERTIES if isinstance(value, dict) else _OTHER_ITEMS):
        return set(_places(value))
    parts = [one for word in ("allOf", "anyOf", "oneOf") for one in schema.get(word, ()) if walk.fits(value, one)]
    if "if" in schema:
        branch = ("if", "then") if walk.fits(value, schema["if"]) else ("else",)
        parts += [schema.get(word, True) for word in branch]
    seen: set[Any]
    if isinstance(value, dict):
        seen = value.keys() - _unlisted(walk, value, schema)
        parts += [one for name, one in schema.get("dependentSchemas", {}).items() if name in value]
    else:
        seen = set(range(len(schema.get("prefixItems", ()))))
        if "contains" in schema:
            seen |= {index for index, item in enumerate(value) if walk.fits(item, schema["contains"])}
    for word in schema.keys() & {"$ref", "$dynamicRef"}:
        inner, target = walk.follow(schema[word])
        seen |= _evaluated(inner, value, target)
    return seen.union(*(_evaluated(walk, value, one) for one in parts))


def _reference(walk: _Walk, reference: str, value: Any, _schema: Any) -> Errors:
    inner, target = walk.follow(reference)
    return inner.descend(value, target)


def _any_of(walk: _Walk, choices: list[Any], value: Any, _schema: Any) -> Errors:
    if not any(walk.fits(value, one) for one in choices):
        yield ValidationError(_fits_none(walk, choices, value))


def _fits_none(walk: _Walk, choices: list[Any], value: Any) -> str:
    """Says what each alternative misses, so that the value can be corrected."""
    message = f"{_shown(value)} is not valid under any of the given schemas"
    if not walk.explains:
        return message
    errors = (next(walk.descend(value, one)) for one in choices[:_EXPLAINED_CHOICES])
    reasons = (": ".join(filter(None, [".".join(map(str, one.path)), one.message])) for one in errors)
    return f"{message} ({'; or '.join(dict.fromkeys(reasons))})"


def _one_of(walk: _Walk, choices: list[Any], value: Any, _schema: Any) -> Errors:
    if not (count := sum(walk.fits(value, one) for one in choices)):
        yield ValidationError(_fits_none(walk, choices, value))
    elif count > 1:
        yield ValidationError(f"{_shown(value)} is valid under more than one of the given schemas")


_KEYWORDS: dict[str, Callable[..., Any]] = {
    **Draft202012Validator.VALIDATORS,
    "$dynamicRef": _reference,
    "$ref": _reference,
    "additionalProperties": _additional_properties,
    "anyOf": _any_of,
    "const": _const,
    "enum": _enum,
    "exclusiveMaximum": partial(_limit, ge, "greater than or equal to the maximum"),
    "exclusiveMinimum": partial(_limit, le, "less than or equal to the minimum"),
    "format": _format,
    "maximum": partial(_limit, gt, "greater than the maximum"),
    "minimum": partial(_limit, lt, "less than the minimum"),
    "multipleOf": _multiple_of,
    "oneOf": _one_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "type": _type,
    "unevaluatedItems": partial(_unevaluated, list, "unevaluatedItems", "Unevaluated items"),
    "unevaluatedProperties": partial(_unevaluated, dict, "unevaluatedProperties", "Unevaluated properties"),
    "uniqueItems": _unique_items,
}
