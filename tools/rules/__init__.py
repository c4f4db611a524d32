"""JMESPath as `require`, `select` and `error` use it: parsed once, with what each expression reads and gives."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions

from tools.budget import LOOP_SECONDS, Budget, TooCostly
from tools.mistakes import ParsedText
from tools.rules.conditions import FailClosed, truth
from tools.rules.evaluation import Node, Standard

Fields = dict[str, "Fields | None"]  # an object's keys, each with its own where those are known
_FACTS = ("args", "user", "preview", "result")
# In these nodes, each child is evaluated on the result of the previous child.
_CHAINS = ("subexpression", "index_expression", "pipe", "projection", "filter_projection", "value_projection")
_TESTS = ("comparator", "not_expression", "and_expression", "or_expression")
_RESULT_SECONDS = 1.0  # a result may have megabytes
_STANDARD = Standard()


def _children(node: Node) -> list[Node]:
    return [child for child in node["children"] if isinstance(child, dict)]


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for child in _children(node):
        yield from _nodes(child)


def _starts(node: Node, parent: Node = None) -> Iterator[tuple[Node, Node]]:
    """Each name or @ with which a path of this expression starts, and its parent."""
    if node["type"] in ("field", "fact", "current"):
        yield node, parent
    elif node["type"] != "expref":
        for child in _children(node)[: 1 if node["type"] in _CHAINS else None]:
            yield from _starts(child, node)


def _facts_in_filters(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Where args, user, preview or result starts a path in a filter, or in the &key of a function."""
    for node in _nodes(tree):
        if node["type"] in ("filter_projection", "expref"):
            yield from (start for start in _starts(node["children"][-1]) if start[0].get("value") in _FACTS)


def _compared_with_itself(tree: Node) -> frozenset[str]:
    """As in [?user.email == user.email], which every element would pass."""
    sides = (node["children"] for node in _nodes(tree) if node["type"] == "comparator")
    twice = (left for left, right in sides if left == right)
    return frozenset(start["value"] for side in twice for start, _ in _starts(side) if start["type"] == "fact")


def _path(start: Node, parent: Node) -> tuple[str, ...]:
    """Its first two names: ("user", "phone"), ("result",)."""
    name = start.get("value", "@")
    if parent and parent["type"] == "subexpression" and name != "@":
        for second, _ in _starts(parent["children"][1]):
            return (name, second.get("value", "@"))
    return (name,)


def _fields(node: Node) -> Fields | None:
    """The keys of the expression's result, or of its items if it is a list. None if they are not known."""
    children = node["children"]
    if node["type"] == "multi_select_dict":
        return {pair["value"]: _fields(pair["children"][0]) for pair in children}
    if node["type"] not in _CHAINS:
        return None
    steps = children[:2] if node["type"] == "filter_projection" else children
    return next((_fields(step) for step in reversed(steps) if not _only_picks(step)), None)


def _only_picks(node: Node) -> bool:
    if node["type"] == "index_expression":
        return all(map(_only_picks, node["children"]))
    return node["type"] in ("identity", "index", "slice")


def _check_call(name: str, count: int) -> None:
    if name not in Functions.FUNCTION_TABLE:
        raise ValueError(f"calls {name}(), which JMESPath does not have.")
    signature: Any = Functions.FUNCTION_TABLE[name]["signature"]
    if count < len(signature) or (count > len(signature) and not signature[-1].get("variadic")):
        raise ValueError(f"gives {name}() {count} arguments, but it takes {len(signature)}.")


class Expression(ParsedText):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        try:
            self._tree: Node = jmespath.compile(source).parsed
        except JMESPathError as error:
            reason = str(error).splitlines()[0].rstrip(":")
            raise ValueError(f"is not JMESPath ({reason}); write text as 'text' and numbers as `100`.") from None
        calls = [node for node in _nodes(self._tree) if node["type"] == "function_expression"]
        for call in calls:
            _check_call(call["value"], len(call["children"]))
        self.functions = frozenset(call["value"] for call in calls)
        self.fields = _fields(self._tree)
        self._condition = deepcopy(self._tree)  # the parser caches its trees
        inner = list(_facts_in_filters(self._condition))
        for node, _ in inner:
            node["type"] = "fact"
        self.paths = frozenset(_path(*start) for start in [*_starts(self._condition), *inner])
        self.roots = frozenset(path[0] for path in self.paths)
        # Mistakes such as [?user == 'bob'], where the operator must have meant the element's own field.
        self.tested_whole = frozenset(node["value"] for node, parent in inner if not parent or parent["type"] in _TESTS)
        self.tested_whole |= _compared_with_itself(self._condition)

    def search(self, value: Any) -> Any:
        return _STANDARD.visit(self._tree, value)

    def holds(self, facts: Mapping[str, Any]) -> bool:
        """Whether it is certainly true. False if it takes too long to evaluate."""
        budget = Budget(_RESULT_SECONDS if "result" in self.roots else LOOP_SECONDS)
        try:
            return truth(FailClosed(facts, budget).visit(self._condition, facts)) is True
        except (TooCostly, RecursionError):
            return False
