"""How a real `nodbot run` spends Telegram's 30 sends a second, against a server that refuses what passes them.

The rates are the default ones, the model takes 1 s, and each call to Telegram 50 ms.
"""

import argparse
import asyncio
import itertools
import statistics
import sys
import time
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import uvloop

from bot.app import raise_open_file_limit
from bot.chat.outgoing import Address, Notice, Span
from bot.telegram.outbox import StoredOutbox
from storage import reminders
from storage.migrate import open_database
from tests.support.model_server import Call, Say
from tests.support.world import a_world

MODEL_SECONDS, TELEGRAM_SECONDS, RATE = 1, 0.05, 30
SENDS = ("sendMessage", "editMessageText")
CROWD = 1_000_000  # the first id of those who get bulk messages
CONFIG = """
limits = { sends_per_second = 30, chat_sends_per_second = 1 }
reminders = {}
tools.cancel_order = { roles = ["everyone"], unscoped = true }
"""
SALON = """
[tools.free_slots]
kind = "http"
effect = "read"
description = "List the free times of a day."
roles = ["everyone"]
unscoped = true
connection = "shop"
url = "/slots/{day}"
parameters.day.type = "string"
offers = [{ for_each = "result", label = "{item.time}", tool = "book", with.slot = "item.id" }]

[tools.book]
kind = "http"
description = "Book a time."
roles = ["everyone"]
unscoped = true
connection = "shop"
method = "POST"
url = "/bookings/{slot}"
parameters.slot.type = "string"
"""


class Bench:
    def __init__(self, world):
        self.world, self.rows = world, []
        self.sent = []  # (when, chat, text) of each message and edit that Telegram took
        self.replied = []  # when the model did
        self.follow_up = "That is done."
        self._ids = itertools.count(1000)
        world.telegram.rates.enforced, world.telegram.intercept = True, self._telegram
        world.model.script = self._model
        world.configure(CONFIG)

    async def _telegram(self, method, params, proceed):
        await asyncio.sleep(TELEGRAM_SECONDS / 2)
        result = await proceed()
        if method in SENDS:
            self.sent.append((time.perf_counter(), params["chat_id"], params["text"]))
        await asyncio.sleep(TELEGRAM_SECONDS / 2)
        return result

    async def _model(self, seen):
        await asyncio.sleep(MODEL_SECONDS)
        self.replied.append(time.perf_counter())
        last = seen.messages[-1]
        if last.role == "tool":
            return Say(self.follow_up)
        if "Friday" in last.text:
            return Call([("free_slots", {"day": "friday"})])
        if "Cancel " in last.text:
            return Call([("cancel_order", {"order_id": last.text.split("Cancel ")[1].split()[0]})])
        return Say("Fine")

    def person(self, user_id=None):
        return self.world.telegram.person(user_id or next(self._ids), started=True)

    async def until(self, is_met):
        return await self.world.until(is_met, timeout=300)

    async def launch(self):
        """Returns once the bot takes messages."""
        polls = self.calls()["getUpdates"]
        self.process = psutil.Process((await self.world.launch()).pid)
        await self.until(lambda: self.calls()["getUpdates"] > polls)

    def calls(self, after=0):
        return Counter(call.method for call in self.world.telegram.calls[after:])

    async def wait_for(self, person, text, reply):
        """Seconds from a message to the reply that holds these words."""
        started, before = time.perf_counter(), len(self.sent)
        person.send(text)

        def arrival():
            return next((at for at, chat, said in self.sent[before:] if chat == person.id and reply in said), None)

        return await self.until(arrival) - started

    def answer(self, person=None):
        return self.wait_for(person or self.person(), "Hello", "Fine")

    def card(self, person=None):
        person = person or self.person()
        return self.wait_for(person, f"Cancel A{person.id}", "Cancel order")

    async def median(self, wait):
        return statistics.median([await wait() for _ in range(3)])

    def note(self, name, value, reference="", target="", is_met=True):
        ratio = f"{value / reference:.2f}" if reference else ""
        figures = [f"{one:,.2f}" if isinstance(one, float) else str(one) for one in (value, reference)]
        self.rows.append(
            (is_met, f"| {name} | {' | '.join(figures)} | {ratio} | {target}{': missed' * (not is_met)} |")
        )

    def note_wait(self, name, seconds, idle):
        self.note(f"{name}, s", seconds, idle, "idle + 0.5 s", seconds <= idle + 0.5)

    @asynccontextmanager
    async def transaction(self):
        database = await open_database(self.world.database)
        try:
            async with database.transaction() as tx:
                yield tx
        finally:
            await database.close()


