"""The wall clock jumps while the bot runs."""

import asyncio
import time
from datetime import datetime, timedelta

import pytest

from bot.runtime import jobs
from bot.runtime.clock_changes import ClockWatch
from bot.runtime.lease import Lease
from storage import expiring_keys
from storage.expiring_keys import Key
from storage.migrate import open_database
from tests.support.due import change, said_to
from tests.support.world import GROUP


@pytest.mark.parametrize("jump", [timedelta(hours=-1), timedelta(days=3650)])
async def test_jobs_go_on(monkeypatch, jump):
    class Jumped(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + jump

    runs = asyncio.Queue()

    async def job():
        runs.put_nowait(None)

    monkeypatch.setattr(jobs, "_LOOK_SECONDS", 0.01)
    running = jobs.Jobs()
    running.every(0.05, job)
    running.start()
    await runs.get()
    for module in ("bot.runtime.jobs", "apscheduler.schedulers.base"):
        monkeypatch.setattr(f"{module}.datetime", Jumped)
    async with asyncio.timeout(20):
        for _ in range(3):
            await runs.get()
    await running.stop()


async def test_waits_that_began_before_the_clock_was_set_back_are_no_longer_for_it(world):
    await world.start(f"handoff.group = {GROUP}")
    world.telegram.person(world.clerk.id, chat=GROUP)
    await world.card(world.clerk)
    await said_to(world, world.customer, "/human")
    async with world.app.database.transaction() as tx:
        for key, subject in ((Key.ALERT, "test"), (Key.LINK, "used")):
            await expiring_keys.add(tx, key, subject, 60)
    watch, clock = ClockWatch(world.app.services), time.time
    world.clock_ahead = -3600
    await watch.look()
    ends = await world.rows(
        "SELECT expires_at FROM confirmations UNION ALL SELECT due_at FROM handoffs"
        " UNION ALL SELECT expires_at FROM expiring_keys WHERE name = 'alert:test'"
    )
    assert len(ends) == 3 and all(at <= world.now() + 1800 for (at,) in ends)
    assert await world.rows("SELECT 1 FROM expiring_keys WHERE name = 'link:used' AND expires_at > :at", at=clock())


async def test_work_that_was_ready_before_the_clock_was_set_back_is_done_after_a_restart(sqlite_world):
    world, later = sqlite_world, time.time() + 3600
    await world.start()
    await said_to(world, world.clerk, "Hello")
    await world.stop()
    waiting = (
        "INSERT INTO inbox (conversation_id, kind, ready_at, body) SELECT id, 'message', :at, :body FROM conversations"
    )
    await change(world, waiting, at=later, body='{"text":"Again","sent_at":1}')
    await change(world, "UPDATE conversations SET due_at = :at", at=later)
    await world.start()
    assert await world.told(world.clerk, "Heard: Again")


async def test_a_leader_that_died_before_the_clock_was_set_back_is_replaced(postgres_url, monkeypatch):
    database, clock = await open_database(postgres_url), time.time
    dead, living = Lease(database), Lease(database)
    await dead.start()
    for back in (3600, 3590):
        monkeypatch.setattr(time, "time", lambda back=back: clock() - back)
        await living.renew()
    await database.close()
    assert living.leads
