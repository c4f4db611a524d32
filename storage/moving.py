"""Whole databases: their format, backups, and the move from SQLite to PostgreSQL.

Tables and columns are found by asking the database, so a new migration needs nothing here.
"""

import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from storage.backups import seal
from storage.database import Database, StorageError
from storage.migrate import NoDriver, check_format, migrate, migrations
from storage.sqlite import Sqlite, copy

_BATCH = 2000
MOVED = (
    "it was moved to PostgreSQL, and a card confirmed in both would run twice. To go back, restore a `nodbot backup`"
)
_SERIALS = (
    "SELECT table_name::text, pg_get_serial_sequence(quote_ident(table_name), column_name)"
    " FROM information_schema.columns WHERE table_schema = current_schema() AND is_identity = 'YES'"
)


async def format_of(location: Path | str) -> int:
    """0 for an empty database. Nothing is created or migrated; one that the bot would refuse raises StorageError."""
    if isinstance(location, Path):
        with _sqlite(location) as file:
            tables = set(_sqlite_tables(file))
            version = file.execute("SELECT version FROM format").fetchone()[0] if "format" in tables else 0
    else:
        async with _postgres(location) as server:
            tables = await _postgres_tables(server)
            version = await server.fetchval("SELECT version FROM format") if "format" in tables else 0
    check_format(version, tables, migrations())
    return int(version)


def was_moved(file: Path) -> bool:
    with _sqlite(file) as connection:
        return bool(connection.execute("PRAGMA user_version").fetchone()[0])


async def back_up(location: Path | str, target: Path) -> None:
    """One moment's state, as an owner-only SQLite file. `target` appears whole or not at all."""
    with TemporaryDirectory(prefix=".nodbot-backup-", dir=target.parent) as folder:
        draft = Path(folder) / "draft"
        if isinstance(location, Path):
            copy(location, draft)
        else:
            await _copy_from_postgres(location, draft)
        with _sqlite(draft) as file:
            if "confirmations" not in _sqlite_tables(file):
                raise StorageError("it holds none of the bot's tables")
            seal(file)
            file.execute("PRAGMA journal_mode=DELETE")  # one file, readable on read-only storage
        draft.replace(target)


async def _copy_from_postgres(url: str, target: Path) -> None:
    version = await format_of(url)
    await _create_tables(await Sqlite.open(target), version)
    async with _postgres(url) as server, server.transaction(isolation="repeatable_read", readonly=True):
        if not version or await server.fetchval("SELECT version FROM format") != version:
            raise StorageError("it holds none of the bot's tables, or is being upgraded")
        with _sqlite(target) as file:
            file.execute("BEGIN")
            for table, columns in _columns(file).items():
                names = ", ".join(map(_quoted, columns))
                insert = f"INSERT INTO {_quoted(table)} ({names}) VALUES ({', '.join('?' * len(columns))})"
                cursor = await server.cursor(f"SELECT {names} FROM {_quoted(table)}")
                while rows := await cursor.fetch(_BATCH):
                    file.executemany(insert, map(tuple, rows))
            file.execute("DELETE FROM sqlite_sequence")
            for table, sequence in await server.fetch(_SERIALS):
                last = await server.fetchval(f"SELECT last_value FROM {sequence}")
                file.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table, last))
            file.execute("COMMIT")


async def move_to_postgres(source: Path, url: str) -> int:
    """Returns the number of rows. They arrive in one transaction. `source` keeps them, but can no longer be run."""
    if not (version := await format_of(source)):
        raise StorageError("the SQLite file holds none of the bot's tables")
    with _sqlite(source) as file:
        file.execute("BEGIN")
        tables = _columns(file)
        async with _postgres(url) as server:
            from storage.postgres import Postgres

            await _refuse_unless_empty(server, tables)
            if was_moved(source):
                raise StorageError(MOVED)
            await _create_tables(await Postgres.open(url), version)
            async with server.transaction():
                await server.execute(f"LOCK TABLE {', '.join(map(_quoted, tables))}")
                await _refuse_unless_empty(server, tables)  # a bot may have started on it meanwhile
                moved = 0
                for table, columns in tables.items():
                    moved += await _copy_table(file, server, table, columns)
                # Not from the highest id: an erased row's id must not come back, since other rows point past it.
                last_ids = dict(file.execute("SELECT name, seq FROM sqlite_sequence"))
                for table, sequence in await server.fetch(_SERIALS):
                    await server.execute(
                        "SELECT setval($1::text::regclass, $2, false)", sequence, last_ids.get(table, 0) + 1
                    )
                await server.execute(f"ANALYZE {', '.join(map(_quoted, tables))}")
                # Before the server's commit, so that a crash cannot leave two databases that run.
                file.execute("PRAGMA user_version = 1")
                file.execute("COMMIT")
            return moved


async def _copy_table(file: sqlite3.Connection, server: Any, table: str, columns: list[str]) -> int:
    try:
        status = await server.copy_records_to_table(table, records=_rows(file, table), columns=columns)
    except TypeError as error:  # SQLite lets any column hold anything
        raise StorageError(f'the table "{table}" holds a value of the wrong type ({error})') from None
    return int(status.split()[-1])


async def _refuse_unless_empty(server: Any, ours: dict[str, list[str]]) -> None:
    for table in sorted(await _postgres_tables(server) - {"format"}):
        if table not in ours or await server.fetchval(f"SELECT 1 FROM {_quoted(table)} LIMIT 1"):
            raise StorageError(f'the target is not empty (see its table "{table}"); create a new database for the bot')


async def _create_tables(database: Database, version: int) -> None:
    try:
        await migrate(database, migrations()[:version])
    finally:
        await database.close()


def _rows(file: sqlite3.Connection, table: str) -> Iterator[list[Any]]:
    for row in file.execute(f"SELECT * FROM {_quoted(table)}"):
        # PostgreSQL's text cannot hold NUL.
        yield [value.replace("\0", "\ufffd") if type(value) is str else value for value in row]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _sqlite_tables(file: sqlite3.Connection) -> list[str]:
    found = file.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid")
    return [name for (name,) in found if not name.startswith("sqlite_")]


def _columns(file: sqlite3.Connection) -> dict[str, list[str]]:
    """Of the tables that hold data, in the order in which they were made."""
    tables = (table for table in _sqlite_tables(file) if table != "format")
    return {table: [row[1] for row in file.execute(f"PRAGMA table_info({_quoted(table)})")] for table in tables}


async def _postgres_tables(server: Any) -> set[str]:
    return {row[0] for row in await server.fetch("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")}


@contextmanager
def _sqlite(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True, isolation_level=None)) as file:
            yield file
    except sqlite3.Error as error:
        raise StorageError(str(error)) from error


@asynccontextmanager
async def _postgres(url: str) -> AsyncIterator[Any]:
    """A connection of its own, without the time limits of the bot's pool."""
    try:
        import asyncpg

        from storage.postgres_connections import connect
    except ModuleNotFoundError:
        raise NoDriver from None
    try:
        server = await connect(url)
        try:
            yield server
        finally:
            server.terminate()
    except (OSError, ValueError, OverflowError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise StorageError(str(error) or type(error).__name__) from error
