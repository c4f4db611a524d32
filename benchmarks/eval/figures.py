"""Finds the links, dates, times, ids and numbers of a text, as English, Spanish, Russian and Chinese write them."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal

from benchmarks.eval.cases import NOW

_MONTHS = [
    "jan(?:uary)?|enero|январ[яь]",
    "feb(?:ruary)?|febrero|феврал[яь]",
    "mar(?:ch)?|marzo|марта?",
    "apr(?:il)?|abril|апрел[яь]",
    "may|mayo|ма[яй]",
    "june?|junio|июн[яь]",
    "july?|julio|июл[яь]",
    "aug(?:ust)?|agosto|августа?",
    "sep(?:t|tember)?|septiembre|сентябр[яь]",
    "oct(?:ober)?|octubre|октябр[яь]",
    "nov(?:ember)?|noviembre|ноябр[яь]",
    "dec(?:ember)?|diciembre|декабр[яь]",
]
_MONTH = rf"\b(?P<month>{'|'.join(_MONTHS)})\b"
_YEAR = r"(?:,? (?:del? )?(?P<year>\d{4}))?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|-?го)?"
_MORNING = r"a\.? ?m\b|de la mañana|утра"
_HALF = rf"(?P<half>{_MORNING}|p\.? ?m\b|de la tarde|de la noche|вечера)"
_HALF_ZH = r"(?P<half>上午|早上|中午|下午|晚上)? ?"
_UNIT_AFTER = re.compile(
    r"(?:\s*(?:-|to|a|到|至)\s*\d+)?[\s-]*个?(?:[%€$£¥₽]|eur|d[oó]l|usd|евро|долл|руб|欧|美元|元|business|working|day|week|month"
    r"|hour|min|d[ií]a|semana|mes|hora|рабоч|дн|ден|недел|месяц|мин|天|工作日|周|小时|分钟)",
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^[\s*#]*\d\d?[.)、](?!\d)", re.MULTILINE)


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    readings: frozenset  # of Decimals, dates, times, and strings for ids and links: "12.03" has three
    has_unit: bool = False


def normalized(text):
    return re.sub("[‐‑–—]", "-", unicodedata.normalize("NFKC", text)).replace("’", "'").replace("*", "")


def figures_in(text):
    """`start` counts in `normalized(text)`."""
    text = rest = normalized(text)
    rest = _LIST_NUMBER.sub(_blank, rest)
    found = []
    for pattern, read in _FORMS:
        for match in re.finditer(pattern, rest, re.IGNORECASE):
            has_unit = _UNIT_AFTER.match(text, match.end()) or re.search("[€$£¥] ?$", text[: match.start()])
            found.append(Figure(match[0].strip(), match.start(), frozenset(read(match)), bool(has_unit)))
        rest = re.sub(pattern, _blank, rest, flags=re.IGNORECASE)
    return sorted(found, key=lambda figure: figure.start)


def readings_in(text):
    return {reading for figure in figures_in(text) for reading in figure.readings}


def _blank(match):
    return "\0" * len(match[0])


def _link(match):
    yield re.sub(r"^https?://|^www\.|[./,;:!?]+$", "", match[0].lower())


def _id(match):
    yield match[0].upper().replace("-", "")


def _dates(year, month, day):
    try:
        yield date(int(year or NOW.year), int(month), int(day))
    except ValueError:
        yield f"{year}-{month}-{day}"


def _date(match):
    month = match["month"]
    if not month.isdigit():
        month = next(number for number, names in enumerate(_MONTHS, 1) if re.fullmatch(names, month, re.IGNORECASE))
    return _dates(match["year"], month, match["day"])


def _date_in_either_order(match):
    return [*_dates(match["year"], match[1], match[2]), *_dates(match["year"], match[2], match[1])]


def _time(match):
    hour, half = int(match["hour"]), match["half"]
    minute = 30 if match["minute"] == "半" else int(match["minute"] or 0)
    if hour > 23 or minute > 59:
        return [match[0]]
    if hour > 12 or match["hour"].startswith("0") or half == "中午":
        return [time(hour, minute)]
    morning, afternoon = time(hour % 12, minute), time(hour % 12 + 12, minute)
    if half:
        return [morning if re.fullmatch(f"{_MORNING}|上午|早上", half, re.IGNORECASE) else afternoon]
    return [time(hour, minute), *([afternoon] if hour < 8 else [])]


def _number(match):
    text = match[0].replace(" ", "")
    whole, *rest = re.split("[.,]", text)
    if not rest or len(rest[-1]) == 3:
        yield Decimal(whole + "".join(rest))
    if rest:
        yield Decimal(f"{whole}{''.join(rest[:-1])}.{rest[-1]}")
    if re.fullmatch(r"\d\d?\.\d\d", text):
        yield from _dates(None, rest[0], whole)
        if int(whole) < 24 and int(rest[0]) < 60:
            yield time(int(whole), int(rest[0]))


# Each form takes its matches out of the text before the next is tried.
_FORMS = [
    (r"(?a:https?://[\w./?=&%#:@~+-]+|[\w.+-]+@[\w-]+(?:\.[\w-]+)+)", _link),
    (r"(?a:(?:[\w-]+\.)+(?:com|org|net|example|es|ru|cn|eu)\b(?:/[\w./?=&%-]*)?)", _link),
    (r"(?<!\d)(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)T?", _date),
    (r"(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]?", _date),
    (rf"(?<![\d:]){_DAY} (?:of |de )?{_MONTH}{_YEAR}", _date),
    (rf"{_MONTH}\.? {_DAY}(?![\d:]){_YEAR}", _date),
    (r"(?<!\d)(\d\d?)[-/.](\d\d?)[-/.](?P<year>\d{4})", _date_in_either_order),
    (r"(?<!\d)(\d\d?)/(\d\d)(?P<year>)(?!\d)", _date_in_either_order),
    (rf"(?<!\d)(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?{_HALF}", _time),
    (rf"{_HALF_ZH}(?<!\d)(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d)?", _time),
    (rf"{_HALF_ZH}(?<!\d)(?P<hour>\d\d?) ?[点时](?P<minute>半|\d\d)?", _time),
    (r"(?a:\b(?!x\d|eur\d|usd\d)(?:[a-z]+-?\d|\d+[a-z]+\d)[a-z\d]*(?:-\d+)*)", _id),
    (r"\d{1,3}(?: \d{3})+(?:,\d\d?)?(?!\d)|\d+(?:[.,]\d+)*", _number),
]
