"""A fresh copy of the sample shop."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

_SAMPLE = Path(__file__).parent


def set_up_shop(folder: Path) -> Path:
    """Returns the config."""
    with closing(sqlite3.connect(folder / "shop.db")) as database:
        database.executescript((_SAMPLE / "shop.sql").read_text(encoding="utf-8"))
    return Path(shutil.copy(_SAMPLE / "nodbot.toml", folder))
