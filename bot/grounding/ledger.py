"""Everything that a model was given, as passages that know where they came from. Each is read only when needed."""

import html
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, tzinfo
from decimal import Decimal
from enum import Enum
from functools import cached_property, partial
from typing import Any

from bot.grounding.mentions import LONGEST_NUMBER, Day, Kind, Mention, Reading, mentions_in, squashed
from bot.grounding.patterns import lazily
from bot.grounding.plain_text import FREE_TEXT, WORDS_OF_A_FIELD, records_in
from bot.models.messages import FORWARDED, AssistantMessage, Message, ToolResult, UserMessage
from tools.folding import fold
from tools.values import as_text, exact, from_json, is_number

ANSWER_CHECK = "answer_check"  # the call by which the program sends an answer back
SENT_BACK = "not_from_any_source"  # a key in the result of a call that was sent back
SUMMARY = "earlier_conversation"
_NAMES_A_DOCUMENT = lazily("url|link|path|(?<![a-z])(?:uri|file|doc(?!tor))")
_IN_CENTS = lazily("cent|minor|pence|kopeck|fen")
_ENTITY = lazily(r"&(?:amp|nbsp|#\d{1,4});")
_EPOCH = range(10**9, 4 * 10**9)


class Origin(Enum):
    PERSON = "person"
    PROGRAM = "program"  # the instructions, and the clock
    RECORD = "record"  # a field of a result
    REFUSAL = "refusal"
    OUTSIDE = "outside"  # a file, a page, a note in a result, a forwarded message
    ECHO = "echo"  # a record that repeats what the model had asked for
    MODEL = "model"  # an earlier answer, as far as it was checked, or a summary


@dataclass(frozen=True)
class Passage:
    origin: Origin
    text: str
    mentions: Sequence[Mention]
    key: str = ""  # of a field
    row: int = 0  # fields of one object have the same

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def wording(self) -> str:
        """Folded, and without its links, whose parts are not words."""
        found = [fold(one.text) for one in self.mentions if one.kind is Kind.LINK]
        return re.sub("|".join(map(re.escape, found)), " ", self.folded) if found else self.folded

    def origin_of(self, mention: Mention) -> Origin:
        if self.origin is not Origin.RECORD or mention.kind in (Kind.DATE, Kind.TIME):
            return self.origin
        is_whole = mention.text == self.text.strip()
        is_short = len(self.text.split()) <= WORDS_OF_A_FIELD and len(self.text) < 50
        return self.origin if is_whole or (is_short and mention.kind is not Kind.LINK) else Origin.OUTSIDE


@dataclass(frozen=True, slots=True)
class Found:
    origin: Origin
    passage: Passage
    mention: Mention


