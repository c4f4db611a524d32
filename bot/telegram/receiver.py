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
_STUCK_SECONDS = 60  # well past the timeouts inside `listen`
_CONFLICT_LINGERS_SECONDS = 3  # two pollers succeed in turn, and each success would look like a recovery


class ReceiveError(Exception):
    """Carries the cause, in words for the operator."""


class UpdateSource(Protocol):
    """Polling or the webhook. A new one is made each time this process becomes the leader."""

    rest_seconds: float  # the pause after a successful `listen`

    async def listen(self, *, recovering: bool) -> None:
        """One poll, or one check of the webhook. Raises if messages are not coming in."""


class Receiver:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._task: asyncio.Task[None] | None = None
        self._cause = "the bot is starting"
        self._failing_until = math.inf
        self._stuck_at = math.inf
        self._should_log_recovery = False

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
        self._cause, self._failing_until, self._should_log_recovery = cause, math.inf, True

    def start(self, new_source: Callable[[], UpdateSource]) -> None:
        self._task = asyncio.create_task(self._supervise(new_source))

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _supervise(self, new_source: Callable[[], UpdateSource]) -> None:
        while True:
            if self._lease.leads:
                await self._run_while_leading(new_source())
            else:
                self._failing_until, self._should_log_recovery = 0, False
            await asyncio.sleep(_LOOK_SECONDS)

    async def _run_while_leading(self, source: UpdateSource) -> None:
        """Returns when this process stops leading, or when the listening task ends or hangs and must be restarted."""
        self._stuck_at = math.inf
        listening = asyncio.create_task(self._listen_in_rounds(source))
        try:
            while self._lease.leads:
                if listening.done() or time.monotonic() > self._stuck_at:
                    self.fail("the task that takes messages stopped or hung, and is being started again")
                    return
                if self._should_log_recovery and not self.problem:
                    self._should_log_recovery = False
                    log.info("messages are coming in again")
                await asyncio.sleep(_LOOK_SECONDS)
        finally:
            listening.cancel()
            await asyncio.wait([listening], timeout=1)

    async def _listen_in_rounds(self, source: UpdateSource) -> None:
        failures, lingers = 0, 0.0
        while self._lease.leads:  # checked before every request, since the process may have been suspended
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
