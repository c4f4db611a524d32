"""The config and the records, for commands that ask no model."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from bot.config.load import Config, Overrides, load_config
from storage.database import Queries
from storage.migrate import open_database
from tools.mistakes import ConfigError, mistake

_ABOUT_TOOLS = ("tools", "mcp_servers", "openapi", "connections", "identity", "schedules", "events", "notices")


def config_for_records(path: Path) -> Config:
    """A broken tool must not stand in the way of a backup, or of reading what went wrong."""
    return config_without_key(path, {**dict.fromkeys(_ABOUT_TOOLS), "bot": {"context": [], "starters": []}})


def config_without_key(path: Path, overrides: Overrides | None = None, environment: Mapping[str, str] = {}) -> Config:
    """`api_key = "${NAME}"` may name a variable that is not set."""
    try:
        return load_config(path, environment=environment, overrides=overrides)
    except ConfigError as error:
        unset = {one.key for one in error.mistakes if one.key.endswith(".api_key") and one.problem.startswith("needs")}
        model: dict[str, Any] = {"api_key": None} if "model.api_key" in unset else {}
        model |= {"fallback": None} if any(key.startswith("model.fallback.") for key in unset) else {}
        if not model:
            raise
        return load_config(path, environment=environment, overrides={**(overrides or {}), "model": model})


def existing_database(config: Config) -> Path | str:
    if isinstance(location := config.database, Path) and not location.exists():
        raise mistake("bot.database", f"is {location}, which does not exist yet; `nodbot run` creates it.")
    return location


@asynccontextmanager
async def records_of(config: Config) -> AsyncIterator[Queries]:
    """Opens the database without `bot.bootstrap`, which is slow to import."""
    database = await open_database(existing_database(config))
    try:
        yield database
    finally:
        await database.close()
