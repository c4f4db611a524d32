"""Makes the calls for one row of the outbox, within Telegram's rates, until Telegram takes it or refuses for good."""

import asyncio
import base64
import logging
from contextlib import suppress
from typing import Any

from telegram import InputFile
from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter, TelegramError

from bot.conversation import groups
from bot.conversation.visit import Services
from bot.telegram.client import Client
from bot.telegram.outbox import COPY, EDIT_CARD, FINISH, GROW, RETRACT, SEND, SEND_FILE, SEND_KEYED
from bot.telegram.pacing import Pacer, backoff, seconds_of
from storage import outbox
from storage.outbox import Parcel

log = logging.getLogger(__name__)

Body = dict[str, Any]
_NO_PREVIEW = {"link_preview_options": '{"is_disabled":true}'}
_PICTURES = (".jpg", ".jpeg", ".png", ".webp")
_GROW_SECONDS, _UPLOAD_SECONDS = 3.0, 120.0


class Undeliverable(Exception):
    pass


class NoLongerLeading(Exception):
    pass


class Courier:
    def __init__(self, services: Services, client: Client) -> None:
        self._services = services
        self._client = client
        self._pacer = Pacer()

    async def send(self, chat_id: int, parcel: Parcel) -> int | None:
        """Returns the id of a new message that is to be kept under the parcel's key."""
        method, body = parcel.method, parcel.body | {"chat_id": chat_id}
        if method == SEND:
            await self._call(SEND, body | _NO_PREVIEW)
        elif method == SEND_KEYED:
            return _id_of(await self._call(SEND, body | _NO_PREVIEW))
        elif method == COPY:
            return _id_of(await self._call(COPY, body))
        elif method == SEND_FILE:
            await self._send_file(body)
        elif method in (EDIT_CARD, GROW, FINISH, RETRACT):
            shown = await outbox.card_messages(self._services.database, chat_id, parcel.card or "")
            return await self._change(method, shown, body | _NO_PREVIEW)
        else:
            try:
                await self._client.call(method, parcel.body, _GROW_SECONDS)
            except TelegramError as error:  # a menu is not worth holding up the chat's messages
                log.debug("%s for chat %s failed: %s", method, chat_id, error)
        return None

    async def _change(self, method: str, shown: list[int], body: Body) -> int | None:
        if method == GROW:
            return await self._grow(shown, body)
        if method == RETRACT:
            for message_id in shown:
                with suppress(Undeliverable):
                    await self._call("deleteMessage", {"chat_id": body["chat_id"], "message_id": message_id})
            return None
        edited = [await self._edit(message_id, body) for message_id in shown]
        if any(edited) or (method == EDIT_CARD and not shown):
            return None
        return _id_of(await self._call(SEND, body))  # the user has deleted it, or there never was one

    async def _edit(self, message_id: int, body: Body) -> bool:
        try:
            await self._call("editMessageText", _for_edit(body, message_id))
        except Undeliverable as error:
            return "not modified" in str(error).lower()
        return True

    async def _grow(self, shown: list[int], body: Body) -> int | None:
        """One try, and only out of the allowance that no real message needs."""
        limits = self._services.setup.limits
        with suppress(TelegramError):
            if self._pacer.has_spare(body["chat_id"], limits) and self._services.lease.leads:
                await self._pacer.wait(body["chat_id"], limits)
                if not shown:
                    return _id_of(await self._client.call(SEND, body))
                await self._client.call("editMessageText", _for_edit(body, shown[0]), _GROW_SECONDS)
        return None

    async def _send_file(self, body: Body) -> None:
        name = body.pop("name")
        file = InputFile(base64.b64decode(body.pop("content")), filename=name)
        if name.lower().endswith(_PICTURES):
            with suppress(Undeliverable):  # too large or too narrow for a photo
                await self._call("sendPhoto", body | {"photo": file}, _UPLOAD_SECONDS)
                return
        await self._call(SEND_FILE, body | {"document": file}, _UPLOAD_SECONDS)

    async def _call(self, method: str, body: Body, *seconds: float) -> Any:
        failures, term = 0, self._services.lease.term
        while True:
            await self._pacer.wait(body["chat_id"], self._services.setup.limits)
            if not self._services.lease.has_led_since(term):  # else another may have sent this already
                raise NoLongerLeading
            try:
                return await self._client.call(method, body, *seconds)
            except RetryAfter as error:
                await asyncio.sleep(seconds_of(error))
            except ChatMigrated as error:
                async with self._services.database.transaction() as tx:
                    await groups.follow(self._services, tx, body["chat_id"], error.new_chat_id)
                if "message_id" in body and method != COPY:  # the old group's ids mean nothing in the new one
                    raise Undeliverable(error.message) from None
                body = body | {"chat_id": error.new_chat_id}
            except Forbidden as error:
                raise Undeliverable(error.message) from None
            except BadRequest as error:
                body = _plainer(body, error.message)
            except TelegramError as error:
                if "too large" in error.message.lower():  # a 413
                    raise Undeliverable(error.message) from None
                failures += 1
                log.warning("a message to chat %s waits: %s", body["chat_id"], error)
                await asyncio.sleep(backoff(failures))


def _id_of(message: Any) -> int:
    return int(message["message_id"])


def _for_edit(body: Body, message_id: int) -> Body:
    return body | {"message_id": message_id, "message_thread_id": None}


def _plainer(body: Body, complaint: str) -> Body:
    """The same words without what Telegram objects to."""
    for key, signs in (("message_thread_id", ("thread not found", "topic_")), ("entities", ("entit",))):
        if body.get(key) and any(sign in complaint.lower() for sign in signs):
            return body | {key: None}
    raise Undeliverable(complaint)
