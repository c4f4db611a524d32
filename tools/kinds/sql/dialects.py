"""What differs between SQLite, PostgreSQL and MySQL: how each is opened, kept read-only, and stopped."""

import json
import math
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, CursorResult, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from nodbot_installation import how_to_add
from tools.contract import ToolContext
from tools.errors import Refused
from tools.kinds.sql import results
from tools.kinds.sqlite_numbers import sqlite_parameter
from tools.mistakes import mistake
from tools.values import exact, to_json

CONNECTIONS = 8  # for the reads of one database, and again for its writes
_CONNECT_SECONDS = 10
_STANDARD_QUOTED = r""" '[^']*' | "[^"]*" | --[^\n]* | /\*.*?\*/ """


class Dialect(ABC):
    quoted: str  # a verbose pattern for its strings, quoted names and comments
    marker = "%({})s"
    percent = "%%"
    nothing = ""  # what stands in the brackets of IN for an empty list
    compares_across_types = False  # whether 42 finds '42' in a column of text, and nothing else
    infinity = "Infinity"

    def __init__(self, url: URL) -> None:
        self.url = url

    @abstractmethod
    def engine(self, *, read_only: bool, seconds: float) -> Engine: ...

    @abstractmethod
    def begin(self, connection: Connection, *, read_only: bool, seconds: float, rows: int) -> None:
        """Open the transaction. The database keeps the time limit too, in case this process dies."""

    @abstractmethod
    def watch(self, connection: Connection, stopped: Callable[[], bool]) -> Callable[[], None]:
        """Returns what another thread calls, once `stopped` holds, to end the running statement."""

    @abstractmethod
    def binary(self, content: bytes) -> str:
        """As its own client writes such a value."""

    def readers(self, result: CursorResult[Any]) -> list[results.Reader]:
        """One for each column."""
        return [partial(results.shown, binary=self.binary, infinity=self.infinity)] * len(result.keys())

    def parameter(self, value: Any, sql: str) -> Any:
        if isinstance(value, float):
            return int(value) if value.is_integer() else exact(value)
        return to_json(value) if isinstance(value, dict | list) else value

    def among(self, markers: str, *, negated: bool) -> str:
        return f"{'NOT ' * negated}IN ({markers or self.nothing})"

    def matched(self, connection: Connection, result: CursorResult[Any]) -> int:
        return result.rowcount

    def roll_back(self, connection: Connection) -> bool:
        """Whether everything was undone."""
        connection.rollback()
        return True

    def refused_commit(self, error: BaseException | None) -> bool:
        """Whether this error of COMMIT says that nothing was committed."""
        return False

    def _pooled(self, **connect: Any) -> Engine:
        defaults = {"connect_timeout": _CONNECT_SECONDS, **connect}
        arguments = {name: value for name, value in defaults.items() if name not in self.url.query}
        return create_engine(
            self.url,
            pool_size=CONNECTIONS,
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args=arguments,
            json_deserializer=partial(json.loads, parse_float=Decimal),
        )


