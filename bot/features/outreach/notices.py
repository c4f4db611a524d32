"""Fires each notice at its time, and sends its rows.

No row is stored. After a kill, quiet hours, a failure, or a minute of sending, the rows are read again, and the log
says which have been told. So what goes out is always what the shop says now.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any
from zoneinfo import ZoneInfo

from bot.config.cron import next_firing
from bot.features.outreach import queue, telling
from bot.gate.gate import Gate
from bot.gate.reach import Search
from bot.gate.rows import every_row
from bot.locales.words import phrase
from bot.runtime import letters
from bot.runtime.alerts import alert_admins
from bot.runtime.config import ActiveConfig
from bot.runtime.letters import Letter
from bot.runtime.services import Services
from storage import audit, notices, outreach
from storage.database import Database, StorageError
from storage.notices import Plan
from storage.outreach import Outcome
from tools.errors import ToolError

log = logging.getLogger(__name__)

FRESH_SECONDS = 60
_ROWS_AT_ONCE = 100
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 5, 900
_TRIES_OF_LOOKUPS = 10
_FAILED = phrase("⚠️ The notice {name} could not read its rows, and will be tried again: {cause}")


async def fire_due(services: Services) -> None:
    database, settings, now = services.database, services.config.settings, services.now()
    # Before the plans are read, or a run that ends in between would be started again.
    running = {task.get_name() for task in services.background} if settings.notices else set()
    plans = await notices.plans(database)
    for name in plans.keys() - settings.notices.keys():
        async with database.transaction() as tx:
            await notices.remove(tx, name)
    for name, notice in settings.notices.items():
        if f"notices.{name}" in running:
            continue
        zone = ZoneInfo(notice.timezone or settings.bot.timezone)
        plan, timing = plans.get(name), f"{notice.cron} {zone}"
        if not plan or plan.timing != timing or plan.due_at <= now:
            async with database.transaction() as tx:
                following = next_firing(notice.cron, zone, now)
                if plan and plan.timing == timing:
                    await notices.fire(tx, plan, following)
                else:
                    await notices.plan(tx, name, timing, following)
                plan = (await notices.plans(tx))[name]
        if plan.resume_at is not None and plan.resume_at <= now and services.config.settings is settings:
            services.spawn(_send_firing(services, services.config, plan)).set_name(f"notices.{name}")


@asynccontextmanager
async def letters_of(gate: Gate, database: Database, name: str, key: str) -> AsyncIterator[Iterator[list[Letter]]]:
    """The letters for the notice's rows as they are now, in batches. Raises a ToolError."""
    notice = gate.config.settings.notices[name]

    def written(rows: list[Any]) -> list[Letter]:
        each = (letters.write(f"notices.{name}", notice, {"item": row}, key, is_row=True) for row in rows)
        return [letter for letter in each if letter]

    try:
        async with every_row(gate, notice.rows, {}, notice.pages, _ROWS_AT_ONCE) as batches:
            await _record(gate, database)
            yield map(written, batches)
    except ToolError:
        await _record(gate, database)
        raise


async def _record(gate: Gate, database: Database) -> None:
    async with database.transaction() as tx:
        for entry in gate.entries[-1:]:  # one for all the pages
            await audit.record(tx, entry)
    gate.entries.clear()


async def untold(database: Database, batch: Sequence[Letter]) -> list[Letter]:
    """Includes told ones whose key is half way to expiry. `tell` renews that key, and does not send them again."""
    known, now = await outreach.outcomes(database, [letter.id for letter in batch]), database.now()

    def is_told(letter: Letter) -> bool:
        outcome, expires_at = known.get(letter.id, ("", 0))
        return outcome == Outcome.SENT and expires_at > now + letter.remembered_seconds / 2

    return [letter for letter in batch if not is_told(letter)]


async def _send_firing(services: Services, config: ActiveConfig, plan: Plan) -> None:
    """To its last row. If the next firing could cut a long one short, its last rows would never be reached."""
    try:
        while True:
            with suppress(_Stale):
                return await _Run(services, config, plan).run()
    except _Interrupted:
        pass
    except StorageError as error:
        log.warning("the notice %s waits for the database: %s", plan.name, error)


