"""When a card has said it all, the model may say nothing more. That spares the person a message."""

from collections.abc import Sequence
from itertools import takewhile

from bot.models.messages import Message, ToolResult

SIGN = "✓"  # many models cannot be brought to write nothing at all
_NOTHING = frozenset(f"{SIGN}✔✅\ufe0f.\"' \n")


def is_allowed(history: Sequence[Message]) -> bool:
    """Whether each of the latest results is that of a card, which the person can see."""
    latest = takewhile(lambda message: isinstance(message, ToolResult), reversed(history))
    cards = [isinstance(message, ToolResult) and message.card for message in latest]
    return bool(cards) and all(cards)


def is_kept(text: str) -> bool:
    return _NOTHING.issuperset(text)
