import asyncio
import sqlite3
import time
from contextlib import closing

import pytest

from storage import conversations, counters, expiring_keys, flags, processes
from storage.database import StorageError
from storage.expiring_keys import Key
from storage.flags import Flag
from storage.migrate import migrate, migrations, open_database


@pytest.fixture
async def database(database_location):
    opened = await open_database(database_location)
    yield opened
    await opened.close()


async def test_a_failed_transaction_takes_nothing_of_its_neighbours_with_it(database):
    heard = []
    database.listeners.add("test", heard.append)

    async def place(number):
        async with database.transaction() as tx:
            await expiring_keys.add(tx, Key.ALERT, number, 60)
            await tx.signal("test", number)
            if number % 3 == 0:
                raise ValueError

    await asyncio.gather(*map(place, range(30)), return_exceptions=True)
    kept = {number for number in range(30) if number % 3}
    assert {int(name.partition(":")[2]) for (name,) in await database.all("SELECT name FROM expiring_keys")} == kept
    assert set(heard) <= kept


async def test_a_signal_comes_only_after_its_commit(database):
    seen = asyncio.Queue()
    database.listeners.add("test", seen.put_nowait)
    for number in range(200):  # on PostgreSQL, the first may go out before the listener is connected
        async with database.transaction() as tx:
            await tx.signal("test", number)
            await asyncio.sleep(0.02)
            early = [seen.get_nowait() for _ in range(seen.qsize())]
            assert number not in early
        if early:
            return
    pytest.fail("no signal arrived")


async def test_of_many_who_try_at_once_one_wins(database):
    async def race():
        async with database.transaction() as tx:
            return await expiring_keys.add(tx, Key.ALERT, "only", 60), await counters.add(tx, "day", "name", 1)

    outcomes = await asyncio.gather(*(race() for _ in range(20)))
    assert sum(won for won, _ in outcomes) == 1
    assert sorted(total for _, total in outcomes) == list(range(1, 21))


async def test_a_lease_is_taken_over_only_once_it_has_lapsed(database):
    async with database.transaction() as tx:
        conversation = await conversations.enter(tx, 1, 1, 0)
        await conversations.wake(tx, conversation.id)
        await processes.renew(tx, "first", time.time() + 60)
        held = await conversations.claim(tx, conversation.id, "first")
        assert await processes.take_duty(tx, "leader", "first")
        assert not await conversations.claim(tx, conversation.id, "second")
        assert not await processes.take_duty(tx, "leader", "second")
        assert await conversations.unattended(tx, "second") == []

        await processes.renew(tx, "first", time.time() - 1)
        assert await conversations.unattended(tx, "second") == [conversation.id]
        assert (await conversations.claim(tx, conversation.id, "second")).epoch > held.epoch
        assert await processes.take_duty(tx, "leader", "second")


async def test_any_text_can_be_stored(database):
    async with database.transaction() as tx:
        await flags.put(tx, Flag.RESTORED, "a\0b :name '; -- 😀")
    assert (await flags.get(database, Flag.RESTORED)).note.endswith("b :name '; -- 😀")


async def test_a_migration_keeps_the_data_and_is_all_or_nothing(database):
    async with database.transaction() as tx:
        await flags.put(tx, Flag.RESTORED, "yes")
    add = "ALTER TABLE flags ADD COLUMN extra TEXT;\n"
    with pytest.raises(Exception, match="nowhere"):
        await migrate(database, [*migrations(), add + "DROP TABLE nowhere;\n"])
    await migrate(database, [*migrations(), add])
    assert [tuple(row) for row in await database.all("SELECT note, extra FROM flags")] == [("yes", None)]
    with pytest.raises(StorageError, match="newer release"):
        await migrate(database, migrations())


async def test_a_sqlite_file_is_durable_private_and_backed_up_before_a_migration(tmp_path):
    database = await open_database(tmp_path / "bot.db")
    async with database.transaction() as tx:
        await flags.put(tx, Flag.RESTORED)
        assert [(await tx.one(f"PRAGMA {name}"))[0] for name in ("journal_mode", "synchronous")] == ["wal", 2]
    await migrate(database, [*migrations(), "DELETE FROM flags;\n"])
    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}
    await database.close()
    with closing(sqlite3.connect(tmp_path / f"bot.db.v{len(migrations())}.backup")) as backup:
        assert backup.execute("SELECT name FROM flags ORDER BY name").fetchall() == [("backup",), ("restored",)]


async def test_another_programs_database_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.execute("CREATE TABLE messages (id)")
    before = (tmp_path / "shop.db").read_bytes()
    with pytest.raises(StorageError, match="another program"):
        await open_database(tmp_path / "shop.db")
    assert (tmp_path / "shop.db").read_bytes() == before
