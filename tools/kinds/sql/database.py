"""Runs work in one transaction, in a thread, within a time limit, and reports whether it was committed."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError

from tools.errors import Broke, Refused, ToolError
from tools.kinds.sql.dialects import CONNECTIONS, Dialect
from tools.masking import masked
from tools.threads import Threads, start_thread

Result = TypeVar("Result")


class Transaction:
    """Shared by the thread that works and the event loop, which may stop it at any time before its commit."""

    connection: Connection

    def __init__(self) -> None:
        self.stopped = False
        self.may_have_committed = False  # a stored procedure can commit by itself
        self._interrupt: Callable[[], None] | None = None
        self._lock = threading.Lock()

    def stop(self) -> None:
        if not self.stopped:
            self.stopped = True
            start_thread(self._send_interrupt)

    def raise_if_stopped(self) -> None:
        if self.stopped:
            raise TimeoutError

    @contextmanager
    def interruptible(self, interrupt: Callable[[], None]) -> Iterator[None]:
        self._interrupt = interrupt
        try:
            self.raise_if_stopped()
            yield
        finally:
            with self._lock:  # a late interrupt must not hit the commit, or the connection's next user
                self._interrupt = None
        self.raise_if_stopped()  # an interrupted statement does not always fail

    def _send_interrupt(self) -> None:
        with self._lock, suppress(Exception):  # the database's own time limit is still there
            if self._interrupt:
                self._interrupt()


class Database:
    def __init__(self, dialect: Dialect, *, read_only: bool, seconds: float) -> None:
        self.dialect, self._read_only, self._seconds = dialect, read_only, seconds
        self._engine = dialect.engine(read_only=read_only, seconds=seconds)
        self._threads = Threads(CONNECTIONS)

    def close(self) -> None:
        self._engine.dispose()

    async def run(self, work: Callable[[Transaction], Result], *, rows: int, commit: bool) -> Result:
        transaction = Transaction()
        limit = asyncio.get_running_loop().call_later(self._seconds, transaction.stop)
        try:
            return await self._threads.run(
                lambda: self._transact(transaction, work, rows, commit), start_within=self._seconds
            )
        except asyncio.CancelledError:
            transaction.stop()
            raise
        finally:
            limit.cancel()

    def _transact(
        self, transaction: Transaction, work: Callable[[Transaction], Result], rows: int, commit: bool
    ) -> Result:
        connection = transaction.connection = self._connect()
        try:
            try:
                self.dialect.begin(connection, read_only=self._read_only, seconds=self._seconds, rows=rows)
                with transaction.interruptible(self.dialect.watch(connection, lambda: transaction.stopped)):
                    result = work(transaction)
            except Exception as error:
                raise self._undo(transaction, self._refusal(transaction, error)) from None
            if commit:
                self._commit(transaction)
            return result
        finally:
            with suppress(Exception):  # the outcome is settled, and a failure to tidy up must not hide it
                if transaction.stopped:
                    connection.invalidate()
                connection.close()

    def _connect(self) -> Connection:
        try:
            return self._engine.connect()
        except ToolError:
            raise
        except Exception as error:
            raise Refused("The database is not available.", self._detail(error)) from None

    def _commit(self, transaction: Transaction) -> None:
        try:
            transaction.connection.commit()
        except DBAPIError as error:
            if self.dialect.refused_commit(error.orig):
                transaction.connection.invalidate()  # SQLite keeps the transaction open until it is closed
                raise self._refusal(transaction, error) from None
            raise Broke("The database did not say whether it saved the change.", self._detail(error)) from None

    def _undo(self, transaction: Transaction, refusal: ToolError) -> ToolError:
        undone = True
        with suppress(DBAPIError):  # a database rolls back for a connection that it has lost
            undone = self._read_only or self.dialect.roll_back(transaction.connection)
        if undone and not transaction.may_have_committed:
            return refusal
        reason = "A stored procedure had started." if undone else "A table cannot roll back; convert it to InnoDB."
        return Broke(f"{refusal.message} Part of the change may have been kept.", f"{reason} {refusal.detail}".strip())

    def _refusal(self, transaction: Transaction, error: Exception) -> ToolError:
        if isinstance(error, ToolError):
            return error
        if transaction.stopped:
            return Refused(f"The database took more than {self._seconds:g} seconds, so it was stopped.")
        if isinstance(error, IntegrityError):
            return Refused("That would break one of the database's rules.", self._detail(error))
        if isinstance(error, DataError | OverflowError | UnicodeError):
            return Refused("A value has the wrong form or size for the database.", self._detail(error))
        return Refused("The database turned the request down.", self._detail(error))

    def _detail(self, error: Exception) -> str:
        cause = getattr(error, "orig", None) or error
        return masked(str(cause).partition("\n")[0] or type(cause).__name__, [self.dialect.url.password])
