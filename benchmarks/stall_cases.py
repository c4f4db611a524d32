"""What the first user does in `stalls`. Each case checks that its input took effect, and returns what came of it."""

import asyncio
import itertools
import random
import sqlite3
from contextlib import closing, suppress

import orjson

from benchmarks.stall_rig import require
from tests.support.pdfs import pdf

FIRST, ADMIN, GROUP = 1, 90_000, -500
STAFF = range(100_000, 100_500)  # the second user is each of them in turn, so that no history grows long
LOOKUP = """
[tools.lookup]
kind = "http"
effect = "read"
description = "Look something up."
roles = ["everyone"]
unscoped = true
connection = "shop"
method = "POST"
url = "/search"
json.query = "{query}"
"""
OPEN = 'description = "D."\nroles = ["everyone"]\ntimeout_seconds = 120\n'


class Case:
    tools = ""
    model = ""
    limits = {"sends_per_second": 0, "chat_sends_per_second": 0, "user_tokens_per_day": 0, "bot_tokens_per_day": 0}
    frozen_seconds = 10
    rest_seconds = 0.01  # between the second user's messages
    idle_samples = 20

    def __init__(self, rig, times):
        self.rig, self.times = rig, times
        self._staff = itertools.cycle(STAFF)

    def write_files(self, folder):
        """Before the bot starts."""

    async def prepare(self):
        """Once it runs, and before the measuring."""

    async def second_user(self):
        answer = await self.rig.ask(next(self._staff), "ping")
        require(answer.startswith("pong"), f"the second user was told: {answer}")

    async def first_user(self):
        raise NotImplementedError

    async def say(self, message, user=FIRST):
        answer = await self.rig.ask(user, message)
        require(answer.startswith("Fine"), f"the first user was told: {answer}")

    async def all_say(self, message):
        await asyncio.gather(*(self.say(message, FIRST + user) for user in range(self.times)))

    async def call(self, tool, **arguments):
        self.rig.calls, self.rig.results = [(tool, arguments)], []
        await self.say("Please")
        require(self.rig.results, "the model got no result")
        return self.rig.results[0]

    async def send_photo(self):
        before = self.rig.pictures
        await self.say(self.rig.photo())
        require(self.rig.pictures > before, "the photo did not reach the model")


class Pattern(Case):
    """A name of 39 characters that fails `^([A-Za-z]+ ?)+$`"""

    tools = LOOKUP + 'parameters.query = { type = "string", pattern = "^([A-Za-z]+ ?)+$" }'

    async def first_user(self):
        await self.call("lookup", query="Maria Fernanda")
        await self.call("lookup", query="Maria Fernanda Gonzalez Rodriguez " * self.times + "Muñoz")
        require(self.rig.shop_calls == 1, "the pattern did not tell the two names apart")
        return "refused"


class Unique(Case):
    """`uniqueItems` on 2,500 objects; a longer call is refused unread, so ten times is ten users at once"""

    tools = f"""{LOOKUP}
    parameters.query = {{ type = "array", uniqueItems = true, items = {{ type = "object" }} }}"""

    async def first_user(self):
        rig, items = self.rig, [{"n": number} for number in range(2500)]
        for query in (items, [*items, items[-1]]):
            rig.calls = [("lookup", {"query": query})]
            await self.all_say("Please")
            require(rig.shop_calls == self.times, f"{rig.shop_calls} calls passed the check: {rig.results[-1][:200]}")
        return "passed, and refused with a repeat"


class Results(Case):
    """16 results of 4.5 MB with `select`; ten times is ten users at once"""

    tools = f"""{LOOKUP}timeout_seconds = 120
    parameters.query.type = "integer"
    select = "{{late: length(orders[?status == 'late'])}}" """

    async def prepare(self):
        orders = [{"id": n, "status": "sent" if n % 10 else "late", "total": n / 4 + 0.1} for n in range(100_000)]
        self.rig.shop_answer = orjson.dumps({"orders": orders})
        self.rig.calls = [("lookup", {"query": number}) for number in range(16)]

    async def first_user(self):
        await self.all_say("Please")
        wrong = [result for result in self.rig.results if "10000" not in result]
        require(len(self.rig.results) == 16 * self.times and not wrong, f"{len(wrong)} results were wrong: {wrong[:1]}")
        return f"{len(self.rig.results)} results"


class Export(Case):
    """/export with 90 photos of 650 kB"""

    async def prepare(self):
        for _ in range(90 * self.times):
            await self.send_photo()
            await self.rig.ask(FIRST, "/new")

    async def first_user(self):
        rig, least = self.rig, 90 * self.times * 650_000
        rig.push(FIRST, **rig.text("/export"))
        await rig.until(FIRST, lambda: sum(rig.uploads) >= least or rig.refused_uploads)
        require(not rig.refused_uploads, "a file was too large for Telegram")
        return f"{sum(rig.uploads) / 1e6:.0f} MB in {len(rig.uploads)} files"


class Strangers(Case):
    """49 strangers send five files of 40,000 characters each, under the default quotas"""

    limits = {"sends_per_second": 0, "chat_sends_per_second": 0}

    async def first_user(self):
        rig, strangers = self.rig, range(FIRST, FIRST + 49 * self.times)
        rig.bytes_per_token = 3
        content = ("收到商品后七天内可以退货，运费由买家承担\n" * 1900).encode()

        async def send_five(user):
            await rig.ask(user, rig.document(content))
            with suppress(TimeoutError):  # one who is over their quota need not be told so again
                for _ in range(4):
                    async with asyncio.timeout(None if rig.said[user][-1].startswith("Fine") else 2):
                        await rig.ask(user, rig.document(content))

        await asyncio.gather(*map(send_five, strangers))
        require(rig.billed > 40_000, "no file reached the model")
        return f"{rig.downloads} files read, {rig.billed:,} tokens billed"