@dataclass
class Entry:
    """One message, or a text of the operator's."""

    message: Message | str
    read: Callable[[str], list[Mention]]
    zone: tzinfo
    turn: int = 0  # counts the person's messages
    arguments: str = ""  # of the call that it answers
    has_sourced_inputs: bool | None = None  # for a calculation, once that is known

    @cached_property
    def passages(self) -> list[Passage]:
        message = self.message
        if isinstance(message, str):
            return [self._passage(Origin.PROGRAM, message)]
        if isinstance(message, UserMessage):
            return list(self._of_person(message))
        if isinstance(message, AssistantMessage):
            checked = [one for one in self.read(message.text) if not any(one.text in u for u in message.unchecked)]
            return [Passage(Origin.MODEL, "", checked)]
        return self._of_result(message)

    @cached_property
    def index(self) -> dict[Reading, list[Found]]:
        index: dict[Reading, list[Found]] = {}
        asked = self.asked if isinstance(self.message, ToolResult) and not self.message.was_confirmed else set()
        for passage in self.passages:
            for mention in passage.mentions:
                origin = passage.origin_of(mention)
                if origin is not Origin.MODEL and not asked.isdisjoint(mention.readings):
                    if origin is not Origin.RECORD or not self.is_a_record:
                        continue  # "No order 1042" does not show that 1042 came from anywhere
                    origin = Origin.ECHO
                for reading in _with_shorter_forms(mention, passage.key):
                    index.setdefault(reading, []).append(Found(origin, passage, mention))
        return index

    @cached_property
    def _values(self) -> list[Any]:
        if not isinstance(self.message, ToolResult):
            return []
        whole = parsed(content := self.message.content)
        # The program adds remarks to a result, and news has one thing on each line.
        is_lined = isinstance(whole, str) and whole.startswith(("{", "["))
        if is_lined and not isinstance(parsed(content.partition("\n")[0]), str):
            return [parsed(line) for line in content.split("\n")]
        if self.message.is_error or self._is_a_document:
            return [whole]
        if isinstance(whole, list):  # an MCP server may answer in several texts
            return [[records_in(one) if isinstance(one, str) and "\n" in one else one for one in whole]]
        return [records_in(whole) if isinstance(whole, str) and len(whole.split()) > 1 else whole]

    @property
    def _is_a_document(self) -> bool:
        """A page or a file is somebody's text, however it is laid out."""
        return any(
            _NAMES_A_DOCUMENT.search(key) or "://" in as_text(value).replace("gid://", "")
            for key, _, value in leaves(parsed(self.arguments or "{}"))
        ) or (isinstance(self.message, ToolResult) and self.message.name in (SUMMARY, "attached_files", "news"))

    @cached_property
    def lengths(self) -> list[int]:
        """Of its lists."""
        lengths: list[int] = []
        for value in self._values:
            deque(leaves(value, lengths.append), maxlen=0)
        return lengths

    @property
    def is_a_record(self) -> bool:
        """It holds more than its own question."""
        return sum(bool(passage.key) for passage in self.passages) > len(self.given) + 1

    @cached_property
    def given(self) -> list[str]:
        return [as_text(value) for _, _, value in leaves(parsed(self.arguments or "{}"))]

    @cached_property
    def asked(self) -> set[Reading]:
        readings = {reading for value in self.given for mention in self.read(value) for reading in mention.readings}
        return readings | {one._replace(year=0) for one in readings if isinstance(one, Day)}

    def _passage(self, origin: Origin, text: str, key: str = "", row: int = 0) -> Passage:
        return Passage(origin, text, self.read(text), key, row)

    def _of_person(self, message: UserMessage) -> Iterator[Passage]:
        own = message.text
        if own.startswith("[in reply to "):
            quoted, _, own = own.partition("\n")
            # Replying to the bot's own words does not make them any truer.
            if message.own_words == message.text:
                yield self._passage(Origin.OUTSIDE, quoted.replace("\\n", " "))
        yield self._passage(Origin.OUTSIDE if FORWARDED in own else Origin.PERSON, own)
        yield self._passage(Origin.PROGRAM, message.sent_at.partition(";")[0], "sent")
        if message.speaker:
            yield Passage(Origin.PERSON, parsed(message.speaker)["name"], (), "name")

    def _of_result(self, result: ToolResult) -> list[Passage]:
        if result.name in (SUMMARY, "attached_files"):
            return [self._passage(Origin.MODEL if result.name == SUMMARY else Origin.OUTSIDE, result.content)]
        values = [(Origin.REFUSAL if result.is_error else Origin.RECORD, value) for value in self._values]
        if result.card:  # an answer may repeat what the card showed, and a later call what the person confirmed
            values.append((Origin.RECORD if result.was_confirmed else Origin.MODEL, parsed(self.arguments)))
        return [
            self._field(origin, *leaf)
            for origin, value in values
            for leaf in leaves(value)
            if leaf[2] is not None and not isinstance(leaf[2], bool)
        ]

    def _field(self, origin: Origin, key: str, row: int, value: Any) -> Passage:
        text = as_text(value)
        text = html.unescape(text) if _ENTITY.search(text) and len(text) < 4000 else text
        if is_number(value) and len(text) <= LONGEST_NUMBER:
            number = abs(Decimal(exact(value)))
            readings = (number, text, *_as_moment(value, key, self.zone)) if text.isdecimal() else (number,)
            return Passage(origin, text, [Mention(Kind.NUMBER, 0, len(text), text, readings)], key, row)
        is_free = FREE_TEXT.search(key) and not key.endswith("id") if key else len(text.split()) > 1
        return self._passage(Origin.OUTSIDE if is_free and origin is Origin.RECORD else origin, text, key, row)


