"""Runs a recipe of examples/ as it is written, with the world's model and database."""

import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import tomlkit

from tests.support.world import ADMIN, CONFIG, merged

EXAMPLES = Path(__file__).parents[2] / "examples"


def install(world, name, database, **changed):
    """Makes the recipe's SQLite file from its schema.sql, and gives a function that runs SQL on it."""
    ours = tomllib.loads(CONFIG)
    tables = tomllib.loads((EXAMPLES / name / "nodbot.toml").read_text(encoding="utf-8"))
    own = {"model": ours["model"], "limits": ours["limits"], "roles": {"admin": [ADMIN]}}
    world.config.write_text(
        tomlkit.dumps(merged(merged(tables, changed), own | {"bot": {"database": str(world.database)}}))
    )
    with closing(sqlite3.connect(world.folder / database)) as connection:
        connection.executescript((EXAMPLES / name / "schema.sql").read_text(encoding="utf-8"))

    def sql(statement):
        with closing(sqlite3.connect(world.folder / database)) as connection, connection:
            return connection.execute(statement).fetchall()

    return sql
