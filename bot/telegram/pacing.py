"""Keeps sends within Telegram's rates."""

import asyncio
import time
from collections.abc import Iterator
from datetime import timedelta

from cachetools import LRUCache
from telegram.error import RetryAfter

from bot.config.schema import Limits

_CHAT_BURST = 3
_GROUP_SENDS_PER_SECOND = 17 / 60  # with the burst, 20 in any minute


def backoff(failures: int) -> float:
    return float(min(0.1 * 2 ** min(failures, 6), 5))


def seconds_of(error: RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


class Pace:
    """Hands out moments to send at: a few at once, then evenly."""

    def __init__(self) -> None:
        self._free_at = 0.0

    def has_spare(self, per_second: float, burst: int) -> bool:
        """Whether a send now would still leave room for another."""
        return self._free_at - time.monotonic() <= (burst - 2) / per_second

    async def wait(self, per_second: float, burst: int) -> None:
        now = time.monotonic()
        self._free_at = max(self._free_at, now) + 1 / per_second
        if (delay := self._free_at - burst / per_second - now) > 0.001:
            await asyncio.sleep(delay)


class Pacer:
    def __init__(self) -> None:
        self._overall = Pace()
        self._chats: LRUCache[int, Pace] = LRUCache(10_000)

    async def wait(self, chat_id: int, limits: Limits) -> None:
        for pace, per_second, burst in self._paces(chat_id, limits):
            await pace.wait(per_second, burst)

    def has_spare(self, chat_id: int, limits: Limits) -> bool:
        return all(pace.has_spare(rate, max(burst, 2)) for pace, rate, burst in self._paces(chat_id, limits))

    def _paces(self, chat_id: int, limits: Limits) -> Iterator[tuple[Pace, float, int]]:
        if rate := limits.chat_sends_per_second:
            pace = self._chats.setdefault(chat_id, Pace())
            yield pace, rate if chat_id > 0 else min(rate, _GROUP_SENDS_PER_SECOND), _CHAT_BURST
        if rate := limits.sends_per_second:
            burst = max(int(rate // 10), 1)
            yield self._overall, rate - burst + 1, burst  # so that no second holds more than the rate
