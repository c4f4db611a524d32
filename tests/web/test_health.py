"""/healthz fails with the cause, and recovers."""

import asyncio
import sqlite3
from contextlib import closing

import pytest

from bot.playground.server import ApiError, CutConnection
from bot.runtime import lease
from bot.telegram import receiver
from bot.telegram.polling import Polling
from bot.web import health
from storage import sqlite
from tests.support.ports import Ports, replica

CONFLICT = ApiError(409, "Conflict: terminated by other getUpdates request")


def failing(wanted, error):
    async def intercept(method, _params, proceed):
        if method == wanted:
            raise error
        return await proceed()

    return intercept


@pytest.mark.parametrize(
    ("method", "error", "cause"),
    [
        ("getUpdates", CONFLICT, "409: another process polls"),
        ("getUpdates", ApiError(401, "Unauthorized"), "rejects TELEGRAM_BOT_TOKEN"),
        ("getUpdates", CutConnection(), "cannot be reached"),
        ("getMe", ApiError(502, "Bad Gateway"), "cannot be reached"),
    ],
)
async def test_a_bot_is_unhealthy_while_it_cannot_receive(sqlite_world, ports, caplog, method, error, cause):
    world = sqlite_world
    world.telegram.intercept = failing(method, error)
    starting = asyncio.create_task(world.start(ports.tables("monitoring")))
    await ports.health(world, cause)
    assert cause in caplog.text
    assert "\nnodbot_healthy 0.0" in (await ports.monitoring.get("/metrics")).text
    world.telegram.intercept = None
    await starting
    await ports.health(world, "ok")
    assert "Heard: Hello" in (await world.ask(world.customer, "Hello")).text


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(KeyError, "an unexpected KeyError"), (asyncio.CancelledError, "stopped or hung"), (None, "stopped or hung")],
)
async def test_nothing_ends_polling_silently(sqlite_world, ports, monkeypatch, fault, cause):
    async def broken(_self, *, recovering):
        if fault:
            raise fault
        await asyncio.Event().wait()

    with monkeypatch.context() as patch:
        patch.setattr(Polling, "listen", broken)
        patch.setattr(receiver, "_STUCK_SECONDS", 0.1)
        await sqlite_world.start(ports.tables("monitoring"))
        await ports.health(sqlite_world, cause)
    assert "Heard: Hello" in (await sqlite_world.ask(sqlite_world.customer, "Hello")).text
    await ports.health(sqlite_world, "ok")


async def test_a_bot_that_cannot_commit_is_unhealthy(sqlite_world, ports, monkeypatch):
    world = sqlite_world
    monkeypatch.setattr(sqlite, "_LOCK_WAIT_SECONDS", 0.05)
    await world.start(ports.tables("monitoring"))
    await ports.health(world, "ok")
    with closing(sqlite3.connect(world.database, isolation_level=None, check_same_thread=False)) as other:
        await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")
        with monkeypatch.context() as patch:
            patch.setattr(lease, "_MARGIN_SECONDS", 4.2)  # spares waiting for most of the lease
            await ports.health(world, "the database has taken no commit")
    await ports.health(world, "ok")


async def test_every_replica_knows_when_the_leader_cannot_receive_or_is_missing(postgres_world, ports, monkeypatch):
    world, second = postgres_world, Ports(ports.monitoring.session)
    monkeypatch.setattr(health, "_PROBLEM_LASTS_SECONDS", 1.2)
    world.telegram.intercept = failing("getUpdates", CONFLICT)
    await world.start(ports.tables("monitoring"))
    async with replica(world, second.tables("monitoring")):
        await second.health(world, "409")
        world.telegram.intercept = None
        await second.health(world, "ok")
        with monkeypatch.context() as patch:
            patch.setattr(lease.processes, "take_duty", lambda *_: asyncio.sleep(0, False))
            await world.stop()
            await second.health(world, "no replica leads")
        await second.health(world, "ok")
        assert "Heard: Hello" in (await world.ask(world.customer, "Hello")).text


async def test_a_process_that_has_lost_the_lead_drops_its_poll(sqlite_world, monkeypatch):
    world = sqlite_world
    await world.start()
    await world.ask(world.customer, "First")
    await world.quiet()
    asked_by = []

    def does_not_lead(_lease):
        asked_by.append(repr(asyncio.current_task()))
        return False

    with monkeypatch.context() as patch:
        patch.setattr(lease.Lease, "leads", property(does_not_lead))
        await world.until(lambda: not any("_rounds" in repr(task) for task in asyncio.all_tasks()))
        world.customer.send("Second")
        asked_by.clear()
        await world.until(lambda: sum("_supervise" in task for task in asked_by) >= 3)  # each a chance to poll again
        assert len(world.telegram.unacknowledged) == 1
        assert len(world.model.requests) == 1
    await world.told(world.customer, "Heard: Second")
