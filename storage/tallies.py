"""Running totals of turns, calls and requests, and how far each table has been counted."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from storage.database import Queries, Row, Transaction

EVER = "ever"


class Source(StrEnum):
    TURNS = "turns"
    AUDIT = "audit"
    REQUESTS = "requests"


class Key(NamedTuple):
    measure: str
    subject: str = ""
    label: str = ""


_OF_SAME_WRITE = (
    "SELECT 1 FROM audit other WHERE other.turn_id = audit.turn_id AND other.confirmation_id = audit.confirmation_id"
)
# A write that was unknown gets a second ending, which must not count as a second run. One that failed with no time
# taken, by itself or by any of its steps, was stopped before it ran.
_OUTCOME = (
    "CASE WHEN outcome NOT IN ('done', 'failed', 'partly done') THEN outcome"
    f" WHEN EXISTS ({_OF_SAME_WRITE} AND other.tool = audit.tool AND other.outcome = 'unknown') THEN 'settled'"
    " WHEN outcome = 'failed' AND milliseconds IS NULL"
    f" AND NOT EXISTS ({_OF_SAME_WRITE} AND other.milliseconds IS NOT NULL) THEN 'not run'"
    " ELSE outcome END"
)
_COLUMNS = {
    Source.TURNS: "conversation_id",
    Source.AUDIT: f"tool, effect, {_OUTCOME} AS outcome, milliseconds, confirmation_id",
    Source.REQUESTS: "model, error <> '' AS failed, milliseconds, input_tokens, cached_tokens, output_tokens",
}


async def counted_to(db: Queries, source: Source) -> int:
    rows = await db.all("SELECT last_id FROM tallied WHERE source = :source", source=source.value)
    return int(rows[0][0]) if rows else 0


async def last_id(db: Queries, source: Source) -> int:
    return int((await db.all(f"SELECT MAX(id) FROM {source}"))[0][0] or 0)


async def rows_after(db: Queries, source: Source, after: int, limit: int) -> Sequence[Row]:
    return await db.all(
        f"SELECT id, at, {_COLUMNS[source]} FROM {source} WHERE id > :after ORDER BY id LIMIT :limit",
        after=after,
        limit=limit,
    )


async def advance(tx: Transaction, source: Source, seen: int, last: int) -> bool:
    """False when someone else has counted these rows first."""
    return bool(
        await tx.run(
            "INSERT INTO tallied (source, last_id) VALUES (:source, :last)"
            " ON CONFLICT (source) DO UPDATE SET last_id = :last WHERE tallied.last_id = :seen",
            source=source.value,
            seen=seen,
            last=last,
        )
    )


async def add(tx: Transaction, day: str, amounts: Mapping[Key, int]) -> None:
    for key, amount in amounts.items():
        await tx.run(
            "INSERT INTO tallies (day, measure, subject, label, total)"
            " VALUES (:day, :measure, :subject, :label, :amount)"
            " ON CONFLICT (day, measure, subject, label) DO UPDATE SET total = tallies.total + :amount",
            day=day,
            amount=amount,
            **key._asdict(),
        )


async def note_last_turns(tx: Transaction, after: int, last: int) -> None:
    await tx.run(
        "INSERT INTO last_turns (conversation_id, turn_id)"
        " SELECT conversation_id, id FROM turns WHERE id > :after AND id <= :last AND NOT EXISTS"
        " (SELECT 1 FROM turns later WHERE later.conversation_id = turns.conversation_id"
        " AND later.id > turns.id AND later.id <= :last)"
        " ON CONFLICT (conversation_id) DO UPDATE SET turn_id = excluded.turn_id",
        after=after,
        last=last,
    )


async def totals(db: Queries, first_day: str = EVER, last_day: str = EVER) -> dict[Key, int]:
    rows = await db.all(
        "SELECT measure, subject, label, SUM(total) FROM tallies WHERE day >= :first AND day <= :last"
        " GROUP BY measure, subject, label",
        first=first_day,
        last=last_day,
    )
    return {Key(row[0], row[1], row[2]): int(row[3]) for row in rows}


async def by_day(db: Queries, measure: str, first_day: str, last_day: str) -> dict[str, dict[Key, int]]:
    rows = await db.all(
        "SELECT day, subject, label, total FROM tallies WHERE day >= :first AND day <= :last AND measure = :measure",
        measure=measure,
        first=first_day,
        last=last_day,
    )
    days: dict[str, dict[Key, int]] = {}
    for day, subject, label, total in rows:
        days.setdefault(day, {})[Key(measure, subject, label)] = total
    return days
