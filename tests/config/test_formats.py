from zoneinfo import ZoneInfo

import pytest

from tools.formats import Reader
from tools.template import Sentences, Template


def shown(form, value, language="en", currency="EUR"):
    return Sentences({"": f"{{x:{form}}}"}).text({"x": value}, Reader(language, ZoneInfo("Asia/Tokyo"), currency))


@pytest.mark.parametrize(
    ("form", "value", "language", "currency", "text"),
    [
        ("cents", 146780, "en", "USD", "$1,467.80"),
        ("money", "1467.8", "de", "EUR", "1.467,80 €"),
        ("money", -5, "en", "EUR", "-€5.00"),
        ("money", 12.505, "en", "EUR", "€12.505"),
        ("money", "12.5000", "xx", "EUR", "€12.50"),
        ("money", "123456789012345678901234567890.01", "en", None, "123,456,789,012,345,678,901,234,567,890.01"),
        ("cents", 1500, "en", "JPY", "¥1,500"),
        ("money", 1500.5, "en", "JPY", "¥1,500.5"),
        ("cents", 1500, "en", "KWD", "KWD1.500"),
        ("money", "free", "en", "EUR", "free"),
    ],
)
def test_money_follows_the_reader_and_is_never_rounded(form, value, language, currency, text):
    assert shown(form, value, language, currency) == text


@pytest.mark.parametrize(
    ("form", "value", "language", "text"),
    [
        ("date", "2030-01-31T20:00:00Z", "en", "Feb 1, 2030"),
        ("time", "2030-01-31T20:00:00Z", "en", "5:00 AM"),
        ("time", "2030-01-31 20:00", "de", "20:00"),
        ("time", "9:30", "en", "9:30 AM"),
        ("date", "2030-01-31", "zh", "2030年1月31日"),
        ("datetime", 1896120000, "de", "01.02.2030 05:00"),
        ("datetime", 1896120000000, "de", "01.02.2030 05:00"),
        ("time", "2030-01-31", "en", "2030-01-31"),
        ("date", "soon", "en", "soon"),
    ],
)
def test_a_moment_follows_the_readers_language_and_zone(form, value, language, text):
    assert shown(form, value, language) == text


def test_a_request_takes_no_format_that_depends_on_a_reader():
    with pytest.raises(ValueError, match=r"use \.2f"):
        Template("{amount:money}")
