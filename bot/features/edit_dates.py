"""A day, a time or both, as people type them: "tomorrow", "Freitag 15 Uhr", "5 March at 3pm", "05.03.2027"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from bot.chat import typed
from bot.grounding.mentions import Day, Kind, mentions_in
from bot.grounding.vocabulary import languages_of, vocabulary
from tools.folding import fold
from tools.formats import locale_of

_LONGEST = 60
_FIRST_YEAR = 1900  # a smaller one is of another calendar, such as the Persian
_BEFORE_A_DAY = re.compile(r"(on|the|this|el|am|den|le|na|no|dia|во?|у|на|يوم)?")
_IN_DIGITS = re.compile(r"(?<![\d:])(\d\d?)[./](\d\d?)(?:[./](\d{4}|\d\d)|\.)?(?![\d:])")


def read_moment(text: str, language: str, now: datetime) -> tuple[date | None, time | None]:
    """Neither, unless that is all that the text says, and it can be read in one way only."""
    if len(text) > _LONGEST:
        return None, None
    if (at := typed.read_time(text)) is not None:
        return None, at
    plain = typed.with_plain_digits(fold(text)).rstrip("!。")
    for day, start, end in _days(plain, language, now.date()):
        before, after = (part.strip(" ,.،") for part in (plain[:start], plain[end:]))
        if _BEFORE_A_DAY.fullmatch(before):
            rest = after
        elif not after:
            rest = re.sub(rf" {_BEFORE_A_DAY.pattern}$", "", before)
        else:
            continue
        if not rest or (at := typed.read_time(rest)) is not None:
            return day, at
    return None, None


def _days(text: str, language: str, today: date) -> Iterator[tuple[date, int, int]]:
    """Each with its place in the text."""
    words = vocabulary(languages_of(text, language))
    coming = {name: (weekday - today.weekday() - 1) % 7 + 1 for name, weekday in words.weekdays.items()}
    for name, offset in (coming | words.days).items():
        if (start := text.find(name)) >= 0:
            yield today + timedelta(offset), start, start + len(name)
    written = [(_in_digits(digits, language), *digits.span()) for digits in _IN_DIGITS.finditer(text)]
    for mention in mentions_in(text, language, UTC):
        days = [one for one in mention.readings if isinstance(one, Day)]
        if mention.kind is Kind.DATE and len(days) == 1:
            written.append((days[0], mention.start, mention.end))
    for day, start, end in written:
        if language == "fa" and not re.search(r"\d{4}|[^\W\d]", text[start:end]):
            continue  # 10/15 is more likely a day of the Persian calendar
        if day and (found := _next(day, today)):
            yield found, start, end


def _in_digits(digits: re.Match[str], language: str) -> Day | None:
    """In the order of the reader's language. English has both orders, so there 03/04 is left to the model."""
    from babel.dates import get_date_format

    first, second, year = int(digits[1]), int(digits[2]), int(digits[3] or 0)
    pattern = get_date_format("short", locale_of(language)).pattern
    is_day_first = pattern.find("d") < pattern.find("M")
    if first != second and max(first, second) <= 12 and locale_of(language) == "en":
        return None
    day, month = (first, second) if first > 12 or (is_day_first and second <= 12) else (second, first)
    return Day(year + 2000 * (0 < year < 100), month, day)


def _next(day: Day, today: date) -> date | None:
    """Without a year, it is the next such day, unless the last one was only a few weeks ago."""
    for year in [day.year] if day.year else range(today.year - 1, today.year + 2):
        with suppress(ValueError):
            found = date(year, day.month, day.day)
            if year >= _FIRST_YEAR and (day.year or found > today - timedelta(weeks=8)):
                return found
    return None
