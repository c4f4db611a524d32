"""From a config to the things that it names, with their failures worded as mistakes in that config."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from bot.config.load import Config
from bot.features.all import FEATURES
from bot.models.connect import open_model
from bot.models.protocol import ModelError
from bot.runtime.config import ActiveConfig
from storage.database import Database, StorageError
from storage.migrate import open_database
from storage.moving import MOVED, was_moved
from tools.mistakes import mistake


@asynccontextmanager
async def database_of(config: Config) -> AsyncIterator[Database]:
    location = config.database
    try:
        if isinstance(location, Path) and location.is_file() and was_moved(location):
            raise StorageError(MOVED)
        database = await open_database(location, config.clock)
    except StorageError as error:
        name = location if isinstance(location, Path) else "the PostgreSQL database"
        raise mistake("bot.database", f"cannot be used: {name}: {error}.") from None
    try:
        yield database
    finally:
        await database.close()


@contextmanager
def sole_runner(config: Config) -> Iterator[None]:
    """On SQLite, a starting process takes every lease over, so there must be no other."""
    if not isinstance(location := config.database, Path):
        yield
        return
    if not location.parent.is_dir():
        raise mistake("bot.database", f"is in the folder {location.parent}, which does not exist; create it.")
    try:
        held = FileLock(f"{location.resolve()}.lock", mode=0o600).acquire(timeout=1)
    except Timeout:
        raise mistake("bot.database", f"is in use: another `nodbot run` is already running on {location}.") from None
    except OSError as error:
        raise mistake("bot.database", f"cannot be used: {location}: {error.strerror}.") from None
    with held:
        yield


async def activate(config: Config, *, simulate_writes: bool = False) -> ActiveConfig:
    model = open_model(config.settings.model, config.environment, config.path.parent, config.secrets.hide)
    builtin_tools = FEATURES.tools(config)
    config = ActiveConfig.of(config, model, builtin_tools, simulate_writes=simulate_writes)
    try:
        await model.check_key()
        await config.toolbox.start()
    except BaseException as error:
        await deactivate(config)
        if isinstance(error, ModelError):
            raise mistake("", str(error)) from None
        raise
    return config


async def deactivate(config: ActiveConfig) -> None:
    await config.toolbox.close()
    await config.model.close()
