"""The Retry button under a failed answer."""

from bot.chat.buttons import RetryButton
from bot.chat.incoming import Tap
from bot.conversation.model_step import RETRY
from bot.runtime.feature import Feature, OnTap
from bot.runtime.transactions import LockedConversation
from storage import conversations, inbox
from storage.conversations import Prompt


async def _retry(chat: LockedConversation, _tap: Tap, button: RetryButton) -> str:
    if chat.conversation.prompt != Prompt(RETRY, token=button.token):
        return chat.words("There is nothing to retry.")
    await conversations.save_prompt(chat.tx, chat.conversation, None)
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.RESUME)
    return chat.words("Trying again…")


FEATURE = Feature(handlers=[OnTap(RetryButton, _retry)])
