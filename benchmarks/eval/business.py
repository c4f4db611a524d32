"""A fresh copy of a business for one conversation, and what has changed in its data."""

import csv
import shutil
import sqlite3
import tomllib
from contextlib import closing
from dataclasses import replace
from functools import cache

from benchmarks.eval.cases import HERE, NOW
from bot.config.load import load_config

TOOL_ROUNDS = 5
OUTPUT_TOKENS = 150


@cache
def tables_of(name):
    """The operator's config, as written."""
    return tomllib.loads((HERE / "businesses" / name / "nodbot.toml").read_text(encoding="utf-8"))


class Business:
    def __init__(self, case, folder):
        """A set may bring records of its own, in a folder named after the business."""
        self._folder = folder
        for source in (HERE / "businesses" / case.business, HERE / case.set / case.business):
            if source.exists():
                shutil.copytree(source, folder, dirs_exist_ok=True)
            if (source / "seed.sql").exists():
                with closing(sqlite3.connect(folder / "data.db")) as database:
                    database.executescript((source / "seed.sql").read_text(encoding="utf-8"))
        self._rows = self._read_rows()

    def config(self, model, url, environment=None):
        overrides = {
            "model": {
                "api": "chat",
                "name": model,
                "base_url": url,
                "api_key": "none-is-needed",
                "max_output_tokens": OUTPUT_TOKENS,
                "extra_body": {"temperature": 0},
                "retries": 0,
                "silence_seconds": 3600,
            },
            "limits": {"tool_rounds": TOOL_ROUNDS, "sends_per_second": 0, "chat_sends_per_second": 0},
        }
        config = load_config(self._folder / "nodbot.toml", environment=environment or {}, overrides=overrides)
        return replace(config, clock=NOW.timestamp)

    def changes(self):
        """The rows that differ since the last call."""
        before, self._rows = self._rows, self._read_rows()
        return [
            {"table": key[0], "before": before.get(key), "after": self._rows.get(key)}
            for key in before | self._rows
            if before.get(key) != self._rows.get(key)
        ]

    def _read_rows(self):
        rows = {}
        for file in self._folder.glob("*.csv"):
            with file.open(encoding="utf-8", newline="") as lines:
                rows |= {(file.stem, number): row for number, row in enumerate(csv.DictReader(lines))}
        if (self._folder / "data.db").exists():
            with closing(sqlite3.connect(self._folder / "data.db")) as database:
                database.row_factory = sqlite3.Row
                for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                    for row in map(dict, database.execute(f"SELECT rowid AS number, * FROM {table}")):
                        rows[table, row.pop("number")] = row
        return rows
