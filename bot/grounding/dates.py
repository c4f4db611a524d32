"""The days and times that follow from what a person said: "tomorrow", "on Friday", "in two weeks", "at three"."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import islice, pairwise

from bot.grounding.arithmetic import ABOUT_TIME
from bot.grounding.ledger import Entry, Origin
from bot.grounding.mentions import Day, Kind, Mention, mentions_in
from bot.grounding.patterns import lazily
from bot.grounding.sources import Sources, words_in
from bot.grounding.vocabulary import CJK, UNSPACED, Languages, languages_of, vocabulary
from tools.folding import fold

_DAYS_IN = {"day": 1, "week": 7, "month": 31, "year": 366}
_RELATIVE = {-2: "two days ago", -1: "yesterday", 0: "today", 1: "tomorrow", 2: "in two days", 3: "in three days"}
_MOST_EXPLAINED, _MOST_SPANS = 4, 8
_LONGEST_MINUTES, _LONGEST_TEXT = 24 * 60, 5000
_PART_OF_AN_HOUR = lazily(
    r"half|quarter|thirty|fifteen|forty|media|cuarto|halb|viertel|demi|quart|пол|четверт|半|刻|반|mezz|meia|пів|wpół|buçuk"
)


@dataclass
class Calendar:
    sources: Sources
    is_for_an_answer: bool = False  # which may speak of other days than the one that the person named

    @cached_property
    def today(self) -> date:
        return self.sources.now.date()

    @cached_property
    def named_days(self) -> set[date]:
        """Those that the person's words can mean."""
        offsets: set[int] = set()
        for offset, weekday in _day_words(self.sources.said, self.sources.languages):
            offsets |= {n for n in range(-7, 15) if (self.today.weekday() + n) % 7 == offset} if weekday else {offset}
        # A message may be answered after midnight.
        starts = {self.today, *(day for day in self._known(self.sources.recent, sent=True))}
        return {start + timedelta(offset) for start in starts for offset in offsets} | self._written

    @cached_property
    def _written(self) -> set[date]:
        found = set()
        for mention in self._mentions:
            for day in (one for one in mention.readings if isinstance(one, Day)):
                for year in [day.year] if day.year else range(self.today.year - 1, self.today.year + 2):
                    with suppress(ValueError):
                        whole = date(year, day.month, day.day)
                        found |= {whole} if day.year or -183 < (whole - self.today).days < 366 else set()
        return found

    @cached_property
    def _mentions(self) -> list[Mention]:
        return [mention for passage in self.sources.persons_words for mention in passage.mentions]

    @cached_property
    def _reach(self) -> int:
        """How many days away "next week", "in March" or "in three months" may be."""
        words, said = vocabulary(self.sources.languages), self.sources.said
        spoken = set(words_in(said))
        lengths = [
            _DAYS_IN[unit] * (max(self._counts, default=1) + 1)
            for name, unit in words.units.items()
            if unit in ("week", "month", "year")
            and not (self.named_days and re.match(f"[{CJK}]", name))  # "周五" and "1月5日" name one day
            and _names_a_unit(name, said, spoken)
        ]
        names_a_month = not self._written and any(len(name) > 3 and name in spoken for name in words.months)
        return min(max([*lengths, 366 * names_a_month]), 800)

    @cached_property
    def _counts(self) -> list[int]:
        return [int(one.numbers[0]) for one in self._mentions if one.kind is Kind.DURATION and one.numbers]

    def _known(self, entries: list[Entry], *, sent: bool = False) -> Iterator[date]:
        for entry in entries:
            for reading, found in entry.index.items():
                if isinstance(reading, Day) and reading.year and (found[0].passage.key == "sent") == sent:
                    with suppress(ValueError):
                        yield date(*reading)

    @cached_property
    def _lengths(self) -> set[int]:
        """The durations that are in play, in whatever unit."""
        written = {
            int(number)
            for entry in (*self.sources.recent, self.sources.operators[0])
            for passage in entry.passages
            for mention in passage.mentions
            if mention.kind is Kind.DURATION or ABOUT_TIME.search(passage.key)
            for number in mention.numbers
            if 0 < number < _LONGEST_MINUTES
        }
        return written | {number for number, _ in self.sources.spelled_lengths(self.sources.said)}

    @cached_property
    def _dates(self) -> list[date]:
        return list(dict.fromkeys(self._known(self.sources.recent)))

    @cached_property
    def _times(self) -> list[time]:
        return list({one: None for entry in self.sources.recent for one in entry.index if isinstance(one, time)})

    @cached_property
    def gaps(self) -> set[int]:
        """The numbers of days between today and the dates in play."""
        return {abs((day - self.today).days) for day in (*self._dates, *self.named_days)}

    @cached_property
    def spans(self) -> set[int]:
        """The numbers of days from one date to the next: the nights of a stay."""
        return {abs((one - other).days) for one, other in pairwise(self._dates[:_MOST_SPANS])}

    def is_in_another_zone(self, wanted: time, *, names_a_zone: bool) -> bool:
        """Zones differ by hours. Without a zone's name, only odd minutes show that it is the same time."""
        if names_a_zone:
            return any((wanted.minute - one.minute) % 30 == 0 for one in self._times)
        now = self.sources.now
        return bool(wanted.minute % 15) and wanted.minute == now.minute and wanted.hour % 12 != now.hour % 12

    def explains_day(self, wanted: Day) -> bool:
        for year in [wanted.year] if wanted.year else range(self.today.year - 1, self.today.year + 2):
            with suppress(ValueError):
                if self._explains(date(year, wanted.month, wanted.day)):
                    return True
        return False

    def _explains(self, day: date) -> bool:
        ahead = (day - self.today).days
        if day in self.named_days or 0 < abs(ahead) <= self._reach:
            return True
        if self.is_for_an_answer and (not ahead or self._follows_from_a_text(day)):
            return True
        if self.named_days:  # then today, too, is the wrong day
            return self.is_for_an_answer and self._is_a_length_away(day)
        if not ahead or (0 < ahead < 62 and self._is_said(day.day)):  # "the 5th"
            return True
        if any(abs(ahead) == count for count in self._counts) or (
            0 < ahead < 15 and self._is_said(ahead, digits=False)
        ):
            return True
        return self._is_a_length_away(day)

    def _is_a_length_away(self, day: date) -> bool:
        """The day of a delivery, and 30 days for a return. Only what the person said counts backwards."""
        lengths = {*self._lengths, *(-count for count in self._counts)}
        return any((day - known).days in lengths for known in self._dates)

    def _follows_from_a_text(self, day: date) -> bool:
        """A page says "in 5 business days", or an email "on Saturday"."""
        ahead = (day - self.today).days
        if not 0 < ahead < 400:
            return False
        texts = [one for entry in self.sources.results for one in entry.passages if one.origin is Origin.OUTSIDE]
        workdays = sum((self.today.weekday() + n) % 7 < 5 for n in range(1, ahead + 1))
        lengths = {m.numbers[0] for one in texts for m in one.mentions if m.kind is Kind.DURATION and m.numbers}
        if ahead in lengths or (day.weekday() < 5 and workdays in lengths):
            return True
        text = " ".join(one.folded for one in texts)[:_LONGEST_TEXT]
        return ahead < 8 and (day.weekday(), True) in _day_words(text, languages_of(text, self.sources.ledger.language))

    def _is_said(self, number: int, *, digits: bool = True) -> bool:
        if digits and any(one.kind is Kind.NUMBER and number in one.numbers for one in self._mentions):
            return True
        return number > 1 and self.sources.is_spelled(Decimal(number), self.sources.said)

    def explains_time(self, wanted: time, starts: Iterable[time] = ()) -> bool:
        said = self.sources.said
        if wanted == time(12) and any(name in said for name in vocabulary(self.sources.languages).noon):
            return True
        is_part = wanted.minute % 15 == 0 and _PART_OF_AN_HOUR.search(said)
        hours = {wanted.hour, wanted.hour + 1} if is_part and wanted.minute else {wanted.hour}
        if (is_part or not wanted.minute or self._is_said(wanted.minute)) and any(
            self._is_said(hour) or self._is_said(hour % 12 or 12) or self._is_hour(hour) for hour in hours
        ):
            return True
        # A start and a length give an end, and "in 20 minutes" counts from now.
        lengths = {length * unit for length in self._lengths for unit in (1, 60)}
        return any(abs(minutes(wanted) - minutes(start)) in lengths for start in (*self._times, *starts))

    def _is_hour(self, hour: int) -> bool:
        """As in "в 3 часа", "3 hours" or "下午三点"."""
        if any(one.kind is Kind.DURATION and {hour, hour % 12} & set(one.numbers) for one in self._mentions):
            return True
        return hour % 12 == 1 and bool(re.search(r"at one|la una|в час|一点", self.sources.said))


