"""Keeps an object that is slow to build or search, such as a large table, away from the event loop.

A thread is enough while the object is small. A large one moves to a process of its own, because a busy thread and the
garbage collector both hold the interpreter's lock.
"""

import gc
import logging
import os
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Generic, TypeVar, cast

from tools.child.pipes import Pipes
from tools.errors import Refused
from tools.processes import Child, Ended
from tools.programs import own_program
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
    """`make`, the work and its results must be picklable. Work may change only the held object."""

    def __init__(self, make: Callable[[], Held]) -> None:
        self._make, self._held = make, make()
        self._threads = Threads(_THREADS)
        self._child: Child | None = None

    async def run(self, work: Work[Held, Result]) -> Result:
        if self._child is None:
            stop = threading.Event()
            try:
                if done := await self._threads.run(lambda: self._here(work, stop), start_within=_START_SECONDS):
                    return done[0]
            finally:
                stop.set()
        try:
            if self._child is None or self._child.is_closed:
                self._child = Child(own_program(__name__))
                self._child.ask(self._make)
            result, error = await self._child.wait_for(self._child.ask(work))
        except Ended as ended:
            raise _lost(f"{ended} The machine may be out of memory.") from None
        if error:
            raise error
        return cast(Result, result)

    def _here(self, work: Work[Held, Result], stop: threading.Event) -> tuple[Result] | None:
        try:
            return (work(self._held, stop),)
        except _TooHeavy:
            return None

    def close(self) -> None:
        if self._child:
            self._child.close()


class ParsingWorker(Worker[Any]):
    """Runs one function at a time, since parsed JSON takes many times its size in memory."""

    def __init__(self) -> None:
        super().__init__(threading.Lock)

    async def call(self, function: Callable[[], Result], size: int) -> Result:
        """`size` is the number of bytes that the function parses."""
        return await self.run(partial(_in_turn, function, size))


def _in_turn(function: Callable[[], Result], size: int, lock: threading.Lock, stop: threading.Event) -> Result:
    expect_work(size)
    with lock:
        if stop.is_set():
            raise _lost("The call was cancelled.")
        return function()


def _lost(detail: str) -> Refused:
    return Refused("The file could not be read just now.", detail)


def main() -> None:
    """The child's side: runs each piece of work in a thread, until the parent closes the pipe."""
    global _is_child
    _is_child = True
    if hasattr(os, "nice"):
        os.nice(10)  # on a shared core, the chats come first
    logging.disable()  # the parsers' warnings quote the file
    gc.set_threshold(50_000, 20)  # by default, a large table is scanned again and again as it loads
    pipes, threads = Pipes(), ThreadPoolExecutor(_THREADS)
    stops: dict[int, threading.Event] = {}

    def answer(number: int, work: Work[Any, Any]) -> None:
        try:
            pipes.answer(number, (None if stops[number].is_set() else work(held, stops[number]), None))
        except Refused as error:  # a subclass may not be picklable
            pipes.answer(number, (None, Refused(error.message, error.detail)))
        except Exception as error:
            pipes.answer(number, (None, _lost("".join(traceback.format_exception(error, limit=-1)))))
        del stops[number]

    try:
        for number, request in pipes.requests():
            if number == 0:
                held = request()
            elif request:
                stops[number] = threading.Event()
                threads.submit(answer, number, request)
            elif stop := stops.get(number):
                stop.set()
    except Exception:
        traceback.print_exc()
    os._exit(0)  # without waiting for the threads
