import asyncio
import json
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from sqlalchemy import NullPool, create_engine, event

from tests.support.toolbox import build, opened, run
from tools.contract import Partial, ToolContext
from tools.errors import Broke, Refused
from tools.kinds.sql import dialects
from tools.kinds.sql.database import Database
from tools.mistakes import ConfigError
from tools.values import as_text

SHOP = [
    "CREATE TABLE orders (id VARCHAR(9) PRIMARY KEY, customer VARCHAR(20), status VARCHAR(20), total DECIMAL(12, 2))",
    "CREATE TABLE credits (order_id VARCHAR(9) PRIMARY KEY, amount DECIMAL(12, 2))",
    "INSERT INTO orders VALUES ('A', '42', 'pending', 12.50), ('B', '42', 'shipped', 0.10), ('C', '42x', '待付', 3)",
]
CANCEL = """[
  "INSERT INTO credits SELECT id, total FROM orders WHERE id = :id",
  { sql = "UPDATE orders SET status = 'cancelled' WHERE id = :id AND status = 'pending'", else = "Too late." },
  { sql = "DELETE FROM credits WHERE amount = 0", optional = true },
]"""
ENDLESS = {
    "sqlite": "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
    "postgres": "SELECT pg_sleep(600)",
    "mariadb": "SELECT SLEEP(600)",
}


class Shop:
    def __init__(self, name, url, folder):
        self.name, self.url, self.folder = name, url, folder
        own = url.replace("mysql:", "mysql+pymysql:").replace("postgresql:", "postgresql+psycopg:")
        self.engine = create_engine(own, poolclass=NullPool, isolation_level="AUTOCOMMIT")
        self.execute(*SHOP)

    def execute(self, *statements):
        with self.engine.connect() as connection:
            for statement in statements:
                result = connection.exec_driver_sql(statement)
            return [tuple(row) for row in result] if result.returns_rows else None

    def state(self):
        return self.execute("SELECT * FROM orders ORDER BY id"), self.execute("SELECT * FROM credits")

    def tool(self, sql, *lines, effect="read", parameters=()):
        lines = [*lines, *(f"parameters.{name} = {{}}" for name in parameters)]
        return opened(config(self.url, sql, *lines, effect=effect), self.folder)

    async def call(self, sql, *lines, effect="read", **values):
        async with self.tool(sql, *lines, effect=effect, parameters=values) as toolbox:
            return await run(toolbox, "t", **values)

    async def until_sleepers(self, count):
        running = {
            "postgres": "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
            "mariadb": "SELECT 1 FROM information_schema.processlist WHERE db = DATABASE() AND state = 'User sleep'",
        }
        async with asyncio.timeout(60):
            while len(self.execute(running[self.name])) != count:
                await asyncio.sleep(0.02)


def config(database, sql, *lines, effect="read"):
    sql = sql if sql.startswith("[") else json.dumps(sql)
    head = f'[tools.t]\nkind = "sql"\ndescription = "A tool."\neffect = "{effect}"\ndatabase = "{database}"'
    return "\n".join([head, f"sql = {sql}", *lines])


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def shop(request, tmp_path):
    url = (
        f"sqlite:///{tmp_path}/shop.db"
        if request.param == "sqlite"
        else request.getfixturevalue(f"{request.param}_url")
    )
    return Shop(request.param, url, tmp_path)


def on(*names):
    return pytest.mark.parametrize("shop", names, indirect=True)


async def test_a_value_is_only_ever_a_value(shop):
    sql = "SELECT id, status, total, ' :id 5% ;' AS note FROM orders WHERE id = :id -- or :other;"
    assert await shop.call(sql, id="C") == [{"id": "C", "status": "待付", "total": 3, "note": " :id 5% ;"}]
    for text in ("A' OR '1'='1", "\\' OR 1=1 -- ", "%(p0)s", ":id"):
        assert await shop.call(sql, id=text) == []
    assert await shop.call("SELECT id FROM orders WHERE status LIKE 'p%';") == [{"id": "A"}]
    assert await shop.call("SELECT id FROM orders WHERE total = :total", total=0.1) == [{"id": "B"}]


async def test_lists_expand_and_an_absent_value_is_null(shop):
    async def ids(condition, **values):
        async with shop.tool(f"SELECT id FROM orders WHERE {condition} ORDER BY id", parameters=["x"]) as toolbox:
            await toolbox.tools["t"].action.probe()
            return "".join(row["id"] for row in await run(toolbox, "t", **values))

    assert await ids("id IN :x", x=["A", "C"]) == "AC"
    assert await ids("id not in (:x)", x=["A"]) == "BC"
    assert await ids("id IN :x", x=[]) == ""
    assert await ids("id NOT IN :x", x=[]) == "ABC"
    assert await ids(":x IS NULL OR id IN :x") == "ABC"
    assert await ids(":x IS NULL OR id IN :x", x=["B"]) == "B"
    assert await ids(":x IS NULL OR status = :x", x="pending") == "A"


