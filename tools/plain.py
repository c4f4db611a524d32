"""What another program prints, as the plain JSON values that rules can read."""

import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from tools.child.plain import plain as plain
from tools.values import from_json


def parsed(text: str) -> Any:
    """The object or list that another program's text spells in JSON; otherwise the text."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            return from_json(text)
        with suppress(ValueError, ArithmeticError, RecursionError):  # Python's programs also write NaN
            return plain(json.loads(text, parse_float=Decimal))
    return text
