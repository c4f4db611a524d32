"""A large answer is read later, by the gate and away from the event loop."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tools.contract import Partial, WithFiles

SMALL_BYTES = 10_000
LARGE_BYTES = 200_000
_BYTES_AN_ITEM = 8


@dataclass(frozen=True, slots=True)
class Unread:
    """`read` gives what the action would have returned, or raises its ToolError. It must be picklable."""

    read: Callable[[], Any]
    size: int


def now_or_later(read: Callable[[], Any], size: int) -> Any:
    return read() if size <= SMALL_BYTES else Unread(read, size)


def size_of(returned: Any) -> int:
    """Roughly, in bytes of JSON. Counting stops at LARGE_BYTES."""
    size, waiting = 0, [returned]
    while waiting and size < LARGE_BYTES:
        value = waiting.pop()
        if isinstance(value, str):
            size += len(value)
        elif isinstance(value, dict | list):
            size += _BYTES_AN_ITEM * len(value)
            waiting += islice(value.values() if isinstance(value, dict) else value, LARGE_BYTES // _BYTES_AN_ITEM)
        elif isinstance(value, Unread):
            size += value.size
        elif isinstance(value, Partial | WithFiles):
            waiting.append(value.value)
    return size
