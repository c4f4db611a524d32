import errno
import os
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import psutil
import pytest

from storage import sqlite
from tests.support.needs import need
from tools.mistakes import ConfigError


@contextmanager
def _filled(folder, _process):
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (folder / "filler").write_bytes(bytes(9 * 2**20))
    yield
    (folder / "filler").unlink()


@contextmanager
def _unable_to_grow(folder, process):
    limit = psutil.Process(process.pid).rlimit
    before = limit(psutil.RLIMIT_FSIZE)
    limit(psutil.RLIMIT_FSIZE, ((folder / "nodbot.db-wal").stat().st_size, before[1]))
    yield
    limit(psutil.RLIMIT_FSIZE, before)


@pytest.fixture
def small_disk(tmp_path):
    """A folder, and a way to leave a process no room in it: a real file system where one can be mounted."""
    need(psutil.LINUX, "only Linux can be made to run out of room here")
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder], capture_output=True).returncode:
        yield folder, _unable_to_grow
    else:
        yield folder, _filled
        subprocess.run(["umount", "--lazy", folder], check=True)


async def polls_again(world):
    """It is the next poll that would acknowledge."""
    before = len(world.telegram.calls)
    await world.until(lambda: any(call.method == "getUpdates" for call in world.telegram.calls[before:]))


@pytest.mark.integration
async def test_a_full_disk_acknowledges_nothing_and_loses_nothing(small_disk, sqlite_world, gate):
    (folder, full), world, write = small_disk, sqlite_world, gate()
    world.database, world.shop.on_write = folder / "nodbot.db", write.hold
    world.configure("tools.cancel_order.timeout_seconds = 60")
    process = await world.launch()
    running = await world.card(world.clerk, "cancel_order", order_id="A1")
    waiting = await world.card(world.manager, "cancel_order", order_id="B2")
    world.clerk.tap(running, "Confirm")
    await world.until(lambda: write.reached and "Working" in running.text)

    with full(folder, process):
        write.open()
        updates = [world.customer.send("Hello").update, world.manager.tap(waiting, "Confirm").update]
        await world.until(lambda: "the database cannot commit" in world.log)
        await polls_again(world)
        assert world.telegram.unacknowledged == updates
        assert world.shop.written == ["/orders/A1"]

    await world.quiet()
    assert ["Heard: Hello" in message.text for message in world.customer.messages] == [True]
    assert "Done" in running.text
    assert "Done" in waiting.text
    assert world.shop.written == ["/orders/A1", "/orders/B2"]
    assert "Traceback" not in world.log


async def test_a_locked_database_acknowledges_nothing_and_recovers(sqlite_world, monkeypatch, caplog):
    world = sqlite_world
    monkeypatch.setattr(sqlite, "_LOCK_WAIT_SECONDS", 0.1)
    await world.start()
    card = await world.card(world.clerk)
    await world.quiet()

    with closing(sqlite3.connect(world.database, timeout=0)) as other:

        def takes_the_lock():
            try:
                return other.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return False

        await world.until(takes_the_lock)
        updates = [world.customer.send("Hello").update, world.clerk.tap(card, "Confirm").update]
        await world.until(lambda: "the database cannot commit (database is locked)" in caplog.text)
        await polls_again(world)
        assert world.telegram.unacknowledged == updates
        assert not world.shop.writes

    await world.quiet()
    assert len(world.customer.messages) == 1
    assert world.shop.written == ["/orders/A1"]


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])  # a copy made by VACUUM INTO, or from a dump, has the second
@pytest.mark.parametrize(
    ("change", "refusal"),
    [("UPDATE format SET version = 999", "newer release"), ("DROP TABLE format", "another program")],
)
async def test_a_database_that_this_release_cannot_read_is_refused_untouched(sqlite_world, journal, change, refusal):
    world = sqlite_world
    await world.start()
    await world.stop()
    with closing(sqlite3.connect(world.database, isolation_level=None)) as connection:
        connection.executescript(f"{change}; PRAGMA journal_mode={journal}")
    before = world.database.read_bytes()
    with pytest.raises(ConfigError, match=refusal):
        await world.start()
    assert world.database.read_bytes() == before
