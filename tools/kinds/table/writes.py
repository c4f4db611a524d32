"""Changes the one row that `where` finds, or appends a row."""

import asyncio
import re
import threading
from collections.abc import Mapping
from functools import partial
from typing import Any

from tools.contract import Action, Invocation
from tools.errors import Refused
from tools.kinds.table import saving
from tools.kinds.table.changes import Change
from tools.kinds.table.settings import Settings
from tools.kinds.table.sources import LocalFile
from tools.kinds.table.where import Where
from tools.settings import Effect
from tools.values import as_number

_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Write(Action):
    effect = Effect.WRITE

    def __init__(self, settings: Settings, source: LocalFile) -> None:
        self._settings, self._source = settings, source
        names = frozenset(name for template in settings.changes.values() for name in template.names)
        where = Where(settings, names)
        self.reads = names | where.names
        self._change = Change(
            where=where,
            columns=list(settings.changes),
            add=frozenset(settings.add),
            subtract=frozenset(settings.subtract),
            minimum=settings.minimum,
            appends=bool(settings.append),
            unique=settings.unique,
            # By default, the result shows only the columns that the call named.
            shown=settings.columns or list(dict.fromkeys([*where.columns, *settings.changes])),
        )

    def check(self, values: Mapping[str, Any]) -> None:
        given = self._given(values)
        if not given:
            raise Refused("There is nothing to change; give at least one value.")
        numeric = {*self._settings.add, *self._settings.subtract, *self._settings.minimum}
        for name, value in given.items():
            if isinstance(value, str) and _UNSTORABLE.search(value):
                raise Refused(f"{name} cannot hold control characters.")
            if name in numeric and as_number(value) is None:
                raise Refused(f"{name} needs a number.")

    async def run(self, invocation: Invocation) -> Any:
        self.check(invocation.values)
        stop = threading.Event()
        try:
            async with self._source.writing:
                return await asyncio.to_thread(self._write, invocation.values, asyncio.get_running_loop(), stop)
        finally:
            stop.set()
            self._source.loader.restart()

    async def probe(self) -> None:
        await self._source.look(self._change.check)

    def _given(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """By column. An optional value that is absent leaves its cell alone."""
        filled = {name: template.value(values) for name, template in self._settings.changes.items()}
        return {name: value for name, value in filled.items() if value is not None}

    def _write(self, values: Mapping[str, Any], loop: asyncio.AbstractEventLoop, stop: threading.Event) -> Any:
        """Locks and saves in the bot's process, not in the worker, so nothing is written after the bot is killed."""
        apply = partial(self._change.apply, values=dict(values), given=self._given(values))
        path = self._source.path.resolve()
        with saving.exclusively(path):
            saving.refuse_if_open(path)
            _require_waiting(stop)
            old, new, result = asyncio.run_coroutine_threadsafe(self._source.edited(apply), loop).result()
            _require_waiting(stop)
            saving.replace(path, old, new)
        return result


def _require_waiting(stop: threading.Event) -> None:
    if stop.is_set():
        raise Refused("The change ran out of time.")
