"""The bot's own words, in gettext catalogues. The English in the source is each entry's key.

`make words` collects every literal given to `words(…)`, `say(…)` or `phrase(…)` into the catalogues.
"""

from functools import cache, lru_cache
from importlib.resources import files


def phrase(text: str) -> str:
    """Marks words for the catalogue that are translated later, once their reader is known."""
    return text


class Words:
    def __init__(self, language: str, translations: dict[str, str]) -> None:
        self.language = language
        self._translations = translations

    def __call__(self, text: str, /, **values: object) -> str:
        return self._translations.get(text, text).format(**values)


def words_for(language_code: str) -> Words:
    """`language_code` is Telegram's, such as "zh-hans". A language without a catalogue gets English."""
    return _catalogue(language_code.partition("-")[0].lower() or "en")


@cache
def languages() -> frozenset[str]:
    return frozenset(["en", *(file.name[:-3] for file in files("bot.locales").iterdir() if file.name.endswith(".po"))])


@lru_cache(maxsize=256)
def _catalogue(language: str) -> Words:
    if language == "en" or language not in languages():
        return Words(language, {})
    from babel.messages.pofile import read_po

    with (files("bot.locales") / f"{language}.po").open("rb") as file:
        entries = read_po(file)
    return Words(language, {str(one.id): str(one.string) for one in entries if one.string and not one.fuzzy})
