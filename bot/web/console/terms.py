"""What an admin means by the words that they type into a search."""

import asyncio
import re
from collections.abc import Sequence

from bot.grounding.mentions import values_of
from bot.runtime.config import ActiveConfig
from storage import browsing
from storage.audit_search import Term
from storage.database import Database
from storage.outcomes import stored_outcome
from tools.contract import Tool
from tools.folding import fold
from tools.wording import languages_of

_MOST_WORDS = 8
_AROUND_A_WORD = "#\"'“”«»,.;:?!()$€£¥₽"
_AMOUNT = re.compile(r"\d[\d.,]{0,15}[.,]\d+")
_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_WITHOUT_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "\u200c": None})

Names = list[tuple[int, str]]


async def people_named(db: Database, text: str) -> list[int]:
    """Those with this id, or whose name has every word, in any order and with or without accents."""
    names = await _folded_names(db, words := _words(text))
    for word in map(_plain, words):
        names = [(user_id, name) for user_id, name in names if word in name or word == str(user_id)]
    return [user_id for user_id, _ in names]


async def audit_terms(config: ActiveConfig, db: Database, text: str) -> list[Term]:
    if not (words := _words(text)):
        return []
    names = await _folded_names(db, words)
    tools = {name: _words_of(tool) for name, tool in {**config.builtin_tools, **config.toolbox.tools}.items()}
    return [
        Term(
            spellings={word, plain, *_as_stored(word)},
            tools=[name for name, its_words in tools.items() if plain in its_words],
            outcomes=[stored_outcome(plain)] if plain.isalpha() else [],
            people=[user_id for user_id, name in names if plain in name or plain == str(user_id)],
        )
        for word, plain in zip(words, map(_plain, words), strict=True)
    ]


def _words(text: str) -> list[str]:
    return [word.strip(_AROUND_A_WORD) or word for word in text.split()][:_MOST_WORDS]


def _plain(text: str) -> str:
    return text.lower() if text.isascii() else fold(text).translate(_WITHOUT_STROKES)


async def _folded_names(db: Database, words: Sequence[str]) -> Names:
    """In Python, since neither database can ignore accents without an extension."""
    return await asyncio.to_thread(_folded, await browsing.possible_names(db, [_plain(word) for word in words]))


def _folded(names: Sequence[tuple[int, str]]) -> Names:
    return [
        (user_id, name.lower() if name.isascii() else _plain(f"{name} {name.lower().translate(_WRITTEN_OUT)}"))
        for user_id, name in names
    ]


def _words_of(tool: Tool) -> set[str]:
    """What people call it: the words of its title and of its card, in every language."""
    texts = [*languages_of(tool.title).values(), *(tool.settings.card.sources.values() if tool.settings.card else ())]
    return set(re.findall(r"\w+", _plain(re.sub(r"\{[^}]*\}", " ", " ".join(texts)))))


def _as_stored(word: str) -> set[str]:
    """A card shows 25.50 or 25,50 for what JSON holds as 25.5, or in cents as 2550."""
    if not _AMOUNT.fullmatch(word):
        return set()
    amounts = values_of(word)
    numbers = {f"{number.normalize():f}" for amount in amounts for number in (amount, amount * 100)}
    whole = {f":{number}{end}" for number in numbers for end in (",", "}", ".0,", ".0}")}
    return whole | {f"{amount:.2f}" for amount in amounts}
