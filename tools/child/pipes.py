"""The child's end of the pipes of `tools.processes.Child`."""

import os
import pickle
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

PROTOCOL = 5  # the two ends may be different versions of Python


class Pipes:
    """Takes over standard input and output, so that neither print() nor a subprocess can disturb them."""

    def __init__(self) -> None:
        self._requests, self._answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._writing = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        if hasattr(os, "register_at_fork"):  # a fork that kept the pipe open would hide this process's end
            os.register_at_fork(after_in_child=self._answers.raw.close)

    def requests(self) -> Iterator[tuple[int, Any]]:
        """Numbered, until the parent closes the pipe. None means that it has stopped waiting for that number."""
        with suppress(EOFError):
            while True:
                yield pickle.load(self._requests)

    def answer(self, number: int, answer: Any) -> None:
        message = pickle.dumps((number, answer), PROTOCOL)
        with self._writing, suppress(OSError):
            self._answers.write(message)
            self._answers.flush()
