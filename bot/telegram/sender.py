"""Makes the calls for one row of the outbox, within Telegram's rates, until Telegram takes it or refuses for good."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

from telegram import InputFile
from telegram.error import BadRequest, ChatMigrated, Forbidden, InvalidToken, RetryAfter, TelegramError

from bot.runtime import groups
from bot.runtime.services import Services
from bot.telegram.albums import SEND_ALBUM, SEND_PHOTO, as_album, each_photo
from bot.telegram.client import Client
from bot.telegram.command_links import without_entities
from bot.telegram.outbox import (
    COPY,
    DELETE,
    EDIT_CARD,
    FINISH,
    RETRACT,
    SEND,
    SEND_AGAIN,
    SEND_FILE,
    SEND_KEYED,
    SEND_PHOTOS,
    STREAM,
)
from bot.telegram.pacing import Pacer, backoff
from bot.telegram.streaming import StreamingMessage, for_edit
from bot.telegram.styled import Part
from bot.telegram.updates import Json
from storage import outbox
from storage.outbox import OutboxRow

log = logging.getLogger(__name__)

_NO_PREVIEW = {"link_preview_options": '{"is_disabled":true}'}
_PICTURES = (".jpg", ".jpeg", ".png", ".webp")
_MENU_SECONDS, _UPLOAD_SECONDS = 3.0, 120.0
_PHOTO_SECONDS, _PHOTO_TRIES = 30.0, 3  # the answer waits behind them


class Undeliverable(Exception):
    pass


class _GaveUp(Undeliverable):
    """Telegram did not refuse it, and may even have shown it."""


class NoLongerLeading(Exception):
    pass


class Sender:
    def __init__(self, services: Services, client: Client, pacer: Pacer) -> None:
        self._services = services
        self._client = client
        self._pacer = pacer
        self._streaming = StreamingMessage(services, client, self._pacer)

    async def send(self, chat_id: int, row: OutboxRow) -> int | None:
        """Returns the id of a new message that is to be kept under the row's key."""
        method, body = row.method, row.body.parameters() | {"chat_id": chat_id}
        if method in (SEND, SEND_KEYED, SEND_AGAIN):
            sent = await self._call(SEND, body | _NO_PREVIEW)
            return None if method == SEND else _id_of(sent)
        if method == COPY:
            return _id_of(await self._call(COPY, body))
        if method == SEND_FILE:
            await self._send_file(row, body)
        elif method == SEND_PHOTOS:
            await self._send_photos(row, chat_id)
        elif method == DELETE:
            await self._call(DELETE, body)
        elif method in (EDIT_CARD, STREAM, FINISH, RETRACT):
            shown = await outbox.card_messages(self._services.database, chat_id, row.card or "")
            return await self._change(row, shown, body | _NO_PREVIEW)
        else:
            try:
                await self._client.call(method, row.body.parameters(), _MENU_SECONDS)
            except TelegramError as error:  # a menu is not worth holding up the chat's messages
                log.debug("%s for chat %s failed: %s", method, chat_id, error)
        return None

    async def _change(self, row: OutboxRow, shown: list[int], body: Json) -> int | None:
        """Edits, replaces or deletes the messages that are `shown` under the row's key."""
        method, chat_id = row.method, body["chat_id"]
        if method == STREAM:
            return await self._streaming.show(row, shown, body)
        if method == EDIT_CARD or (method == FINISH and not self._pacer.group(chat_id).is_paused):
            edited = [await self._edit(message_id, body) for message_id in shown]
            if any(edited) or (method == EDIT_CARD and not shown):
                return None
        if shown and method != EDIT_CARD:
            await self._streaming.discard(chat_id, shown, row.card)
        # It was deleted or cannot be edited just now, or there never was one.
        return None if method == RETRACT else _id_of(await self._call(SEND, body))

    async def _edit(self, message_id: int, body: Json) -> bool:
        try:
            await self._call("editMessageText", for_edit(body, message_id))
        except Undeliverable as error:
            return "not modified" in str(error).lower()
        return True

    async def _send_file(self, row: OutboxRow, body: Json) -> None:
        if (content := await outbox.attached(self._services.database, row)) is None:
            return
        name = " ".join(row.body.name.split())  # a line break cannot go into a header
        file = InputFile(content, filename=name)
        if name.lower().endswith(_PICTURES):
            with suppress(Undeliverable):  # too large or too narrow for a photo
                await self._call(SEND_PHOTO, body | {"photo": file}, _UPLOAD_SECONDS)
                return
        await self._call(SEND_FILE, body | {"document": file}, _UPLOAD_SECONDS)

    async def _send_photos(self, row: OutboxRow, chat_id: int) -> None:
        """Telegram refuses a whole album for one photo, and then the others go singly."""
        if not (content := await outbox.attached(self._services.database, row)):
            return
        to = {"chat_id": chat_id, "message_thread_id": row.body.message_thread_id}
        photos = each_photo(row.body.photos or [], content)
        if len(photos) > 1 and await self._try_photos(SEND_ALBUM, to | as_album(photos)):
            self._pacer.count_more(chat_id, len(photos) - 1)
            return
        for photo in photos:
            await self._try_photos(SEND_PHOTO, to | photo)

    async def _try_photos(self, method: str, body: Json) -> bool:
        try:
            await self._call(method, body, _PHOTO_SECONDS, tries=_PHOTO_TRIES)
        except _GaveUp:
            raise
        except Undeliverable as error:
            log.warning("Telegram refused a %s to chat %s: %s", method, body["chat_id"], error)
            return False
        return True

    async def _call(self, method: str, body: Json, *seconds: float, tries: int | None = None) -> Any:
        failures, term = 0, self._services.lease.term
        while True:
            await self._pacer.wait(body["chat_id"], self._services.config.limits)
            if not self._services.lease.has_led_since(term):  # another leader may have sent this already
                raise NoLongerLeading
            try:
                return await self._client.call(method, body, *seconds)
            except RetryAfter as error:
                await self._pacer.wait_out(body["chat_id"], error)
            except ChatMigrated as error:
                async with self._services.database.transaction() as tx:
                    await groups.follow(self._services, tx, body["chat_id"], error.new_chat_id)
                if "message_id" in body and method != COPY:  # the old group's ids mean nothing in the new one
                    raise Undeliverable(error.message) from None
                body = body | {"chat_id": error.new_chat_id}
            except Forbidden as error:
                raise Undeliverable(error.message) from None
            except BadRequest as error:
                body = _simplified(body, error.message)
            except TelegramError as error:
                if _is_final(error, method):
                    raise Undeliverable(error.message) from None
                if (failures := failures + 1) == tries:
                    raise _GaveUp(error.message) from None
                log.warning("a message to chat %s waits: %s", body["chat_id"], error)
                await asyncio.sleep(backoff(failures))


def _id_of(message: Any) -> int:
    return int(message["message_id"])


def _is_final(error: TelegramError, method: str) -> bool:
    """A 413, or a 404 from a server that lacks the method. Every server can send text, so that 404 is retried."""
    return "too large" in error.message.lower() or (isinstance(error, InvalidToken) and method != SEND)


def _simplified(body: Json, error_text: str) -> Json:
    """The same message without the topic, the entities or the links that Telegram refused."""
    said = error_text.lower()
    if body.get("message_thread_id") and ("thread not found" in said or "topic_" in said):
        return body | {"message_thread_id": None}
    if body.get("entities") and "entit" in said:
        return body | {"text": without_entities(Part(body["text"], body["entities"])), "entities": None}
    rows = (body.get("reply_markup") or {}).get("inline_keyboard", ())
    links = [button for row in rows for button in row if "url" in button]
    if links and any(word in said for word in ("url", "button", "markup")):
        refused = [one for one in links if f"'{one['url'].lower()}'" in said] or links
        kept = ([button for button in row if button not in refused] for row in rows)
        return body | {"reply_markup": {"inline_keyboard": [row for row in kept if row]}}
    raise Undeliverable(error_text)
