"""A limit on the processor time of one check, so that no input holds the event loop."""

from time import perf_counter, thread_time

from tools.errors import Refused

LOOP_SECONDS = 0.07  # for work that runs on the event loop
LONGEST_STEP_SECONDS = 0.02


class TooCostly(Refused):
    """The check ran out of time. A false result would not do, since `not` could turn it into a pass."""

    def __init__(self) -> None:
        super().__init__("The values took too long to check. Correct them, or send fewer or shorter ones.")


class Budget:
    """Counts this thread's processor time, so a busy machine refuses nothing."""

    def __init__(self, seconds: float = LOOP_SECONDS) -> None:
        self._left = seconds
        self._used = thread_time()
        self._next_reading = 0.0

    def check(self) -> None:
        """Call it before each small step."""
        if (now := perf_counter()) < self._next_reading:
            return
        used = thread_time()
        # One long step is a garbage collection, which is not the input's fault.
        self._left -= min(used - self._used, LONGEST_STEP_SECONDS)
        if self._left < 0:
            raise TooCostly
        self._used, self._next_reading = used, now + 0.001
