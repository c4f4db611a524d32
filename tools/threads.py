"""Blocking work, kept off the event loop in threads that never keep the process from exiting."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from tools.errors import Refused

Result = TypeVar("Result")


def start_thread(work: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


class Threads:
    """A limited number of threads for one tool or database, so that its hung work cannot block other work."""

    def __init__(self, limit: int) -> None:
        self._free = asyncio.Semaphore(limit)

    async def run(self, work: Callable[[], Result], *, start_within: float) -> Result:
        """Cancelling leaves started work running, and its thread counted, until it ends by itself."""
        try:
            async with asyncio.timeout(start_within):
                await self._free.acquire()
        except TimeoutError:
            raise Refused("The tool is busy; try again shortly.", "Its earlier calls have not ended.") from None
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[Result] = loop.create_future()

        def deliver(settle: Callable[[], None]) -> None:
            self._free.release()
            if not outcome.cancelled():
                settle()

        def body() -> None:
            try:
                settle = partial(outcome.set_result, work())
            except Exception as error:
                settle = partial(outcome.set_exception, error)
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(deliver, settle)

        start_thread(body)
        return await outcome
