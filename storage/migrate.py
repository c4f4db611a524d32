"""Opens a database and brings it to the current format."""

import re
import sqlite3
from importlib.resources import files
from pathlib import Path

from nodbot_installation import how_to_add
from storage.clock import Clock, system_clock
from storage.database import Database, StorageError
from storage.sqlite import Sqlite


class NoDriver(StorageError):
    def __init__(self) -> None:
        super().__init__(f"PostgreSQL's driver is not installed; {how_to_add('postgres')}")


async def open_database(location: Path | str, now: Clock = system_clock) -> Database:
    """`location` is a SQLite file or a PostgreSQL URL."""
    database = await Sqlite.open(location, now) if isinstance(location, Path) else await _open_postgres(location, now)
    try:
        await migrate(database, migrations())
    except BaseException:
        await database.close()
        raise
    return database


async def _open_postgres(url: str, now: Clock) -> Database:
    try:
        from storage.postgres import Postgres
    except ModuleNotFoundError:
        raise NoDriver from None
    return await Postgres.open(url, now)


def migrations() -> list[str]:
    scripts = (entry for entry in (files("storage") / "migrations").iterdir() if entry.name.endswith(".sql"))
    return [script.read_text(encoding="utf-8") for script in sorted(scripts, key=lambda entry: entry.name)]


def check_format(found: int, tables: set[str], scripts: list[str]) -> None:
    if found > len(scripts):
        raise StorageError(f"it has format {found}, from a newer release; this one reads up to {len(scripts)}")
    if not found and tables & set(re.findall(r"CREATE TABLE (\w+)", "".join(scripts))):
        raise StorageError("it holds another program's tables; give the bot a database of its own")


async def migrate(database: Database, scripts: list[str]) -> None:
    tables = await database.table_names()
    found = (await database.all("SELECT version FROM format"))[0][0] if "format" in tables else 0
    check_format(found, tables, scripts)
    if isinstance(database, Sqlite):
        database.use_wal()
    if found == len(scripts):
        return
    if found:
        await database.prepare_migration(found)
    async with database.transaction() as tx:
        if database.is_shared:  # replicas may start together
            await tx.all("SELECT pg_advisory_xact_lock(7262)")
        await tx.run("CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL)")
        await tx.run("INSERT INTO format (version) SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM format)")
        ((found,),) = await tx.all("SELECT version FROM format")
        for script in scripts[found:]:
            for statement in _statements(script, database.spellings):
                await tx.run(statement)
        await tx.run("UPDATE format SET version = :version", version=len(scripts))


def _statements(script: str, spellings: dict[str, str]) -> list[str]:
    for name, spelling in spellings.items():
        script = script.replace(f"{{{name}}}", spelling)
    statements = [""]
    for line in script.splitlines(keepends=True):
        statements[-1] += line
        if sqlite3.complete_statement(statements[-1]):
            statements.append("")
    return statements[:-1]
