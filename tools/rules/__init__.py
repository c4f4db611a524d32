"""The config's expressions: JMESPath with arithmetic. Each is parsed once, and knows what it reads and gives."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from tools.budget import LOOP_SECONDS, Budget, TooCostly
from tools.mistakes import ParsedText
from tools.rules.conditions import FailClosed, WithFallbacks, known, truth
from tools.rules.evaluation import FUNCTIONS, Standard
from tools.rules.parsing import Node, children, parse
from tools.rules.shapes import CHAINS, Scope, Shape, Walk

Path = tuple[str, ...]
FACTS = ("args", "user", "preview", "result")
_TESTS = ("comparator", "not_expression", "and_expression", "or_expression")
_RESULT_SECONDS = 1.0  # a result may have megabytes


def _nodes(node: Node, parent: Node = None) -> Iterator[tuple[Node, Node]]:
    yield node, parent
    for child in children(node):
        yield from _nodes(child, node)


def _starts(node: Node, parent: Node = None) -> Iterator[tuple[Node, Node]]:
    """Each name or @ with which a path of this expression starts, and its parent."""
    if node["type"] in ("field", "name", "fact", "args", "current"):
        yield node, parent
    elif node["type"] != "expref":
        for child in children(node)[: 1 if node["type"] in CHAINS else None]:
            yield from _starts(child, node)


def _names_in_filters(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Each name that starts a path in a filter, or in the &key of a function."""
    for node, _ in _nodes(tree):
        if node["type"] in ("filter_projection", "expref"):
            yield from (start for start in _starts(node["children"][-1]) if start[0]["type"] != "current")


def _compared_with_itself(tree: Node) -> frozenset[str]:
    """As in [?user.email == user.email], which every element would pass."""
    sides = (node["children"] for node, _ in _nodes(tree) if node["type"] == "comparator")
    twice = (left for left, right in sides if left == right)
    return frozenset(start["value"] for side in twice for start, _ in _starts(side) if start["type"] == "fact")


def _path(start: Node, parent: Node) -> Path:
    """Its first two names: ("user", "phone"), ("result",)."""
    name = start.get("value", "@")
    if parent and parent["type"] == "subexpression" and name != "@" and parent["children"][0] is start:
        for second, _ in _starts(parent["children"][1]):
            return (name, second.get("value", "@"))
    return (name,)


def _check_call(name: str, count: int) -> None:
    if name not in FUNCTIONS.FUNCTION_TABLE:
        raise ValueError(f"calls {name}(), which JMESPath does not have.")
    signature: Any = FUNCTIONS.FUNCTION_TABLE[name]["signature"]
    if count < len(signature) or (count > len(signature) and not signature[-1].get("variadic")):
        raise ValueError(f"gives {name}() {count} arguments, but it takes {len(signature)}.")


class Expression(ParsedText):
    def __init__(self, source: str) -> None:
        super().__init__(source)
        try:
            self._tree = parse(source)
        except JMESPathError as error:
            reason = str(error).splitlines()[0].rstrip(":")
            raise ValueError(f"is not JMESPath ({reason}); write text as 'text', and compare with ==.") from None
        calls = [node for node, _ in _nodes(self._tree) if node["type"] == "function_expression"]
        for call in calls:
            _check_call(call["value"], len(call["children"]))
        self.functions = frozenset(call["value"] for call in calls)
        self.fields = frozenset(node["value"] for node, _ in _nodes(self._tree) if node["type"] == "field")
        inner = list(_names_in_filters(self._tree))
        facts = [start for start in inner if start[0]["value"] in FACTS]
        for node, _ in inner:
            if node["type"] == "field":
                node["type"] = "fact" if node["value"] in FACTS else "name"
        arguments = [start for start in _nodes(self._tree) if start[0]["type"] == "args"]
        self.paths = frozenset(_path(*start) for start in [*_starts(self._tree), *facts, *arguments])
        self.roots = frozenset(path[0] for path in self.paths)
        self.paths_in_filters = frozenset(_path(*start) for start in inner)
        # Mistakes such as [?user == 'bob'], where the operator must have meant the element's own field.
        self.tested_whole = frozenset(node["value"] for node, parent in facts if not parent or parent["type"] in _TESTS)
        self.tested_whole |= _compared_with_itself(self._tree)

    @property
    def plain_path(self) -> Path:
        """Its names, if it is no more than a.b.c. Otherwise empty."""
        steps = self._tree["children"] if self._tree["type"] == "subexpression" else [self._tree]
        is_plain = all(step["type"] in ("field", "args") for step in steps)
        return tuple(step["value"] for step in steps) if is_plain else ()

    @property
    def fields_of_each(self) -> frozenset[str]:
        """The fields that it keeps of every item of a list, as [].{a: a, b: b} does. Empty if it may drop items."""
        if self._tree["type"] != "projection":
            return frozenset()
        items, kept = self._tree["children"]
        if any(node["type"] not in ("flatten", "identity", "current") for node, _ in _nodes(items)):
            return frozenset()
        parts = kept["children"] if kept["type"].startswith("multi_select") else [kept]
        values = (part["children"][0] if part["type"] == "key_val_pair" else part for part in parts)
        return frozenset(value["value"] for value in values if value["type"] == "field")

    def reads(self, names: Collection[str]) -> frozenset[Path]:
        """`paths`, and those that start with one of these names inside a filter."""
        return self.paths | {path for path in self.paths_in_filters if path[0] in names}

    def shape(self, scope: Scope | None = None) -> Shape | None:
        return Walk(scope).shape(self._tree)

    def problems(self, scope: Scope) -> list[str]:
        """Paths that cannot exist, worded to follow the setting's key."""
        (walk := Walk(scope)).shape(self._tree)
        own = "means the call's \"{0}\" in a filter; write @.{0} for the element's own field."
        return [*map(own.format, sorted(self.tested_whole)), *dict.fromkeys(walk.problems)]

    def search(self, value: Any, arguments: Mapping[str, Any] | None = None) -> Any:
        """As the standard says, for picking from a result."""
        return self._evaluated(Standard(arguments), value)

    def holds(self, facts: Mapping[str, Any]) -> bool:
        """Whether it is certainly true. False if it takes too long to evaluate."""
        return self._is_true(facts, facts)

    def is_true_of(self, answer: Any) -> bool:
        """As `holds`, but the answer's own fields are no facts, so they hide none inside a filter."""
        return self._is_true(answer, ())

    def _is_true(self, facts: Any, names: Collection[str]) -> bool:
        budget = Budget(_RESULT_SECONDS if "result" in self.roots else LOOP_SECONDS)
        try:
            return truth(self._evaluated(FailClosed(facts, names, budget), facts)) is True
        except (TooCostly, RecursionError):
            return False

    def value(self, facts: Mapping[str, Any]) -> Any:
        """Plain JSON, or None if anything that it needs is missing. Raises TooCostly."""
        return known(self._evaluated(WithFallbacks(facts, facts, Budget()), facts))

    def as_fact(self, facts: Mapping[str, Any]) -> Any:
        """Its value for `holds` alone: a rule that names it then means what it would with this text in its place."""
        return self._evaluated(FailClosed(facts, facts, Budget()), facts)

    def _evaluated(self, interpreter: TreeInterpreter, value: Any) -> Any:
        try:
            return interpreter.visit(self._tree, value)
        finally:
            # It caches its own methods. That cycle would keep it, and the facts, until the collector's next pause.
            vars(interpreter)["_method_cache"].clear()
