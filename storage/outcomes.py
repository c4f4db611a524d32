"""A declined card is stored as "cancelled", which beside a tool such as cancel_order reads as the opposite."""

from storage.confirmation_records import State


def shown_outcome(stored: str) -> str:
    return "declined" if stored == State.DECLINED else stored


def stored_outcome(word: str) -> str:
    """For filters, which take both words."""
    return State.DECLINED.value if word == "declined" else word
