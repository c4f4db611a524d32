"""The child processes that decode photos and draw charts. The bot itself loads neither library."""

import asyncio
from collections.abc import Callable
from functools import partial

from tools.contract import ToolContext
from tools.pictures import child
from tools.pictures.figure import Figure
from tools.worker import LIGHT_BYTES, ParsingWorker

_IDLE_SECONDS = 300


class _Process:
    """Starts with its first piece of work, and ends when it has been idle for a while."""

    def __init__(self, context: ToolContext) -> None:
        self._worker = ParsingWorker()
        self._ending: asyncio.TimerHandle | None = None
        context.cleanup.callback(self._worker.close)

    async def call(self, work: Callable[[], bytes]) -> bytes:
        if self._ending:
            self._ending.cancel()
        self._ending = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._worker.close)
        return await self._worker.call(work, LIGHT_BYTES + 1)


async def as_photo(context: ToolContext, content: bytes) -> bytes:
    return await context.shared("photos", lambda: _Process(context)).call(partial(child.as_photo, content))


async def draw(context: ToolContext, figure: Figure) -> bytes:
    return await context.shared("charts", lambda: _Process(context)).call(partial(child.draw, figure))
