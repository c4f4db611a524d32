import csv
import io
import json
from datetime import UTC, datetime

from bot.bootstrap import database_of
from bot.config.load import load_config
from storage import audit, requests

AWKWARD = ["=1+1", " +cmd", "\t@x", "-2", "a;=b", '{"a":1;=b', "\x1b[2J\x9b\u202e\r\nnext", "token-of-the-shop 茶"]


def noon(day):
    return datetime(2026, 3, day, 12, tzinfo=UTC).timestamp()


async def store(world, module, rows):
    config = load_config(world.config, environment=world.environment)
    async with database_of(config) as database, database.transaction() as tx:
        for row in rows:
            await module.record(tx, row)


async def test_audit_filters_and_pages(nodbot, world):
    rows = [audit.Entry(n % 2, f"t{n % 3}", "read", "ok", str(n), at=noon(1 + n // 500)) for n in range(1100)]
    await store(world, audit, rows)

    async def numbers(*options):
        ran = await nodbot(world, "audit", "--json", *options)
        return [int(json.loads(line)["arguments"]) for line in ran.out.splitlines()]

    assert await numbers() == list(range(1100))
    assert await numbers("--user", 1, "--tool", "t0", "--last", 2) == [1089, 1095]
    assert await numbers("--since", "2026-03-02", "--until", "2026-03-02") == list(range(500, 1000))
    assert await numbers("--outcome", "refused") == []
    assert "write it like" in (await nodbot(world, "audit", "--since", "last week")).err


async def test_audit_keeps_text_as_text_in_every_form(nodbot, sqlite_world):
    await store(sqlite_world, audit, [audit.Entry(1, text, "", "refused", text, text, text) for text in AWKWARD])
    table, lines, sheet = [(await nodbot(sqlite_world, "audit", *form)).out for form in ([], ["--json"], ["--csv"])]
    for output in (table, lines, sheet):
        assert all(line.isprintable() for line in output.split("\n")) and "token-of-the-shop" not in output
    assert [json.loads(line)["result"] for line in lines.splitlines()] == [*AWKWARD[:-1], "[secret] 茶"]
    assert len(table.splitlines()) == len(list(csv.reader(io.StringIO(sheet)))) == len(AWKWARD) + 1
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(sheet), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


async def test_reading_the_records_creates_no_database(nodbot, sqlite_world):
    for command in ("audit", "trace", "usage"):
        assert "does not exist yet" in (await nodbot(sqlite_world, command)).err
    assert not sqlite_world.database.exists()


async def test_trace_shows_a_turns_steps_and_tokens(nodbot, sqlite_world):
    world = sqlite_world
    world.model.tokens = (1200, 34)
    await world.start()
    await world.lookup(world.customer, "get_order", order_id="A1")
    await world.ask(world.clerk, "Hello \x1b[2J")
    last = (await nodbot(world, "trace")).out
    assert "user 200" in last and "\x1b" not in last
    first = (await nodbot(world, "trace", "--user", 1)).out
    assert first == (await nodbot(world, "trace", 1)).out and first.count("1,200 tokens in (0 cached), 34 out") == 2
    places = [
        first.index(words) for words in ("Please", "Request 1", "Call get_order", "Result", "Request 2", "Answer")
    ]
    assert places == sorted(places)
    assert (await nodbot(world, "trace", 99)).code == 1


async def test_usage_prices_each_model_and_names_those_it_cannot(nodbot, world):
    world.configure("""
        model.prices = { input = 2, cached = 1, output = 10 }
        model.fallback = { name = "spare", prices = { input = 1, output = 1 } }
    """)
    made = [(1, "test", 2), (1, "spare", 2), (2, "test", 2), (2, "retired", 2), (2, "test", 9)]
    tokens = (1_000_000, 400_000, 100_000)
    await store(world, requests, [requests.ModelRequest(1, u, m, "reply", 5, *tokens, at=noon(d)) for u, m, d in made])
    period = ("--since", "2026-03-01", "--until", "2026-03-05")
    report = json.loads((await nodbot(world, "usage", "--json", *period)).out)
    assert {one["model"]: one["cost"] for one in report["models"]} == {"test": 5.2, "spare": 1.1, "retired": None}
    assert {one["user_id"]: round(one["cost"], 6) for one in report["users"]} == {1: 3.7, 2: 2.6}
    assert (report["total"]["requests"], report["total"]["cached_tokens"]) == (4, 1_600_000)
    text = (await nodbot(world, "usage", *period)).out
    assert "6.3000+  Total" in text and "no prices for retired" in text
    assert report["currency"] == "USD" and "Cost (USD)" in text


async def test_a_link_ties_a_chat_to_its_account(nodbot, sqlite_world):
    world = sqlite_world
    assert "link_secret" in (await nodbot(world, "link", "42")).err
    world.configure(f'identity.link_secret = "{"s" * 32}"')
    assert (await nodbot(world, "link", "42", "--bot", "@shop_bot")).out.startswith("https://t.me/shop_bot?start=")
    assert (await nodbot(world, "link", "茶" * 11)).code == 1 and not world.telegram.calls
    address, _, payload = (await nodbot(world, "link", "42")).out.strip().partition("?start=")
    assert address == "https://t.me/nod_playground_bot"
    await world.start()
    await world.ask(world.customer, f"/start {payload}")
    assert await world.rows("SELECT account FROM users WHERE id = 1") == [("42",)]


async def test_the_audit_shows_a_declined_card_as_declined_and_finds_it_by_either_word(nodbot, sqlite_world):
    await store(sqlite_world, audit, [audit.Entry(1, "cancel_order", "write", "cancelled")])
    for word in ("declined", "cancelled"):
        for form in ([], ["--csv"]):
            shown = (await nodbot(sqlite_world, "audit", "--outcome", word, *form)).out
            assert "declined" in shown and "cancelled" not in shown
    assert json.loads((await nodbot(sqlite_world, "audit", "--json")).out)["outcome"] == "cancelled"
