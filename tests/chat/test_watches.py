import asyncio
import time

import pytest
from aiohttp import web

from bot.config.load import load_config
from bot.features.schedule.polling import poll_due
from bot.features.schedule.watched import digest, meets_condition
from storage.watches import Target
from tests.support.due import called, change, exported, forget, make_due, said_to
from tools.mistakes import ConfigError

ON = "tools.get_order.watchable = true\n"


async def watch(world, person, order="A1", **more):
    return await called(world, person, "set_watch", **{"tool": "get_order", "arguments": {"order_id": order}} | more)


async def poll(world, person):
    """Returns what the person is told."""
    services, before = world.app.services, len(person.messages)

    async def is_done():
        due = await world.rows("SELECT 1 FROM watches WHERE due_at <= :now", now=time.time())
        return not due and not any(task.get_name().startswith("watches") for task in services.background)

    await make_due(world, "watches")
    await asyncio.gather(poll_due(services), poll_due(services))
    await world.until(is_done)
    await world.quiet()
    return person.messages[before:]


async def stored(world):
    return len(await world.rows("SELECT 1 FROM watches"))


async def audited(world):
    return [row[0] for row in await world.rows("SELECT outcome FROM audit WHERE tool = 'get_order' ORDER BY id")]


async def test_no_model_is_called_until_the_field_changes_even_across_a_restart(world):
    await world.start(ON)
    stated, _ = await watch(world, world.customer, field="status")
    assert "Get order\norder_id: A1\nField: status" in stated.text and "Ends:" in stated.text
    world.shop.orders["A1"]["total"] = 31
    assert await poll(world, world.customer) == []
    await world.restart()
    assert await poll(world, world.customer) == []
    assert len(world.model.requests) == 2 and len(world.shop.requests) == 3 and await audited(world) == ["ok"]

    world.shop.orders["A1"]["status"] = "shipped"
    notice, answer = await poll(world, world.customer)
    assert "This has changed" in notice.text and "shipped" not in notice.text  # raw results are for staff
    assert world.model.requests[-1].messages[-1].role == "tool" and '"now":"shipped"' in answer.text
    assert "🔧 Get order" in answer.text
    assert await poll(world, world.customer) == [] and await audited(world) == ["ok", "ok"]


async def test_whoever_may_see_results_gets_the_value_without_a_model_up_to_a_limit(sqlite_world):
    world = sqlite_world
    await world.start(ON + "watches.max_changes = 2")
    await watch(world, world.clerk)
    world.shop.orders["A1"]["margin"] = "dropped by select"
    assert await poll(world, world.clerk) == []
    for status, left in (("packed", 1), ("shipped", 0)):
        world.shop.orders["A1"]["status"] = status
        (notice,) = await poll(world, world.clerk)
        assert status in notice.text and "margin" not in notice.text and await stored(world) == left
    assert "has ended" in notice.text and len(world.model.requests) == 2


async def test_a_condition_waits_for_its_value_and_ends_the_watch(sqlite_world):
    world = sqlite_world
    await world.start(ON)
    await watch(world, world.clerk, field="status", equals="Shipped")
    await watch(world, world.clerk, field="total", above=50)
    world.shop.orders["A1"] |= {"status": "packed", "total": 50}
    assert await poll(world, world.clerk) == []
    world.shop.orders["A1"] |= {"status": "shipped", "total": "50.5"}
    assert len(await poll(world, world.clerk)) == 2 and await stored(world) == 0


async def test_a_watch_that_is_not_allowed_or_could_never_fire_is_refused(sqlite_world):
    world = sqlite_world
    await world.start(ON + "watches.max_per_user = 1")
    for arguments, words in [
        ({"order": "B2"}, "No such order"),
        ({"tool": "cancel_order"}, "The tools that can: get_order."),
        ({"arguments": {}}, "order_id"),
        ({"field": "margin"}, "Its fields are: status, total"),
        ({"equals": "shipped"}, "needs one field"),
        ({"field": "status", "above": 1}, "not a number"),
        ({"field": "status", "equals": "pending"}, "already pending"),
        ({"field": "status"}, "Set, and shown"),
        ({"field": "status"}, "Set, and shown"),
        ({"field": "total"}, "no more"),
    ]:
        await watch(world, world.customer, **arguments)
        assert words in world.last_results[-1], arguments
    assert await stored(world) == 1 and not world.shop.writes


