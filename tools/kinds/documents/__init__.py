"""A folder of Markdown, text, PDF, Word and HTML files, searched by words or read one at a time."""

import logging
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from tools.contract import Action, Invocation, Noted, Partial, ToolContext
from tools.errors import Refused
from tools.kinds.documents import files
from tools.kinds.documents.library import Library
from tools.kinds.freshness import Loader
from tools.mistakes import mistake
from tools.searching import may_suggest
from tools.settings import Effect, ToolSettings
from tools.values import to_json
from tools.worker import Result, Work, Worker

log = logging.getLogger(__name__)

_SCHEMA = {
    "properties": {
        "query": {
            "type": "string",
            "maxLength": 300,
            "description": "Keywords to search for, in the language of the documents.",
        },
        "file": {"type": "string", "description": "A file named by a search. Alone, it is read; with query, searched."},
        "part": {"type": "integer", "minimum": 1, "description": "Which part of a long file to read."},
    },
    "required": [],
}
_MOST_LISTED = 100


class Settings(ToolSettings):
    folder: str
    skip: list[str] = []  # names within it, or patterns such as *.jpg
    max_passages: PositiveInt = 5


def build(settings: Settings, context: ToolContext) -> Action:
    folder = context.path(settings.folder)
    if not folder.is_dir():
        raise mistake("folder", f'is "{settings.folder}", but there is no folder at {folder}.')
    skip = tuple(settings.skip)
    return Documents(settings, context.shared(("documents", folder, skip), lambda: _Folder(folder, skip, context)))


class _Folder:
    """One folder's index, which is kept in a worker and refreshed before each use."""

    def __init__(self, path: Path, skip: tuple[str, ...], context: ToolContext) -> None:
        self.path, self.skip = path, skip
        self._worker = Worker(partial(Library, path, skip))
        self._loader = Loader(self._refresh)
        context.cleanup.callback(self._worker.close)

    async def look(self, work: Work[Library, Result]) -> Result:
        await self._loader.result()
        return await self._worker.run(partial(Library.look, work=work))

    async def _refresh(self) -> None:
        for problem in await self._worker.run(Library.refresh):
            log.warning("%s", problem)


class Documents(Action):
    schema = _SCHEMA
    description = "Search the business's documents, such as its policies, or read one. With no arguments, list them."
    effect = Effect.READ
    harmless = True

    def __init__(self, settings: Settings, folder: _Folder) -> None:
        self._folder = folder
        shows_all = not settings.select or settings.select.fields_of_each >= {"file", "text"}
        self._answer = partial(
            _answer,
            passages=settings.max_passages,
            characters=settings.max_result_chars,
            suggests=shows_all and may_suggest(settings, ["query", "file"]),
        )

    async def run(self, invocation: Invocation) -> Any:
        return await self._folder.look(partial(self._answer, values=dict(invocation.values)))

    async def probe(self) -> None:
        await self._folder.look(_check)

    def left_out(self) -> list[tuple[str, str]]:
        """The name of each file that is never read, with the reason."""
        return sorted(files.left_out(str(self._folder.path), self._folder.skip))


def _check(library: Library, _stop: threading.Event) -> None:
    if problems := library.problems():
        raise Refused("Some documents cannot be read.", " ".join(problems))
    if not library.names():
        raise Refused("There are no documents.", "The folder has no .md, .txt, .pdf, .docx or .html file.")


def _answer(
    library: Library, _stop: threading.Event, values: Mapping[str, Any], passages: int, characters: int, suggests: bool
) -> Any:
    # Some models fill every parameter, with an empty text for those that they do not mean.
    query, file = (values.get("query") or "").strip(), (values.get("file") or "").strip()
    if query:
        found = library.search(query, file, passages)
        return Noted(found, library.miss(query, file)) if suggests and not found else found
    if file:
        return _part(*library.text(file), int(values.get("part") or 1), characters)
    names = library.names()
    listed = [{"file": name} for name in names[:_MOST_LISTED]]
    return Partial(listed, f"These are the first of {len(names)} files.") if names[_MOST_LISTED:] else listed


def _part(name: str, text: str, part: int, characters: int) -> Any:
    parts = _in_parts(text, max(characters - len(name) - 200, 100))
    if part > len(parts):
        raise Refused(f"The last part of that file is {len(parts)}.")
    result = {"file": name, "text": parts[part - 1]}
    if part < len(parts):
        return Partial(result, f"This is part {part} of {len(parts)}; pass part = {part + 1} for the next.")
    return result


def _in_parts(text: str, size: int) -> list[str]:
    """Parts that the gate will not cut, though it counts them as JSON."""
    parts = []
    start = 0
    while start < len(text):
        piece = text[start : start + size]
        piece = piece[: max(size - (len(to_json(piece)) - len(piece)), size // 6)]
        if start + len(piece) < len(text):
            piece = piece[: piece.rfind("\n", len(piece) // 2) + 1] or piece
        parts.append(piece)
        start += len(piece)
    return parts or [""]
