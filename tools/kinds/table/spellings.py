"""The ways in which people write numbers and dates in a cell."""

import re
import unicodedata
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from tools.kinds.table.grid import UNCALCULATED, Cell, Formatted
from tools.kinds.table.settings import DateOrder

_CURRENCY = (
    r"(?:US|HK|NT|AU|CA|NZ|MX|[RACS])?\$|[€£¥₹₽₩₺₴฿₫₸₪₱₦₾₼]|Rs\.?|Rp|RM|kr\.?"
    r"|USD|EUR|GBP|CHF|CNY|RMB|JPY|RUB|INR|CAD|AUD|PLN|SEK|BRL|UAH|KZT|BYN|UZS|TRY|AED|SAR|NOK|DKK|CZK|HUF|RON"
    r"|MXN|NZD|SGD|HKD|KRW|ZAR|ILS|THB|IDR"
)
_UNITS = (
    r"%|元|円|원|件|个|箱|zł|Kč|Ft|lei|TL|(?:руб|р|грн|тг|сум|лв|шт|уп|кг|г|мл|л|мм|см|м)\.?"
    r"|[km]?g|lbs?|oz|[kcm]?m|m?[lL]|pcs?\.?|units?|days?"
)
_SAME_UNITS = {"руб": "₽", "р": "₽", "rub": "₽", "eur": "€", "gbp": "£", "usd": "$", "us$": "$", "元": "¥", "грн": "₴"}
_NO_VALUE = {"", "-", "–", "—", "?", "n/a", "na", "nan", "null", "none", "tbd", UNCALCULATED}
_REMARK = re.compile(
    r".{0,12}\b(?:request|ask|call|contact|enquire|inquire|quote|p\.?o\.?[ar]|tb[ac]|sold out|out of stock|none left"
    r"|discontinued|запросу?|договорная|уточн\w+|звоните|под заказ|нет|anfrage|demande|consultar|richiesta)\b.{0,16}"
    r"|面议|询价|电议|缺货",
    re.IGNORECASE,
)
_ERROR = re.compile(r"#[^\W\d][\w/]*[!?]|#N/A|#+")  # #DIV/0! and its like
_NUMBER = re.compile(
    rf"(?P<bracket>\()?(?P<sign>[-+])?(?P<before>(?:{_CURRENCY}) ?)?(?P<late_sign>-)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]{0,30}[0-9])?)(?P<exponent>[eE][-+][0-9]{1,2}|(?<=[.,][0-9])[eE][0-9])?"
    rf"(?:[.,][-–])?(?P<last_sign>-)?(?P<after> ?(?:{_CURRENCY}|{_UNITS}))?(?(bracket)\))"
)
_UNIT_LABEL = re.compile(rf"-|{_CURRENCY}|{_UNITS}|\(\D{{1,12}}\)|\[\D{{1,12}}\]")
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
        rf"(?:[{mark}](?P<fraction>[0-9]+))?"
    )
    for mark, group in (".,", ",.")
}
MOST_DIGITS = 15  # a spreadsheet's precision; a longer whole number is a code

_TIME = r"(?P<time>[ T]\d\d:\d\d(?::\d\d)?)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年](\d\d?)[-/.月](\d\d?)日?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){_TIME}")
_NAMED_MONTH = re.compile(r"(?:(\d\d?)[ -]([A-Za-z]{3,9})|([A-Za-z]{3,9}) (\d\d?),?)[ -](\d{4})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class Spelling(NamedTuple):
    readings: dict[str, Decimal]  # by decimal mark: 1.234 has two that differ
    before: str = ""  # a currency or a unit, with its space
    after: str = ""

    @property
    def unit(self) -> str:
        """The same for each way to write it: "5 руб." and "₽5", or "1 day" and "2 days"."""
        unit = (self.before + self.after).strip(" .").lower()
        return _SAME_UNITS.get(unit, unit.removesuffix("s") if len(unit) > 2 else unit)


def spell_number(text: str) -> Spelling | None:
    if isinstance(text, Formatted):
        return Spelling(dict.fromkeys(_DIGITS, text.number), text.before, text.after)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    if is_code(text) or not (match := _NUMBER.fullmatch(text)):
        return None
    negative = match["bracket"] or "-" in (match["sign"], match["late_sign"], match["last_sign"])
    readings = {}
    for mark, pattern in _DIGITS.items():
        if (parts := pattern.fullmatch(match["digits"])) and (parts["whole"].isdigit() or not match["exponent"]):
            whole = parts["whole"] if parts["whole"].isdigit() else re.sub(r"\D", "", parts["whole"])
            sign, fraction, exponent = "-" if negative else "", parts["fraction"] or "", match["exponent"] or ""
            readings[mark] = Decimal(f"{sign}{whole}.{fraction}{exponent}")
    return Spelling(readings, match["before"] or "", match["after"] or "") if readings else None


def is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or cell.isdigit() or spell_number(cell) is not None


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and (cell.lower() in _NO_VALUE or bool(_ERROR.fullmatch(cell)))


def is_remark(cell: Cell) -> bool:
    """Whether it is what price lists write in place of a number."""
    return isinstance(cell, str) and bool(_REMARK.fullmatch(cell))


def is_unit(text: str) -> bool:
    """Whether it could stand in a row of units below the header."""
    return bool(_UNIT_LABEL.fullmatch(text))


def is_code(text: str) -> bool:
    """Digits that would lose something as a number: 00123, a card number, +4930123456."""
    if text.isdigit():
        return len(text) > MOST_DIGITS or (text[0] == "0" and len(text) > 1)
    return text[:1] == "+" and len(text) > 7 and text[1:].replace(" ", "").isdigit()


def is_long(number: Decimal) -> bool:
    """Whether a spreadsheet would round it."""
    if len(text := str(number)) <= MOST_DIGITS and "E" not in text:
        return False
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return len(digits) > MOST_DIGITS or (bool(number) and number.adjusted() >= MOST_DIGITS)


def spell_date(text: str, order: DateOrder | None) -> dict[str, str]:
    """The date in ISO form, for each order of day and month that makes one."""
    if match := _YEAR_FIRST.fullmatch(text):
        fields = dict.fromkeys(("dmy", "mdy"), (int(match[1]), int(match[2]), int(match[3])))
    elif (match := _YEAR_LAST.fullmatch(text)) and (order or len(match[4]) == 4):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if year < 100:
            year += 2000 if year < 50 else 1900
        fields = {"dmy": (year, second, first)}
        if match[2] != "." or order == "mdy":
            fields["mdy"] = (year, first, second)
    elif (match := _NAMED_MONTH.fullmatch(text)) and (month := (match[2] or match[3])[:3].lower()) in _MONTHS:
        fields = dict.fromkeys(("dmy", "mdy"), (int(match[5]), _MONTHS.index(month) + 1, int(match[1] or match[4])))
    else:
        return {}
    time = (match.groupdict().get("time") or "").replace("T", " ")
    return {name: day + time for name, parts in fields.items() if (day := _iso(*parts))}


def _iso(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None
