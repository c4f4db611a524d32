"""Finds the links, dates, times, ids and numbers in a text, each with every way in which it can be read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time, tzinfo
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from bot.grounding import links
from bot.grounding.patterns import lazily
from bot.grounding.vocabulary import CJK, Languages, languages_of, vocabulary
from tools.folding import fold


class Kind(Enum):
    LINK = "link"  # or an email address
    DATE = "date"
    TIME = "time"
    ID = "id"  # or a phone number
    NUMBER = "number"
    MONEY = "money"
    PERCENT = "percent"
    DURATION = "duration"


class Day(NamedTuple):
    """0 stands for what was left out."""

    year: int
    month: int
    day: int


Reading = Decimal | Day | time | str  # a link or an id is text


@dataclass(frozen=True, slots=True)
class Mention:
    kind: Kind
    start: int
    end: int
    text: str
    readings: tuple[Reading, ...]
    parts: tuple[Decimal, ...] = ()  # "2 100" may also be two numbers
    precision: Decimal = Decimal()  # of a figure such as "61.9K": what its last digit is worth

    @property
    def numbers(self) -> list[Decimal]:
        return [one for one in self.readings if isinstance(one, Decimal)]


_LETTER = "A-Za-zА-Яа-яЁё"
_WORD = rf"[^\W\d_{CJK}]{{2,12}}"
_PERIOD = r"[ap]\.? ?m\b\.?"
_YEAR = r"(?:,? (?:de |del )?(?P<year>(?:19|20)\d\d)(?![\d:]))?"
_NUMBER = r"\d{1,3}(?:[,.'’٬]\d{3}|,\d\d(?=,\d\d))+(?!\d)(?:[.,٫]\d+)?|\d+(?:[.,٫]\d+)?"
_TOKEN = lazily(
    rf"""(?P<iso>(?<![\w-])\d{{4}}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?(?!-?\d))
    |(?P<numeric>(?<![\d.])\d{{1,4}}(?P<between>[./-])\d\d?(?P=between)(?:\d{{4}}|\d\d?)(?![.-]?\d))
    |(?P<cjk>(?:\d{{4}}\ ?[年년]\ ?)?\d\d?\ ?[月월]\ ?\d\d?\ ?[日号號일]?)
    |(?P<short>(?<![\d./])\d\d?/\d\d?(?![\d/]|[.,]\d))
    |(?P<dotted>(?<![\d.])\d{{2,3}}(?:\.\d{{3}}){{2}}(?:/\d{{4}})?-\d\d?(?![\d.]\d))
    |(?P<myriads>\d{{1,4}}[万萬만]\ ?(?:\d[千천]|\d{{1,4}}(?![\d.,])))
    |(?P<clock>\d\d?(?::\d\d(?::\d\d)?(?!\d)(?:\ ?{_PERIOD.replace(" ", "[ ]")})?
        |(?:\.\d\d)?\ ?{_PERIOD.replace(" ", "[ ]")}|h\d\d\b
        |\ ?(?:[点點]|時(?!間)|시(?!간))(?:\ ?[半반]|\ ?\d\d?[分분]|\d\d?)?))
    |(?P<groups>(?:\+\d{{1,3}}[ -]?)?(?:\(\d{{2,5}}\)[ -]?|0\d{{2,4}}/)?\d{{1,5}}(?:[ -]\d{{2,8}}){{1,6}}(?:[.,]\d\d?)?
        (?![\d{_LETTER}]|[.,:-]\d))
    |(?P<id>(?<![\d{_LETTER}])(?![A-Z]{{1,3}}\d{{1,3}}[.,]\d{{2,3}}\b)
        (?:[{_LETTER}]{{1,12}}[-_]){{0,2}}(?=[\d_-]{{0,40}}[{_LETTER}]|(?<=[-_]))
        [{_LETTER}]{{0,40}}\d[\d{_LETTER}]{{0,80}}(?:[-_][\d{_LETTER}]{{1,40}}){{0,8}})
    |(?P<number>{_NUMBER})""",
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_NUMBER = lazily(_NUMBER)
_DAY_THEN_MONTH = lazily(
    rf"(?<![\d.,:$€£])(?P<day>\d\d?)(?:st|nd|rd|th|er|\.|º|-?го|-?е)? (?:de |of )?(?P<month>{_WORD})\.?{_YEAR}"
)
_MONTH_THEN_DAY = lazily(rf"\b(?P<month>{_WORD})\.? (?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?(?![\d:]|[.,]\d){_YEAR}")
_WITH_UNIT = lazily(
    r"(?:[x×]|USD|EUR|RUB|CNY|RMB)?(\d+)(?:-?[^\W\d_]{1,12})?|(\d+)-(\d+)-?[^\W\d_]{1,12}|(?:\d\d?[dhms]){2,3}"
)
_SIGNS = "$€£¥￥₽₴₺₹₩₫฿₪"
_CURRENCY_AFTER = lazily(
    rf" ?(?:[{_SIGNS}]|USD|EUR|GBP|RUB|CNY|MXN|dollars?|euros?|pounds?|dólar(?:es)?|pesos?|руб\w*|доллар\w*|евро|грн"
    r"|(?:CHF|BRL|INR|JPY|PLN|CAD|AUD|zł|Kč|kr|TL|đ)\b|美元|欧元|英镑|元|块|円|원|บาท)",
    re.IGNORECASE,
)
_PERCENT_AFTER = lazily(r" ?(?:[%％٪]|percent|por ciento|процент\w*)")
# "3 days", "3-5 business days", "5个工作日"
_UNIT_AFTER = lazily(
    rf"(?: ?(?:[-–—~到至]|to|a|до) ?\d+)?[ -]?(?:[个個]?([{CJK}]{{1,3}})|(\w+)(?: (\w+))?)", re.IGNORECASE
)
_WORKING = ("business", "working", "calendar", "рабоч", "календарн")
_WORD_AFTER = lazily(rf"( ?)([{CJK}]|[^\s\d.,;:!?()*|/{CJK}-]{{1,12}})")
_TYPOGRAPHY = str.maketrans("\u2010\u2011\u2212\u00a0\u202f\u2009：．", "---   :.")
_WIDE_COMMA = lazily("(?<=[０-９])，(?=[０-９]{3})")
_OFFSET = lazily(r"\b(?:UTC|GMT) ?[+-]\d\d?(?::\d\d)?")  # the name of a zone, and no figure
QUARTER = lazily("Q[1-4]")  # in prose; as an argument it may be an id
_DIGIT = lazily(r"\d")
LONGEST_NUMBER = 18  # digits. Anything longer is an id, and would overflow Decimal's arithmetic


def mentions_in(text: str, language: str, zone: tzinfo) -> list[Mention]:
    """In order. `language` is the reader's, and `zone` lets a time with an offset be read as their own."""
    written, text = text, _WIDE_COMMA.sub(",", text.translate(_TYPOGRAPHY))
    found = [Mention(Kind.LINK, start, end, text[start:end], (link,)) for start, end, link in links.find(text)]
    if _DIGIT.search(rest := blanked(text, found)):
        languages = languages_of(rest, language)
        found += (named := list(_named_dates(rest, languages)))
        rest = _OFFSET.sub(lambda match: "\0" * len(match[0]), blanked(rest, named))
        found += (one for match in _TOKEN.finditer(rest) for one in _read(match, languages, zone))
    if text != written:
        found = [replace(one, text=written[one.start : one.end]) for one in found]
    return sorted(found, key=lambda one: one.start)


