"""Shows that the bot is busy: "typing…", and in a private chat a draft that names the running tools."""

import asyncio
import random
from contextlib import suppress
from typing import Self

from telegram.error import TelegramError

from bot.conversation.outgoing import Address
from bot.telegram.client import Client

_QUIET_SECONDS = 0.3  # an answer that comes sooner needs no sign
_REPEAT_SECONDS = 4  # Telegram shows an action for five


class ChatActivity:
    def __init__(self, client: Client, to: Address) -> None:
        self._client = client
        self._to = to
        self._status: str | None = None
        self._task: asyncio.Task[None] | None = None

    def __enter__(self) -> Self:
        self._timer = asyncio.get_running_loop().call_later(_QUIET_SECONDS, self._start)
        return self

    def __exit__(self, *_error: object) -> None:
        self._timer.cancel()
        if self._task:
            self._task.cancel()

    def status(self, text: str) -> None:
        self._status = text
        if self._task and self._to.is_private:
            self.__exit__()
            self.__enter__()

    def _start(self) -> None:
        self._task = asyncio.create_task(self._show())

    async def _show(self) -> None:
        where = {"chat_id": self._to.chat_id, "message_thread_id": self._to.thread_id or None}
        draft_id = random.randrange(1, 2**31)
        while True:
            with suppress(TelegramError):
                await self._client.call("sendChatAction", where | {"action": "typing"})
                if self._status and self._to.is_private:
                    await self._client.call("sendMessageDraft", where | {"draft_id": draft_id, "text": self._status})
            await asyncio.sleep(_REPEAT_SECONDS)