class _Stale(Exception):
    """The rows are too old to send."""


class _Interrupted(Exception):
    """By a reload or a new leader. The firing stays open, so `fire_due` goes on with it."""


class _Run:
    """One reading of a notice's rows."""

    def __init__(self, services: Services, config: ActiveConfig, plan: Plan) -> None:
        self._services, self._config, self._database = services, config, services.database
        self._plan, self._kind = plan, f"notices.{plan.name}"
        self._gate = queue.own_gate(self._config)
        self._search = Search(self._gate, self._database)
        self._began, self._stale_at = services.now(), float("inf")
        self._quiet_until: float | None = None
        self._in_doubt, self._term = 0, services.lease.term

    async def run(self) -> None:
        try:
            await self._send_all()
        except ToolError as error:
            await self._fail(f"{error.message} {error.detail}".strip())
        except (_Stale, _Interrupted, StorageError):
            raise
        except Exception as error:
            log.exception("the notice %s failed", self._plan.name)
            await self._fail(type(error).__name__)
        else:
            await self._finish()

    def _stop_if_interrupted(self) -> None:
        if self._services.config is not self._config or not self._services.lease.has_led_since(self._term):
            raise _Interrupted

    async def _send_all(self) -> None:
        self._stop_if_interrupted()
        async with letters_of(self._gate, self._database, self._plan.name, str(self._plan.fired_at)) as batches:
            for batch in batches:
                left = await untold(self._database, batch)
                await self._search.until_done({letter.to for letter in left if letter.to and not letter.lacks})
                while left:
                    room = await self._room()
                    await self._tell(left[:room])
                    left = left[room:]

    async def _room(self) -> int:
        services = self._services
        while True:
            room = await queue.room(services, f"{self._kind}:")
            self._stop_if_interrupted()
            if services.now() > self._stale_at:
                raise _Stale
            if room:
                return room
            self._start_ageing()
            await asyncio.sleep(queue.PAUSE_SECONDS)

    def _start_ageing(self) -> None:
        """A slow read is repeated less often, so that at least four fifths of the time goes into sending."""
        now = self._services.now()
        self._stale_at = min(self._stale_at, now + max(FRESH_SECONDS, 4 * (now - self._began)))

    async def _tell(self, batch: Sequence[Letter]) -> None:
        async with self._database.transaction() as tx:
            told = await telling.tell(self._services, tx, batch, has_searched=True)
        for one in told:
            if one.quiet_until:
                self._quiet_until = min(one.quiet_until, self._quiet_until or one.quiet_until)
            elif one.outcome is Outcome.WAITING:
                self._in_doubt += 1
            elif one.outcome is Outcome.SENT:
                self._start_ageing()

    @property
    def _next_try(self) -> float:
        pause: int = _FIRST_PAUSE_SECONDS * 2 ** min(self._plan.failures, 10)
        return self._services.now() + min(pause, _LONGEST_PAUSE_SECONDS)

    async def _finish(self) -> None:
        plan = self._plan
        async with self._database.transaction() as tx:
            self._stop_if_interrupted()
            await queue.alert_if_failed(self._services, tx, self._search)
            if (self._search.problem or self._in_doubt) and plan.failures < _TRIES_OF_LOOKUPS:
                await notices.rest(tx, plan, self._next_try, plan.failures + 1)
            else:
                await notices.rest(tx, plan, self._quiet_until)
                await outreach.count(tx, self._config.today(), Counter({(self._kind, Outcome.UNKNOWN): self._in_doubt}))

    async def _fail(self, cause: str) -> None:
        plan = self._plan
        log.warning("the notice %s could not read its rows: %s", plan.name, cause)
        async with self._database.transaction() as tx:
            await notices.rest(tx, plan, self._next_try, plan.failures + 1)
            await alert_admins(self._services, tx, self._kind, 3600, _FAILED, name=plan.name, cause=cause)
