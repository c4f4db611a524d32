"""The rows that a call may touch: those that match `where`, and the bound values that name a column."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tools.kinds.table.columns import Column
from tools.kinds.table.grid import tidy
from tools.kinds.table.settings import Settings
from tools.kinds.table.sheet import Sheet
from tools.template import Template
from tools.values import as_text

Spell = Callable[[str], str]

_TWO_PLACES = re.compile(r"-?[0-9]+\.[0-9]{1,2}")  # 12.50 finds 12.5; with three places, the dot may be for thousands


def _phone(text: str) -> str:
    return re.sub(r"[\s().+-]", "", text).removeprefix("00")


# What a person types matches in any case. An identity must match exactly, except for an email's case and
# a phone number's punctuation.
_SPELLINGS: dict[str, Spell] = {"user.email": str.lower, "user.phone": _phone}


@dataclass(frozen=True)
class _Condition:
    column: str
    source: Template | str  # or the name of a bound value
    spell: Spell

    def wanted(self, values: Mapping[str, Any]) -> str:
        if isinstance(self.source, str):
            value = values.get(self.source)
        elif any(placeholder.find(values) is None for placeholder in self.source.placeholders):
            value = None
        else:
            value = self.source.value(values)
        return "" if value is None else self.spell(tidy(as_text(value)))


class Where:
    def __init__(self, settings: Settings, used_elsewhere: Collection[str] = ()) -> None:
        self._conditions = []
        self.names = {name for template in settings.where.values() for name in template.names}
        for column, template in settings.where.items():
            bound = [settings.bind[name] for name in sorted(template.names) if name in settings.bind]
            spell = _SPELLINGS.get(bound[0], str) if bound else str.casefold
            self._conditions.append(_Condition(column, template, spell))
        for name, source in settings.bind.items():
            if name not in self.names and name not in used_elsewhere and not settings.append:
                self._conditions.append(_Condition(name, name, _SPELLINGS.get(source, str)))
                self.names.add(name)
        self.columns = [condition.column for condition in self._conditions]

    def wanted(self, values: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(condition.wanted(values) for condition in self._conditions)

    def rows(self, sheet: Sheet, values: Mapping[str, Any]) -> Sequence[int]:
        """A missing value matches nothing, not even an empty cell."""
        found = [
            rows_with(sheet, sheet.column(condition.column), wanted, condition.spell)
            for condition, wanted in zip(self._conditions, self.wanted(values), strict=True)
        ]
        if len(found) > 1:
            return sorted(set(found[0]).intersection(*found[1:]))
        return found[0] if found else range(len(sheet.row_numbers))


def rows_with(sheet: Sheet, column: Column, wanted: str, spell: Spell) -> Sequence[int]:
    def index() -> Mapping[str, list[int]]:
        rows = defaultdict(list)
        for row, text in enumerate(column.texts):
            rows[spell(text)].append(row)
            meaning = column.meanings.get(text)
            if spell is str.casefold and meaning is not None and as_text(meaning) != spell(text):
                rows[as_text(meaning)].append(row)  # a date or a number, as a search shows it
        return rows

    rows: Mapping[str, list[int]] = sheet.derived((column, spell), index) if wanted else {}
    if wanted not in rows and spell is str.casefold and column.is_numeric and _TWO_PLACES.fullmatch(wanted):
        wanted = wanted.rstrip("0").rstrip(".")
    return rows.get(wanted, ())
