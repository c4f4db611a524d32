"""Evaluates JMESPath as a condition that fails closed.

Whatever is worked out from a missing value is unknown, and only what is certainly true passes. So taking a value away
never turns a refusal into a pass. The one way to ask for a missing value is to compare it with null.
An object that is read whole, as by `keys` or `*`, is a collection like a list: it holds the entries that it has.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from tools.budget import Budget
from tools.rules.arithmetic import Amount, as_json, calculate
from tools.rules.evaluation import COMPARISONS, FUNCTIONS, OF_NUMBERS, as_compared, is_false
from tools.rules.parsing import Node
from tools.values import Quantity, as_number, as_text, exact, is_number


@dataclass(frozen=True, slots=True)
class _Unknown:
    """A value that depends on a missing one. The fields hold whatever is still known about it."""

    truth: bool | None = None  # of `missing || true`, and of `missing && false`
    some: Sequence[Any] | None = None  # it is a list of these, and perhaps more
    at_least: int | None = None  # it is the length of such a list


_UNKNOWN = _Unknown()


def truth(value: Any) -> bool | None:
    if isinstance(value, _Unknown):
        return value.truth
    # An empty object may be one whose values are all missing.
    if value is None or value == {}:
        return None
    return not is_false(value) and value != 0  # JMESPath takes 0 for true, but it is false in SQLite and MariaDB


def _is_missing(value: Any) -> bool:
    return value is None or isinstance(value, _Unknown)


def _elements(value: Any) -> tuple[Sequence[Any], bool]:
    """The known elements of a list, and whether it has no others."""
    if isinstance(value, list):
        return value, True
    return (value.some or () if isinstance(value, _Unknown) else ()), False


def _listed(found: list[Any], is_whole: bool) -> Any:
    return found if is_whole else _Unknown(truth=True if found else None, some=found)


class FailClosed(TreeInterpreter):
    """One evaluation. None is a value that is absent; _Unknown is one worked out from such a value."""

    def __init__(self, facts: Mapping[str, Any], names: Collection[str], budget: Budget) -> None:
        """`names` are the facts that a filter can read, beside args, user, preview and result."""
        super().__init__()
        self._facts, self._names, self._budget = facts, names, budget

    def visit_fact(self, node: Node, value: Any) -> Any:
        return self._facts.get(node["value"])

    visit_args = visit_fact

    def visit_name(self, node: Node, value: Any) -> Any:
        return self._facts.get(node["value"]) if node["value"] in self._names else self.visit_field(node, value)

    def visit_arithmetic(self, node: Node, value: Any) -> Any:
        self._budget.check()
        amount = calculate(node, lambda operand: self.visit(operand, value))
        return _UNKNOWN if amount is None else amount

    def visit_field(self, node: Node, value: Any) -> Any:
        return _UNKNOWN if isinstance(value, _Unknown) else super().visit_field(node, value)

    def visit_index(self, node: Node, value: Any) -> Any:
        return _UNKNOWN if isinstance(value, _Unknown) else super().visit_index(node, value)

    def visit_slice(self, node: Node, value: Any) -> Any:
        return value[slice(*node["children"])] if isinstance(value, list) and node["children"][2] != 0 else _UNKNOWN

    def visit_flatten(self, node: Node, value: Any) -> Any:
        self._budget.check()
        elements, is_whole = _elements(self.visit(node["children"][0], value))
        flat: list[Any] = []
        for element in elements:
            inner, is_all = _elements(element) if _is_missing(element) or type(element) is list else ([element], True)
            flat += inner
            is_whole &= is_all
        return _listed(flat, is_whole)

    def visit_projection(self, node: Node, value: Any) -> Any:
        return self._project(self.visit(node["children"][0], value), *node["children"][1:])

    visit_filter_projection = visit_projection

    def visit_value_projection(self, node: Node, value: Any) -> Any:
        table = self.visit(node["children"][0], value)
        return self._project(list(table.values()), node["children"][1]) if isinstance(table, dict) else _UNKNOWN

    def _project(self, source: Any, part: Node, condition: Node = None) -> Any:
        elements, is_whole = _elements(source)
        found = []
        for element in elements:
            self._budget.check()
            if (is_wanted := self._is_wanted(condition, element) if condition else True) is False:
                continue
            one = self.visit(part, element) if is_wanted else None
            if one is None or (isinstance(one, _Unknown) and not one.some):
                is_whole = False
            else:
                found.append(one)
        return _listed(found, is_whole)

    def _is_wanted(self, condition: Node, element: Any) -> bool | None:
        return truth(self.visit(condition, element))

    def visit_multi_select_list(self, node: Node, value: Any) -> Any:
        return _UNKNOWN if _is_missing(value) else super().visit_multi_select_list(node, value)

    def visit_multi_select_dict(self, node: Node, value: Any) -> Any:
        return _UNKNOWN if _is_missing(value) else super().visit_multi_select_dict(node, value)

    def visit_not_expression(self, node: Node, value: Any) -> Any:
        inner = truth(self.visit(node["children"][0], value))
        return _UNKNOWN if inner is None else not inner

    def visit_or_expression(self, node: Node, value: Any) -> Any:
        return self._either(node, value, decisive=True)

    def visit_and_expression(self, node: Node, value: Any) -> Any:
        return self._either(node, value, decisive=False)

    def _either(self, node: Node, value: Any, *, decisive: bool) -> Any:
        left = self.visit(node["children"][0], value)
        if (left_truth := truth(left)) is decisive:
            return left
        right = self.visit(node["children"][1], value)
        if decisive and is_number(left) and is_number(right) and right:
            return _Unknown(truth=True)  # `0 || 5` holds, but as a value it would be sent as 0
        if left_truth is not None:
            return right
        return _Unknown(truth=decisive) if truth(right) is decisive else _UNKNOWN

    def visit_comparator(self, node: Node, value: Any) -> Any:
        self._budget.check()
        left, right = (self.visit(child, value) for child in node["children"])
        compare, is_equality = COMPARISONS[node["value"]], node["value"] in ("eq", "ne")
        literals = [child["value"] for child in node["children"] if child["type"] == "literal"]
        if is_equality and None in literals:
            other = left if right is None else right
            return _UNKNOWN if isinstance(other, _Unknown) else compare(other is None, True)
        if is_equality and bool in map(type, literals):
            left, right = (bool(one) if is_number(one) and one in (0, 1) else one for one in (left, right))
        if isinstance(left, _Unknown) or isinstance(right, _Unknown):
            outcomes = {self._compared(node, *pair) for pair in _possibilities(left, right)}
            return outcomes.pop() if len(outcomes) == 1 else _UNKNOWN
        return self._compared(node, left, right)

    def _compared(self, node: Node, left: Any, right: Any) -> Any:
        compare = COMPARISONS[node["value"]]
        if node["value"] in ("eq", "ne"):
            return _UNKNOWN if (same := self._same(left, right)) is None else compare(same, True)
        if None not in (numbers := (_number(left), _number(right))):
            return compare(*numbers)
        if isinstance(left, Quantity) or isinstance(right, Quantity):
            return _UNKNOWN
        return compare(left, right) if isinstance(left, str) and isinstance(right, str) else _UNKNOWN

    def _same(self, left: Any, right: Any) -> bool | None:
        left, right = as_compared(left, right)
        if type(left) is type(right) and isinstance(left, str | int):
            return bool(left == right)
        if _is_missing(left) or _is_missing(right):
            return None
        if isinstance(left, list) and isinstance(right, list):
            return len(left) == len(right) and self._all_same(zip(left, right, strict=True))
        if isinstance(left, dict) and isinstance(right, dict) and left and right:
            return self._all_same((left.get(name), right.get(name)) for name in left.keys() | right.keys())
        if isinstance(left, list | dict) or isinstance(right, list | dict):
            return bool(left == right)
        if isinstance(left, Amount) or isinstance(right, Amount):
            return None if None in (numbers := (_number(left), _number(right))) else bool(numbers[0] == numbers[1])
        if isinstance(left, str) != isinstance(right, str):
            return as_text(left) == as_text(right)
        return exact(left) == exact(right) and isinstance(left, bool) == isinstance(right, bool)

    def _all_same(self, pairs: Iterable[tuple[Any, Any]]) -> bool | None:
        outcome: bool | None = True
        for pair in pairs:
            self._budget.check()
            if (same := self._same(*pair)) is False:
                return False
            outcome = outcome and same
        return outcome

    def visit_function_expression(self, node: Node, value: Any) -> Any:
        self._budget.check()
        name, arguments = node["value"], [self.visit(child, value) for child in node["children"]]
        first = arguments[0]
        is_partial = isinstance(first, _Unknown) and first.some is not None
        if name == "length" and is_partial:
            return _Unknown(truth=True if first.some else None, at_least=len(first.some))
        if name == "contains" and (is_partial or isinstance(first, list)):
            return self._contains(first, arguments[1])
        if name == "not_null":  # no later argument may stand in for a missing one
            return _UNKNOWN if first is None and any(one is not None for one in arguments) else first
        if any(map(_is_missing, arguments)) or (name == "to_string" and self._same(first, first) is None):
            return _UNKNOWN
        try:
            found = FUNCTIONS.call_function(name, arguments)
        except (JMESPathError, ArithmeticError, TypeError, ValueError):
            return _UNKNOWN
        if name in OF_NUMBERS and found is not None:
            return Amount(exact(found))
        # In merge, a key that the last object lacks is unknown, whatever the earlier objects say.
        return {key: arguments[-1].get(key, _UNKNOWN) for key in found} if name == "merge" else found

    def _contains(self, source: Any, wanted: Any) -> Any:
        if _is_missing(wanted):
            return _UNKNOWN
        elements, is_whole = _elements(source)
        for element in elements:
            self._budget.check()
            if same := self._same(element, wanted):
                return True
            is_whole &= same is not None
        return False if is_whole else _UNKNOWN


class WithFallbacks(FailClosed):
    """For a value that is sent or shown. Here `||` and `not_null` may put something in the place of an absent one."""

    _is_in_filter = False  # where 0 is a no. Elsewhere it is an amount, for which nothing stands in

    def _is_wanted(self, condition: Node, element: Any) -> bool | None:
        outer, self._is_in_filter = self._is_in_filter, True
        is_wanted = super()._is_wanted(condition, element)
        self._is_in_filter = outer
        return is_wanted

    def visit_or_expression(self, node: Node, value: Any) -> Any:
        left = self.visit(node["children"][0], value)
        if isinstance(left, _Unknown) or (self._is_in_filter and is_number(left) and not left):
            return super().visit_or_expression(node, value)
        return self.visit(node["children"][1], value) if is_false(left) else left

    def visit_function_expression(self, node: Node, value: Any) -> Any:
        if node["value"] != "not_null":
            return super().visit_function_expression(node, value)
        return next((one for child in node["children"] if (one := self.visit(child, value)) is not None), None)


def known(value: Any) -> Any:
    """The outcome of an evaluation as plain JSON, or None if any part of it is unknown."""
    try:
        return _plain(value)
    except LookupError:
        return None


def _plain(part: Any) -> Any:
    if isinstance(part, _Unknown):
        raise LookupError
    if isinstance(part, dict):
        return {name: _plain(one) for name, one in part.items()}
    if isinstance(part, list):
        return [_plain(one) for one in part]
    if isinstance(part, Quantity):
        number = None if part.is_typed else as_number(part)  # what is sent is what the file holds
        return str(part) if number is None else as_json(number)
    return as_json(part) if isinstance(part, Amount) else part


def _number(value: Any) -> Any:
    return exact(value) if is_number(value) else as_number(value)


def _possibilities(left: Any, right: Any) -> list[tuple[Any, Any]]:
    """Sample pairs that cover every possible outcome of a comparison with an unknown value."""
    if not isinstance(left, _Unknown):
        return [(known, unknown) for unknown, known in _possibilities(right, left)]
    if left.some and right == []:
        return [(list(left.some), right)]
    if left.at_least is not None and (number := _number(right)) is not None:
        return [(count, number) for count in (left.at_least, max(left.at_least, number), inf)]
    return []
