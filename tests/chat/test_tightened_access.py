"""Access that an edit takes away, and one person's large results beside another's."""

import asyncio
import json

import pytest
from aiohttp import web

from tests.support.model_server import Call, Say

PAYROLL = """
[tools.{name}]
kind = "http"
effect = "read"
description = "Read the payroll."
roles = ["{role}"]
connection = "shop"
url = "/orders/PAY"
"""


async def edit(world, tables):
    """Restarts the installed command with other settings."""
    await world.quiet()
    await world.kill(15)
    world.configure(tables)
    await world.launch()


async def test_a_result_leaves_the_context_when_a_rule_no_longer_lets_the_role_see_it(sqlite_world):
    world = sqlite_world
    await world.start()
    assert "delivered" in (await world.lookup(world.clerk, "get_order", order_id="B2")).text
    rule = "result.customer == user.telegram_id || contains(user.roles, 'manager')"
    await world.quiet()
    await world.restart(f'tools.get_order.require = [{{ that = "{rule}", else = "No such order." }}]')
    assert "No such order" in (await world.lookup(world.clerk, "get_order", order_id="B2")).text
    assert b"delivered" not in world.model.requests[-1].raw


@pytest.mark.integration
async def test_a_result_leaves_the_context_when_its_tool_is_renamed_and_given_to_others(sqlite_world):
    world = sqlite_world
    world.shop.orders["PAY"] = {"bob": 77123}
    world.configure(PAYROLL.format(name="payroll", role="manager"))
    await world.launch()
    assert "77123" in (await world.lookup(world.manager, "payroll")).text
    await edit(world, PAYROLL.format(name="wages", role="admin"))
    await world.ask(world.manager, "Hi")
    assert b"77123" not in world.model.requests[-1].raw


@pytest.mark.integration
async def test_an_ordinary_result_does_not_queue_behind_another_persons_large_ones(sqlite_world):
    world, served = sqlite_world, []
    large = json.dumps({"customer": 1, "status": "large", "rows": [{"a": n, "b": "xy"} for n in range(160_000)]})
    ordinary = json.dumps({"customer": 2, "status": "ordinary", "note": "x" * 15_000})

    async def read(request):
        served.append(request.path)
        return web.Response(text=ordinary if "ordinary" in request.path else large, content_type="application/json")

    def script(seen):
        if (last := seen.messages[-1]).role == "tool":
            return Say("Found.")
        ids = [f"large{n}" for n in range(16)] if "large" in last.text else ["ordinary"]
        return Call([("get_order", {"order_id": one}) for one in ids])

    world.shop.on_read, world.model.script = read, script
    await world.launch()
    await world.ask(world.customer, "large")  # starts the worker's process
    served.clear()
    world.customer.send("large")
    await world.until(lambda: len(served) == 16)
    await asyncio.sleep(0.3)
    await world.ask(world.other_customer, "ordinary")
    await world.quiet()
    assert [b"ordinary" in seen.raw for seen in world.model.requests[-2:]] == [True, False]
