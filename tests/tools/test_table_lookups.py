import asyncio
import os

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.tables import table
from tests.support.toolbox import build, run
from tools.errors import Refused
from tools.mistakes import ConfigError

STOCK = """SKU,Name,Stock,Reorder level,Supplier
120,Café mug,9,10,Secret Ltd
12,Green tea,100,20,Secret Ltd
A-7,西湖龙井茶,n/a,5,Other
"""
ORDERS = "Order,Customer,Phone\nA,333,+49 30 1234-56\nB,3333,\nC,,\nD,333,\n"


def first_cells(rows):
    return [next(iter(row.values())) for row in rows]


@pytest.mark.parametrize(
    ("query", "skus"),
    [
        ("CAFE", ["120"]),
        ("tea, green", ["12"]),
        ("green teas", ["12"]),
        ("龙井", ["A-7"]),
        ("茶", ["A-7"]),
        ("ａ-７", ["A-7"]),
        ("12", ["12", "120"]),
        ("green mug", []),
        ("%", []),
        ("secret", []),
    ],
)
async def test_a_search_finds_rows_by_the_columns_shown(tmp_path, query, skus):
    search = table(tmp_path, STOCK, 'columns = ["sku", "Name"]')
    found = await search(query=query)
    assert first_cells(found) == skus
    assert all(list(row) == ["sku", "Name"] for row in found)
    assert search.tool.effect == "read" and search.tool.schema["required"] == ["query"]


async def test_a_cut_list_says_so(tmp_path):
    result = await table(tmp_path, STOCK, "max_rows = 2")(query="")
    assert len(result.value) == 2 and "More rows match" in result.note


async def test_a_change_is_picked_up_even_with_the_same_size_and_time(tmp_path):
    search = table(tmp_path, STOCK)
    os.utime(search.path, (0, 0))
    assert await search(query="black") == []
    search.path.with_name("new").write_text(STOCK.replace("Green", "Black"), encoding="utf-8")
    os.utime(search.path.with_name("new").replace(search.path), (0, 0))
    assert first_cells(await search(query="black")) == ["12"]
    search.path.unlink()
    with pytest.raises(Refused, match="cannot be opened"):
        await search(query="black")


@pytest.mark.parametrize(
    "settings", ["", 'where = { Customer = "{customer}" }', 'sql = "SELECT * FROM sheet WHERE 1 OR 1"']
)
async def test_a_bound_value_restricts_the_rows(tmp_path, settings):
    mine = table(tmp_path, ORDERS, f'roles = ["everyone"]\nbind.customer = "user.telegram_id"\n{settings}')
    assert "customer" not in mine.tool.schema["properties"]
    assert first_cells(await mine(customer=333)) == ["A", "D"]
    assert first_cells(await mine(customer=3333)) == ["B"]
    assert [await mine(customer=stranger) for stranger in (33, "", None)] == [[], [], []]


async def test_a_phone_number_matches_however_it_is_spaced(tmp_path):
    assert first_cells(await table(tmp_path, ORDERS, 'bind.phone = "user.phone"')(phone="+4930123456")) == ["A"]


async def test_a_bound_value_that_names_no_column_gives_no_rows(tmp_path):
    with pytest.raises(Refused, match='no column "buyer"'):
        await table(tmp_path, ORDERS, 'bind.buyer = "user.telegram_id"')(buyer=333)


async def test_sql_compares_numbers_as_numbers_and_tells_of_cells_that_are_none(tmp_path):
    result = await table(
        tmp_path, STOCK, "sql = 'SELECT SKU, Stock / 2 h FROM sheet WHERE Stock < \"Reorder level\"'"
    )()
    assert result.value == [{"SKU": "120", "h": 4.5}]
    assert "Stock" in result.note


