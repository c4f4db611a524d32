"""Runs conversations side by side: one task for each that has work, and none for one that waits."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import Protocol

from bot.runtime.services import Services
from storage import conversations
from storage.database import StorageError

log = logging.getLogger(__name__)

_TRIES = 3  # before work that always raises is set aside


class _Interrupted(Exception):
    pass


Interruptible = Callable[[], AbstractAsyncContextManager[None]]


class Loop(Protocol):
    async def advance(self, conversation_id: int, interruptible: Interruptible) -> None:
        """Works until the conversation waits. /stop and a shutdown cancel only what is inside `interruptible`."""

    async def set_aside(self, conversation_id: int) -> None:
        """Drops the work that keeps raising."""


class Workers:
    def __init__(self, services: Services, loop: Loop) -> None:
        self._services, self._loop = services, loop
        self._running: dict[int, asyncio.Task[None]] = {}
        self._woken: set[int] = set()
        self._interruptible: dict[int, asyncio.Timeout] = {}
        self._stopping = False
        services.database.listeners.add(conversations.WORK, self.wake)
        services.database.listeners.add(conversations.INTERRUPTED, self._interrupt)

    def wake(self, conversation_id: int) -> None:
        if not self._stopping:
            self._woken.add(conversation_id)
            if conversation_id not in self._running:
                self._running[conversation_id] = self._services.spawn(self._work(conversation_id))

    async def sweep(self) -> None:
        """Picks up what no signal announced: work left by a restart, by a lapsed lease, or for later."""
        services = self._services
        for conversation_id in await conversations.unattended(services.database, services.lease.process):
            if conversation_id not in self._running:
                self.wake(conversation_id)

    async def stop(self) -> None:
        """Running writes finish. Any other step is dropped, to be taken again after the restart."""
        self._stopping = True
        for conversation_id in list(self._interruptible):
            self._interrupt(conversation_id)
        await asyncio.gather(*self._running.values())

    def _interrupt(self, conversation_id: int) -> None:
        if (scope := self._interruptible.get(conversation_id)) and not scope.expired():
            scope.reschedule(0)

    @asynccontextmanager
    async def _allowing_interruption(self, conversation_id: int) -> AsyncIterator[None]:
        if self._stopping:
            raise _Interrupted
        try:
            async with asyncio.timeout(None) as self._interruptible[conversation_id]:
                yield
        except TimeoutError:
            if self._interruptible[conversation_id].expired():
                raise _Interrupted from None
            raise
        finally:
            del self._interruptible[conversation_id]

    async def _work(self, conversation_id: int) -> None:
        failures = 0
        try:
            while conversation_id in self._woken and not self._stopping:
                self._woken.discard(conversation_id)
                try:
                    if failures >= _TRIES:
                        await self._loop.set_aside(conversation_id)
                        failures = 0
                    await self._loop.advance(conversation_id, partial(self._allowing_interruption, conversation_id))
                    failures = 0
                    continue
                except _Interrupted:
                    pass
                except StorageError as error:
                    log.warning("conversation %s waits for the database: %s", conversation_id, error)
                    await asyncio.sleep(0.5)
                except Exception:
                    log.exception("a step of conversation %s failed", conversation_id)
                    failures += 1
                    await asyncio.sleep(0.2 * failures)
                self._woken.add(conversation_id)
        finally:
            del self._running[conversation_id]
