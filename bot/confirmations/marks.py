"""The warnings on a card for values that neither the person nor a record supplied."""

from collections.abc import Iterable, Iterator

from bot.chat.outgoing import Span
from bot.chat.text import visible
from bot.locales.words import Words, phrase
from storage.confirmation_records import Doubt

_MARK = "⚠️"
# By origin, and by whether the reader is the one who asked.
_WARNINGS = {
    ("nowhere", True): phrase("Please check this. You did not give it, and I may have guessed it:"),
    ("outside", True): phrase("Please check this. It is not from you, but from a file, a note or a page:"),
    ("nowhere", False): phrase("Please check this. The requester did not give it, and I may have guessed it:"),
    ("outside", False): phrase("Please check this. It is not from the requester, but from a file, a note or a page:"),
}
_LONGEST_QUOTE = 200


def mark(doubts: Iterable[Doubt], argument: str) -> list[Span]:
    """Stands right after the argument's value."""
    return [Span(f" {_MARK}")] if any(doubt.argument == argument for doubt in doubts) else []


def warnings(doubts: Iterable[Doubt], words: Words, *, for_requester: bool) -> Iterator[Span]:
    """One line for each origin, which quotes the values. A card may show an argument only by what it stands for."""
    by_origin: dict[str, dict[str, None]] = {}
    for doubt in doubts:
        by_origin.setdefault(doubt.origin, {})[doubt.value] = None
    for origin, values in by_origin.items():
        yield Span(f"\n{_MARK} {words(_WARNINGS[origin, for_requester])} ")
        for index, value in enumerate(values):
            yield Span(", " if index else "")
            yield Span(visible(value[:_LONGEST_QUOTE] + "…" * (len(value) > _LONGEST_QUOTE)), "value")
