"""Notices that the clock was set back, so that nothing waits for it to catch up."""

import time

from bot.runtime.services import Services
from storage import clock

_LEAST_STEP_SECONDS = 1


def _offset() -> float:
    return time.time() - time.monotonic()


class ClockWatch:
    def __init__(self) -> None:
        self._offset = _offset()
        self._term: int | None = None

    async def look(self, services: Services) -> None:
        """A new leader checks too: the clock may have been set back while nobody led."""
        offset, lease = _offset(), services.lease
        was_set_back = self._offset - offset > _LEAST_STEP_SECONDS
        if lease.leads and (was_set_back or self._term != lease.term):
            async with services.database.transaction() as tx:
                if was_set_back:
                    await clock.shorten_waits(tx, self._offset - offset)
                await clock.restart_waits(tx, time.time(), services.config.settings.watches.interval_seconds)
            self._term = lease.term
        self._offset = offset
