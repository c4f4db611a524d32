"""The two reads: a search by words, and the operator's SQL. Neither sees a column that `columns` leaves out."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from tools.contract import Action, Invocation, Partial
from tools.errors import Refused
from tools.folding import fold
from tools.kinds.table.columns import Column
from tools.kinds.table.database import Databases, Statement
from tools.kinds.table.settings import Settings
from tools.kinds.table.sheet import Sheet
from tools.kinds.table.sources import TableSource
from tools.kinds.table.where import Where
from tools.settings import Effect

_EDGE = "\x1f"  # between cells; it counts as a space, so no word of a query holds it
_PUNCTUATION = ",;:.!?\"'()*、。“”"
_QUERY = {
    "type": "string",
    "maxLength": 200,
    "description": "A name, a code or a few words; a row must contain them all. Empty lists every row.",
}


Found = tuple[list[Any], list[str]]  # up to one row more than `max_rows`, and what the model must know about them


@dataclass(frozen=True)
class _Finder(ABC):
    """The part of a lookup that is sent to the worker that holds the sheet."""

    columns: list[str] | None
    where: Where
    most: int

    @abstractmethod
    def find(self, sheet: Sheet, stop: threading.Event, values: Mapping[str, Any]) -> Found: ...

    @abstractmethod
    def check(self, sheet: Sheet, stop: threading.Event) -> None: ...


@dataclass(frozen=True)
class _ByWords(_Finder):
    def find(self, sheet: Sheet, stop: threading.Event, values: Mapping[str, Any]) -> Found:
        shown = tuple(sheet.named(self.columns).values())
        lines = sheet.derived(shown, lambda: _lines(shown))
        found = _search(lines, self.where.rows(sheet, values), values.get("query") or "", self.most)
        return [sheet.record(index, self.columns) for index in found], []

    def check(self, sheet: Sheet, stop: threading.Event) -> None:
        # A cell that could be read in two ways is no fault here: a search gives it as written.
        self.find(sheet, stop, {})


@dataclass(frozen=True)
class _BySql(_Finder):
    statement: Statement
    tool: UUID  # each tool has its own databases

    def find(self, sheet: Sheet, stop: threading.Event, values: Mapping[str, Any]) -> Found:
        # The database holds only the caller's rows, so no statement can reach another's.
        databases = sheet.derived(self.tool, lambda: Databases(sheet.named(self.columns)))
        database = databases.holding(self.where.wanted(values), lambda: self.where.rows(sheet, values))
        rows, used = database.run(self.statement, values, self.most, stop)
        for column in used:
            sheet.require_clear(column)
        return rows, [column.caveat.strip() for column in used if column.caveat]

    def check(self, sheet: Sheet, stop: threading.Event) -> None:
        self.where.rows(sheet, {})
        for column in Databases(sheet.named(self.columns)).holding((), list).explain(self.statement):
            sheet.require_clear(column)


class _Lookup(Action):
    effect = Effect.READ

    def __init__(self, settings: Settings, source: TableSource, finder: _Finder) -> None:
        self._settings, self._source, self._finder = settings, source, finder

    async def run(self, invocation: Invocation) -> Any:
        rows, notes = await self._source.look(partial(self._finder.find, values=dict(invocation.values)))
        if len(rows) > (most := self._settings.max_rows):
            rows = rows[:most]
            notes = [f"More rows match than the first {most}, shown here; narrow the request.", *notes]
        return Partial(rows, " ".join(notes)) if notes else rows

    async def probe(self) -> None:
        await self._source.look(self._finder.check)


class Search(_Lookup):
    def __init__(self, settings: Settings, source: TableSource) -> None:
        where = Where(settings)
        super().__init__(settings, source, _ByWords(settings.columns, where, settings.max_rows + 1))
        if not settings.address:  # a published sheet's URL is a secret, and says nothing of what it holds
            self.description = f'Search the rows of the spreadsheet "{Path(settings.file or "").stem}".'
        names = sorted(where.names)
        properties = {name: {"type": "string"} for name in names} | {"query": _QUERY}
        self.schema = {"properties": properties, "required": names or ["query"]}


class Query(_Lookup):
    def __init__(self, settings: Settings, source: TableSource) -> None:
        statement = Statement(settings.sql or "")
        where = Where(settings, statement.names)
        super().__init__(settings, source, _BySql(settings.columns, where, settings.max_rows + 1, statement, uuid4()))
        self.reads = statement.names | where.names


def _lines(columns: Sequence[Column]) -> list[str]:
    """Each row as one text, with dates both as written and as shown."""
    dates = [
        [str(column.meanings.get(text, "")) for text in column.texts]
        for column in columns
        if any(isinstance(day, str) and day != text for text, day in column.meanings.items())
    ]
    rows = zip(*(column.texts for column in columns), *dates, strict=True)
    return [fold(f"{_EDGE}{_EDGE.join(row)}{_EDGE}") for row in rows]


def _search(lines: Sequence[str], rows: Sequence[int], query: str, most: int) -> list[int]:
    """Rows with every word. First those where the query is a whole cell, then those that have it as a phrase."""
    words = fold(query).split()
    phrase = " ".join(words)
    words = [bare for word in words if (bare := word.strip(_PUNCTUATION))] or ([] if phrase == "*" else words)
    if len(words) > 20:
        raise Refused("The query has too many words; use a name or a code.")
    found = _with_all(lines, rows, words)
    if not found and (singular := [_singular(word) for word in words]) != words:
        found = _with_all(lines, rows, singular)
    whole = f"{_EDGE}{phrase}{_EDGE}"
    ranked: dict[int, None] = {}
    for text in (whole, phrase) if words else ():
        ranked |= dict.fromkeys(islice((row for row in found if text in lines[row]), most))
    return list(dict.fromkeys(chain(ranked, found[:most])))[:most]


def _with_all(lines: Sequence[str], rows: Sequence[int], words: list[str]) -> Sequence[int]:
    sample = [lines[row] for row in rows[:: len(rows) // 200 + 1]]
    for word in sorted({*words}, key=lambda word: sum(word in line for line in sample)):  # rarest first
        rows = [row for row in rows if word in lines[row]]
    return rows


def _singular(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(ies|es|s)$", "", word)
