"""The way in for an event, and the job that sends whatever had to wait."""

import asyncio
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bot.config.messages import MessageSettings
from bot.confirmations.recheck import is_paused
from bot.features.outreach import telling
from bot.features.outreach.telling import Told
from bot.gate.gate import Gate
from bot.gate.reach import SWEEP_SECONDS, Search
from bot.locales.words import phrase
from bot.runtime import letters
from bot.runtime.alerts import alert_admins
from bot.runtime.config import ActiveConfig, Person
from bot.runtime.letters import Letter
from bot.runtime.services import Services
from storage import flags, notices, outreach, users
from storage.database import Transaction
from storage.flags import Flag
from storage.outreach import Outcome, Queued
from storage.users import User

log = logging.getLogger(__name__)

BATCH = 25  # letters in one transaction
PAUSE_SECONDS = 0.02  # between looks at a full outbox
_MOST_UNSENT, _UNSENT_SECONDS = 150, 2
_LONGEST_SEARCH_SECONDS, _LONGEST_PAUSE_SECONDS = 86_400, 600


@dataclass(frozen=True, slots=True)
class Added:
    is_new: bool  # False for a key that was taken before, and when `when` does not hold
    outcome: Outcome | None  # so far: SENT is in the outbox. None when `when` does not hold


async def add(
    services: Services, tx: Transaction, kind: str, settings: MessageSettings, facts: Mapping[str, Any], key: str
) -> Added:
    """Commits with `tx`, and needs no connection to Telegram or the shop. It raises nothing for a bad value.

    `kind` is the table's name, such as "events.shipped". It checks `when` and `once_per` itself; `key` counts only
    where there is no `once_per`.
    """
    if not (letter := letters.write(kind, settings, facts, key)):
        return Added(False, None)
    name = letters.stored_name(letter.to) if letter.to else ""
    if name and not letter.lacks and await _must_queue(services, tx, letter, name):
        before = await outreach.lock(tx, letter.id, tx.now() + letter.remembered_seconds)
        if not before:
            await outreach.settle(tx, letter.id, Outcome.WAITING)
        told = Told(Outcome.SENT if before == Outcome.SENT else Outcome.WAITING, not before)
    else:
        (told,) = await telling.tell(services, tx, [letter], has_searched=False)
    if told.outcome is Outcome.WAITING:
        await outreach.enqueue(tx, letter.id, name, letter.body, told.quiet_until or tx.now(), is_bulk=False)
    return Added(told.is_new, told.outcome)


async def _must_queue(services: Services, tx: Transaction, letter: Letter, name: str) -> bool:
    """True if earlier events wait for this recipient, or if someone who was never looked up may share the account."""
    if await outreach.hurry(tx, name):
        return True
    lookup = services.config.settings.identity.account
    return bool(lookup and letter.settings.to.account and await users.to_look_up(tx, lookup.by, "new", 0, 1))


def own_gate(config: ActiveConfig) -> Gate:
    """For reads that the program makes on its own. They run with every role, as the operator's do."""
    return Gate(config, Person(User(0), config.role_names), private=True)


async def room(services: Services, *kind_prefixes: str) -> int:
    """How many more of these kinds may go into the outbox, which holds two seconds' worth so that none grows old."""
    rate = services.config.limits.sends_per_second
    most = min(max(int(rate * _UNSENT_SECONDS), 2), _MOST_UNSENT) if rate else _MOST_UNSENT
    free = most - sum([await outreach.unsent(services.database, prefix) for prefix in kind_prefixes])
    return min(free, BATCH) if free >= min(BATCH, most // 2) else 0


async def send_due(services: Services) -> None:
    database, config = services.database, services.config
    await _follow_quiet_hours(services)
    while services.lease.leads and services.config is config:
        if not (batch := await outreach.due(database, BATCH, is_bulk=False)):
            if not await outreach.due(database, 1, is_bulk=True) or await is_paused(database):
                return
            batch = await outreach.due(database, await room(services, "tools."), is_bulk=True)
        if batch:
            await _send(services, batch)
        else:
            await asyncio.sleep(PAUSE_SECONDS)


async def _follow_quiet_hours(services: Services) -> None:
    """When the operator changes them, whatever waits is timed anew."""
    bot = services.config.settings.bot
    setting = f"{bot.quiet_hours.source} {bot.timezone}" if bot.quiet_hours else ""
    timed_by = await flags.get(services.database, Flag.QUIET_HOURS)
    if setting != (timed_by.note if timed_by else ""):
        async with services.database.transaction() as tx:
            await flags.put(tx, Flag.QUIET_HOURS, setting)
            await outreach.hurry_all(tx)
            await notices.resume_waiting(tx)


async def _send(services: Services, batch: Sequence[Queued]) -> None:
    waiting = {one.log_id: (one, letter) for one in batch if (letter := await _read(services, one))}
    search = Search(own_gate(services.config), services.database)
    await search.for_recipients({letter.to for _, letter in waiting.values() if letter.to})
    async with services.database.transaction() as tx:
        # Someone may have sent /forget meanwhile.
        left = [pair for log_id, pair in waiting.items() if await outreach.is_queued(tx, log_id)]
        told = await telling.tell(services, tx, [letter for _, letter in left], has_searched=not search.has_more)
        for (queued, letter), one in zip(left, told, strict=True):
            if due_at := await _next_try(services, tx, queued, letter, one, search):
                await outreach.postpone(tx, letter.id, due_at)
                continue
            await outreach.dequeue(tx, letter.id)
            if one.outcome is Outcome.WAITING:
                await outreach.count(tx, services.config.today(), Counter([(letter.kind, Outcome.UNKNOWN)]))
        await alert_if_failed(services, tx, search)


async def _read(services: Services, queued: Queued) -> Letter | None:
    try:
        return Letter.of(queued)
    except ValueError:  # left in the queue, it would hold up all the others
        log.exception("a waiting message of %s cannot be read", queued.body.kind)
        async with services.database.transaction() as tx:
            await outreach.dequeue(tx, queued.log_id)
            await outreach.count(tx, services.config.today(), Counter([(queued.body.kind, Outcome.INCOMPLETE)]))
        return None


async def _next_try(
    services: Services, tx: Transaction, queued: Queued, letter: Letter, told: Told, search: Search
) -> float | None:
    now, lookup = tx.now(), services.config.settings.identity.account
    age, is_unknown = now - queued.at, told.outcome is Outcome.UNKNOWN and letter.settings.to.account
    if told.quiet_until:
        return told.quiet_until
    if not (lookup and (told.outcome is Outcome.WAITING or is_unknown)) or age > _LONGEST_SEARCH_SECONDS:
        return None
    if search.has_more:
        return now
    if told.outcome is Outcome.WAITING:
        return now + min(max(age, 2), _LONGEST_PAUSE_SECONDS)
    # The account may be younger than its owner's last lookup, or that lookup may have failed.
    before = now + 1 if age < SWEEP_SECONDS else 1
    if letter.only is None and await users.to_look_up(tx, lookup.by, "without", before, 1):
        return now + min(max(age, SWEEP_SECONDS + 1), _LONGEST_PAUSE_SECONDS)
    return None


async def alert_if_failed(services: Services, tx: Transaction, search: Search) -> None:
    if search.problem:
        alert = phrase("⚠️ Messages are waiting, because accounts cannot be looked up: {cause}")
        await alert_admins(services, tx, "account lookups", 3600, alert, cause=search.problem)


async def purge(services: Services) -> None:
    while True:
        async with services.database.transaction() as tx:
            if not await outreach.purge(tx):
                return
