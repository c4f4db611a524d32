"""What a number format makes a cell show: 0.15 as 15%, 23.988 as $23.99, or 12 as SKU-0012.

Separators are left out, since a spreadsheet takes them from the reader's computer and not from the file.
"""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import MAX_PREC, ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import NamedTuple
from xml.etree import ElementTree

from openpyxl.styles.numbers import BUILTIN_FORMATS

from tools.kinds.table.grid import Cell, Formatted, tidy
from tools.kinds.table.spellings import MOST_DIGITS
from tools.kinds.table.xlsx_xml import Package

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|E[-+]0+|.', re.DOTALL | re.IGNORECASE)
_CONDITION = re.compile(r"\[([<>=]{1,2}) ?(-?[0-9]+(?:\.[0-9]+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_DIGITS = ("0", "#", "?")
_NUMERIC = re.compile(r"[0#?]|General|E[-+]0+", re.IGNORECASE)
_ROUNDING = Context(prec=MAX_PREC, rounding=ROUND_HALF_UP)


class Scale(NamedTuple):
    power: int = 0  # the cell shows what it stores, times ten to this power
    unit: str = ""


PLAIN = Scale()


class _Section(NamedTuple):
    """A format has one for positive numbers, and may have more for negative ones and zero."""

    power: int = 0
    before: str = ""
    after: str = ""
    places: int | None = None  # None: as many as the number has
    least_places: int = 0
    mask: tuple[str, ...] = ()  # the tokens of a code, such as 000-00
    words: str | None = None  # shown in place of the number
    condition: tuple[str, float] | None = None


@lru_cache(1024)
def scale_of(number_format: str) -> Scale:
    first = next((one for one in _sections(number_format) if one.words is None), _Section())
    return PLAIN if first.mask else Scale(first.power, (first.before + first.after).strip())


@lru_cache(4096)
def shown_number(value: float, number_format: str) -> Cell:
    sections = _sections(number_format)
    section = _section_for(value, sections)
    if section.mask and value >= 0 and value == int(value):
        return _masked(str(int(value)), section.mask)
    is_bare = not (section.power or section.before or section.after or section.words)
    digits = f"{value:.15g}"  # as many as Excel keeps
    if is_bare and "e" not in digits and (section.places is None or len(digits.partition(".")[2]) <= section.places):
        return float(digits) if "." in digits else int(digits)
    number = exact = Decimal(digits).scaleb(section.power).normalize()
    places = max(-int(exact.as_tuple().exponent), 0)
    if section.places is not None and places > section.places:
        number = _ROUNDING.plus(_ROUNDING.quantize(exact, Decimal(1).scaleb(-section.places))).normalize()
        places = max(-int(number.as_tuple().exponent), 0)
    if number == exact and not (section.before or section.after or section.words):
        if number != number.to_integral_value():
            return float(number)
        return int(number) if abs(number) < 10**MOST_DIGITS else f"{number:f}"
    places = max(places, section.least_places)
    text = section.words or f"{'-' * (number < 0)}{section.before}{abs(number):.{places}f}{section.after}"
    return Formatted(text, number, exact, section.before, section.after)


@lru_cache(1024)
def shown_moment(value: date | time | timedelta, number_format: str) -> str:
    """In ISO form, with no more of the time than the cell shows."""
    letters = _letters(number_format)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        text = f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    elif isinstance(value, time):
        text = value.isoformat("seconds")
    elif isinstance(value, datetime) and "h" in letters and value.time() != time():
        return value.isoformat(" ", "seconds")
    else:
        return value.isoformat()[:10]
    return text if "s" in letters or "$" in letters else text[:-3]


@lru_cache(256)
def _letters(number_format: str) -> set[str]:
    return {token.strip("[]").lower()[:1] for token in _TOKEN.findall(number_format) if token[0] not in '"\\_*'}


def _section_for(value: float, sections: tuple[_Section, ...]) -> _Section:
    if sections[0].condition:
        fitting = (one for one in sections if not one.condition or _TESTS[one.condition[0]](value, one.condition[1]))
        return next(fitting, _Section())
    index = 0 if value > 0 else 1 if value < 0 else 2
    # The other sections mostly add a colour, brackets or a dash, none of which changes the amount or its unit.
    return sections[index] if index < len(sections) and sections[index].words else sections[0]


@lru_cache(1024)
def _sections(number_format: str) -> tuple[_Section, ...]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format.replace("_)_(", "_);_(")):  # openpyxl's accounting format lacks these
        if token == ";":
            parts.append([])
        elif token[0] not in "_*":  # padding shows no text
            parts[-1].append(token)
    return tuple(map(_section, parts[:3]))


