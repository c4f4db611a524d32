"""Keeps messages coming in for as long as this process leads, and knows why when they do not."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from typing import Protocol

from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError

from bot.runtime.lease import Lease
from bot.telegram.client import TokenRejected
from bot.telegram.pacing import backoff, seconds_of
from storage.database import StorageError

log = logging.getLogger(__name__)

_LOOK_SECONDS = 0.25
_STUCK_SECONDS = 60  # well past any round's own time limits
_CONFLICT_LINGERS_SECONDS = 3  # two pollers win by turns, and each win would look like a recovery


class ReceiveError(Exception):
    """Carries the cause, in words for the operator."""


class UpdateSource(Protocol):
    """A way of getting updates. Each spell as the leader has a new one."""

    rest_seconds: float  # between two good rounds

    async def listen(self, *, recovering: bool) -> None:
        """One round. Raises if messages are not coming in."""


class Receiver:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._task: asyncio.Task[None] | None = None
        self._cause = "the bot is starting"
        self._failing_until = math.inf
        self._stuck_at = math.inf
        self._recovery_is_news = False

    @property
    def has_started(self) -> bool:
        return self._task is not None

    @property
    def problem(self) -> str | None:
        if self._task and self._task.done():
            return "the bot no longer takes messages"
        return self._cause if time.monotonic() < self._failing_until else None

    def fail(self, cause: str) -> None:
        if cause != self.problem:
            log.error("no messages are coming in: %s", cause)
        self._cause, self._failing_until, self._recovery_is_news = cause, math.inf, True

    def start(self, new_source: Callable[[], UpdateSource]) -> None:
        self._task = asyncio.create_task(self._supervise(new_source))

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _supervise(self, new_source: Callable[[], UpdateSource]) -> None:
        while True:
            if self._lease.leads:
                await self._lead(new_source())
            else:
                self._failing_until, self._recovery_is_news = 0, False
            await asyncio.sleep(_LOOK_SECONDS)

    async def _lead(self, source: UpdateSource) -> None:
        """A long poll is cut short when the lead is lost, and whatever ends or hangs is started anew."""
        self._stuck_at = math.inf
        rounds = asyncio.create_task(self._rounds(source))
        try:
            while self._lease.leads:
                if rounds.done() or time.monotonic() > self._stuck_at:
                    self.fail("the task that takes messages stopped or hung, and is being started again")
                    return
                if self._recovery_is_news and not self.problem:
                    self._recovery_is_news = False
                    log.info("messages are coming in again")
                await asyncio.sleep(_LOOK_SECONDS)
        finally:
            rounds.cancel()
            await asyncio.wait([rounds], timeout=1)

    async def _rounds(self, source: UpdateSource) -> None:
        failures, lingers = 0, 0.0
        while self._lease.leads:  # asked before every request, since the process may just have been thawed
            self._stuck_at = time.monotonic() + _STUCK_SECONDS
            try:
                await source.listen(recovering=self._failing_until == math.inf)
            except Exception as error:
                if not isinstance(error, ReceiveError | TelegramError | StorageError):
                    log.exception("taking messages failed")
                self.fail(_cause(error))
                failures, lingers = failures + 1, _CONFLICT_LINGERS_SECONDS * isinstance(error, Conflict)
                rest = seconds_of(error) if isinstance(error, RetryAfter) else backoff(failures)
            else:
                self._failing_until = min(self._failing_until, time.monotonic() + lingers)
                failures, rest = 0, source.rest_seconds
            if rest:
                self._stuck_at = math.inf
                await asyncio.sleep(rest)


def _cause(error: Exception) -> str:
    match error:
        case ReceiveError():
            return str(error)
        case Conflict():
            return f"Telegram answers 409: another process polls with this token, or a webhook is set ({error.message})"
        case TokenRejected() | InvalidToken():
            return "Telegram rejects TELEGRAM_BOT_TOKEN; it may have been revoked"
        case TelegramError():
            return f"Telegram cannot be reached ({error})"
        case StorageError():
            return f"the database cannot commit ({error})"
    return f"an unexpected {type(error).__name__}; the log has its traceback"
