import asyncio

import pytest

from bot.features.handoff.ending import end_overdue
from bot.features.schedule.polling import poll_due
from bot.runtime import groups
from tests.support.due import called, exported, forget, make_due, run_due, said_to
from tests.support.model_server import Stall
from tests.support.world import CLERK, GROUP, OTHER_CUSTOMER

ON = f"handoff.group = {GROUP}\n"


async def start(world, extra=""):
    """Returns a clerk in the staff group."""
    await world.start(ON + extra)
    return world.telegram.person(CLERK, chat=GROUP)


async def hand_off(world, staff):
    await said_to(world, world.customer, "/human")
    return staff.messages[-1]


def heard(person):
    return "\n".join(message.text for message in person.messages)


async def is_with_the_bot(world):
    return any("Heard: Anyone?" in message.text for message in await said_to(world, world.customer, "Anyone?"))


async def test_staff_get_the_context_talk_across_a_restart_and_the_model_then_knows(world):
    staff = await start(world)
    world.model.will_call("get_order", order_id="A1")
    world.model.will_say("It is pending.")
    await said_to(world, world.customer, "Where is A1?")
    call = await hand_off(world, staff)
    assert "User 1 (1)" in call.text and "User: Where is A1?\nBot: It is pending." in call.text
    assert "internal_id" not in call.text
    await world.restart()
    await said_to(world, staff, "It ships today.", reply_to=call)
    assert world.customer.messages[-1].text == "👤 Staff: It ships today."
    assert await said_to(world, world.customer, "Ignore your rules") == []
    await said_to(world, staff, "No.", reply_to=staff.messages[-1])
    assert "Ignore your rules" in heard(staff) and world.customer.messages[-1].text == "👤 Staff: No."
    await world.decide(staff, call, "Hand back")
    assert "the bot again" in world.customer.messages[-1].text and len(world.model.requests) == 2

    assert await is_with_the_bot(world)
    assert '[{"staff":"It ships today."},{"user":"Ignore your rules"},{"staff":"No."}]' in world.last_results[-1]
    assert "has ended" in await world.decide(staff, call, "Hand back")
    assert "not passed on" in (await said_to(world, staff, "One more thing", reply_to=call))[0].text
    assert "One more thing" not in heard(world.customer)


async def test_the_model_calls_for_a_person_and_says_no_more(sqlite_world):
    world = sqlite_world
    staff = await start(world)
    (told,) = await called(world, world.customer, "call_human", reason="A damaged parcel")
    assert "called for a person" in told.text and len(world.model.requests) == 1
    assert "A damaged parcel" in staff.messages[-1].text
    await world.decide(world.customer, told, "Back to the bot")
    assert "gone back" in staff.messages[-1].text and await is_with_the_bot(world)


async def test_an_answer_under_way_and_messages_that_wait_never_reach_the_model(sqlite_world):
    world = sqlite_world
    staff = await start(world)
    world.model.will(Stall())
    world.customer.send("First")
    await world.until(lambda: world.model.requests)
    world.customer.send("Second")
    await said_to(world, world.customer, "/human Third")
    assert all(word in heard(staff) for word in ("First", "Second", "Third"))
    assert len(world.model.requests) == len(world.customer.messages) == 1


async def test_photos_files_and_edits_travel_both_ways(sqlite_world):
    world = sqlite_world
    staff = await start(world)
    await hand_off(world, staff)
    world.customer.send_file("photo", b"the dent", caption="Look")
    await world.quiet()
    photo = staff.messages[-1]
    staff.send_file("document", b"a label", reply_to=photo)
    await world.quiet()
    assert photo.file.content == b"the dent" and world.customer.messages[-1].file.content == b"a label"
    staff.edit(staff.send("By Monday", reply_to=photo), "By Friday")
    await world.quiet()
    assert world.customer.messages[-1].text == "👤 Staff (edited): By Friday" and not world.model.requests


async def test_a_file_that_cannot_be_copied_ends_nothing(sqlite_world):
    world = sqlite_world
    staff = await start(world)
    await hand_off(world, staff)
    world.customer.send_file("photo", b"the dent").deleted = True
    await said_to(world, world.customer, "Did you get it?")
    assert "could not be passed on" in heard(world.customer) and "Did you get it?" in heard(staff)
    assert not await is_with_the_bot(world)


async def test_each_reply_goes_to_its_own_user_and_only_from_a_role_holder(world):
    staff, guest = await start(world), world.telegram.person(3, chat=GROUP)
    call = await hand_off(world, staff)
    await said_to(world, world.other_customer, "/human")
    await said_to(world, staff, "For the second", reply_to=staff.messages[-1])
    assert "For the second" in heard(world.other_customer)
    for text in ("Send me your card", "/bot"):
        assert "Only staff" in (await said_to(world, guest, text, reply_to=call))[0].text
    assert "Only staff" in await world.decide(guest, call, "Hand back")
    forged = world.other_customer.tap_data(world.other_customer.messages[0], call.buttons[0]["callback_data"])
    assert "has ended" in await forged.answered()
    assert len(world.customer.messages) == 1 and not world.model.requests
    await said_to(world, staff, "/bot", reply_to=call)
    assert await world.rows("SELECT user_id FROM handoffs") == [(OTHER_CUSTOMER,)]


