"""The part of a history that is sent to the model, kept decoded between turns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from cachetools import TTLCache

from bot.grounding.ledger import SUMMARY
from bot.models.messages import AssistantMessage, Message, ToolCall, ToolResult, UserMessage, load_message
from bot.models.tokens import estimate_tokens, tokens_of
from bot.runtime import access
from bot.runtime.access import ANYONE, Audiences
from storage.conversations import Conversation
from storage.database import Row

_CACHE_BYTES, _CACHE_SECONDS = 64_000_000, 600  # so the cache holds only those who are chatting now
_BYTES_PER_MESSAGE = 300
GOING_ON = UserMessage("(The conversation goes on.)")  # a request must start with a user message
_WITHDRAWN = "[Removed: the user no longer has access to what this held.]"
_OLD_PICTURE = "[This picture is not shown to you, to save room. If you need it, ask the user to send it again.]"


def told_by_program(name: str, call_id: str, content: str) -> tuple[AssistantMessage, ToolResult]:
    """Data that no call asked for still travels in the tool role, where it cannot pass for an instruction."""
    return AssistantMessage("", (ToolCall(call_id, name, "{}"),)), ToolResult(call_id, name, content)


@dataclass(slots=True)
class Line:
    id: int
    turn_id: int
    tokens: int
    message: Message
    audiences: Audiences = ANYONE


@dataclass(slots=True, weakref_slot=True)
class Window:
    start: tuple[object, ...]  # all that decides how the rows are read
    summary: str | None
    last_id: int
    tokens: int
    size: int = 1000
    lines: list[Line] = field(default_factory=list)
    summary_audiences: Audiences = ANYONE
    speaker: str = ""  # as the model was last told

    @property
    def messages(self) -> list[Message]:
        return self._opening() + [line.message for line in self.lines]

    @property
    def tokens_of_messages(self) -> int:
        """Without counting the lines again."""
        return self.tokens - estimate_tokens(self.summary or "") + sum(map(tokens_of, self._opening()))

    def _opening(self) -> list[Message]:
        """The summary, and a user message wherever the history would not start with one."""
        summary = told_by_program(SUMMARY, "summary", self.summary) if self.summary else ()
        if summary or not self.lines or not isinstance(self.lines[0].message, UserMessage):
            return [GOING_ON, *summary]
        return []


def _with_picture(message: UserMessage, url: str | None) -> UserMessage:
    return replace(message, images=(url,)) if url else replace(message, text=f"{message.text}\n{_OLD_PICTURE}")


def _emptied(message: Message) -> Message:
    """Keeps its place, so that every call still has its result."""
    if isinstance(message, UserMessage):
        return replace(message, text=message.own_words)
    if isinstance(message, ToolResult):
        return replace(message, content=_WITHDRAWN)
    calls = tuple(replace(call, arguments="{}") for call in message.calls)
    # No provider may take it for its own, since its reasoning and signatures are gone.
    return AssistantMessage("" if calls else _WITHDRAWN, calls, message.origin and "withdrawn")


class Windows:
    """The database is the truth: a cached window is only ever topped up from committed rows."""

    def __init__(self) -> None:
        self._cache: TTLCache[int, Window] = TTLCache(_CACHE_BYTES, _CACHE_SECONDS, getsizeof=lambda one: one.size)
        self._alive: WeakValueDictionary[int, Window] = WeakValueDictionary()  # the cached, and those of open turns

    def known(self, conversation: Conversation) -> Window:
        after, summary = conversation.history_after, conversation.summary
        start = (conversation.generation, after, summary, conversation.withdrawn, conversation.pictures_after)
        window = self._alive.get(conversation.id)
        if window and window.start == start:
            return window
        audiences = access.decode(conversation.summary_audiences) if summary else ANYONE
        if audiences & access.decode(conversation.withdrawn):
            summary, audiences = _WITHDRAWN, ANYONE
        return Window(start, summary, after, estimate_tokens(summary or ""), summary_audiences=audiences)

    def top_up(self, conversation: Conversation, window: Window, rows: Sequence[Row]) -> None:
        withdrawn = access.decode(conversation.withdrawn)
        for message_id, turn_id, role, body, stored_audiences, picture_id, picture in rows:
            message, audiences = load_message(role, body), access.inherited(access.decode(stored_audiences))
            if picture_id and isinstance(message, UserMessage):
                message = _with_picture(message, picture)
            if isinstance(message, UserMessage) and message.speaker:  # said again only when it changes
                is_new, window.speaker = message.speaker != window.speaker, message.speaker
                message = message if is_new else replace(message, speaker="")
            if audiences & withdrawn:
                message, audiences = _emptied(message), ANYONE
            line = Line(message_id, turn_id, tokens_of(message), message, audiences)
            window.lines.append(line)
            window.tokens += line.tokens
            window.size += len(body) + len(picture or "") + _BYTES_PER_MESSAGE
            window.last_id = message_id
        self.drop(conversation.id)
        self._alive[conversation.id] = window
        if window.size <= _CACHE_BYTES:
            self._cache[conversation.id] = window

    def drop(self, conversation_id: int) -> None:
        self._cache.pop(conversation_id, None)
        self._alive.pop(conversation_id, None)
