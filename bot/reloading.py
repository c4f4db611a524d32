"""Saving the config, or .env, replaces the active config between steps.

A broken edit leaves the old one running, less any access that the edit withdraws.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from bot.bootstrap import activate, deactivate
from bot.config.load import Config, load_config
from bot.config.secrets import hide
from bot.config.withdrawals import with_withdrawals
from bot.features import console_login
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.config import ActiveConfig
from bot.runtime.services import Services
from storage import flags
from storage.flags import Flag
from tools import network
from tools.mistakes import ConfigError, Mistake

log = logging.getLogger(__name__)


class Reloader:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._loaded = self._seen = services.config.sources
        self._retiring: dict[asyncio.Task[None], ActiveConfig] = {}
        self._applied: ActiveConfig | None = None

    async def check(self) -> None:
        await self._end_lost_access()  # at the start, and again if the database was away
        config = self._services.config
        before, self._seen = self._seen, await asyncio.to_thread(config.sources_now)
        # The files must be the same at two checks in a row, since an editor may be half way through saving.
        if self._seen == before != self._loaded:
            self._loaded = self._seen
            try:
                await self._reload(config)
            except ConfigError as error:
                await self._report(config, error, withdrew=await self._withdraw())
            await self._end_lost_access()

    async def _end_lost_access(self) -> None:
        """Ends what the running config no longer allows, so that it stays ended if access comes back."""
        services, config = self._services, self._services.config
        if self._applied is config:
            return
        async with services.database.transaction() as tx:
            await console_login.end_sessions_of_former_admins(services, tx)
            if not (reason := config.settings.handoff_stopped):
                await flags.clear(tx, Flag.HANDOFF_STOPPED)
            elif await flags.put_if_clear(tx, Flag.HANDOFF_STOPPED):
                alert = phrase("⚠️ Users can no longer call for a person: {cause}")
                await alert_admins(services, tx, Flag.HANDOFF_STOPPED, 0, alert, cause=str(reason))
        for mistake in config.settings.stopped:
            log.warning("%s: %s", config.path.name, mistake)
        self._applied = config

    async def _withdraw(self) -> bool:
        old = self._services.config
        if config := await asyncio.to_thread(with_withdrawals, old):
            # It shares the old one's model and tools, so there is nothing to open or to retire.
            builtin_tools = self._services.features.tools(config)
            self._services.config = ActiveConfig.of(
                config, old.model, builtin_tools, simulate_writes=old.simulate_writes
            )
        return config is not None

    async def _reload(self, old: Config) -> None:
        new = await asyncio.to_thread(load_config, old.path, environment=old.given_environment, overrides=old.overrides)
        if needs_restart := list(_needs_restart(old, new)):
            raise ConfigError(*needs_restart)
        services = self._services
        config = await activate(replace(new, clock=old.clock), simulate_writes=services.config.simulate_writes)
        retired, services.config = services.config, config
        services.edit_mistakes = ""
        self._retiring[asyncio.create_task(self._retire(retired))] = retired
        log.info("reloaded %s", new.path.name)

    async def _retire(self, config: ActiveConfig) -> None:
        for _ in range(2):  # twice: a step may leave a slow write behind
            if self._services.background:
                await asyncio.wait(self._services.background)
        await deactivate(config)
        del self._retiring[asyncio.current_task()]  # type: ignore[arg-type]

    async def _report(self, config: Config, error: ConfigError, *, withdrew: bool) -> None:
        # They can quote a secret that only the edited config has.
        mistakes = hide("\n".join(f"{config.path.name}: {one}" for one in error.mistakes))
        self._services.edit_mistakes = mistakes
        log.error("the edited config was not loaded, and the old one keeps running:\n%s", mistakes)
        alert = phrase("⚠️ The edited config was not loaded. The old one keeps running.\n\n{mistakes}")
        if withdrew:
            alert = phrase(
                "⚠️ The edited config was not loaded. The old one keeps running, but the access that the edit takes"
                " away has ended.\n\n{mistakes}"
            )
        async with self._services.database.transaction() as tx:
            # One alert for each edit, however many replicas see it.
            await alert_admins(self._services, tx, f"config {self._loaded}", 10, alert, mistakes=mistakes)

    async def close(self) -> None:
        for task, config in list(self._retiring.items()):
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
            await deactivate(config)
        await deactivate(self._services.config)


def _needs_restart(old: Config, new: Config) -> Iterator[Mistake]:
    fix = "has changed, which takes a restart."
    if old.database != new.database:
        yield Mistake("bot.database", fix)
    for table in ("webhook", "event_server", "console", "monitoring"):
        if getattr(old.settings, table) != getattr(new.settings, table):
            yield Mistake(table, fix)
    for name in ("TELEGRAM_BOT_TOKEN", "TELEGRAM_API_URL", "TELEGRAM_API_DIR", *network.VARIABLES):
        if old.environment.get(name) != new.environment.get(name):
            yield Mistake(name, fix)
