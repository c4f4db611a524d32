"""The whole bot between a Bot API server, a model and a shop, all on loopback.

`world.start()` runs it inside the test's process, which is quick. `world.launch()` runs the installed command.
"""

import asyncio
import os
import signal
import sys
import time
import tomllib
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path

import pytest
import tomli_w

from bot.app import running
from bot.config import secrets
from bot.config.load import load_config
from bot.playground.server import BotApiServer
from storage.migrate import open_database
from tests.support.model_server import ModelServer, Say
from tests.support.shop import serving_shop
from tests.support.speed import create_sqlite

NODBOT = str(Path(sys.executable).with_name("nodbot"))
CUSTOMER, OTHER_CUSTOMER, ADMIN, CLERK, MANAGER, OTHER_MANAGER, GROUP = 1, 2, 100, 200, 300, 301, -500

CONFIG = """
bot = { instructions = "You are the assistant of a shop.", public = true, groups = [-500] }
model = { name = "test", retries = 0 }
checks = { calls = false, answers = false } # a scripted model makes up everything; see test_made_up.py
roles = { admin = [100], clerk = [200], manager = [300, 301] }
limits = { user_messages_per_minute = 0, sends_per_second = 0, chat_sends_per_second = 0 }
connections.shop = { url = "${SHOP_URL}", headers.Authorization = "Bearer ${SHOP_TOKEN}" }

[tools.get_order]
kind = "http"
effect = "read"
description = "Look up an order."
roles = ["everyone"]
connection = "shop"
url = "/orders/{order_id}"
parameters.order_id = { type = "string" }
require = [{ that = "result.customer == user.telegram_id || length(user.roles) > `0`", else = "No such order." }]
select = "{status: status, total: total, internal_id: internal_id}"

[tools.cancel_order]
kind = "http"
description = "Cancel an order."
connection = "shop"
method = "DELETE"
url = "/orders/{order_id}"
parameters.order_id = { type = "string" }

[tools.refund]
kind = "http"
description = "Refund an order."
connection = "shop"
method = "POST"
url = "/orders/{order_id}/refund"
json = { amount = "{amount}" }
parameters.order_id = { type = "string" }
parameters.amount = { type = "number", exclusiveMinimum = 0, maximum = 500 }
card = "Refund {amount:.2f} on order {order_id}"
receipt = "Refund {result.reference} requested"
"""


def merged(base, extra):
    both = {key: merged(base[key], value) for key, value in extra.items() if type(base.get(key)) is dict}
    return base | extra | both


def echo(seen):
    """Says what it was last given, so that a test sees in the chat what the model saw."""
    return Say(f"Heard: {seen.messages[-1].text.partition(chr(10) * 2 + '[sent')[0]}")


