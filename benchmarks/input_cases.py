"""The cases of `inputs`. Each `act` does one thing as a person or a shop would, and checks that it took effect."""

import asyncio
import itertools
import random
from collections import Counter
from datetime import date, timedelta
from io import BytesIO

import aiohttp
import orjson
import yaml
from aiohttp import web
from PIL import Image

from benchmarks.rig import HOOK_SECRET
from benchmarks.stall_rig import StallRig, require

USER = 77
READ = 'description = "D."\nroles = ["everyone"]\nunscoped = true\ntimeout_seconds = 120\n'
SHOP_READ = f'[tools.read]\nkind = "http"\neffect = "read"\nconnection = "shop"\nurl = "/orders/all"\n{READ}'


class InputRig(StallRig):
    """Also takes pictures, serves one, and keeps the last buttons of each chat."""

    def __init__(self):
        super().__init__()
        self.picture, self.pictures_sent, self.requests = b"", Counter(), 0
        self.buttons = {}

    def routes(self):
        return [*super().routes(), web.get("/pictures/{name}", self._picture)]

    async def _picture(self, _request):
        return web.Response(body=self.picture, content_type="image/jpeg")

    async def model(self, request):
        self.requests += 1
        return await super().model(request)

    async def telegram(self, request):
        params = await request.post()
        if request.match_info["method"] in ("sendPhoto", "sendMediaGroup"):
            self.pictures_sent[int(params["chat_id"])] += len(orjson.loads(params.get("media", "[0]")))
            return self._sent(int(params["chat_id"]))
        if "reply_markup" in params:
            rows = orjson.loads(params["reply_markup"]).get("inline_keyboard", [])
            self.buttons[int(params["chat_id"])] = [button for row in rows for button in row]
        return await super().telegram(request)

    def tap(self, user, button):
        number, sender = next(self._numbers), {"id": user, "is_bot": False, "first_name": "User"}
        message = {"message_id": number, "date": 1, "chat": {"id": user, "type": "private"}}
        query = {"id": f"{number}", "from": sender, "message": message, "data": button["callback_data"]}
        self._updates.append({"update_id": number, "callback_query": query})
        self._arrived.set()


class Case:
    sizes = ()
    tools = ""
    bot = ""  # more keys of [bot]

    def __init__(self, size):
        self.rig, self.size = InputRig(), size
        self.chance, self.numbers = random.Random(size), itertools.count(1)

    def prepare(self, folder):
        """Before the bot starts."""

    async def before(self):
        """Before each act, and outside the measuring."""
        await self.rig.ask(USER, "/new")

    async def act(self):
        raise NotImplementedError

    async def call(self, tool="read", **arguments):
        self.rig.calls, self.rig.results = [(tool, arguments)], []
        answer = await self.rig.ask(USER, f"Please {' '.join(map(str, arguments.values()))}")
        require(answer.startswith("Fine"), f"the answer was: {answer}")
        return self.rig.results[0]

    def words(self, count):
        syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
        return " ".join("".join(self.chance.choices(syllables, k=self.chance.randint(2, 3))) for _ in range(count))

    async def post(self, events):
        """Over HTTP, 50 at a time, until each has reached its chat."""
        rig, headers = self.rig, {"Authorization": f"Bearer {HOOK_SECRET}"}

        async def post_one(session, event):
            told = len(rig.said[chat := event["chat"]])
            body = BytesIO(orjson.dumps(event | {"order": f"A{next(self.numbers)}"}))
            async with session.post(f"http://127.0.0.1:{rig.event_port}/events/shipped", data=body) as response:
                require("accepted" in (text := await response.text()), text)
            await rig.until(chat, lambda: len(rig.said[chat]) > told)

        async with aiohttp.ClientSession(headers=headers, connector=aiohttp.TCPConnector(limit=50)) as session:
            await asyncio.gather(*(post_one(session, event) for event in events))


class Lookup(Case):
    """A plain lookup with so many rows, for comparison"""

    sizes = (1,)
    tools = SHOP_READ

    def prepare(self, folder):
        self.rig.shop_answer = orjson.dumps([self.row(number) for number in range(self.size)])

    def row(self, number):
        return {"id": f"A{number}", "name": self.words(3), "total": self.chance.randrange(100_000) / 100}

    async def act(self):
        require("A0" in (result := await self.call()), result)


class Burst(Case):
    """So many events at once, each to another person"""

    sizes = (1, 1000)

    async def before(self):
        await asyncio.gather(*(self.rig.ask(USER + n, "/id") for n in range(self.size) if not self.rig.said[USER + n]))

    async def act(self):
        await self.post([{"chat": USER + number} for number in range(self.size)])


