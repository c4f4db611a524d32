"""The turn in progress. It is stored with its conversation, so waiting for a tap holds no task."""

import logging
from dataclasses import dataclass, field

from bot.models.messages import AssistantMessage, ToolCall
from bot.runtime.queued import Tapped
from storage.confirmation_records import Doubt
from storage.json_text import load_record
from storage.offers import Offered

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Hold:
    """A read that would send something to a strange address waits for a tap."""

    token: str
    addresses: tuple[Doubt, ...]
    is_allowed: bool = False
    expires_at: float = 0


@dataclass(slots=True)
class Slot:
    """One call of the open reply. It has its result, or waits for a card or for the user's identity."""

    content: str | None = None
    is_error: bool = False
    needs: str | None = None
    is_write: bool = False
    audiences: str = "[]"  # encoded
    doubts: tuple[Doubt, ...] = ()  # for its card
    hold: Hold | None = None
    card: str = ""  # the state in which its card ended


@dataclass(slots=True)
class Source:
    """One entry of the line under an answer."""

    title: str
    outcome: str  # ok, empty, error, or the state of a confirmation
    heading: str = ""
    raw_result: str | None = None  # only where this reader may see it
    credit: tuple[str, str] | None = None
    audiences: str = "[]"  # encoded
    is_partial: bool = False
    is_read: bool = False
    offered: Offered | None = None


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
    is_scheduled: bool = False  # nobody is waiting for its answer
    sent_back: list[str] = field(default_factory=list)  # the tools, and the answer, that have had their second chance
    look_ups: list[ToolCall] = field(default_factory=list)  # reads that the program makes once the open reply is closed
    tap: Tapped | None = None  # set if the turn is a tap on an offer, which needs no model

    def call_key(self, index: int) -> str:
        return f"{self.id}.{self.rounds}.{index}"


def load_turn(stored: str | None) -> Turn | None:
    """A damaged turn is dropped, or its conversation could never be locked again."""
    try:
        return load_record(Turn, stored) if stored else None
    except ValueError:
        log.exception("an open turn cannot be read")
        return None