async def test_a_numeric_identity_finds_only_its_own_rows_in_a_text_column(shop):
    async with shop.tool(
        "SELECT id FROM orders WHERE customer = :me ORDER BY id", 'bind.me = "user.telegram_id"'
    ) as box:
        assert await run(box, "t", me=42) == [{"id": "A"}, {"id": "B"}]


async def test_the_row_cap_says_when_it_cuts(shop):
    sql = "SELECT id FROM orders ORDER BY id"
    cut = await shop.call(sql, "max_rows = 2")
    assert cut == Partial([{"id": "A"}, {"id": "B"}], "Only the first 2 rows are shown; there are more.")
    assert len(await shop.call(sql, "max_rows = 3")) == 3


@on("sqlite", "postgres")
async def test_rows_past_the_cap_are_never_fetched(shop):
    cut = await shop.call("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n")
    assert len(cut.value) == 100


@on("sqlite")
async def test_one_gives_exactly_one_row_and_loses_no_column(shop):
    sql = "SELECT id, status AS id FROM orders WHERE id IN :ids"
    assert await shop.call(sql, "one = true", ids=["A"]) == {"id": "A", "id_2": "pending"}
    with pytest.raises(Refused, match="Nothing was found"):
        await shop.call(sql, "one = true", ids=["Z"])
    with pytest.raises(Refused, match="No such order"):
        await shop.call(sql, "one = true", 'else = "No such order."', ids=["Z"])
    with pytest.raises(Refused, match="More than one"):
        await shop.call(sql, "one = true", ids=["A", "B"])


@on("postgres", "mariadb")
async def test_decimals_stay_exact_and_dates_become_text(shop):
    sql = "SELECT 0.1 + :x AS a, 12345678901234567890.12 AS b, DATE '2027-01-02' AS c, count(*) AS d FROM orders"
    long = Decimal("12345678901234567890.12")
    assert await shop.call(sql, x=0.2) == [{"a": 0.3, "b": long, "c": "2027-01-02", "d": 3}]


@pytest.mark.parametrize("number", [9400111899223197428490, Decimal("1.234567890123456789")])
async def test_a_long_number_reaches_the_database_with_its_digits(shop, number):
    shop.execute("CREATE TABLE parcels (code VARCHAR(40))")
    await shop.call("INSERT INTO parcels VALUES (:code)", effect="write", code=number)
    assert shop.execute("SELECT code FROM parcels") == [(str(number),)]


@on("sqlite")
async def test_a_long_number_is_never_compared_as_text(shop):
    with pytest.raises(Refused, match="more digits"):
        await shop.call("SELECT id FROM orders WHERE :amount > 0", amount=Decimal("-1.234567890123456789"))


@on("postgres")
async def test_json_columns_and_arrays_keep_their_digits(shop):
    sql = """SELECT '{"rate": 1.234567890123456789}'::jsonb AS j FROM orders WHERE total = ANY(:totals)"""
    rows = await shop.call(sql, totals=[3, 0.1, Decimal("12.500000000000000001")])
    assert [as_text(row["j"]["rate"]) for row in rows] == ["1.234567890123456789"] * 2


@on("sqlite")
async def test_a_result_ends_at_five_megabytes(shop):
    sql = "SELECT hex(zeroblob(:size)) AS text FROM orders"
    found = await shop.call(sql, size=1_000_000)
    assert (len(found.value), found.note) == (2, "Only the first 2 rows are shown; there are more.")
    with pytest.raises(Refused, match="More than one"):
        await shop.call(sql, "one = true", size=2_000_000)
    with pytest.raises(Refused, match="too large"):
        await shop.call(sql, size=3_000_000)


async def test_a_read_tool_cannot_write(shop):
    before = shop.state()
    for sql in ("DELETE FROM orders RETURNING id", "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone"):
        async with shop.tool(sql) as toolbox:
            with pytest.raises(Refused):
                await run(toolbox, "t")
            with pytest.raises(Refused) as refused:
                await toolbox.tools["t"].action.probe()
            assert "changes data" in refused.value.detail
    assert shop.state() == before


