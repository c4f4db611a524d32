"""What the layers below tell the features, inside the transaction in which it happens."""

from dataclasses import dataclass

from bot.chat.incoming import Reaction
from bot.runtime.transactions import LockedConversation


@dataclass(frozen=True, slots=True)
class GroupMoved:
    """A group has become a supergroup."""

    old_id: int
    new_id: int


@dataclass(frozen=True, slots=True)
class Delivered:
    """Telegram has taken a card, or a message with a key."""

    key: str


@dataclass(frozen=True, slots=True)
class NotDelivered:
    """Telegram has refused it for good."""

    key: str
    chat_id: int


@dataclass(frozen=True, slots=True)
class Reacted:
    chat: LockedConversation
    reaction: Reaction


@dataclass(frozen=True, slots=True)
class DetailNeeded:
    """A call waits for the user's phone, email or time zone. Waking the conversation resumes it."""

    chat: LockedConversation
    detail: str