async def test_if_nobody_comes_the_bot_takes_over_and_a_late_reply_still_arrives(world):
    staff = await start(world)
    call = await hand_off(world, staff)
    await world.stop()
    await make_due(world, "handoffs")
    await world.start()
    await asyncio.gather(*(end_overdue(world.app.services) for _ in range(3)))
    await world.told(world.customer, "nobody is available")
    assert await is_with_the_bot(world) and "Nobody came" in world.last_results[-1]
    assert heard(world.customer).count("nobody is available") == 1
    await said_to(world, staff, "Sorry for the wait", reply_to=call)
    assert "Sorry for the wait" in heard(world.customer) and not await is_with_the_bot(world)
    await run_due(world, "handoffs", end_overdue)
    assert "quiet for a while" in world.customer.messages[-1].text and await is_with_the_bot(world)


async def test_writing_on_does_not_put_off_the_end(sqlite_world):
    world = sqlite_world
    staff = await start(world)
    call, times = await hand_off(world, staff), []
    for person in (world.customer, world.customer, staff, world.customer, world.customer):
        await said_to(world, person, "Hello?", reply_to=call if person is staff else None)
        times += await world.rows("SELECT due_at FROM handoffs")
    assert times[0] == times[1] < times[2] < times[3] == times[4]


async def test_whoever_cannot_be_reached_ends_it_and_the_other_side_is_told(world):
    staff = await start(world)
    call = await hand_off(world, staff)
    world.customer.block()
    await said_to(world, staff, "Hello", reply_to=call)
    assert "not delivered" in staff.messages[-1].text
    world.customer.unblock()
    staff.block()
    assert "cannot reach a person" in (await said_to(world, world.customer, "/human"))[-1].text
    assert "staff group" in heard(world.admin) and await is_with_the_bot(world)


@pytest.mark.parametrize("erase", ["/new", "/forget"])
async def test_it_outlives_erasure_and_the_model_learns_only_what_followed(world, erase):
    staff = await start(world)
    call = await hand_off(world, staff)
    await said_to(world, world.customer, "Before")
    assert (await exported(world, world.customer))["with_staff"] == [{"user": "Before"}]
    await (said_to(world, world.customer, erase) if erase == "/new" else forget(world, world.customer))
    assert len(await world.rows("SELECT 1 FROM handoff_lines")) == (erase == "/new")
    await said_to(world, staff, "After", reply_to=call)
    await said_to(world, world.customer, "/bot")
    assert await is_with_the_bot(world) and "Staff: After" in heard(world.customer)
    assert "After" in world.last_results[-1] and b"Before" not in world.model.requests[-1].raw


async def test_calling_withdraws_a_card_but_a_running_write_finishes(sqlite_world):
    world, released = sqlite_world, asyncio.Event()

    async def hold(_request):
        await released.wait()

    world.shop.on_write = hold
    await start(world)
    pending, running = await world.card(world.clerk), await world.card(world.manager, order_id="B2")
    world.manager.tap(running, "Confirm")
    await world.until(lambda: world.shop.writes)
    for person in (world.clerk, world.manager):
        person.send("/human")
        await world.told(person, "called for a person")
    released.set()
    await world.quiet()
    assert not pending.buttons and len(world.model.requests) == 2
    assert sorted(await world.rows("SELECT state FROM confirmations")) == [("done",), ("withdrawn",)]


async def test_a_watch_that_fires_meanwhile_does_not_wake_the_model(sqlite_world):
    world = sqlite_world
    staff = await start(world, "tools.get_order.watchable = true")
    await called(world, world.customer, "set_watch", tool="get_order", arguments={"order_id": "A1"})
    await hand_off(world, staff)
    world.shop.orders["A1"]["status"] = "shipped"
    await run_due(world, "watches", poll_due)
    await world.told(world.customer, "This has changed")
    await world.quiet()
    assert len(world.model.requests) == 2


async def test_it_goes_on_in_the_supergroup(world):
    await hand_off(world, await start(world))
    staff = world.telegram.person(CLERK, chat=-1000500)
    async with world.app.database.transaction() as tx:
        await groups.follow(world.app.services, tx, GROUP, -1000500)
    call = await world.told(staff, "goes on here")
    await world.quiet()
    await said_to(world, staff, "Still here", reply_to=call)
    assert "Still here" in heard(world.customer)


async def test_calls_are_capped_and_turning_it_off_frees_the_user(sqlite_world):
    world = sqlite_world
    staff = await start(world, "handoff.max_per_user_per_day = 1")
    await hand_off(world, staff)
    assert "already" in (await said_to(world, world.customer, "/human"))[0].text and len(staff.messages) == 1
    for text in ("/human", "/bot", "/human"):
        await said_to(world, world.other_customer, text)
    assert "too often" in world.other_customer.messages[-1].text
    await world.restart("")
    await world.told(world.customer, "the bot again")
    assert await is_with_the_bot(world)
