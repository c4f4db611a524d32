"""A call that the config makes of another tool: `tool`, `with` and `for_each`."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from tools.errors import Refused
from tools.mistakes import Strict
from tools.rules import Expression
from tools.values import is_number, to_json

MAX_ITEMS = 50
LACKS_A_VALUE = "The record lacks a value that this action needs."


def _constant_as_source(written: object) -> object:
    return f"`{to_json(written)}`" if is_number(written) or isinstance(written, bool) else written


def is_passed_on(expression: Expression) -> bool:
    """Whether it only names an argument or a field of the item, either of which may be optional."""
    path = expression.plain_path
    return len(path) > 1 and path[0] in ("args", "item")


def items_of(for_each: Expression, facts: Mapping[str, Any], most: int = MAX_ITEMS) -> list[Any]:
    """Raises Refused rather than leave an item out."""
    items = for_each.value(facts)
    if items is None and is_passed_on(for_each):
        return []
    if not isinstance(items, list):
        raise Refused(LACKS_A_VALUE, f"for_each: {for_each.source} gave no list")
    if len(items) > most:
        raise Refused(
            f"That is {len(items)} items, and one action takes at most {most}.", f"for_each: {for_each.source}"
        )
    return items


class ToolCall(Strict):
    tool: str
    for_each: Expression | None = None
    given: dict[str, Annotated[Expression, BeforeValidator(_constant_as_source)]] = Field(default={}, alias="with")

    def expressions(self) -> dict[str, Expression]:
        """By their keys in the config."""
        given = {f"with.{name}": expression for name, expression in self.given.items()}
        return ({"for_each": self.for_each} if self.for_each else {}) | given

    def arguments(self, facts: Mapping[str, Any], most: int = MAX_ITEMS) -> list[dict[str, Any]]:
        """Those of each call to make. Raises Refused."""
        if not self.for_each:
            return [self.arguments_for(facts)]
        return [self.arguments_for({**facts, "item": item}) for item in self.items(facts, most)]

    def items(self, facts: Mapping[str, Any], most: int = MAX_ITEMS) -> list[Any]:
        assert self.for_each
        return items_of(self.for_each, facts, most)

    def arguments_for(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        """A missing value refuses the call, since without it the call might reach other records."""
        found = {name: expression.value(facts) for name, expression in self.given.items()}
        for name, expression in self.given.items():
            if found[name] is None and not is_passed_on(expression):
                raise Refused(LACKS_A_VALUE, f"with.{name}: no {expression.source}")
        return {name: value for name, value in found.items() if value is not None}
