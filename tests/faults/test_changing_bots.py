"""Each bot numbers its messages on its own, and a send that is repeated leaves a message that the bot does not know."""

import asyncio
import itertools

import pytest
from aiohttp import web

from bot.chat.outgoing import Address, Notice, Span
from bot.playground.server import CutConnection
from tests.support.due import change, said_to
from tests.support.world import CLERK, GROUP

ON = f"handoff.group = {GROUP}"


def become_another_bot(world):
    world.telegram.me["id"] += 1
    for chat in world.telegram.methods.chats.values():
        chat.messages, chat._ids = {}, itertools.count(1)


@pytest.mark.parametrize("from_format_4", [False, True])
async def test_a_new_bot_shows_open_cards_again_and_edits_only_its_own_messages(world, from_format_4):
    await world.start()
    await world.card(world.clerk)
    await world.quiet()
    await world.stop()
    if from_format_4:
        await change(world, "DELETE FROM bot")
    become_another_bot(world)
    await world.start()
    again = await world.told(world.clerk, "Cancel order")
    await world.quiet()
    async with world.app.database.transaction() as tx:
        await world.app.services.outbox.send(tx, Address(CLERK), Notice([Span("Unrelated")]))  # the old card's id
    unrelated = await world.told(world.clerk, "Unrelated")
    await world.decide(world.clerk, again)
    assert "Done" in again.text and (unrelated.id, unrelated.text) == (2, "Unrelated")


async def test_a_new_bot_takes_no_message_for_the_old_ones_hand_off_and_copies_none_by_an_old_id(sqlite_world):
    world = sqlite_world
    await world.start(ON)
    staff = world.telegram.person(CLERK, chat=GROUP)
    for text in ("/human", "Hello"):
        await said_to(world, world.customer, text)
    await world.stop()
    await change(
        world,
        "INSERT INTO outbox (chat_id, method, body) VALUES (:group, 'copyMessage', :body)",
        group=GROUP,
        body='{"from_chat_id":1,"message_id":1}',
    )
    become_another_bot(world)
    world.customer.send("/id private")
    await world.start()
    await world.quiet()
    (call,) = staff.messages
    assert await world.rows("SELECT message_id FROM card_messages") == [(call.id,)]
    await said_to(world, staff, "Still here", reply_to=call)
    assert "Still here" in world.customer.messages[-1].text


async def test_an_approval_outlasts_a_new_bot_that_its_approvers_have_not_started(sqlite_world):
    world = sqlite_world
    await world.start('tools.cancel_order.approval.role = "manager"')
    await world.decide(world.clerk, await world.card(world.clerk))
    await world.stop()
    become_another_bot(world)
    world.manager.chat.started = world.other_manager.chat.started = False
    await world.start()
    await world.quiet()
    await world.decide(world.manager, await world.ask(world.manager, "/pending"), "Approve")
    assert world.shop.written == ["/orders/A1"]


@pytest.mark.parametrize("tap_has_buttons", [True, False])
async def test_both_copies_of_a_repeated_card_show_the_outcome_when_the_first_is_tapped(sqlite_world, tap_has_buttons):
    world = sqlite_world

    async def lose_first_answer(method, _params, proceed):
        sent = await proceed()
        if method == "sendMessage" and len(world.clerk.messages) == 1:
            raise CutConnection
        return sent

    world.telegram.intercept = lose_first_answer
    await world.start()
    first = await world.card(world.clerk)
    await world.quiet()
    tap = world.clerk.tap(first, "Confirm")
    if not tap_has_buttons:
        tap.update["callback_query"]["message"] = {"message_id": first.id, "chat": world.clerk.chat.payload, "date": 0}
    await world.quiet()
    assert [("Done" in copy.text, copy.buttons) for copy in world.clerk.messages[:2]] == [(True, [])] * 2


async def test_a_new_bot_shows_a_former_admin_no_record_that_was_read_after_they_left(sqlite_world):
    world = sqlite_world
    await world.start('tools.cancel_order.preview = "get_order"')
    await world.ask(world.admin, "/grant 300 admin")
    world.shop.on_write = lambda _request: asyncio.sleep(0, web.Response(status=502))
    await world.decide(world.clerk, await world.card(world.clerk))
    question = world.admin.messages[-1]
    await world.ask(world.admin, "/revoke 300 admin")
    world.shop.orders["A1"]["status"] = "disputed"
    await world.decide(world.admin, question, "Read the record again")
    assert "disputed" in question.text
    await world.stop()
    become_another_bot(world)
    await world.start()
    assert "disputed" not in (await world.told(world.manager, "was unknown")).text
