"""Every row of a read, past the caps that keep a result small enough for a model.

The rows wait in a temporary file. A large read runs in a process of its own, which ends with it, so the bot's memory
and event loop are the same for any number of rows. Either way the call passes the gate.
"""

import asyncio
import hashlib
import os
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bot.config.secrets import Secrets
from bot.gate.results import Result, shape
from storage.json_text import dump, load
from tools.contract import Action, Invocation, Tool, ToolContext
from tools.errors import NotFound, Refused, ToolError
from tools.registry import Definition
from tools.worker import LIGHT_BYTES, ParsingWorker

if TYPE_CHECKING:
    from bot.gate.gate import Gate

ROWS = "rows"  # the purpose, in the audit
_SMALL = {"max_rows": 1000, "max_result_chars": 90_000}
_WHOLE = dict.fromkeys(("max_rows", "max_result_chars", "max_response_bytes", "max_output_bytes"), 1_000_000_000)
_START_SECONDS = 60
_MOST_PAGES = 10_000
_UNUSABLE = "The rows could not be read."


@dataclass(frozen=True, slots=True)
class _Page:
    rows: int
    digest: str


def _append(path: Path, result: Result, previous: _Page | None) -> _Page:
    """A service may answer with its last page for any later one, so a repeat counts as empty."""
    rows = result.value
    if isinstance(rows, dict):
        if lists := [name for name, one in rows.items() if isinstance(one, list) and all(type(x) is dict for x in one)]:
            raise Refused(_UNUSABLE, f'They are inside the answer; give the tool select = "{lists[0]}".')
        rows = [] if rows.keys() == {"http_status"} else [rows]
    if not isinstance(rows, list):
        raise Refused(_UNUSABLE, "The result is not a list; check the tool's select.")
    digest = hashlib.sha256(result.content.encode()).hexdigest()
    if previous and previous.digest == digest:
        return _Page(0, digest)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"{dump(row)}\n" for row in rows)
    return _Page(len(rows), digest)


@asynccontextmanager
async def every_row(
    gate: "Gate", name: str, given: Mapping[str, Any], pages: str | None, batch: int
) -> AsyncIterator[Iterator[list[Any]]]:
    """In batches. Raises a ToolError rather than leave a row out. `pages` names the parameter that counts them."""
    tool = gate.config.toolbox.tools.get(name)
    if not tool or tool.effect != "read":
        raise Refused(_UNUSABLE, f"{name} is not a read tool that is available.")
    if tool.settings.kind == "table" and "query" in tool.schema["required"]:
        given = {"query": "", **given}  # which lists every row
    descriptor, path = tempfile.mkstemp(prefix="nodbot-rows-")
    with os.fdopen(descriptor, encoding="utf-8") as file:
        try:
            await _read_pages(gate, tool, dict(given), pages, Path(path))
            with suppress(OSError):  # at once where an open file can be removed, so that a kill leaves nobody's data
                Path(path).unlink()
            yield iter(lambda: [load(line) for line in islice(file, batch)], [])
        finally:
            file.close()
            Path(path).unlink(missing_ok=True)


async def _read_pages(gate: "Gate", tool: Tool, given: dict[str, Any], pages: str | None, path: Path) -> None:
    page = None
    for number in count(1):
        try:
            page = await _read(gate, tool, given | ({pages: number} if pages else {}), path, page)
        except NotFound:
            if number == 1 and tool.settings.kind != "sql":  # the address may be wrong
                raise
            return
        if not (pages and page.rows):
            return
        if number == _MOST_PAGES:
            raise Refused(_UNUSABLE, f"There are over {_MOST_PAGES} pages.")


async def _read(gate: "Gate", tool: Tool, given: dict[str, Any], path: Path, previous: _Page | None) -> _Page:
    toolbox, definition = gate.config.toolbox, gate.config.toolbox.definition_of(tool)
    if definition and hasattr(tool.settings, "max_rows"):  # its action has that cap built in
        small = toolbox.context.shared((ROWS, tool.name), partial(definition.build, toolbox.context, _SMALL))
    else:
        characters = (_SMALL if definition else _WHOLE)["max_result_chars"]
        small = replace(tool, settings=tool.settings.model_copy(update={"max_result_chars": characters}))
    try:
        result = await gate.read(small, given, ROWS)
        gate.entries[-1].result = ""  # the audit keeps no copy of everybody's records
        if not result.is_partial:
            return await asyncio.to_thread(_append, path, result, previous)
    except ToolError as error:
        if "max_response_bytes" not in error.detail:
            raise
    if not definition:
        raise Refused(_UNUSABLE, f"{tool.name} gave only some of them.")
    # Its rules about the result, and its `select`, are applied in the other process.
    before = [rule for rule in tool.settings.require if "result" not in rule.that.roots]
    update = {"require": before, "timeout_seconds": tool.settings.timeout_seconds + _START_SECONDS}
    settings = tool.settings.model_copy(update=update | dict.fromkeys(("select", "error", "success")))
    work = partial(_Work, definition, _picklable(toolbox.context), gate.person.facts, path, previous)
    return _Page(**(await gate.read(replace(tool, settings=settings, action=_InOwnProcess(work)), given, ROWS)).value)


def _picklable(context: ToolContext) -> "partial[ToolContext]":
    return partial(
        ToolContext, context.folder, context.connections, context.timezone, context.roles, context.environment
    )


@dataclass(frozen=True, slots=True)
class _Work:
    """What the other process does."""

    definition: Definition
    new_context: "partial[ToolContext]"
    user: dict[str, Any]
    path: Path
    previous: _Page | None
    values: dict[str, Any]

    def __call__(self) -> _Page:
        try:
            return asyncio.run(self._run())
        except ToolError as error:  # the worker passes on only this kind
            raise Refused(error.message, error.detail) from None

    async def _run(self) -> _Page:
        context = self.new_context()
        async with context.cleanup:
            tool = self.definition.build(context, _WHOLE)
            returned = await tool.action.run(Invocation(self.values))
        result = shape(tool, returned, {"args": self.values, "user": self.user}, Secrets({}, {}))
        if result.is_partial and tool.settings.kind != "table":  # whose notes are about cells
            raise Refused(_UNUSABLE, f"{tool.name} gave only some of them.")
        return _append(self.path, result, self.previous)


class _InOwnProcess(Action):
    def __init__(self, work: "partial[_Work]") -> None:
        self._work = work

    async def run(self, invocation: Invocation) -> Any:
        worker = ParsingWorker()
        try:
            page = await worker.call(self._work(dict(invocation.values)), LIGHT_BYTES + 1)
        finally:
            worker.close()
        return {"rows": page.rows, "digest": page.digest}
