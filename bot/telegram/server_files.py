"""The files of a Bot API server that the operator runs. It keeps them on its disk, and serves none over HTTP."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

API_DIR = "TELEGRAM_API_DIR"


@dataclass(frozen=True)
class ServerFiles:
    token: str = field(repr=False)
    folder: str | None  # the server's --dir, as this machine sees it
    is_on_this_machine: bool

    def places(self, file_path: str) -> list[Path]:
        """Where the file may be. With --local the path is absolute; without, it starts in the bot's own folder."""
        path = PurePosixPath(file_path)
        if ".." in path.parts:
            return []
        names = (self.token, self.token.replace(":", "~"))  # the second where a file's name cannot hold a colon
        own = next((index for index, part in enumerate(path.parts) if part in names), None)
        # A server elsewhere must not be able to name just any file of this machine.
        found = [Path(path)] if path.is_absolute() and (own is not None or self.is_on_this_machine) else []
        if self.folder and own is not None:
            found.append(Path(self.folder, *path.parts[own:]))
        elif self.folder and not path.is_absolute():
            found += [Path(self.folder, name, path) for name in names]
        return found


def read_first(places: list[Path], most_bytes: int) -> bytes | None:
    """None if there is no such file. Raises OSError."""
    for place in places:
        if place.is_file():
            with place.open("rb") as file:
                return file.read(most_bytes + 1)
    return None
