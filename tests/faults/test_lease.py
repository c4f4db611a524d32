from contextlib import asynccontextmanager

from bot.runtime.lease import LEADS, Lease
from storage import processes
from storage.migrate import open_database


async def test_a_renewal_that_had_to_wait_ends_nobody_elses_lease(postgres_url, monkeypatch):
    now = 1000.0
    database = await open_database(postgres_url, lambda: now)
    leader, late, transaction = Lease(database), Lease(database), database.transaction

    @asynccontextmanager
    async def after_a_freeze():
        nonlocal now
        monkeypatch.undo()
        now += 10
        await leader.renew()
        async with transaction() as tx:
            yield tx

    try:
        await leader.start()
        monkeypatch.setattr(database, "transaction", after_a_freeze)
        await late.renew()
        assert await processes.others_are_alive(database, late.process)
        assert await database.all("SELECT 1 FROM duties WHERE owner = :process", process=leader.process)
    finally:
        await database.close()


async def test_a_process_learns_at_once_that_it_has_become_the_leader(postgres_url):
    database, told = await open_database(postgres_url), []
    leader, successor = Lease(database), Lease(database)
    try:
        await leader.start()
        database.listeners.add(LEADS, lambda _: told.append(successor.leads))
        await successor.start()
        await leader.end()
        await successor.renew()
        await successor.renew()
        assert told == [True]
    finally:
        await database.close()
