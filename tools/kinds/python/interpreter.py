"""One process for all the Python tools of a config that name the same interpreter.

A call is sent only after the process has answered a check of its arguments. Until then it has certainly not started,
so it can be refused, or moved to a new process. A process in which something hangs is retired: it gets no new calls,
and is killed once its other calls have ended.
"""

import asyncio
import logging
import os
import time
import weakref
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from tools import child
from tools.contract import MAX_FILE_BYTES
from tools.errors import Refused
from tools.masking import masked
from tools.processes import Answer, Child, Ended

log = logging.getLogger(__name__)

LOAD_SECONDS = 120
_UNWIND_SECONDS = 1  # for a cancelled function's `finally`
_TRIES = 3
_START = """import sys
sys.path[:] = filter(None, sys.path)
if sys.version_info < (3, 10): sys.exit("Python tools need Python 3.10 or newer.")
sys.modules["nodbot_child"] = type(sys)("nodbot_child")
sys.modules["nodbot_child"].__path__ = {package!a}
from nodbot_child.host import main
main({folder!a}, {most_file_bytes})"""


class Process(Child):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.loads: dict[int, Answer] = {}
        self.calls: dict[Answer, float] = {}  # the running calls that have not hung, with their deadlines
        self._is_retired = False

    @property
    def takes_calls(self) -> bool:
        return not (self._is_retired or self.is_closed)

    async def watch(self, answer: Answer, deadline: float) -> Any:
        """Waits for the answer. If the wait is cancelled and the call outlasts its deadline, it counts as hung."""
        try:
            return await self.wait_for(answer)
        finally:
            if answer.done():
                self._settle(answer)
            else:
                seconds = max(deadline - time.monotonic(), 0) + _UNWIND_SECONDS
                asyncio.get_running_loop().call_later(seconds, self._settle, answer)

    def _settle(self, answer: Answer) -> None:
        # A check may only be waiting behind a call that still has time.
        is_queued = answer not in self.calls and any(time.monotonic() < due for due in self.calls.values())
        self.calls.pop(answer, None)
        if self.takes_calls and not (answer.done() or is_queued):
            log.warning("a Python tool is still running after its time limit, so its process is being replaced")
            self._is_retired = True
            self.exited.add_done_callback(lambda _: self.kill_descendants())
        if self._is_retired and not self.calls:
            self.close()


class Interpreter:
    def __init__(self, program: str, folder: Path, variables: Mapping[str, str]) -> None:
        start = _START.format(package=list(child.__path__), folder=str(folder), most_file_bytes=MAX_FILE_BYTES)
        self._command, self._environment = [program, "-u", "-c", start], {**os.environ, **variables}
        self.masked = partial(masked, environment=self._environment)
        self._loads: dict[int, tuple[Any, ...]] = {}
        self._processes: list[Process] = []
        weakref.finalize(self, _close_all, self._processes).atexit = False  # a config with a mistake is just dropped

    def load(self, *function: Any) -> tuple[int, str, Any]:
        """Blocks. Gives the function's key, and the answer. Raises Ended or TimeoutError."""
        process, key = self._current(), len(self._loads)
        answer = process.loads[key] = process.ask(request := ("load", key, *function))
        try:
            status, content = answer.result(LOAD_SECONDS)
        except TimeoutError:
            process.close()
            raise
        if status == "loaded":
            self._loads[key] = request
        return key, status, content

    async def checked(self, key: int, values: Mapping[str, Any], deadline: float) -> Process:
        """A process that is ready for this call. Raises Refused."""
        detail = "Its process keeps being replaced."
        for _ in range(_TRIES):
            try:
                process = self._current()
                await self._until_loaded(process, key)
                status, content = await process.watch(process.ask(("check", key, dict(values), None, {})), deadline)
            except Ended as ended:
                detail = str(ended)
                continue
            if status == "unfit":
                raise Refused(content)
            if status == "raised":
                raise Refused("The tool failed.", self.masked(content))
            if process.takes_calls:
                return process
        raise Refused("The tool could not be started.", detail)

    async def _until_loaded(self, process: Process, key: int) -> None:
        if key not in process.loads:
            process.loads[key] = process.ask(self._loads[key])
        own = process.loads[key]
        for answer in [one for one in process.loads.values() if not one.done()]:
            await process.watch(answer, time.monotonic() + LOAD_SECONDS)
        status, content = own.result()
        if status != "loaded":
            process.loads.pop(key, None)  # the next call tries again
            raise Refused("The tool could not be started.", self.masked(f"Its function {content}"))

    def _current(self) -> Process:
        """A new process gets the files as they were when the config was loaded, since open cards refer to that code."""
        if not (self._processes and self._processes[-1].takes_calls):
            process = Process(self._command, self._environment, partial(_log_line, self.masked))
            process.loads = {key: process.ask(request) for key, request in self._loads.items()}
            self._processes[:] = [*(old for old in self._processes if not old.exited.done()), process]
        return self._processes[-1]

    async def close(self) -> None:
        _close_all(self._processes)
        for process in self._processes:
            await asyncio.wrap_future(process.exited)


def _close_all(processes: list[Process]) -> None:
    for process in processes:
        process.close()


def _log_line(mask: partial[str], line: str) -> None:
    log.warning("a Python tool printed: %s", mask(line))