def _section(tokens: list[str]) -> _Section:
    tests = (_CONDITION.fullmatch(token) for token in tokens)
    condition = next(((test[1], float(test[2])) for test in tests if test and test[1] in _TESTS), None)
    digits = [index for index, token in enumerate(tokens) if _NUMERIC.fullmatch(token)]
    if not digits or {tokens[index] for index in digits} == {"?"}:
        words = tidy(_literal(tokens))
        is_dash = "-" in words.split() or words.startswith("-") or not re.search(r"\w", words)  # with any currency
        return _Section(words="" if is_dash or digits or "@" in tokens else words, condition=condition)
    first, last = digits[0], digits[-1]
    first -= tokens[first - 1 : first] == ["."]
    end = last + 1
    while tokens[end : end + 1] in ([","], ["."]):
        end += 1
    inner = "".join(token if len(token) == 1 else _literal([token]) or token for token in tokens[first:end])
    before, after = _literal(tokens[:first]).lstrip(), _literal(tokens[end:]).rstrip()
    is_phone = before in ("+", "(") and "%" not in after and re.fullmatch("0+|.*[-)].*", inner)
    if before in ("+", "-", "(", "▲", "↑") and not is_phone:  # only a sign
        before, after = "", after.removesuffix(")")
    whole, _, fraction = inner.rstrip(",").partition(".")
    if re.search("[a-z]|/.*[?1-9]", inner, re.IGNORECASE):  # General, an exponent or a fraction
        return _Section(before=before, after=after, condition=condition)
    is_amount = re.fullmatch(r"[0#?,]*|#[#' ]*0", whole) and re.fullmatch("[0#?]*", fraction)
    if not is_amount or (inner.startswith("00") and not inner.strip("0") and not after) or before == "+":
        return _Section(mask=tuple(tokens), condition=condition)
    power = 2 * tokens.count("%") - 3 * (len(inner) - len(inner.rstrip(",")))
    if power < 0 and re.search(r"\w", after):  # 15K says 15000, which is what it stores
        return _Section(before=before, condition=condition)
    least = 0 if "%" in after else fraction.count("0")
    return _Section(power, before, after, len(fraction), least, condition=condition)


def _literal(tokens: list[str]) -> str:
    def text(token: str) -> str:
        if token[0] == "[":  # [$€-407] is a currency and a language; the others are colours and conditions
            return token[2:-1].partition("-")[0] if token[1:2] == "$" else ""
        return token[1:-1] if token[0] == '"' else token.removeprefix("\\")

    return re.sub(r"\s+", " ", "".join(map(text, tokens)))


def _masked(digits: str, mask: tuple[str, ...]) -> str:
    """Digits fill the places from the right, and the first place takes all that are left."""
    first = next(index for index, token in enumerate(mask) if token in _DIGITS)
    parts = []
    for index, token in reversed([*enumerate(mask)]):
        if token in _DIGITS:
            digits, own = ("", digits) if index == first else (digits[:-1], digits[-1:])
            parts.append(own or "0" * (token == "0"))
        else:
            parts.append(_literal([token]))
    return tidy("".join(reversed(parts)))


def formats_by_style(package: Package) -> dict[str, str]:
    found = {}
    for part in package.related(package.workbook, "styles").values():
        styles = ElementTree.fromstring(package.read(part))
        custom = styles.iterfind("{*}numFmts/{*}numFmt")
        formats = BUILTIN_FORMATS | {int(one.attrib["numFmtId"]): one.attrib["formatCode"] for one in custom}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            found[str(index)] = formats.get(int(style.get("numFmtId", 0)), "General")
    return found
