"""Runs conversations side by side: one task for each that has work, and none for one that waits."""

import asyncio
import logging
from functools import partial

from bot.conversation import confirming
from bot.conversation.loop import advance
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.transactions import Change, LockedConversation, Services, Step
from storage import conversations, inbox
from storage.database import StorageError

log = logging.getLogger(__name__)

_TRIES = 3  # before work that always raises is set aside


class _Interrupted(Exception):
    pass


class Workers:
    def __init__(self, services: Services) -> None:
        self._services = services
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

    async def _perform(self, conversation_id: int, step: Step) -> Change:
        if step.must_finish:
            return await step.run()
        if self._stopping:
            raise _Interrupted
        try:
            async with asyncio.timeout(None) as self._interruptible[conversation_id]:
                return await step.run()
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
                        await self._set_aside(conversation_id)
                        failures = 0
                    await advance(self._services, conversation_id, partial(self._perform, conversation_id))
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

    async def _set_aside(self, conversation_id: int) -> None:
        """Drops the open turn, or else the oldest thing waiting, so that the conversation can go on."""
        async with self._services.database.transaction() as tx:
            chat = await LockedConversation.lock(self._services, tx, conversation_id)
            waiting = await inbox.waiting(tx, conversation_id)
            tasks = [item for item in waiting if item.task]
            for item in tasks[:1] or ([] if chat.turn else waiting[:1]):
                await inbox.remove(tx, item.id)
            if not tasks:
                await confirming.withdraw_pending(chat)
                await confirming.fail_unstarted(chat)
                await conversations.save_turn(tx, conversation_id, None)
            await chat.say("Sorry, something went wrong and I could not handle that. Please try again.")
            alert = phrase("⚠️ Work for user {user} kept failing and was set aside. The log has the details.")
            await alert_admins(self._services, tx, "set aside", 600, alert, user=chat.person.id)
