"""The turn in progress. It is stored with its conversation, so waiting for a tap holds no task."""

from dataclasses import dataclass, field
from typing import Any

from bot.models.messages import AssistantMessage, reply_from


@dataclass(slots=True)
class Slot:
    """One call of the open reply. It has its result, or waits for a card or for the user's identity."""

    content: str | None = None
    is_error: bool = False
    needs: str | None = None
    is_write: bool = False
    audiences: str = "[]"  # encoded


@dataclass(slots=True)
class Source:
    """One entry of the line under an answer."""

    title: str
    outcome: str  # ok, error, or the state of a confirmation
    heading: str = ""
    raw_result: str | None = None  # only where this reader may see it
    credit: tuple[str, str] | None = None
    audiences: str = "[]"  # encoded
    is_partial: bool = False


@dataclass(slots=True)
class Turn:
    id: int
    rounds: int = 0
    sources: list[Source] = field(default_factory=list)
    reply: AssistantMessage | None = None  # kept out of the history until every call has its result
    slots: list[Slot] = field(default_factory=list)
    context_tokens: int | None = None  # lowered when the provider says that the history is too long
    ends_quietly: bool = False  # set by a tool after which the model must say nothing
    has_checked_account: bool = False

    def call_key(self, index: int) -> str:
        return f"{self.id}.{self.rounds}.{index}"

    @classmethod
    def load(cls, stored: dict[str, Any]) -> "Turn":
        reply = reply_from(stored["reply"]) if stored["reply"] else None
        sources, slots = [Source(**one) for one in stored["sources"]], [Slot(**one) for one in stored["slots"]]
        parsed: dict[str, Any] = {"reply": reply, "sources": sources, "slots": slots}
        return cls(**stored | parsed)