@on("postgres", "mariadb")
async def test_a_read_tool_cannot_write_through_a_function(shop):
    body = {
        "postgres": "LANGUAGE sql AS 'DELETE FROM orders; SELECT 1'",
        "mariadb": "BEGIN DELETE FROM orders; RETURN 1; END",
    }
    shop.execute(f"CREATE FUNCTION wipe() RETURNS INT {body[shop.name]}")
    with pytest.raises(Refused) as refused:
        await shop.call("SELECT wipe()")
    assert "read only" in refused.value.detail.lower().replace("-", " ")


async def test_the_database_itself_refuses_what_the_config_check_would_have_caught(shop):
    before = shop.state()
    database = Database(dialects.dialect_of(shop.url, ToolContext(shop.folder), ""), read_only=True, seconds=30)
    attempts = ["SELECT 1; COMMIT; DELETE FROM orders", "DROP TABLE credits", "SET TRANSACTION READ WRITE"]
    attempts += [
        f"VACUUM INTO '{shop.folder}/copy.db'",
        f"ATTACH '{shop.folder}/copy.db' AS c",
        "PRAGMA query_only = 0",
    ]
    with closing(database):
        for sql in attempts:
            with pytest.raises(Refused):
                await database.run(
                    lambda t, sql=sql: t.connection.exec_driver_sql(sql, (), {"stream_results": True}),
                    rows=1,
                    commit=False,
                )
    assert shop.state() == before
    assert not (shop.folder / "copy.db").exists()


@on("sqlite")
async def test_a_read_may_use_full_text_search_and_json(shop):
    shop.execute("CREATE VIRTUAL TABLE notes USING fts5(body)", "INSERT INTO notes VALUES ('green tea')")
    sql = "SELECT body, value FROM notes, json_each(:items) WHERE notes MATCH :word"
    assert await shop.call(sql, word="tea", items=[7]) == [{"body": "green tea", "value": 7}]


async def test_a_write_happens_whole_or_not_at_all(shop):
    before = shop.state()
    async with shop.tool(CANCEL, effect="write", parameters=["id"]) as toolbox:
        await toolbox.tools["t"].action.probe()
        with pytest.raises(Refused, match="Too late"):
            await run(toolbox, "t", id="B")
        with pytest.raises(Refused, match="No record matched"):
            await run(toolbox, "t", id="Z")
        assert shop.state() == before
        assert await run(toolbox, "t", id="A") == {"done": True, "rows_changed": 2}
        with pytest.raises(Refused, match="rules"):
            await run(toolbox, "t", id="A")
    assert shop.execute("SELECT * FROM credits") == [("A", 12.5)]


async def test_of_many_writes_at_once_one_wins(shop):
    sql = "UPDATE orders SET status = 'cancelled' WHERE id = 'A' AND status = 'pending'"
    async with shop.tool(sql, effect="write") as toolbox:
        outcomes = await asyncio.gather(*(run(toolbox, "t") for _ in range(12)), return_exceptions=True)
    assert sorted(map(str, outcomes)) == ["No record matched."] * 11 + ["{'done': True, 'rows_changed': 1}"]


@on("sqlite", "postgres")
async def test_a_write_may_return_rows_or_start_with_with(shop):
    insert = "INSERT INTO credits VALUES ('A', :amount) RETURNING amount"
    assert await shop.call(insert, "one = true", effect="write", amount=1.1) == {"amount": 1.1}
    delete = "WITH old AS (SELECT 'A' AS id) DELETE FROM credits WHERE order_id IN (SELECT id FROM old)"
    assert await shop.call(delete, effect="write") == {"done": True, "rows_changed": 1}
    with pytest.raises(Refused):
        await shop.call(delete, effect="write")


async def test_the_time_limit_stops_a_write_and_rolls_it_back(shop):
    before = shop.state()
    with pytest.raises(Refused, match=r"more than 0\.3 seconds"):
        await shop.call(f'["DELETE FROM orders", "{ENDLESS[shop.name]}"]', "timeout_seconds = 0.3", effect="write")
    assert shop.state() == before


@on("postgres", "mariadb")
async def test_cancelling_a_read_stops_it_on_the_server(shop):
    async with shop.tool(ENDLESS[shop.name], "timeout_seconds = 500") as toolbox:
        reading = asyncio.create_task(run(toolbox, "t"))
        await shop.until_sleepers(1)
        reading.cancel()
        await shop.until_sleepers(0)


@on("sqlite")
async def test_cancelling_a_read_frees_the_file(shop):
    async with shop.tool(ENDLESS["sqlite"] + ", orders", "timeout_seconds = 500") as toolbox:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(run(toolbox, "t"), 0.1)
        assert (await shop.call("DELETE FROM orders", effect="write"))["rows_changed"] == 3