def days_meant(text: str, language: str, now: datetime) -> dict[str, date]:
    """For the model, which is often a day or a year out: "tomorrow", "the coming Friday" and "11 March" as dates."""
    today, meant = now.date(), {}
    for offset, weekday in _day_words(fold(text), languages_of(text, language)):
        day = today + timedelta((offset - today.weekday() - 1) % 7 + 1 if weekday else offset)
        meant[f"the coming {day:%A}" if weekday else _RELATIVE[offset]] = day
    for mention in mentions_in(text, language, now.tzinfo or UTC):
        days = [one for one in mention.readings if isinstance(one, Day)]
        if mention.kind is Kind.DATE and len(days) == 1 and not days[0].year:
            with suppress(ValueError):
                each = (date(today.year + step, *days[0][1:]) for step in (-1, 0, 1))
                day = min(each, key=lambda one: abs(one - today))
                meant[f"the nearest {day.day} {day:%B}"] = day
    return dict(islice(meant.items(), _MOST_EXPLAINED))


def _day_words(folded: str, languages: Languages) -> Iterator[tuple[int, bool]]:
    """Each offset from today, or each weekday's number and True."""
    pattern, meanings = _day_pattern(languages)
    return (meanings[(match.lastindex or 1) - 1] for match in pattern.finditer(folded))


