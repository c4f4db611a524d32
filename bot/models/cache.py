"""Large things that are downloaded or built once, and shared by every process of this user."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock


def cache_folder(name: str = "nodbot") -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", name)


def made_once(path: Path, make: Callable[[Path], object]) -> Path:
    """`make` writes a file or a folder, and may put scratch files beside it. It is moved to `path` once it is whole."""
    if path.exists():
        return path
    unfinished = path.with_name(f"{path.name}.unfinished")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            shutil.rmtree(unfinished, ignore_errors=True)  # left by a process that was killed
            try:
                unfinished.mkdir()
                make(unfinished / path.name)
                (unfinished / path.name).rename(path)
            finally:
                shutil.rmtree(unfinished, ignore_errors=True)
    return path
