"""A database that commit 362e3b7 left behind at a `kill -9` opens whole, and all that was open in it can be finished.

Everything is judged from outside: by what Telegram, the model and the shop see.
"""

import json

import pytest

from tests.support.due import called, said_to
from tests.upgrade import surroundings as the


async def start(world):
    await world.start()
    await world.quiet()
    return world.telegram.person


def last_card(person):
    return [message for message in person.messages if message.buttons][-1]


def confirm_button(id):
    """The data of a button that has left its card, as a client that missed the edit would still send it."""
    return json.loads((the.FROZEN / "telegram.json").read_bytes())["confirm_buttons"][str(id)]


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


async def test_writes_of_unknown_outcome_are_never_repeated_and_an_admin_settles_them(frozen):
    person = await start(frozen)
    for id in (the.UNKNOWN, the.MID_WRITE):
        card = person(id).messages[0]
        assert "unknown" in card.text
        (question,) = [one for one in frozen.admin.messages if one.buttons and f"A{id}" in one.text]
        await frozen.admin.tap_data(question, question.buttons[0]["callback_data"]).answered()
        await frozen.quiet()
        assert "Done" in card.text and not question.buttons
    assert not frozen.shop.writes


async def test_finished_cards_stay_finished_and_the_days_caps_still_count_them(frozen):
    person = await start(frozen)
    for id, outcome in ((the.DONE, "Done"), (the.CANCELLED, "Cancelled")):
        card = person(id).messages[0]
        assert await person(id).tap_data(card, confirm_button(id)).answered()
        await frozen.quiet()
        assert outcome in card.text
    assert not frozen.shop.writes
    assert not (await frozen.lookup(person(the.DONE), "refund", order_id="A207", amount=111)).buttons
    assert "daily limit" in frozen.last_results[-1]
    assert "identical" in (await frozen.card(person(the.DONE), "refund", order_id="A207", amount=90)).text


@pytest.mark.parametrize("api", the.CUSTOMER_OF)
async def test_history_goes_back_to_the_model_whole(frozen, api):
    the.use_adapter(frozen, api)
    person = await start(frozen)
    for id, result in ((the.CUSTOMER_OF[api], '"total":400.5'), (the.CLERK_OF[api], "margin-17")):
        await said_to(frozen, person(id), "And now?")
        seen = frozen.model.requests[-1]
        assert [message.role for message in seen.messages] == ["user", "assistant", "tool", "assistant", "user"]
        assert "茶, чай, it's 100% 🍵" in seen.messages[0].text and result in seen.messages[2].text
        # Anthropic binds its thinking to the instructions and the tools, which a release may reword.
        assert api == "anthropic" or f"thought-of-{api}".encode() in seen.raw
    for id in the.CUSTOMER_OF.values():  # whichever adapter it came through
        await said_to(frozen, person(id), "Again?")
        assert f'"internal_id":{7000 + id}' in frozen.last_results[0]
    await said_to(frozen, person(the.SUMMARISED), "And now?")
    assert "The clerk asked about oolong." in frozen.last_results[0]
    assert not frozen.model.refused


@pytest.mark.parametrize("minutes_down", [6])
async def test_the_reminder_rings_and_the_watch_reports_its_change(frozen):
    frozen.shop.orders[f"A{the.WATCHING}"]["status"] = "shipped"
    reminded, watching = (frozen.telegram.person(id) for id in (the.REMINDED, the.WATCHING))
    before = len(reminded.messages)
    await frozen.start()
    await frozen.told(reminded, "Water the tea", before)
    await frozen.told(watching, "shipped")


async def test_hand_offs_go_on_and_the_model_learns_what_staff_said(frozen):
    person = await start(frozen)
    staff, customer = person(the.STAFF, chat=the.STAFF_GROUP), person(the.WITH_STAFF)
    call = next(one for one in staff.messages if one.buttons and f"({customer.id})" in one.text)
    await said_to(frozen, staff, "The next one.", reply_to=staff.messages[-1])
    assert "The next one." in customer.messages[-1].text
    assert await said_to(frozen, customer, "Thank you") == []
    assert "Thank you" in staff.messages[-1].text
    await frozen.decide(staff, call, "Hand back")
    await said_to(frozen, customer, "Anyone?")
    assert all(line in frozen.last_results[-1] for line in ("on Monday.", "Which Monday?", "The next one."))
    await said_to(frozen, person(the.BACK_FROM_STAFF), "Anyone?")
    assert "It ships on Monday." in frozen.last_results[-1]


async def test_a_verified_phone_is_kept_and_an_open_question_can_be_answered(frozen):
    person = await start(frozen)
    (answer,) = await called(frozen, person(the.VERIFIED), "my_orders")
    assert "order-of-C31" in answer.text
    person(the.ASKED_FOR_PHONE).share_contact("+15550000032")
    await frozen.told(person(the.ASKED_FOR_PHONE), "order-of-C32")


async def test_roles_blocks_invitations_and_a_migrated_group_are_kept(frozen):
    person = await start(frozen)
    used, unused = (one.text.partition("start=")[2] for one in frozen.admin.messages if "start=" in one.text)
    assert "not valid" in (await frozen.ask(person(90), f"/start {used}")).text
    assert "role manager" in (await frozen.ask(person(91), f"/start {unused}")).text
    for id, is_clerk in ((the.INVITED, True), (the.CLERK_OF["chat"], True), (90, False)):
        await said_to(frozen, person(id), "Hello")
        assert ("get_margin" in frozen.model.requests[-1].tools) is is_clerk
    assert await said_to(frozen, person(the.BLOCKED), "Hello") == []
    await said_to(frozen, person(the.STAFF, chat=the.NEW_GROUP), "@nod_playground_bot and now?")
    assert "said in the old group" in frozen.model.requests[-1].messages[0].text


async def test_people_can_export_and_erase_what_was_stored_before(frozen):
    person = await start(frozen)
    customer = person(the.VERIFIED)
    (export,) = await said_to(frozen, customer, "/export")
    assert b"+15550000031" in export.file.content and b"order-of-C31" in export.file.content
    await frozen.decide(customer, (await said_to(frozen, customer, "/forget"))[-1])
    await said_to(frozen, customer, "Who am I?")
    assert len(frozen.model.requests[-1].messages) == 1