def squashed(text: str) -> str:
    """An id without case or punctuation."""
    if text.isascii() and text.isalnum():
        return text.lower()
    return "".join(str(int(char)) if char.isdecimal() else char for char in fold(text) if char.isalnum())


def blanked(text: str, taken: list[Mention]) -> str:
    pieces, position = [], 0
    for mention in taken:
        pieces += [text[position : mention.start], "\0" * (mention.end - mention.start)]
        position = mention.end
    return "".join([*pieces, text[position:]])


def _named_dates(text: str, languages: Languages) -> Iterator[Mention]:
    position = 0
    candidates = [*_DAY_THEN_MONTH.finditer(text), *_MONTH_THEN_DAY.finditer(text)]
    for match in sorted(candidates, key=lambda one: one.start()):
        name, day = match["month"], int(match["day"])
        month = vocabulary(languages).months.get(fold(name))
        # Not "2 may be late", "1 set" or "3 out of 4".
        is_other_word = len(name) < 4 and name.isascii() and name.islower() and not match["year"]
        if month and 0 < day < 32 and match.start() >= position and not is_other_word:
            yield _mention(Kind.DATE, match, [Day(int(match["year"] or 0), month, day)])
            position = match.end()


def _mention(kind: Kind, match: re.Match[str], readings: Sequence[Reading]) -> Mention:
    text = match[0].removesuffix(".")
    return Mention(kind, match.start(), match.start() + len(text), text, tuple(dict.fromkeys(readings)))


