"""Opens the configured ports. Their libraries load only then, so a bot that listens nowhere pays nothing."""

from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from bot.config.web import Listener, WebhookSettings
from bot.runtime.jobs import Jobs
from bot.runtime.services import Services
from bot.telegram.intake import Intake
from bot.telegram.receiver import Receiver
from bot.web.health import SHARE_SECONDS, Health
from bot.web.tallying import TALLY_SECONDS, Tallier

if TYPE_CHECKING:
    from aiohttp import web


class Ports:
    def __init__(self, services: Services, receiver: Receiver) -> None:
        self._services = services
        self._intakes = AsyncExitStack()  # the webhook, events and the console, which bring work
        self._monitoring = AsyncExitStack()
        self._settings = services.config.settings
        self._health = Health(services, receiver)
        self._tallier = Tallier(services)

    def add_jobs(self, jobs: Jobs) -> None:
        if self._settings.console or self._settings.monitoring:
            jobs.every(TALLY_SECONDS, self._tally)
            if self._services.database.is_shared:
                jobs.every(SHARE_SECONDS, self._health.share)

    async def _tally(self) -> None:
        if self._services.lease.leads:
            await self._tallier.catch_up()

    async def open_monitoring(self) -> None:
        if settings := self._settings.monitoring:
            from bot.web.monitoring import application

            await self._open("monitoring", settings, application(self._services, settings, self._health, self._tallier))

    async def open_console(self) -> None:
        if settings := self._settings.console:
            from bot.web.console.site import application

            await self._open("console", settings, application(self._services, settings, self._health, self._tallier))

    async def open_events(self) -> None:
        if settings := self._settings.event_server:
            from bot.web.event_server import application

            await self._open("event_server", settings, application(self._services))

    async def open_webhook(self, settings: WebhookSettings, intake: Intake, secret: str) -> None:
        from bot.web.webhook import application

        await self._open("webhook", settings, application(intake, settings.path, secret))

    async def _open(self, table: str, settings: Listener, application: "web.Application") -> None:
        from bot.web.listening import listening

        stack = self._monitoring if settings is self._settings.monitoring else self._intakes
        await stack.enter_async_context(listening(table, settings, application))

    async def close_intakes(self) -> None:
        await self._intakes.aclose()

    async def close(self) -> None:
        await self.close_intakes()
        await self._monitoring.aclose()
