"""Whether the bot can hear and commit. Every replica gives the same verdict on hearing, which only the leader does."""

import asyncio

from bot.conversation.visit import Services
from bot.telegram.hearing import Hearing
from storage import browsing, marks
from storage.database import StorageError

SHARE_SECONDS = 1
_DEAF = "leader is deaf"  # a mark, with the cause
_DEAF_LASTS_SECONDS = 4
_DATABASE_SECONDS = 2


class Health:
    def __init__(self, services: Services, hearing: Hearing) -> None:
        self._services = services
        self._hearing = hearing

    async def problem(self) -> str | None:
        problem = await self._find()
        return problem and self._services.setup.config.secrets.hide(problem)

    async def _find(self) -> str | None:
        database, lease = self._services.database, self._services.lease
        if self._hearing.has_started and not lease.is_fresh:
            return "the database has taken no commit for five seconds; the log has the cause"
        if self._hearing.problem or lease.leads:
            return self._hearing.problem
        try:
            async with asyncio.timeout(_DATABASE_SECONDS):
                if not await browsing.has_leader(database):
                    return "no replica leads, so nothing is polled or sent"
                return await marks.read(database, _DEAF)
        except (StorageError, TimeoutError) as error:
            return f"the database does not answer ({str(error) or 'timed out'})"

    async def share(self) -> None:
        """The leader's job. While all is well it writes nothing, and the mark runs out."""
        if self._services.lease.leads and (problem := await self.problem()):
            async with self._services.database.transaction() as tx:
                await marks.take(tx, _DEAF)
                await marks.place(tx, _DEAF, _DEAF_LASTS_SECONDS, problem)
