"""JMESPath's lexer and parser, extended with + - * / and with numbers, true, false and null that need no backticks."""

import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from jmespath.lexer import Lexer
from jmespath.parser import Parser

from tools.child.plain import float_if_exact

Node = Any  # a dict of the parser's, with "type", "value" and "children"
_Token = dict[str, Any]
_ENDS_AN_OPERAND = {"unquoted_identifier", "quoted_identifier", "literal", "current", "star"}
_ENDS_AN_OPERAND |= {"rbracket", "rparen", "rbrace", "flatten"}
# Tighter than a comparison (5), and looser than whatever continues a path (9 and up).
_POWERS = {"plus": 6, "minus": 6, "times": 7, "divide": 7}
_CONSTANTS = {"true": True, "false": False, "null": None}


class _Lexer(Lexer):
    _expression: str
    SIMPLE_TOKENS = Lexer.SIMPLE_TOKENS | {"+": "plus", "-": "minus", "/": "divide"}

    def _consume_literal(self) -> Any:
        """JMESPath reads a number in backticks as a float, which may lose digits."""
        lexer: Any = super()
        token = lexer._consume_literal()
        if isinstance(token["value"], float) and math.isfinite(token["value"]):
            digits = self._expression[token["start"] + 1 :].partition("`")[0]
            token["value"] = float_if_exact(Decimal(digits))
        return token


def _tokens(source: str) -> Iterator[_Token]:
    """A number is an index only where JMESPath has one, and * multiplies only after an operand."""
    tokens: list[Any] = list(_Lexer().tokenize(source))
    at, before = 0, ""
    while at < len(tokens):
        token, kinds = tokens[at], [one["type"] for one in tokens[at : at + 3]]
        sign = int(kinds[0] == "minus")
        is_index = kinds[sign : sign + 2] in (["number", "rbracket"], ["number", "colon"])
        if is_index and before in ("lbracket", "colon"):
            at += sign
            token = tokens[at] | {"value": -tokens[at]["value"] if sign else tokens[at]["value"]}
        elif kinds == ["number", "dot", "number"] and tokens[at + 2]["start"] == token["end"] + 1:
            at += 2
            digits = source[token["start"] : tokens[at]["end"]]
            token = token | {"type": "literal", "value": float_if_exact(Decimal(digits))}
        elif kinds[0] == "number":
            token = token | {"type": "literal"}
        elif kinds[0] == "star" and before in _ENDS_AN_OPERAND:
            token = token | {"type": "times"}
        yield token
        at, before = at + 1, token["type"]


def _arithmetic(operator: str, left: Node, right: Node) -> Node:
    return {"type": "arithmetic", "value": operator, "children": [left, right]}


_Base: Any = Parser  # its stubs omit the private methods


class _Parser(_Base):  # type: ignore[misc]
    BINDING_POWER = Parser.BINDING_POWER | _POWERS

    def tree(self, source: str) -> Node:
        self._tokens = list(_tokens(source))
        tree = self._expression()
        self._match("eof")
        return tree

    def _token_nud_unquoted_identifier(self, token: _Token) -> Node:
        node, starts_a_path = super()._token_nud_unquoted_identifier(token), self._lookahead(-2) != "dot"
        if starts_a_path and token["value"] in _CONSTANTS:
            return {"type": "literal", "value": _CONSTANTS[token["value"]], "children": []}
        if starts_a_path and token["value"] == "args":
            node["type"] = "args"  # the call's arguments, wherever a path starts
        return node

    def _token_nud_minus(self, _token: _Token) -> Node:
        return _arithmetic("-", {"type": "literal", "value": 0, "children": []}, self._expression(_POWERS["times"]))

    def _token_nud_not(self, _token: _Token) -> Node:
        """Takes the whole path. JMESPath reads !a.b as (!a).b, which is always null."""
        return {"type": "not_expression", "children": [self._expression(self.BINDING_POWER["flatten"] - 1)]}

    def _operation(self, left: Node) -> Node:
        token = self._lookahead_token(-1)
        return _arithmetic(token["value"], left, self._expression(_POWERS[token["type"]]))

    _token_led_plus = _token_led_minus = _token_led_times = _token_led_divide = _operation


def parse(source: str) -> Node:
    """Raises JMESPathError."""
    return _Parser().tree(source)


def children(node: Node) -> list[Node]:
    return [child for child in node["children"] if isinstance(child, dict)]
