"""Names are shown, and values are read, as people write them."""

from datetime import date, datetime, time
from decimal import Decimal

import pytest

from bot.chat import typed
from bot.chat.direction import in_reading_order
from bot.chat.outgoing import Span
from bot.chat.text import visible
from bot.confirmations import drawing
from bot.features.edit_dates import read_moment
from bot.locales.words import words_for

SATURDAY = datetime.fromisoformat("2027-01-02T10:00+01:00")
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


def test_ordinary_writing_is_left_alone():
    names = ["山田\u3000太郎", "علی\u200cرضا", "PDF\u200cها", "क्\u200dष", "ශ්\u200dරී", "葛\U000e0100城", "שלום!\u200f"]
    signs = ["👩🏽\u200d💻", "🏳\ufe0f\u200d🌈", "☺\ufe0e", "1\ufe0f\u20e3", SCOTLAND, "1\u202f200,50\u00a0€"]
    assert [visible(one) for one in names + signs] == names + signs
    assert visible("A\u030asa") == "Åsa"


def test_whatever_could_disguise_a_value_is_spelled_out():
    hidden = "\u200b\u200c\u200d\u200e\u200f\u200a\u202e\u2066\u2069\ufe0f\ufe00\u00ad\U000e0100\U000e0067"
    for one in hidden:
        assert [visible(f"{side}{one}{side}") for side in "a1"] == [f"{side}[U+{ord(one):04X}]{side}" for side in "a1"]
    for text in ("علی\u202eرضا", "ع\u200c\u200c\u200cر", "😀\ufe0f\ufe0f", "🏴\U000e0068\U000e0069\U000e007f"):
        assert "[U+" in visible(text)


def drawn(spans):
    """With the isolates and marks as signs."""
    signs = str.maketrans("\u2066\u2067\u2068\u2069\u200e\u200f", "[{()LR")
    return "".join(span.text for span in in_reading_order(spans)).translate(signs)


def test_an_arrow_points_from_old_to_new_in_either_direction():
    def change(label, old, new):
        return drawing._Pen(words_for("en"), {"it": label}, argument="it").field("it", new, old)[0]

    assert drawn(change("تاريخ", "2027-01-05", "2027-01-06")) == "{تاريخ: (2027-01-05) ← (2027-01-06))"
    assert drawn(change("Name", "علي", "رضا")) == "[Name: (علي) → (رضا))"
    assert drawn(change("Name", "Al", "Bo")) == "Name: Al → Bo"


def test_a_value_neither_turns_its_line_round_nor_is_turned_by_it():
    assert drawn([Span("علي", "value"), Span(" id 12")]) == "L(علي) id 12"
    assert drawn([Span("طلب:\n• "), Span("A-1", "value"), Span("\nأرسل /new")]) == "طلب:\nR• (A-1)\nأرسل [/new)"


@pytest.mark.parametrize(
    ("text", "language", "day", "at"),
    [
        ("Tomorrow", "en", date(2027, 1, 3), None),
        ("3pm on Friday", "en", date(2027, 1, 8), time(15)),
        ("5 March at 9:30", "en", date(2027, 3, 5), time(9, 30)),
        ("2027-03-05", "en", date(2027, 3, 5), None),
        ("übermorgen um 15 Uhr", "de", date(2027, 1, 4), time(15)),
        ("05.03.2027", "de", date(2027, 3, 5), None),
        ("mañana a las 9 de la mañana", "es", date(2027, 1, 3), time(9)),
        ("demain à 15h30", "fr", date(2027, 1, 3), time(15, 30)),
        ("明天下午3点", "zh", date(2027, 1, 3), time(15)),
        ("غدًا الساعة ٣ مساءً", "ar", date(2027, 1, 3), time(15)),
        ("فردا ساعت ۹ صبح", "fa", date(2027, 1, 3), time(9)),
        *((text, "en", None, None) for text in ("03/04", "not tomorrow", "tomorrow?", "next Friday", "2027-02-30")),
        ("۱۴۰۵/۱۰/۱۳", "fa", None, None),
    ],
)
def test_a_day_and_a_time_are_read_only_when_that_is_all_that_is_said(text, language, day, at):
    assert read_moment(text, language, SATURDAY) == (day, at)


def test_amounts_and_answers_are_read_in_the_readers_language():
    amounts = [("٣٠٫٥٠", "ar", "EUR"), ("۳۰٫۵ یورو", "fa", "EUR"), ("30,50 TL", "tr", "TRY"), ("30,5 zł", "pl", "PLN")]
    assert {typed.read_amount(*one).number for one in amounts} == {Decimal("30.5")}
    assert {typed.read_boolean(one) for one in ("Ja, bitte", "oui", "Sim", "так", "evet", "نعم", "بله")} == {True}
    assert {typed.read_boolean(one) for one in ("Nein", "non", "não", "ні", "hayır", "لا", "نه")} == {False}
