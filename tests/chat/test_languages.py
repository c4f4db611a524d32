from string import Formatter

import pytest

from tests.support.catalogues import catalogue, phrases
from tests.support.world import CLERK, MANAGER


def placeholders(text):
    return {name for _, name, *_ in Formatter().parse(text)}


def test_every_phrase_is_translated_with_its_placeholders():
    english = phrases()
    for language in ("zh", "ru", "es"):
        entries = catalogue(language)
        translated = {entry.id: entry.string for entry in entries if entry.id and entry.string}
        assert set(translated) == set(english), "run `make words`, and translate what it adds"
        assert [
            text for text in english if placeholders(text) - {None} != placeholders(translated[text]) - {None}
        ] == []
        assert "Model-translated" in entries.header_comment


@pytest.mark.parametrize(
    ("code", "confirm", "done", "menu"),
    [
        ("zh-hans", "确认", "已完成", "列出命令"),
        ("ru", "Подтвердить", "Выполнено", "Список команд"),
        ("es-419", "Confirmar", "Hecho", "Lista de comandos"),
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
        tools.refund.card = { en = "Refund {amount:.2f} on {order_id}", de = "{amount:.2f} erstatten" }
    """)
    requester = world.telegram.person(CLERK, language_code="de")
    manager = world.telegram.person(MANAGER, language_code="ru")
    await world.ask(manager, "/start")
    card = await world.card(requester, "refund", order_id="B2", amount=5)
    assert card.text.startswith("5.00 erstatten\nOrder ID: B2")
    await world.decide(requester, card)
    await world.ask(world.admin, "/pause")
    copy = manager.messages[-1]
    await world.decide(manager, copy, "Одобрить")
    assert ("Refund 5.00 on B2" in copy.text, "приостановил" in copy.text, "paused" in card.text) == (True, True, True)
