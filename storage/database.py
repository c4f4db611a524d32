"""What the SQL modules need of a database. Statements take `:name` parameters, and both engines accept them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from contextvars import Context
from typing import Any, Protocol

from storage.clock import Clock

Row = Any  # indexed by column name or position


class StorageError(Exception):
    """The database cannot be used just now: locked, full or unreachable. Trying again later is right."""


def listed(values: Iterable[object]) -> tuple[str, dict[str, Any]]:
    """For IN (…): what goes between the brackets, and its parameters."""
    parameters = {f"value{index}": value for index, value in enumerate(values)}
    return ", ".join(f":{name}" for name in parameters) or "NULL", parameters


class Queries(Protocol):
    now: Clock

    async def all(self, sql: str, /, **parameters: Any) -> Sequence[Row]: ...


class Transaction(Queries, Protocol):
    """Its statements commit together. Nothing slow may be awaited inside it: on SQLite, all others wait."""

    async def one(self, sql: str, /, **parameters: Any) -> Row | None: ...

    async def run(self, sql: str, /, **parameters: Any) -> int:
        """Returns how many rows changed."""

    async def signal(self, channel: str, subject: int) -> None:
        """Tell every process's listeners, once this commits. A signal may be lost, so listeners also sweep."""


class Database(Queries, Protocol):
    """`all` reads what is committed, and may be slow without holding anyone up."""

    spellings: dict[str, str]  # fills {serial} in a migration, and the {sqlite} or {postgres} before a line
    is_shared: bool  # whether several processes may run on it
    listeners: "Listeners"

    def transaction(self) -> AbstractAsyncContextManager[Transaction]:
        """Durable once the block ends without an exception."""

    async def table_names(self) -> set[str]: ...

    async def prepare_migration(self, version: int) -> None: ...

    async def scrub(self) -> None:
        """Clear what deleted rows left on disk, as far as the engine allows."""

    async def close(self) -> None: ...


class Listeners:
    def __init__(self) -> None:
        self._by_channel: defaultdict[str, list[Callable[[int], None]]] = defaultdict(list)

    def add(self, channel: str, listener: Callable[[int], None]) -> None:
        self._by_channel[channel].append(listener)

    def tell(self, channel: str, subject: int) -> None:
        for listener in self._by_channel[channel]:
            Context().run(listener, subject)  # the work that it starts is not the committer's
