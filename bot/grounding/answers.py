"""The figures, ids, links and addresses of an answer that have no source."""

import re
from dataclasses import dataclass
from datetime import time
from decimal import Decimal
from functools import cached_property

from bot.grounding.arithmetic import ABOUT_TIME, IDENTIFIES, Arithmetic, rounding
from bot.grounding.dates import Calendar
from bot.grounding.ledger import Found, Origin
from bot.grounding.mentions import Day, Kind, Mention
from bot.grounding.sources import EXAMPLE, Sources, words_in
from bot.grounding.vocabulary import languages_of, vocabulary
from bot.models.messages import ToolResult
from tools.folding import fold

MAY_HOLD_ONE = re.compile(r"\d|\w\.[^\W\d_]{2}|://")
_LIST_ITEM = re.compile(r"^[ \t>#*_]*(?:(\d\d?)[.)、）](?!\d)|[-*•] )", re.MULTILINE)
_AFTER_AN_EXAMPLE = re.compile(rf"{EXAMPLE.pattern}[ ,:，：、]{{0,3}}[`\"“«*#']{{0,3}}$", re.IGNORECASE)
_NAME = r"[A-ZÀ-ÞА-ЯЁ][^\W\d_]+"
_STREET = re.compile(
    rf"\d{{1,5}}\w? (?P<en>(?:{_NAME} ){{1,3}})(?:Street|St|Avenue|Ave|Road|Rd|Lane|Boulevard|Blvd|Drive|Way|Square)\b"
    rf"|(?:[Cc]alle|[Aa]venida|Av\.|Plaza|Paseo|[Rr]ua|[Rr]ue|Via|ул\.|[Уу]лиц\w|[Пп]роспект\w?) (?:de |del |la )*"
    rf"(?P<other>{_NAME}(?: {_NAME}){{0,2}}),? (?:д\. ?|дом |n[º°] ?|#)?\d{{1,5}}"
)
_MEASURES = re.compile("price|total|amount|cost|qty|quantity|stock|balance")
_UNIT_FACTORS = (7, 12, 24, 30, 60)
_SMALL = 32
_MOST_CHECKED = 2000  # figures of one answer
_MOST_MISSING = 12  # after so many, no time is spent on deriving the rest


def unsourced(answer: str, sources: Sources) -> list[Mention]:
    """In order."""
    if not MAY_HOLD_ONE.search(answer):
        return []
    numbering = {item.start(1) for item in _LIST_ITEM.finditer(answer)}
    mentions = [one for one in sources.ledger.read(answer) if one.start not in numbering]
    check = _Check(sources, answer)
    direct = {one: check.is_given(one) for one in mentions[:_MOST_CHECKED]}
    shown = [one for one, is_given in direct.items() if is_given]
    missing: list[Mention] = []
    for mention in (one for one in mentions if not direct.get(one)):
        is_sample = mention.kind in (
            Kind.ID,
            Kind.NUMBER,
            Kind.DATE,
            Kind.TIME,
            Kind.LINK,
        ) and _AFTER_AN_EXAMPLE.search(answer, max(mention.start - 20, 0), mention.start)
        if is_sample and (mention.kind is not Kind.LINK or "@example." in mention.text):
            continue
        if len(missing) < _MOST_MISSING and check.is_derived(mention, sorted(shown, key=lambda one: one.start)):
            shown.append(mention)
        else:
            missing.append(mention)
    return _with_streets(answer, missing, sources)


def _with_streets(answer: str, missing: list[Mention], sources: Sources) -> list[Mention]:
    """A house number is often right by chance, and says little without its street."""
    for match in _STREET.finditer(answer):
        inside = [one for one in missing if match.start() <= one.start < match.end()]
        if inside or sources.lacking(words_in(match["en"] or match["other"]), set(Origin)):
            street = Mention(Kind.ID, *match.span(), match[0], ())
            missing = [*(one for one in missing if one not in inside), street]
    return sorted(missing, key=lambda one: one.start)


