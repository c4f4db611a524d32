"""The figures, ids, links and addresses of an answer that have no source."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import time
from decimal import Decimal
from functools import cached_property
from itertools import islice, pairwise

from bot.grounding.arithmetic import ABOUT_TIME, IDENTIFIES, MOST_SAID, Arithmetic, rounding
from bot.grounding.dates import Calendar, minutes
from bot.grounding.ledger import Found, Origin
from bot.grounding.mentions import QUARTER, Day, Kind, Mention
from bot.grounding.patterns import lazily
from bot.grounding.sources import EXAMPLE, Sources, words_in
from bot.grounding.vocabulary import languages_of, vocabulary
from bot.models.messages import ToolResult
from tools.folding import fold

MAY_HOLD_ONE = lazily(r"\d|\w\.[^\W\d_]{2}|://")
_LIST_ITEM = lazily(r"^[ \t>#*_]*(?:(\d\d?)[.)、）](?!\d)|[-*•] )", re.MULTILINE)
_COUNTED_LINE = lazily(r"^[^\w\n]{0,8}(?:[^\W\d]{1,12} )?(\d\d?)(?=[*_ ]{0,3}[:|)\ufe0f–—])(?!.\d)", re.MULTILINE)
_ROUGHLY = lazily(
    r"(?:[~≈约約약]|\b(?:about|around|roughly|approx\w*\.?|nearly|almost|over|under|than|unos|unas|casi|aproximadamente"
    r"|(?:cerca|alrededor|más|mais|plus|près) de|environ|etwa|rund|ca\.|circa|около|примерно|почти|более))[ *]{0,3}$",
    re.IGNORECASE,
)
_ASKS_FOR_A_RATIO = lazily(
    "%|per ?cent|por ?c[ie]|pourcent|prozent|процент|百分|share|proportion|rate|margin|grow|compar|дол[яю]|рост|增长|占"
)
_ZONE = lazily(r"\b(?:UTC|GMT|[A-Z]{1,2}[SDE]T|[EPC]T|MSK)\b|МСК|\b[A-Z]\w+ [Tt]ime\b")
# What a figure in each unit is multiplied by to give the unit that a record may have it in.
_CONVERSIONS = {
    "lbs?|pounds?": ("0.45359", "453.59"),
    "oz|ounces?": ("28.35",),
    "kg": ("2.2046", "1000"),
    "mph|mi|miles?": ("1.6093",),
    "km/h|km": ("0.62137", "0.27778", "1000"),
    "m/s": ("3.6",),
    "inch(?:es)?": ("2.54", "25.4"),
    "cm": ("0.3937", "10"),
    "ft|feet": ("0.3048",),
}
_AFTER_AN_EXAMPLE = lazily(rf"{EXAMPLE.pattern}[ ,:，：、]{{0,3}}[`\"“«*#']{{0,3}}$", re.IGNORECASE)
_NAME = r"[A-ZÀ-ÞА-ЯЁ][^\W\d_]{1,30}"
_COMPASS = {"north", "south", "east", "west"}
_STREET = lazily(
    rf"\d{{1,5}}\w? (?P<en>(?:{_NAME} ){{1,3}})(?:Street|St|Avenue|Ave|Road|Rd|Lane|Boulevard|Blvd|Drive|Way|Square)\b"
    rf"|(?:[Cc]alle|[Aa]venida|Av\.|Plaza|Paseo|[Rr]ua|[Rr]ue|Via|ул\.|[Уу]лиц\w|[Пп]роспект\w?) (?:de |del |la )*"
    rf"(?P<other>{_NAME}(?: {_NAME}){{0,2}}),? (?:д\. ?|дом |n[º°] ?|#)?\d{{1,5}}"
    rf"|\b(?P<joined>{_NAME}(?:straße|strasse|straat|gasse|allee|gatan)) \d{{1,5}}"
)
_MEASURES = lazily("price|total|amount|cost|qty|quantity|stock|balance")
_UNIT_FACTORS = (7, 12, 24, 30, 60)
_SMALLER_UNITS: dict[str, tuple[int, ...]] = {
    "hour": (60,),
    "day": (24,),
    "week": (7,),
    "month": (30,),
    "year": (12, 365),
}
_SMALL = 32
_LONGEST_PROSE = 50_000
_MOST_CHECKED = 2000  # figures of one answer
_MOST_DERIVED = 300
_MOST_MISSING = 12  # after so many, no time is spent on deriving the rest


def unsourced(answer: str, sources: Sources) -> list[Mention]:
    """In order."""
    if not MAY_HOLD_ONE.search(answer):
        return []
    numbering = {item.start(1) for item in _LIST_ITEM.finditer(answer)}
    counted = enumerate(_COUNTED_LINE.finditer(answer), 1)  # "Step 2:", or the first column of a table
    numbering |= {line.start(1) for count, line in counted if int(line[1]) == count}
    mentions = [one for one in sources.ledger.read(answer) if one.start not in numbering]
    check = _Check(sources, answer)
    direct = {one: check.is_given(one) for one in mentions[:_MOST_CHECKED]}
    shown = [one for one, is_given in direct.items() if is_given]
    missing = [one for one in mentions if not direct.get(one) and not _is_no_fact(one, answer)]
    for _ in range(2):  # a figure may follow from a later one
        waiting, missing = missing, []
        for tried, mention in enumerate(waiting):
            has_time = len(missing) < _MOST_MISSING and tried < _MOST_DERIVED
            (shown if has_time and check.is_derived(mention, _nearest(shown, mention)) else missing).append(mention)
        if len(missing) == len(waiting) or len(missing) >= _MOST_MISSING:
            break
    return _with_streets(answer, missing, sources)


def are_all_given(answer: str, sources: Sources) -> bool:
    """A quick test for the usual answer, whose figures all stand in their sources."""
    check = _Check(sources, answer)
    return all(map(check.is_given, sources.ledger.read(answer))) and not _STREET.search(answer)


def _is_no_fact(mention: Mention, answer: str) -> bool:
    if mention.kind in (Kind.MONEY, Kind.PERCENT, Kind.DURATION):
        return False
    if QUARTER.fullmatch(mention.text):
        return True
    is_harmless = mention.kind is not Kind.LINK or "@example." in mention.text
    return is_harmless and bool(_AFTER_AN_EXAMPLE.search(answer, max(mention.start - 20, 0), mention.start))


def _nearest(shown: list[Mention], mention: Mention) -> list[Mention]:
    """In a long table, a figure follows from those beside it."""
    near = sorted(shown, key=lambda one: abs(one.start - mention.start))[:MOST_SAID]
    return sorted(near, key=lambda one: one.start)


def _with_streets(answer: str, missing: list[Mention], sources: Sources) -> list[Mention]:
    """A house number is often right by chance, and says little without its street."""
    for match in islice(_STREET.finditer(answer), _MOST_MISSING * 4):
        inside = [one for one in missing if match.start() <= one.start < match.end()]
        if inside or sources.lacking(set(words_in(match[match.lastgroup or 0])) - _COMPASS, set(Origin)):
            street = Mention(Kind.ID, *match.span(), match[0], ())
            missing = [*(one for one in missing if one not in inside), street]
    return sorted(missing, key=lambda one: one.start)


@dataclass
class _Check:
    sources: Sources
    answer: str

    @cached_property
    def _calendar(self) -> Calendar:
        return Calendar(self.sources, is_for_an_answer=True)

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
            if mention.parts and all(any(sources.find([part, part + 2000])) for part in mention.parts):
                return True
            return any(self._calendar.explains_day(day) for day in mention.readings if isinstance(day, Day))
        if self._is_part_of_an_id(mention):
            return True
        if any(isinstance(one, str) for one in mention.readings) and any(sources.find_id(mention)):
            return True
        if mention.kind is not Kind.ID and any(one in sources.operators[1].index for one in mention.readings):
            return True
        if mention.kind is Kind.TIME:
            names_a_zone = bool(_ZONE.search(self.answer, mention.end, mention.end + 24))
            return any(
                self._calendar.explains_time(one, _times(shown))
                or self._is_an_opening_hour(one)
                or self._calendar.is_in_another_zone(one, names_a_zone=names_a_zone)
                for one in _times([mention])
            )
        if " " in mention.text and mention.parts and all(any(sources.find([part])) for part in mention.parts):
            return True
        return any(self._is_a_derived_number(mention, number, shown) for number in mention.numbers)

    def _is_an_opening_hour(self, wanted: time) -> bool:
        """The text had only "9-5"."""
        return not wanted.minute and any(
            found.origin in (Origin.PROGRAM, Origin.OUTSIDE)
            and found.mention.kind is Kind.NUMBER
            and re.search("[-–]", found.passage.text[max(found.mention.start - 1, 0) : found.mention.end + 1])
            for found in self.sources.find([Decimal(wanted.hour), Decimal(wanted.hour % 12 or 12)])
        )

    def _ends_a_range_of_days(self, mention: Mention, number: Decimal, shown: list[Mention]) -> bool:
        """As in "March 16–18" and "16–18 March"."""
        beside = (one for one in shown if 0 < max(mention.start - one.end, one.start - mention.end) < 5)
        days = [day._replace(day=int(number)) for one in beside for day in one.readings if isinstance(day, Day)]
        return any(map(self._calendar.explains_day, days))

    def _is_part_of_an_id(self, mention: Mention) -> bool:
        """Its last digits, as in "ending in 4242", all of its digits, or its start before an ellipsis."""
        part = next((one for one in mention.readings if isinstance(one, str)), "").lstrip("x")
        if self.answer.startswith(("…", "..."), mention.end):
            return len(part) > 3 and any(one.startswith(part) for one in self._ids)
        if not part.isdecimal():
            return False
        return any((3 < len(part) < 7 and one.endswith(part)) or part == re.sub(r"\D", "", one) for one in self._ids)

    @cached_property
    def _ids(self) -> list[str]:
        return [one for entry in self.sources.recent for one in entry.index if isinstance(one, str) and len(one) > 7]

    @cached_property
    def _numbers(self) -> list[Decimal]:
        """Of the last few turns, in order of size."""
        return sorted(
            reading
            for entry in self.sources.recent
            for reading, found in entry.index.items()
            if isinstance(reading, Decimal) and any(not IDENTIFIES.search(one.passage.key) for one in found)
        )

    def _is_near_a_number(self, number: Decimal, slack: Decimal) -> bool:
        near = self._numbers[bisect_left(self._numbers, number - slack) : bisect_right(self._numbers, number + slack)]
        return any(one != number for one in near)

    def _is_a_derived_number(self, mention: Mention, number: Decimal, shown: list[Mention]) -> bool:
        sources, kind = self.sources, mention.kind
        if not number or (kind is Kind.PERCENT and number == 100) or self._is_reformatted(mention, number):
            return True
        if sources.is_spelled(number, self._prose):
            return True
        if kind is Kind.DURATION:
            return self._is_a_derived_duration(number, shown)
        is_small = kind is Kind.NUMBER and number < _SMALL and mention.text.isdecimal()
        if kind is Kind.NUMBER and not number % 1 and self._is_a_count_or_part_of_a_date(int(number)):
            return True
        if is_small and self._ends_a_range_of_days(mention, number, shown):
            return True
        arithmetic = self._arithmetic[kind is Kind.MONEY].beside(shown)
        if kind is Kind.PERCENT:
            # Some ratio is near any percentage, so one must have been asked for, or stand beside its figures.
            return bool(shown or _ASKS_FOR_A_RATIO.search(sources.said)) and arithmetic.explains_percentage(number)
        slack = self._roughness(mention, number) or rounding(number, whole=False)
        scales = (1, 100) if not is_small and self._has_cents else (1,)
        return any(arithmetic.explains(number * one, is_small=is_small, slack=slack * one) for one in scales)

    @cached_property
    def _arithmetic(self) -> dict[bool, Arithmetic]:
        return {is_money: Arithmetic(self.sources, is_money=is_money) for is_money in (False, True)}

    @cached_property
    def _prose(self) -> str:
        """The latest of all that may have a number in words."""
        texts = self.sources.passages({Origin.PERSON, Origin.PROGRAM, Origin.OUTSIDE, Origin.REFUSAL})
        latest = "\n".join(passage.folded for passage in texts if passage.key != "sent")[:_LONGEST_PROSE]
        return f"{latest}\n{self.sources.operators[0].passages[0].folded}"

    def _roughness(self, mention: Mention, number: Decimal) -> Decimal:
        """How far "about 170" or "61.9K" may be from the exact figure; 0 for one that claims to be exact."""
        precision = mention.precision if mention.precision <= number else Decimal()
        if _ROUGHLY.search(self.answer, max(mention.start - 20, 0), mention.start):
            return min(precision or Decimal(1).scaleb(int(number.normalize().as_tuple().exponent)), number / 10)
        return min(precision / 2, number / 20)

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
        slack = self._roughness(mention, number) or rounding(number, whole=True)
        after = self.answer[mention.end : mention.end + 10].lstrip(" *")
        factors = [
            Decimal(one) for unit, some in _CONVERSIONS.items() if re.match(rf"(?:{unit})\b", after) for one in some
        ]
        factors += [Decimal(100)] * (self._has_cents and mention.kind is Kind.MONEY and slack >= 1)
        if after.startswith(("°F", "°C")):  # figures are read without their signs
            scale, zero = (Decimal(5) / 9, Decimal(-32)) if after[1] == "F" else (Decimal("1.8"), Decimal(160) / 9)
            if any(self._is_near_a_number(abs((one + zero) * scale), slack * scale) for one in (number, -number)):
                return True
        return any(self._is_near_a_number(number * one, slack * one) for one in (Decimal(1), *factors))

    def _is_a_derived_duration(self, number: Decimal, shown: list[Mention]) -> bool:
        if number in self._calendar.gaps or number in self._calendar.spans:
            return True
        if any(number == count * one for count, unit in self._spelled_lengths for one in _SMALLER_UNITS.get(unit, ())):
            return True
        passages = [one for entry in self.sources.results for one in entry.passages if ABOUT_TIME.search(one.key)]
        mentions = [*(one for one in shown if one.kind is Kind.DURATION), *(m for p in passages for m in p.mentions)]
        lengths = [one.numbers[0] for one in mentions if one.numbers][:_SMALL]
        lengths += [x + y for i, x in enumerate(lengths) for y in lengths[:i]]
        clock = [one[-1] for mention in shown if (one := _times([mention]))]
        lengths += [Decimal(abs(minutes(x) - minutes(y))) for x, y in pairwise(clock)]
        parts = {part for length in lengths if length >= 60 for part in (*divmod(length, 60), length / 60)}
        return number in parts or number in lengths  # "1 hour 30 minutes"

    @cached_property
    def _spelled_lengths(self) -> set[tuple[int, str]]:
        return set(self.sources.spelled_lengths(self._prose))

    def _is_a_count_or_part_of_a_date(self, number: int) -> bool:
        lengths = [length for entry in self.sources.results for length in entry.lengths]
        if number <= max(
            [1, len(_LIST_ITEM.findall(self.answer)), len(self.sources.results), *lengths]
        ) or number == sum(lengths):
            return True
        hours = [time(hour) for hour in (number, number + 12) if hour < 24]
        if any(self.sources.find([Day(0, 0, number), *hours])):
            return True
        if 12 < number < 24 and self._calendar.explains_time(time(number)):  # "15h"
            return True
        return number < _SMALL and any(day.day == number for day in self._calendar.named_days)


def _times(mentions: list[Mention]) -> list[time]:
    return [
        one for mention in mentions if mention.kind is Kind.TIME for one in mention.readings if isinstance(one, time)
    ]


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
