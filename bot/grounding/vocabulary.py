"""What languages call months, days, units of time and numbers. Nearly all of it is CLDR's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from bot.grounding.patterns import lazily
from tools.folding import fold

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
UNSPACED = f"{CJK}\u0e00-\u0eff"  # scripts that put no spaces between words
# People often write in another language than their app's, so a text is also read in the main ones of its script.
_BY_SCRIPT = {
    lazily("[A-Za-z]"): ("es", "pt", "fr", "de", "it"),
    lazily("[\u0400-\u04ff]"): ("ru", "uk"),
    lazily("[\u0600-\u06ff]"): ("ar", "fa"),
    lazily("[\u0900-\u097f]"): ("hi",),
    lazily("[\u0370-\u03ff]"): ("el",),
    lazily("[\u0590-\u05ff]"): ("he",),
    lazily("[\u0e00-\u0e7f]"): ("th",),
    lazily(f"[{CJK}]"): ("zh", "ja", "ko"),
}
_UNITS = ("minute", "hour", "day", "week", "month", "year")
# What CLDR lacks.
_MORE_DAYS = {"tonight": 0, "this evening": 0, "this morning": 0, "this afternoon": 0, "day after tomorrow": 2}
_MORE_DAYS |= {"esta tarde": 0, "esta noche": 0, "今晚": 0, "今日": 0, "明早": 1, "明晚": 1, "明日": 1, "大后天": 3}
_MORE_WEEKDAYS = {f"{week}{day}": i for week in ("周", "星期", "礼拜") for i, day in enumerate("一二三四五六日")}
_MORE_WEEKDAYS |= {"星期天": 6, "礼拜天": 6, "周天": 6}
_MORE_UNITS = dict.fromkeys(("night", "nights", "noche", "noches", "суток", "сутки", "工作日"), "day")
_MORE_UNITS |= dict.fromkeys(("notte", "notti", "nuit", "nuits", "noite", "noites", "nacht", "nachte", "tagen"), "day")
_MORE_UNITS |= {"mins": "minute", "hrs": "hour", "个月": "month", "weekend": "week", "выходные": "week", "周末": "week"}
_MORE_MULTIPLIERS = {"k": 1000, "千": 1000, "lakh": 10**5, "m": 10**6, "crore": 10**7}
_MORE_NUMBERS = {
    2: "couple|pair|both|twice|double|doble|beide|entrambi|par|ambos|пару|пара|оба|обе|двое|俩",
    3: "трое",
    4: "четверо",
    6: "half a dozen|media docena|meia dúzia|demi douzaine|halbes dutzend",
    12: "dozen|docena|dúzia|douzaine|dutzend|dozzina|дюжину|дюжина|一打",
    14: "fortnight",
    15: "quincena",
    30: "half an hour|media hora|полчаса|半小时",
    100: "hundred",
    1000: "thousand|тысячу",
}

Languages = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """All folded."""

    months: dict[str, int]
    weekdays: dict[str, int]  # Monday is 0
    days: dict[str, int]  # "tomorrow": 1
    units: dict[str, str]  # "weeks": "week"
    multipliers: dict[str, int]  # "thousand": 1000
    noon: frozenset[str]
    now: frozenset[str]


def languages_of(text: str, reader: str) -> Languages:
    found = (language for script, some in _BY_SCRIPT.items() if script.search(text) for language in some)
    return tuple(dict.fromkeys((*found, "en", re.split("[-_]", reader)[0].lower())))


@lru_cache(maxsize=64)
def vocabulary(languages: Languages) -> Vocabulary:
    each = [_of_language(language) for language in languages]
    return Vocabulary(
        months={name: number for one in each for name, number in one.months.items()},
        weekdays={name: number for one in each for name, number in one.weekdays.items()} | _MORE_WEEKDAYS,
        days={name: offset for one in each for name, offset in one.days.items()} | _MORE_DAYS,
        units={name: unit for one in each for name, unit in one.units.items()} | _MORE_UNITS,
        multipliers={name: size for one in each for name, size in one.multipliers.items()} | _MORE_MULTIPLIERS,
        noon=frozenset(["midday"]).union(*(one.noon for one in each)),
        now=frozenset(["current", "currently"]).union(*(one.now for one in each)),
    )


@cache
def _of_language(language: str) -> Vocabulary:
    from babel import Locale, dates, localedata, units

    locale = Locale(language if language.isalnum() and localedata.exists(language) else "en")
    months = {
        fold(name).rstrip("."): number
        for width in ("wide", "abbreviated")
        for context in ("format", "stand-alone")
        for number, name in dates.get_month_names(width, context, locale).items()
        if not re.search(r"\d", name)
    }
    lengths = {
        units.format_unit(count, f"duration-{unit}", length, locale=locale): unit
        for unit in _UNITS
        for count in (1, 2, 5)
        for length in ("long", "short")
    }
    found = Vocabulary(
        months=months,
        weekdays={fold(name): number for number, name in dates.get_day_names("wide", locale=locale).items()},
        days={fold(name): n for n in range(-2, 3) if (name := dates.get_relative_name("day", n, locale=locale))},
        units={fold(re.sub(r"\d", "", length)).strip(" ."): unit for length, unit in lengths.items()},
        multipliers={
            fold(re.sub("[0'.]", "", form.pattern)).strip(): int(size) // 10 ** (form.pattern.count("0") - 1)
            for by_plural in locale.compact_decimal_formats.values()
            for by_size in by_plural.values()
            for size, form in by_size.items()
            if form.pattern.startswith("0") and form.pattern.strip("0") and len(size) < 11
        },
        noon=frozenset(fold(name) for key, name in locale.day_periods["format"]["wide"].items() if key == "noon"),
        now=frozenset([fold(dates.get_relative_name("second", 0, locale=locale) or "now")]),
    )
    localedata.clear_caches()  # a locale holds over 1 MB
    return found


@lru_cache(maxsize=4096)
def spellings(number: int, languages: Languages) -> re.Pattern[str]:
    """Finds the number, written in words, in folded text: in every case and gender, and as an ordinal."""
    more = _MORE_NUMBERS[number].split("|") if number in _MORE_NUMBERS else []
    words = {*more, *(one for language in languages for one in _spelled(number, language))}
    # "one hundred twenty" is also written "one hundred and twenty".
    choices = (re.sub(r"(\\[ -])+", r"(?:[ -]|(?: and | y ))?", re.escape(fold(word))) for word in words)
    numeral = f"[^\\W\\d_{UNSPACED}]|[〇零一二两三四五六七八九十百千万]"
    return re.compile(f"(?<!{numeral.replace('|', ')(?<!')})(?:{'|'.join(choices)})(?!{numeral})")


def _spelled(number: int, language: str) -> Iterator[str]:
    if engine := _engine(language):
        rules = [name for name, one in engine.rulesets.items() if name.startswith("spellout") and not one.is_private]
        for word in engine.format_number(number, ruleset_names=rules).text_by_ruleset.values():
            yield word.replace("\xad", "")


@cache
def _engine(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language) if language in RbnfEngine.get_supported_languages() else None
