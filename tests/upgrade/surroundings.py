"""What surrounds the frozen bot, the same when it was frozen and when it is opened: its people, shop and model."""

import asyncio
import errno
import sqlite3
import tomllib
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path

import tomlkit
from aiohttp import web

from bot.playground.loopback import serve
from bot.playground.server import BotApiServer
from tests.support.model_server import ModelServer
from tests.support.shop import Shop
from tests.support.world import World, merged

FROZEN = Path(__file__).with_name("format4")

# A card's fingerprint covers the shop's address, and reasoning goes back only to the address that it came from.
# Both ports are below those that other tests take.
SHOP_PORT, MODEL_PORT = 11362, 11363

# Each person is left in one state. Those from 200 to 209 are clerks in the config.
CUSTOMER_OF = {"chat": 11, "responses": 12, "anthropic": 13}
CLERK_OF = {"chat": 21, "responses": 22, "anthropic": 23}  # by /grant
VERIFIED, ASKED_FOR_PHONE, REMINDED, WATCHING, WITH_STAFF, BACK_FROM_STAFF = range(31, 37)
UNSENT_ANSWER, UNSENT_FILE, MID_TURN, SENT_ATTACHMENT, INVITED, BLOCKED = range(41, 47)
STAFF, OPEN_CARD, OPEN_SQL_CARD, AWAITING, UNKNOWN, MID_WRITE, CANCELLED, DONE, UNSENT_CARD, SUMMARISED = range(
    200, 210
)
STAFF_GROUP, OLD_GROUP, NEW_GROUP = -500, -600, -100600


def configure(world, extra=""):
    tables = merged(tomllib.loads((FROZEN / "nodbot.toml").read_text()), {"bot": {"database": str(world.database)}})
    tables["checks"] = {"calls": False, "answers": False}  # the scripted model makes up every value
    world.config.write_text(tomlkit.dumps(merged(tables, tomllib.loads(extra))))


def use_adapter(world, api, extra=""):
    world.environment |= {"ANTHROPIC_BASE_URL": world.model.url.removesuffix("/v1"), "ANTHROPIC_API_KEY": "sk-ant-test"}
    configure(world, f'model.api = "{api}"\n{extra}')


def notes(world, sql="SELECT text FROM notes"):
    with closing(sqlite3.connect(world.folder / "notes.db")) as database:
        return database.execute(sql).fetchall()


def _shop():
    async def accounts(request):
        if request.path == "/customers":
            return web.json_response([{"id": f"C{request.query['phone'][-2:]}"}])
        if request.path.startswith("/accounts/"):
            return web.json_response({"orders": [f"order-of-{request.path.split('/')[-1]}"]})
        return None

    shop = Shop()
    shop.on_read = accounts
    shop.orders = {
        f"A{id}": {"status": "pending", "total": 400.5, "customer": id, "internal_id": 7000 + id, "margin": "margin-17"}
        for id in range(10, 210)
    }
    return shop


async def _when_free(stack, server):
    """Holding the port is the lock between test workers."""
    async with asyncio.timeout(100):
        while True:
            try:
                return await stack.enter_async_context(server())
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
            await asyncio.sleep(0.05)


@asynccontextmanager
async def surroundings(folder, database):
    shop = _shop()

    def shop_server():
        application = web.Application()
        application.router.add_route("*", "/{path:.*}", shop.handle)
        return serve(application, SHOP_PORT)

    async with AsyncExitStack() as stack:
        shop.url = await _when_free(stack, shop_server)
        model = await _when_free(stack, lambda: ModelServer(MODEL_PORT))
        world = World(folder, database, await stack.enter_async_context(BotApiServer()), model, shop)
        stack.push_async_callback(world.kill)
        stack.push_async_callback(world.stop)
        configure(world)
        notes(world, "CREATE TABLE notes (text TEXT)")
        yield world
