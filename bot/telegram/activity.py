"""Shows an answer while it is being made: drafts in a private chat, and one streaming message in a group.

A draft holds only an answer's words: on some phones, nobody can send a message while one shows.
The final message waits only for a draft that is being sent, which would otherwise appear below it.
"""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from cachetools import LRUCache
from telegram.error import InvalidToken, RetryAfter, TelegramError

from bot.chat.outgoing import Address
from bot.telegram.client import Client
from bot.telegram.pacing import CallLog, RateLimit
from bot.telegram.rendering import render_draft
from bot.telegram.styled import Part
from storage.database import StorageError

log = logging.getLogger(__name__)

_QUIET_SECONDS = 0.3  # no "typing…" for an answer that comes sooner
_FIRST_WORDS_SECONDS = 0.03  # no draft for an answer that arrives all at once
_DRAFT_WAIT_SECONDS = 3  # the longest that a message waits for a draft
_REPEAT_SECONDS = 4  # Telegram shows an action for five
_DRAFT_SECONDS, _EDIT_SECONDS = 1, 4  # between two changes
# Telegram allows 20 in 5 s and 40 in 30 s, drafts and actions together. Only an answer's first words use it all.
_FULL_RATE, _REDUCED_RATE = [(20, 5.5), (40, 31)], [(15, 5.5), (30, 31)]
_CALLS_PER_SECOND = 100  # in all chats together, where the rate of sending is lifted


class ActivitySender:
    """Sends drafts and "typing…" within each chat's rate limit."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._calls_by_chat: LRUCache[int, CallLog] = LRUCache(10_000)
        self._drafts_under_way: dict[asyncio.Task[bool], int] = {}  # with their chats
        self.has_drafts = True
        self.spare_rate: Callable[[], float] = lambda: math.inf  # the calls a second that messages leave over
        self._second = self._count = 0

    def has_room(self) -> bool:
        """Whether the limit for all chats allows another call in this second. Counts the call."""
        if (second := int(time.monotonic())) != self._second:
            self._second, self._count = second, 0
        self._count += 1
        return self._count <= min(self.spare_rate(), _CALLS_PER_SECOND)

    async def send(
        self, method: str, to: Address, parameters: dict[str, Any], rate_limit: RateLimit = _REDUCED_RATE
    ) -> bool:
        calls = self._calls_by_chat.setdefault(to.chat_id, CallLog())
        if calls.is_paused:
            return False
        await calls.wait(rate_limit)
        if method != "sendMessageDraft":
            return await self._call(method, to, parameters, calls)
        # Shielded: Telegram shows a draft even if we cancel the call, and the final message must wait for it.
        call = asyncio.create_task(self._call(method, to, parameters, calls))
        self._drafts_under_way[call] = to.chat_id
        call.add_done_callback(lambda done: self._drafts_under_way.pop(done, None))
        return await asyncio.shield(call)

    async def wait_for_drafts(self, chat_id: int) -> None:
        if pending := [call for call, chat in self._drafts_under_way.items() if chat == chat_id]:
            await asyncio.wait(pending, timeout=_DRAFT_WAIT_SECONDS)
            for call in pending:
                call.cancel()

    async def _call(self, method: str, to: Address, parameters: dict[str, Any], calls: CallLog) -> bool:
        try:
            where = {"chat_id": to.chat_id, "message_thread_id": to.thread_id or None}
            await self._client.call(method, where | parameters)
        except RetryAfter as error:
            calls.pause(error)
        except InvalidToken:  # a 404: this server is older than the method
            self.has_drafts &= method != "sendMessageDraft"
        except TelegramError:
            pass
        else:
            return True
        return False


@dataclass
class ChatActivity:
    sender: ActivitySender
    to: Address
    draft_id: int  # the turn's id, which comes back with the stop button
    stream_to_group: Callable[[Part], Awaitable[None]]
    hide: Callable[[str], str]

    def __post_init__(self) -> None:
        self._markdown = ""
        self._mask: Callable[[str], Awaitable[str]] | None = None
        self._has_shown_words = False
        self._changed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def __enter__(self) -> Self:
        self._timer = asyncio.get_running_loop().call_later(_QUIET_SECONDS, self._start)
        return self

    def __exit__(self, *_error: object) -> None:
        self._timer.cancel()
        if self._task:
            self._task.cancel()

    def end_stream(self) -> None:
        if self._markdown:  # words that are not on their way yet stay unsent
            self.__exit__()
            self._markdown = ""
            self.__enter__()

    def stream(self, markdown: str, mask: Callable[[str], Awaitable[str]] | None = None) -> None:
        self._mask = mask
        if not self._markdown:  # the first words do not wait out the pause after "typing…"
            self.__exit__()
            self._timer = asyncio.get_running_loop().call_later(_FIRST_WORDS_SECONDS, self._start)
        self._markdown = markdown
        self._changed.set()

    def _start(self) -> None:
        if not self.sender.has_room():
            self._timer = asyncio.get_running_loop().call_later(_DRAFT_SECONDS, self._start)
            return
        self._task = asyncio.create_task(self._keep_showing())
        self._task.add_done_callback(_log_failure)

    async def _keep_showing(self) -> None:
        typing_until = 0.0
        while True:
            self._changed.clear()
            part = await self._words()
            shows_words = bool(part.text) and await self._show(part)
            self._has_shown_words |= shows_words
            if not shows_words and time.monotonic() >= typing_until:
                typing_until = time.monotonic() + _REPEAT_SECONDS
                await self.sender.send("sendChatAction", self.to, {"action": "typing"})
            if part.text:
                await asyncio.sleep(_DRAFT_SECONDS if self.to.is_private else _EDIT_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(_REPEAT_SECONDS):
                    await self._changed.wait()
            while not self.sender.has_room():
                await asyncio.sleep(_DRAFT_SECONDS)

    async def _words(self) -> Part:
        if not self._markdown:
            return Part("", [])
        text = self.hide(self._markdown)
        return render_draft(await self._mask(text) if self._mask else text)

    async def _show(self, part: Part) -> bool:
        if self.to.is_private:
            draft = {"draft_id": self.draft_id, "text": part.text, "entities": part.entities or None, "can_stop": True}
            rate_limit = _REDUCED_RATE if self._has_shown_words else _FULL_RATE
            return self.sender.has_drafts and await self.sender.send("sendMessageDraft", self.to, draft, rate_limit)
        with suppress(StorageError):
            await self.stream_to_group(part)
        return True


def _log_failure(task: asyncio.Task[None]) -> None:
    """Cancelling a task that has already failed would hide its error."""
    if not task.cancelled():
        log.error("an answer could not be streamed", exc_info=task.exception())
