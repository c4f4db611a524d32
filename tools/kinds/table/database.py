"""A sheet as the SQLite table `sheet`, which a statement can only read."""

import re
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from cachetools import LRUCache

from tools.errors import Refused
from tools.kinds.sqlite_numbers import sqlite_parameter
from tools.kinds.table.columns import Column, Value, is_identifier
from tools.kinds.table.sql_usage import Usage, usage_in
from tools.mistakes import mistake
from tools.values import to_json

_TOKEN = re.compile(
    r"""'[^']*'|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*.*?\*/|"(?P<quoted>(?:[^"]|"")*)"|:(?P<name>[^\W\d]\w*)""", re.DOTALL
)
_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_LONGEST_VALUE = 1_000_000


class Statement:
    def __init__(self, sql: str) -> None:
        if not re.match(r"\s*(SELECT|WITH)\b", _TOKEN.sub(" ", sql), re.IGNORECASE):
            raise mistake("sql", "must be a SELECT from sheet; to change the file, use set, add, subtract or append.")
        self._sql, self.usage = sql, usage_in(sql)
        self.names = frozenset(token["name"] for token in _TOKEN.finditer(sql) if token["name"])

    def bound(self, values: Mapping[str, Any], numeric: Collection[str]) -> tuple[str, list[Any]]:
        sql = self._sql
        for end, name, more in reversed(self.usage.sorting):
            if name in numeric:  # a row without a price is neither the cheapest nor the dearest
                sql = f"{sql[:end]}{more}{sql[end:]}"
        parameters: list[Any] = []

        def spelled(token: re.Match[str]) -> str:
            if token["quoted"] is not None:
                # SQLite would take a mistyped "name" for text, and the query would quietly find nothing.
                return _quoted(token["quoted"].replace('""', '"'))
            if not token["name"]:
                return token[0]
            value = values.get(token["name"])
            items = value if isinstance(value, list) else [value]
            parameters.extend(
                to_json(item) if isinstance(item, dict | list) else sqlite_parameter(item, self._sql) for item in items
            )
            return f"({', '.join('?' * len(items))})" if isinstance(value, list) else "?"

        return _TOKEN.sub(spelled, sql), parameters


class _Table:
    """The columns as one statement needs them."""

    def __init__(self, columns: Mapping[str, Column], usage: Usage) -> None:
        self.columns: dict[str, Column] = {}
        self.cells: list[list[Value]] = []
        self.declared: list[str] = []
        for name, column in columns.items():
            names = [name, *column.other_names, column.name]
            known = next((one for one in names if one.lower() in usage.mentioned), name)
            with_words = column.has_words and known.lower() not in usage.as_numbers
            self.cells.append(column.comparable(with_words=with_words))
            self.declared.append(f"{_quoted(known)} {'NUMERIC' if with_words else _affinity(column)}")
            if column.has_words and not with_words:
                note = f"Cells of {column.name} that hold no number were taken as empty."
                column = replace(column, caveat=column.caveat + note)
            self.columns[known] = column
        self.numeric = {name.lower() for name, column in self.columns.items() if column.is_numeric}