async def test_require_roles_and_blocks_apply_to_every_poll(sqlite_world):
    world = sqlite_world
    await world.start(ON)
    await watch(world, world.customer, field="status")
    world.shop.orders["A1"] |= {"customer": 2, "status": "someone else's"}
    assert await poll(world, world.customer) == [] and await audited(world) == ["ok", "refused"]

    world.shop.orders["A1"]["customer"] = 1
    await world.restart(ON + 'tools.get_order.roles = ["clerk"]')
    asked = len(world.shop.requests)
    assert await poll(world, world.customer) == []
    await world.restart(ON)
    await change(world, "UPDATE users SET blocked = 1")
    assert await poll(world, world.customer) == []
    assert len(world.shop.requests) == asked and await stored(world) == 0


async def test_failed_polls_are_no_change_and_the_user_is_told_of_them_once(sqlite_world):
    world = sqlite_world

    async def fail(_request):
        return web.Response(status=404)

    await world.start(ON + "watches.failures_before_notice = 2")
    await watch(world, world.clerk, field="status")
    world.shop.on_read = fail
    assert [len(await poll(world, world.clerk)) for _ in range(3)] == [0, 1, 0]
    assert "not been able to check" in world.clerk.messages[-1].text
    world.shop.on_read = None
    assert await poll(world, world.clerk) == []
    world.shop.orders["A1"]["status"] = "shipped"
    assert "shipped" in (await poll(world, world.clerk))[0].text


async def test_a_watch_expires_with_a_word(sqlite_world):
    world = sqlite_world
    await world.start(ON)
    await watch(world, world.customer)
    await change(world, "UPDATE watches SET expires_at = 1")
    (notice,) = await poll(world, world.customer)
    assert "expired" in notice.text and await stored(world) == 0 and len(world.model.requests) == 2


async def test_a_slow_watch_holds_up_nothing_and_is_silent_if_cancelled_meanwhile(world):
    released = asyncio.Event()

    async def hold(request):
        if request.path.endswith("A1"):
            await released.wait()

    await world.start(ON + "[reminders]")
    slow, _ = await watch(world, world.clerk, "A1", field="status")
    await watch(world, world.manager, "B2", field="status")
    world.shop.on_read = hold
    for order in world.shop.orders.values():
        order["status"] = "lost"
    await make_due(world, "watches")
    await change(world, "INSERT INTO reminders (user_id, text, due_at) VALUES (200, 'Tea', :now)", now=time.time())
    await world.told(world.manager, "lost")
    await world.told(world.clerk, "Reminder: Tea")
    await world.decide(world.clerk, slow, "Cancel")
    released.set()
    await poll(world, world.clerk)
    assert not any("lost" in message.text for message in world.clerk.messages)


async def test_watches_are_listed_cancelled_exported_and_forgotten_by_their_owner(world):
    await world.start(ON)
    for field in ("status", "total", "internal_id"):
        await watch(world, world.customer, field=field)
    (listed,) = await said_to(world, world.customer, "/watches")
    (theirs,) = await said_to(world, world.other_customer, "/watches")
    assert "ended" in await world.other_customer.tap_data(theirs, listed.buttons[0]["callback_data"]).answered()
    assert "nothing" in theirs.text and await stored(world) == 3
    await world.decide(world.customer, listed, "Cancel 1")
    await called(world, world.customer, "cancel_watch", id=2)
    await called(world, world.customer, "list_watches")
    assert "internal_id" in world.last_results[-1] and "total" not in world.last_results[-1]
    assert [one["field"] for one in (await exported(world, world.customer))["watches"]] == ["internal_id"]
    await forget(world, world.customer)
    assert await stored(world) == 0


async def test_a_write_cannot_be_marked_watchable(sqlite_world):
    sqlite_world.configure("tools.refund.watchable = true")
    with pytest.raises(ConfigError, match=r"tools\.refund\.watchable is for reads"):
        load_config(sqlite_world.config, environment=sqlite_world.environment)


def test_values_compare_as_a_person_would_compare_them():
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1}) != digest({"a": 2, "b": 1})
    assert meets_condition(True, Target({}, equals="True")) and meets_condition("5.00", Target({}, equals="5"))
    assert meets_condition([0, 3], Target({}, above=0)) and not meets_condition(None, Target({}, below=1))