class History(Case):
    """A history of 80,000 tokens, then "hi" 20 times"""

    @property
    def model(self):
        return f"context_tokens = {120_000 * self.times}"

    async def prepare(self):
        for _ in range(8 * self.times):
            await self.say(self.rig.document(b"Returns take thirty days. " * 1530))

    async def first_user(self):
        for _ in range(20):
            await self.say("hi")
        require(self.rig.last_request_bytes > 300_000 * self.times, "the history was not sent")
        return f"requests of {self.rig.last_request_bytes / 1e6:.1f} MB"


class Photos(Case):
    """40 photos of 650 kB, then a word of thanks"""

    async def first_user(self):
        for _ in range(40 * self.times):
            await self.send_photo()
        await self.say("thanks")
        return f"a last request of {self.rig.last_request_bytes / 1e6:.1f} MB"


class Handoff(Case):
    """50 messages in a hand-off, at the default rates of sending; the delay is until another's /human reaches staff"""

    tools = f"[handoff]\ngroup = {GROUP}"
    limits = {}
    frozen_seconds = 30
    rest_seconds = 1
    idle_samples = 1

    def __init__(self, rig, times):
        super().__init__(rig, times)
        self._customers = itertools.count(7_000_001)

    async def _in_group(self, words):
        await self.rig.until(GROUP, lambda: any(words in text for text in self.rig.said[GROUP]))

    async def prepare(self):
        await self.rig.ask(FIRST, "/human")
        await self.rig.until(GROUP, lambda: self.rig.said[GROUP])

    async def second_user(self):
        self.rig.push(customer := next(self._customers), **self.rig.text("/human"))
        await self._in_group(str(customer))

    async def first_user(self):
        for number in range(50 * self.times):
            self.rig.push(FIRST, text=f"Hello? <{number}>")
        await self._in_group("<0>")
        await asyncio.sleep(3)  # the second user calls while the rest are waiting
        return f"{sum(text.count('Hello?') for text in self.rig.said[GROUP])} of them passed on by then"


class Card(Case):
    """One stored card that cannot be read"""

    tools = LOOKUP.replace('effect = "read"\n', "") + 'parameters.query.type = "string"'
    limits = Case.limits | {"confirmation_seconds": 4}

    async def prepare(self):
        self.rig.calls = [("lookup", {"query": "A1"})]
        self._owners, self._other = range(FIRST, FIRST + self.times), FIRST + self.times
        await asyncio.gather(*(self.rig.ask(user, "Please") for user in [*self._owners, self._other]))

    def _damage(self):
        with closing(sqlite3.connect(self.rig.folder / "nodbot.db")) as database, database:
            change = "UPDATE confirmations SET proposal = '{' WHERE user_id < ? AND state = 'pending'"
            return database.execute(change, [self._other]).rowcount

    async def first_user(self):
        rig = self.rig
        require(await asyncio.to_thread(self._damage) == self.times, "the cards were not open")
        for user in self._owners:
            rig.push(user, text="Hello")
        for user in self._owners:
            await rig.until(user, lambda user=user: any(text.startswith("Fine") for text in rig.said[user]))
        await rig.until(self._other, lambda: rig.edits[self._other])
        await rig.until(ADMIN, lambda: rig.said[ADMIN])
        return "answered, the admin told, and another card expired"


class Table(Case):
    """The first search and query of a CSV file of 100,000 rows"""

    tools = f"""[tools.search]\nkind = "table"\nfile = "stock.csv"\nunscoped = true\n{OPEN}
    [tools.count]\nkind = "table"\nfile = "stock.csv"\nunscoped = true\n{OPEN}sql = "SELECT count(*) FROM sheet" """

    def write_files(self, folder):
        with (folder / "stock.csv").open("w") as file:
            file.write("sku,name,price,stock\n")
            file.writelines(f"S{n},Green tea {n},{n % 9999 / 100},{n % 90}\n" for n in range(100_000 * self.times))

    async def first_user(self):
        found, counted = await self.call("search", query="S77777"), await self.call("count")
        require("Green tea 77777" in found and str(100_000 * self.times) in counted, f"{found[:200]} {counted[:200]}")
        return "found and counted"


class Documents(Case):
    """The first search of 500 Markdown files and a PDF of 100 pages"""

    tools = f'[tools.search]\nkind = "documents"\nfolder = "notes"\n{OPEN}'

    def write_files(self, folder):
        (folder / "notes").mkdir()
        words, chance = [f"word{number}" for number in range(5000)], random.Random(0)
        for number in range(500 * self.times):
            (folder / "notes" / f"{number}.md").write_text(" ".join(chance.choices(words, k=1000)))
        (folder / "notes" / "manual.pdf").write_bytes(pdf(*["The warranty lasts two years"] * 100 * self.times))

    async def first_user(self):
        found = await self.call("search", query="warranty")
        require("two years" in found, found[:200])
        return "found"


CASES = {case.__name__.lower(): case for case in Case.__subclasses__()}
