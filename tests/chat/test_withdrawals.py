"""An edit or a command that takes access away takes effect, whatever still refers to that access."""

import pytest

from bot.config.load import load_config
from bot.features.schedule.prompts import fire_due
from tests.chat.test_schedules import planned, schedule
from tests.support.due import make_due, run_due
from tests.support.world import CLERK, CUSTOMER, GROUP, MANAGER, OTHER_MANAGER

REPORT = schedule(f"chat = {MANAGER}")
REMOVED = f"roles.manager = [{OTHER_MANAGER}]\n"


async def let_its_time_come(world):
    await make_due(world, "schedules")
    await fire_due(world.app.services)
    await world.quiet()


def offered(world):
    return [tool.get("function", tool)["name"] for tool in world.model.requests[-1].body.get("tools", ())]


@pytest.mark.parametrize("how", ["reload", "restart"])
async def test_a_removed_managers_schedule_stops_and_the_admins_are_told_once(sqlite_world, how):
    world = sqlite_world
    await world.start(REPORT)
    before = await planned(world)
    await getattr(world, how)(REMOVED + REPORT)
    await world.told(world.admin, f"stock has stopped: user {MANAGER} holds no role")
    await world.restart()
    await let_its_time_come(world)
    assert not world.model.requests and len(world.admin.messages) == 1
    await world.ask(world.manager, "Hi")
    assert "refund" not in offered(world)
    await world.restart(REPORT)
    assert await planned(world) == before


async def test_a_schedule_stops_at_a_revoke(world):
    await world.start(schedule(f"chat = {CUSTOMER}"))
    await world.told(world.admin, "stock has stopped")
    await world.ask(world.admin, f"/grant {CUSTOMER} manager")
    await planned(world)
    world.customer.send("/id")
    await run_due(world, "schedules", fire_due)
    await world.told(world.customer, "Heard: Low stock?")
    before = len(world.admin.messages)
    world.admin.send(f"/revoke {CUSTOMER} manager")
    await world.told(world.admin, "stock has stopped", before)
    await let_its_time_come(world)
    assert len(world.model.requests) == 1


async def test_a_removed_group_gets_no_report_and_no_handoff(sqlite_world):
    world, group = sqlite_world, sqlite_world.telegram.person(MANAGER, chat=GROUP)
    tables = f"handoff.group = {GROUP}\n" + schedule(f"chat = {GROUP}\nuser = {MANAGER}")
    await world.start(tables)
    await planned(world)
    await world.reload("bot.groups = []\n" + tables)
    await world.told(world.admin, "stock has stopped: the group")
    await world.told(world.admin, "can no longer call for a person")
    await world.restart()
    assert "do not know" in (await world.ask(world.customer, "/human")).text
    await let_its_time_come(world)
    assert not group.messages and len(world.admin.messages) == 2


@pytest.mark.parametrize(
    "rest", ['tools.refund.effect = "raed"', "console.port = 1", 'tools.refund.roles = ["auditor"]']
)
async def test_an_edit_that_is_refused_still_withdraws_and_grants_nothing(sqlite_world, rest):
    world = sqlite_world
    await world.start('roles.auditor = [7]\ntools.refund.roles = ["auditor", "manager"]')
    await world.reload(f"roles.manager = [{CUSTOMER}]\n{rest}")
    await world.told(world.admin, "the access that the edit takes away has ended")
    for person in (world.manager, world.customer, world.telegram.person(7)):
        await world.ask(person, "Hi")
        assert offered(world) == ["get_order"]
    await world.card(world.clerk)


async def test_a_refused_edit_still_shuts_out_strangers_and_stops_writes(sqlite_world):
    world = sqlite_world
    await world.start()
    await world.reload('bot = { public = false, writes = "off", timezone = "Nowhere" }')
    await world.ask(world.customer, "Hi")
    await world.ask(world.clerk, "Hi")
    assert len(world.model.requests) == 1 and offered(world) == ["get_order"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (schedule(f"chat = -9\nuser = {CLERK}"), "schedules.stock.chat is -9, which bot.groups lacks"),
        (schedule("chat = -500\nuser = 1"), "schedules.stock.user is 1, who holds no role"),
        (schedule("chat = 1"), "schedules.stock.chat is 1, who holds no role"),
        ("handoff.group = -9", "handoff.group is -9, which bot.groups lacks"),
        ("handoff.group = -500\nroles = { admin = [], clerk = [], manager = [] }", "handoff needs staff"),
    ],
    ids=range(5),
)
async def test_what_has_stopped_is_named(sqlite_world, table, words):
    sqlite_world.configure(table)
    settings = load_config(sqlite_world.config, environment=sqlite_world.environment).settings
    assert [words in str(one) for one in settings.stopped] == [True] and settings.handoff is None


async def test_a_prompt_that_waits_behind_a_card_goes_with_its_schedule(sqlite_world):
    world = sqlite_world
    await world.start(REPORT)
    await planned(world)
    await world.card(world.manager)
    await run_due(world, "schedules", fire_due)
    assert await world.rows("SELECT 1 FROM inbox")
    await world.reload(REMOVED + REPORT)
    await world.told(world.admin, "stock has stopped")
    await world.quiet()
    assert not await world.rows("SELECT 1 FROM inbox") and "Low stock?" not in str(world.model.requests)


async def test_check_reports_a_schedule_that_has_stopped(sqlite_world):
    sqlite_world.configure(REMOVED + REPORT)
    code, output, _ = await sqlite_world.command("check", "--offline")
    assert code == 1 and f"schedules.stock.chat is {MANAGER}, who holds no role" in output
