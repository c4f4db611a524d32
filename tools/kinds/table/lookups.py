"""The two reads: a search by words, and the operator's SQL. Neither sees a column that `columns` leaves out."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from tools.contract import Action, Invocation, Noted, Partial
from tools.kinds.table.columns import Column
from tools.kinds.table.database import Databases, Statement
from tools.kinds.table.search import Index
from tools.kinds.table.settings import Settings
from tools.kinds.table.sheet import Sheet
from tools.kinds.table.sources import TableSource
from tools.kinds.table.where import Where
from tools.searching import may_suggest
from tools.settings import Effect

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
    keeps_empty: bool  # a watch needs its field while the cell is still empty

    @abstractmethod
    def find(self, sheet: Sheet, stop: threading.Event, values: Mapping[str, Any]) -> Found: ...

    @abstractmethod
    def check(self, sheet: Sheet, stop: threading.Event) -> None: ...


@dataclass(frozen=True)
class _ByWords(_Finder):
    suggests: bool
    selected: frozenset[str] | None  # the columns that `select` keeps
    named: frozenset[str]  # the fields that `select` and the rules read

    def find(self, sheet: Sheet, stop: threading.Event, values: Mapping[str, Any]) -> Found:
        shown = sheet.named(self.columns)
        rows, query = self.where.rows(sheet, values), values.get("query") or ""
        if found := _index(sheet, shown.values()).search(rows, query, self.most):
            records = (sheet.record(row, shown if self.keeps_empty else self.columns) for row in found)
            names = {name: self._name_for(name, column) for name, column in shown.items()}
            return [{names[name]: cell for name, cell in record.items()} for record in records], []
        told = [column for name, column in shown.items() if self.selected is None or name in self.selected]
        return [], [_index(sheet, told).miss(rows, query)] if rows and told and self.suggests else []

    def _name_for(self, name: str, column: Column) -> str:
        """Settings may call `Price Trade` just `Trade`."""
        if self.columns or name in self.named:
            return name
        return next((other for other in column.other_names if other in self.named), name)

    def check(self, sheet: Sheet, stop: threading.Event) -> None:
        # A cell that could be read in two ways is no fault here: a search gives it as written.
        self.find(sheet, stop, {})


def _index(sheet: Sheet, columns: Iterable[Column]) -> Index:
    key = tuple(columns)
    return sheet.derived(key, lambda: Index(key))


@dataclass(frozen=True)
class _BySql(_Finder):
    statement: Statement
    tool: UUID  # each tool has its own databases

    def find(self, sheet: Sheet, stop: threading.Event, values: Mapping[str, Any]) -> Found:
        # The database holds only the caller's rows, so no statement can reach another's.
        databases = sheet.derived(self.tool, lambda: Databases(sheet.named(self.columns)))
        database = databases.holding(self.where.wanted(values), lambda: self.where.rows(sheet, values))
        rows, used = database.run(self.statement, values, self.most, stop, keeps_empty=self.keeps_empty)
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
        return self._with_note(rows, " ".join(notes)) if notes else rows

    def _with_note(self, rows: list[Any], note: str) -> Partial:
        return Partial(rows, note)

    async def probe(self) -> None:
        await self._source.look(self._finder.check)


class Search(_Lookup):
    def __init__(self, settings: Settings, source: TableSource) -> None:
        where = Where(settings)
        selected = settings.select.fields_of_each if settings.select else None
        suggests = may_suggest(settings, ["query"])
        expressions = [settings.select, *(rule.that for rule in settings.require)]
        named = frozenset(name for one in expressions if one for name in one.fields)
        finder = _ByWords(settings.columns, where, settings.max_rows + 1, settings.watchable, suggests, selected, named)
        super().__init__(settings, source, finder)
        if not settings.address:  # a published sheet's URL is a secret, and says nothing of what it holds
            self.description = f'Search the rows of the spreadsheet "{Path(settings.file or "").stem}".'
        names = sorted(where.names)
        properties = {name: {"type": "string"} for name in names} | {"query": _QUERY}
        self.schema = {"properties": properties, "required": names or ["query"]}

    def _with_note(self, rows: list[Any], note: str) -> Partial:
        return Partial(rows, note) if rows else Noted(rows, note)


class Query(_Lookup):
    def __init__(self, settings: Settings, source: TableSource) -> None:
        statement = Statement(settings.sql or "")
        where = Where(settings, statement.names)
        finder = _BySql(settings.columns, where, settings.max_rows + 1, settings.watchable, statement, uuid4())
        super().__init__(settings, source, finder)
        self.reads = statement.names | where.names
