"""The installed command on a pseudo-terminal."""

import asyncio
import os
import pty
from contextlib import asynccontextmanager, suppress

from tests.support.world import NODBOT


class Terminal:
    def __init__(self, descriptor, process, until):
        self._descriptor, self._until, self._seen = descriptor, until, b""
        self.process = process

    @property
    def screen(self):
        with suppress(OSError):
            while more := os.read(self._descriptor, 65536):
                self._seen += more
        return self._seen.decode(errors="replace")

    async def shows(self, words):
        await self._until(lambda: words in self.screen, 60)

    async def answer(self, question, text):
        await self.shows(question)
        os.write(self._descriptor, f"{text}\n".encode())


@asynccontextmanager
async def at_a_terminal(world, *words, environment=None):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    variables = os.environ | (world.environment if environment is None else environment)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = await asyncio.create_subprocess_exec(
        NODBOT, *words, "--config", world.config, env=variables, start_new_session=True, **streams
    )
    world.processes.append(process)
    try:
        yield Terminal(ours, process, world.until)
    finally:
        os.close(theirs)
        os.close(ours)
