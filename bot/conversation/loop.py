"""The turn loop. A message, a tap, an expiry and a restart all enter here, and nothing else advances a conversation.

Each step does its slow work outside any transaction. What it found then commits together with the choice of the next
step, so after a crash the step is simply taken again. The exception is a write: see `confirmations.service`.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot.confirmations import endings, same_record, service
from bot.confirmations.dispatch import run_write
from bot.confirmations.recheck import recheck
from bot.conversation import context, model_step, tool_step, turns
from bot.conversation.steps import (
    CallModel,
    ExecuteWrite,
    ReadContext,
    Recheck,
    RunTask,
    RunTools,
    Step,
    Wait,
    next_step,
)
from bot.conversation.window import Windows
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from bot.runtime.workers import Interruptible
from storage import conversations, inbox


class _TakenOver(Exception):
    """Another process owns the conversation now, or its turn was ended from outside."""


class TurnLoop:
    def __init__(self, services: Services) -> None:
        self._services, self._windows = services, Windows()
        services.database.listeners.add(conversations.INTERRUPTED, self._windows.drop)  # it may have been /forget

    async def advance(self, conversation_id: int, interruptible: Interruptible) -> None:
        async with self._services.database.transaction() as tx:
            if not (claimed := await conversations.claim(tx, conversation_id, self._services.lease.process)):
                return
            chat = await LockedConversation.of(self._services, tx, claimed)
            step = await next_step(chat, self._windows)
        with suppress(_TakenOver):
            await self._take_steps(chat, step, interruptible)

    async def _take_steps(self, chat: LockedConversation, step: Step, interruptible: Interruptible) -> None:
        while True:
            match step:
                case ReadContext(sources):
                    async with interruptible():
                        with chat.activity():
                            read = await context.read(chat, sources)
                    async with self._commit(chat) as chat:
                        await read.gate.commit_lookup(chat)
                        step = await next_step(chat, self._windows, read)
                        await context.record(chat, read)
                case CallModel(meter=meter):
                    with meter.running():
                        async with interruptible():
                            with chat.activity() as activity:
                                found = await model_step.call(chat, step, self._windows, activity)
                                ran = await tool_step.run(chat, model_step.calls_in(found), activity)
                        async with self._commit(chat) as chat:
                            await model_step.commit(chat, meter, found)
                            await tool_step.commit(chat, ran)  # a write gets its card here, from service.NewCard
                            step = await next_step(chat, self._windows)
                case RunTools(calls):
                    async with interruptible():
                        with chat.activity() as activity:
                            ran = await tool_step.run(chat, calls, activity)
                    async with self._commit(chat) as chat:
                        await tool_step.commit(chat, ran)
                        step = await next_step(chat, self._windows)
                case Recheck(confirmation):
                    async with interruptible():
                        checked = await recheck(chat, confirmation)
                        unchanged = await same_record.unchanged(chat, checked)
                    async with self._commit(chat) as chat:
                        started = await service.start(chat, checked, unchanged)
                        step = ExecuteWrite(started) if started else await next_step(chat, self._windows)
                case ExecuteWrite(write):  # never interrupted
                    await run_write(chat, write)  # the card becomes the receipt
                    async with self._commit(chat) as chat:
                        step = await next_step(chat, self._windows)
                case RunTask(task, body, item_id):
                    async with interruptible():
                        result = await task.run(chat, body)
                    async with self._commit(chat) as chat:
                        await turns.finish_task(chat, item_id, await task.commit(chat, result))
                        step = await next_step(chat, self._windows)
                case Wait():  # a tap or a message wakes a worker, which calls `advance` again
                    return

    @asynccontextmanager
    async def _commit(self, before: LockedConversation) -> AsyncIterator[LockedConversation]:
        """The conversation as it is now, if it is still this worker's."""
        async with self._services.database.transaction() as tx:
            chat = await LockedConversation.lock(self._services, tx, before.conversation.id)
            if chat.conversation.epoch != before.conversation.epoch:
                raise _TakenOver
            yield chat

    async def set_aside(self, conversation_id: int) -> None:
        """Drops a task, or else the open turn or the oldest thing waiting, so that the conversation can go on."""
        async with self._services.database.transaction() as tx:
            chat = await LockedConversation.lock(self._services, tx, conversation_id)
            waiting = await inbox.waiting(tx, conversation_id)
            with_task = [item for item in waiting if item.task]
            for item in with_task[:1] or ([] if chat.turn else waiting[:1]):
                await inbox.remove(tx, item.id)
            if not with_task:
                await endings.withdraw_pending(chat)
                await endings.fail_confirmed(chat)
                await conversations.save_turn(tx, conversation_id, None)
            await chat.say("Sorry, something went wrong and I could not handle that. Please try again.")
            alert = phrase("⚠️ Work for user {user} kept failing and was set aside. The log has the details.")
            await alert_admins(self._services, tx, "set aside", 600, alert, user=chat.person.id)
