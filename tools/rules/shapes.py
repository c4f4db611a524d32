"""Follows an expression through what is known of its data, to find a path that cannot exist."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce

from tools.mistakes import suggestion
from tools.rules.parsing import Node, children

# In these nodes, each child is evaluated on the result of the previous child.
CHAINS = ("subexpression", "index_expression", "pipe", "projection", "filter_projection", "value_projection")
_PICKS = ("identity", "current", "index", "slice")
_PICKING_FUNCTIONS = ("sort_by", "max_by", "min_by", "reverse", "to_array")


@dataclass(frozen=True)
class Shape:
    """The fields of a record, or of each record in a list. Wherever a shape is None, they are not known."""

    fields: Mapping[str, "Shape | None"]
    owner: str = ""  # the tool whose result it is
    may_have: Callable[[str], bool] | None = None  # set where `fields` is only a guess


Scope = Mapping[str, Shape | None]


@dataclass(frozen=True)
class _Place:
    shape: Shape | None = None
    path: tuple[str, ...] = ()


@dataclass
class Walk:
    """Without a scope, the expression reads a result of which nothing is known."""

    scope: Scope | None = None
    problems: list[str] = field(default_factory=list)  # each continues the setting's key as a sentence

    def __post_init__(self) -> None:
        self._top = _Place(None if self.scope is None else Shape(self.scope))

    def shape(self, tree: Node) -> Shape | None:
        return self._visit(tree, self._top).shape

    def follow(self, path: str) -> None:
        """As a placeholder is followed."""
        reduce(self._field, path.split("."), self._top)

    def _visit(self, node: Node, at: _Place) -> _Place:
        kind, inner = node["type"], children(node)
        if kind in ("field", "name", "fact", "args"):
            return self._field(self._start(node, at), node["value"])
        if kind in _PICKS:
            return at
        if kind in CHAINS:
            return self._chain(node, at)
        if kind == "multi_select_dict":
            return _Place(Shape({pair["value"]: self._visit(pair["children"][0], at).shape for pair in inner}))
        if kind == "function_expression":
            return self._call(node, at)
        found = [self._visit(child, at) for child in inner]
        return found[0] if kind == "flatten" else _Place()

    def _start(self, node: Node, at: _Place) -> _Place:
        name = node["value"]
        if node["type"] != "name":
            return at if node["type"] == "field" else self._top
        if name not in (self.scope or ()):
            return at
        if at.shape and name in at.shape.fields and name != "item":
            fix = f"write @.{name} for the element's own field, or rename the other"
            self.problems.append(f'has "{name}" in a filter, where it could mean two things; {fix}.')
        return self._top

    def _chain(self, node: Node, at: _Place) -> _Place:
        first, *rest = children(node)
        at = self._visit(first, at)
        if node["type"] == "value_projection":
            at = _Place()
        if node["type"] == "filter_projection":
            self._visit(rest.pop(), at)
        return reduce(lambda place, step: self._visit(step, place), rest, at)

    def _call(self, node: Node, at: _Place) -> _Place:
        given = [self._visit(child, at) for child in children(node) if child["type"] != "expref"]
        first = given[0] if given else _Place()
        keys = [self._visit(child["children"][0], first) for child in children(node) if child["type"] == "expref"]
        if node["value"] == "map" and keys:
            return keys[0]
        return first if node["value"] in _PICKING_FUNCTIONS else _Place()

    def _field(self, at: _Place, name: str) -> _Place:
        shape, path = at.shape, (*at.path, name)
        if shape is None or (shape.may_have and shape.may_have(name)):
            return _Place(None, path)
        if name in shape.fields and not shape.may_have:
            inner = shape.fields[name]
            return _Place(inner and Shape(inner.fields, inner.owner or shape.owner, inner.may_have), path)
        if at is self._top:
            self.problems.append(
                f"reads \"{name}\"; here it can read {', '.join(sorted(shape.fields))}, or 'quoted text'."
            )
        elif shape.owner:
            self.problems.append(
                f'uses "{".".join(path)}", which {shape.owner} lacks; {suggestion(name, shape.fields)}'
            )
        else:
            self.problems.append(f'reads "{".".join(path)}"; {suggestion(name, shape.fields)}')
        return _Place(None, path)
