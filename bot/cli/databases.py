"""`nodbot backup` and `nodbot move-database`."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from bot.cli.loading import config_for_records, existing_database
from bot.cli.terminal import CommandError, counted, show
from bot.config.secrets import remember_secrets
from storage.database import StorageError
from storage.moving import back_up, format_of, move_to_postgres
from tools.mistakes import mistake

_SIDE_FILES = ("-wal", "-shm", "-journal", ".lock")


async def backup(arguments: Namespace) -> int:
    config = config_for_records(arguments.config)
    location, target = existing_database(config), arguments.file.resolve()
    try:
        await _check_target(target, location)
        await back_up(location, target)
    except OSError as error:
        raise CommandError(f"{arguments.file} cannot be written: {error.strerror}.") from None
    except StorageError as error:
        raise CommandError(f"The database was not backed up: {error}.") from None
    show(f"Backed up to {arguments.file} ({target.stat().st_size / 1e6:,.1f} MB).")
    return 0


async def _check_target(target: Path, location: Path | str) -> None:
    """Only an earlier backup is replaced."""
    if isinstance(location, Path):
        its_files = {Path(f"{location.resolve()}{ending}") for ending in ("", *_SIDE_FILES)}
        if target in its_files or (target.exists() and target.samefile(location)):
            raise CommandError(f"{target} is the live database; name another file.")
    if target.is_dir():
        raise CommandError(f"{target} is a folder; name a file, such as {target / 'nodbot-backup.db'}.")
    if any(Path(f"{target}{ending}").exists() for ending in _SIDE_FILES):
        raise CommandError(f"{target} is a database that a program uses, or has used; name another file.")
    if target.exists() and not (target.is_file() and await _is_empty_or_a_backup(target)):
        raise CommandError(f"{target} exists and is not an earlier backup; name another file.")


async def _is_empty_or_a_backup(file: Path) -> bool:
    with suppress(StorageError):
        return not file.stat().st_size or bool(await format_of(file))
    return False


async def move(arguments: Namespace) -> int:
    from bot.bootstrap import sole_runner

    config = config_for_records(arguments.config)
    scheme, _, rest = arguments.url.partition("://")
    if scheme.partition("+")[0] not in ("postgresql", "postgres"):
        raise CommandError("URL must look like postgresql://user:password@host/database.")
    if not isinstance(source := existing_database(config), Path):
        raise mistake(
            "bot.database", "is already a PostgreSQL URL; leave it at the SQLite file until the move is done."
        )
    with sole_runner(config):
        try:
            rows = await move_to_postgres(source, f"postgresql://{rest}")
        except StorageError as error:
            remember_secrets({"URL": arguments.url})
            raise CommandError(f"Nothing was moved: {error}.") from None
    show(f"Moved {counted(rows, 'row')}. {source.name} keeps its data, and can no longer be run.")
    show(f'Put the URL in .env as DATABASE_URL, set database = "${{DATABASE_URL}}" under [bot] in {arguments.config},')
    show("and start the bot.")
    return 0
