"""Large tables and folders are held by a process of their own, and behave as small ones do."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager

import psutil
import pytest

from tests.support.pdfs import pdf
from tests.support.tables import workbook
from tests.support.toolbox import opened, run
from tests.support.web import serving, web
from tools.errors import Refused
from tools.pdf import pdf_pages

STOCK = "SKU,Stock\n" + "".join(f"S{number},5\n" for number in range(15_000))
SEARCH = '[tools.search]\nkind = "table"\ndescription = "D."\nfile = "{}"\n'
TABLES = f"""{SEARCH.format("stock.csv")}
[tools.take]
kind = "table"
description = "D."
file = "stock.csv"
where.SKU = "{{sku}}"
subtract.Stock = "3"
minimum.Stock = 0
parameters.sku.type = "string"
[tools.count]
kind = "table"
description = "D."
file = "stock.csv"
sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i <> :last) SELECT count(*) AS n FROM n"
parameters.last.type = "integer"
"""


@asynccontextmanager
async def with_workers(config, folder):
    """The tools, and a function that lists the processes that they have started."""
    earlier = psutil.Process().children()

    def workers():
        return [child for child in psutil.Process().children() if child not in earlier]

    async with opened(config, folder) as toolbox:
        yield toolbox, workers
    await until(lambda: not workers())


async def until(holds):
    async with asyncio.timeout(60):
        while not holds():
            await asyncio.sleep(0.01)


async def test_a_table_that_grows_large_moves_to_a_process_and_works_as_before(tmp_path):
    (tmp_path / "stock.csv").write_text("SKU,Stock\nS1,5\n")
    async with with_workers(TABLES, tmp_path) as (toolbox, workers):
        assert await run(toolbox, "search", query="") == [{"SKU": "S1", "Stock": 5}]
        assert not workers()
        (tmp_path / "stock.csv").write_text(STOCK)
        assert await run(toolbox, "take", sku="S14999") == {"SKU": "S14999", "Stock": 2}
        assert await run(toolbox, "search", query="S14999") == [{"SKU": "S14999", "Stock": 2}]
        with pytest.raises(Refused, match="below 0"):
            await run(toolbox, "take", sku="S14999")
        assert (tmp_path / "stock.csv").read_text() == STOCK.replace("S14999,5", "S14999,2")
        for tool in toolbox.tools.values():
            await tool.action.probe()
        assert len(workers()) == 1


async def test_an_endless_query_holds_up_no_search_and_ends_with_its_call_or_its_process(tmp_path):
    (tmp_path / "stock.csv").write_text(STOCK)
    async with with_workers(TABLES, tmp_path) as (toolbox, workers):

        async def endless():
            query = asyncio.create_task(run(toolbox, "count", last=0))
            for _ in range(2):
                assert await run(toolbox, "search", query="S14999")
            return query

        (await endless()).cancel()
        assert await run(toolbox, "count", last=3) == [{"n": 3}]
        query = await endless()
        workers()[0].kill()
        with pytest.raises(Refused, match="could not be read"):
            await query
        assert await run(toolbox, "count", last=3) == [{"n": 3}]


async def test_a_large_download_a_sparse_workbook_and_a_pdf_are_read_in_processes(tmp_path, caplog):
    book = workbook(["SKU", "Stock"])
    book.active["A50000"] = "far"
    book.save(tmp_path / "sparse.xlsx")
    (tmp_path / "terms.pdf").write_bytes(pdf("The warranty lasts two years"))
    (tmp_path / "cut.pdf").write_bytes(b"%PDF-1.4 cut")
    async with serving(lambda seen: web.Response(text=STOCK)) as server:
        config = SEARCH.format("sparse.xlsx").replace("search", "sparse") + SEARCH.format(server.url)
        async with with_workers(config + '[tools.docs]\nkind = "documents"\nfolder = "."', tmp_path) as (
            tools,
            workers,
        ):
            queries = {"sparse": "far", "search": "S14999", "docs": "warranty"}
            assert await asyncio.gather(*(run(tools, name, query=query) for name, query in queries.items())) == [
                [{"SKU": "far"}],
                [{"SKU": "S14999", "Stock": 5}],
                [{"file": "terms.pdf", "page": 1, "text": "The warranty lasts two years"}],
            ]
            assert len(workers()) == 3
    assert "cut.pdf is left out" in caplog.text


async def test_a_worker_ends_when_the_bot_is_killed(tmp_path):
    (tmp_path / "stock.csv").write_text(STOCK)
    script = f"""
import asyncio, pathlib
from tests.support.toolbox import build, run
async def main():
    toolbox = build({TABLES!r}, pathlib.Path({str(tmp_path)!r}))
    print(await run(toolbox, "count", last=1), flush=True)
    await run(toolbox, "count", last=0)
asyncio.run(main())"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    pipe = asyncio.subprocess.PIPE
    bot = await asyncio.create_subprocess_exec(sys.executable, "-c", script, stdout=pipe, stderr=pipe, env=environment)
    try:
        assert await bot.stdout.readline() == b"[{'n': 1}]\n"
        assert len(psutil.Process(bot.pid).children()) == 1
    finally:
        bot.kill()
    async with asyncio.timeout(60):
        assert await bot.stderr.read() == b""  # the worker shares this pipe, which stays open until both have ended
    await bot.wait()


def test_a_pdf_that_takes_too_long_is_refused():
    with pytest.raises(Refused, match="more than 0 seconds"):
        pdf_pages(pdf("Terms"), most_seconds=0)