class Database:
    """Some rows of a table. It is filled when its statement is first run."""

    def __init__(self, table_for: Callable[[Usage], _Table], rows: Sequence[int]) -> None:
        self._table_for, self._rows = table_for, rows
        self._lock = threading.Lock()
        self._is_filled = False

    def _fill(self, usage: Usage) -> _Table:
        table = self._table_for(usage)
        with self._lock:
            if not self._is_filled:
                self._long = _long_numbers(list(table.columns.values()), table.cells, self._rows)
                # No statement is cached, because only preparing one shows which columns it uses.
                self._connection = sqlite3.connect(":memory:", check_same_thread=False, cached_statements=0)
                with self._connection as connection:
                    connection.execute(f"CREATE TABLE sheet ({', '.join(table.declared)})")
                    records = ([_stored(column[row]) for column in table.cells] for row in self._rows)
                    connection.executemany(f"INSERT INTO sheet VALUES ({', '.join('?' * len(table.cells))})", records)
                self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
                self._is_filled = True
        return table

    def run(
        self, statement: Statement, values: Mapping[str, Any], most: int, stop: threading.Event, *, keeps_empty: bool
    ) -> tuple[list[dict[str, Any]], list[Column]]:
        """The first rows, and the columns that the statement used."""
        table = self._fill(statement.usage)
        rows, used = self._execute(table, *statement.bound(values, table.numeric), most, stop)
        for name in list(rows[0]) if rows else ():
            is_unasked = statement.usage.selects_all and name.lower() not in statement.usage.mentioned
            if is_unasked and not keeps_empty and all(row[name] is None for row in rows):
                for row in rows:
                    del row[name]
            elif name in table.columns and (shown := table.columns[name].shown_for):
                for row in rows:
                    row[name] = shown.get(row[name], row[name])
        return rows, used

    def explain(self, statement: Statement) -> list[Column]:
        table = self._fill(statement.usage)
        sql, parameters = statement.bound({}, table.numeric)
        # Whether a value will be a list is not known yet, but a list is what follows IN.
        sql = "EXPLAIN " + re.sub(r"(?i)\bIN\s*\?", "IN (?)", sql)
        return self._execute(table, sql, parameters, 1, threading.Event())[1]

    def _execute(
        self, table: _Table, sql: str, parameters: list[Any], most: int, stop: threading.Event
    ) -> tuple[list[dict[str, Any]], list[Column]]:
        used: dict[Column, None] = {}

        def authorize(action: int, _table: str | None, name: str | None, *_: str | None) -> int:
            if action == sqlite3.SQLITE_READ and name and name in table.columns:
                used[table.columns[name]] = None
            return sqlite3.SQLITE_OK if action in _READS else sqlite3.SQLITE_DENY

        with self._lock:
            self._connection.set_authorizer(authorize)
            self._connection.set_progress_handler(stop.is_set, 100_000)
            try:
                cursor = self._connection.execute(sql, parameters)
                rows, names = cursor.fetchmany(most), [column[0] for column in cursor.description]
                cursor.close()
            except (sqlite3.Error, OverflowError) as error:
                detail = f"sql: {error}. It may read the table sheet, with the columns {', '.join(table.columns)}."
                raise Refused("The query could not be run.", detail) from None
        return [dict(zip(names, map(self._shown, row), strict=True)) for row in rows], list(used)

    def _shown(self, value: Any) -> Any:
        return self._long[value] if isinstance(value, float) and value in self._long else _plain(value)


class Databases:
    """For one statement: a database for each of the last few sets of rows that were asked for."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = columns
        self._table: _Table | None = None
        self._recent: LRUCache[Hashable, Database] = LRUCache(16)
        self._lock = threading.Lock()

    def holding(self, key: Hashable, rows: Callable[[], Sequence[int]]) -> Database:
        with self._lock:
            if key not in self._recent:
                self._recent[key] = Database(self._table_for, rows())
            return self._recent[key]

    def _table_for(self, usage: Usage) -> _Table:
        self._table = self._table or _Table(self._columns, usage)
        return self._table


def _stored(value: Value) -> Value:
    return float(value) if isinstance(value, Decimal) else value


def _long_numbers(columns: list[Column], cells: list[list[Value]], rows: Sequence[int]) -> dict[float, Value]:
    """The digits behind each rounded number in the table, unless two numbers round to it."""
    if not any(column.has_long_numbers for column in columns):
        return {}
    originals = defaultdict(set)
    for column in cells:
        for number in (column[row] for row in rows):
            if isinstance(number, int | float | Decimal):
                originals[float(number)].add(number)
    return {
        stored: number for stored, (number, *others) in originals.items() if not others and number != _plain(stored)
    }


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _affinity(column: Column) -> str:
    if column.is_numeric:
        return "INTEGER" if is_identifier(column) else "REAL"  # so that 7 / 2 is 3.5, as in the spreadsheet
    return "INTEGER" if isinstance(next(iter(column.meanings.values()), None), bool) else "TEXT"


def _plain(value: Any) -> Any:
    """A number as a spreadsheet shows it: 0.1 + 0.2 is 0.3, and 2.0 is 2."""
    if isinstance(value, float):
        value = float(f"{value:.15g}")
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return value.hex() if isinstance(value, bytes) else value
