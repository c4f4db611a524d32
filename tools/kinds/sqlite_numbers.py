"""Numbers as SQLite takes them. Its own have 64 bits, so a longer one keeps its digits only as text."""

import re
from decimal import Decimal
from typing import Any

from tools.child.plain import float_if_exact
from tools.errors import Refused

_ORDERING = re.compile(r"<(?!>)|(?<![<>-])>|\b(?:BETWEEN|MIN|MAX)\b", re.IGNORECASE)


def narrowed(number: Decimal) -> int | float | Decimal:
    """An int or a float, where one of 64 bits has the same digits."""
    if number == number.to_integral_value() and -(2**63) <= number < 2**63:
        return int(number)
    return float_if_exact(number) if abs(number) < 2**53 else number


def sqlite_parameter(value: Any, sql: str) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        return value
    if not isinstance(number := narrowed(Decimal(value)), Decimal):
        return number
    # To SQLite, any text is greater than any number, so a long negative amount would pass `:amount > 0`.
    if _ORDERING.search(sql):
        raise Refused("A number has more digits than the database can compare.")
    return f"{number:f}"
