"""JMESPath as `require`, `select` and `error` use it.

Conditions have three values: true, false, and unknown when a value is missing. Only true passes, and `!` does not
turn unknown into true.
"""

import operator
from collections.abc import Iterator, Mapping
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions
from jmespath.visitor import TreeInterpreter
from pydantic_core import CoreSchema, core_schema

from tools.values import as_number, as_text

Node = Any  # a dict of the parser's, with "type", "value" and "children"
_ORDER = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_NULL: Node = {"type": "literal", "value": None, "children": []}


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, str) != isinstance(right, str):
        return as_text(left) == as_text(right)
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


class _FailClosed(TreeInterpreter):
    def visit_comparator(self, node: Node, value: Any) -> Any:
        left, right = (self.visit(child, value) for child in node["children"])
        if (left is None or right is None) and _NULL not in node["children"]:
            return None
        if node["value"] in ("eq", "ne"):
            return _same(left, right) == (node["value"] == "eq")
        if None not in (numbers := (as_number(left), as_number(right))):
            left, right = numbers
        elif not (isinstance(left, str) and isinstance(right, str)):
            return None
        return bool(_ORDER[node["value"]](left, right))

    def visit_not_expression(self, node: Node, value: Any) -> Any:
        inner = self.visit(node["children"][0], value)
        return None if inner is None else _is_false(inner)

    def visit_or_expression(self, node: Node, value: Any) -> Any:
        if not _is_false(left := self.visit(node["children"][0], value)):
            return left
        right = self.visit(node["children"][1], value)
        return None if left is None and right is False else right

    def visit_function_expression(self, node: Node, value: Any) -> Any:
        arguments = [self.visit(child, value) for child in node["children"]]
        if node["value"] != "not_null" and None in arguments:
            return None
        if node["value"] == "contains" and len(arguments) == 2 and isinstance(arguments[0], list):
            return any(item is not None and _same(item, arguments[1]) for item in arguments[0])
        return _FUNCTIONS.call_function(node["value"], arguments)


def _is_false(value: Any) -> bool:
    return value is None or value is False or value in ("", [], {})


_FUNCTIONS = Functions()
_FAIL_CLOSED = _FailClosed()
_STANDARD = TreeInterpreter()


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in node["children"]:
        if isinstance(child, dict):
            yield from _nodes(child)


def _paths(node: Node) -> Iterator[tuple[str, ...]]:
    """The first two names of each path that starts at the root: ("user", "phone"), ("result",)."""
    children = [child for child in node["children"] if isinstance(child, dict)]
    match node["type"]:
        case "field":
            yield (node["value"],)
        case "current":
            yield ("@",)
        case "subexpression" if children[0]["type"] == "field":
            yield (children[0]["value"], *next(_paths(children[1]), ())[:1])
        case "subexpression" | "index_expression" | "projection" | "filter_projection" | "value_projection" | "pipe":
            yield from _paths(children[0])
        case "expref":
            return
        case _:
            for child in children:
                yield from _paths(child)


class Expression:
    """Usable as the type of a setting."""

    def __init__(self, source: str) -> None:
        self.source = source
        try:
            self._tree: Node = jmespath.compile(source).parsed
        except JMESPathError as error:
            reason = str(error).splitlines()[0].rstrip(":")
            raise ValueError(f"is not JMESPath ({reason}); write text as 'text' and numbers as `100`.") from None
        for node in _nodes(self._tree):
            if node["type"] == "function_expression" and node["value"] not in Functions.FUNCTION_TABLE:
                raise ValueError(f"calls {node['value']}(), which JMESPath does not have.")
        self.paths = frozenset(_paths(self._tree))
        self.roots = frozenset(path[0] for path in self.paths)

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: Any) -> CoreSchema:
        return core_schema.no_info_after_validator_function(
            cls,
            core_schema.str_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda expression: expression.source),
        )

    def search(self, value: Any) -> Any:
        return _STANDARD.visit(self._tree, value)

    def holds(self, facts: Mapping[str, Any]) -> bool:
        try:
            return not _is_false(_FAIL_CLOSED.visit(self._tree, facts))
        except JMESPathError:
            return False
