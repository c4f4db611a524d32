"""What the conversation says, before it takes Telegram's form."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Address:
    chat_id: int
    thread_id: int = 0

    @property
    def is_private(self) -> bool:
        return self.chat_id > 0


@dataclass(frozen=True, slots=True)
class Span:
    """Literal text: never parsed as markup. `value` is text from a user, a model or a tool, and never a link."""

    text: str
    style: Literal["plain", "bold", "italic", "value"] = "plain"


@dataclass(frozen=True, slots=True)
class Button:
    label: str
    data: str
    style: Literal["success", "danger", "primary"] | None = None


@dataclass(frozen=True, slots=True)
class Evidence:
    heading: str  # the tool and its arguments
    result: str


@dataclass(frozen=True, slots=True)
class Answer:
    """The model's words, and under them the program's."""

    markdown: str
    footer: str  # the line of sources; never empty
    evidence: tuple[Evidence, ...] = ()
    credits: tuple[tuple[str, str], ...] = ()  # (name, URL)