@on("sqlite", "postgres")
async def test_a_commit_that_the_database_turns_down_is_refused(shop):
    shop.execute("CREATE TABLE notes (id VARCHAR(9) REFERENCES orders DEFERRABLE INITIALLY DEFERRED)")
    with pytest.raises(Refused, match="rules"):
        await shop.call("INSERT INTO notes VALUES ('Z')", effect="write")
    assert shop.execute("SELECT * FROM notes") == []


@on("postgres")
async def test_a_connection_lost_at_the_commit_is_unknown_and_the_next_call_works(shop):
    def cut(_connection):
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        shop.execute(f"SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE {others}")

    async with shop.tool("UPDATE orders SET total = 1", effect="write") as toolbox:
        event.listen(toolbox.tools["t"].action._database._engine, "commit", cut, once=True)
        with pytest.raises(Broke, match="did not say"):
            await run(toolbox, "t")
        await run(toolbox, "t")
        cut(None)
        assert (await run(toolbox, "t"))["done"]


@on("mariadb")
async def test_what_could_not_be_rolled_back_is_not_called_unchanged(shop):
    shop.execute("ALTER TABLE credits ENGINE = MyISAM", "CREATE PROCEDURE pay() BEGIN DELETE FROM orders; COMMIT; END")
    with pytest.raises(Broke, match="may have been kept"):
        await shop.call(CANCEL, effect="write", id="B")
    with pytest.raises(Broke, match="may have been kept"):
        await shop.call('["CALL pay()", "DELETE FROM orders"]', effect="write")


async def test_the_probe_finds_a_wrong_column_which_the_model_is_not_told(shop):
    async with shop.tool("UPDATE orders SET colour = 1", effect="write") as toolbox:
        with pytest.raises(Refused) as refused:
            await toolbox.tools["t"].action.probe()
    assert "colour" in refused.value.detail
    assert "colour" not in refused.value.message


async def test_a_missing_file_is_never_created_and_a_replaced_one_is_seen(tmp_path):
    name = "my shop?#%20.db"
    for effect in ("read", "write"):
        async with opened(config(name, "SELECT 1", effect=effect), tmp_path) as toolbox:
            with pytest.raises(Refused, match="not available"):
                await run(toolbox, "t")
    assert not list(tmp_path.iterdir())
    async with opened(config(name, "SELECT n FROM t"), tmp_path) as toolbox:
        for n in (1, 2):
            with closing(sqlite3.connect(tmp_path / "new")) as new:
                new.execute(f"CREATE TABLE t AS SELECT {n} AS n")
            (tmp_path / "new").replace(tmp_path / name)
            assert await run(toolbox, "t") == [{"n": n}]


async def test_a_rejected_login_is_refused_without_its_password(mariadb_url, tmp_path):
    url = mariadb_url.replace("mysql://root", "mariadb://root:hunter22")
    async with opened(config(url, "DELETE FROM orders", effect="write"), tmp_path) as toolbox:
        with pytest.raises(Refused, match="not available") as refused:
            await run(toolbox, "t")
    assert "Access denied" in refused.value.detail
    assert "hunter22" not in refused.value.detail


@pytest.mark.parametrize(
    ("database", "sql", "words"),
    [
        ("a.db", "SELECT 1; DELETE FROM t", "several statements"),
        ("a.db", '["SELECT 1", "SELECT 2"]', "a read takes one"),
        ("a.db", "PRAGMA user_version = 1", "must start with"),
        ("a.db", "SELECT 1 INTO OUTFILE 'x'", "CALL or INTO"),
        ("a.db", "SELECT 1 WHERE a LIKE '%:q%'", "in quotes or braces"),
        ("a.db", "SELECT {q}", "in quotes or braces"),
        ("a.db", "SELECT :other", 'lacks "other"'),
        ("a.db", '[{ sql = "SELECT 1", optinal = true }]', 'did you mean "optional"'),
        ("oracle://u:hunter22@127.0.0.1/x", "SELECT 1", "postgresql://"),
        ("postgresql://u:p@hunter22@127.0.0.1/x", "SELECT 1", "%40"),
    ],
)
def test_a_mistake_is_explained(tmp_path, database, sql, words):
    with pytest.raises(ConfigError, match=words) as error:
        build(config(database, sql, "parameters.q = {}"), tmp_path)
    assert "hunter22" not in str(error.value)


def test_a_missing_driver_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(dialects, "find_spec", lambda _name: None)
    with pytest.raises(ConfigError, match=r'pip install (-e )?"\.\[postgres\]"'):
        build(config("postgres://127.0.0.1/shop", "SELECT 1"), tmp_path)