class World:
    def __init__(self, folder, database, telegram, model, shop):
        self.folder, self.telegram, self.model, self.shop = folder, telegram, model, shop
        self.config = folder / "nodbot.toml"
        self.database = database
        self.until = telegram.until
        self.app = None
        self.clock_ahead = 0  # seconds, for a bot that runs in this process
        self.processes = []
        self.environment = {
            "TELEGRAM_BOT_TOKEN": telegram.token,
            "TELEGRAM_API_URL": telegram.url,
            "OPENAI_BASE_URL": model.url,
            "OPENAI_API_KEY": "sk-test-key-of-the-model",
            "SHOP_URL": shop.url,
            "SHOP_TOKEN": "token-of-the-shop",
        }
        self._in_process = AsyncExitStack()
        model.script = echo
        self.customer, self.other_customer = telegram.person(CUSTOMER), telegram.person(OTHER_CUSTOMER)
        self.admin, self.clerk, self.manager, self.other_manager = (
            telegram.person(one, started=True) for one in (ADMIN, CLERK, MANAGER, OTHER_MANAGER)
        )
        self.configure()

    def now(self):
        return time.time() + self.clock_ahead

    def configure(self, extra=""):
        """`extra` is TOML, laid over CONFIG."""
        tables = merged(tomllib.loads(CONFIG), {"bot": {"database": str(self.database)}})
        self.config.write_text(tomli_w.dumps(merged(tables, tomllib.loads(extra))))

    async def start(self, extra=None):
        if extra is not None:
            self.configure(extra)
        config = load_config(self.config, environment=self.environment)
        if isinstance(self.database, Path) and not self.database.exists():
            await create_sqlite(self.database)
        self.app = await self._in_process.enter_async_context(running(replace(config, clock=self.now)))

    async def stop(self):
        await self._in_process.aclose()
        self.app = None

    async def restart(self, extra=None):
        await self.stop()
        await self.start(extra)

    async def reload(self, extra):
        before = self.app.services.config
        self.configure(extra)
        await self.until(lambda: self.app.services.config is not before)

    async def _spawn(self, arguments, **streams):
        command = [NODBOT, *arguments, "--config", str(self.config)]
        process = await asyncio.create_subprocess_exec(*command, env=os.environ | self.environment, **streams)
        self.processes.append(process)
        return process

    async def launch(self, *options):
        with (self.folder / "log").open("ab") as log:
            return await self._spawn(["run", *options], stdout=log, stderr=log)

    async def kill(self, number=signal.SIGKILL):
        for process in self.processes:
            if process.returncode is None:
                process.send_signal(number)
                await process.wait()

    async def command(self, *arguments):
        """Runs `nodbot …` to its end: (exit code, output, errors)."""
        pipe = asyncio.subprocess.PIPE
        process = await self._spawn(arguments, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe)
        output, errors = await process.communicate()
        return process.returncode, output.decode(), errors.decode()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    async def rows(self, sql, **parameters):
        if self.app:
            return [tuple(row) for row in await self.app.database.all(sql, **parameters)]
        database = await open_database(self.database)
        try:
            return [tuple(row) for row in await database.all(sql, **parameters)]
        finally:
            await database.close()

    async def quiet(self):
        """Waits until everything sent so far has been dealt with, so that a test can assert what did not happen."""

        async def is_quiet():
            busy = "SELECT 1 FROM conversations WHERE due_at IS NOT NULL UNION ALL SELECT 1 FROM outbox"
            return not self.telegram.unacknowledged and not await self.rows(busy)

        await self.until(is_quiet)

    async def told(self, person, words, after=0):
        """The first of the bot's messages that holds these words."""
        return await self.until(lambda: next((one for one in person.messages[after:] if words in one.text), None))

    async def ask(self, person, text, **fields):
        """Sends a message, and returns the bot's next one."""
        before = len(person.messages)
        person.send(text, **fields)
        return await self.told(person, "", before)

    async def lookup(self, person, tool, /, **arguments):
        self.model.will_call(tool, **arguments)
        return await self.ask(person, "Please")

    async def card(self, person, tool="cancel_order", /, **arguments):
        card = await self.lookup(person, tool, **(arguments or {"order_id": "A1"}))
        assert card.buttons, card
        return card

    async def decide(self, person, card, label="Confirm"):
        """Taps, lets everything that follows happen, and returns the toast."""
        toast = await person.tap(card, label).answered()
        await self.quiet()
        return toast

    @property
    def last_results(self):
        return [message.text for message in self.model.requests[-1].messages if message.role == "tool"]


@asynccontextmanager
async def a_world(folder, database=None):
    async with BotApiServer() as telegram, ModelServer() as model, serving_shop() as shop:
        world = World(folder, database or folder / "nodbot.db", telegram, model, shop)
        try:
            yield world
        finally:
            await world.stop()
            await world.kill()
        assert not model.refused, "stored history must always be a valid request"


@pytest.fixture(autouse=True)
def _no_secrets_of_earlier_tests(monkeypatch):
    monkeypatch.setattr(secrets, "_known", secrets.Secrets({}, {}))


@pytest.fixture(params=["sqlite", "postgres"])
def database_location(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "nodbot.db"
    return request.getfixturevalue("migrated_postgres_url" if "world" in request.fixturenames else "postgres_url")


@pytest.fixture
async def world(tmp_path, database_location):
    """On each database."""
    async with a_world(tmp_path, database_location) as made:
        yield made


@pytest.fixture
async def sqlite_world(tmp_path):
    """For what does not depend on the database, and for tests that launch a process, which take longer."""
    async with a_world(tmp_path) as made:
        yield made
