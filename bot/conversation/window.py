"""The part of a history that is sent to the model, kept decoded between turns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from cachetools import LRUCache

from bot.conversation.messages import AssistantMessage, Message, ToolCall, ToolResult, UserMessage, message_from
from bot.conversation.tokens import estimate_tokens, tokens_of
from storage.conversations import Conversation
from storage.database import Row
from storage.json_text import load

_CACHE_BYTES = 24_000_000
_BYTES_PER_MESSAGE = 300


def told_by_program(name: str, call_id: str, content: str) -> list[Message]:
    """Data that no call asked for still travels in the tool role, where it cannot pass for an instruction."""
    return [AssistantMessage("", (ToolCall(call_id, name, "{}"),)), ToolResult(call_id, name, content)]


@dataclass(slots=True)
class Line:
    id: int
    turn_id: int
    tokens: int
    message: Message


@dataclass(slots=True, weakref_slot=True)
class Window:
    start: tuple[int, int]  # generation, history_after
    summary: str | None
    last_id: int
    tokens: int
    size: int = 1000
    lines: list[Line] = field(default_factory=list)

    @property
    def messages(self) -> list[Message]:
        messages = [line.message for line in self.lines]
        if self.summary:
            messages[:0] = told_by_program("earlier_conversation", "summary", self.summary)
        if not messages or not isinstance(messages[0], UserMessage):
            messages.insert(0, UserMessage("(The conversation goes on.)"))
        return messages

    @property
    def new_tokens(self) -> int:
        """What the model has not been sent before."""
        total = 0
        for line in reversed(self.lines):
            if isinstance(line.message, AssistantMessage) and line.message.origin:
                break
            total += line.tokens
        return total


class Windows:
    """The database is the truth: a cached window is only ever topped up from committed rows."""

    def __init__(self) -> None:
        self._cache: LRUCache[int, Window] = LRUCache(_CACHE_BYTES, getsizeof=lambda window: window.size)
        self._alive: WeakValueDictionary[int, Window] = WeakValueDictionary()  # the cached, and those of open turns

    def known(self, conversation: Conversation) -> Window:
        start = (conversation.generation, conversation.history_after)
        window = self._alive.get(conversation.id)
        if window and window.start == start and window.summary == conversation.summary:
            return window
        summary = conversation.summary
        return Window(start, summary, conversation.history_after, estimate_tokens(summary or ""))

    def top_up(self, conversation: Conversation, window: Window, rows: Sequence[Row]) -> None:
        for message_id, turn_id, role, body, _ in rows:
            message = message_from(role, load(body))
            line = Line(message_id, turn_id, tokens_of(message), message)
            window.lines.append(line)
            window.tokens += line.tokens
            window.size += len(body) + _BYTES_PER_MESSAGE
            window.last_id = message_id
        self.drop(conversation.id)
        self._alive[conversation.id] = window
        if window.size <= _CACHE_BYTES:
            self._cache[conversation.id] = window

    def drop(self, conversation_id: int) -> None:
        self._cache.pop(conversation_id, None)
        self._alive.pop(conversation_id, None)