class SQLite(Dialect):
    quoted = _STANDARD_QUOTED + r"| `[^`]*` | \[[^]]*\]"
    marker = ":{}"
    percent = "%"
    compares_across_types = True
    infinity = "Inf"

    def engine(self, *, read_only: bool, seconds: float) -> Engine:
        path = Path(self.url.database or "")

        def connect() -> sqlite3.Connection:
            if not path.is_file():
                raise Refused("The database is not available.", f"There is no file {path}.")
            # Neither mode creates the file.
            uri = f"{path.as_uri()}?mode={'ro' if read_only else 'rw'}"
            connection = sqlite3.connect(uri, uri=True, timeout=seconds, isolation_level=None)
            connection.text_factory = partial(str, encoding="utf-8", errors="replace")  # SQLite stores any bytes
            connection.create_function("casefold", 1, _casefold, deterministic=True)
            return connection

        # No pool: a kept connection would go on using a file that has since been replaced.
        return create_engine("sqlite://", creator=connect, poolclass=NullPool, hide_parameters=True)

    def begin(self, connection: Connection, *, read_only: bool, seconds: float, rows: int) -> None:
        driver = _driver(connection)
        if read_only:
            driver.execute("PRAGMA query_only = ON")
            driver.set_authorizer(_only_this_file)
        else:
            driver.execute("PRAGMA foreign_keys = ON")
            connection.exec_driver_sql("BEGIN IMMEDIATE")

    def watch(self, connection: Connection, stopped: Callable[[], bool]) -> Callable[[], None]:
        _driver(connection).set_progress_handler(stopped, 100_000)
        return lambda: None

    def binary(self, content: bytes) -> str:
        return results.as_written(content) or results.in_hex(content, "X'", "'")

    def parameter(self, value: Any, sql: str) -> Any:
        return sqlite_parameter(super().parameter(value, sql), sql)

    def matched(self, connection: Connection, result: CursorResult[Any]) -> int:
        # The driver does not count for a statement that starts with WITH.
        return int(connection.exec_driver_sql("SELECT changes()").scalar_one())

    def refused_commit(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CONSTRAINT)


def _casefold(value: Any) -> Any:
    """SQLite's own LIKE and lower() know only A to Z."""
    return value.casefold() if isinstance(value, str) else value


def _only_this_file(action: int, subject: str | None, *_details: str | None) -> int:
    """A read-only connection may still attach, and so create, other files; VACUUM INTO does that too."""
    pragma = action == sqlite3.SQLITE_PRAGMA and subject != "data_version"  # full-text search asks for that one
    return sqlite3.SQLITE_DENY if pragma or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK


class PostgreSQL(Dialect):
    quoted = r"\bE'(?:\\.|''|[^'\\])*' | (?P<tag>\$\w*\$).*?(?P=tag) |" + _STANDARD_QUOTED

    def engine(self, *, read_only: bool, seconds: float) -> Engine:
        # Nothing is prepared or set for the session, so that it works through a connection pooler.
        engine = self._pooled(
            prepare_threshold=None, keepalives_idle=30, tcp_user_timeout=60_000, client_encoding="utf8"
        )
        event.listen(engine, "connect", results.set_psycopg_loaders)
        return engine

    def begin(self, connection: Connection, *, read_only: bool, seconds: float, rows: int) -> None:
        access = "SET TRANSACTION READ ONLY; " if read_only else ""
        # After its first query, a transaction can no longer be made writable.
        connection.exec_driver_sql(f"{access}SELECT set_config('statement_timeout', '{_ms(seconds)}', true)")

    def watch(self, connection: Connection, stopped: Callable[[], bool]) -> Callable[[], None]:
        return partial(_driver(connection).cancel_safe, timeout=_CONNECT_SECONDS)

    def binary(self, content: bytes) -> str:
        return results.in_hex(content, "\\x", upper=False)

    def parameter(self, value: Any, sql: str) -> Any:
        if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
            # An array, as in = ANY(:ids). The driver wants its items to be of one type.
            has_fractions = any(isinstance(item, float | Decimal) for item in value)
            return [Decimal(str(item)) if has_fractions and type(item) in (int, float) else item for item in value]
        return super().parameter(value, sql)

    def among(self, markers: str, *, negated: bool) -> str:
        if markers:
            return super().among(markers, negated=negated)
        return "<> ALL('{}')" if negated else "= ANY('{}')"

    def refused_commit(self, error: BaseException | None) -> bool:
        # A deferred constraint or trigger, or a clash with another transaction.
        return (getattr(error, "sqlstate", None) or "").startswith(("23", "P0", "40001", "40P01"))