async def bulk(bench, count=2000):
    """Reminders that fall due together."""
    await bench.launch()
    await bench.answer()  # warms up
    idle_answer, idle_card = await bench.median(bench.answer), await bench.median(bench.card)
    crowd = [bench.person(CROWD + number) for number in range(count)]
    async with bench.transaction() as tx:
        for person in crowd:
            await reminders.add(tx, person.id, "Tea", None, time.time())

    async def have_fired():
        return not await bench.world.rows("SELECT 1 FROM reminders LIMIT 1")

    await bench.until(have_fired)
    waits = await asyncio.gather(bench.answer(), bench.card(), bench.answer(crowd[-1]))
    bench.note_wait(f"An answer while {count:,} bulk messages wait", waits[0], idle_answer)
    bench.note_wait("A card", waits[1], idle_card)
    bench.note_wait("An answer to the last of those people", waits[2], idle_answer)
    assert "Tea" in crowd[-1].messages[0].text, "a chat stays in order"
    await bench.world.kill()
    await bench.launch()
    await bench.answer()
    bench.note_wait("An answer after a kill", await bench.answer(), idle_answer)

    def reminded():
        return [chat for _, chat, text in bench.sent if "Tea" in text]

    counted_from, chats = time.perf_counter() + 2, []  # by then the answers queue
    for _ in range(5 * RATE):  # chat alone would use up the rate
        chats.append(asyncio.create_task(bench.answer()))
        await asyncio.sleep(1 / RATE)
    sent = sum("Tea" in text and at > counted_from for at, _, text in bench.sent)
    rate = sent / (time.perf_counter() - counted_from)
    bench.note("Bulk messages a second, while 30 people a second write", rate, RATE, "above 0", rate > 0)
    await asyncio.gather(*chats)
    before, started = len(reminded()), time.perf_counter()
    await bench.until(lambda: len(set(reminded())) == count)
    bench.note("The rest of the bulk, s", time.perf_counter() - started, (len(reminded()) - before) / RATE)
    twice = len(reminded()) - count
    bench.note("Sent twice because of the kill", twice, target="at most 8", is_met=twice <= 8)


async def backlog(bench, count=100_000):
    """A start with a full outbox."""

    async def measure():
        await bench.launch()
        await bench.answer()
        seconds = await bench.median(bench.answer)
        megabytes = bench.process.memory_info().rss / 1e6
        await bench.world.kill()
        return seconds, megabytes

    idle_seconds, idle_megabytes = await measure()
    async with bench.transaction() as tx:
        for number in range(count):
            await StoredOutbox(str).send(tx, Address(CROWD + number), Notice([Span("Tea")], is_bulk=True))
    for number in range(1000):  # more than there is time for
        bench.person(CROWD + number)
    seconds, megabytes = await measure()
    bench.note_wait(f"An answer after a start with {count:,} bulk messages", seconds, idle_seconds)
    bench.note("Memory then, MB", megabytes, idle_megabytes, "1.1", megabytes <= 1.1 * idle_megabytes)


async def taps(bench, count=300):
    """The model follows each receipt with an answer."""
    await bench.launch()
    crowd = [bench.person() for _ in range(count)]
    await asyncio.gather(*map(bench.card, crowd))
    await asyncio.sleep(2)
    started, before = time.perf_counter(), len(bench.world.telegram.calls)
    for person in crowd:
        person.tap(person.messages[0], "Confirm")
    await bench.until(lambda: sum(bench.follow_up in text for _, _, text in bench.sent) == count)
    receipts = [at for at, _, text in bench.sent if "Done" in text]
    assert len(receipts) == len(bench.world.shop.writes) == count
    seconds, floor, calls = max(receipts) - started, count / RATE, bench.calls(before)
    bench.note(f"{count} people tap at once: the last receipt, s", seconds, floor, "1.2", seconds <= 1.2 * floor)
    bench.note("Edits for those receipts", calls["editMessageText"], count)
    bench.note('Drafts and "typing…" meanwhile', calls["sendMessageDraft"] + calls["sendChatAction"])


async def write(bench):
    """The model has nothing to add to the receipt."""
    bench.follow_up, person = "", bench.person()
    await bench.launch()
    await bench.card(person)
    await bench.world.decide(person, person.messages[0])
    assert "Done" in person.messages[0].text
    bench.note("Paced calls for one confirmed write", len(bench.sent), target="2", is_met=len(bench.sent) <= 2)


async def booking(bench):
    world, person = bench.world, bench.person()
    world.shop.orders["friday"] = [{"id": "S1", "time": "10:00"}, {"id": "S2", "time": "14:30"}]
    world.configure(CONFIG + SALON)
    bench.follow_up = "These times are free."
    await bench.launch()
    person.tap(await world.ask(person, "Any time on Friday?"), "14:30")
    card = await world.told(person, "S2", after=1)
    person.tap(card, "Confirm")
    await bench.until(lambda: "Done" in card.text)
    assert world.shop.written == ["/bookings/S2"]
    receipt_at = bench.sent[-1][0]
    requests = sum(at <= receipt_at for at in bench.replied)
    bench.note("Model requests for a booking, up to its receipt", requests, target="2", is_met=requests <= 2)


CASES = {case.__name__: case for case in (bulk, backlog, taps, write, booking)}


async def main(names):
    print("| | Measured | Idle, or the floor | Ratio | Target |\n|---|---|---|---|---|")
    refused, all_met = 0, True
    for name in names:
        # Not in /tmp, which may be memory: commits must reach a real disk.
        with TemporaryDirectory(prefix=".bench-", dir=Path.cwd()) as folder:
            async with a_world(Path(folder)) as world:
                bench = Bench(world)
                await CASES[name](bench)
                refused += sum(one.code == 429 for one in world.telegram.refusals)
        print(*(row for _, row in bench.rows), sep="\n", flush=True)
        all_met &= all(is_met for is_met, _ in bench.rows)
    print(f"| Calls refused with a 429 | {refused} | | | 0{': missed' * bool(refused)} |")
    return all_met and not refused


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default, all")
    cases = parser.parse_args().cases or list(CASES)
    if unknown := set(cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    raise_open_file_limit()
    sys.exit(not uvloop.run(main(cases)))
