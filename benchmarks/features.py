"""Each feature through the chat of a real `nodbot run`, as a multiple of a plain HTTP lookup in the same run.

`--database postgresql://…` (an empty one) runs it on PostgreSQL.
"""

import argparse
import asyncio
import itertools
import json
import shutil
import sqlite3
import statistics
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
import uvloop

from tests.support.mailbox import serving_mail
from tests.support.model_server import Call, Say
from tests.support.open_meteo import NOW, open_meteo
from tests.support.pdfs import pdf
from tests.support.web import serving
from tests.support.world import CLERK, a_world

REPEATS = 15
TOOLS = f"""
limits.user_tokens_per_day = 0
limits.bot_tokens_per_day = 0
reminders = {{}}
tools.refund.approval = {{ role = "manager", when.amount.minimum = 100 }}
tools.calculator.kind = "calculator"
tools.time.kind = "time"
tools.weather = {{ kind = "weather", url = "${{WEATHER_URL}}" }}
connections.mail = {{ url = "${{MAIL_URL}}", from = "bot@example.com" }}
tools.email = {{ kind = "email", description = "D.", connection = "mail", allowed = ["example.com"] }}
openapi.api = {{ spec = "spec.json", connection = "shop" }}
tools.python = {{ kind = "python", effect = "read", function = "f.py:f" }}
tools.command = {{ kind = "command", effect = "read", description = "D.", argv = ["{shutil.which("true")}"] }}
tools.small_table = {{ kind = "table", description = "D.", file = "small.csv" }}
tools.large_table = {{ kind = "table", description = "D.", file = "large.csv" }}
tools.workbook = {{ kind = "table", description = "D.", file = "stock.xlsx" }}
tools.documents = {{ kind = "documents", description = "D.", folder = "notes" }}
mcp_servers.mcp = {{ command = "{sys.executable}", args = ["-m", "mcp_server_time"], read = ["get_current_time"] }}
[tools.sql]
kind = "sql"
effect = "read"
description = "D."
database = "shop.db"
sql = "SELECT * FROM stock WHERE sku = :sku"
parameters.sku.type = "string"
"""
TABLE_WRITE = """
[tools.set_in_{name}]
kind = "table"
description = "D."
file = "{file}"
where.sku = "S77"
set.stock = "{{count}}"
parameters.count.type = "integer"
"""
WRITTEN_TABLES = {"100 CSV rows": "small.csv", "100,000 CSV rows": "large.csv", "10,000 xlsx rows": "stock.xlsx"}
TOOLS += "".join(TABLE_WRITE.format(name=Path(file).stem, file=file) for file in WRITTEN_TABLES.values())
OPERATION = {"operationId": "get", "parameters": [{"name": "id", "in": "path", "schema": {"type": "string"}}]}
LOOKUPS = {
    "http": ("get_order", {"order_id": "A1"}),
    "OpenAPI": ("api_get", {"id": "A1"}),
    "sql, 100,000 rows": ("sql", {"sku": "S77777"}),
    "table, 100 rows": ("small_table", {"query": "tea 77"}),
    "table, 100,000 rows": ("large_table", {"query": "tea 77777"}),
    "table, 10,000 xlsx rows": ("workbook", {"query": "tea 7777"}),
    "documents, 500 files": ("documents", {"query": "returns 77"}),
    "python": ("python", {}),
    "command": ("command", {}),
    "MCP over stdio": ("mcp_get_current_time", {"timezone": "Asia/Tokyo"}),
    "calculator": ("calculator", {"expression": "38.7 * 1264.5"}),
    "time": ("time", {"city": "东京"}),
    "weather": ("weather", {"city": "Paris", "date": f"{NOW:%F}"}),
}
LONG_ANSWER = "\n".join(f"{number}. **Item {number}** costs `{number}.50` and is *in stock*." for number in range(70))
CHECKED = """
checks = { calls = true, answers = true }
[tools.cancel_all]
kind = "steps"
description = "Cancel several orders."
parameters.order_ids = { type = "array", items.type = "string" }
steps = [{ tool = "cancel_order", for_each = "args.order_ids", with.order_id = "item" }]
"""


def make_sources(folder):
    rows = [(f"S{number}", f"Green tea {number}", number % 90) for number in range(100_000)]
    for name, count in (("small.csv", 100), ("large.csv", len(rows))):
        (folder / name).write_text("sku,name,stock\n" + "".join("{},{},{}\n".format(*row) for row in rows[:count]))
    with closing(sqlite3.connect(folder / "shop.db")) as shop, shop:
        shop.execute("CREATE TABLE stock (sku PRIMARY KEY, name, stock)")
        shop.executemany("INSERT INTO stock VALUES (?, ?, ?)", rows)
    workbook = openpyxl.Workbook()
    for row in [("sku", "name", "stock"), *rows[:10_000]]:
        workbook.active.append(row)
    workbook.save(folder / "stock.xlsx")
    (folder / "spec.json").write_text(json.dumps({"openapi": "3.1.0", "paths": {"/orders/{id}": {"get": OPERATION}}}))
    (folder / "notes").mkdir()
    for number in range(500):
        (folder / "notes" / f"{number}.md").write_text(f"# Policy {number}\n\n" + "Returns take 30 days. " * 100)
    (folder / "f.py").write_text('def f() -> int:\n    """D."""\n    return 1\n')


