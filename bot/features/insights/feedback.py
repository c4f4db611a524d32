"""A thumbs-down: Telegram's own reaction, a 👎 sent alone, or /unhelpful. None reaches the model or touches a card."""

import re
from datetime import UTC, datetime
from typing import Any

from bot.chat.incoming import IncomingMessage
from bot.conversation.reception import is_within_rate
from bot.runtime.events import Reacted
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import findings
from storage.database import Queries, Transaction
from storage.findings import Finding, Kind

_ONLY_THUMBS_DOWN = re.compile("(?:👎[\U0001f3fb-\U0001f3ff\ufe0f]*\\s*)+")  # in any skin tone


async def command(chat: LockedConversation, message: IncomingMessage) -> None:
    if not (turn_id := await _turn_meant(chat, message)):
        await chat.say("There is no answer to mark yet.")
        return
    await _record(chat, turn_id, message.text)
    await chat.say("Thank you. I have noted that this answer did not help.")


async def take_lone_thumb(chat: LockedConversation, message: IncomingMessage) -> bool:
    if not _ONLY_THUMBS_DOWN.fullmatch(message.text) or message.attachment or message.is_forwarded or message.is_edit:
        return False
    if not (turn_id := await _turn_meant(chat, message)):
        return False
    if await is_within_rate(chat, message):
        await _record(chat, turn_id)
        await chat.say("Thank you. I have noted that this answer did not help.")
    return True


async def on_reaction(_services: Services, tx: Transaction, reacted: Reacted) -> None:
    """It gets no reply. Taking the reaction back takes the thumbs-down back, but not a comment."""
    chat, reaction = reacted.chat, reacted.reaction
    if (turn_id := await findings.turn_of_message(tx, chat.person.id, reaction.message_id)) is None:
        return
    comment = await findings.take_thumbs_down(tx, chat.person.id, turn_id)
    if reaction.is_thumbs_down or comment:
        await _record(chat, turn_id, comment)


async def _turn_meant(chat: LockedConversation, message: IncomingMessage) -> int:
    """That of the answer which the message replies to, or else the last."""
    replied, turn_id = message.replied, None
    if replied and replied.is_bots and chat.address.is_private:
        turn_id = await findings.turn_of_message(chat.tx, chat.person.id, replied.message_id)
    return turn_id or await findings.last_turn(chat.tx, chat.conversation.id)


async def _record(chat: LockedConversation, turn_id: int, comment: str = "") -> None:
    """A turn has one at most, however often it is given."""
    earlier = await findings.take_thumbs_down(chat.tx, chat.person.id, turn_id)
    await findings.add(chat.tx, Finding(Kind.THUMBS_DOWN, chat.person.id, turn_id, text=comment or earlier))


async def export(db: Queries, user_id: int) -> dict[str, Any]:
    given = [
        {"at": datetime.fromtimestamp(row["at"], UTC).isoformat(timespec="seconds"), "comment": row["text"]}
        for row in await findings.thumbs_down_of(db, user_id)
    ]
    return {"thumbs_down": given} if given else {}