@lru_cache(maxsize=64)
def _day_pattern(languages: Languages) -> tuple[re.Pattern[str], list[tuple[int, bool]]]:
    words = vocabulary(languages)
    # The longest first: "day after tomorrow" is not "tomorrow".
    meanings = {_word(name): (words.days[name], False) for name in sorted(words.days, key=len, reverse=True)}
    for name, weekday in words.weekdays.items():
        is_inflected = len(name) > 4 and not name.isascii()
        meanings[_word(name[:-1], ending=True) if is_inflected else _word(name, plural=True)] = weekday, True
    return re.compile("|".join(f"({one})" for one in meanings)), list(meanings.values())


def _names_a_unit(name: str, said: str, spoken: set[str]) -> bool:
    """A short name is often another language's word: "an" is a French year, and "moi" no form of "mois"."""
    if len(name) > 4 or (len(name) > 3 and not name.isascii()):
        return bool(re.search(_word(name[:-1], ending=True), said))
    return name in spoken and (len(name) > 2 or not name.isascii())


def minutes(moment: time) -> int:
    return moment.hour * 60 + moment.minute


def _word(name: str, *, ending: bool = False, plural: bool = False) -> str:
    if re.match(f"[{UNSPACED}]", name):
        return re.escape(name)
    return rf"\b{re.escape(name)}" + (r"\w{0,2}\b" if ending else r"s?\b" if plural else r"\b")
