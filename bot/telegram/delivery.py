"""Empties the outbox: each chat in order, all chats side by side. A row goes only once Telegram has answered."""

import asyncio
import base64
import logging
from typing import Any

from telegram import InputFile
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from bot.conversation.visit import Services
from bot.telegram.client import Client
from bot.telegram.outbox import COPY, EDIT_CARD, SEND, SEND_FILE, SEND_KEYED
from bot.telegram.pacing import Pacer, backoff, seconds_of
from storage import outbox
from storage.database import StorageError
from storage.outbox import Parcel

log = logging.getLogger(__name__)

_NO_PREVIEW = '{"is_disabled":true}'


class _Undeliverable(Exception):
    pass


class _NoLongerLeading(Exception):
    pass


class Delivery:
    def __init__(self, services: Services, client: Client) -> None:
        self._services = services
        self._client = client
        self._pacer = Pacer()
        self._lanes: dict[int, asyncio.Task[None]] = {}
        self._woken: set[int] = set()
        self._stopping = False
        services.database.listeners.add(outbox.WORK, self.wake)

    def wake(self, chat_id: int) -> None:
        if self._services.lease.leads and not self._stopping:
            self._woken.add(chat_id)
            if chat_id not in self._lanes:
                self._lanes[chat_id] = asyncio.create_task(self._lane(chat_id))

    async def sweep(self) -> None:
        if self._services.lease.leads:
            for chat_id in await outbox.chats(self._services.database):
                self.wake(chat_id)

    async def stop(self, seconds: float) -> None:
        """What does not get out in time stays in the outbox."""
        self._stopping = True
        if lanes := list(self._lanes.values()):
            await asyncio.wait(lanes, timeout=seconds)
            for lane in lanes:
                lane.cancel()
            await asyncio.wait(lanes)

    async def _lane(self, chat_id: int) -> None:
        try:
            while chat_id in self._woken:
                self._woken.discard(chat_id)
                parcel = await outbox.next_for(self._services.database, chat_id)
                while parcel:
                    parcel = await self._deliver(chat_id, parcel)
        except (StorageError, _NoLongerLeading):
            pass  # the next sweep comes back to it
        finally:
            del self._lanes[chat_id]

    async def _deliver(self, chat_id: int, parcel: Parcel) -> Parcel | None:
        """Returns the chat's next parcel."""
        card_message, refused = None, False
        try:
            card_message = await self._send(chat_id, parcel)
        except _Undeliverable as error:
            log.warning("dropped a message to chat %s: %s", chat_id, error)
            refused = True
        while True:  # it has been sent, so only the commit may be tried again
            try:
                async with self._services.database.transaction() as tx:
                    if parcel.card and refused:
                        for tell in self._services.features.undeliverable:
                            await tell(self._services, tx, parcel.card, chat_id)
                        await outbox.remove_card(tx, chat_id, parcel.card)  # never a card without its first parts
                    if parcel.card and card_message:
                        await outbox.note_card_message(tx, chat_id, card_message, parcel.card)
                    await outbox.remove(tx, parcel.id)
                    return await outbox.next_for(tx, chat_id)
            except StorageError:
                await asyncio.sleep(0.5)

    async def _send(self, chat_id: int, parcel: Parcel) -> int | None:
        """Returns the id of a new message that shows a card."""
        body: dict[str, Any] = parcel.body | {"chat_id": chat_id}
        if parcel.method == SEND_FILE:
            document = InputFile(base64.b64decode(body.pop("content")), filename=body.pop("name"))
            await self._call(SEND_FILE, body | {"document": document})
        elif parcel.method == COPY:
            return int((await self._call(COPY, body))["message_id"])
        elif parcel.method in (SEND, SEND_KEYED, EDIT_CARD):
            body["link_preview_options"] = _NO_PREVIEW
            if parcel.method != EDIT_CARD or not await self._edit(chat_id, parcel.card or "", body):
                sent = await self._call(SEND, body)
                return None if parcel.method == SEND else int(sent["message_id"])
        else:
            try:
                await self._client.call(parcel.method, parcel.body)
            except TelegramError as error:  # a menu is not worth holding up the chat's messages
                log.debug("%s for chat %s failed: %s", parcel.method, chat_id, error)
        return None

    async def _edit(self, chat_id: int, card: str, body: dict[str, Any]) -> bool:
        """False when the user has deleted the card, whose outcome must then be sent anew."""
        message_ids = await outbox.card_messages(self._services.database, chat_id, card)
        edited = not message_ids
        for message_id in message_ids:
            try:
                await self._call("editMessageText", body | {"message_id": message_id, "message_thread_id": None})
                edited = True
            except _Undeliverable as error:
                edited |= "not modified" in str(error).lower()
        return edited

    async def _call(self, method: str, body: dict[str, Any]) -> Any:
        failures = 0
        while True:
            await self._pacer.wait(body["chat_id"], self._services.setup.limits)
            if not self._services.lease.leads:
                raise _NoLongerLeading
            try:
                return await self._client.call(method, body)
            except RetryAfter as error:
                await asyncio.sleep(seconds_of(error))
            except ChatMigrated as error:
                if "message_id" in body:  # the old group's message ids mean nothing in the new one
                    raise _Undeliverable(error.message) from None
                body = body | {"chat_id": error.new_chat_id}
            except Forbidden as error:
                raise _Undeliverable(error.message) from None
            except BadRequest as error:
                body = _plainer(body, error.message)
            except TelegramError as error:
                failures += 1
                log.warning("a message to chat %s waits: %s", body["chat_id"], error)
                await asyncio.sleep(backoff(failures))


def _plainer(body: dict[str, Any], complaint: str) -> dict[str, Any]:
    """The same words without what Telegram objects to."""
    for key, signs in (("message_thread_id", ("thread not found", "topic_")), ("entities", ("entit",))):
        if body.get(key) and any(sign in complaint.lower() for sign in signs):
            return body | {key: None}
    raise _Undeliverable(complaint)
