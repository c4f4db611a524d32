"""Keeps sends within Telegram's rates."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from datetime import timedelta

from cachetools import LRUCache
from telegram.error import RetryAfter

from bot.config.schema import Limits

RateLimit = Sequence[tuple[int, float]]  # so many calls in so many seconds

_CHAT_BURST = 3
_GROUP_SENDS, _GROUP_SPARE = [(20, 61)], [(16, 61)]  # Telegram's minute, and a second for slow calls
_GROUP_RELAYS = [(3, 12.3)]  # customers' messages: 15 a minute, spread out, which leaves room for others
_MOST_COUNTED = 40


def backoff(failures: int) -> float:
    return float(min(0.1 * 2 ** min(failures, 6), 5))


def seconds_of(error: RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


class LeakyBucket:
    """Lets a short burst of sends through at once, then spaces them evenly."""

    def __init__(self) -> None:
        self._free_at = 0.0
        self._queue = asyncio.Lock()

    def has_spare(self, per_second: float, burst: int) -> bool:
        """Whether a send now would still leave room for another."""
        return not self._queue.locked() and self._free_at - time.monotonic() <= (burst - 2) / per_second

    async def wait(self, per_second: float, burst: int) -> None:
        async with self._queue:  # one at a time, or the waiting sends would all go at once after a stall
            if (delay := self._free_at - (burst - 1) / per_second - time.monotonic()) > 0.001:
                await asyncio.sleep(delay)
            self._free_at = max(self._free_at, time.monotonic()) + 1 / per_second


class CallLog:
    """A chat's latest calls, and any pause that Telegram has asked for. A cancelled wait is not counted."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=_MOST_COUNTED)
        self._paused_until = 0.0

    def pause(self, error: RetryAfter) -> None:
        self._paused_until = time.monotonic() + seconds_of(error)

    @property
    def is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def delay(self, rate_limit: RateLimit) -> float:
        free_at = [self._times[-calls] + seconds for calls, seconds in rate_limit if len(self._times) >= calls]
        return max(free_at, default=0) - time.monotonic()

    async def wait(self, rate_limit: RateLimit) -> None:
        while (delay := self.delay(rate_limit)) > 0:
            await asyncio.sleep(delay)
        self.count()

    def count(self) -> None:
        self._times.append(time.monotonic())


class Pacer:
    def __init__(self) -> None:
        self._overall = LeakyBucket()
        self._chats: LRUCache[int, LeakyBucket] = LRUCache(10_000)
        self._groups: LRUCache[int, CallLog] = LRUCache(10_000)
        self._relays: LRUCache[int, CallLog] = LRUCache(10_000)

    def take_relay(self, chat_id: int, limits: Limits) -> bool:
        """Whether a customer's message may go to the staff group now. If so, it is counted."""
        relays = self._relays.setdefault(chat_id, CallLog())
        delay = max(relays.delay(_GROUP_RELAYS), self.group(chat_id).delay(_GROUP_SENDS))
        if limits.chat_sends_per_second and delay > 0:
            return False
        relays.count()
        return True

    def group(self, chat_id: int) -> CallLog:
        return self._groups.setdefault(chat_id, CallLog())

    async def wait(self, chat_id: int, limits: Limits) -> None:
        if chat_id < 0 and limits.chat_sends_per_second:
            await self.group(chat_id).wait(_GROUP_SENDS)
        for bucket, per_second, burst in self._buckets(chat_id, limits):
            await bucket.wait(per_second, burst)

    def has_spare(self, chat_id: int, limits: Limits) -> bool:
        if self.group(chat_id).is_paused or self.group(chat_id).delay(_GROUP_SPARE) > 0:
            return False
        return all(bucket.has_spare(rate, max(burst, 2)) for bucket, rate, burst in self._buckets(chat_id, limits))

    def _buckets(self, chat_id: int, limits: Limits) -> Iterator[tuple[LeakyBucket, float, int]]:
        if rate := limits.chat_sends_per_second:
            yield self._chats.setdefault(chat_id, LeakyBucket()), rate, _CHAT_BURST
        if rate := limits.sends_per_second:
            burst = max(int(rate // 10), 1)
            yield self._overall, rate - burst + 1, burst  # so that no second holds more than the rate
