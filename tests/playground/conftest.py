import asyncio
import os
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import aiohttp
import pytest


class Playground:
    """A real `nodbot` process, and a visitor who uses its page's endpoints."""

    def __init__(self, process, url, temporary, session):
        self.process, self.url, self.temporary, self.session = process, url, temporary, session

    async def post(self, person, action, **fields):
        url = f"{self.url}/people/{person}/{action}"
        async with self.session.post(url, data=fields, headers={"Origin": self.url}) as response:
            return await response.json()

    async def sees(self, person, text):
        """The bot's message that holds `text`, once there is one."""
        messages = []
        try:
            url = f"{self.url}/people/{person}/events"
            async with asyncio.timeout(30), self.session.ws_connect(url, origin=self.url) as socket:
                async for frame in socket:
                    part, value = frame.json()
                    messages = value["messages"] if part == "chat" else messages
                    if found := [one for one in messages if one["from_bot"] and text in one["text"]]:
                        return found[-1]
        except TimeoutError:
            pass
        pytest.fail(f"{text!r} is not among {[one['text'] for one in messages]}")

    async def messages(self, person):
        async with self.session.ws_connect(f"{self.url}/people/{person}/events", origin=self.url) as socket:
            while (frame := await socket.receive_json())[0] != "chat":
                pass
            return frame[1]["messages"]

    async def ask(self, person, question, expected):
        await self.post(person, "send", text=question)
        return await self.sees(person, expected)

    async def confirm(self, person, card):
        await self.post(person, "tap", message=card["id"], data=card["rows"][0][0]["callback_data"])

    async def tap(self, person, message, label):
        await self.post(person, "tap", message=message["id"], data=self.button(message, label)["callback_data"])

    def button(self, message, label):
        return next(button for row in message["rows"] for button in row if label in button["text"])

    async def fire(self, kind, name):
        fields = {"kind": kind, "name": name}
        async with self.session.post(f"{self.url}/fire", data=fields, headers={"Origin": self.url}) as response:
            return (await response.json())["toast"]

    def shop(self, sql, path=None):
        with closing(sqlite3.connect(path or next(self.temporary.glob("*/shop.db")))) as database:
            return database.execute(sql).fetchall()


@pytest.fixture
async def launch(tmp_path):
    """Starts a command in tmp_path. `ready=False` gives the bare process, for one that should fail."""
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TMPDIR": str(temporary)}
    environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")  # so that the command runs the tree under test
    processes = []

    async def launch(*arguments, ready=True, **variables):
        process = await asyncio.create_subprocess_exec(
            Path(sys.executable).with_name("nodbot"),
            *arguments,
            cwd=tmp_path,
            env=environment | variables,
            stdout=asyncio.subprocess.PIPE,
            stderr=None if ready else asyncio.subprocess.PIPE,
        )
        processes.append(process)
        if not ready:
            return process
        url = re.search(r"http://127\.0\.0\.1:\d+", (await process.stdout.readline()).decode())[0]
        return Playground(process, url, temporary, session)

    async with aiohttp.ClientSession(raise_for_status=True) as session:
        yield launch
    for process in processes:
        if process.returncode is None:
            process.kill()
        await process.communicate()
