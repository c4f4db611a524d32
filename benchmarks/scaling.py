"""What ten times the users, history, tools or stored rows do to the CPU of a turn."""

import sqlite3
from contextlib import closing
from functools import partial

import uvloop

from benchmarks.compare import users
from benchmarks.rig import CONFIG, NODBOT, rigged
from bot.app import raise_open_file_limit
from storage.migrate import open_database

EXTRA_TOOL = """
[tools.lookup_{number}]
kind = "http"
effect = "read"
description = "Look up a record of kind {number} by its id."
roles = ["everyone"]
unscoped = true
connection = "shop"
url = "/kinds/{number}/{{id}}"
parameters.id = {{ type = "string", description = "The record's id" }}
"""
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :rows) "
OTHERS_ROWS = (
    "INSERT INTO conversations (user_id, chat_id, thread_id) SELECT 1e7 + i, 1e7 + i, 0 FROM n WHERE i <= :rows / 100",
    "INSERT INTO messages (conversation_id, turn_id, at, role, body)"
    " SELECT 1 + i % (:rows / 100), i, 0, 'user', json_object('text', hex(randomblob(60))) FROM n",
    "INSERT INTO audit (at, turn_id, user_id, tool, effect, outcome, arguments, result, detail)"
    " SELECT 0, -i, 1e7 + i % 1000, 'get_order_status', 'read', 'ok', '{}', hex(randomblob(60)), '' FROM n",
)


async def fill(rows, folder):
    await (await open_database(folder / "nodbot.db")).close()
    with closing(sqlite3.connect(folder / "nodbot.db")) as database, database:
        for statement in OTHERS_ROWS if rows else ():
            database.execute(NUMBERS + statement, {"rows": rows})


async def cpu(people=50, messages=0, tools=2, rows=0):
    config = CONFIG + "".join(EXTRA_TOOL.format(number=number) for number in range(tools - 2))
    async with rigged(NODBOT, config, partial(fill, rows)) as rig:
        await rig.turns(users(1), 2)
        await rig.turns(users(2, people), messages // 4)
        batches = [2] if messages else range(2, 2 + max(200 // people, 1))
        costs = [await rig.cpu_per_turn(users(batch, people), 10) for batch in batches]
        return sum(costs) / len(costs) * 1000


async def main():
    print("| | from | to | CPU a turn, ms | ratio |\n|---|---|---|---|---|")
    for name, small, large in [
        ("people", 50, 500),
        ("messages", 180, 1800),
        ("tools", 10, 100),
        ("rows", 0, 1_000_000),
    ]:
        before, after = [await cpu(**{name: size}) for size in (small, large)]
        print(f"| {name} | {small:,} | {large:,} | {before:.1f} → {after:.1f} | {after / before:.2f} |")


if __name__ == "__main__":
    raise_open_file_limit()
    uvloop.run(main())
