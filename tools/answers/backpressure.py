"""Bounds the bytes of large answers that the whole bot holds at once.

A read reserves memory before it takes in a large answer, and keeps it until the result is shaped. It reserves only
once, so no two reads can wait for each other. Small answers never wait. Neither do writes, whose answers must not be
lost to a time limit.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from tools.answers.large import LARGE_BYTES, size_of
from tools.contract import Invocation, Tool

TOTAL_BYTES = 48_000_000
TOOL_BYTES = 16_000_000  # so that one slow service cannot hold up the others
_ASSUMED_BYTES = 2_000_000  # for a large value, since `size_of` stops counting early


@dataclass
class _Memory:
    reserved: Counter[str] = field(default_factory=Counter)  # by tool
    released: asyncio.Event = field(default_factory=asyncio.Event)


@lru_cache(maxsize=1)
def _memory_of(_loop: asyncio.AbstractEventLoop) -> _Memory:
    return _Memory()


class _Reservation:
    def __init__(self, tool: str) -> None:
        self._tool, self._size = tool, 0
        self._memory = _memory_of(asyncio.get_running_loop())

    def try_take(self, size: int) -> bool:
        reserved = self._memory.reserved
        size = min(size, TOOL_BYTES)  # an answer larger than a tool's share takes all of it
        if not self._size and reserved[self._tool] + size <= TOOL_BYTES and reserved.total() + size <= TOTAL_BYTES:
            reserved[self._tool] += size
            self._size = size
        return self._size > 0

    async def take(self, size: int) -> None:
        while not self.try_take(size):
            self._memory.released.clear()
            await self._memory.released.wait()

    def release(self) -> None:
        if self._size:
            self._memory.reserved[self._tool] -= self._size
            self._memory.released.set()


_current: ContextVar[_Reservation | None] = ContextVar("reservation", default=None)


async def wait_for_memory(at_least: int, at_most: int) -> None:
    """A kind that receives its answer in pieces calls this between them, with what it knows of the answer's size."""
    if at_least >= LARGE_BYTES and (reservation := _current.get()):
        await reservation.take(at_most)


@asynccontextmanager
async def bounded_read(tool: Tool, invocation: Invocation) -> AsyncIterator[Any]:
    """Runs a read, and gives its answer. The answer counts against the bound until the block ends."""
    reservation = _Reservation(tool.name)
    token = _current.set(reservation)
    try:
        returned = await tool.action.run(invocation)
        size = size_of(returned)
        needed = max(size, _ASSUMED_BYTES)
        if size >= LARGE_BYTES and not reservation.try_take(needed):
            # It came in one piece, as from SQL, Python or MCP. Drop it while waiting; a read is safe to repeat.
            del returned
            await reservation.take(needed)
            returned = await tool.action.run(invocation)
        yield returned
    finally:
        reservation.release()
        _current.reset(token)
