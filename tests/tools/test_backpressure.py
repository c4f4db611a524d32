"""Large answers are held only a few at a time, and nothing else waits for them."""

import asyncio
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.toolbox import opened, run
from tests.support.web import serving
from tools.answers import backpressure
from tools.answers.backpressure import bounded_read
from tools.answers.large import size_of
from tools.contract import Invocation

LARGE = 600_000
TOOL = '[tools.{}]\ndescription = "It."\nparameters.size.type = "integer"\n'
PRINTER = [sys.executable, "-c", "print(chr(120) * int(input()))"]
KINDS = {
    "http": 'kind = "http"\nurl = "URL/{size}"\n',
    "command": f'kind = "command"\nargv = {PRINTER}\nstdin = "{{size}}"\n',
    "sql": "kind = 'sql'\ndatabase = 'a.db'\nsql = 'SELECT hex(zeroblob(:size / 2))'\n",
}


@pytest.fixture
def waiting(monkeypatch):
    """Leaves room for one large answer of each tool. Each read that has to wait is put in the queue."""
    monkeypatch.setattr(backpressure, "TOOL_BYTES", LARGE)
    queue, take = asyncio.Queue(), backpressure._Reservation.take

    async def noting(self, size):
        if not self.try_take(size):
            queue.put_nowait(size)
        await take(self, size)

    monkeypatch.setattr(backpressure._Reservation, "take", noting)
    return queue


@pytest.fixture(params=["http"])
async def box(request, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("CREATE TABLE a (b)")
    async with serving(lambda seen: "x" * int(seen.path[1:])) as server:
        reads = [TOOL.format(name) + 'effect = "read"\n' + KINDS[request.param] for name in ("it", "other")]
        config = "".join([*reads, TOOL.format("write"), KINDS["http"]]).replace("URL", server.url)
        async with opened(config, tmp_path) as toolbox:
            toolbox.seen = server.seen
            yield toolbox


def holding(box, name, size=LARGE):
    return bounded_read(box.tools[name], Invocation({"size": size}))


async def read(box, name, size=LARGE):
    async with holding(box, name, size) as returned:
        return size_of(returned)


@pytest.mark.parametrize("box", KINDS, indirect=True)
async def test_a_large_answer_waits_for_memory_and_no_other_answer_does(box, waiting):
    async with holding(box, "it"):
        second = asyncio.create_task(read(box, "it"))
        await waiting.get()
        assert await read(box, "it", 100) < 200
        assert await read(box, "other") >= LARGE
        assert size_of(await run(box, "write", size=LARGE)) >= LARGE
        assert not second.done()
    assert await second >= LARGE


async def test_the_bound_holds_across_tools_and_a_paused_download_is_not_repeated(box, waiting, monkeypatch):
    monkeypatch.setattr(backpressure, "TOTAL_BYTES", LARGE)
    async with holding(box, "it"):
        others = asyncio.gather(*(read(box, "other") for _ in range(3)))
        for _ in range(3):
            await waiting.get()
    assert min(await others) >= LARGE and len(box.seen) == 4


async def test_a_read_that_fails_or_is_cancelled_keeps_no_memory(box, waiting):
    with pytest.raises(TimeoutError):
        async with holding(box, "it"):
            cancelled = asyncio.create_task(read(box, "it"))
            await waiting.get()
            cancelled.cancel()
            raise TimeoutError
    assert await read(box, "it") >= LARGE and waiting.empty()
