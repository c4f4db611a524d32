import re
from datetime import UTC, date, datetime
from functools import cache
from string import Formatter

import pytest

from bot.chat import typed
from bot.chat.text import visible
from bot.features.edit_dates import read_moment
from bot.locales.words import in_every_language, languages, words_for
from tests.support.catalogues import catalogue, phrases
from tests.support.world import CLERK, MANAGER
from tools.formats import Reader, formatted

TRANSLATED = sorted(languages() - {"en"})
english = cache(phrases)


def fixed_parts(text):
    """Placeholders, commands, emoji and line breaks."""
    placeholders = {name for _, name, *_ in Formatter().parse(text)} - {None}
    return placeholders, sorted(re.findall(r"/[a-z]+|[\u21a9-\u2bff\U0001f000-\U0001faff]|\n", text))


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_phrase_is_translated_with_its_placeholders(language):
    entries = catalogue(language)
    translated = {entry.id: entry.string for entry in entries if entry.id and entry.string}
    assert set(translated) == set(english()), "run `make words`, and translate what it adds"
    assert [text for text in translated if fixed_parts(text) != fixed_parts(translated[text])] == []
    assert "Model-translated" in entries.header_comment


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_translation_can_be_shown_wherever_its_english_can(language):
    """A card spells out unseen characters, a toast holds 200 characters, and a command's description 256."""
    said = {text: words_for(language).known(text) for text in english()}
    assert [one for one in said.values() if visible(one, keep_lines=True) != one] == []
    assert [one for one in said.values() if re.search("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]", one)] == []
    assert [one for text, one in said.items() if len(text) <= 120 and len(one) > 200] == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_different_decisions_and_outcomes_have_different_words(language):
    buttons = ["Confirm", "Decline", "Approve", "Reject", "Cancel", "Take the request back"]
    outcomes = ["done", "partly done", "failed", "outcome unknown", "declined", "rejected", "withdrawn", "expired"]
    for texts in (buttons, outcomes):
        assert len(set(map(words_for(language), texts))) == len(texts)


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_typed_yes_is_recognised_in_every_language(language):
    words = words_for(language)
    agreeing = [words("Yes"), words("Confirm"), words("Confirm").upper()]
    assert [one for one in agreeing if not typed.is_yes(one)] == []
    assert [one for one in ("No", "Decline", "Reject") if typed.is_yes(words(one))] == []
    assert typed.read_boolean(words("No")) is False


def test_a_yes_is_recognised_from_any_keyboard():
    assert [one for one in ("ONAYLIYORUM", "onayliyorum", "تاييد", "بلي") if not typed.is_yes(one)] == []


@pytest.mark.parametrize(
    ("language", "money", "moment"),
    [("ar", "1,234.50 €", "24/03/2027 3:30 م"), ("fa", "€ 1,234.50", "24 مارس 2027 15:30")],
)
def test_arabic_and_persian_get_gregorian_dates_and_plain_digits(language, money, moment):
    reader = Reader(language, UTC, "EUR")
    assert (formatted(1234.5, "money", reader), formatted("2027-03-24T15:30", "datetime", reader)) == (money, moment)


def test_a_date_that_may_be_of_the_persian_calendar_is_not_read_as_gregorian():
    now = datetime(2027, 1, 2, tzinfo=UTC)
    days = [read_moment(text, "fa", now)[0] for text in ("۱۰/۱۵", "05/10/15", "۱۴۰۵/۱۰/۱۵", "۵ مارس", "2027-03-05")]
    assert days == [None, None, None, date(2027, 3, 5), date(2027, 3, 5)]


def test_a_regional_code_gets_its_languages_catalogue():
    assert [words_for(code).language for code in ("pt-br", "pt-PT", "de-CH", "ar-EG")] == ["pt", "pt", "de", "ar"]


def test_a_phrase_is_stored_in_every_language():
    assert in_every_language("Confirm") == {language: words_for(language)("Confirm") for language in languages()}


@pytest.mark.parametrize(
    ("code", "confirm", "done", "menu"),
    [
        ("zh-hans", "确认", "已完成", "列出命令"),
        ("ru", "Подтвердить", "Выполнено", "Список команд"),
        ("es-419", "Confirmar", "Hecho", "Lista de comandos"),
        ("pt-br", "Confirmar", "Feito", "Listar os comandos"),
        ("fa", "تأیید", "انجام شد", "فهرست دستورها"),
        ("xx", "Confirm", "Done", "List the commands"),
    ],
)
async def test_the_bots_own_words_follow_the_users_language(sqlite_world, code, confirm, done, menu):
    world = sqlite_world
    await world.start()
    person = world.telegram.person(CLERK, language_code=code)
    card = await world.card(person)
    await world.decide(person, card, confirm)
    assert done in card.text
    await world.until(lambda: menu in str(person.commands))


async def test_each_reader_gets_a_card_in_their_own_language(sqlite_world):
    world = sqlite_world
    await world.start("""
        tools.refund.approval.role = "manager"
        tools.refund.card = { en = "Refund {amount:.2f} on {order_id}", nl = "{amount:.2f} terugbetalen" }
    """)
    requester = world.telegram.person(CLERK, language_code="nl")
    manager = world.telegram.person(MANAGER, language_code="ru")
    await world.ask(manager, "/start")
    card = await world.card(requester, "refund", order_id="B2", amount=5)
    assert card.text.startswith("5.00 terugbetalen\nOrder ID: B2")
    await world.decide(requester, card)
    await world.ask(world.admin, "/pause")
    copy = manager.messages[-1]
    await world.decide(manager, copy, "Одобрить")
    assert ("Refund 5.00 on B2" in copy.text, "приостановил" in copy.text, "paused" in card.text) == (True, True, True)