class Event(Case):
    """An event of so many kB"""

    sizes = (10, 1000)

    def prepare(self, folder):
        line = {"name": self.words(4), "price": 19.99, "id": 4_512_345_678_901_234_567, "tax": [{"rate": 0.19}]}
        self.event = {"chat": USER, "lines": [line] * (self.size * 1000 // (len(orjson.dumps(line)) + 1))}

    async def act(self):
        await self.post([self.event])


class Offers(Lookup):
    """An answer with an offer for each of so many rows"""

    sizes = (3, 10_000)
    tools = f"""{SHOP_READ}
    offers = [{{ for_each = "result", label = "{{item.name}}", tool = "cancel_order", with.order_id = "item.id" }}]"""

    async def act(self):
        self.rig.buttons.clear()
        await self.call()
        require(len(self.rig.buttons.get(USER, ())) >= min(self.size, 29), "the answer had no buttons")


class Tap(Offers):
    """A tap on one of so many offers, to its card"""

    sizes = (3, 10_000)

    async def before(self):
        await super().before()
        await super().act()

    async def act(self):
        rig, said = self.rig, len(self.rig.said[USER])
        rig.tap(USER, rig.buttons[USER][1])
        await rig.until(USER, lambda: rig.said[USER][said:])
        require("A1" in rig.said[USER][-1], rig.said[USER][-1])


class Pictured(Lookup):
    pictures = 1

    async def act(self):
        self.rig.pictures_sent.clear()
        result = await self.call()
        require(self.rig.pictures_sent[USER] == self.pictures, f"{self.rig.pictures_sent[USER]} pictures: {result}")


class Album(Pictured):
    """An album of ten photos, each so many pixels wide"""

    sizes, pictures = (800, 4000), 10
    tools = SHOP_READ + 'photos = { for_each = "result", url = "/pictures/{item.id}", caption = "{item.name}" }'

    def prepare(self, folder):
        self.rig.shop_answer = orjson.dumps([self.row(number) for number in range(self.pictures)])
        width, height = self.size // 4, self.size * 3 // 16  # noise, enlarged, compresses as a photo does
        noise = Image.frombytes("RGB", (width, height), self.chance.randbytes(width * height * 3))
        noise.resize((width * 4, height * 4)).save(file := BytesIO(), "JPEG", quality=80)
        self.rig.picture = file.getvalue()


class Chart(Pictured):
    """A bar chart of so many days"""

    sizes = (7, 5000)
    tools = SHOP_READ + 'chart = { type = "bar", x = "day", y = "total" }'

    def row(self, number):
        return super().row(number) | {"day": date(2010, 1, 1) + timedelta(number)}


class Context(Lookup):
    """`context` has read so many orders, and the model answers "Where is my order?" from them"""

    sizes = (1, 10_000)
    bot = 'context = ["read"]'

    async def act(self):
        reads = self.rig.shop_calls
        answer = await self.rig.ask(USER, "Where is my order?")
        require(answer.startswith("Fine") and self.rig.shop_calls == reads + 1, f"no read came before: {answer}")
        require(self.rig.last_request_bytes > min(self.size * 50, 8000), "the model did not get the orders")


class Search(Case):
    """A search for three words in a CSV file of so many rows"""

    sizes = (100, 100_000)
    tools = f'[tools.read]\nkind = "table"\nfile = "stock.csv"\n{READ}'

    def prepare(self, folder):
        self.names = [self.words(3) for _ in range(self.size)]
        rows = (f"S{n},{name},{self.words(12)},{n % 9999 / 100}\n" for n, name in enumerate(self.names))
        (folder / "stock.csv").write_text("sku,name,description,price\n" + "".join(rows))

    async def act(self):
        name = self.chance.choice(self.names)
        require(name in (result := await self.call(query=name)), f"{name} is not in {result[:300]}")


class Spec(Case):
    """A lookup by one of so many operations in an OpenAPI file, in JSON"""

    sizes = (10, 3000)
    file = "spec.json"

    @property
    def tools(self):
        table = f'[openapi.api]\nspec = "{self.file}"\nconnection = "shop"\nroles = ["everyone"]\nunscoped = true\n'
        return f"{table}include = {[f'{verb}{number}' for verb in ('get', 'put') for number in range(5)]}"

    def prepare(self, folder):
        paths, schemas = {}, {}
        for number in range(self.size // 2):
            fields = {name: {"type": "string", "description": self.words(12)} for name in self.words(20).split()}
            schemas[f"S{number}"] = {"type": "object", "properties": fields}
            content = {"application/json": {"schema": {"$ref": f"#/components/schemas/S{number}"}}}
            get = {"operationId": f"get{number}", "responses": {"200": {"description": "It.", "content": content}}}
            paths[f"/orders/{number}-{{id}}"] = {
                "parameters": [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}],
                "get": get,
                "put": {"operationId": f"put{number}", "requestBody": {"content": content}},
            }
        spec = {"openapi": "3.1.0", "paths": paths, "components": {"schemas": schemas}}
        (folder / self.file).write_bytes(self.written(orjson.dumps(spec)))
        self.rig.shop_answer = b'{"status": "shipped"}'

    def written(self, as_json):
        return as_json

    async def act(self):
        require("shipped" in (result := await self.call("api_get1", id="A1")), result)


class Yaml(Spec):
    """The same in YAML"""

    file = "spec.yaml"

    def written(self, as_json):
        return yaml.dump(orjson.loads(as_json), Dumper=yaml.CSafeDumper).encode()


_ALL = (Lookup, Burst, Event, Offers, Tap, Album, Chart, Context, Search, Spec, Yaml)
CASES = {case.__name__.lower(): case for case in _ALL}