async def test_sql_reads_amounts_with_their_currency(tmp_path):
    text = "Name,Price\nMug,$9.50\nPot,$100\n"
    assert await table(tmp_path, text)(query="mug") == [{"Name": "Mug", "Price": "$9.50"}]
    result = await table(tmp_path, text, 'sql = "SELECT max(Price) most FROM sheet"')()
    assert (result.value, result.note) == ([{"most": 100}], "Price is in $.")


async def test_sql_values_are_bound(tmp_path):
    settings = """sql = "SELECT SKU FROM sheet WHERE SKU IN :skus OR Name IN (:name, ':not')"
parameters.skus = { type = "array" }
parameters.name = { type = "string" }"""
    query = table(tmp_path, STOCK, settings)
    await query.tool.action.probe()
    assert first_cells(await query(skus=[12, "A-7"], name="') OR 1 --")) == ["12", "A-7"]


@pytest.mark.parametrize(
    "sql", ["WITH x AS (SELECT 1) DELETE FROM sheet", "SELECT Supplier FROM sheet", 'SELECT "Nmae" FROM sheet']
)
async def test_sql_reaches_only_the_columns_shown_and_only_to_read(tmp_path, sql):
    query = table(tmp_path, STOCK, f"columns = ['Name']\nsql = '{sql}'")
    for attempt in (query, query.tool.action.probe):
        with pytest.raises(Refused, match="could not be run"):
            await attempt()


async def test_a_cancelled_query_stops(tmp_path):
    settings = """sql = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :top) SELECT max(i) i FROM n"
parameters.top = { type = "integer" }"""
    query = table(tmp_path, STOCK, settings)
    await query(top=1)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(query(top=10**15), 0.1)
    assert await query(top=3) == [{"i": 3}]  # it needs the connection that the first one held


@pytest.mark.parametrize(("key", "seconds", "later"), [("url", 0, []), ("file", 600, ["12"])])
async def test_a_published_sheet_is_downloaded_again_when_it_is_old(tmp_path, key, seconds, later):
    published = [STOCK]

    async def serve(request):
        if request.path == "/pub":
            raise web.HTTPTemporaryRedirect("/export")
        return web.Response(text=published[0])

    app = web.Application()
    app.router.add_get("/{name}", serve)
    async with TestServer(app) as server:
        config = f'[tools.t]\nkind = "table"\ndescription = "d"\n{key} = "{server.make_url("/pub?key=hidden")}"\n'
        toolbox = build(f"{config}refresh_seconds = {seconds}", tmp_path)
        assert first_cells(await run(toolbox, "t", query="green")) == ["12"]
        published[0] = STOCK.replace("Green", "Black")
        assert first_cells(await run(toolbox, "t", query="green")) == later
    with pytest.raises(Refused, match="could not be downloaded") as refusal:
        await run(build(config, tmp_path), "t", query="green")
    assert "hidden" not in refusal.value.message + refusal.value.detail


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ('url = "https://a.example"', "needs one of"),
        ('encoding = "klingon"', "cp1252"),
        ('sql = "DELETE FROM sheet"', "must be a SELECT"),
        ('sql = "SELECT :x"', 'lacks "x"'),
        ("set = { Stock = 0 }", "which row"),
        ('effect = "read"\nappend = { Stock = 0 }', "can only write"),
    ],
)
def test_a_mistake_in_the_config_names_its_fix(tmp_path, settings, fix):
    with pytest.raises(ConfigError, match=fix):
        table(tmp_path, STOCK, settings)


async def test_a_file_is_all_that_a_search_needs_and_a_fault_is_said_once(tmp_path):
    (tmp_path / "stock.csv").write_text(ORDERS)
    box = build('[tools.t]\nkind = "table"\nfile = "stock.csv"\ncolumns = ["Ordr"]', tmp_path)
    assert '"stock"' in box.tools["t"].description
    with pytest.raises(Refused) as refusal:
        await run(box, "t", query="")
    assert (refusal.value.message + refusal.value.detail).count("no column") == 1
