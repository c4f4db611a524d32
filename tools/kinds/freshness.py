"""Keeps what was made from a file up to date, for the kinds that index files."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

Loaded = TypeVar("Loaded")
Version = tuple[int, ...]

_CLOCK_STEP = 2  # seconds: some file systems give two saves this close the same time


def version_of(status: os.stat_result) -> Version | None:
    """Equal versions mean equal contents. None for a file saved too recently to tell."""
    if abs(time.time() - status.st_mtime) <= _CLOCK_STEP:  # noqa: TID251
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Loader(Generic[Loaded]):
    """Loads once for all who wait. It outlives a call that runs out of time, or a large file might never load."""

    def __init__(self, load: Callable[[], Coroutine[Any, Any, Loaded]]) -> None:
        self._load = load
        self._task: asyncio.Task[Loaded] | None = None

    async def result(self) -> Loaded:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._load())
            self._task.add_done_callback(lambda task: task.cancelled() or task.exception())  # nobody may be waiting
        return await asyncio.shield(self._task)

    def restart(self) -> None:
        """Later callers must not join a load that began before a change."""
        self._task = None