class Stopwatch:
    """Times are the Bot API server's own, from an act to the call that completes it."""

    def __init__(self, world):
        self.world, self.rows, self._awaited = world, {}, None
        world.telegram.intercept = self._watch

    async def _watch(self, method, params, proceed):
        result = await proceed()
        if self._awaited and self._awaited[0] in f"{method} {params.get('text', '')}" and "Draft" not in method:
            self._awaited, (_, done) = None, self._awaited
            done.set_result(time.perf_counter())
        return result

    async def time(self, name, act, until="Fine", before=None):
        seconds = []
        for _ in range(REPEATS + 1):  # the first warms up
            prepared = await before() if before else None
            done = asyncio.get_running_loop().create_future()
            self._awaited, started = (until, done), time.perf_counter()
            act(prepared)
            seconds.append(await asyncio.wait_for(done, 60) - started)
            await self.world.quiet()
            assert not any("error" in result for result in self.world.last_results), self.world.last_results
            await self.world.ask(self.world.clerk, "/new")
            await self.world.quiet()
        self.rows[name] = statistics.median(seconds[1:]) * 1000

    async def turn(self, name, *replies):
        await self.time(name, lambda _: (self.world.model.will(*replies), self.world.clerk.send("Please")))


async def time_writes(watch, world):
    amounts = itertools.count(1)

    async def card(least=0):
        return await world.card(world.clerk, "refund", order_id="B2", amount=least + next(amounts))

    async def approvers_card():
        await world.decide(world.clerk, await card(100))
        return world.manager.messages[-1]

    async def mail_card():
        return await world.card(world.clerk, "email", to="a@example.com", subject=f"{next(amounts)}", body="Hello")

    async def table_card(file):
        return await world.card(world.clerk, f"set_in_{Path(file).stem}", count=next(amounts))

    cards = {"http": card, "email": mail_card}
    cards |= {name: partial(table_card, file) for name, file in WRITTEN_TABLES.items()}
    for name, show in cards.items():
        await watch.time(f"a tap, to its receipt: {name}", lambda one: world.clerk.tap(one, "Confirm"), "Done", show)
    await watch.time(
        "an approval, to its receipt", lambda shown: world.manager.tap(shown, "Approve"), "Done", approvers_card
    )


async def time_messages(watch, world):
    clerk = world.clerk
    await watch.turn("small talk")
    await watch.turn("an answer of 4,000 characters", Say(f"{LONG_ANSWER} Fine"))
    await watch.time("a photo of 200 kB", lambda _: clerk.send_file("photo", bytes(200_000)))
    await watch.time("a voice note", lambda _: clerk.send_file("voice", bytes(50_000)))
    await watch.time("a CSV of 1 MB", lambda _: clerk.send_file("document", "é,b\n".encode() * 200_000, name="a.csv"))
    pages = pdf(*["Terms"] * 20)
    await watch.time("a PDF of 20 pages", lambda _: clerk.send_file("document", pages, name="a.pdf"))
    for command in ("/help", "/pending", "/reminders"):
        await watch.time(command, lambda _, command=command: clerk.send(command), "sendMessage")


async def time_checks_and_actions(watch, world):
    """The other rows run with `[checks]` off, since their scripted model makes its values up."""
    clerk, model, amounts = world.clerk, world.model, itertools.count(1000)

    def ask(text, *replies):
        return lambda _: (model.will(*replies), clerk.send(text))

    async def long_file():
        orders = "\n".join(f"Order {number} was {number}.25." for number in range(1600))
        clerk.send_file("document", orders.encode(), name="orders.txt")
        await world.quiet()

    async def card(calls):
        ask(str(calls), Call(calls))(None)
        await world.quiet()
        return clerk.messages[-1]

    def twenty():
        return card([("refund", {"order_id": f"A{next(amounts)}", "amount": 1}) for _ in range(20)])

    def steps():
        return card([("cancel_all", {"order_ids": [f"A{next(amounts)}" for _ in range(3)]})])

    lookup, made_up = Call([("get_order", {"order_id": "A1"})]), Say("It is $98,765.43.")
    await watch.time("checked: a lookup and a sum", ask("3 of A1?", lookup, Say("3 × $30 = $90. Fine")))
    await watch.time("checked: a made-up figure, corrected", ask("Price?", made_up))
    await watch.time("checked: the same, after a long file", ask("Price?", made_up), before=long_file)
    for name, show in (("20 writes", twenty), ("3 steps", steps)):
        await watch.time(f"a tap, to the answer: {name}", lambda one: clerk.tap(one, "Confirm"), before=show)


async def main(database):
    with TemporaryDirectory(prefix=".bench-", dir=Path.cwd()) as folder:
        make_sources(Path(folder))
        async with a_world(Path(folder), database) as world, serving_mail() as mail, serving(open_meteo) as weather:
            world.environment |= {"MAIL_URL": f"smtp://127.0.0.1:{mail.port}", "WEATHER_URL": weather.url}
            world.model.script, world.model.hears = lambda seen: Say("Fine"), "Hello"
            world.environment["ANTHROPIC_BASE_URL"] = world.model.url
            world.configure(TOOLS)
            watch = Stopwatch(world)
            await world.launch()
            for name, call in [*LOOKUPS.items(), ("http", LOOKUPS["http"])]:  # again, now that the process is warm
                await watch.turn(name, Call([call]))
            await time_writes(watch, world)
            await time_messages(watch, world)
            for api in ("responses", "anthropic"):
                await world.kill()
                world.configure(f'model.api = "{api}"\n{TOOLS}')
                await world.launch()
                await world.ask(world.telegram.person(CLERK), "/id")
                await watch.turn(f"http, api = {api}", Call([LOOKUPS["http"]]))
            await world.kill()
            world.configure(CHECKED)
            await world.launch()
            await world.ask(world.clerk, "/id")
            await time_checks_and_actions(watch, world)
    print(f"Medians of {REPEATS}.\n\n| | ms | × http |\n|---|---|---|")
    for name, milliseconds in watch.rows.items():
        print(f"| {name} | {milliseconds:.1f} | {milliseconds / watch.rows['http']:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database")
    uvloop.run(main(parser.parse_args().database))
