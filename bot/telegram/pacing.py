"""Keeps sends within Telegram's rates."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Sequence
from datetime import timedelta

from cachetools import LRUCache
from telegram.error import RetryAfter

from bot.config.schema import Limits
from storage.outbox import Priority

RateLimit = Sequence[tuple[int, float]]  # so many calls in so many seconds

_CHAT_BURST = 3
_GROUP_SENDS, _GROUP_SPARE = [(20, 61)], [(16, 61)]  # Telegram's minute, and a second for slow calls
_GROUP_RELAYS = [(3, 12.3)]  # customers' messages: 15 a minute, spread out, which leaves room for others
_MOST_COUNTED = 40
_SOON = 0.001  # seconds that are not worth a wait
_SENDS_FOR_EACH_BULK = 9  # the most that go ahead of a bulk message whose turn is next
_BULK_IN_FLIGHT = 8  # sent, and not yet deleted from the outbox: a kill repeats at most these
_LONGEST_BULK_PAUSE = 5  # seconds; the 429 may be about one chat, which waits out all of it
_LONGEST_BULK_GAP, _BULK_RECOVERY = 0.5, 0.99  # seconds between bulk sends after 429s, and its shrinking at each


def backoff(failures: int) -> float:
    return float(min(0.1 * 2 ** min(failures, 6), 5))


def seconds_of(error: RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


class LeakyBucket:
    """Lets a short burst of sends through at once, then spaces them evenly."""

    def __init__(self) -> None:
        self._free_at = 0.0

    def delay(self, per_second: float, burst: int) -> float:
        return self._free_at - (burst - 1) / per_second - time.monotonic() if per_second else 0

    def count(self, per_second: float) -> None:
        if per_second:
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


class SendQueue:
    """Shares the rate for all chats: by priority, and then in order of arrival. Bulk always keeps a small share."""

    def __init__(self) -> None:
        self._bucket, self._rate = LeakyBucket(), 0.0
        self._priorities: dict[int, Priority] = {}  # by chat
        self._waiting: dict[asyncio.Future[None], int] = {}  # with their chats
        self._timer: asyncio.TimerHandle | None = None
        self._bulk_in_flight: set[int] = set()
        self._bulk_passed_over = 0
        self._bulk_free_at = self._bulk_paused_until = self._bulk_gap = 0.0

    def set_priority(self, chat_id: int, priority: Priority) -> None:
        self._priorities[chat_id] = priority

    def promote(self, chat_id: int) -> None:
        """Someone now waits for a message behind the one that this chat is about to send."""
        if self._priority(chat_id) > Priority.ANSWER:
            self._priorities[chat_id] = Priority.ANSWER
            self._serve()

    def release(self, chat_id: int) -> None:
        """The chat's last send is no longer in flight."""
        if chat_id in self._bulk_in_flight:
            self._bulk_in_flight.remove(chat_id)
            self._serve()

    def forget(self, chat_id: int) -> None:
        self._priorities.pop(chat_id, None)
        self.release(chat_id)

    def slow_bulk(self, seconds: float) -> None:
        """After a 429, bulk pauses, goes on at half its speed, and regains the rest little by little."""
        now = time.monotonic()
        if now >= self._bulk_paused_until:  # sends that were in flight together count once
            self._bulk_gap = min(2 * max(self._bulk_gap, 1 / (self._rate or 30)), _LONGEST_BULK_GAP)
        self._bulk_paused_until = max(self._bulk_paused_until, now + min(seconds, _LONGEST_BULK_PAUSE))

    def count_more(self, sends: int) -> None:
        for _ in range(sends):
            self._bucket.count(self._rate)

    def waiting_bulk(self) -> list[int]:
        return [chat_id for chat_id in self._waiting.values() if self._is_bulk(chat_id)]

    def has_only_bulk(self) -> bool:
        return all(map(self._is_bulk, self._waiting.values()))

    async def wait(self, chat_id: int, per_second: float) -> None:
        self._rate = per_second
        if not per_second and not self._is_bulk(chat_id):
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting[turn] = chat_id
        try:
            self._serve()
            await turn
        finally:
            self._waiting.pop(turn, None)

    def _priority(self, chat_id: int) -> Priority:
        return self._priorities.get(chat_id, Priority.ANSWER)

    def _is_bulk(self, chat_id: int) -> bool:
        return self._priorities.get(chat_id) is Priority.BULK

    def _serve(self) -> None:
        if self._timer:
            self._timer.cancel()
        burst = max(int(self._rate // 15), 1)
        rate = self._rate and self._rate - burst + 1  # so that no second holds more than the rate
        while self._waiting:
            delay = self._bucket.delay(rate, burst)
            if delay <= _SOON and (turn := self._take_next()):
                if not turn.cancelled():
                    self._bucket.count(rate)
                    turn.set_result(None)
                continue
            if (delay := delay if delay > _SOON else self._bulk_delay()) < math.inf:
                self._timer = asyncio.get_running_loop().call_later(delay, self._serve)
            return

    def _bulk_delay(self) -> float:
        if len(self._bulk_in_flight) >= _BULK_IN_FLIGHT:
            return math.inf
        return max(self._bulk_free_at, self._bulk_paused_until) - time.monotonic()

    def _take_next(self) -> asyncio.Future[None] | None:
        waiting = self._waiting
        turn = min(waiting, key=lambda one: self._priority(waiting[one]))
        bulk = next((one for one in waiting if self._is_bulk(waiting[one])), None)
        if bulk and self._bulk_delay() <= _SOON and (bulk is turn or self._bulk_passed_over >= _SENDS_FOR_EACH_BULK):
            self._bulk_in_flight.add(waiting.pop(bulk))
            self._bulk_passed_over, self._bulk_free_at = 0, time.monotonic() + self._bulk_gap
            self._bulk_gap *= _BULK_RECOVERY
            return bulk
        if bulk is turn:
            return None
        self._bulk_passed_over += bulk is not None
        del waiting[turn]
        return turn


class Pacer:
    def __init__(self) -> None:
        self.queue = SendQueue()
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
        """For the chat's own rate, and then for its turn among all chats."""
        rate, bucket = limits.chat_sends_per_second, self._chats.setdefault(chat_id, LeakyBucket())
        group = self.group(chat_id) if chat_id < 0 and rate else None
        self.queue.release(chat_id)
        while (delay := max(bucket.delay(rate, _CHAT_BURST), group.delay(_GROUP_SENDS) if group else 0)) > _SOON:
            await asyncio.sleep(delay)
        await self.queue.wait(chat_id, limits.sends_per_second)
        bucket.count(rate)
        if group:
            group.count()

    def count_more(self, chat_id: int, sends: int) -> None:
        """Telegram counts each photo of an album as a message.

        A chat's own rate allows short bursts, so the answer that follows an album does not wait a second for each.
        """
        self.queue.count_more(sends)
        for _ in range(sends if chat_id < 0 else 0):
            self.group(chat_id).count()

    async def wait_out(self, chat_id: int, error: RetryAfter) -> None:
        if chat_id > 0:  # a group's 429 is most likely about that group's own limit
            self.queue.slow_bulk(seconds_of(error))
        self.queue.release(chat_id)
        await asyncio.sleep(seconds_of(error))

    def has_spare(self, chat_id: int, limits: Limits) -> bool:
        """Whether a send now would hold up no answer, in this chat or another."""
        group, bucket = self.group(chat_id), self._chats.setdefault(chat_id, LeakyBucket())
        if group.is_paused or group.delay(_GROUP_SPARE) > 0:
            return False
        return bucket.delay(limits.chat_sends_per_second, _CHAT_BURST - 1) <= 0 and self.queue.has_only_bulk()
