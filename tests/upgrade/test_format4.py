"""A database that commit 362e3b7 left behind at a `kill -9` opens whole, and all that was open in it can be finished.

Everything is judged from outside: by what Telegram, the model and the shop see.
"""

import json

from tests.support.due import said_to
from tests.upgrade import surroundings as the


async def start(world):
    await world.start()
    await world.quiet()
    return world.telegram.person


def last_card(person):
    return [message for message in person.messages if message.buttons][-1]


def texts(person):
    return "\n".join(message.text for message in person.messages)


async def test_open_cards_and_a_waiting_approval_run_once_with_the_values_that_they_showed(frozen):
    person = await start(frozen)
    assert not frozen.shop.writes
    for id in (the.OPEN_CARD, the.OPEN_SQL_CARD, the.UNSENT_CARD, frozen.manager.id):
        card = last_card(person(id))
        yes = card.buttons[0]["callback_data"]
        for _ in range(2):
            await person(id).tap_data(card, yes).answered()
            await frozen.quiet()
        assert "Done" in card.text
    assert [(write.path, write.body) for write in frozen.shop.writes] == [
        ("/orders/A201/refund", {"amount": 19.99, "internal": 7201}),
        ("/orders/A208", None),
        ("/orders/A203/refund", {"amount": 150, "internal": 7203}),
    ]
    assert the.notes(frozen) == [("Pack it twice",)]
    assert "Refund R3 requested" in person(the.AWAITING).messages[0].text
    assert not frozen.other_manager.messages[-1].buttons
    assert "R1" in person(the.OPEN_CARD).messages[-1].text  # the model's turn went on
    await said_to(frozen, person(the.AWAITING), "And?")
    assert "Refund R3 requested" in frozen.last_results[-1]


async def test_unsent_messages_a_turn_under_way_and_waiting_messages_are_each_answered_once(frozen):
    person = await start(frozen)
    (answer,) = person(the.UNSENT_ANSWER).messages
    assert answer.text.startswith("Heard: Are you open?")
    (card,) = person(the.UNSENT_CARD).messages
    assert "A208" in card.text and card.buttons
    (export,) = person(the.UNSENT_FILE).messages
    assert json.loads(export.file.content)
    first, second = person(the.MID_TURN).messages
    assert '"internal_id":7043' in first.text and second.text.startswith("Heard: And one more thing")
    assert not frozen.shop.requests  # the lookup of that turn was already stored
    assert len(person(the.SENT_ATTACHMENT).messages) == 1
    assert [b"Two jasmine teas" in seen.raw for seen in frozen.model.requests].count(True) == 1
    assert not frozen.model.refused and not frozen.telegram.refusals