def _read(match: re.Match[str], languages: Languages, zone: tzinfo) -> Iterator[Mention]:
    text, form = match[0], match.lastgroup
    if form == "iso":
        with suppress(ValueError, OverflowError):
            yield from _moment(match, zone)
            return
    elif form in ("numeric", "cjk") and (days := _days(text)):
        yield _mention(Kind.DATE, match, [*days, squashed(text)])
        return
    elif form == "short" and (days := _days(text)):  # or a fraction, or a card's last month
        yield replace(_mention(Kind.DATE, match, days), parts=tuple(map(Decimal, text.split("/"))))
        return
    elif form == "myriads":
        myriads, rest = map(Decimal, re.findall(r"\d+", text))
        yield _mention(Kind.NUMBER, match, [myriads * 10_000 + rest * (1 if text[-1].isdecimal() else 1000)])
        return
    elif form == "clock" and (times := _times(text)):
        yield _mention(Kind.TIME, match, times)
        return
    elif form == "dotted" or (form == "id" and not _WITH_UNIT.fullmatch(text)):
        yield _mention(Kind.ID, match, [squashed(text)])
        return
    elif form in ("groups", "numeric") and (whole := _grouped(match, languages)):
        yield whole
        return
    for number in _PLAIN_NUMBER.finditer(match.string, *match.span()):
        mention = _number(number, languages)
        yield replace(mention, readings=(*mention.readings, squashed(text))) if form == "id" else mention


def _moment(match: re.Match[str], zone: tzinfo) -> list[Mention]:
    written = datetime.fromisoformat(match[0].upper())
    moments = [written, written.astimezone(zone)] if written.tzinfo else [written]
    day = _mention(Kind.DATE, match, [Day(one.year, one.month, one.day) for one in moments])
    clock = _mention(Kind.TIME, match, [time(one.hour, one.minute) for one in moments])
    if len(match[0]) == len("2000-01-01"):
        return [day]
    split = match.start() + len("2000-01-01")
    return [replace(day, end=split, text=day.text[:10]), replace(clock, start=split + 1, text=clock.text[11:])]


def _days(text: str) -> list[Day]:
    """Day first, month first or year first."""
    *first, a, b = map(int, re.findall(r"\d+", text))
    if not first:
        orders = [(0, a, b), (0, b, a)][: 1 if re.search("[月월]", text) else 2]
    elif first[0] > 31:
        orders = [(first[0], a, b)]
    elif not re.search(r"\d\d$", text):  # "3-1-3" has no year
        orders = []
    else:
        orders = [(b if b > 99 else 2000 + b, *pair) for pair in ((a, first[0]), (first[0], a))]
    return [Day(*order) for order in orders if 0 < order[1] < 13 and 0 < order[2] < 32]


def _times(text: str) -> list[time]:
    hour, minute, *_ = *map(int, re.findall(r"\d+", text)), 30 if re.search("[半반]", text) else 0
    if period := re.search(_PERIOD, text, re.IGNORECASE):
        hours = [hour % 12 + (12 if period[0][0] in "pP" else 0)]
    else:
        hours = [hour, hour + 12] if 0 < hour < 12 and not text.startswith("0") else [hour]
    return [time(one % 24, minute) for one in hours if hour < 25 and minute < 60]


def _grouped(match: re.Match[str], languages: Languages) -> Mention | None:
    """Digits with spaces or hyphens between them: a large number or a phone's. None for a range or a list."""
    text = match[0]
    parts = tuple(map(Decimal, re.findall(r"\d+", text)))
    if re.fullmatch(r"\d{1,3}(?: \d{3})+(?:[.,]\d\d?)?", text):
        return replace(_number(match, languages), parts=parts)
    if len(digits := squashed(text)) > 6 and not re.search("[.,]", text):
        return replace(_mention(Kind.ID, match, [digits]), parts=parts)
    return None


