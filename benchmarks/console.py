"""Times every page of the console, and /metrics, on a database with a million audit rows.

    python -m benchmarks.console [--postgres URL_OF_AN_EMPTY_DATABASE] [--rows N]

Exits with 1 if a page's median is 200 ms or more.
"""

import argparse
import asyncio
import statistics
import sys
import time
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from bot.logs import start_logging
from bot.models.messages import AssistantMessage, UserMessage
from storage.json_text import dump
from storage.migrate import open_database
from tests.support.ports import Ports
from tests.support.world import a_world

LIMIT_MILLISECONDS = 200
DAYS, USERS, TOOLS = 180, 20_000, 20
RESULT = '{"status":"delivered","items":[' + '{"name":"Green tea, 250 g","quantity":2,"price":9.5},' * 4 + "]}"


def filling(rows):
    """Two calls and two requests a turn. One turn in fifty is user 1's, and one call in a hundred gives 8 kB."""
    turns, start = rows // 2, time.time() - DAYS * 86_400

    def series(count):
        return f"WITH RECURSIVE n(i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < {count})"

    def at(count):
        return f"{start} + i * {DAYS * 86_400 / count}"

    def user(turn):
        return f"CASE WHEN ({turn}) % 50 = 0 THEN 1 ELSE 1 + ({turn}) * 7919 % {USERS} END"

    turn = "(i + 1) / 2"
    yield f"INSERT INTO users (id, name) {series(USERS)} SELECT i, 'Customer ' || i FROM n"
    yield f"INSERT INTO conversations (user_id, chat_id, thread_id) {series(USERS)} SELECT i, i, 0 FROM n"
    yield f"INSERT INTO turns (conversation_id, at) {series(turns)} SELECT {user('i')}, {at(turns)} FROM n"
    yield (
        f"INSERT INTO messages (conversation_id, turn_id, at, role, body) {series(rows)} SELECT {user(turn)}, {turn},"
        f" {at(rows)}, CASE i % 2 WHEN 1 THEN 'user' ELSE 'assistant' END,"
        " CASE i % 2 WHEN 1 THEN :asked ELSE :answer END FROM n"
    )
    yield (
        "INSERT INTO audit (at, turn_id, user_id, tool, effect, outcome, arguments, result, detail, milliseconds)"
        f" {series(rows)} SELECT {at(rows)}, {turn}, {user(turn)}, 'tool_' || i % {TOOLS}, 'read',"
        " CASE WHEN i % 37 = 0 THEN 'error' WHEN i % 19 = 0 THEN 'refused' WHEN i % 23 = 0 THEN 'cancelled'"
        " ELSE 'ok' END, '{\"order_id\":\"DD' || i || '\"}',"
        " CASE WHEN i % 101 = 0 THEN :long ELSE :short END, CASE WHEN i % 17 = 0 THEN 'nothing found' ELSE '' END,"
        " 2000000 / (100 + i * 7919 % 99991) FROM n"
    )
    yield (
        "INSERT INTO requests (at, turn_id, user_id, model, purpose, input_tokens, cached_tokens, output_tokens,"
        f" milliseconds, error) {series(rows)} SELECT {at(rows)}, {turn}, {user(turn)}, 'test', 'reply',"
        " 1500 + i % 900, 1024, 40 + i % 90, 400 + i % 3000, '' FROM n"
    )


async def fill(location, rows):
    texts = {
        "asked": dump(UserMessage("Where is my order?", "")),
        "answer": dump(AssistantMessage("It was delivered yesterday.")),
        "short": RESULT,
        "long": RESULT * 32,
    }
    database = await open_database(location)
    try:
        for statement in [*filling(rows), *["ANALYZE"] * database.is_shared]:  # as autovacuum would
            async with database.transaction() as tx:
                await tx.run(statement, **texts)
    finally:
        await database.close()


def pages(rows):
    yield from ("/", "/?days=90", "/tools", "/tools?days=90", "/writes")
    yield from ("/improve", "/improve?days=90", "/improve/refused?days=90", "/conversations/1/case")
    yield from (
        "/audit?text=customer+25.50",
        "/conversations",
        "/conversations?who=nobody",
        "/conversations?who=customer",
    )
    yield from ("/conversations/2", "/conversations/1", "/audit", f"/audit?before={rows // 2}")
    yield from ("/audit?text=nowhere", "/audit?text=ничего+нет", "/audit?text=DD12345", "/audit?tool=none")
    yield from ("/audit?outcome=error&tool=tool_3", "/audit?user=1", "/audit?user=1&text=nowhere", "/audit?user=77")
    yield from ("/audit?user=99999999", f"/audit?until={date.today() - timedelta(days=DAYS - 10)}")


async def timed(visitor, path):
    milliseconds = []
    for _ in range(9):
        started = time.perf_counter()
        answer = await visitor.get(path)
        milliseconds.append((time.perf_counter() - started) * 1000)
        assert answer.status == 200, answer.text
    print(f"{path:42} {statistics.median(milliseconds):6.0f} {max(milliseconds):6.0f}", flush=True)
    return statistics.median(milliseconds)


async def whole_search(console):
    started, path, count = time.perf_counter(), "/audit?text=nowhere", 0
    while path:
        path, count = (await console.get(path)).headers.get("Refresh", "").partition("url=")[2], count + 1
    print(f"Searching all of the audit in vain: {count} pages, {time.perf_counter() - started:.1f} s")


async def measure(folder, postgres, rows):
    jar = aiohttp.CookieJar(unsafe=True)
    async with a_world(folder, postgres) as world, aiohttp.ClientSession(cookie_jar=jar) as session:
        await fill(world.database, rows)
        ports, started = Ports(session), time.perf_counter()
        await world.start(ports.tables("console", "monitoring") + "model.prices = { input = 2, output = 8 }")
        while await world.rows("SELECT SUM(last_id) FROM tallied") != [(rows * 2 + rows // 2,)]:
            await asyncio.sleep(0.2)
        print(f"Counting {rows:,} audit rows, with their turns and requests: {time.perf_counter() - started:.0f} s")
        await ports.log_in(world)
        print(f"{'ms':42} median  worst")
        medians = [await timed(ports.console, path) for path in pages(rows)]
        await timed(ports.monitoring, "/metrics")
        await whole_search(ports.console)
        return max(medians)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--rows", type=int, default=1_000_000)
    arguments = parser.parse_args()
    start_logging("warning", str)
    with TemporaryDirectory() as folder:
        return int(asyncio.run(measure(Path(folder), arguments.postgres, arguments.rows)) >= LIMIT_MILLISECONDS)


if __name__ == "__main__":
    sys.exit(main())
