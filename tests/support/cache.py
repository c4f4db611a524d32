"""Large things that tests download or build. They are kept outside the repository, and shared by its clones."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock


def made_once(name, make):
    """`make(path)` writes a file or a folder. It gets its name only once it is whole."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nodbot-tests")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f"{name}.lock"):
        if not (folder / name).exists():
            with TemporaryDirectory(dir=folder) as unfinished:
                make(Path(unfinished, name))
                Path(unfinished, name).rename(folder / name)
    return folder / name
