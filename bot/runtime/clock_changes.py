"""Notices that the clock was set back, so that nothing waits for it to catch up."""

import time

from bot.runtime.services import Services
from storage import deadlines

_LEAST_STEP_SECONDS = 1


def _offset(services: Services) -> float:
    return services.now() - time.monotonic()


class ClockWatch:
    def __init__(self, services: Services) -> None:
        self._services, self._offset = services, _offset(services)
        self._term: int | None = None

    async def look(self) -> None:
        """A new leader checks too: the clock may have been set back while nobody led."""
        services = self._services
        offset, lease = _offset(services), services.lease
        was_set_back = self._offset - offset > _LEAST_STEP_SECONDS
        if lease.leads and (was_set_back or self._term != lease.term):
            async with services.database.transaction() as tx:
                if was_set_back:
                    await deadlines.shorten_waits(tx, self._offset - offset)
                await deadlines.restart_waits(tx, tx.now(), services.config.settings.watches.interval_seconds)
            self._term = lease.term
        self._offset = offset
