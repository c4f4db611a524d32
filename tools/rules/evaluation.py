"""Evaluates JMESPath as the standard says, with exact numbers and arithmetic."""

import operator
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from jmespath.functions import Functions, signature
from jmespath.visitor import Options, TreeInterpreter

from tools.child.plain import float_if_exact
from tools.rules.arithmetic import DIGITS, as_json, calculate
from tools.rules.parsing import Node
from tools.values import Quantity, as_number, exact, is_number, to_json

OF_NUMBERS = ("sum", "avg", "abs", "ceil", "floor", "round")  # these also take numbers that were sent as text
_EXACT = ("Decimal", "Amount")
COMPARISONS = {name: getattr(operator, name.replace("te", "e")) for name in ("eq", "ne", "lt", "lte", "gt", "gte")}


def _alike(numbers: list[Any]) -> list[Any]:
    """Python cannot add a float to a Decimal, and compares them in binary."""
    if any(isinstance(one, Decimal) for one in numbers):
        return [exact(one) for one in numbers]
    return numbers


def _simplest(number: Any) -> Any:
    """A Decimal only where a float would lose digits."""
    return float_if_exact(Decimal(number)) if isinstance(number, Decimal) else number


def _spelled(value: Any) -> Any:
    """The number that a text spells. Anything else stays as it is."""
    return number if isinstance(value, str) and (number := as_number(value)) is not None else value


class _Functions(Functions):
    """JMESPath's own, with exact numbers, and `round`."""

    def call_function(self, function_name: str, resolved_args: Any) -> Any:
        if function_name in OF_NUMBERS:
            resolved_args = [list(map(_spelled, one)) if type(one) is list else _spelled(one) for one in resolved_args]
        return super().call_function(function_name, resolved_args)

    def _get_allowed_pytypes(self, types: Any) -> Any:
        allowed, inside = super()._get_allowed_pytypes(types)  # type: ignore[misc]
        return _with_own_types(allowed), [_with_own_types(one) for one in inside]

    def _convert_to_jmespath_type(self, name: str) -> Any:
        name = "str" if name == Quantity.__name__ else name
        return "number" if name in _EXACT else super()._convert_to_jmespath_type(name)  # type: ignore[misc]

    @signature({"types": ["array-number"]})
    def _func_sum(self, numbers: list[Any]) -> Any:
        with localcontext(prec=DIGITS):
            return _simplest(sum(map(exact, numbers)))

    @signature({"types": ["array-number"]})
    def _func_avg(self, numbers: list[Any]) -> Any:
        return _simplest(Decimal(sum(map(exact, numbers))) / len(numbers)) if numbers else None

    @signature({"types": ["number"]}, {"types": ["number"]})
    def _func_round(self, number: Any, places: Any) -> Any:
        with localcontext(prec=DIGITS):
            return as_json(Decimal(exact(number)).quantize(Decimal(1).scaleb(-int(places)), ROUND_HALF_UP))

    @signature({"types": []})
    def _func_to_number(self, value: Any) -> Any:
        if is_number(value):
            return value
        number = value.number if isinstance(value, Quantity) else as_number(value)
        return int(number) if number is not None and number.as_tuple().exponent == 0 else _simplest(number)

    @signature({"types": []})
    def _func_to_string(self, value: Any) -> str:
        return value if isinstance(value, str) else to_json(value)

    @signature({"types": []})
    def _func_type(self, value: Any) -> Any:
        return "number" if is_number(value) else super()._func_type(value)  # type: ignore[misc]


def _with_own_types(names: Sequence[str]) -> Sequence[str]:
    return [*names, *(_EXACT if "float" in names else ()), *([Quantity.__name__] if "str" in names else ())]


def as_compared(left: Any, right: Any) -> list[Any]:
    """A table's "$12.50" compares as its number with a number, and as text with other text."""
    if isinstance(left, Quantity) or isinstance(right, Quantity):
        numbers = [as_number(left), as_number(right)]
        return [left, right] if None in numbers else numbers
    return [left, right]


FUNCTIONS = _Functions()


class Standard(TreeInterpreter):
    def __init__(self, arguments: Mapping[str, Any] | None) -> None:
        super().__init__(Options(custom_functions=FUNCTIONS))
        self._arguments = arguments

    def visit_args(self, node: Node, value: Any) -> Any:
        """A result's own field of that name comes first."""
        return value["args"] if isinstance(value, dict) and "args" in value else self._arguments

    def visit_arithmetic(self, node: Node, value: Any) -> Any:
        amount = calculate(node, lambda operand: self.visit(operand, value))
        return None if amount is None else as_json(amount)

    visit_fact = visit_name = TreeInterpreter.visit_field

    def visit_comparator(self, node: Node, value: Any) -> Any:
        left, right = _alike(as_compared(*(self.visit(child, value) for child in node["children"])))
        compare = COMPARISONS[node["value"]]
        if (is_number(left) and is_number(right)) or (isinstance(left, str) and isinstance(right, str)):
            return compare(left, right)
        if node["value"] in ("eq", "ne"):
            return compare(left == right and isinstance(left, bool) == isinstance(right, bool), True)
        return None

    def visit_not_expression(self, node: Node, value: Any) -> bool:
        return is_false(self.visit(node["children"][0], value))


def is_false(value: Any) -> bool:
    return value is None or value is False or value in ("", [], {})
