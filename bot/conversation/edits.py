"""Tells a real edit from one that changes nothing, which Telegram sends after a reaction."""

import re

from bot.chat.incoming import IncomingMessage
from bot.runtime.transactions import LockedConversation
from storage import checksums

_EDITABLE_SECONDS = 2 * 86_400  # Telegram's limit
_NOTES = re.compile(r"\A(?:\[[^\n]*\]\n|\[\w+\] )*")  # such as "[forwarded] ", which the program puts before a text


async def is_new_or_changed(chat: LockedConversation, message: IncomingMessage) -> bool:
    """False for an edit that changes nothing. Keeps the message's checksum for the next time."""
    if message.checksum is None:
        return True
    is_same = message.is_edit and await _is_unchanged(chat, message)
    await checksums.save(chat.tx, message.address.chat_id, message.message_id, message.author.id, message.checksum)
    return not is_same


async def _is_unchanged(chat: LockedConversation, edit: IncomingMessage) -> bool:
    chat_id = edit.address.chat_id
    if (known := await checksums.read(chat.tx, chat_id, edit.message_id)) is not None:
        return known == edit.checksum
    if edit.edited_at is None or edit.edited_at - edit.sent_at > _EDITABLE_SECONDS:
        return True
    stored = await checksums.texts_without_one(chat.tx, chat.conversation.id, chat_id, edit.sent_at)
    return any(edit.text in (text, _NOTES.sub("", text)) for text in stored)
