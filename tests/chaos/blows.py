"""The bot's processes, and what is done to them at moments when they are busy."""

import asyncio
import itertools
import os
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tests.support.ports import free_port
from tests.support.world import NODBOT

MOMENTS = ("write", "send", "acknowledgement", "between steps", "model call", "step", "write", "intake")
MOMENTS += ("idempotent write", "between steps", "idempotent step", "notice")
LONGEST_TAKEOVER_SECONDS = 10
_PATIENCE_SECONDS = 25


@dataclass
class Blow:
    name: str
    replica: str | None  # None when it was the database that was struck
    at: float
    ended_at: float
    during_a_write: bool = False
    life: int | None = None
    takeover_seconds: float | None = None


class Replica:
    def __init__(self, name, world, telegram_url, *, without_commit):
        self.name, self.process, self._world = name, None, world
        self.event_port = free_port()
        # Its keys are its name, so the model and the shop know who is calling.
        own = {"TELEGRAM_API_URL": telegram_url, "OPENAI_API_KEY": name, "SHOP_TOKEN": name}
        self._environment = os.environ | world.environment | own | {"PYTHONFAULTHANDLER": "1"}
        self._environment["EVENT_PORT"] = str(self.event_port)
        mutant = [sys.executable, "-P", str(Path(__file__).with_name("without_commit.py"))]
        self._command = [*(mutant if without_commit else [NODBOT]), "run", "--config", str(world.config)]
        self.log = world.folder / f"{name}.log"

    def signal(self, number):
        """A process that has ended by itself is left so, and shows in the verdict."""
        if self.process.returncode is None:
            self.process.send_signal(number)

    async def launch(self):
        if self.process and await self.process.wait() != -signal.SIGKILL:
            return
        with self.log.open("ab") as log:
            options = {"env": self._environment, "stdout": log, "stderr": log}
            self.process = await asyncio.create_subprocess_exec(*self._command, **options)
        self._world.processes.append(self.process)


class Striker:
    def __init__(self, replicas, outside, chance):
        self.blows = []
        self._replicas = {replica.name: replica for replica in replicas}
        self._outside, self._chance = outside, chance
        self._moments = itertools.cycle(MOMENTS)

    async def kill_and_restart(self):
        (replica,) = self._replicas.values()
        launched = time.monotonic()
        await self._until(lambda: self._outside.last_begun.get(None, (0,))[0] > launched, 60)
        await asyncio.sleep(self._chance.uniform(0, 0.9))
        await self._strike("kills", signal.SIGKILL)
        await replica.launch()

    async def kill_one(self):
        blow, stranded = await self._strike("kills", signal.SIGKILL)
        await self._replicas[blow.replica].launch()
        await self._time_takeover(blow, stranded)

    async def freeze_one(self, seconds=None):
        """By default, until the others have taken all of its work over."""
        blow, stranded = await self._strike("freezes", signal.SIGSTOP)
        if seconds is None:
            await self._time_takeover(blow, stranded, by_another=True)
        await asyncio.sleep(seconds or self._chance.uniform(0.5, 2))
        self._replicas[blow.replica].signal(signal.SIGCONT)
        blow.ended_at = time.monotonic()

    async def restart(self, postgres):
        """Sometimes it is away for longer than a lease lasts."""
        at, crash, seconds = time.monotonic(), self._chance.random() < 0.5, self._chance.choice((0, 1, 7))
        during_a_write = any(work.kind == "write" for work in self._outside.in_flight)
        await asyncio.to_thread(postgres.restart, crash=crash, down_seconds=seconds)
        self.blows.append(Blow("restarts of PostgreSQL", None, at, time.monotonic(), during_a_write))

    async def _strike(self, name, number):
        """Returns the blow, and whose work it cut short: users, and None for the polling."""
        wanted, struck = next(self._moments), asyncio.get_running_loop().create_future()
        any_moment_after = time.monotonic() + _PATIENCE_SECONDS

        def on_moment(kind, replica):
            if kind == wanted or time.monotonic() > any_moment_after:
                self._outside.on_moment = None
                self._replicas[replica].signal(number)
                works = [work for work in self._outside.in_flight if work.replica == replica]
                now, writing = time.monotonic(), any(work.kind == "write" for work in works)
                self.blows.append(Blow(name, replica, now, now, writing, self._outside.lives[replica]))
                struck.set_result(
                    {work.user for work in works} | ({None} if self._outside.leader == replica else set())
                )

        self._outside.on_moment = on_moment
        stranded = await asyncio.wait_for(struck, 60)
        return self.blows[-1], stranded

    async def _time_takeover(self, blow, stranded, *, by_another=False):
        def all_go_on():
            for user in list(stranded):
                at, replica = self._outside.last_begun[user]
                # What the struck process had already put on the wire still arrives for a moment.
                if at > blow.at and (replica != blow.replica or (at > blow.at + 1 and not by_another)):
                    stranded.remove(user)
            return not stranded

        with suppress(TimeoutError):
            await self._until(all_go_on, _PATIENCE_SECONDS)
        blow.takeover_seconds = round(time.monotonic() - blow.at, 1)

    @staticmethod
    async def _until(condition, seconds):
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(0.02)
