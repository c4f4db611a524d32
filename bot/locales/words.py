"""The bot's own words, in gettext catalogues. The English in the source is each entry's key.

`make words` collects every literal given to `words(…)`, `say(…)`, `sentence(…)` or `phrase(…)` into the catalogues.
"""

from functools import cache, lru_cache
from importlib.resources import files
from sys import intern

from tools.wording import in_language


def phrase(text: str) -> str:
    """Marks words for the catalogue that are translated later, once their reader is known."""
    return text


class Words:
    def __init__(self, wanted: str) -> None:
        self.wanted = wanted  # the reader's language, in which an operator may have worded a card
        self.language = wanted if wanted in languages() else "en"
        self._translations = _catalogue(self.language)

    def __call__(self, text: str, /, **values: object) -> str:
        return self.known(text).format(**values)

    def known(self, text: str) -> str:
        """For text that may be the bot's own or anyone else's, such as a tool's title. Others' is not translated."""
        text = in_language(text, self.wanted)
        return self._translations.get(text, text)


@lru_cache(maxsize=256)
def words_for(language_code: str) -> Words:
    """`language_code` is Telegram's, such as "zh-hans". A language without a catalogue gets English."""
    return Words(language_code.partition("-")[0].lower() or "en")


def in_every_language(text: str) -> dict[str, str]:
    """For a phrase that is stored before its readers are known. The first call reads every catalogue."""
    return {language: words_for(language).known(text) for language in ["en", *sorted(languages() - {"en"})]}


@cache
def languages() -> frozenset[str]:
    return frozenset(["en", *(file.name[:-3] for file in files("bot.locales").iterdir() if file.name.endswith(".po"))])


@cache
def _catalogue(language: str) -> dict[str, str]:
    if language == "en":
        return {}
    from babel.messages.pofile import read_po

    with (files("bot.locales") / f"{language}.po").open("rb") as file:
        entries = [one for one in read_po(file) if one.id and one.string and not one.fuzzy]
    return {intern(str(one.id)): str(one.string) for one in entries}  # all catalogues share one copy of the English
