"""The bot's one clock. It comes with the config, so a test can set it. Durations use `time.monotonic` instead."""

import time
from collections.abc import Callable

Clock = Callable[[], float]  # seconds since the epoch
NEVER = 1e12  # a time that does not come


def system_clock() -> float:
    return time.time()  # noqa: TID251