def _number(match: re.Match[str], languages: Languages) -> Mention:
    text, (start, end), written = match.string, match.span(), match[0]
    numbers = list(values_of(written))
    precision = Decimal()
    if numbers and numbers[0] < 10_000 and (found := _multiplier(text, end, languages)):
        size, after_word = found
        precision = Decimal(size).scaleb(int(numbers[0].as_tuple().exponent))
        is_certain = after_word - end > 3 or not text[end:after_word].isascii()  # "2m" may be a cable's length
        numbers = [*(one * size for one in numbers), *([] if is_certain else numbers)]
        end = after_word if is_certain else end
    kind = Kind.NUMBER
    if sign := re.search(f"[{_SIGNS}] ?$", text[max(start - 2, 0) : start]):
        kind, start = Kind.MONEY, start - len(sign[0])
    elif after := _CURRENCY_AFTER.match(text, end):
        kind, end = Kind.MONEY, after.end()
    elif after := _PERCENT_AFTER.match(text, end):
        kind, end = Kind.PERCENT, after.end()
    elif unit_end := _end_of_unit(text, end, languages):
        kind, end = Kind.DURATION, end if _DIGIT.search(text, end, unit_end) else unit_end
    readings: list[Reading] = [*numbers]
    if not numbers or (kind is Kind.NUMBER and not precision and not re.search("[.,٫]", written)):
        readings.append(squashed(written))
    elif kind is Kind.NUMBER and re.fullmatch(r"\d\d?\.\d\d", written):  # also a day or a time, in much of Europe
        readings += [*_days(written)[-1:], *_times(written)]
    elif kind is Kind.NUMBER and re.fullmatch(r"\d\d?\.\d\. ", text[start : end + 2]):  # "am 26.2. um"
        readings += _days(written)[-1:]
    parts = tuple(map(Decimal, written.split(","))) if re.fullmatch(r"\d+(,\d+)+", written) else ()
    return Mention(kind, start, end, text[start:end], tuple(readings), parts, precision)


def _multiplier(text: str, position: int, languages: Languages) -> tuple[int, int] | None:
    """The size of a word such as "thousand" after a number, and where it ends."""
    match = _WORD_AFTER.match(text, position)
    if not match or (match[1] and len(match[2]) == 1 and match[2].isascii()):
        return None
    size = vocabulary(languages).multipliers.get(fold(match[2]))
    return (size, match.end()) if size else None


def _end_of_unit(text: str, position: int, languages: Languages) -> int:
    """Where the unit of time after a number ends, or 0."""
    if not (match := _UNIT_AFTER.match(text, position)):
        return 0
    units = vocabulary(languages).units
    if match[1]:
        # "5日" is a day of the month, and "2027年" a year.
        known = [
            size for size in range(len(match[1]), 0, -1) if match[1][:size] in units and match[1][:size] not in "日月"
        ]
        return (
            match.start(1) + known[0] if known and not text[max(position - 4, 0) : position].rjust(4).isdecimal() else 0
        )
    group = 3 if match[3] and match[2].lower().startswith(_WORKING) else 2
    word = fold(match[group])
    return (
        match.end(group)
        if len(word) > 2 and word in units and not text[max(position - 4, 0) : position].rjust(4).isdecimal()
        else 0
    )


@lru_cache(maxsize=4096)
def values_of(written: str) -> tuple[Decimal, ...]:
    """The likelier reading first: "1,234" is a thousand and more, or one and a bit."""
    digits = re.sub("[ '’٬]", "", written).replace("٫", ".")
    *groups, last = re.split("[.,]", digits)
    marks = re.findall("[.,]", digits)
    if len(digits) - len(marks) > LONGEST_NUMBER:
        return ()
    whole, fraction = Decimal("".join([*groups, last])), Decimal(f"{''.join(groups) or 0}.{last}")
    if not marks or (len(marks) > 1 and marks[-1] == marks[-2]):
        return (whole,)
    if len(marks) == 1 and len(last) == 3 and 0 < int(groups[0]) < 1000:
        return (whole, fraction) if marks == [","] or last.endswith("00") else (fraction, whole)
    return (fraction,)
