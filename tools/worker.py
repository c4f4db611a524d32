"""Keeps an object that is slow to build or search, such as a large table, away from the event loop.

A thread is enough while the object is small. A large one moves to a process of its own, because a busy thread and the
garbage collector both hold the interpreter's lock. That process ends with the bot, even after `kill -9`.
"""

import asyncio
import gc
import itertools
import logging
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any, Generic, TypeVar

from tools.errors import Refused
from tools.threads import Threads

Held = TypeVar("Held")
Result = TypeVar("Result")
Work = Callable[[Held, threading.Event], Result]  # the event is set once nobody waits for the result

LIGHT_BYTES = 100_000  # about 30 ms of parsing
_THREADS = 8
_START_SECONDS = 60
_is_child = False


class _TooHeavy(BaseException):
    """Not an Exception, so that it passes the handlers around a parser."""


def expect_work(size: int) -> None:
    """Call before parsing this many bytes, and before any change. If they are many, the work restarts in a process."""
    if size > LIGHT_BYTES and not _is_child:
        raise _TooHeavy


class Worker(Generic[Held]):
    """`make`, the work and its results must be picklable. Work changes only the held object, which may be lost."""

    def __init__(self, make: Callable[[], Held]) -> None:
        self._make, self._held = make, make()
        self._threads = Threads(_THREADS)
        self._child: _Child | None = None

    async def run(self, work: Work[Held, Result]) -> Result:
        if self._child is None:
            stop = threading.Event()
            try:
                if done := await self._threads.run(lambda: self._here(work, stop), start_within=_START_SECONDS):
                    return done[0]
            finally:
                stop.set()
        if self._child is None or self._child.has_ended:
            self._child = _Child(self._make)
        result: Result = await self._child.run(work)
        return result

    def _here(self, work: Work[Held, Result], stop: threading.Event) -> tuple[Result] | None:
        try:
            return (work(self._held, stop),)
        except _TooHeavy:
            return None

    def close(self) -> None:
        if self._child:
            self._child.close()


class _Child:
    """One process. A thread on each of its pipes keeps the event loop from waiting for it."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self.has_ended = False
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[Any]] = {}
        self._requests: SimpleQueue[Any] = SimpleQueue()
        self._requests.put(make)
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        try:
            # In a session of its own, so that Ctrl+C leaves it to finish the calls under way.
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
            )
        except OSError as error:
            raise _lost(str(error)) from None
        threading.Thread(target=self._send, args=[self._process.stdin], daemon=True).start()
        threading.Thread(target=self._receive, args=[self._process.stdout], daemon=True).start()

    async def run(self, work: Work[Any, Any]) -> Any:
        number = next(self._numbers)
        outcome = self._waiting[number] = Future[Any]()
        try:
            if self.has_ended:
                raise _lost("Its process has ended.")
            self._requests.put((number, work))
            return await asyncio.wrap_future(outcome)
        except asyncio.CancelledError:
            self._requests.put((number, None))
            raise
        finally:
            del self._waiting[number]

    def close(self) -> None:
        self.has_ended = True
        self._process.kill()

    def _send(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # closing it ends the process
            while (request := self._requests.get()) is not None:
                pickle.dump(request, pipe)
                pipe.flush()

    def _receive(self, pipe: IO[bytes]) -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError), pipe:
                while True:
                    self._settle(*pickle.load(pipe))
        finally:
            self.close()
            self._requests.put(None)
            detail = f"Its process ended with code {self._process.wait()}; the machine may be out of memory."
            for number in list(self._waiting):
                self._settle(number, None, _lost(detail))

    def _settle(self, number: int, result: Any, error: Exception | None) -> None:
        with suppress(KeyError, InvalidStateError):  # the caller has stopped waiting
            outcome = self._waiting[number]
            outcome.set_exception(error) if error else outcome.set_result(result)


def _lost(detail: str) -> Refused:
    return Refused("The file could not be read just now.", detail)


def serve() -> None:
    """The child's side: runs each piece of work in a thread, until the parent closes the pipe."""
    global _is_child
    _is_child = True
    requests, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    logging.disable()  # the parsers' warnings quote the file
    gc.set_threshold(50_000, 20)  # by default, a large table is scanned again and again as it loads
    threads, writing = ThreadPoolExecutor(_THREADS), threading.Lock()
    stops: dict[int, threading.Event] = {}

    def answer(number: int, work: Work[Any, Any]) -> None:
        try:
            reply = pickle.dumps((number, None if stops[number].is_set() else work(held, stops[number]), None))
        except Refused as error:  # a subclass may not be picklable
            reply = pickle.dumps((number, None, Refused(error.message, error.detail)))
        except Exception as error:
            reply = pickle.dumps((number, None, _lost("".join(traceback.format_exception(error, limit=-1)))))
        del stops[number]
        with writing:
            answers.write(reply)
            answers.flush()

    try:
        held = pickle.load(requests)()
        while True:
            number, work = pickle.load(requests)
            if work:
                stops[number] = threading.Event()
                threads.submit(answer, number, work)
            elif stop := stops.get(number):
                stop.set()
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    os._exit(0)  # without waiting for the threads
