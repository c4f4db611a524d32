"""Figures are derived from the database, and count each row once."""

import asyncio

from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from bot.web import tallying
from storage import audit
from tests.support.outreach import NOTICE, Salon, prove
from tests.support.ports import Ports, replica

PRICES = "model.prices = { input = 1_000_000, output = 2_000_000 }\n"


async def scrape(ports):
    families = text_string_to_metric_families((await ports.monitoring.get("/metrics")).text)
    samples = (sample for family in families for sample in family.samples)
    return {
        (one.name.removeprefix("nodbot_"), *(one.labels[k] for k in sorted(one.labels))): one.value for one in samples
    }


async def failure(_request):
    return web.Response(status=500)


async def test_metrics_and_the_console_count_what_happened(world, ports):
    await world.start(ports.tables("monitoring", "console") + PRICES)
    await world.lookup(world.clerk, "get_order", order_id="A1")
    await world.lookup(world.clerk, "made_up_name")
    world.shop.on_read = world.shop.on_write = failure
    await world.lookup(world.clerk, "get_order", order_id="A1")
    await world.decide(world.clerk, await world.card(world.clerk))
    assert (await scrape(ports))["open_writes", "unknown"] == 1
    await world.decide(world.admin, world.admin.messages[-1], "It was done")
    ((requests, tokens_in, tokens_out),) = await world.rows(
        "SELECT COUNT(*), SUM(input_tokens), SUM(output_tokens) FROM requests"
    )
    found = await scrape(ports)
    assert {key[1:]: value for key, value in found.items() if key[0] == "tool_outcomes_total"} == {
        ("ok", "get_order"): 1,
        ("error", "get_order"): 1,
        ("refused", "(no such tool)"): 1,
        ("pending", "cancel_order"): 1,
        ("unknown", "cancel_order"): 1,
        ("settled", "cancel_order"): 1,
    }
    assert found["turns_total",] == 4
    assert found["open_writes", "unknown"] == 0
    assert found["tool_seconds_bucket", "+Inf", "get_order"] == found["tool_seconds_count", "get_order"] == 2
    assert found["model_requests_total", "test", "ok"] == requests
    assert found["tokens_total", "input", "test"] == tokens_in > 0
    assert found["spend",] == tokens_in + 2 * tokens_out
    await ports.log_in(world)
    tools = await ports.console.text_of("/tools?days=7")
    assert "get_order read 2 0 2 50.0%" in tools
    assert "cancel_order write 1 0 1 100.0%" in tools
    overview = await ports.console.text_of("/")
    assert "Turns 4 " in overview
    assert f"Spend {tokens_in + 2 * tokens_out:,.2f} " in overview


async def test_replicas_agree_even_when_ids_commit_out_of_order(postgres_world, ports, monkeypatch):
    world, second = postgres_world, Ports(ports.monitoring.session)
    await world.start(ports.tables("monitoring"))
    database, entry = world.app.database, audit.Entry(1, "get_order", "read", "ok", milliseconds=5)

    async def record():
        async with database.transaction() as tx:
            await audit.record(tx, entry)

    async def counted():
        both = await asyncio.gather(scrape(ports), scrape(second))
        return {one.get(("tool_outcomes_total", "ok", "get_order"), 0) for one in both}

    async def is_counted(total):
        return await counted() == {total}

    async with replica(world, second.tables("monitoring")):
        async with database.transaction() as slow:
            await slow.run("SET LOCAL idle_in_transaction_session_timeout = 0")
            await audit.record(slow, entry)
            await record()
            await counted()
        assert await counted() == {2}
    await world.restart()
    database = world.app.database
    monkeypatch.setattr(tallying, "_LONGEST_TRANSACTION_SECONDS", 0.1)
    async with replica(world, second.tables("monitoring")):
        await database.all("SELECT nextval(pg_get_serial_sequence('audit', 'id'))")  # as a rollback leaves it
        await record()
        await world.until(lambda: is_counted(3))


async def test_whoever_a_notice_cannot_reach_is_in_the_metrics_and_the_console(sqlite_world, ports):
    world = sqlite_world
    Salon(world).book(17, 18, 19)
    await world.start(ports.tables("monitoring", "console") + NOTICE)
    ann = await prove(world, 11, "account", "17")
    await world.ask(world.admin, "/notices tomorrow send")
    await world.told(ann, "See you")
    await world.quiet()

    found = await scrape(ports)
    assert [found["messages_total", "notices.tomorrow", outcome] for outcome in ("sent", "unknown")] == [1, 2]
    await ports.log_in(world)
    assert "notices.tomorrow 1 2 0 0 0 0" in await ports.console.text_of("/messages")
