"""Old pictures leave the request half at a time, so that a provider's cache stays useful between those steps."""

from bot.runtime.transactions import LockedConversation
from storage import conversations, pictures

_MOST_BYTES = 8_000_000  # as base64
_MOST_PICTURES = 20


async def drop_old_pictures(chat: LockedConversation) -> None:
    """The open turn's own pictures stay, as far as they fit."""
    conversation, open_turn = chat.conversation, chat.turn.id if chat.turn else None
    after = max(conversation.pictures_after, conversation.history_after)
    sent = await pictures.sizes_after(chat.tx, conversation.id, after)
    if len(sent) <= _MOST_PICTURES and sum(size for _, _, size in sent) <= _MOST_BYTES:
        return
    total = 0
    for count, (message_id, turn_id, size) in enumerate(sent, 1):
        total += size
        share = 1 if turn_id == open_turn else 0.5
        if total > _MOST_BYTES * share or count > _MOST_PICTURES * share:
            await conversations.save_pictures_after(chat.tx, conversation, message_id)
            return
