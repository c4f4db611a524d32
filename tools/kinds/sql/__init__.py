"""The operator's own SQL. The database keeps a read from writing; a write happens whole or not at all."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveInt
from sqlalchemy import CursorResult

from tools.contract import Action, Invocation, Partial, ToolContext
from tools.errors import NotFound, Refused
from tools.kinds.sql.database import Database, Transaction
from tools.kinds.sql.dialects import Dialect, dialect_of
from tools.kinds.sql.statement import Statement
from tools.mistakes import ConfigError, Mistake, Strict, mistake
from tools.settings import Effect, ToolSettings
from tools.values import as_text, to_json
from tools.wording import Wording

Row = dict[str, Any]
_MOST_CHARACTERS = 5_000_000  # of a result, as JSON
_VERBS = ("SELECT", "WITH", "VALUES", "INSERT", "UPDATE", "DELETE", "REPLACE", "MERGE", "CALL")


class Step(Strict):
    sql: str
    optional: bool = False
    otherwise: Wording | None = Field(default=None, alias="else")


def _as_steps(sql: Any) -> list[Any]:
    return [{"sql": step} if isinstance(step, str) else step for step in (sql if isinstance(sql, list) else [sql])]


class Settings(ToolSettings):
    database: str | None = None
    connection: str | None = None
    sql: Annotated[list[Step], BeforeValidator(_as_steps), Field(min_length=1)]
    otherwise: Wording | None = Field(default=None, alias="else")
    one: bool = False
    max_rows: PositiveInt = 100


class Sql(Action):
    def __init__(self, settings: Settings, statements: list[Statement], database: Database) -> None:
        self._settings, self._statements, self._database = settings, statements, database
        self._is_read = settings.effect is Effect.READ
        self.reads = frozenset(name for statement in statements for name in statement.names)
        # Beside a text column, PostgreSQL refuses the number 42 and MySQL matches '42abc'. Text suits any column.
        identities = [name for name, source in settings.bind.items() if source.startswith("user.")]
        self._as_text = [] if database.dialect.compares_across_types else identities

    async def run(self, invocation: Invocation) -> Any:
        values = dict(invocation.values)
        values |= {name: as_text(values[name]) for name in self._as_text if values.get(name) is not None}
        work = self._read if self._is_read else self._write
        return await self._database.run(
            lambda transaction: work(transaction, values), rows=self._settings.max_rows + 1, commit=not self._is_read
        )

    async def probe(self) -> None:
        if self._is_read and self._statements[0].changes:
            raise Refused("The query is refused.", 'It changes data, which a read cannot; remove effect = "read".')
        await self._database.run(self._explain, rows=1, commit=False)

    def _explain(self, transaction: Transaction) -> None:
        declared = self._settings.parameters.items()
        samples = {name: 1 for name, schema in declared if schema.get("type") in ("integer", "number")}
        for statement in self._statements:
            if statement.verb != "CALL":
                sql, parameters = statement.bind(samples)
                transaction.connection.exec_driver_sql(f"EXPLAIN {sql}", parameters).close()

    def _read(self, transaction: Transaction, values: Mapping[str, Any]) -> Any:
        sql, parameters = self._statements[0].bind(values)
        with transaction.connection.exec_driver_sql(sql, parameters, {"stream_results": True}) as result:
            rows, count = _rows(result, self._database.dialect, self._settings)
        return self._only(rows, count, self._statements[0]) if self._settings.one else _capped(rows, count)

    def _write(self, transaction: Transaction, values: Mapping[str, Any]) -> Any:
        rows: list[Row] = []
        changed = count = 0
        for statement in self._statements:
            transaction.raise_if_stopped()
            transaction.may_have_committed |= statement.verb == "CALL"
            with transaction.connection.exec_driver_sql(*statement.bind(values)) as result:
                if result.returns_rows:
                    rows, count = _rows(result, self._database.dialect, self._settings)
                    matched = count = count + sum(1 for _ in result)
                else:
                    matched = self._database.dialect.matched(transaction.connection, result)
            if matched < 1 and not statement.optional and statement.verb != "CALL":
                raise Refused(statement.otherwise or "No record matched.", f"No row matched: {statement.source}")
            changed += matched if statement.changes else 0
        if self._settings.one:
            return self._only(rows, count, self._statements[-1])
        outcome: Row = {"done": True} | ({"rows_changed": changed} if changed else {})
        if isinstance(shown := _capped(rows, count), Partial):
            return Partial(outcome | {"rows": shown.value}, shown.note)
        return outcome | ({"rows": rows} if rows else {})

    def _only(self, rows: list[Row], count: int, statement: Statement) -> Row:
        if not rows:
            raise NotFound(statement.otherwise or "Nothing was found.")
        if count > 1:
            raise Refused("More than one record matches.", "The query gave several rows, but the tool says one = true.")
        return rows[0]


def _capped(rows: list[Row], count: int) -> list[Row] | Partial:
    return rows if count == len(rows) else Partial(rows, f"Only the first {len(rows)} rows are shown; there are more.")


def _rows(found: CursorResult[Any], dialect: Dialect, settings: Settings) -> tuple[list[Row], int]:
    """The rows that fit in a result, and how many were read: one more, if there are more."""
    columns, readers = list(found.keys()), dialect.readers(found)
    names: list[str] = []
    for column in columns:  # a join may give two columns one name
        name, copy = column, 1
        while name in names or (copy > 1 and name in columns):
            copy += 1
            name = f"{column}_{copy}"
        names.append(name)
    rows: list[Row] = []
    most, room = settings.max_rows, max(_MOST_CHARACTERS, settings.max_result_chars)
    for values in found:
        row = {name: read(value) for name, read, value in zip(names, readers, values, strict=True)}
        if len(rows) == most or (room := room - len(to_json(row))) < 0:
            if not rows:
                raise Refused("The record is too large.", "One row is over 5 MB; select fewer or shorter columns.")
            return rows, len(rows) + 1
        rows.append(row)
    return rows, len(rows)


def _dialect(settings: Settings, context: ToolContext) -> Dialect:
    if settings.connection is None:
        if settings.database is None:
            raise mistake("database", "is missing; give a SQLite path or a database URL, or name a connection.")
        return dialect_of(settings.database, context, "database")
    if settings.database is not None:
        raise mistake("database", "and connection are both given; remove one.")
    connection = context.connection(settings.connection)
    if not isinstance(database := connection.get("database") or connection.get("url"), str):
        raise mistake("connection", f'has no database; add database = "…" to [connections.{settings.connection}].')
    return dialect_of(database, context, "connection")


def _mistakes(statement: Statement, settings: Settings) -> Iterator[str]:
    if ";" in statement.words:
        yield 'holds several statements; a write takes them as a list, sql = ["…", "…"], and a read takes one.'
    elif statement.verb not in _VERBS:
        yield f"must start with one of {', '.join(_VERBS)}; the transaction is begun and committed for you."
    elif settings.effect is Effect.READ and not statement.changes and {"CALL", "INTO"} & {*statement.words}:
        yield 'uses CALL or INTO, which cannot be held to reading; remove that, or effect = "read".'
    for name in sorted({*settings.parameters, *settings.bind} - statement.names):
        if re.search(rf"\{{{re.escape(name)}\}}|'%?:{re.escape(name)}%?'", statement.source):
            yield f"has {name} in quotes or braces, where it is only text; write :{name}, or '%' || :{name} || '%'."


def build(settings: Settings, context: ToolContext) -> Action:
    dialect = _dialect(settings, context)
    read_only, seconds = settings.effect is Effect.READ, settings.timeout_seconds
    if read_only and len(settings.sql) > 1:
        raise mistake("sql", "lists several statements, but a read takes one; join them with WITH or UNION.")
    statements = [
        Statement(step.sql, dialect, optional=step.optional, otherwise=step.otherwise or settings.otherwise)
        for step in settings.sql
    ]
    found = [
        Mistake(f"sql[{index}]" if len(statements) > 1 else "sql", problem)
        for index, statement in enumerate(statements)
        for problem in _mistakes(statement, settings)
    ]
    if found:
        raise ConfigError(*found)

    def open_database() -> Database:
        database = Database(dialect, read_only=read_only, seconds=seconds)
        context.cleanup.callback(database.close)
        return database

    return Sql(settings, statements, context.shared((Database, dialect.url, read_only, seconds), open_database))
