"""Money, dates and times as a reader writes them. Money is never rounded."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, tzinfo
from decimal import Decimal, localcontext
from functools import lru_cache
from typing import Any

from tools.values import as_number

MONEY = ("money", "cents")
FOR_PEOPLE = (*MONEY, "date", "time", "datetime")
_DIGITS = 400  # babel rounds to the precision of the context
_FIRST_TIMESTAMP, _FIRST_IN_MILLISECONDS = 10**8, 10**11
_DAY = re.compile(r"\d{4}-?\d\d-?\d\d")
_CLOCK = re.compile(r"\d\d?:\d\d")
# A card spells out whatever cannot be seen, such as babel's narrow spaces and marks of direction.
_PLAIN = str.maketrans("\u00a0\u202f\u2009", "   ", "\u200e\u200f\u061c")


@dataclass(frozen=True, slots=True)
class Reader:
    language: str = "en"
    zone: tzinfo = UTC
    currency: str | None = None


def formatted(value: Any, form: str, reader: Reader) -> str:
    """Raises ValueError for a value of another kind."""
    text = _money(value, form, reader) if form in MONEY else _moment(value, form, reader)
    return text.translate(_PLAIN)


def shows_all(value: Any, forms: Collection[str]) -> bool:
    """Whether a reader who sees it in all these forms knows it whole. `date` alone hides a time, and `time` a date."""
    if set(forms) not in ({"date"}, {"time"}):
        return True
    try:
        return not isinstance(_parsed(value), datetime)
    except ValueError:  # it is shown as it is
        return True


def decimal_places(form: str, currency: str | None) -> int:
    """How many an amount in this form can have, and still be paid."""
    from babel.numbers import get_currency_precision

    return 0 if form == "cents" else get_currency_precision(currency) if currency else 2


def number_for_people(number: Decimal, least_places: int, language: str) -> str:
    from babel.numbers import format_decimal

    pattern = "#,##0." + "0" * least_places if least_places else "#,##0.#"
    with localcontext(prec=_DIGITS):
        return format_decimal(number + 0, pattern, locale_of(language), decimal_quantization=False).translate(_PLAIN)


@lru_cache(maxsize=256)
def locale_of(language: str) -> str:
    from babel.localedata import exists

    return language if language.isalpha() and exists(language) else "en"


def _money(value: Any, form: str, reader: Reader) -> str:
    from babel.numbers import format_currency, format_decimal

    if (amount := as_number(value)) is None:
        raise ValueError("an amount")
    locale = locale_of(reader.language)
    with localcontext(prec=_DIGITS):
        amount = (amount.scaleb(-decimal_places("money", reader.currency)) if form == "cents" else amount) + 0
        if reader.currency:
            return format_currency(amount, reader.currency, locale=locale, decimal_quantization=False)
        return format_decimal(amount, "#,##0.00", locale=locale, decimal_quantization=False)


def _moment(value: Any, form: str, reader: Reader) -> str:
    from babel.dates import format_date, format_time

    moment, locale = _parsed(value), locale_of(reader.language)
    # Without an offset it is the business's own wall clock, and stays as it is.
    if isinstance(moment, datetime) and moment.tzinfo:
        try:
            moment = moment.astimezone(reader.zone)
        except OverflowError:
            raise ValueError("a date") from None
    parts = []
    if form != "time" and isinstance(moment, date):
        parts.append(format_date(moment, "medium", locale))
    if form != "date" and isinstance(moment, datetime | time):
        clock = moment.time() if isinstance(moment, datetime) else moment.replace(tzinfo=None)
        parts.append(format_time(clock, "medium" if clock.second else "short", locale=locale))
    if not parts:
        raise ValueError(f"a {form}")
    return " ".join(parts)


def _parsed(value: Any) -> datetime | date | time:
    """ISO 8601, or Unix time in seconds or milliseconds."""
    try:
        if (number := as_number(value)) is not None and number >= _FIRST_TIMESTAMP:
            seconds = number if number < _FIRST_IN_MILLISECONDS else number / Decimal(1000)
            return datetime.fromtimestamp(int(seconds), UTC)
        text = str(value).strip()
        if _CLOCK.match(text):
            return time.fromisoformat(text if text[2] == ":" else f"0{text}")
        return date.fromisoformat(text) if _DAY.fullmatch(text) else datetime.fromisoformat(text)
    except (ValueError, OverflowError, OSError):
        raise ValueError("a date or time as ISO 8601 writes it, such as 2030-01-31T15:00") from None
