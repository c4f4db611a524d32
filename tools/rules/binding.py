"""What `bind` takes: an expression, or a field of the preview under any name, such as `preview.Unit price`."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from tools.rules import FACTS, Expression
from tools.rules.shapes import Scope

_FIELD = re.compile(r"preview(\.[^.\[\]`]+)+")
_CALCULATES = re.compile(r"\s[-+*/|&<>=!]+\s")


class Binding(Expression):
    def __init__(self, source: str, field: Expression | None = None) -> None:
        super().__init__(source)
        self._field = field  # `preview.line-1` is a field if the preview has one of that name, and otherwise a sum

    def value(self, facts: Mapping[str, Any]) -> Any:
        found = self._field.value(facts) if self._field else None
        return super().value(facts) if found is None else found

    def problems(self, scope: Scope) -> list[str]:
        return super().problems(scope) if not self._field or self._field.problems(scope) else []


@lru_cache(maxsize=1024)
def binding(source: str, names: frozenset[str]) -> Binding:
    """`names` are the tool's lookups and values. Raises ValueError."""
    if not _FIELD.fullmatch(source):
        return Binding(source)
    quoted = ".".join(json.dumps(name, ensure_ascii=False) for name in source.split("."))
    with suppress(ValueError):
        parsed = Binding(source, Expression(quoted))
        if parsed.roots <= {*FACTS, *names} or _CALCULATES.search(source):
            return parsed
    return Binding(quoted)
