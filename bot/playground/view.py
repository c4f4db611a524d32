"""What the page shows of a chat, as plain JSON. The page puts all of it in as text."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.playground.chats import Message
from bot.playground.limits import Json
from bot.playground.person import Person

_SHOWN_MESSAGES = 200
_DRAFT_SECONDS = 30
_ACTION_SECONDS = 5


@dataclass(frozen=True)
class Persona:
    """Someone whom the user of the page can chat as."""

    id: int
    name: str
    about: str
    phrases: Sequence[str] = ()
    translated: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the phrases of other languages


@dataclass(frozen=True)
class Notice:
    """Says what is real in this playground, and what is not."""

    label: str
    detail: str
    warning: bool = False


@dataclass(frozen=True)
class Loading:
    """What the bot waits for before it starts."""

    label: str
    part: float | None = None  # how much is done, up to 1, where that is known


@dataclass(frozen=True)
class Sample:
    """An event or a notice that the page can fire."""

    kind: str
    name: str


def chat_view(person: Person, phrases: Sequence[str]) -> Json:
    chat, now = person.chat, time.monotonic()
    draft = chat.draft if chat.draft and now - chat.draft.at < _DRAFT_SECONDS else None
    keys = [key for row in (chat.keyboard or {}).get("keyboard", ()) for key in row]
    return {
        "messages": [_message_view(message) for message in person.transcript[-_SHOWN_MESSAGES:]],
        "draft": draft and {"text": draft.text, "entities": draft.entities, "can_stop": draft.can_stop},
        "typing": chat.acting_since is not None and now - chat.acting_since < _ACTION_SECONDS,
        "keyboard": [key if isinstance(key, dict) else {"text": key} for key in keys],
        "commands": person.commands,
        "phrases": phrases,
    }


def _message_view(message: Message) -> Json:
    payload, file = message.payload, message.file
    return {
        "id": message.id,
        "from_bot": message.from_bot,
        "date": payload["date"],
        "edited": bool(message.edits),
        "text": message.text,
        "entities": message.entities,
        "rows": message.rows,
        "reaction": message.reaction,
        "album": message.album,
        "quoted": payload.get("reply_to_message", {}).get("text"),
        "phone": payload.get("contact", {}).get("phone_number"),
        "file": file and {"id": file.id, "name": file.name, "bytes": len(file.content), "photo": "photo" in payload},
    }
