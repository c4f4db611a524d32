"""The installed command: its logs, its limits and its signals."""

import asyncio
import gc
import json
import logging
import resource
import signal

import psutil
import pytest

from bot import app, logs
from tests.support.ports import login_token

PRIVATE = "my-private-words"


@pytest.mark.integration
async def test_debug_logs_hold_no_secret_or_text_and_carry_the_turn(sqlite_world, ports):
    world = sqlite_world
    (world.folder / "broken.py").write_text('def broken(text: str):\n    """Fails."""\n    raise ValueError(text)\n')
    tool = 'tools.broken = { kind = "python", effect = "read", function = "broken.py:broken" }'
    world.configure(ports.tables("webhook", "console") + tool)
    process = await world.launch("--log-level", "debug")
    await world.ask(world.clerk, PRIVATE)
    await world.lookup(world.clerk, "broken", text=PRIVATE)
    await world.decide(world.clerk, await world.card(world.clerk, order_id=PRIVATE))
    world.model.will_fail(500)
    await world.ask(world.clerk, PRIVATE)
    link = await login_token(world)
    await ports.console.get(f"/login?token={link}")
    reader, writer = await asyncio.open_connection("127.0.0.1", ports.webhook.port)
    writer.write(b"not http\r\n\r\n")
    assert b"400" in await reader.read()
    writer.close()
    await world.kill(signal.SIGTERM)
    assert process.returncode == 0
    (failure,) = [line for line in map(json.loads, world.log.splitlines()) if line["level"] == "error"]
    assert (failure["turn"], failure["message"].partition(":")[0]) == (4, "the model failed")

    right_token, world.environment["TELEGRAM_BOT_TOKEN"] = world.telegram.token, "123:a-token-that-is-wrong"
    assert await (await world.launch("--log-level", "debug")).wait() == 1
    assert "TELEGRAM_BOT_TOKEN was rejected" in world.log
    secret = next(call.params["secret_token"] for call in world.telegram.calls if call.method == "setWebhook")
    keys = (world.environment[name] for name in ("TELEGRAM_BOT_TOKEN", "OPENAI_API_KEY", "SHOP_TOKEN"))
    for hidden in (PRIVATE, link, secret, right_token, *keys):
        assert hidden.rpartition(":")[2] not in world.log


async def test_a_lost_task_does_not_put_its_exceptions_text_in_the_log(caplog):
    async def fail():
        raise ValueError(PRIVATE)

    await asyncio.wait([asyncio.create_task(fail())])
    await asyncio.sleep(0)
    gc.collect()
    record = next(record for record in caplog.records if PRIVATE in logging.Formatter().format(record))
    line = logs._Formatter(str, plain=False).format(record)
    assert PRIVATE not in line
    assert "Traceback" in line  # the word by which other tests, and the chaos run, find one


async def test_a_plain_start_opens_no_port_loads_no_web_library_and_ends_cleanly_on_sigterm(sqlite_world):
    world = sqlite_world

    async def stall(_method, _params, _proceed):
        await asyncio.Event().wait()

    world.telegram.intercept = stall
    world.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    process = await world.launch()
    await world.until(lambda: world.telegram.calls)
    assert psutil.CONN_LISTEN not in [one.status for one in psutil.Process(process.pid).net_connections()]
    await world.kill(signal.SIGTERM)
    assert process.returncode == 0
    assert "Traceback" not in world.log
    assert not world.database.with_name("nodbot.db-wal").exists()  # the database was closed
    imported = {line.rpartition("|")[2].strip() for line in world.log.splitlines()}
    assert "bot.web.ports" in imported
    assert imported.isdisjoint({"aiohttp.web", "jinja2", "prometheus_client"})


def test_the_open_file_limit_is_raised():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (1000, hard))
        app.raise_open_file_limit()
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 1000
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
