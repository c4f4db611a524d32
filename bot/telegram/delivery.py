"""Empties the outbox: each chat in order, all chats concurrently. A row is deleted once Telegram has answered."""

import asyncio
import logging

from bot.chat.outgoing import Address, Notice, Span
from bot.confirmations import cards, transitions
from bot.locales.words import words_for
from bot.runtime.events import Delivered, NotDelivered
from bot.runtime.services import Services
from bot.telegram.activity import ActivitySender
from bot.telegram.client import Client
from bot.telegram.joining import join_waiting
from bot.telegram.outbox import EDIT_CARD, FINISH, RETRACT, SEND_AGAIN, SEND_FILE
from bot.telegram.pacing import Pacer
from bot.telegram.sender import NoLongerLeading, Sender, Undeliverable
from storage import outbox, users
from storage.database import StorageError, Transaction
from storage.outbox import OutboxRow

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.2


class Delivery:
    def __init__(self, services: Services, client: Client, activity: ActivitySender) -> None:
        self._services = services
        self._activity = activity
        self._pacer = Pacer()
        self._sender = Sender(services, client, self._pacer)
        self._tasks: dict[int, asyncio.Task[None]] = {}  # by chat
        self._woken: set[int] = set()
        self._stopping = False
        services.database.listeners.add(outbox.WORK, self.wake)

    def wake(self, chat_id: int) -> None:
        if self._services.lease.leads and not self._stopping:
            self._woken.add(chat_id)
            if chat_id not in self._tasks:
                self._tasks[chat_id] = asyncio.create_task(self._drain(chat_id))

    async def sweep(self) -> None:
        if self._services.lease.leads:
            for chat_id in await outbox.chats(self._services.database):
                self.wake(chat_id)

    async def stop(self, seconds: float) -> None:
        """What does not get out in time stays in the outbox."""
        self._stopping = True
        if tasks := list(self._tasks.values()):
            await asyncio.wait(tasks, timeout=seconds)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _drain(self, chat_id: int) -> None:
        try:
            while chat_id in self._woken:
                self._woken.discard(chat_id)
                row = await outbox.next_for(self._services.database, chat_id)
                while row:
                    if not row.round or self._pacer.take_relay(chat_id, self._services.config.limits):
                        row = await self._deliver(chat_id, row)
                    elif self._stopping:
                        return
                    else:  # something more urgent may come meanwhile
                        await asyncio.sleep(_CHECK_SECONDS)
                        row = await outbox.next_for(self._services.database, chat_id)
        except (StorageError, NoLongerLeading):
            pass  # the next sweep comes back to it
        finally:
            del self._tasks[chat_id]

    async def _deliver(self, chat_id: int, row: OutboxRow) -> OutboxRow | None:
        """Returns the chat's next row."""
        card_message, refused, term = None, False, self._services.lease.term
        row, joined = await join_waiting(self._services.database, chat_id, row)
        await self._activity.wait_for_drafts(chat_id)
        try:
            card_message = await self._sender.send(chat_id, row)
        except Undeliverable as error:
            log.warning("dropped a message to chat %s: %s", chat_id, error)
            refused = True
        except (StorageError, NoLongerLeading):
            raise
        except Exception:  # left in the outbox, it would be retried every second and block the chat
            log.exception("gave up on a message to chat %s", chat_id)
            refused = row.method == SEND_FILE
        finally:
            if row.card and row.method == EDIT_CARD and not self._services.lease.has_led_since(term):
                await self._show_again(row.card)
        while True:  # it has been sent, so only the commit may be tried again
            try:
                async with self._services.database.transaction() as tx:
                    if refused:
                        await self._report_refusal(tx, chat_id, row)
                    if row.card and row.method in (FINISH, RETRACT):
                        await outbox.forget_messages(tx, row.card)
                    elif row.card and card_message:
                        await outbox.note_sent_message(tx, chat_id, card_message, row.card)
                        await self._services.features.publish(self._services, tx, Delivered(row.card))
                    for row_id in [row.id] if refused else [row.id, *joined]:
                        await outbox.remove(tx, row_id)
                    if row.method == SEND_FILE:
                        await outbox.remove_unused_chunks(tx)
                    return await outbox.next_for(tx, chat_id)
            except StorageError:
                await asyncio.sleep(0.5)

    async def _report_refusal(self, tx: Transaction, chat_id: int, row: OutboxRow) -> None:
        services = self._services
        if row.method == SEND_FILE:
            words = words_for((await users.get(tx, chat_id)).language if chat_id > 0 else "")
            spans = [Span(words("Sorry, Telegram did not accept this file:") + " "), Span(row.body.name, "value")]
            await services.outbox.send(tx, Address(chat_id, row.body.message_thread_id or 0), Notice(spans))
        elif row.card:
            if row.method != SEND_AGAIN:
                await services.features.publish(services, tx, NotDelivered(row.card, chat_id))
            await outbox.remove_card(tx, chat_id, row.card)  # a long card must not arrive with parts missing

    async def _show_again(self, card: str) -> None:
        """If this process was suspended, its late edit may have overwritten a newer one by the next leader."""
        async with self._services.database.transaction() as tx:
            if found := await transitions.lock(self._services, tx, cards.read_key(card)[0]):
                await transitions.refresh(*found)
