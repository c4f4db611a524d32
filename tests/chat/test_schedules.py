import asyncio
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.config.load import load_config
from bot.features.schedule.prompts import fire_due
from bot.runtime import groups
from tests.support.due import change, make_due, run_due, said_to
from tests.support.world import CLERK, GROUP, MANAGER
from tools.mistakes import ConfigError

HOUR = (datetime.now(ZoneInfo("Asia/Tokyo")).hour + 12) % 24  # never due by itself while a test runs


def schedule(where=f"chat = {CLERK}", minute=0):
    return (
        f'[schedules.stock]\ncron = "{minute} {HOUR} * * *"\ntimezone = "Asia/Tokyo"\nprompt = "Low stock?"\n{where}\n'
    )


async def planned(world):
    await fire_due(world.app.services)
    return [
        datetime.fromtimestamp(at, ZoneInfo("Asia/Tokyo")) for (at,) in await world.rows("SELECT due_at FROM schedules")
    ]


async def test_a_prompt_is_answered_once_in_its_topic_and_never_for_the_past(world):
    topic = world.telegram.person(MANAGER, chat=GROUP, thread=7)
    await world.start(schedule(f"chat = {GROUP}\ntopic = 7\nuser = {MANAGER}"))
    (due,) = await planned(world)
    await world.quiet()
    assert due.hour == HOUR and due.timestamp() > time.time() and not world.model.requests
    await make_due(world, "schedules")
    await asyncio.gather(*(fire_due(world.app.services) for _ in range(3)))  # as overlapping leaders would
    await world.told(topic, "Heard: Low stock?")
    await world.quiet()
    assert len(topic.messages) == len(world.model.requests) == 1 and await planned(world) == [due]


async def test_days_missed_while_down_fire_once(world):
    await world.start(schedule())
    before = await planned(world)
    await world.stop()
    await make_due(world, "schedules", 5 * 86_400)
    await world.start()
    await world.told(world.clerk, "Heard: Low stock?")
    assert await planned(world) == before
    await world.quiet()
    assert len(world.model.requests) == 1


async def test_a_changed_or_restored_schedule_starts_from_now(sqlite_world):
    world = sqlite_world
    await world.start(schedule())
    await planned(world)
    await world.stop()
    await make_due(world, "schedules")
    await world.start(schedule(minute=30))
    assert [due.minute for due in await planned(world)] == [30]
    await world.reload("")
    assert await planned(world) == [] and not world.model.requests


async def test_a_scheduled_write_waits_for_its_users_tap(sqlite_world):
    world = sqlite_world
    manager, clerk = (world.telegram.person(one, chat=GROUP) for one in (MANAGER, CLERK))
    await world.start("tools.cancel_order.groups = true\n" + schedule(f"chat = {GROUP}\nuser = {MANAGER}"))
    await planned(world)
    world.model.will_call("cancel_order", order_id="A1")
    for _ in range(3):
        await run_due(world, "schedules", fire_due)
    card = next(message for message in manager.messages if message.buttons)
    await world.decide(clerk, card)
    assert not world.shop.writes and len(await world.rows("SELECT 1 FROM inbox")) == 1
    await world.decide(manager, card)
    assert world.shop.written == ["/orders/A1"]


async def test_a_blocked_users_prompt_stops_and_the_admins_are_told(sqlite_world):
    world = sqlite_world
    await world.start(schedule())
    await planned(world)
    await change(world, "INSERT INTO users (id, blocked) VALUES (:id, 1)", id=CLERK)
    await run_due(world, "schedules", fire_due)
    assert "stock has stopped" in world.admin.messages[-1].text and not world.model.requests


async def test_a_prompt_waits_while_its_user_is_with_staff(sqlite_world):
    world = sqlite_world
    world.telegram.person(MANAGER, chat=GROUP)
    await world.start(f"handoff.group = {GROUP}\n" + schedule())
    await planned(world)
    await said_to(world, world.clerk, "/human")
    await make_due(world, "schedules")
    await planned(world)
    await world.quiet()
    assert not world.model.requests
    world.clerk.send("/bot")
    await world.told(world.clerk, "Heard: Low stock?")


async def test_a_prompt_follows_its_group_to_a_supergroup(sqlite_world):
    world, upgraded = sqlite_world, sqlite_world.telegram.person(MANAGER, chat=-1000500)
    await world.start(schedule(f"chat = {GROUP}\nuser = {MANAGER}"))
    await planned(world)
    async with world.app.database.transaction() as tx:
        await groups.follow(world.app.services, tx, GROUP, -1000500)
    await run_due(world, "schedules", fire_due)
    assert "Heard: Low stock?" in upgraded.messages[-1].text


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (schedule(minute=61), "cron is .* bad minute"),
        (schedule("chat = -500"), "user is missing"),
        (schedule("chat = 1\nuser = 200"), "user is 200, but the private chat is 1's"),
        (schedule("chat = 200\ntopic = 3"), "topic is for a group"),
    ],
    ids=range(4),
)
async def test_a_mistake_is_named(sqlite_world, table, words):
    sqlite_world.configure(table)
    with pytest.raises(ConfigError, match=f"schedules.stock.{words}"):
        load_config(sqlite_world.config, environment=sqlite_world.environment)
