"""One message for one recipient, as its settings and its facts make it. No I/O."""

import hashlib
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from bot.chat.outgoing import Span
from bot.config.messages import MessageSettings
from bot.runtime.config import ActiveConfig, Person
from storage.json_text import dump, load
from storage.outreach import Body, Queued
from tools.budget import TooCostly
from tools.formats import Reader
from tools.recipients import Recipient
from tools.settings import EVERYONE
from tools.template import Sentence
from tools.values import as_text, to_json
from tools.wording import in_language

LONGEST_VALUE = 3500  # characters; without a limit, one field of an event could fill a chat
_DAY_SECONDS = 86_400
LONGEST_MEMORY_SECONDS = 400 * _DAY_SECONDS  # for which the log keeps a `once_per` key


@dataclass(frozen=True, slots=True)
class Letter:
    id: str  # the same for the same kind, key and recipient
    kind: str  # its table in the config, such as "events.shipped"
    settings: MessageSettings
    facts: dict[str, Any]
    to: Recipient | None  # None if the facts name nobody
    lacks: str = ""  # the name of a missing value; with one, it is not sent
    only: tuple[int, ...] | None = None  # the chats that a card counted

    @property
    def remembered_seconds(self) -> float:
        return LONGEST_MEMORY_SECONDS if self.settings.once_per else 30 * _DAY_SECONDS

    @property
    def body(self) -> Body:
        shared = set(MessageSettings.model_fields)
        written = self.settings.model_dump(mode="json", include=shared, by_alias=True, exclude_unset=True)
        return Body(self.kind, dump(written), self.facts, self.only)

    @classmethod
    def of(cls, queued: Queued) -> "Letter":
        by: Any
        by, _, value = queued.recipient.partition(":")
        body = queued.body
        return cls(queued.log_id, body.kind, _settings(body.settings), body.facts, Recipient(by, value), only=body.only)

    def spans(self, reader: Reader) -> list[Span]:
        """Only the operator's own words can hold a /command."""
        pieces = _sentence(in_language(self.settings.text.sources, reader.language)).pieces
        return [
            Span(piece) if isinstance(piece, str) else Span(_cut(as_text(piece.show(self.facts, reader))), "quoted")
            for piece in pieces
        ]

    def text(self, reader: Reader) -> str:
        return "".join(span.text for span in self.spans(reader))


_sentence = lru_cache(maxsize=256)(Sentence)


@lru_cache(maxsize=64)
def _settings(stored: str) -> MessageSettings:
    return MessageSettings.model_validate(load(stored))


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else f"{text[:LONGEST_VALUE]}…"


def digest(*parts: object) -> str:
    hashed = hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).digest()
    return urlsafe_b64encode(hashed[:18]).decode()


def stored_name(to: Recipient) -> str:
    return f"{to.by}:{to.value}"


def reader_for(config: ActiveConfig, person: Person | None) -> Reader:
    """A group gets the text's first language."""
    zone = ZoneInfo(person.user.timezone) if person and person.user.timezone else config.zone
    return Reader(person.words.wanted if person else "", zone, config.settings.bot.currency)


def asks_for_a_decision(config: ActiveConfig, settings: MessageSettings) -> bool:
    """It offers a call to staff: to a role, or of a tool that takes one."""
    tools = [config.tool(offer.tool) for offer in settings.offers if offer.tool]
    return any(settings.to.role or not tool or EVERYONE not in (tool.settings.roles or ()) for tool in tools)


def can_mute(config: ActiveConfig, settings: MessageSettings) -> bool:
    return not asks_for_a_decision(config, settings) if settings.can_mute is None else settings.can_mute


def quiet_until(config: ActiveConfig, settings: MessageSettings, person: Person | None) -> float | None:
    hours = None if settings.urgent else config.settings.bot.quiet_hours
    return hours.end_after(config.clock(), reader_for(config, person).zone) if hours else None


def write(
    kind: str, settings: MessageSettings, facts: Mapping[str, Any], key: str, *, is_row: bool = False
) -> Letter | None:
    """None unless `when` holds. `key` stands in for a missing `once_per` setting.

    The rows of one read share their `key`, so they are told apart by their id and by what the text shows of them.
    """
    known, for_rules = dict(facts), dict(facts)
    try:
        for name, value in settings.values.items():
            known[name], for_rules[name] = value.value(known), value.as_fact(for_rules)
        if settings.when and not settings.when.holds(for_rules):
            return None
        to, once = settings.to.recipient(known), settings.once_per.value(known) if settings.once_per else key
    except TooCostly:
        return Letter(digest(kind, key), kind, settings, known, None, "an expression that takes too long")
    shown = {one.name: one.find(known) for one in settings.text.placeholders}
    lacks = next((name for name, value in shown.items() if value is None), "")
    if settings.once_per and (once in (None, "", []) or (isinstance(once, list) and None in once)):
        lacks, once = settings.once_per.source, to_json(known)
    elif is_row and not settings.once_per:
        once = [key, shown, item.get("id") if isinstance(item := known.get("item"), dict) else None]
    if not (lacks or _says_something(settings, shown)):
        lacks = next(iter(shown))
    return Letter(digest(kind, as_text(once), to and stored_name(to)), kind, settings, known, to, lacks)


def _says_something(settings: MessageSettings, shown: Mapping[str, Any]) -> bool:
    """Telegram takes no blank message."""
    return all(
        any((piece if isinstance(piece, str) else as_text(shown[piece.name])).strip() for piece in sentence.pieces)
        for sentence in settings.text.by_language.values()
    )
