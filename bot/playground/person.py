"""One person in one chat: all that they can do there, and all that they see."""

import re
import secrets
from typing import Any

from bot.playground.chats import Chat, Draft, File, Message, Tap
from bot.playground.limits import Json, utf16_length
from bot.playground.methods import Methods
from bot.playground.updates import Updates
from storage.clock import system_clock

_ENTITY = re.compile(r"(?<![\w/@])(?:(?P<bot_command>/\w{1,64}(?:@\w+)?)(?![\w/])|(?P<mention>@\w{4,32}))", re.ASCII)


class Person:
    def __init__(self, user: Json, chat: Chat, thread: int | None, methods: Methods, updates: Updates) -> None:
        self.user = user
        self.id: int = user["id"]
        self.chat = chat
        self.thread = thread
        self._methods = methods
        self._updates = updates

    @property
    def transcript(self) -> list[Message]:
        """Everyone's messages in this chat and topic, without the deleted ones."""
        return [each for each in self.chat.messages.values() if each.thread == self.thread and not each.deleted]

    @property
    def messages(self) -> list[Message]:
        """The bot's messages."""
        return [message for message in self.transcript if message.from_bot]

    @property
    def photos(self) -> list[Message]:
        """The bot's photos, one message each. Those of an album share their `album`."""
        return [message for message in self.messages if "photo" in message.payload]

    @property
    def drafts(self) -> list[Draft]:
        return [draft for draft in self.chat.drafts if draft.thread == self.thread]

    @property
    def actions(self) -> list[str]:
        return self.chat.actions

    @property
    def commands(self) -> list[Json]:
        return self._methods.menu(self.chat, self.id, self.user.get("language_code", ""))

    def send(self, text: str | None = None, *, reply_to: Message | None = None, **fields: Any) -> Message:
        """`fields` are added to the Bot API's Message, such as `location=` or `sender_chat=`."""
        payload = self.chat.new_payload(self.user, self.thread, reply_to) | _text_fields(text) | fields
        self.chat.started = True
        message = Message(payload, update=self._updates.push({"message": payload}))
        self.chat.messages[message.id] = message
        return message

    def send_file(
        self, kind: str, content: bytes, *, name: str = "file", mime_type: str | None = None, **fields: Any
    ) -> Message:
        """`kind` is the Message's field: document, photo, voice, audio, video, video_note, animation or sticker."""
        file = File(content, name)
        self._methods.files[file.id] = file
        details = {"mime_type": mime_type} if mime_type else {}
        message = self.send(**file.attached_as(kind, **details), **fields)
        message.file = file
        return message

    def share_contact(self, phone: str, *, user_id: int | None = 0) -> Message:
        """Their own contact, unless `user_id` is someone else's, or None for a number that is not on Telegram."""
        contact = {"phone_number": phone, "first_name": self.user["first_name"]}
        if user_id is not None:
            contact["user_id"] = user_id or self.id
        if self.chat.keyboard and self.chat.keyboard.get("one_time_keyboard"):
            self.chat.keyboard = None
        return self.send(contact=contact)

    def edit(self, message: Message, text: str) -> Json:
        kept = {key: value for key, value in message.payload.items() if key != "entities"}
        message.payload = kept | _text_fields(text) | {"edit_date": int(system_clock())}
        message.edits.append(text)
        return self._updates.push({"edited_message": message.payload})

    def tap(self, message: Message, label: str) -> Tap:
        """Taps the first button whose text contains `label`. A link button tells the bot nothing."""
        for button in message.buttons:
            if label in button["text"] and "callback_data" in button:
                return self.tap_data(message, button["callback_data"])
        raise LookupError(f"No button says {label!r} on {message!r}")

    def tap_data(self, message: Message, data: str) -> Tap:
        """As on Telegram, `data` need not belong to any button on the message."""
        query_id = str(secrets.randbits(62))
        query = {
            "id": query_id,
            "from": self.user,
            "message": message.payload,
            "chat_instance": str(self.chat.id),
            "data": data,
        }
        tap = self._methods.open_taps[query_id] = Tap(self._updates.push({"callback_query": query}))
        return tap

    def react(self, message: Message, emoji: str | None, *, was: str | None = None) -> Json:
        """None takes the reaction `was` back."""
        message.reaction = emoji
        old, new = ([{"type": "emoji", "emoji": one}] if one else [] for one in (was, emoji))
        change = {"chat": self.chat.payload, "message_id": message.id, "user": self.user, "date": int(system_clock())}
        return self._updates.push({"message_reaction": change | {"old_reaction": old, "new_reaction": new}})

    def stop_draft(self) -> Json:
        draft = self.chat.draft
        if draft is None or not draft.can_stop:
            raise LookupError("No draft with a stop button is on show.")
        self.chat.draft = None
        thread = {} if draft.thread is None else {"message_thread_id": draft.thread}
        stop = {"chat": self.chat.payload, "draft_id": draft.id, **thread}
        return self._updates.push({"stopped_message_generation": stop})

    def block(self) -> None:
        """In a group, this removes the bot."""
        self._set_blocked(True)

    def unblock(self) -> None:
        self._set_blocked(False)

    def _set_blocked(self, blocked: bool) -> None:
        self.chat.blocked = blocked
        member = {"user": self._methods.me, "status": "member"}
        kicked = member | {"status": "kicked", "until_date": 0}
        old, new = (member, kicked) if blocked else (kicked, member)
        change = {"chat": self.chat.payload, "from": self.user, "date": int(system_clock())}
        self._updates.push({"my_chat_member": change | {"old_chat_member": old, "new_chat_member": new}})


def _text_fields(text: str | None) -> Json:
    if text is None:
        return {}
    entities = [
        {"type": found.lastgroup, "offset": utf16_length(text[: found.start()]), "length": len(found[0])}
        for found in _ENTITY.finditer(text)
    ]
    return {"text": text, "entities": entities} if entities else {"text": text}
