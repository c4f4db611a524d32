"""History in its one neutral form. Adapters translate it; nothing else knows a provider's format."""

from dataclasses import dataclass
from typing import Any, ClassVar

from storage.json_text import load_record

FORWARDED = "[forwarded; someone else wrote it]"
TAPPED = "[tapped a button]"  # in place of a message, in a turn that a tap on an offer began
_QUOTES_THE_BOT = "[in reply to your message: "


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str  # unique within its reply, and never empty
    name: str
    arguments: str  # as the model wrote them, so not always valid JSON


@dataclass(frozen=True, slots=True)
class UserMessage:
    role: ClassVar[str] = "user"
    text: str
    sent_at: str = ""  # the local time, kept here so that the system prompt never changes
    images: tuple[str, ...] = ()  # data: URLs
    speaker: str = ""  # their name and what is verified. Not in the system prompt either, which everyone shares

    @property
    def content(self) -> str:
        by = f"; by {self.speaker}" if self.speaker else ""
        return f"{self.text}\n\n[sent {self.sent_at}{by}]" if self.sent_at else self.text

    @property
    def own_words(self) -> str:
        """Without the bot's message that it replies to."""
        return self.text.partition("\n")[2] if self.text.startswith(_QUOTES_THE_BOT) else self.text


@dataclass(frozen=True, slots=True)
class AssistantMessage:
    role: ClassVar[str] = "assistant"
    text: str
    calls: tuple[ToolCall, ...] = ()
    origin: str = ""  # the provider and model that made it; empty when the program did
    opaque: Any = None  # JSON that only that origin may be given back: reasoning, signatures
    unchecked: tuple[str, ...] = ()  # the parts of an answer that had no source


@dataclass(frozen=True, slots=True)
class ToolResult:
    role: ClassVar[str] = "tool"
    call_id: str
    name: str
    content: str
    is_error: bool = False
    card: str = ""  # for a write: the state in which its card ended

    @property
    def was_confirmed(self) -> bool:
        return bool(self.card) and not self.is_error


Message = UserMessage | AssistantMessage | ToolResult
_BY_ROLE: dict[str, type[Message]] = {"user": UserMessage, "assistant": AssistantMessage, "tool": ToolResult}


def load_message(role: str, body: str) -> Message:
    return load_record(_BY_ROLE[role], body)
