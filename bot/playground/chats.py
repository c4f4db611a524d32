"""What the server remembers: chats, their messages, taps and files."""

import asyncio
import itertools
import secrets
import time
from dataclasses import dataclass, field

from bot.playground.errors import bad_request
from bot.playground.limits import Json
from storage.clock import system_clock


@dataclass(frozen=True, slots=True)
class File:
    content: bytes = field(repr=False)
    name: str
    id: str = field(default_factory=lambda: secrets.token_hex(12))

    def payload(self) -> Json:
        return {"file_id": self.id, "file_unique_id": self.id[:12], "file_size": len(self.content)}

    def attached_as(self, kind: str, **details: object) -> Json:
        """The field of a message that carries this file."""
        size = {"width": 640, "height": 480}
        required: dict[str, Json] = {
            "document": {"file_name": self.name},
            "photo": size,
            "voice": {"duration": 1, "mime_type": "audio/ogg"},
            "audio": {"duration": 1, "file_name": self.name},
            "video": size | {"duration": 1},
            "animation": size | {"duration": 1},
            "video_note": {"length": 240, "duration": 1},
            "sticker": size | {"type": "regular", "is_animated": False, "is_video": False},
        }
        described = self.payload() | required[kind] | details
        return {kind: [described] if kind == "photo" else described}


@dataclass(slots=True, eq=False)
class Message:
    """A live view of one message: edits show in the same object."""

    payload: Json  # the Bot API's Message, as it stands now
    params: Json = field(default_factory=dict)  # the call with which the bot sent it
    file: File | None = None
    update: Json | None = None  # the update that carried a person's message
    edits: list[str] = field(default_factory=list)  # the text after each edit
    reaction: str | None = None
    deleted: bool = False
    at: float = field(default_factory=time.monotonic)

    @property
    def id(self) -> int:
        return int(self.payload["message_id"])

    @property
    def from_bot(self) -> bool:
        return self.update is None

    @property
    def thread(self) -> int | None:
        return self.payload.get("message_thread_id")

    @property
    def text(self) -> str:
        return str(self.payload.get("text") or self.payload.get("caption", ""))

    @property
    def entities(self) -> list[Json]:
        return list(self.payload.get("entities") or self.payload.get("caption_entities", ()))

    @property
    def rows(self) -> list[list[Json]]:
        return list(self.payload.get("reply_markup", {}).get("inline_keyboard", ()))

    @property
    def buttons(self) -> list[Json]:
        """The inline buttons in reading order, each with its `text`, `style`, and `callback_data` or `url`."""
        return [button for row in self.rows for button in row]

    @property
    def links(self) -> dict[str, str]:
        """The address of each link button, by its label."""
        return {button["text"]: button["url"] for button in self.buttons if "url" in button}

    @property
    def album(self) -> str | None:
        return self.payload.get("media_group_id")

    def __repr__(self) -> str:
        sender = "bot" if self.from_bot else self.payload["from"]["id"]
        buttons = "".join(f" [{button['text']}]" for button in self.buttons)
        return f"<#{self.id} {sender}: {self.text!r}{buttons}{' (deleted)' if self.deleted else ''}>"


@dataclass(frozen=True, slots=True)
class Draft:
    id: int
    text: str
    entities: list[Json]
    can_stop: bool
    thread: int | None
    at: float = field(default_factory=time.monotonic)


@dataclass(slots=True, eq=False)
class Tap:
    update: Json
    answer: str | None = None  # "" when the bot answered without a text
    alert: bool = False
    done: asyncio.Event = field(default_factory=asyncio.Event)

    async def answered(self, timeout: float = 20) -> str:
        async with asyncio.timeout(timeout):
            await self.done.wait()
        return self.answer or ""


class Chat:
    def __init__(self, payload: Json) -> None:
        self.payload = payload
        self.id: int = payload["id"]
        self.private = self.id > 0
        self.messages: dict[int, Message] = {}
        self.drafts: list[Draft] = []
        self.actions: list[str] = []
        self.keyboard: Json | None = None  # the reply keyboard on show
        self.draft: Draft | None = None  # the draft on show
        self.acting_since: float | None = None  # when the chat action on show began
        self.started = not self.private
        self.blocked = False
        self._ids = itertools.count(1)

    def new_payload(self, sender: Json, thread: int | None, reply_to: Message | None) -> Json:
        payload = {"message_id": next(self._ids), "date": int(system_clock()), "chat": self.payload, "from": sender}
        if thread is not None:
            payload |= {"message_thread_id": thread, "is_topic_message": True}
        if reply_to is not None:
            payload["reply_to_message"] = {k: v for k, v in reply_to.payload.items() if k != "reply_to_message"}
        return payload

    def find(self, message_id: int | None, purpose: str) -> Message:
        message = self.messages.get(message_id or 0)
        if message is None or message.deleted:
            raise bad_request(f"message to {purpose} not found")
        return message
