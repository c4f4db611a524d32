"""What a search of tables and of documents share: which words of a text are forms of a word that is asked for.

Only the query's word and the few words that begin like it are stemmed, so a large text costs little to take in.
A code, such as a SKU, is never stemmed, and is nobody's form.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any

from tools.folding import fold
from tools.settings import ToolSettings

# Snowball's stemmers by script. The first of each is always used, and the others where the text is in their language.
_LANGUAGES = {
    "LATIN": (
        *("english", "basque", "catalan", "czech", "danish", "dutch", "esperanto", "estonian", "finnish", "french"),
        *("german", "hungarian", "indonesian", "irish", "italian", "lithuanian", "norwegian", "polish", "portuguese"),
        *("romanian", "serbian", "sesotho", "spanish", "swedish", "turkish"),
    ),
    "CYRILLIC": ("russian", "serbian"),
    "ARABIC": ("arabic", "persian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "ARMENIAN": ("armenian",),
    "GREEK": ("greek",),
    "HEBREW": ("yiddish",),
    "TAMIL": ("tamil",),
}
_CLOSE_TO = {
    "bosnian": "serbian",
    "croatian": "serbian",
    "montenegrin": "serbian",
    "galician": "portuguese",
    "malay": "indonesian",
    "norwegian_n": "norwegian",
    "slovak": "czech",
}
_WITH_PREFIXES = {"arabic", "dutch", "indonesian", "irish", "persian", "sesotho", "tamil", "yiddish"}  # that are cut
_ENOUGH_TO_TELL = 300  # characters, from which a text's language can be told
_SAMPLE = 2000  # characters, taken from ten places
_TELLING_STEM = 5  # letters; a shorter stem in the wrong language joins strangers, such as pin and pink
_LEAST_PART = 3  # letters, of the other part of a compound
_MOST_FORMS = 40
_LONGEST_WORD = 60

_UNSEEN = "\u00ad\u200b\u2060"  # they say where a line may break
_OPTIONAL = re.compile(
    f"[{_UNSEEN}\u05b0-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u0652]"
)  # Hebrew and Arabic vowel marks
_LINE_BREAK = re.compile(r"[-\u00ad\u2010\u2011][ \t]*\n[ \t]*(?=[^\W\d_])")
_LAST_WORD, _FIRST_WORD = re.compile(r"(?<!\w)([^\W\d_]+) ?\Z"), re.compile(r"[^\W\d_]+(?!\w)")
_CODE = re.compile(r"[\d_@]|[A-Z][-/.][A-Z]")
_FLEETING_VOWEL = re.compile("(?<=[а-я]{3})[ое](?=[клнц]$)")  # подарок, подарки: Snowball keeps the two apart


def searchable(text: str) -> str:
    """As both the text and the query are compared."""
    return text.lower() if text.isascii() else _OPTIONAL.sub("", fold(text)).replace("ı", "i")


def _lowered(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub(f"[{_UNSEEN}]", "", text)).lower().replace("’", "'")


def with_whole_words(text: str) -> str:
    """Adds each word that is hyphenated across lines, both without the hyphen and with it, as it may be its own."""
    if "\n" not in text:
        return text
    whole = [
        f" {before[1]}{after[0]} {before[1]}-{after[0]}"
        for found in _LINE_BREAK.finditer(text)
        if (before := _LAST_WORD.search(text, max(found.start() - _LONGEST_WORD, 0), found.start()))
        and (after := _FIRST_WORD.match(text, found.end()))
    ]
    return text + "".join(whole)


def is_code(token: str) -> bool:
    return bool(_CODE.search(token))


def words_in(tokens: Iterable[str]) -> set[str]:
    """In lower case, with their accents, which stemmers need. T-shirt gives t-shirt, t and shirt."""
    tokens = list(tokens)
    words = {token.lower() for token in tokens if token.isalpha()}
    others = " ".join(token for token in tokens if not token.isalpha() and not is_code(token))
    others = _lowered(others)
    joined, single = _word_patterns()
    return {*words, *joined.findall(others), *single.findall(others)}


@cache
def _word_patterns() -> tuple[Any, Any]:
    import regex  # unlike re, it knows the marks that Hindi or Tamil words hold

    letters = r"[\p{L}\p{M}\u200c]+"
    return regex.compile(f"{letters}(?:[-']{letters})+"), regex.compile(letters)


class Vocabulary:
    """The words of some texts, and their languages."""

    def __init__(self) -> None:
        self._tokens: set[str] = set()
        self._by_start: dict[str, dict[str, str]] = {}  # each word's searchable spelling, under its first two letters
        self._languages: Counter[str] = Counter()  # the characters in each
        self._is_unsure = False  # of the language of some text
        self._size = 0

    def add(self, text: str) -> None:
        new = set(text.split()) - self._tokens
        self._tokens |= new
        for word in words_in(new):
            if len(word) <= _LONGEST_WORD and word not in self._by_start.get(word[:2], ()):
                spelling = searchable(word)
                self._by_start.setdefault(spelling[:2], {})[word] = spelling
        shares = _languages_of(text)
        self._languages.update({language: len(text) * percent // 100 for language, percent in shares.items()})
        self._is_unsure |= len(text) < _ENOUGH_TO_TELL and shares.get("english", 0) < 50
        self._size += len(text)

    def forms(self, token: str, *, shortest_ending: int = _TELLING_STEM) -> list[str]:
        """The words that are forms of this one, searchable. If there are none, the compounds that hold it.

        A compound may end in a stem of `shortest_ending` letters or more.
        """
        word = _lowered(token)
        languages = _LANGUAGES.get(unicodedata.name(word[0], "").partition(" ")[0], ()) if word else ()
        if not languages or is_code(token) or not 1 < len(word) <= _LONGEST_WORD:
            return []
        least = min(_ENOUGH_TO_TELL // 2, self._size // 10)
        likely = [languages[0], *(one for one in languages[1:] if self._languages[one] > least)]
        others = [one for one in languages if one not in likely]
        found = set(self._forms(word, likely))
        # A few lines may be in any language. In a longer text, another one is tried only as a last resort.
        if self._is_unsure and self._size < 10 * _ENOUGH_TO_TELL and (len(word) >= _TELLING_STEM or not word.isascii()):
            found.update(self._forms(word, others))
        found = found or set(self._forms(word, others, shortest_stem=_TELLING_STEM if word.isascii() else 3))
        found = found or set(self._compounds(word, likely, shortest_ending))
        return sorted(found, key=lambda form: (abs(len(form) - len(word)), form))[:_MOST_FORMS]

    def close_to(self, token: str) -> list[str]:
        """Words that it may be a misspelling of, the closest first."""
        spelling = searchable(token)
        if is_code(token) or not 3 <= len(spelling) <= _LONGEST_WORD:
            return []
        starts = {spelling[:2], spelling[1::-1], spelling[0] + spelling[2]}
        starts |= {start for start in self._by_start if start[:1] == spelling[0] and self._size < 1_000_000}
        words = {form: word for start in starts for word, form in self._by_start.get(start, {}).items()}
        return [words[form] for form in get_close_matches(spelling, words, cutoff=0.78)]

    def _forms(self, word: str, languages: Iterable[str], shortest_stem: int = 2) -> Iterator[str]:
        spelling = searchable(word)
        for language in languages:
            stems_of = _stemming(language)
            stems = {stem for stem in stems_of(word) if len(stem) >= shortest_stem}
            if not stems:
                continue
            shortest = min(stems, key=len)
            start = spelling[: max(len(shortest) - 2, 2)]
            may_lose_prefix = language in _WITH_PREFIXES
            alike = self._by_start.get(start[:2], {}) if shortest[0] == start[0] or not may_lose_prefix else {}
            candidates = [(other, form) for other, form in alike.items() if form.startswith(start)]
            if may_lose_prefix:
                core = shortest[1:-1] if len(shortest) > 3 else shortest[-2:]
                candidates += [(other, form) for other, form in self._words() if core in form]
            yield from (form for other, form in candidates if not stems.isdisjoint(stems_of(other)))

    def _compounds(self, word: str, languages: Iterable[str], shortest_ending: int) -> Iterator[str]:
        for stems_of in map(_stemming, languages):
            stem = min(stems_of(word), key=len)
            for other, form in self._words() if len(stem) >= shortest_ending else ():
                if stem in form and len(form) >= len(stem) + _LEAST_PART:
                    begins = len(stem) >= _TELLING_STEM and form.startswith(stem)
                    if begins or any(one[_LEAST_PART:].endswith(stem) for one in stems_of(other)):
                        yield form

    def _words(self) -> Iterator[tuple[str, str]]:
        return (pair for words in self._by_start.values() for pair in words.items())


def stemmer(language: str) -> Callable[[str], str]:
    """A new one for each use, since threads cannot share one."""
    from Stemmer import Stemmer  # type: ignore[import-not-found]

    stem: Callable[[str], str] = Stemmer(language, 0).stemWord
    return stem


def _stemming(language: str) -> Callable[[str], set[str]]:
    """Gives what a word may share with its other forms."""
    stem = stemmer(language)

    def stems_of(word: str) -> set[str]:
        # People leave out accents. And a word may be a bare stem already, which Snowball cuts again: диван, дива.
        spelling = searchable(word)
        stems = {searchable(stem(word)), searchable(stem(spelling)), spelling.removesuffix("ь")}
        return stems | {_FLEETING_VOWEL.sub("", one) for one in stems} if language == "russian" else stems

    return stems_of


def _languages_of(text: str) -> dict[str, int]:
    """Up to three, each with its share in percent."""
    import pycld2  # type: ignore[import-untyped]

    step = max(len(text) // 10, _SAMPLE // 10)
    sample = " ".join(text[start : start + _SAMPLE // 10] for start in range(0, len(text), step))
    if not sample.isprintable():  # the library refuses control characters
        sample = " ".join(filter(str.isprintable, sample.split()))
    found = pycld2.detect(sample, isPlainText=True, bestEffort=True)[2]
    return {_CLOSE_TO.get(name.lower(), name.lower()): percent for name, _code, percent, _score in found}


def may_suggest(settings: ToolSettings, parameters: Iterable[str]) -> bool:
    """Whether a miss may name what there is. It passes no rule, so only if the caller could list all of that anyway.

    With `select`, it may name only what is in `select.fields_of_each`.
    """
    limited = {*settings.bind, *(name for name, own in settings.parameters.items() if own.keys() != {"description"})}
    may_hide_items = settings.select and not settings.select.fields_of_each
    return not (may_hide_items or settings.require or settings.error) and limited.isdisjoint(parameters)


def listed(label: str, items: Iterable[str]) -> str:
    """One fact of a miss's note, or nothing if there are no items."""
    quoted = ", ".join(f'"{" ".join(item.split())[:80]}"' for item in dict.fromkeys(items))
    return f"{label}: {quoted}. " if quoted else ""
