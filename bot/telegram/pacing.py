"""Keeps sends within Telegram's rates."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from datetime import timedelta

from cachetools import LRUCache
from telegram.error import RetryAfter

from bot.config.schema import Limits

Allowance = Sequence[tuple[int, float]]  # so many calls in so many seconds

_CHAT_BURST = 3
_GROUP_SENDS, _GROUP_SPARE = [(20, 61)], [(16, 61)]  # Telegram's minute, and a second for slow calls
_GROUP_RELAYS = [(3, 12.3)]  # 15 a minute, spread out: a flood neither silences the group nor uses up its minute
_MOST_COUNTED = 40


def backoff(failures: int) -> float:
    return float(min(0.1 * 2 ** min(failures, 6), 5))


def seconds_of(error: RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


class Pace:
    """Hands out moments to send at: a few at once, then evenly."""

    def __init__(self) -> None:
        self._free_at = 0.0
        self._queue = asyncio.Lock()

    def has_spare(self, per_second: float, burst: int) -> bool:
        """Whether a send now would still leave room for another."""
        return not self._queue.locked() and self._free_at - time.monotonic() <= (burst - 2) / per_second

    async def wait(self, per_second: float, burst: int) -> None:
        async with self._queue:  # moments booked ahead would all fall due together after a pause
            if (delay := self._free_at - (burst - 1) / per_second - time.monotonic()) > 0.001:
                await asyncio.sleep(delay)
            self._free_at = max(self._free_at, time.monotonic()) + 1 / per_second


class Tally:
    """A chat's latest calls, and any pause that Telegram has asked for. A wait that is cancelled uses up nothing."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=_MOST_COUNTED)
        self._paused_until = 0.0

    def pause(self, error: RetryAfter) -> None:
        self._paused_until = time.monotonic() + seconds_of(error)

    @property
    def is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def delay(self, allowance: Allowance) -> float:
        free_at = [self._times[-calls] + seconds for calls, seconds in allowance if len(self._times) >= calls]
        return max(free_at, default=0) - time.monotonic()

    async def wait(self, allowance: Allowance) -> None:
        while (delay := self.delay(allowance)) > 0:
            await asyncio.sleep(delay)
        self.count()

    def count(self) -> None:
        self._times.append(time.monotonic())


class Pacer:
    def __init__(self) -> None:
        self._overall = Pace()
        self._chats: LRUCache[int, Pace] = LRUCache(10_000)
        self._groups: LRUCache[int, Tally] = LRUCache(10_000)
        self._relays: LRUCache[int, Tally] = LRUCache(10_000)

    def take_relay(self, chat_id: int, limits: Limits) -> bool:
        """Whether a customer's message may go to the staff group now. If so, it is counted."""
        relays = self._relays.setdefault(chat_id, Tally())
        if (
            limits.chat_sends_per_second
            and max(relays.delay(_GROUP_RELAYS), self.group(chat_id).delay(_GROUP_SENDS)) > 0
        ):
            return False
        relays.count()
        return True

    def group(self, chat_id: int) -> Tally:
        return self._groups.setdefault(chat_id, Tally())

    async def wait(self, chat_id: int, limits: Limits) -> None:
        if chat_id < 0 and limits.chat_sends_per_second:
            await self.group(chat_id).wait(_GROUP_SENDS)
        for pace, per_second, burst in self._paces(chat_id, limits):
            await pace.wait(per_second, burst)

    def has_spare(self, chat_id: int, limits: Limits) -> bool:
        if self.group(chat_id).is_paused or self.group(chat_id).delay(_GROUP_SPARE) > 0:
            return False
        return all(pace.has_spare(rate, max(burst, 2)) for pace, rate, burst in self._paces(chat_id, limits))

    def _paces(self, chat_id: int, limits: Limits) -> Iterator[tuple[Pace, float, int]]:
        if rate := limits.chat_sends_per_second:
            yield self._chats.setdefault(chat_id, Pace()), rate, _CHAT_BURST
        if rate := limits.sends_per_second:
            burst = max(int(rate // 10), 1)
            yield self._overall, rate - burst + 1, burst  # so that no second holds more than the rate