class MySQL(Dialect):
    quoted = r""" '(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*" | `[^`]*` | (?:--(?=\s)|\#)[^\n]* | /\*.*?\*/ """
    nothing = "SELECT NULL FROM DUAL WHERE FALSE"
    _INCOMPLETE_ROLLBACK = 1196

    def engine(self, *, read_only: bool, seconds: float) -> Engine:
        return self._pooled(read_timeout=seconds + 60, write_timeout=seconds + 60, conv=results.pymysql_conversions())

    def begin(self, connection: Connection, *, read_only: bool, seconds: float, rows: int) -> None:
        mariadb = getattr(connection.dialect, "is_mariadb", False)
        limit = f"max_statement_time = {_ms(seconds) / 1000}" if mariadb else f"max_execution_time = {_ms(seconds)}"
        connection.exec_driver_sql(f"SET SESSION {limit}, sql_select_limit = {rows if read_only else 'DEFAULT'}")
        if read_only:
            # For the session too: DROP and its like end the transaction before they run.
            connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
        connection.exec_driver_sql("START TRANSACTION")

    def watch(self, connection: Connection, stopped: Callable[[], bool]) -> Callable[[], None]:
        thread = int(_driver(connection).thread_id())

        def kill() -> None:
            with connection.engine.connect() as other:
                other.exec_driver_sql(f"KILL QUERY {thread}")

        return kill

    def binary(self, content: bytes) -> str:
        text = results.as_written(content)
        return results.in_hex(content, "0x") if text is None else text

    def readers(self, result: CursorResult[Any]) -> list[results.Reader]:
        cursor: Any = result.cursor  # its `description` lacks the columns' flags
        return list(map(results.mysql_reader, cursor._result.fields, super().readers(result)))

    def roll_back(self, connection: Connection) -> bool:
        connection.rollback()
        # MyISAM tables have no transactions, and only a warning says so.
        return all(row[1] != self._INCOMPLETE_ROLLBACK for row in connection.exec_driver_sql("SHOW WARNINGS").all())


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _ms(seconds: float) -> int:
    """A little past the tool's own limit, which gives the clearer message."""
    return min(math.ceil(seconds * 1000) + 500, 2**31 - 1)


_POSTGRESQL = (PostgreSQL, "postgresql", "psycopg", "postgres")
_MYSQL = (MySQL, "mysql", "pymysql", "mysql")
_SERVERS = {"postgresql": _POSTGRESQL, "postgres": _POSTGRESQL, "mysql": _MYSQL, "mariadb": _MYSQL}


def dialect_of(database: str, context: ToolContext, key: str) -> Dialect:
    """The value stays out of every message: it may hold a password."""
    try:
        url = make_url(database) if "://" in database else URL.create("sqlite", database=database)
    except (ArgumentError, ValueError):
        raise mistake(key, "is not a database URL; write it as postgresql://user:password@host:5432/name.") from None
    if (backend := url.get_backend_name()) == "sqlite":
        if url.database in (None, "", ":memory:"):
            raise mistake(key, 'names no file; give the path of a SQLite database, such as "shop.db".')
        return SQLite(URL.create("sqlite", database=str(context.path(url.database).absolute())))
    if backend not in _SERVERS:
        raise mistake(key, "must be a SQLite path, or a URL that starts with postgresql://, mysql:// or mariadb://.")
    if "@" in (url.host or ""):
        raise mistake(key, "has an @ in its password; write that one as %40.")
    dialect, name, driver, extra = _SERVERS[backend]
    if not find_spec(driver):
        raise mistake(key, f"needs the {driver} driver; {how_to_add(extra)}.")
    url = url.set(drivername=f"{name}+{driver}")
    return dialect(_for_libpq(url) if dialect is PostgreSQL else url)


def _for_libpq(url: URL) -> URL:
    """Hosting providers add parameters for other clients to their URLs, which libpq would refuse."""
    query = dict(url.query)
    for name in ("pgbouncer", "connection_limit", "pool_timeout", "supa"):
        query.pop(name, None)
    if (schema := query.pop("schema", "public")) != "public":
        query["options"] = f'{query.get("options", "")} -c search_path="{schema}"'.strip()
    if tls := query.pop("ssl", None):
        query.setdefault("sslmode", "disable" if tls in ("false", "disable") else "require")
    return url.set(query=query)
