"""From Telegram's updates to what the conversation understands."""

import re
import zlib
from dataclasses import dataclass
from typing import Any

from bot.chat.incoming import (
    Attachment,
    Author,
    ChatMigrated,
    Contact,
    Incoming,
    IncomingMessage,
    Reaction,
    Replied,
    Tap,
)
from bot.chat.outgoing import Address
from bot.telegram.message_text import entities_of, has_media, quoted_text, text_of

ALLOWED_UPDATES = ["message", "edited_message", "callback_query", "stopped_message_generation", "message_reaction"]
_SHARED_USER_IDS = {1087968824, 136817688, 777000}  # anonymous admins, channels, a linked channel's posts
_COMMAND = re.compile(r"/([A-Za-z0-9_]{1,32})(?:@(\w+))?(?:\s+|$)")
_ATTACHED = (
    *("photo", "voice", "audio", "video", "video_note", "sticker", "animation", "document"),
    *("poll", "dice", "story", "game", "paid_media", "checklist", "rich_message"),
    *("live_photo", "invoice", "giveaway", "giveaway_winners"),
)
_CONTENT = {"text", "contact", "location", *_ATTACHED}  # as opposed to Telegram's own notes ("pinned a message")
_PHOTO_PIXELS = 1600
_NEAR_THE_LIMIT = 3500  # clients cut a long paste at a line break before 4,096
_PASTE_SECONDS, _ALBUM_SECONDS = 0.7, 1.5

Json = dict[str, Any]


@dataclass(frozen=True)
class Me:
    id: int
    username: str


@dataclass(frozen=True)
class Update:
    """Telegram sends an album or a long paste as a series of messages, of which only one names the bot."""

    id: int
    event: Incoming
    opens: tuple[str, ...] = ()  # this message names the bot, so the rest of these series is for the bot too
    only_in: str | None = None  # it does not address the bot, and counts only if this series is open


def read_update(update: Json, me: Me, now: float) -> Update | None:
    """None for what is not meant for the bot."""
    if not (event := _event(update, me, now)):
        return None
    number, message = update["update_id"], update.get("message") or update.get("edited_message") or {}
    if not isinstance(event, IncomingMessage) or event.address.is_private or event.command:
        return Update(number, event)
    # The parts of a paste have nothing in common but their time.
    parts = [message["media_group_id"]] if "media_group_id" in message else [event.sent_at, event.sent_at + 1]
    series = tuple(f"{event.address.chat_id}:{event.author.id}:{part}" for part in parts)
    if _addresses(message, event, me):
        return Update(number, event, opens=series if event.more_within and not event.is_edit else ())
    return None if event.is_edit else Update(number, event, only_in=series[0])


def _event(update: Json, me: Me, now: float) -> Incoming | None:
    if query := update.get("callback_query"):
        return _tap(query)
    if reaction := update.get("message_reaction"):
        return _reaction(reaction)
    if stop := update.get("stopped_message_generation"):
        address = Address(stop["chat"]["id"], stop.get("message_thread_id", 0))  # a private chat is its user
        return IncomingMessage(_author(stop["chat"]), address, 0, now, "", "stop", stops_turn=int(stop["draft_id"]))
    message = update.get("message") or update.get("edited_message")
    if message and ("migrate_to_chat_id" in message or "migrate_from_chat_id" in message):
        here = message["chat"]["id"]
        old_id, new_id = message.get("migrate_from_chat_id", here), message.get("migrate_to_chat_id", here)
        return ChatMigrated(Author(0, "", ""), old_id, new_id)
    is_edit = "message" not in update
    if not message or "from" not in message or _CONTENT.isdisjoint(message):
        return None
    if is_edit and not text_of(message):  # a live location moving
        return None
    return _message(message, me, now, is_edit=is_edit)


def _mention(me: Me) -> re.Pattern[str]:
    # ASCII, because Chinese puts no space around a name.
    return re.compile(rf"(?<!\w)@{re.escape(me.username)}\b", re.IGNORECASE | re.ASCII)


def _addresses(message: Json, incoming: IncomingMessage, me: Me) -> bool:
    return bool(
        _mention(me).search(text_of(message))
        or any(entity.get("user", {}).get("id") == me.id for entity in entities_of(message))
        or (incoming.replied and incoming.replied.is_bots)
    )


