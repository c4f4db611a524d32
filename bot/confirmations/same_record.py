"""Writes of one turn to the same record."""

from bot.confirmations.recheck import Rechecked
from bot.runtime.transactions import ConversationSnapshot


async def unchanged(snapshot: ConversationSnapshot, checked: Rechecked) -> list[str]:
    """The ids of the other waiting writes to this write's record that still find it as their cards show it."""
    return []
