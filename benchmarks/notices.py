"""A notice to many people, with Telegram's rates lifted, and a kill half way: python -m benchmarks.notices"""

import argparse
import asyncio
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import orjson
import psutil
from aiohttp import web

from benchmarks.rig import CONFIG, Rig, json_response, rigged
from storage.migrate import open_database
from storage.notices import fire_now

FIRST_USER = 1000
SOURCES = {
    "sql": 'kind = "sql"\ndatabase = "shop.db"\nsql = "SELECT * FROM bookings"',
    "csv": 'kind = "table"\nfile = "bookings.csv"',
    "http": 'kind = "http"\nconnection = "shop"\nurl = "/bookings"\nselect = "bookings"',
}
NOTICE = """
[notices.everyone]
cron = "0 0 29 2 *"
rows = "bookings"
once_per = "item.id"
to.account = "item.client"
text = "See you tomorrow at {item.starts:time}, for {item.service}."
offers = [{ label = "I cannot come", tool = "cancel_order", with.order_id = "item.id" }]
[tools.bookings]
effect = "read"
description = "Tomorrow's bookings."
roles = []
"""
# The real command, with a timer that notes the longest step of its event loop. That is in the thread's CPU time, which
# a busy machine does not stretch.
TIMED = """
import sys, time
from pathlib import Path
import bot.cli.main as cli
new_loop = cli._event_loop
def timed_loop():
    loop = new_loop()
    def tick(last, longest):
        now = time.thread_time()
        if now - last > longest and Path("timing").exists():
            Path("longest").write_text(str(longest := now - last))
        loop.call_later(0.002, tick, now, longest)
    loop.call_soon(tick, time.thread_time(), 0)
    return loop
cli._event_loop = timed_loop
sys.exit(cli.main())
"""
COMMAND = [sys.executable, "-c", TIMED, "run", "--log-level", "warning"]


def bookings(count):
    for number in range(count):
        yield {"id": f"B{number}", "client": f"C{number}", "starts": "2030-01-02T15:00", "service": "a cut and colour"}


class NoticeRig(Rig):
    def __init__(self, people):
        super().__init__()
        self.people, self.told, self.folder = people, Counter(), Path()
        self.memory, self.helpers_memory = [], 0  # (people told, the bot's MB); the most of its child processes

    def routes(self):
        return [*super().routes(), web.get("/bookings", self.bookings)]

    async def bookings(self, _request):
        return web.Response(body=orjson.dumps({"bookings": [*bookings(self.people)]}), content_type="application/json")

    async def telegram(self, request):
        if request.match_info["method"] != "sendMessage":
            return await super().telegram(request)
        self.told[int((await request.post())["chat_id"])] += 1
        return json_response({"ok": True, "result": {"message_id": next(self._numbers)}})

    async def prepare(self, folder):
        self.folder, rows = folder, [[*row.values()] for row in bookings(self.people)]
        (folder / "bookings.csv").write_text("\n".join(map(",".join, [[*next(bookings(1))], *rows])))
        with closing(sqlite3.connect(folder / "shop.db")) as shop, shop:
            shop.execute("CREATE TABLE bookings (id, client, starts, service)")
            shop.executemany("INSERT INTO bookings VALUES (?, ?, ?, ?)", rows)
        await (await open_database(folder / "nodbot.db")).close()
        with closing(sqlite3.connect(folder / "nodbot.db")) as own, own:
            people = ((FIRST_USER + number, row[1]) for number, row in enumerate(rows))
            own.executemany("INSERT INTO users (id, account) VALUES (?, ?)", people)

    async def fire(self):
        (self.folder / "timing").touch()
        database = await open_database(self.folder / "nodbot.db")
        async with database.transaction() as tx:
            await fire_now(tx, "everyone")
        await database.close()

    async def until_told(self, count):
        async with asyncio.timeout(1800):
            while len(self.told) < count:
                self.memory.append((len(self.told), self.process.memory_info().rss / 2**20))
                with suppress(psutil.NoSuchProcess):
                    children = sum(child.memory_info().rss for child in self.process.children(recursive=True))
                    self.helpers_memory = max(self.helpers_memory, children / 2**20)
                await asyncio.sleep(0.1)

    def longest_step(self):
        return float((self.folder / "longest").read_text())


async def measure(source, people):
    rig = NoticeRig(people)
    async with rigged(COMMAND, CONFIG + NOTICE + SOURCES[source], rig.prepare, rig):
        await asyncio.sleep(3)  # the start's late imports
        began, idle_cpu = time.perf_counter(), rig.cpu_seconds()
        await rig.fire()
        await rig.until_told(people // 2)
        cpu, longest, environment = rig.cpu_seconds() - idle_cpu, rig.longest_step(), rig.process.environ()
        first_half = list(rig.memory)
        rig.process.kill()
        await asyncio.sleep(0.5)
        second = await asyncio.create_subprocess_exec(*COMMAND, cwd=rig.folder, env=environment)
        try:
            rig.process = psutil.Process(second.pid)
            await rig.until_told(people)
            seconds = time.perf_counter() - began
            await asyncio.sleep(1)
        finally:
            second.kill()
            await second.wait()
    early = max(megabytes for told, megabytes in first_half if told <= people // 20)
    print(
        f"{source}: {len(rig.told):,} told in {seconds:.0f} s, {cpu / (people // 2) * 1000:.2f} ms of CPU each;"
        f" {rig.told.total() - people} twice, after one kill; longest step {longest * 1000:.0f} ms;"
        f" memory {first_half[0][1]:.0f} MB idle, {early:.0f} at 5%, {max(one for _, one in rig.memory):.0f} at most;"
        f" the reading process {rig.helpers_memory:.0f} MB"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=["sql"], help=", ".join(SOURCES))
    parser.add_argument("--people", type=int, default=100_000)
    arguments = parser.parse_args()
    for source in arguments.sources:
        asyncio.run(measure(source, arguments.people))


if __name__ == "__main__":
    main()
