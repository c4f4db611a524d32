"""Whether the bot can receive updates and commit. Only the leader receives, so it shares its problems."""

import asyncio

from bot.config.secrets import hide
from bot.runtime.services import Services
from bot.telegram.receiver import Receiver
from storage import browsing, flags, requests
from storage.database import StorageError
from storage.flags import Flag

SHARE_SECONDS = 1
_PROBLEM_LASTS_SECONDS = 4
_DATABASE_SECONDS = 2
_REQUESTS_LOOKED_AT = 100


class Health:
    def __init__(self, services: Services, receiver: Receiver) -> None:
        self._services = services
        self._receiver = receiver

    async def problem(self) -> str | None:
        problem = await self._find()
        return problem and hide(problem)

    async def model_problem(self) -> str | None:
        """Apart from `problem`, on which a supervisor restarts the bot: that would not mend the model."""
        errors = await requests.latest_errors(self._services.database, _REQUESTS_LOOKED_AT)
        which = f"last {len(errors)} requests" if len(errors) > 1 else "last request"
        return f"the model failed its {which}: {errors[0]}" if errors else None

    async def _find(self) -> str | None:
        database, lease = self._services.database, self._services.lease
        if self._receiver.has_started and not lease.is_fresh:
            return "the database has taken no commit for five seconds; the log has the cause"
        if self._receiver.problem or lease.leads:
            return self._receiver.problem
        try:
            async with asyncio.timeout(_DATABASE_SECONDS):
                if not await browsing.has_leader(database):
                    return "no replica leads, so nothing is polled or sent"
                shared = await flags.get(database, Flag.NOT_RECEIVING)
                return shared.note if shared and abs(database.now() - shared.at) < _PROBLEM_LASTS_SECONDS else None
        except (StorageError, TimeoutError) as error:
            return f"the database does not answer ({str(error) or 'timed out'})"

    async def share(self) -> None:
        """Stores the leader's problem for the other replicas. Nothing clears it: they ignore one that is too old."""
        if self._services.lease.leads and (problem := await self.problem()):
            async with self._services.database.transaction() as tx:
                await flags.put(tx, Flag.NOT_RECEIVING, problem)
