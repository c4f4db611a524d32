"""SQLite: WAL, synchronous=FULL, owner-only, with concurrent transactions sharing one commit.

A transaction's statements are short and indexed, and cost less than a hop to another thread would, so they run on
the event loop. Whatever waits for the disk (the commit, a long read) runs on aiosqlite's threads.
"""

import asyncio
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from types import TracebackType
from typing import Any

import aiosqlite

from storage.backups import seal
from storage.clock import Clock, system_clock
from storage.database import Listeners, Row, StorageError

BRIEF = "/* brief */"  # starts a read that is as short as those of a transaction
_LOCK_WAIT_SECONDS = 5
_READER = ("query_only=ON", "cache_size=-512")  # kB; each commit empties a reader's cache anyway


def _connect(path: Path, *pragmas: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, cached_statements=256)
    connection.row_factory = sqlite3.Row
    for pragma in pragmas:
        connection.execute(f"PRAGMA {pragma}")
    return connection


def copy(source: Path, target: Path) -> None:
    """A consistent, owner-only backup, even while the bot writes. `target` appears whole or not at all."""
    partial = target.with_name(f"{target.name}.partial")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with closing(_connect(source)) as original, closing(_connect(partial)) as duplicate:
            original.backup(duplicate)
            seal(duplicate)
        partial.replace(target)
    except sqlite3.Error as error:
        raise StorageError(str(error)) from error
    finally:
        partial.unlink(missing_ok=True)


class Sqlite:
    spellings = {"serial": "INTEGER PRIMARY KEY AUTOINCREMENT", "sqlite": "", "postgres": "--"}
    is_shared = False

    def __init__(self, path: Path, connection: sqlite3.Connection, now: Clock) -> None:
        self.path, self.now = path, now
        self.listeners = Listeners()
        self._connection = connection
        self._writer = aiosqlite.Connection(lambda: connection, iter_chunk_size=64)
        self._reader = aiosqlite.Connection(lambda: _connect(path, *_READER), iter_chunk_size=64)
        self._brief_reader = _connect(path, *_READER, "busy_timeout=0")
        self._lock = asyncio.Lock()
        self._batch: list[_Transaction] | None = None
        self._committer: asyncio.Task[None] | None = None

    @classmethod
    async def open(cls, path: Path, now: Clock = system_clock) -> "Sqlite":
        try:
            if not path.exists():
                path.touch(mode=0o600)
            pragmas = ("synchronous=FULL", "secure_delete=ON", "temp_store=MEMORY")
            # Waiting for a lock would block the loop, so `_begin` does the waiting.
            database = cls(path, _connect(path, *pragmas, "busy_timeout=0"), now)
        except (OSError, sqlite3.Error) as error:
            raise StorageError(getattr(error, "strerror", None) or str(error)) from error
        await database._writer
        await database._reader
        return database

    def use_wal(self) -> None:
        """This changes the file, so it waits until the file is known to be the bot's."""
        try:
            _connect(self.path, "journal_mode=WAL").close()
        except sqlite3.Error as error:
            raise StorageError(str(error)) from error

    def transaction(self) -> "_Transaction":
        return _Transaction(self)

    async def all(self, sql: str, /, **parameters: Any) -> Sequence[Row]:
        if sql.startswith(BRIEF):
            with suppress(sqlite3.OperationalError):  # the thread can wait for a lock
                return self._brief_reader.execute(sql, parameters).fetchall()
        try:
            return list(await self._reader.execute_fetchall(sql, parameters))
        except sqlite3.OperationalError as error:
            raise StorageError(str(error)) from error

    async def table_names(self) -> set[str]:
        return {row[0] for row in await self.all("SELECT name FROM sqlite_master WHERE type = 'table'")}

    async def prepare_migration(self, version: int) -> None:
        await asyncio.to_thread(copy, self.path, self.path.with_name(f"{self.path.name}.v{version}.backup"))

    async def scrub(self) -> None:
        for _ in range(100):
            async with self._lock:
                if self._batch is None:
                    ((busy, *_),) = await self._writer.execute_fetchall("PRAGMA wal_checkpoint(TRUNCATE)")
                    if not busy:
                        return
            await asyncio.sleep(0.05)

    async def close(self) -> None:
        if self._committer:
            await self._committer
        self._brief_reader.close()
        await self._reader.close()
        await self._writer.close()

    def _execute(self, sql: str, parameters: Any = ()) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, parameters)
        except sqlite3.OperationalError as error:
            raise StorageError(str(error)) from error

    async def _begin(self) -> None:
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                self._execute("BEGIN IMMEDIATE")
                break
            except StorageError:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.01)
        self._batch = []
        self._committer = asyncio.create_task(self._commit())

    async def _commit(self) -> None:
        # The lock is fair, so everyone who queued during the last commit has joined the batch by now.
        async with self._lock:
            batch, self._batch = self._batch or [], None
            try:
                if not self._connection.in_transaction:  # a full disk rolls back more than the failed statement
                    raise sqlite3.OperationalError("the transaction was rolled back")
                await self._writer.commit()
            except sqlite3.Error as error:
                self._connection.rollback()
                for transaction in batch:
                    transaction.settle(StorageError(str(error)))
            else:
                for transaction in batch:
                    transaction.settle(None)


class _Transaction:
    """A savepoint inside the current batch."""

    def __init__(self, database: Sqlite) -> None:
        self._database, self.now = database, database.now
        self._execute = database._execute
        self._signals: dict[tuple[str, int], None] = {}

    async def __aenter__(self) -> "_Transaction":
        database = self._database
        await database._lock.acquire()
        try:
            if database._batch is None:
                await database._begin()
            elif not database._connection.in_transaction:
                raise StorageError("the transaction was rolled back")
            self._execute("SAVEPOINT step")
        except BaseException:
            database._lock.release()
            raise
        return self

    async def __aexit__(self, _kind: object, error: BaseException | None, _trace: TracebackType | None) -> None:
        database = self._database
        try:
            if error is not None:
                if database._connection.in_transaction:
                    self._execute("ROLLBACK TO step")
                    self._execute("RELEASE step")
                return
            self._execute("RELEASE step")
            self._committed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            assert database._batch is not None
            database._batch.append(self)
        finally:
            database._lock.release()
        await self._committed

    def settle(self, error: StorageError | None) -> None:
        if not self._committed.cancelled():
            self._committed.set_exception(error) if error else self._committed.set_result(None)
        if not error:
            for channel, subject in self._signals:
                self._database.listeners.tell(channel, subject)

    async def all(self, sql: str, /, **parameters: Any) -> Sequence[Row]:
        return self._execute(sql, parameters).fetchall()

    async def one(self, sql: str, /, **parameters: Any) -> Row | None:
        rows = self._execute(sql, parameters).fetchall()
        return rows[0] if rows else None

    async def run(self, sql: str, /, **parameters: Any) -> int:
        return self._execute(sql, parameters).rowcount

    async def signal(self, channel: str, subject: int) -> None:
        self._signals[channel, subject] = None
