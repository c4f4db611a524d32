"""Shows an answer while it is being made: drafts in a private chat, and one growing message in a group.

The final message waits only for a draft that is on its way, which would otherwise appear below it.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Self

from cachetools import LRUCache
from telegram.error import InvalidToken, RetryAfter, TelegramError

from bot.chat.outgoing import Address
from bot.telegram.client import Client
from bot.telegram.command_links import unlink
from bot.telegram.pacing import Allowance, Tally
from bot.telegram.rendering import Part, render_draft
from storage.database import StorageError

log = logging.getLogger(__name__)

_QUIET_SECONDS = 0.3  # an answer that comes sooner needs no sign
_FIRST_WORDS_SECONDS = 0.03  # nor does one that arrives all at once need a draft
_LANDING_SECONDS = 3  # the longest that a message waits for a draft
_REPEAT_SECONDS = 4  # Telegram shows an action for five
_DRAFT_SECONDS, _EDIT_SECONDS = 1, 4  # between two changes
# Telegram allows 20 in 5 s and 40 in 30 s, drafts and actions together. Some are kept for answers' first words.
_ALL_SIGNS, _SPARE_SIGNS = [(20, 5.5), (40, 31)], [(15, 5.5), (30, 31)]
_SIGNS_PER_SECOND = 100  # in all chats together: in a rush, the time is better spent on the answers themselves


class Signs:
    """Sends what is not a message, within each chat's allowance."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._tallies: LRUCache[int, Tally] = LRUCache(10_000)
        self._drafts_under_way: dict[asyncio.Task[bool], int] = {}  # with their chats
        self.has_drafts = True
        self._second = self._count = 0

    def has_room(self) -> bool:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._count = second, 0
        self._count += 1
        return self._count <= _SIGNS_PER_SECOND

    async def send(
        self, method: str, to: Address, parameters: dict[str, Any], allowance: Allowance = _SPARE_SIGNS
    ) -> bool:
        tally = self._tallies.setdefault(to.chat_id, Tally())
        if tally.is_paused:
            return False
        await tally.wait(allowance)
        if method != "sendMessageDraft":
            return await self._call(method, to, parameters, tally)
        # Cancelling the call would not stop Telegram from showing it, only hide when it does.
        call = asyncio.create_task(self._call(method, to, parameters, tally))
        self._drafts_under_way[call] = to.chat_id
        call.add_done_callback(lambda done: self._drafts_under_way.pop(done, None))
        return await asyncio.shield(call)

    async def let_drafts_land(self, chat_id: int) -> None:
        if calls := [call for call, chat in self._drafts_under_way.items() if chat == chat_id]:
            await asyncio.wait(calls, timeout=_LANDING_SECONDS)
            for call in calls:
                call.cancel()

    async def _call(self, method: str, to: Address, parameters: dict[str, Any], tally: Tally) -> bool:
        try:
            where = {"chat_id": to.chat_id, "message_thread_id": to.thread_id or None}
            await self._client.call(method, where | parameters)
        except RetryAfter as error:
            tally.pause(error)
        except InvalidToken:  # a 404: this server is older than the method
            self.has_drafts &= method != "sendMessageDraft"
        except TelegramError:
            pass
        else:
            return True
        return False


class ChatActivity:
    def __init__(
        self,
        signs: Signs,
        to: Address,
        turn_id: int,
        grow: Callable[[Part], Awaitable[None]],
        hide: Callable[[str], str],
    ) -> None:
        self._signs, self._to, self._grow, self._hide = signs, to, grow, hide
        self._draft_id = turn_id  # comes back with the stop button
        self._status = self._markdown = ""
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

    def status(self, text: str) -> None:
        self._status, self._markdown = text, ""
        self._changed.set()

    def stream(self, markdown: str) -> None:
        if not self._markdown:  # the first words wait for no earlier sign
            self.__exit__()
            self._timer = asyncio.get_running_loop().call_later(_FIRST_WORDS_SECONDS, self._start)
        self._markdown = markdown
        self._changed.set()

    def _start(self) -> None:
        if not self._signs.has_room():
            self._timer = asyncio.get_running_loop().call_later(_DRAFT_SECONDS, self._start)
            return
        self._task = asyncio.create_task(self._keep_showing())
        self._task.add_done_callback(_log_failure)

    async def _keep_showing(self) -> None:
        typing_until = 0.0
        while True:
            self._changed.clear()
            text = self._hide(self._markdown or self._status)
            part = render_draft(text) if self._markdown else unlink(Part(text, []))
            shows_words = bool(part.text) and await self._show(part) and bool(self._markdown)
            self._has_shown_words |= shows_words
            if not shows_words and time.monotonic() >= typing_until:
                typing_until = time.monotonic() + _REPEAT_SECONDS
                await self._signs.send("sendChatAction", self._to, {"action": "typing"})
            if part.text:
                await asyncio.sleep(_DRAFT_SECONDS if self._to.is_private else _EDIT_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(_REPEAT_SECONDS):
                    await self._changed.wait()
            while not self._signs.has_room():
                await asyncio.sleep(_DRAFT_SECONDS)

    async def _show(self, part: Part) -> bool:
        if self._to.is_private:
            draft = {"draft_id": self._draft_id, "text": part.text, "entities": part.entities or None, "can_stop": True}
            allowance = _ALL_SIGNS if self._markdown and not self._has_shown_words else _SPARE_SIGNS
            return self._signs.has_drafts and await self._signs.send("sendMessageDraft", self._to, draft, allowance)
        if self._markdown:
            with suppress(StorageError):
                await self._grow(part)
        return bool(self._markdown)


def _log_failure(task: asyncio.Task[None]) -> None:
    """Cancelling a task that has already failed would hide its error."""
    if not task.cancelled():
        log.error("an answer could not be shown as it grew", exc_info=task.exception())
