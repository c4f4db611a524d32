"""What one check may draw on: the conversation, the instructions and the clock."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import cached_property, lru_cache, partial
from itertools import takewhile

from anyascii import anyascii

from bot.grounding.ledger import Entry, Found, Ledger, Origin, Passage, id_pattern
from bot.grounding.mentions import Kind, Mention, Reading, mentions_in
from bot.grounding.patterns import lazily
from bot.grounding.vocabulary import CJK, Languages, languages_of, spellings, vocabulary
from bot.models.messages import ToolResult, UserMessage
from tools.folding import fold

# What comes after one of these is a sample, and no fact.
EXAMPLE = lazily(
    r"(?:\be\.?g\.?|\bfor example|\bexample|\bsuch as|\blike|\bformat|\bejemplo|\bej\.|\bexemple|\bexemplo|\bz\. ?B\."
    r"|например|формат\w*|例如|比如|格式|[（(]如)",
    re.IGNORECASE,
)
_CONSTANTS = (0, 1, 2, 7, 10, 12, 24, 30, 52, 60, 100, 365, 1000)
RECENT_TURNS = 3
_LARGEST_SPELLED = 10**6
_WORDS = lazily(rf"[{CJK}]|[^\W\d_{CJK}]+")
_WORDS_OF_AN_ADDRESS = 16


@dataclass(frozen=True)
class Sources:
    ledger: Ledger
    instructions: str
    definitions: str  # what the tools say of themselves, without their examples
    now: datetime  # in the person's zone
    calculators: Collection[str] = ()  # the names of such tools
    writes: Collection[str] = ()  # and of those that change something

    @cached_property
    def entries(self) -> list[Entry]:
        """The likeliest first."""
        return [*filter(self._can_vouch, reversed(self.ledger.entries)), self.operators[0]]

    @cached_property
    def operators(self) -> tuple[Entry, Entry]:
        """The instructions, and the definitions."""
        of = partial(_operators_text, language=self.ledger.language, zone=self.ledger.zone)
        return of(self.instructions), of(self.definitions)

    @cached_property
    def recent(self) -> list[Entry]:
        return list(filter(self._can_vouch, self.ledger.recent(RECENT_TURNS)))

    def _can_vouch(self, entry: Entry) -> bool:
        """A calculator vouches for the arithmetic, not for the numbers that the model gave it."""
        if not (isinstance(entry.message, ToolResult) and entry.message.name in self.calculators):
            return True
        if entry.has_sourced_inputs is None:
            before = takewhile(lambda one: one is not entry, self.ledger.entries)
            earlier = [*reversed(list(filter(self._can_vouch, before))), *self.operators]
            written = (self.ledger.read(re.sub(r"[-+*/,()]", " ; ", value)) for value in entry.given)
            numbers = (number for mentions in written for mention in mentions for number in mention.numbers[:1])
            entry.has_sourced_inputs = all(self._is_an_input(number, earlier) for number in numbers)
        return entry.has_sourced_inputs

    def _is_an_input(self, number: Decimal, earlier: list[Entry]) -> bool:
        # Also as cents, and as the percentage behind 0.15, 0.85 or 1.19.
        forms = (number, number * 100, number / 100, abs(number - 1) * 100)
        if number in _CONSTANTS or any(form in one.index or number in one.lengths for one in earlier for form in forms):
            return True
        return any(
            self.is_spelled(number, fold(one.message.text)) for one in earlier if isinstance(one.message, UserMessage)
        )

    @cached_property
    def this_turn(self) -> list[Entry]:
        return self.ledger.recent(1)

    @cached_property
    def persons_words(self) -> list[Passage]:
        """Of the last few turns, newest first."""
        theirs = (entry for entry in self.recent if isinstance(entry.message, UserMessage))
        return [
            passage
            for entry in theirs
            for passage in entry.passages
            if passage.origin is Origin.PERSON and not passage.key
        ]

    @cached_property
    def said(self) -> str:
        """`persons_words` as one folded text."""
        return "\n".join(passage.folded for passage in self.persons_words)

    @cached_property
    def languages(self) -> Languages:
        return languages_of(self.said, self.ledger.language)

    @cached_property
    def results(self) -> list[Entry]:
        """Of the last few turns, newest first."""
        return [entry for entry in self.recent if isinstance(entry.message, ToolResult)]

    @property
    def has_picture(self) -> bool:
        """The model can read one, and the program cannot."""
        return any(isinstance(entry.message, UserMessage) and entry.message.images for entry in self.recent)

    def passages(self, origins: Collection[Origin]) -> Iterator[Passage]:
        return (passage for entry in self.entries for passage in entry.passages if passage.origin in origins)

    def find(self, readings: Collection[Reading]) -> Iterator[Found]:
        for entry in self.entries:
            for reading in readings:
                yield from entry.index.get(reading, ())

    def find_id(self, mention: Mention) -> Iterator[Origin]:
        """Also where it is spaced otherwise, or has gained or lost a prefix: "#1042", "A-1042", "+44 20…"."""
        yield from (found.origin for found in self.find(mention.readings))
        wanted = next((one for one in mention.readings if isinstance(one, str)), "")
        pattern = id_pattern(wanted)
        for entry in self.entries if wanted else ():
            for reading, all_found in entry.index.items():
                if isinstance(reading, str) and _differ_by_prefix(wanted, reading):
                    yield from (found.origin for found in all_found if found.mention.kind in (Kind.ID, Kind.NUMBER))
            # The index leaves out what a result only repeats, and so must this.
            for passage in () if any(pattern.search(fold(one)) for one in entry.given) else entry.passages:
                if match := pattern.search(passage.folded):
                    yield passage.origin_of(Mention(Kind.ID, *match.span(), passage.text[slice(*match.span())], ()))

    def is_spelled(self, number: Decimal, text: str) -> bool:
        """Whether the folded text has this number in words."""
        if number % 1 or number > _LARGEST_SPELLED:
            return False
        return bool(spellings(int(number), languages_of(text, self.ledger.language)).search(text))

    def spelled_lengths(self, text: str) -> Iterator[tuple[int, str]]:
        """Each length of time that the folded text has in words, with its unit: "two weeks"."""
        languages = languages_of(text, self.ledger.language)
        units = vocabulary(languages).units
        for number in range(1, 13):
            for match in spellings(number, languages).finditer(text):
                after = re.findall(rf"[{CJK}]|\w+", text[match.end() : match.end() + 30])[:2]  # "two more nights"
                yield from (
                    (number, units[word]) for word in after if word in units and (len(word) > 2 or not word.isascii())
                )

    def lacking(self, words: Collection[str], origins: Collection[Origin]) -> set[str]:
        """Those of the words that no passage of these origins has, in any inflection or script."""
        missing = set(words)
        for entry in self.entries:
            if not missing:
                break
            if (key := (id(entry), frozenset(origins))) not in self._words:
                self._words[key] = Words(_wording(entry, origins))
            missing = self._words[key].lacking(missing)
        return missing

    @cached_property
    def _words(self) -> dict[tuple[int, frozenset[Origin]], "Words"]:
        return {}


def _wording(entry: Entry, origins: Collection[Origin]) -> str:
    if entry.given and not entry.is_a_record:  # it only repeats its question
        return ""
    texts = []
    for passage in entry.passages:
        is_long = passage.origin is Origin.RECORD and len(passage.text.split()) > _WORDS_OF_AN_ADDRESS
        if (Origin.OUTSIDE if is_long else passage.origin) in origins:
            texts.append(passage.wording)
    return "\n".join(texts)


def words_in(text: str) -> list[str]:
    return _WORDS.findall(fold(text))


class Words:
    """Those of a folded text."""

    def __init__(self, folded: str) -> None:
        self._known = set(_WORDS.findall(folded))

    @cached_property
    def _by_start(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in map(_latin, self._known):
            found.setdefault(word[:3], []).append(word)
        return found

    def lacking(self, wanted: set[str]) -> set[str]:
        return {word for word in wanted - self._known if not self._has_a_form_of(_latin(word))}

    def _has_a_form_of(self, word: str) -> bool:
        return any(_is_a_form_of(word, other) for other in self._by_start.get(word[:3], ()))


@lru_cache(maxsize=8192)
def _latin(word: str) -> str:
    """So that "Олег" is "Oleg" and "Мария" is "Maria". Chinese has too many homophones for that."""
    if re.match(f"[{CJK}]", word):
        return word
    plain = anyascii(word).lower().replace("'", "").replace("x", "ks")
    return re.sub("[iyj]+", "i", re.sub("(?<=[aou])e", "", plain))  # and "Müller" is "Mueller"


def _is_a_form_of(one: str, other: str) -> bool:
    """They differ only in a short ending, or one is cut short, as "Goethestr." is."""
    stem = min(max(len(one) - 2, len(other) - 2, 3), max(min(len(one), len(other)), 7))
    return one == other or (min(len(one), len(other)) >= stem and one[:stem] == other[:stem])


def _differ_by_prefix(one: str, other: str) -> bool:
    short, long = sorted((one.lstrip("0"), other.lstrip("0")), key=len)
    if not (short.isdecimal() and len(short) > 2):
        return False
    if len(short) > 8 and long.isdecimal():  # a phone number, with its country's code or its trunk prefix
        return long[-9:] == short[-9:] and len(long) - len(short) < 4
    return long.endswith(short) and long[: -len(short)].rstrip("0").isalpha()


@lru_cache(maxsize=64)
def _operators_text(text: str, language: str, zone: tzinfo) -> Entry:
    return Entry(text, partial(mentions_in, language=language, zone=zone), zone)
