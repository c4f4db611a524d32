"""Notices a server that drops the oldest messages without an error, as Ollama does, and measures its window.

A short token count is only a suspicion: tokenizers differ, and some servers leave cached tokens out. A probe settles
it. The probe is new text whose every word is at least one token, so only a server that dropped some can count fewer.
"""

import asyncio
import secrets
from dataclasses import dataclass

from cachetools import LRUCache

from bot.models.billing import estimate_input
from bot.models.history import images_in
from bot.models.messages import AssistantMessage, Message, UserMessage
from bot.models.protocol import Request
from bot.models.tokens import PER_IMAGE, text_of

_SMALLEST_WINDOW = 1800  # Ollama's smallest default is 2,048; a lower count is not a window
_FULL, _ROOM = 0.9, 0.75  # shares of the window: past the first no answer fits, and a history is cut to the second
_LOWEST_RATIO, _HIGHEST_RATIO = 0.4, 2.5  # of a whole count to our estimate
_TOLERANCE, _TOLERANCE_TOKENS = 0.25, 16
_PROBE_WORDS = (" information", " government", " development", " international")  # one token each, in usual tokenizers


@dataclass(frozen=True, slots=True)
class Forecast:
    """What a server should count for one request."""

    estimate: int  # ours, without images
    expected: float  # in the server's tokens
    least: float  # a count below this is short
    key: int | None = None  # under which its count is kept; None for a request with images
    previous: int = 0  # the count of the conversation's request before this one


class ContextGauge:
    def __init__(self) -> None:
        self.window: int | None = None  # in the server's tokens; known only for a server that drops messages
        self.probing = asyncio.Lock()
        self._fits = _SMALLEST_WINDOW  # the largest size that is known to arrive whole
        self._ratio = 1.0
        self._counts: LRUCache[int, tuple[int, int]] = LRUCache(10_000)  # a request → (estimate, count)

    def forecast(self, request: Request) -> Forecast:
        """The conversation's previous count is the best guide: only the growth since then has to be estimated."""
        history, images = request.history, len(images_in(request.history))
        estimate = estimate_input(request) - images * PER_IMAGE
        key = None if images else _key(request, len(history))
        replies = (at for at in range(len(history) - 1, 0, -1) if _is_from_a_model(history[at]))
        before, count = self._counts.get(_key(request, next(replies, 0)), (0, 0))
        if 0 < before <= estimate:
            growth, ratio = estimate - before, count / before
            least = count + growth * min(ratio, 1) * (1 - _TOLERANCE) - _TOLERANCE_TOKENS
            return Forecast(estimate, count + growth * ratio, least, key, previous=count)
        # The ratio may come from a conversation in another language, so a high one proves nothing about this one.
        expected = estimate * min(self._ratio, 1)
        return Forecast(estimate, expected, expected * (1 - _TOLERANCE / 2), key)

    def is_too_long(self, forecast: Forecast) -> bool:
        return self.window is not None and forecast.expected > self.window * _FULL

    def was_cut(self, forecast: Forecast, count: int) -> bool:
        """Always False until the window is known."""
        if self.window is None or count >= forecast.least:
            return False
        # A count that falls needs less proof: text such as long numbers can be far larger than forecast.
        return forecast.expected > self.window * (0.5 if count < forecast.previous else _FULL)

    def room(self) -> int:
        """How much to send, by our estimate."""
        assert self.window
        return int(self.window * _ROOM / max(self._ratio, 1))

    def needs_probe(self, forecast: Forecast, count: int) -> bool:
        is_plausible = forecast.estimate * _HIGHEST_RATIO > count
        return self.window is None and is_plausible and count < forecast.least and forecast.expected > self._fits

    def note_probe(self, words: int, count: int) -> None:
        """`count` is 0 when the server refused the probe, or failed."""
        if _SMALLEST_WINDOW <= count < words:
            self.window = count
        else:
            self._fits = max(self._fits, words)

    def note_count(self, forecast: Forecast, count: int) -> None:
        self._fits = max(self._fits, count)
        if forecast.key is not None and _LOWEST_RATIO <= (ratio := count / forecast.estimate) <= _HIGHEST_RATIO:
            self._counts[forecast.key] = forecast.estimate, count
            if forecast.estimate > _SMALLEST_WINDOW / 4:  # in less, the chat template's own tokens weigh too much
                self._ratio = ratio


def _is_from_a_model(message: Message) -> bool:
    return isinstance(message, AssistantMessage) and bool(message.origin)


def _key(request: Request, length: int) -> int:
    """A cache key for the earlier request that held the first `length` messages of this one."""
    ends = [text_of(request.history[at]) for at in (0, length - 1)] if length else []
    return hash((request.instructions, len(request.tools), length, *ends))


def probe(words: int) -> Request:
    """Servers drop whole messages. Each is small relative to those after it, so the count ends near the window."""
    history: list[Message] = []
    total = 0
    while total < words:
        repeats = max(total // 25, 40) // len(_PROBE_WORDS)
        history += [UserMessage("".join(_PROBE_WORDS * repeats).strip()), AssistantMessage("OK")]
        total += repeats * len(_PROBE_WORDS)
    # The random start keeps every cache out of the count.
    return Request(f"{secrets.token_hex(4)} Answer OK.", (), history[-2::-1])
