"""Changes to files, each of which is undone unless all succeed."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path


class Changes(ExitStack):
    def keep(self) -> None:
        self.pop_all()

    def make_folder(self, folder: Path) -> None:
        for one in reversed([folder, *folder.parents]):
            if not one.exists():
                one.mkdir()
                self.callback(_remove_if_empty, one)

    def create(self, path: Path, content: bytes, mode: int = 0o666) -> None:
        self.make_folder(path.parent)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            self.callback(path.unlink)
            file.write(content)

    def append(self, path: Path, text: str, *, private: bool = False) -> None:
        """In place and in one write. Replacing the file would lose its owner and links, and fail on a Docker mount."""
        if not path.exists():
            self.create(path, text.encode(), 0o600 if private else 0o666)
            return
        old = path.read_bytes()
        text = ("\n" if old and not old.endswith(b"\n") else "") + text
        with path.open("ab") as file:
            if private:
                self.callback(path.chmod, path.stat().st_mode)
                path.chmod(0o600)
            self.callback(os.truncate, path, len(old))
            file.write(text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode())


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
