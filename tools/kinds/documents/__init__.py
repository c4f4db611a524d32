"""A folder of Markdown, text and PDF files, searched by words or read one at a time."""

import asyncio
from collections.abc import Mapping
from typing import Any

from pydantic import PositiveInt

from tools.contract import Action, Invocation, Partial, Site
from tools.errors import Refused
from tools.kinds.documents.library import Library
from tools.mistakes import mistake
from tools.settings import Effect, ToolSettings
from tools.values import to_json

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
    max_passages: PositiveInt = 5


def build(settings: Settings, site: Site) -> Action:
    folder = site.path(settings.folder)
    if not folder.is_dir():
        raise mistake("folder", f'is "{settings.folder}", but there is no folder at {folder}.')
    return Documents(settings, site.shared(("documents", folder), lambda: Library(folder)))


class Documents(Action):
    schema = _SCHEMA
    description = "Search the business's documents, such as its policies, or read one. With no arguments, list them."
    effect = Effect.READ
    harmless = True

    def __init__(self, settings: Settings, library: Library) -> None:
        self._settings, self._library = settings, library

    async def run(self, invocation: Invocation) -> Any:
        await self._library.refresh()
        return await asyncio.to_thread(self._answer, invocation.values)

    async def probe(self) -> None:
        await self._library.refresh()
        if problems := await asyncio.to_thread(self._library.problems):
            raise Refused("Some documents cannot be read.", " ".join(problems))
        if not await asyncio.to_thread(self._library.names):
            raise Refused("There are no documents.", "The folder has no .md, .txt or .pdf file.")

    def _answer(self, values: Mapping[str, Any]) -> Any:
        # Some models fill every parameter, with an empty text for those that they do not mean.
        query, file = (values.get("query") or "").strip(), (values.get("file") or "").strip()
        if query:
            return self._library.search(query, file, self._settings.max_passages)
        if file:
            return self._read(file, int(values.get("part") or 1))
        names = self._library.names()
        listed = [{"file": name} for name in names[:_MOST_LISTED]]
        return Partial(listed, f"These are the first of {len(names)} files.") if names[_MOST_LISTED:] else listed

    def _read(self, file: str, part: int) -> Any:
        name, text = self._library.text(file)
        parts = _in_parts(text, max(self._settings.max_result_chars - len(name) - 200, 100))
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