def _author(user: Json, *, for_a_chat: bool = False) -> Author:
    name = " ".join(filter(None, (user.get("first_name"), user.get("last_name"))))
    if username := user.get("username"):
        name += f" (@{username})"
    return Author(user["id"], name, user.get("language_code") or "", for_a_chat or user["id"] in _SHARED_USER_IDS)


def _address(message: Json) -> Address:
    # Outside a forum, a mere reply also carries a thread id.
    return Address(message["chat"]["id"], message.get("message_thread_id", 0) if message.get("is_topic_message") else 0)


def _reaction(change: Json) -> Reaction | None:
    """Not in a group: the update does not say whose message it is about."""
    was, is_now = (any(one.get("emoji") == "👎" for one in change[key]) for key in ("old_reaction", "new_reaction"))
    if was == is_now or change["chat"]["type"] != "private" or "user" not in change:
        return None
    return Reaction(_author(change["user"]), Address(change["chat"]["id"]), change["message_id"], is_now)


def _tap(query: Json) -> Tap:
    message, data = query.get("message") or {}, query.get("data", "")
    buttons = [button for row in message.get("reply_markup", {}).get("inline_keyboard", ()) for button in row]
    is_its_own = any(button.get("callback_data") == data for button in buttons)
    address = _address(message) if message else Address(query["from"]["id"])
    # Telegram may send a message's id without its buttons. Forging that could only spoil one's own private chat.
    is_its_own |= bool(message) and not buttons and address.is_private
    return Tap(_author(query["from"]), address, data, message["message_id"] if is_its_own else None, query["id"])


def _message(message: Json, me: Me, now: float, *, is_edit: bool) -> IncomingMessage | None:
    address, text = _address(message), text_of(message)
    replied = _replied(message, me)
    is_long = len(message.get("text", "")) > _NEAR_THE_LIMIT
    more_within = _ALBUM_SECONDS if "media_group_id" in message else _PASTE_SECONDS * is_long
    # A forwarded or edited command is not the user's order to run it.
    command = None if is_edit or "forward_origin" in message or "text" not in message else _COMMAND.match(text)
    if command:
        if command[2] and command[2].lower() != me.username.lower():
            return None
        text = text[command.end() :].strip()
    elif not address.is_private:
        text = _mention(me).sub("", text).strip() or text
    contact = message.get("contact")
    return IncomingMessage(
        author=_author(message["from"], for_a_chat="sender_chat" in message),
        address=address,
        message_id=message["message_id"],
        sent_at=message.get("date") or now,
        text=text,
        command=command[1].lower() if command else None,
        contact=Contact(contact["phone_number"], contact.get("user_id")) if contact else None,
        location=(place["latitude"], place["longitude"]) if (place := message.get("location")) else None,
        attachment=_attachment(message),
        replied=replied,
        is_forwarded="forward_origin" in message,
        is_edit=is_edit,
        edited_at=message.get("edit_date"),
        checksum=_checksum(message),
        more_within=more_within,
    )


def _checksum(message: Json) -> int:
    """A file's `file_id` can differ from one update to the next; its `file_unique_id` cannot."""
    file: Any = next((message[kind] for kind in _ATTACHED if kind in message), {})
    unique_id = (file[-1] if isinstance(file, list) else file).get("file_unique_id", "")
    return zlib.crc32(f"{unique_id}:{text_of(message)}".encode(errors="replace"))


def _replied(message: Json, me: Me) -> Replied | None:
    original = message.get("reply_to_message") or {}
    text = quoted_text(message["quote"], original) if "quote" in message else text_of(original)
    # In a topic, every message is a "reply" to the one that opened it.
    if "forum_topic_created" in original:
        original = {}
    if not (original or text):
        return None
    return Replied(original.get("message_id", 0), text, original.get("from", {}).get("id") == me.id)


def _attachment(message: Json) -> Attachment | None:
    if not (kind := next((kind for kind in _ATTACHED if kind in message), None)):
        return None
    file = message[kind]
    if kind == "rich_message" and text_of(message) and not has_media(file):
        return None
    if kind == "photo":  # in rising sizes; models scale larger ones down anyway
        file = max(file[:1] + [size for size in file if size["width"] <= _PHOTO_PIXELS], key=lambda size: size["width"])
    file_id, name, mime_type = (file.get(key) or "" for key in ("file_id", "file_name", "mime_type"))
    return Attachment(kind, file_id, name, mime_type, int(file.get("file_size") or 0), int(file.get("duration") or 0))
