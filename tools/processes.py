"""A child process that answers requests, several at once. It ends with the bot, even after `kill -9`."""

import asyncio
import itertools
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import IO, Any

from tools.child.pipes import PROTOCOL
from tools.threads import start_thread

_EXIT_SECONDS = 2


class Ended(Exception):
    """The process could not start, or ended before it answered."""


class Answer(Future[Any]):
    """Done only once the process has answered or ended, whether or not anybody still waits."""

    def __init__(self, number: int) -> None:
        super().__init__()
        self.number = number
        self.set_running_or_notify_cancel()


class Child:
    """Each pipe is served by a thread, so the event loop never blocks on the process."""

    def __init__(
        self, command: list[str], environment: Mapping[str, str] | None = None, log: Callable[[str], None] | None = None
    ) -> None:
        """`log` gets each line that the process prints."""
        self.is_closed = False
        self.exited = Answer(-1)
        self._numbers = itertools.count()
        self._waiting: dict[int, Answer] = {}
        self._requests: SimpleQueue[Any] = SimpleQueue()
        self._lock, self._at_exit = threading.Lock(), ExitStack()
        try:
            self._process = self._start(command, environment, subprocess.PIPE if log else None)
        except (OSError, ValueError) as error:
            self._at_exit.close()
            raise Ended(f"Its process could not start ({error}).") from None
        start_thread(self._send, self._process.stdin)
        start_thread(self._receive, self._process.stdout)
        if log:
            start_thread(_relay, self._process.stderr, log)

    def _start(
        self, command: list[str], environment: Mapping[str, str] | None, stderr: int | None
    ) -> subprocess.Popen[bytes]:
        lifeline: tuple[int, ...] = os.pipe() if sys.platform == "linux" else ()
        for end in lifeline:
            self._at_exit.callback(os.close, end)
        pipe = subprocess.PIPE
        # In a session of its own, so that Ctrl+C leaves it to finish the calls under way.
        process = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=stderr,
            env=environment,
            pass_fds=lifeline[:1],
            start_new_session=True,
        )
        if sys.platform == "linux":
            import fcntl

            # The kernel kills the child when the bot's end of this pipe closes, even if the child is stuck in C code.
            fcntl.fcntl(lifeline[0], fcntl.F_SETOWN, process.pid)
            fcntl.fcntl(lifeline[0], fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline[0], fcntl.F_SETFL, os.O_ASYNC)
        return process

    def ask(self, request: Any) -> Answer:
        answer = Answer(next(self._numbers))
        with self._lock:
            if self.is_closed:
                answer.set_exception(Ended("Its process has ended."))
            else:
                self._waiting[answer.number] = answer
                self._requests.put((answer.number, request))
        return answer

    async def wait_for(self, answer: Answer) -> Any:
        try:
            return await asyncio.wrap_future(answer)
        except asyncio.CancelledError:
            self._requests.put((answer.number, None))
            raise

    def close(self) -> None:
        """It has a moment to exit by itself, and is then killed."""
        if not self.is_closed:
            self.is_closed = True
            self._requests.put(None)
            start_thread(self._kill_unless_exited)

    def kill_descendants(self) -> None:
        kill_group(self._process)

    def _kill_unless_exited(self) -> None:
        with suppress(TimeoutError):
            self.exited.result(_EXIT_SECONDS)
        self._process.kill()

    def _send(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # closing it ends the process
            while (request := self._requests.get()) is not None:
                pickle.dump(request, pipe, PROTOCOL)
                pipe.flush()

    def _receive(self, pipe: IO[bytes]) -> None:
        with suppress(Exception), pipe:  # the end of the pipe, or something on it that is no answer
            while True:
                number, result = pickle.load(pipe)
                self._waiting.pop(number).set_result(result)
        with self._lock:
            self.close()
        code = self._process.wait()
        self._at_exit.close()
        self.exited.set_result(code)
        for answer in self._waiting.values():
            answer.set_exception(Ended(f"Its process ended with code {code}."))


def kill_group(process: subprocess.Popen[bytes] | asyncio.subprocess.Process) -> None:
    """Kills a process that has its own session, with all that it started. On Windows, only the process itself."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _relay(pipe: IO[bytes], log: Callable[[str], None]) -> None:
    with pipe:
        for line in pipe:
            log(line.decode(errors="replace").rstrip())
