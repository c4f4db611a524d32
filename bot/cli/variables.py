"""The environment, where no config has been loaded."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from dotenv import dotenv_values


def variables_for(path: Path) -> dict[str, str]:
    """With the .env beside that config. Its mistakes are left for loading the config to report."""
    logging.getLogger("dotenv").setLevel(logging.ERROR)
    saved: dict[str, str | None] = {}
    with suppress(OSError, UnicodeError):
        saved = dotenv_values(path.parent / ".env", encoding="utf-8-sig", interpolate=False)
    return {name: value for name, value in (*saved.items(), *os.environ.items()) if value}