def parsed(text: str) -> Any:
    with suppress(ValueError):
        return from_json(text)
    return text


def leaves(value: Any, on_list: Callable[[int], None] = lambda _size: None) -> Iterator[tuple[str, int, Any]]:
    """Each plain value, with its key in lower case and a number for its object."""
    stack: list[tuple[str, int, Any]] = [("", 0, value)]
    while stack:
        key, row, one = stack.pop()
        if isinstance(one, dict):
            stack += [(str(name).lower(), id(one), inner) for name, inner in reversed(one.items())]
            stack += [("key", 0, name) for name in one if not _is_a_name(name)]  # records kept by id
        elif isinstance(one, list):
            on_list(len(one))
            for inner in reversed(one):
                if isinstance(inner, list) and not any(isinstance(cell, dict) for cell in inner):
                    # A row of a table, whose columns have places and no names
                    stack += reversed([(f"{key} {place}", id(inner), cell) for place, cell in enumerate(inner)])
                else:
                    stack.append((key or "item", row, inner))
        else:
            yield key, row, one


def _is_a_name(key: str) -> bool:
    return key.isalpha() or re.sub("[_ -]", "", key).isalpha()


def _as_moment(value: Any, key: str, zone: tzinfo) -> tuple[Reading, ...]:
    seconds = int(value) // 1000 if value > _EPOCH.stop else int(value)
    if seconds not in _EPOCH or key.endswith("id"):
        return ()
    moments = [datetime.fromtimestamp(seconds, one) for one in (UTC, zone)]
    return tuple(part for one in moments for part in (Day(one.year, one.month, one.day), time(one.hour, one.minute)))


def _with_shorter_forms(mention: Mention, key: str) -> Iterator[Reading]:
    """All that may be said on the strength of it."""
    for reading in (*mention.readings, *mention.parts):
        yield reading
        if isinstance(reading, Day):
            yield from (reading._replace(year=0), Day(0, 0, reading.day), Decimal(reading.year))
        elif isinstance(reading, Decimal) and _IN_CENTS.search(key) and "percent" not in key:
            yield reading / 100


def _read(language: str, zone: tzinfo, text: str) -> list[Mention]:
    return [] if text.isalpha() else mentions_in(text, language, zone)


class Ledger:
    """It takes 50 times the memory of what it has read, so it is kept for one request only."""

    def __init__(self, language: str, zone: tzinfo, messages: Iterable[Message]) -> None:
        self.language, self.zone = language, zone
        self.read = partial(_read, language, zone)  # as a method it would make a cycle, which is freed late
        self.entries: list[Entry] = []
        self._arguments: dict[str, str] = {}
        self._turn = 0
        self._is_answered = True
        self._add(messages)

    def _add(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._turn += isinstance(message, UserMessage) and self._is_answered
            self._is_answered = not isinstance(message, UserMessage)
            if isinstance(message, AssistantMessage) and message.calls:
                self._arguments = {call.id: call.arguments for call in message.calls}
            elif not isinstance(message, ToolResult):
                self.entries.append(Entry(message, self.read, self.zone, self._turn))
            elif message.is_error and SENT_BACK in message.content:  # it only shows that the call was tried
                self.entries.append(Entry(replace(message, content="{}"), self.read, self.zone, self._turn))
            elif message.name != ANSWER_CHECK:
                arguments = self._arguments.get(message.call_id, "")
                self.entries.append(Entry(message, self.read, self.zone, self._turn, arguments))

    def recent(self, turns: int) -> list[Entry]:
        """Newest first."""
        found = []
        for entry in reversed(self.entries):
            if entry.turn <= self._turn - turns:
                break
            found.append(entry)
        return found


def id_pattern(written: str) -> re.Pattern[str]:
    """Finds an id in folded text, however it is spaced or hyphenated."""
    body = "[ _#-]{0,2}".join(map(re.escape, squashed(written)[:100]))
    return re.compile(rf"(?<![0-9a-z])(?<!\d\.){body}(?![0-9a-z]|\.\d)")
