"""The staff group takes 20 messages a minute, and all customers share them."""

import asyncio
import re
import time

from bot.config.schema import Limits
from bot.features.handoff.ending import end_overdue
from bot.telegram.pacing import Pacer
from tests.support.due import make_due, said_to
from tests.support.world import CLERK, GROUP


async def with_a_slow_group(world):
    """Returns a clerk in the group, and an event without which nothing reaches it."""
    is_open = asyncio.Event()

    async def hold(_method, params, proceed):
        if params.get("chat_id") == GROUP:
            await is_open.wait()
        return await proceed()

    world.telegram.intercept = hold
    await world.start(f"handoff.group = {GROUP}")
    return world.telegram.person(CLERK, chat=GROUP), is_open


async def test_a_flood_is_joined_and_waits_for_another_customers_call_and_turn(world):
    staff, is_open = await with_a_slow_group(world)
    world.customer.send("/human")
    for number in range(50):
        world.customer.send_file("photo", b"a", caption=f"m{number}") if number < 3 else world.customer.send(
            f"m{number}"
        )
    await world.until(lambda: not world.telegram.unacknowledged)
    world.other_customer.send("/human Help me")
    await world.until(lambda: not world.telegram.unacknowledged)
    is_open.set()
    await world.quiet()
    texts = [message.text for message in staff.messages if not message.file]
    assert "asks for a person.\nUser 2" in texts[1] and "Help me" in texts[3] and len(texts) < 10
    assert re.findall(r"\bm(\d+)", "\n".join(texts)) == [str(number) for number in range(50)]
    await said_to(world, staff, "Slow down", reply_to=staff.messages[-1])
    assert "Slow down" in world.customer.messages[-1].text


async def test_the_wait_begins_and_the_user_is_told_of_the_call_only_once_staff_have_it(sqlite_world):
    world = sqlite_world
    _, is_open = await with_a_slow_group(world)
    world.customer.send("/human")
    await world.until(lambda: world.rows("SELECT 1 FROM handoffs"))
    for _ in range(2):
        await make_due(world, "handoffs")
        await end_overdue(world.app.services)
    await world.told(world.customer, "still trying")
    assert all("still trying" in message.text for message in world.customer.messages)
    seen_at = time.time()
    is_open.set()
    await world.told(world.customer, "called for a person")
    ((due_at,),) = await world.rows("SELECT due_at FROM handoffs")
    assert seen_at + 600 <= due_at <= time.time() + 600


def test_customers_messages_leave_room_in_every_minute(monkeypatch):
    pacer, sent = Pacer(), []
    for second in range(61):
        monkeypatch.setattr("bot.telegram.pacing.time", type("Clock", (), {"monotonic": lambda at=second: 100.0 + at}))
        sent += [second] * pacer.take_relay(GROUP, Limits())
    assert len(sent) == 15 and sent[-1] > 50
