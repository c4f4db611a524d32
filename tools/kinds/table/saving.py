"""Replaces a file in one step, keeping the version before it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from tools.errors import Refused

_BACKUPS_KEPT = 20
_LOCK_SECONDS = 20


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Keep out every other writer, in this process or another."""
    with ExitStack() as stack:
        try:
            _backups(path).mkdir(mode=0o700, exist_ok=True)
            stack.enter_context(FileLock(_backups(path) / ".lock", timeout=_LOCK_SECONDS))
        except Timeout:
            raise Refused("The file is busy with another change. Try again in a moment.") from None
        except OSError as error:
            raise _cannot_save(error) from None
        yield


def refuse_if_open(path: Path) -> None:
    """A spreadsheet program would save its own copy over the change. Each leaves a marker beside an open file."""
    for name, program in ((f"~${path.name}", "Excel"), (f".~lock.{path.name}#", "LibreOffice")):
        if path.with_name(name).exists():
            raise Refused(
                f"The file is open in {program}. Close it there, then try again.",
                f"If nobody has it open, delete {path.with_name(name)}.",
            )


def replace(path: Path, old: bytes, new: bytes) -> None:
    """Raises Refused only while the file is as it was."""
    temporary = _backups(path) / ".saving"
    backup = _backups(path) / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{path.name}"
    try:
        status = path.stat()
        if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise Refused("The file is read-only.", str(path))
        _write(temporary, new)
        shutil.copymode(path, temporary)
        with suppress(OSError, AttributeError):  # only root may give a file away, and Windows has no owners
            os.chown(temporary, -1, status.st_gid)
            os.chown(temporary, status.st_uid, -1)
        _write(backup, old)
        refuse_if_open(path)
        if path.read_bytes() != old:
            raise Refused("Someone saved the file at the same moment. Try again.")
        temporary.replace(path)
    except (OSError, Refused) as error:
        for leftover in (temporary, backup):
            with suppress(OSError):
                leftover.unlink()
        raise error if isinstance(error, Refused) else _cannot_save(error) from None
    with suppress(OSError):  # the change is made, whatever becomes of the tidying
        for stale in sorted(_backups(path).glob("[0-9]*Z-*"))[:-_BACKUPS_KEPT]:
            stale.unlink()
    with suppress(OSError):  # Windows cannot open a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _backups(path: Path) -> Path:
    return path.with_name(f"{path.name}.backups")


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _cannot_save(error: OSError) -> Refused:
    hint = " It may be open in Excel." if isinstance(error, PermissionError) else ""
    return Refused(f"The file could not be saved ({error.strerror}).{hint}", str(error))
