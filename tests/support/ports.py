"""A bot with its ports open, and an operator who visits them."""

import os
import random
import re
import socket
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import aiohttp

from bot.app import running
from bot.config.load import load_config

_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
# Below the range that the system hands out, and apart for each worker, so a port stays free until the bot takes it.
_CANDIDATES = iter(random.SystemRandom().sample(range(12_000 + _WORKER % 20, 32_000, 20), 1000))


def free_port():
    for port in _CANDIDATES:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no port is free")


@dataclass
class Answer:
    status: int
    text: str
    headers: dict


class Visitor:
    """Keeps cookies, and sends Origin with a POST, as a browser does."""

    def __init__(self, session):
        self.session, self.port = session, free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    async def request(self, method, path, **options):
        async with self.session.request(method, self.url + path, **options) as response:
            return Answer(response.status, await response.text(), response.headers)

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def post(self, path, headers=None, **options):
        return await self.request("POST", path, headers={"Origin": self.url} if headers is None else headers, **options)

    async def text_of(self, path):
        """The page's words, without its markup."""
        answer = await self.get(path)
        assert answer.status == 200, answer.text
        return " ".join(re.sub(r"<[^>]+>", " ", answer.text).split())


class Ports:
    def __init__(self, session):
        self.webhook, self.console, self.monitoring = (Visitor(session) for _ in range(3))

    def tables(self, *names, webhook_url=None):
        lines = [f"{name}.port = {getattr(self, name).port}" for name in names]
        if "webhook" in names:
            lines.append(f'webhook.url = "{webhook_url or self.webhook.url}/telegram"')
        return "\n".join(lines) + "\n"

    async def health(self, world, words):
        """Waits for /healthz to hold these words."""

        async def says():
            with suppress(aiohttp.ClientConnectorError):
                answer = await self.monitoring.get("/healthz")
                return (answer.text == "ok\n" if words == "ok" else words in answer.text) and answer

        answer = await world.until(says)
        assert answer.status == (200 if words == "ok" else 503)
        return answer.text

    async def log_in(self, world, person=None):
        token = await login_token(world, person)
        assert (await self.console.post("/login", data={"token": token})).status == 200


async def login_token(world, person=None):
    person = person or world.admin
    before = len(person.messages)
    person.send("/console")
    return (await world.told(person, "?token=", before)).text.partition("?token=")[2]


@asynccontextmanager
async def replica(world, extra):
    """Another bot on the world's database, with a config file of its own."""
    own, world.config = world.config, world.folder / "replica.toml"
    world.configure(extra)
    config, world.config = load_config(world.config, environment=world.environment), own
    async with running(config) as app:
        yield app
