"""Empties the outbox: each chat in order, and chats by priority. A row is deleted once Telegram has answered."""

import asyncio
import logging
import math
import time
from contextlib import suppress

from bot.chat.outgoing import Address, Notice, Span
from bot.confirmations import cards, transitions
from bot.locales.words import words_for
from bot.runtime.events import Delivered, NotDelivered
from bot.runtime.lease import LEADS
from bot.runtime.services import Services
from bot.telegram.activity import ActivitySender
from bot.telegram.client import Client
from bot.telegram.joining import join_waiting
from bot.telegram.outbox import EDIT_CARD, FINISH, RETRACT, SEND_AGAIN, SEND_FILE
from bot.telegram.pacing import Pacer
from bot.telegram.sender import NoLongerLeading, Sender, Undeliverable
from storage import outbox, users
from storage.database import Queries, StorageError, Transaction
from storage.outbox import OutboxRow, Priority

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.2
_QUICK_WRITE_SECONDS = 1.0  # a write that ends sooner goes from its card straight to its receipt
_PROGRESS_AT_ONCE = 5


class _Stopping(Exception):
    pass


class Delivery:
    def __init__(self, services: Services, client: Client, activity: ActivitySender) -> None:
        self._services = services
        self._activity = activity
        self._pacer = Pacer()
        self._sender = Sender(services, client, self._pacer)
        self._tasks: dict[int, asyncio.Task[None]] = {}  # by chat
        self._woken: set[int] = set()  # chats that have had a signal since their rows were read
        self._holding: dict[int, asyncio.Event] = {}  # chats that hold back a "Working on it"
        self._showing_progress: set[int] = set()
        self._bulk_chats: set[int] = set()  # those whose tasks were started for bulk rows
        self._refilling: asyncio.Task[None] | None = None
        self._may_have_more_bulk = False
        self._stopping = False
        activity.spare_rate = self._spare_rate
        services.database.listeners.add(outbox.WORK, self.wake)
        services.database.listeners.add(outbox.BULK_WORK, lambda _: self._wake_bulk())
        services.database.listeners.add(LEADS, self._take_over)

    @property
    def _is_sending(self) -> bool:
        return self._services.lease.leads and not self._stopping

    def _spare_rate(self) -> float:
        """No draft or "typing…" is sent while an answer waits for its turn."""
        rate = self._services.config.limits.sends_per_second or math.inf
        return rate if self._pacer.queue.has_only_bulk() else 0

    def wake(self, chat_id: int) -> None:
        if self._is_sending:
            self._woken.add(chat_id)
            self._start(chat_id)
            self._pacer.queue.promote(chat_id)
            if held := self._holding.get(chat_id):
                held.set()

    async def sweep(self) -> None:
        if self._services.lease.leads:
            for chat_id in await outbox.waiting_chats(self._services.database):
                self.wake(chat_id)
            self._wake_bulk()

    def _take_over(self, _subject: int) -> None:
        """The last leader's rows have waited long enough, and the next sweep is a second away."""

        async def sweep() -> None:
            with suppress(StorageError):
                await self.sweep()

        self._services.spawn(sweep())

    async def stop(self, seconds: float) -> None:
        """Bulk, and what does not get out in time, stays in the outbox."""
        self._stopping = True
        for chat_id in self._pacer.queue.waiting_bulk():
            self._tasks[chat_id].cancel()
        if tasks := [*self._tasks.values(), *filter(None, [self._refilling])]:
            await asyncio.wait(tasks, timeout=seconds)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _start(self, chat_id: int) -> None:
        if chat_id not in self._tasks:
            self._tasks[chat_id] = asyncio.create_task(self._drain(chat_id))

    def _wake_bulk(self) -> None:
        self._may_have_more_bulk = True
        if self._is_sending and not self._refilling and len(self._bulk_chats) <= outbox.BULK_CHATS * 3 // 4:
            self._refilling = asyncio.create_task(self._refill())

    async def _refill(self) -> None:
        """Only the chats of the oldest bulk rows get a task, so memory stays flat however many wait."""
        try:
            while self._may_have_more_bulk and len(self._bulk_chats) < outbox.BULK_CHATS:
                self._may_have_more_bulk = False
                found = await outbox.next_bulk_chats(self._services.database, list(self._bulk_chats))
                for chat_id in found if self._is_sending else ():
                    self._bulk_chats.add(chat_id)
                    self._start(chat_id)
                    self._may_have_more_bulk = True
        except StorageError:
            pass  # the next sweep comes back to it
        finally:
            self._refilling = None

    async def _drain(self, chat_id: int) -> None:
        try:
            row = await self._next_row(self._services.database, chat_id)
            while row or chat_id in self._woken:
                row = await self._take(chat_id, row) if row else await self._next_row(self._services.database, chat_id)
            if chat_id in self._bulk_chats:
                self._wake_bulk()
        except (StorageError, NoLongerLeading, _Stopping):
            pass  # the next sweep comes back to it
        finally:
            del self._tasks[chat_id]
            self._pacer.queue.forget(chat_id)
            self._bulk_chats.discard(chat_id)

    async def _next_row(self, db: Queries, chat_id: int) -> OutboxRow | None:
        self._woken.discard(chat_id)
        return await outbox.next_for(db, chat_id)

    async def _take(self, chat_id: int, row: OutboxRow) -> OutboxRow | None:
        """Sends the row, or waits a while if it is not its time. Returns the chat's first row after that."""
        self._pacer.queue.release(chat_id)
        self._pacer.queue.set_priority(chat_id, row.chat_priority)
        if chat_id in self._woken:
            self._pacer.queue.promote(chat_id)
        if self._stopping and row.chat_priority is Priority.BULK:
            raise _Stopping
        if row.chat_priority is Priority.PROGRESS and row.method == EDIT_CARD:
            return await self._show_progress(chat_id, row)
        if not row.round or self._pacer.take_relay(chat_id, self._services.config.limits):
            return await self._deliver(chat_id, row)
        if self._stopping:
            raise _Stopping
        await asyncio.sleep(_CHECK_SECONDS)  # something more urgent may come meanwhile
        return await self._next_row(self._services.database, chat_id)

    async def _show_progress(self, chat_id: int, row: OutboxRow) -> OutboxRow | None:
        """Only for a slow write, and only with a send that nobody else is waiting for."""
        due = time.monotonic() + _QUICK_WRITE_SECONDS
        while True:
            if chat_id in self._woken and (first := await self._next_row(self._services.database, chat_id)) != row:
                return first
            if self._stopping:
                raise _Stopping
            has_room = len(self._showing_progress) < _PROGRESS_AT_ONCE and self._pacer.queue.has_only_bulk()
            if time.monotonic() >= due and has_room:
                break
            await self._wait_for_signal(chat_id)
        self._showing_progress.add(chat_id)
        try:
            return await self._deliver(chat_id, row)
        finally:
            self._showing_progress.remove(chat_id)

    async def _wait_for_signal(self, chat_id: int) -> None:
        if chat_id not in self._woken:
            signalled = self._holding[chat_id] = asyncio.Event()
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_CHECK_SECONDS):
                        await signalled.wait()
            finally:
                del self._holding[chat_id]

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
                    if row.method == SEND_FILE or row.body.photos:
                        await outbox.remove_unused_chunks(tx)
                    return await self._next_row(tx, chat_id)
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
