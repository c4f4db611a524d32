"""What each button carries. Anyone can send any data, so it names a thing and a choice, and proves nothing.

Buttons stay in chats for years: change no prefix, and no order of fields.
"""

from dataclasses import astuple, dataclass, fields
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from storage.json_text import as_record

Id = Annotated[int, Field(ge=0, lt=10**17)]
Token = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]


class Decision(StrEnum):
    CONFIRM = "y"
    DECLINE = "n"
    EDIT = "e"
    APPROVE = "a"
    REJECT = "r"
    REJECT_WITH_REASON = "w"
    WAS_DONE = "d"
    WAS_NOT_DONE = "x"
    READ_AGAIN = "l"
    ONE_BY_ONE = "o"


@dataclass(frozen=True, slots=True)
class CardButton:
    card_id: Token  # or the id of one write on it
    decision: Decision
    argument: Id | None = None  # which value to edit, or with which write a page of buttons starts
    choice: Id | None = None  # which of the offered values it gets


@dataclass(frozen=True, slots=True)
class HeldReadButton:
    answer: Literal["y", "n"]
    token: Token


@dataclass(frozen=True, slots=True)
class RetryButton:
    token: Token


@dataclass(frozen=True, slots=True)
class ForgetButton:
    answer: Literal["y", "n"]
    token: Token


@dataclass(frozen=True, slots=True)
class CancelReminderButton:
    id: Id


@dataclass(frozen=True, slots=True)
class CancelWatchButton:
    id: Id


@dataclass(frozen=True, slots=True)
class TimezoneButton:
    zone: str


@dataclass(frozen=True, slots=True)
class EndHandoffButton:
    user_id: Id
    handoff_id: Id


@dataclass(frozen=True, slots=True)
class OfferButton:
    token: Token  # names the offers under one message
    index: Id


@dataclass(frozen=True, slots=True)
class MuteButton:
    answer: Literal["y", "n"]  # mute, or unmute
    kind: Token  # of message


@dataclass(frozen=True, slots=True)
class StarterButton:
    token: Token  # from the starter's text, so that it outlives an edit of the others


ButtonData = (
    CardButton
    | HeldReadButton
    | RetryButton
    | ForgetButton
    | CancelReminderButton
    | CancelWatchButton
    | TimezoneButton
    | EndHandoffButton
    | OfferButton
    | MuteButton
    | StarterButton
)
_BY_PREFIX: dict[str, type[ButtonData]] = {
    "c": CardButton,
    "read": HeldReadButton,
    "retry": RetryButton,
    "forget": ForgetButton,
    "reminder": CancelReminderButton,
    "watch": CancelWatchButton,
    "timezone": TimezoneButton,
    "handoff": EndHandoffButton,
    "offer": OfferButton,
    "mute": MuteButton,
    "ask": StarterButton,
}
_PREFIXES = {kind: prefix for prefix, kind in _BY_PREFIX.items()}


def pack(data: ButtonData) -> str:
    return ":".join([_PREFIXES[type(data)], *(str(value) for value in astuple(data) if value is not None)])


def parse(text: str) -> ButtonData | None:
    """None for what no button carries."""
    prefix, *values = text.split(":")
    if not (kind := _BY_PREFIX.get(prefix)) or len(values) > len(fields(kind)):
        return None
    try:
        return as_record(kind, {field.name: value for field, value in zip(fields(kind), values, strict=False)})
    except ValueError:
        return None
