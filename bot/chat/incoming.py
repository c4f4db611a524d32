"""What people do in a chat, without Telegram's form."""

from dataclasses import dataclass

from bot.chat.outgoing import Address


@dataclass(frozen=True, slots=True)
class Author:
    id: int
    name: str
    language: str
    is_anonymous: bool = False  # an anonymous admin or a channel: the id is shared by many


@dataclass(frozen=True, slots=True)
class Contact:
    phone: str
    user_id: int | None


@dataclass(frozen=True, slots=True)
class Replied:
    message_id: int
    text: str  # the part that the user quoted, or all of it
    is_bots: bool


@dataclass(frozen=True, slots=True)
class Attachment:
    kind: str  # Telegram's name for it: voice, photo, document, sticker…
    file_id: str = ""
    name: str = ""
    mime_type: str = ""
    size: int = 0
    seconds: int = 0


@dataclass(frozen=True, slots=True)
class IncomingMessage:
    author: Author
    address: Address
    message_id: int
    sent_at: float
    text: str  # for a command, what follows its name
    command: str | None = None
    contact: Contact | None = None
    location: tuple[float, float] | None = None  # latitude, longitude
    attachment: Attachment | None = None
    replied: Replied | None = None
    stops_turn: int | None = None  # the turn whose stop button was pressed
    is_forwarded: bool = False
    is_edit: bool = False
    edited_at: float | None = None
    checksum: int | None = None  # of all that an edit can change
    more_within: float = 0  # seconds in which the rest of an album or a long paste may come


@dataclass(frozen=True, slots=True)
class Tap:
    author: Author
    address: Address
    data: str  # anyone can send any data
    message_id: int | None  # None when that message may be one without such a button
    query_id: str


@dataclass(frozen=True, slots=True)
class Reaction:
    """A 👎 was put on a message in a private chat, or taken off it."""

    author: Author
    address: Address
    message_id: int
    is_thumbs_down: bool


@dataclass(frozen=True, slots=True)
class ChatMigrated:
    """A group has become a supergroup."""

    author: Author
    old_id: int
    new_id: int


Incoming = IncomingMessage | Tap | Reaction | ChatMigrated