@dataclass
class _Check:
    sources: Sources
    answer: str

    @cached_property
    def _calendar(self) -> Calendar:
        return Calendar(self.sources)

    def is_given(self, mention: Mention) -> bool:
        """As it stands. Nearly every figure of a true answer ends here."""
        found = self.sources.find(mention.readings)
        return any(_can_mean(one, mention) for one in found if not self._is_the_clock_by_mistake(one))

    def _is_the_clock_by_mistake(self, found: Found) -> bool:
        """Small models give the time of the message as that of a booking."""
        if found.passage.key != "sent" or found.mention.kind is not Kind.TIME:
            return False
        has_results = any(isinstance(entry.message, ToolResult) for entry in self.sources.this_turn)
        words = vocabulary(languages_of(self.answer, self.sources.ledger.language))
        return has_results and not any(now in fold(self.answer) for now in words.now)

    def is_derived(self, mention: Mention, shown: list[Mention]) -> bool:
        sources = self.sources
        if mention.kind is Kind.LINK:  # the site of a known page or mailbox
            site = re.compile(rf"(?:.*@)?{re.escape(str(mention.readings[0]))}(?:[/?#]|$)")
            known = (one for entry in (*sources.entries, *sources.operators) for one in entry.index)
            return any(isinstance(one, str) and site.match(one) for one in known)
        if mention.kind is Kind.DATE:
            return any(self._calendar.explains_day(day) for day in mention.readings if isinstance(day, Day))
        if any(isinstance(one, str) for one in mention.readings) and any(sources.find_id(mention)):
            return True
        if mention.kind is not Kind.ID and any(one in sources.operators[1].index for one in mention.readings):
            return True
        if mention.kind is Kind.TIME:
            return any(self._calendar.explains_time(one) for one in mention.readings if isinstance(one, time))
        if " " in mention.text and mention.parts and all(any(sources.find([part])) for part in mention.parts):
            return True
        return any(self._is_a_derived_number(mention, number, shown) for number in mention.numbers)

    def _is_a_derived_number(self, mention: Mention, number: Decimal, shown: list[Mention]) -> bool:
        sources, kind = self.sources, mention.kind
        if not number or (kind is Kind.PERCENT and number == 100) or self._is_reformatted(mention, number):
            return True
        texts = sources.passages({Origin.PERSON, Origin.PROGRAM, Origin.OUTSIDE, Origin.REFUSAL})
        if any(sources.is_spelled(number, passage.folded) for passage in texts):
            return True
        if kind is Kind.DURATION:
            return number in self._calendar.gaps() or self._is_a_sum_of_durations(number, shown)
        is_small = kind is Kind.NUMBER and number < _SMALL and mention.text.isdecimal()
        if kind is Kind.NUMBER and not number % 1 and self._is_a_count_or_part_of_a_date(int(number)):
            return True
        arithmetic = Arithmetic(sources, shown, is_money=kind is Kind.MONEY)
        in_cents = [number * 100] if not is_small and kind is not Kind.PERCENT and self._has_cents else []
        return any(arithmetic.explains(one, is_small=is_small) for one in (number, *map(Decimal.normalize, in_cents)))

    @cached_property
    def _has_cents(self) -> bool:
        """Whether the latest results may count money in cents: they have large whole numbers, and no fractions."""
        fields = [one for entry in self.sources.results for one in entry.passages if _MEASURES.search(one.key)]
        money = [one.text for one in fields if not re.search("qty|quantity|stock", one.key)]
        return bool(money) and all(text.isdecimal() for text in money) and max(map(len, money)) > 2

    def _is_reformatted(self, mention: Mention, number: Decimal) -> bool:
        """Rounded, or in another unit."""
        if mention.kind is Kind.DURATION:
            others = [one for factor in _UNIT_FACTORS for one in (number * factor, number / factor)]
            return any(
                found.mention.kind is Kind.DURATION or ABOUT_TIME.search(found.passage.key)
                for found in self.sources.find(others)
            )
        others = [number / 100] if mention.kind is Kind.PERCENT else [number * 100] * self._has_cents
        others += [number * 1000, number / 1000] if mention.kind is Kind.NUMBER else []
        if any(not IDENTIFIES.search(found.passage.key) for found in self.sources.find(others)):
            return True
        recent = (one for entry in self.sources.recent for one in entry.index if isinstance(one, Decimal))
        return any(one != number and abs(one - number) <= rounding(number, whole=True) for one in recent)

    def _is_a_sum_of_durations(self, number: Decimal, shown: list[Mention]) -> bool:
        passages = [one for entry in self.sources.results for one in entry.passages if ABOUT_TIME.search(one.key)]
        mentions = [*(one for one in shown if one.kind is Kind.DURATION), *(m for p in passages for m in p.mentions)]
        lengths = [one.numbers[0] for one in mentions if one.numbers][:_SMALL]
        parts = {part for length in lengths if length > 60 for part in divmod(length, 60)}  # "1 hour 30 minutes"
        return number in parts or any(x + y == number for i, x in enumerate(lengths) for y in lengths[:i])

    def _is_a_count_or_part_of_a_date(self, number: int) -> bool:
        lengths = [length for entry in self.sources.results for length in entry.lengths]
        if number <= max(
            [1, len(_LIST_ITEM.findall(self.answer)), len(self.sources.results), *lengths]
        ) or number == sum(lengths):
            return True
        hours = [time(hour) for hour in (number, number + 12) if hour < 24]
        if any(self.sources.find([Day(0, 0, number), *hours])):
            return True
        return number < _SMALL and any(day.day == number for day in self._calendar.named_days)


def _can_mean(found: Found, mention: Mention) -> bool:
    """A total of 30 is no source for "30 days", nor is "30 days" or order 30 for "$30"."""
    key = found.passage.key
    if mention.kind is Kind.DURATION:
        is_in_a_sentence = found.origin is not Origin.PERSON and len(found.passage.text.split()) > 3
        is_other = (
            is_in_a_sentence or found.mention.kind is Kind.MONEY or _MEASURES.search(key) or IDENTIFIES.search(key)
        )
        return not is_other or bool(ABOUT_TIME.search(key)) or found.mention.kind is Kind.DURATION
    if mention.kind is Kind.MONEY:
        return found.mention.kind in (Kind.MONEY, Kind.NUMBER) and not IDENTIFIES.search(key)
    return True
