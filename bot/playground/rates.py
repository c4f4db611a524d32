"""Telegram's flood control. A refused call uses up nothing."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from bot.playground.errors import ApiError

_DRAFT_WINDOWS = ((20, 5), (40, 30))  # calls per seconds, in one chat


@dataclass(slots=True)
class _Bucket:
    per_second: float
    burst: int
    full_at: float = -math.inf

    def wait(self, now: float) -> float:
        return self.full_at - now - (self.burst - 1) / self.per_second

    def take(self, now: float, count: int) -> None:
        self.full_at = max(self.full_at, now) + count / self.per_second


class Rates:
    def __init__(self, enforced: bool, clock: Callable[[], float] = time.monotonic) -> None:
        self.enforced = enforced
        self._clock = clock
        self._overall = _Bucket(30, burst=30)
        self._chats: dict[int, _Bucket] = {}
        self._drafts: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_DRAFT_WINDOWS[-1][0]))

    def count_send(self, chat_id: int, count: int = 1) -> None:
        """A message, an edit or the messages of an album. An album goes whole, and what follows waits for it."""
        if not self.enforced:
            return
        now = self._clock()
        chat = self._chats.setdefault(chat_id, _Bucket(1, burst=5) if chat_id > 0 else _Bucket(20 / 60, burst=20))
        _refuse_for(max(chat.wait(now), self._overall.wait(now)))
        chat.take(now, count)
        self._overall.take(now, count)

    def count_draft(self, chat_id: int) -> None:
        """A draft or a chat action."""
        if not self.enforced:
            return
        now, times = self._clock(), self._drafts[chat_id]
        waits = [times[-calls] + seconds - now for calls, seconds in _DRAFT_WINDOWS if len(times) >= calls]
        _refuse_for(max(waits, default=0))
        times.append(now)


def _refuse_for(seconds: float) -> None:
    if seconds > 0:
        whole = math.ceil(seconds)
        raise ApiError(429, f"Too Many Requests: retry after {whole}", retry_after=whole)
