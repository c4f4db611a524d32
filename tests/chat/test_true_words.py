"""The bot's small sentences are true, and of use, in every state."""

import pytest

from bot.confirmations import held_reads
from tests.chat.test_made_up import LEAK, held
from tests.chat.test_plain_cards import edit, order_card
from tests.support.due import called, change, said_to


async def test_an_admin_is_told_when_a_command_had_nothing_to_undo(sqlite_world):
    world = sqlite_world
    await world.start()
    for command, answer in (
        ("/revoke 77 manager", "does not have"),
        ("/unblock 77", "not blocked"),
        ("/resume", "not paused"),
    ):
        assert answer in (await world.ask(world.admin, command)).text


async def test_a_cap_says_what_is_left(sqlite_world):
    world = sqlite_world
    await world.start('tools.refund.daily_caps = [{ sum = "amount", max = 30 }]')
    await world.decide(world.clerk, await world.lookup(world.clerk, "refund", order_id="A1", amount=12.5))
    for amount in (20, 400):
        await called(world, world.clerk, "refund", order_id="A1", amount=amount)
        assert "Left today: 17.5" in world.last_results[-1]


async def test_the_shops_own_time_zone_is_one_tap_away(sqlite_world):
    world = sqlite_world
    await world.start('bot.timezone = "Europe/Berlin"\n[reminders]')
    question = await world.ask(world.clerk, "/timezone")
    assert "Tap ours" in question.text
    await world.decide(world.clerk, question, question.buttons[0]["text"])
    assert "Your time zone is Europe/Berlin" in world.clerk.messages[-1].text


async def test_edit_takes_a_new_day_and_keeps_the_time(sqlite_world):
    world = sqlite_world
    card = await order_card(world, deliver_at="2030-01-05T10:00:00")
    await edit(world, card, "Deliver at")
    await world.decide(world.customer, (await said_to(world, world.customer, "7 March 2030"))[-1])
    assert world.shop.writes[0].body == {"d": "2030-03-07T10:00:00"}


@pytest.mark.parametrize("ending", ["/stop", "/new", "time"])
async def test_a_held_read_has_labels_and_ends_like_any_card(world, ending):
    card = await held(world)
    assert f"URL: {LEAK}" in card.text
    if ending == "time":
        world.clock_ahead = 86_400
        await held_reads.expire_overdue(world.app.services)
    else:
        world.clerk.send(ending)
    await world.quiet()
    assert ("expired" if ending == "time" else "Nothing was sent") in card.text
    assert (card.buttons, world.shop.requests, len(world.model.requests)) == ([], [], 1)


async def test_an_allowed_read_that_a_crash_cut_short_is_never_called_unsent(sqlite_world):
    world = sqlite_world
    card = await held(world)
    await change(world, """UPDATE conversations SET turn = replace(turn, '"is_allowed":false', '"is_allowed":true')""")
    answer = (await said_to(world, world.clerk, "Hello?"))[-1]
    assert "Nothing was sent" not in card.text and "outcome unknown" in answer.text
