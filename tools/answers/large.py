"""A large answer is read later, by the gate and away from the event loop."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tools.contract import Partial, WithFiles

SMALL_BYTES = 10_000
_ENOUGH = 200_000  # beyond this, the size changes nothing
_BYTES_AN_ITEM = 8


@dataclass(frozen=True, slots=True)
class Unread:
    """`read` gives what the action would have returned, or raises its ToolError. It must be picklable."""

    read: Callable[[], Any]
    size: int


def now_or_later(read: Callable[[], Any], size: int) -> Any:
    return read() if size <= SMALL_BYTES else Unread(read, size)


def size_of(returned: Any) -> int:
    """Roughly, in bytes of JSON. Counting stops once it is clearly large."""
    size, waiting = 0, [returned]
    while waiting and size < _ENOUGH:
        value = waiting.pop()
        if isinstance(value, str):
            size += len(value)
        elif isinstance(value, dict | list):
            size += _BYTES_AN_ITEM * len(value)
            waiting += islice(value.values() if isinstance(value, dict) else value, _ENOUGH // _BYTES_AN_ITEM)
        elif isinstance(value, Unread):
            size += value.size
        elif isinstance(value, Partial | WithFiles):
            waiting.append(value.value)
    return size
