"""Arithmetic on exact fractions. The expression is parsed, never executed, and every step's size is bounded."""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Context, Decimal, DivisionByZero, Inexact, InvalidOperation, Overflow, Underflow
from fractions import Fraction
from typing import Any

from tools.contract import Action, Invocation, ToolContext
from tools.errors import Refused
from tools.settings import Effect, ToolSettings
from tools.threads import Threads

MAX_LENGTH = 1000
MAX_DIGITS = 1000  # before the point, and zeros after it
_EXACT_BITS = 8000  # a longer fraction is rounded
_WORKING_DIGITS = 60
_SHOWN_DIGITS = 20

_FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_SPELLINGS = {**_FULL_WIDTH, **str.maketrans({"×": "*", "÷": "/", "−": "-", "²": "^2", "³": "^3", "π": "pi"})}
_PERCENT = re.compile(r"%(?! ?[\w(.])")
_THOUSANDS = re.compile(r"\d,0\d\d")
_OPERATORS: dict[type, Callable[[Fraction, Fraction], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_CONSTANTS = {"pi": "3.14159265358979323846264338327950288420", "e": "2.71828182845904523536028747135266249776"}
_IRRATIONAL = ("sqrt", "exp", "ln", "log10")
_GRAMMAR = (
    "Use numbers without units or thousands separators, + - * / // % ** and brackets, pi, e, "
    "and round, floor, ceil, abs, min, max, sum, sqrt, exp, ln, log10."
)


def _round(number: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as on an invoice."""
    if places.denominator != 1 or abs(places) > MAX_DIGITS:
        raise ValueError
    scale = Fraction(10) ** int(places)
    return math.floor(abs(number) * scale + Fraction(1, 2)) / scale * (-1 if number < 0 else 1)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
    "abs": abs,
    "min": lambda *numbers: min(numbers),
    "max": lambda *numbers: max(numbers),
    "sum": lambda *numbers: sum(numbers),
}


def _context(digits: int) -> Context:
    traps = [DivisionByZero, InvalidOperation, Overflow, Underflow]
    return Context(prec=digits, Emax=MAX_DIGITS - 1, Emin=-MAX_DIGITS, traps=traps, flags=[])


def _decimal(number: Fraction, context: Context) -> Decimal:
    return context.divide(number.numerator, number.denominator)


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


class _Calculation:
    def __init__(self, source: str) -> None:
        self.source = source
        self.context = _context(_WORKING_DIGITS)  # its Inexact flag remembers whether any step was rounded

    def result(self) -> dict[str, Any]:
        number = self.value(ast.parse(self.source, mode="eval").body)
        whole = _context(2 * MAX_DIGITS)
        shown = _decimal(number, whole)
        if not (whole.flags[Inexact] or self.context.flags[Inexact]):
            return {"result": f"{shown:f}"}
        shown = _context(_SHOWN_DIGITS).normalize(shown)
        return {"result": f"{shown:f}" if abs(shown.adjusted()) < _SHOWN_DIGITS else str(shown), "rounded": True}

    def value(self, node: ast.expr) -> Fraction:
        number = Fraction(self._step(node))
        return number if _bits(number) <= _EXACT_BITS else Fraction(_decimal(number, self.context))

    def _step(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float()):
                # From the text, since the parser has already made 0.1 a binary fraction.
                return _context(MAX_LENGTH).create_decimal(self.source[node.col_offset : node.end_col_offset])
            case ast.Name(id=name) if name in _CONSTANTS:
                self.context.flags[Inexact] = True
                return _CONSTANTS[name]
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return self.value(operand) * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return self._power(self.value(left), self.value(right))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self.value(left), self.value(right))
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _IRRATIONAL:
                return getattr(self.context, name)(_decimal(self.value(argument), self.context))
            case ast.Call(func=ast.Name(id=name), args=[ast.List(elts=items)] | items, keywords=[]) if (
                name in _FUNCTIONS
            ):
                return _FUNCTIONS[name](*map(self.value, items))
        raise SyntaxError

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction | Decimal:
        if exponent.denominator == 1 and _bits(base) * abs(exponent) <= _EXACT_BITS:
            return base ** int(exponent)
        return self.context.power(_decimal(base, self.context), _decimal(exponent, self.context))


def calculate(expression: str) -> dict[str, Any]:
    if len(expression) > MAX_LENGTH:
        raise Refused(f"The expression is longer than {MAX_LENGTH} characters; work it out in parts.")
    source = " ".join(expression.translate(_SPELLINGS).replace("^", "**").split()).rstrip("= ")
    if _PERCENT.search(source):
        raise Refused("% gives a remainder here. Write a percentage as a fraction: 15% of 80 is 0.15 * 80.")
    try:
        if not source.isascii() or "#" in source or _THOUSANDS.search(source):
            raise SyntaxError
        return {"expression": expression, **_Calculation(source.replace("_", "")).result()}
    except ZeroDivisionError:
        raise Refused("That divides by zero.") from None
    except (Overflow, Underflow):
        raise Refused(f"That needs a number of more than {MAX_DIGITS} digits.") from None
    except (ArithmeticError, ValueError):
        raise Refused("That has no value among the real numbers.") from None
    except (RecursionError, MemoryError):
        raise Refused("The expression is nested too deeply; work it out in parts.") from None
    except (SyntaxError, TypeError):
        raise Refused(f"That is not an expression this calculator reads. {_GRAMMAR}") from None


class Calculator(Action):
    effect = Effect.READ
    harmless = True
    description = (
        "Work out an arithmetic expression exactly. Use it for every calculation instead of doing it yourself."
    )
    schema = {
        "properties": {"expression": {"type": "string", "description": f"Such as 38.7 * (12 + 0.5). {_GRAMMAR}"}},
        "required": ["expression"],
    }

    def __init__(self) -> None:
        # A long expression takes 25 ms, and one reply may hold many. More threads would only crowd out the event loop.
        self._thread = Threads(1)

    async def run(self, invocation: Invocation) -> Any:
        return await self._thread.run(lambda: calculate(invocation.values["expression"]), start_within=20)


class Settings(ToolSettings):
    pass


def build(settings: Settings, context: ToolContext) -> Action:
    return Calculator()
