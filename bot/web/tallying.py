"""Counts new turns, calls and requests into the tallies, each exactly once, whichever replica does it."""

import asyncio
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from bot.runtime.services import Services
from bot.web.figures import BOUNDS, Measure
from storage import tallies
from storage.database import Row, StorageError
from storage.tallies import EVER, Key, Source

TALLY_SECONDS = 5
NO_SUCH_TOOL = "(no such tool)"  # the model can make up any number of names, and put a user's words in them
_BATCH = 2000
_BATCH_FOR_A_PAGE = 200
_LONGEST_TRANSACTION_SECONDS = 70

Amounts = Iterator[tuple[Key, int]]


class Tallier:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._final_to = dict.fromkeys(Source, 0)  # up to this id, a row that is missing will never come
        self._awaited: dict[Source, tuple[int, float]] = {}  # the next value of _final_to, and from when it holds

    async def catch_up(self) -> None:
        while await self._count_some(_BATCH):
            await asyncio.sleep(0.005)  # lets the chats use the database

    async def top_up(self) -> bool:
        """Counts one small batch while a page or a scrape waits. Returns whether more is left."""
        if self._services.lease.is_fresh:
            with suppress(StorageError):
                return await self._count_some(_BATCH_FOR_A_PAGE)
        return False

    async def _count_some(self, limit: int) -> bool:
        return limit in [await self._count(source, limit) for source in Source]

    async def _count(self, source: Source, limit: int) -> int:
        database = self._services.database
        if source in self._awaited and time.monotonic() >= self._awaited[source][1]:
            self._final_to[source], _ = self._awaited.pop(source)
        final_to, seen = self._final_to[source], await tallies.counted_to(database, source)
        rows = await tallies.rows_after(database, source, seen, limit)
        if database.is_shared and (gap := _first_gap(rows, seen, final_to)) is not None:
            # On PostgreSQL ids commit out of order. A missing one is awaited for as long as a transaction can last.
            newest = await tallies.last_id(database, source)
            self._awaited.setdefault(source, (newest, time.monotonic() + _LONGEST_TRANSACTION_SECONDS))
            rows = rows[:gap]
        if not rows:
            return 0
        days = self._by_day(rows, _AMOUNTS[source])
        async with database.transaction() as tx:
            if await tallies.advance(tx, source, seen, rows[-1]["id"]):
                for day, amounts in days.items():
                    await tallies.add(tx, day, amounts)
                if source is Source.TURNS:
                    await tallies.note_last_turns(tx, seen, rows[-1]["id"])
        return len(rows)

    def _by_day(self, rows: Sequence[Row], amounts_of: Callable[[Row], Amounts]) -> dict[str, Counter[Key]]:
        zone = self._services.config.zone
        days: defaultdict[str, Counter[Key]] = defaultdict(Counter)
        for row in rows:
            day = days[datetime.fromtimestamp(row["at"], zone).date().isoformat()]
            for key, amount in amounts_of(row):
                day[key] += amount
        return days | {EVER: sum(days.values(), Counter())}


def _first_gap(rows: Sequence[Row], previous: int, final_to: int) -> int | None:
    for index, row in enumerate(rows):
        if row["id"] - 1 > max(previous, final_to):
            return index
        previous = row["id"]
    return None


def _of_turn(_row: Row) -> Amounts:
    yield Key(Measure.TURNS), 1


def _of_call(row: Row) -> Amounts:
    effect, outcome = row["effect"], row["outcome"]
    is_refused_tap = outcome == "refused" and row["confirmation_id"]
    if effect == "admin" or is_refused_tap:
        return
    tool = row["tool"] if effect else NO_SUCH_TOOL
    yield Key(Measure.CALLS, tool, outcome), 1
    if outcome not in ("refused", "settled") and row["milliseconds"] is not None:
        yield from _timed(Measure.TOOL_TIME, tool, row["milliseconds"])


def _of_request(row: Row) -> Amounts:
    model = row["model"]
    yield Key(Measure.REQUESTS, model, "error" if row["failed"] else "ok"), 1
    yield from _timed(Measure.MODEL_TIME, model, row["milliseconds"])
    for kind in ("input", "cached", "output"):
        yield Key(Measure.TOKENS, model, kind), row[f"{kind}_tokens"]


def _timed(measure: Measure, subject: str, milliseconds: int) -> Amounts:
    yield Key(measure, subject, str(BOUNDS[bisect_left(BOUNDS, milliseconds)])), 1
    yield Key(measure, subject, "sum"), max(milliseconds, 0)


_AMOUNTS = {Source.TURNS: _of_turn, Source.AUDIT: _of_call, Source.REQUESTS: _of_request}
