"""Streams an answer to a group by editing one message. The message is dropped if it would delay the answer."""

import asyncio
import time
from typing import Any

from telegram.error import RetryAfter, TelegramError

from bot.runtime.services import Services
from bot.telegram.client import Client
from bot.telegram.outbox import DELETE, SEND
from bot.telegram.pacing import Pacer
from storage import outbox
from storage.outbox import OutboxBody, OutboxRow

_TIMEOUT_SECONDS, _CHECK_SECONDS = 3.0, 0.05


class StreamingMessage:
    def __init__(self, services: Services, client: Client, pacer: Pacer) -> None:
        self._services = services
        self._client = client
        self._pacer = pacer

    async def show(self, row: OutboxRow, shown: list[int], body: dict[str, Any]) -> int | None:
        """Tries once, and only if the rate limit has room to spare. Returns the id of a new message."""
        chat_id, limits = body["chat_id"], self._services.config.limits
        if not (self._pacer.has_spare(chat_id, limits) and self._services.lease.leads):
            return None
        await self._pacer.wait(chat_id, limits)
        call: asyncio.Task[int | None] = self._services.spawn(self._call(shown, body))
        if await self._ends_in_time(call, chat_id, row):
            return call.result()
        if shown:  # the slow edit could still arrive and overwrite the final answer
            await self.discard(chat_id, shown, row.card)
        else:
            self._services.spawn(self._discard_on_arrival(chat_id, call))
        return None

    async def discard(self, chat_id: int, shown: list[int], key: str | None = None) -> None:
        """The messages are deleted after what is already waiting, so the answer comes first."""
        async with self._services.database.transaction() as tx:
            if key:
                await outbox.forget_messages(tx, key)
            for message_id in shown:
                await outbox.add(tx, chat_id, DELETE, OutboxBody(message_id=message_id))

    async def _call(self, shown: list[int], body: dict[str, Any]) -> int | None:
        try:
            if not shown:
                return int((await self._client.call(SEND, body))["message_id"])
            await self._client.call("editMessageText", for_edit(body, shown[0]))
        except RetryAfter as error:
            self._pacer.group(body["chat_id"]).pause(error)
        except TelegramError:
            pass
        return None

    async def _ends_in_time(self, call: asyncio.Task[Any], chat_id: int, row: OutboxRow) -> bool:
        """Stops waiting early if newer text, or the final answer, has replaced the row in the outbox."""
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while True:
            await asyncio.wait([call], timeout=_CHECK_SECONDS)
            first = None if call.done() else await outbox.next_for(self._services.database, chat_id)
            if not first or first.id != row.id or time.monotonic() > deadline:
                return call.done()

    async def _discard_on_arrival(self, chat_id: int, call: asyncio.Task[Any]) -> None:
        if message_id := await call:
            await self.discard(chat_id, [message_id])


def for_edit(body: dict[str, Any], message_id: int) -> dict[str, Any]:
    return body | {"message_id": message_id, "message_thread_id": None}
