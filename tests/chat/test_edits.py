"""Telegram reports a reaction as an edit that changes nothing."""

import time

import pytest

from tests.support.due import change, forget, said_to
from tests.support.world import CLERK, GROUP


async def react(world, message, **fields):
    world.telegram.push({"edited_message": message.payload | {"edit_date": int(time.time())} | fields})
    await world.quiet()


@pytest.mark.parametrize("has_checksum", [True, False])
async def test_a_reaction_withdraws_no_card_and_a_real_edit_does(world, has_checksum):
    await world.start()
    card = await world.card(world.clerk)
    asked = world.clerk.transcript[0]
    if not has_checksum:
        await change(world, "DELETE FROM message_checksums")
    await react(world, asked)
    assert card.buttons and world.clerk.messages == [card]
    world.clerk.edit(asked, "Please do not")
    await world.quiet()
    await react(world, asked)
    assert not card.buttons and len(world.clerk.messages) == 2


@pytest.mark.parametrize("has_checksum", [True, False])
async def test_a_reaction_repeats_nothing_in_a_hand_off(sqlite_world, has_checksum):
    world = sqlite_world
    await world.start(f"handoff.group = {GROUP}")
    staff = world.telegram.person(CLERK, chat=GROUP)
    await said_to(world, world.customer, "/human")
    sent = [staff.send("By Monday", reply_to=staff.messages[0]), world.customer.send_file("photo", b"a", caption="See")]
    await world.quiet()
    before = staff.messages + world.customer.messages
    if not has_checksum:
        await change(world, "DELETE FROM message_checksums")
    for message in sent:
        await react(world, message)
    assert staff.messages + world.customer.messages == before


async def test_a_message_too_old_to_edit_was_not_edited(sqlite_world):
    world = sqlite_world
    await world.start()
    card = await world.card(world.clerk)
    await react(world, world.clerk.transcript[0], message_id=999, text="Long ago", date=int(time.time()) - 30 * 86_400)
    assert card.buttons and world.clerk.messages == [card]


async def test_forgetting_erases_the_checksums(sqlite_world):
    world = sqlite_world
    await world.start()
    await forget(world, world.customer)
    assert not await world.rows("SELECT 1 FROM message_checksums")
