"""A step takes time. What it set aside is given back if its work was ended meanwhile."""

import asyncio

import pytest

from tests.support.model_server import Say

CAPPED = """
tools.cancel_order.preview = "get_order"
tools.cancel_order.daily_caps = [{ max = 1 }]
"""


@pytest.mark.parametrize("approval", ["", 'tools.cancel_order.approval.role = "manager"'])
async def test_a_write_that_is_ended_during_its_recheck_takes_nothing_from_the_cap(
    world, approval, monkeypatch, caplog
):
    await world.start(CAPPED + approval)
    card = await world.card(world.clerk)
    reading, may_go_on = asyncio.Event(), asyncio.Event()
    action = world.app.services.config.toolbox.tools["get_order"].action
    read = action.run

    async def read_slowly(invocation):
        reading.set()
        await may_go_on.wait()
        return await read(invocation)

    monkeypatch.setattr(action, "run", read_slowly)
    world.clerk.tap(card, "Confirm")
    await reading.wait()
    await world.ask(world.admin, "/block 200")
    await world.ask(world.admin, "/unblock 200")
    may_go_on.set()
    await world.quiet()
    assert "Failed" in card.text and not world.shop.writes
    assert not await world.rows("SELECT name FROM counters WHERE name LIKE 'cap%' AND total <> 0")
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_request_whose_conversation_was_taken_over_is_still_charged(sqlite_world):
    world = sqlite_world
    await world.start("limits.bot_tokens_per_day = 1000000")

    async def answer_after_a_takeover(_seen):
        if len(world.model.requests) == 1:
            async with world.app.database.transaction() as tx:
                await tx.run("UPDATE conversations SET epoch = epoch + 1")
        return Say("Hello")

    world.model.script = answer_after_a_takeover
    await world.ask(world.customer, "Hi")
    await world.quiet()
    totals = dict(await world.rows("SELECT name, total FROM counters WHERE name LIKE 'tokens%'"))
    (recorded,), (overtaken,) = await world.rows("SELECT input_tokens + output_tokens FROM requests")
    assert overtaken == recorded
    assert totals == {"tokens:public": 2 * recorded, "tokens:1": 2 * recorded}
