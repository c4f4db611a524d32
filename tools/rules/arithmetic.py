"""Exact arithmetic on numbers, and on text that spells one. Only a result with endless digits is rounded."""

import operator
from collections.abc import Callable
from decimal import Decimal, Inexact, localcontext
from fractions import Fraction
from typing import Any

from tools.child.plain import float_if_exact
from tools.rules.parsing import Node
from tools.values import as_number

DIGITS = 200
_ENDLESS_DIGITS = 28  # of a result such as 1 / 3
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Amount(Decimal):
    """A number that was worked out. It is no id, so it equals "12.50" as well as 12.5."""


def calculate(node: Node, operand: Callable[[Node], Any]) -> Amount | None:
    """None if an operand is no number, or a divisor is zero."""
    if (result := _fraction(node, operand)) is None:
        return None
    with localcontext(prec=DIGITS) as context:
        context.clear_flags()
        number = Decimal(result.numerator) / result.denominator
        if context.flags[Inexact]:
            context.prec = _ENDLESS_DIGITS
        return Amount(+number)


def _fraction(node: Node, operand: Callable[[Node], Any]) -> Fraction | None:
    """Fractions, so that 10 / 3 * 3 is 10."""
    if node["type"] != "arithmetic":
        number = as_number(operand(node))
        return Fraction(number) if number is not None and len(number.as_tuple().digits) <= DIGITS else None
    left, right = (_fraction(child, operand) for child in node["children"])
    if left is None or right is None or (node["value"] == "/" and not right):
        return None
    result: Fraction = _OPERATORS[node["value"]](left, right)
    return result


def as_json(number: Decimal) -> int | float | Decimal:
    """A Decimal only where a float would lose digits."""
    return int(number) if number == number.to_integral_value() else float_if_exact(Decimal(number))
