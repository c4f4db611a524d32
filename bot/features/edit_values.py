"""What a typed answer to Edit means, going by the value that it replaces."""

import re
from datetime import datetime
from decimal import Decimal
from typing import Any

from bot.chat import typed
from bot.confirmations.overwrites import words_in
from bot.features.edit_dates import read_moment
from bot.grounding.vocabulary import spellings
from bot.locales.words import Words
from storage.confirmation_records import Proposal
from tools.contract import Tool
from tools.files import kinds_within
from tools.folding import fold
from tools.formats import MONEY, Reader, decimal_places, formatted
from tools.template import Sentence
from tools.values import as_text, from_json, is_number

_CLOCK = re.compile(r"(?P<day>\d{4}-\d\d-\d\d[T ])?\d\d:\d\d(?P<seconds>:\d\d(\.\d+)?)?(?P<offset>Z|[+-]\d\d:?\d\d)?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DECIMAL = re.compile(r"-?\d+\.\d+")
_MONEY = {"amount", "price", "total", "cost", "fee"}
_MOST_SPELLED, _LONGEST_SPELLED = 20, 20
_QUESTION_MARKS = ("?", "？", "؟")
_IDS = {"id", "ids", "sku", "skus"}


class NotAValue(Exception):
    """The person has written something else, which is for the model."""


def variants(tool: Tool, name: str) -> list[dict[str, Any]]:
    """The argument's schema, and those that it refers to or chooses among."""
    found: list[dict[str, Any]] = []
    waiting = [tool.schema["properties"].get(name)]
    while waiting and len(found) < 200:
        if isinstance(schema := waiting.pop(0), dict):
            found.append(schema)
            waiting += [one for key in ("anyOf", "oneOf", "allOf") for one in schema.get(key, ())]
            waiting.append(tool.schema.get("$defs", {}).get(str(schema.get("$ref")).removeprefix("#/$defs/")))
    return found


def choices(tool: Tool, name: str, old: Any) -> list[Any]:
    """Empty unless the argument takes one of a few values."""
    if isinstance(old, bool):
        return [True, False]
    listed = [one for schema in variants(tool, name) for one in schema.get("enum", [schema.get("const")])]
    return [one for one in listed if one is not None and not isinstance(one, dict | list)]


def is_hidden(proposal: Proposal, name: str) -> bool:
    """Whether the card shows only what the argument stands for, as an item's name for its id."""
    return any(name in line.covers for line in proposal.lines) and not _formats(proposal, name)


def _formats(proposal: Proposal, name: str) -> set[str]:
    """Those in which the card's texts print it."""
    sources = [*proposal.sentences.values(), *(text for line in proposal.lines for text in line.text.values())]
    placeholders = [one for source in sources for one in Sentence(source).placeholders]
    return {one.format for one in placeholders if one.name.removeprefix("args.") == name}


def as_on_card(proposal: Proposal, name: str, number: Any, words: Words) -> str:
    """A limit of 5000 is 50.00 to someone who sees and types cents as money."""
    form = next((one for one in MONEY if one in _formats(proposal, name)), None)
    return formatted(number, form, Reader(words.wanted, currency=proposal.currency)) if form else as_text(number)


class ValueReader:
    def __init__(self, tool: Tool, proposal: Proposal, name: str, words: Words, now: datetime) -> None:
        self._proposal, self._name, self._language, self._now = proposal, name, words.wanted, now
        self._choices = choices(tool, name, proposal.arguments[name])
        self._formats = _formats(proposal, name)
        self._is_file = bool(kinds_within(tool.schema["properties"].get(name)))
        self._is_id = is_hidden(proposal, name) or bool(_IDS & set(words_in(name)))

    def read(self, text: str) -> Any:
        """Raises NotAValue."""
        old = self._proposal.arguments[self._name]
        if self._is_file:
            raise NotAValue
        if isinstance(old, dict | list) and text.startswith(("{", "[")):
            try:
                return from_json(text)
            except ValueError:
                raise NotAValue from None
        if isinstance(old, list):
            return [self._one(line.strip(), old[0] if old else "") for line in text.splitlines() if line.strip()]
        named = [one for one in self._choices if words_in(as_text(one)) == words_in(text) != []]
        return named[0] if len(named) == 1 and isinstance(old, str) else self._one(text, old)

    def _one(self, text: str, old: Any) -> Any:
        value: Any = None
        if isinstance(old, bool):
            value = typed.read_boolean(text)
        elif is_number(old):
            value = self._number(text)
        elif isinstance(old, str):
            value = self._text(text, old)
        if value is None:
            raise NotAValue
        return value

    def _number(self, text: str) -> Any:
        currency = self._proposal.currency
        if not (amount := typed.read_amount(text, self._language, currency)):
            return None if self._is_id or "cents" in self._formats else self._spelled(text)
        number = amount.number
        if "cents" in self._formats or (amount.is_money and {"cents", "minor"} & set(words_in(self._name))):
            number = number.scaleb(decimal_places("money", currency))
        return int(number) if number == number.to_integral_value() else from_json(f"{number:f}")

    def _spelled(self, text: str) -> int | None:
        """Such as "two" or "zwei"."""
        if len(text) > _LONGEST_SPELLED:
            return None
        word, languages = fold(text).rstrip(".!。"), ("en", self._language)
        return next((one for one in range(_MOST_SPELLED + 1) if spellings(one, languages).fullmatch(word)), None)

    def _text(self, text: str, old: str) -> str | None:
        if clock := _CLOCK.fullmatch(old):
            is_as_stored = (given := _CLOCK.fullmatch(text)) and given["day"] and clock["day"]
            return text if is_as_stored else self._at(text, clock)
        if _DAY.fullmatch(old):
            day, at = read_moment(text, self._language, self._now)
            return day.isoformat() if day and at is None else None
        is_money = self._formats & {"money", "cents", ".2f"} or _MONEY & set(words_in(self._name))
        if is_money and (_DECIMAL.fullmatch(old) or old.isdecimal()):  # shops often take money as text
            if (number := self._number(text)) is None:
                return None
            places = max(len(one.partition(".")[2]) for one in (old, as_text(number)))
            return f"{Decimal(as_text(number)):.{places}f}"
        if (self._is_id and _describes(text, old)) or typed.is_backing_out(text):
            return None
        return None if text.endswith(_QUESTION_MARKS) and not old.endswith(_QUESTION_MARKS) else text

    def _at(self, text: str, old: re.Match[str]) -> str | None:
        """A new day, time or both, on the clock that the card shows, and written as the old value is."""
        day, at = read_moment(text, self._language, self._now)
        ending = re.sub(r"\d", "0", old["seconds"] or "") + (old["offset"] or "")
        if not old["day"]:
            return f"{at:%H:%M}{ending}" if at is not None and not day else None
        try:
            stored = datetime.fromisoformat(old[0])
        except ValueError:
            return None
        if not day and at is None:
            return None
        is_converted = stored.tzinfo and self._formats & {"date", "time", "datetime"}
        shown = stored.astimezone(self._now.tzinfo) if is_converted else stored
        moment = datetime.combine(day or shown.date(), shown.time() if at is None else at, shown.tzinfo)
        moment = moment.astimezone(stored.tzinfo) if is_converted else moment
        return f"{moment:%Y-%m-%d}{old['day'][-1]}{moment:%H:%M}{ending}"


def _describes(text: str, old_id: str) -> bool:
    """Such as "the blue one" or "blue", in place of 7730458."""
    has_lost_digits = any(map(str.isdigit, old_id)) and not any(map(str.isdigit, text))
    return has_lost_digits or (" " in text and " " not in old_id)
