"""Users' watches. A poll takes a watch by moving its due time, and may settle it only while that time stands."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from storage.database import Queries, Row, Transaction
from storage.json_text import dump, load_record

_COLUMNS = "id, user_id, tool, target, seen, changes, failures, due_at, expires_at, audiences"


@dataclass(frozen=True, slots=True)
class Target:
    arguments: dict[str, Any]
    field: str = ""  # a dotted path; empty for the whole result
    equals: str | None = None
    above: int | float | Decimal | None = None  # as plain floats, they would lose digits when loaded
    below: int | float | Decimal | None = None

    @property
    def has_condition(self) -> bool:
        return (self.equals, self.above, self.below) != (None, None, None)


@dataclass(frozen=True, slots=True)
class Watch:
    id: int
    user_id: int
    tool: str
    target: Target
    seen: str
    changes: int
    failures: int
    due_at: float
    expires_at: float
    audiences: str | None  # JSON: who may see the last value


def _watch(row: Row) -> Watch:
    return Watch(row[0], row[1], row[2], load_record(Target, row[3]), *row[4:])


async def add(
    tx: Transaction,
    user_id: int,
    tool: str,
    target: Target,
    seen: str,
    due_at: float,
    expires_at: float,
    audiences: str,
) -> Watch:
    row = await tx.one(
        "INSERT INTO watches (user_id, tool, target, seen, due_at, expires_at, audiences)"
        f" VALUES (:user_id, :tool, :target, :seen, :due_at, :expires_at, :audiences) RETURNING {_COLUMNS}",
        user_id=user_id,
        tool=tool,
        target=dump(target),
        seen=seen,
        due_at=due_at,
        expires_at=expires_at,
        audiences=audiences,
    )
    return _watch(row)


async def of_user(db: Queries, user_id: int) -> list[Watch]:
    rows = await db.all(f"SELECT {_COLUMNS} FROM watches WHERE user_id = :id ORDER BY id", id=user_id)
    return [_watch(row) for row in rows]


async def count_due_by_tool(db: Queries, now: float) -> dict[str, int]:
    rows = await db.all("SELECT tool, COUNT(*) FROM watches WHERE due_at <= :now GROUP BY tool", now=now)
    return {row[0]: row[1] for row in rows}


async def take_due(tx: Transaction, tool: str, now: float, until: float) -> Watch | None:
    """The one that has waited longest. Unless it is settled first, it is due again at `until`."""
    row = await tx.one(
        "UPDATE watches SET due_at = :until WHERE due_at <= :now AND id ="
        f" (SELECT id FROM watches WHERE tool = :tool AND due_at <= :now ORDER BY due_at LIMIT 1) RETURNING {_COLUMNS}",
        tool=tool,
        now=now,
        until=until,
    )
    return _watch(row) if row else None


async def settle(tx: Transaction, taken: Watch, after: Watch) -> bool:
    """False when it has been cancelled, or taken by another poll."""
    return bool(
        await tx.run(
            "UPDATE watches SET seen = :seen, changes = :changes, failures = :failures, due_at = :due_at,"
            " audiences = :audiences WHERE id = :id AND due_at = :was",
            id=taken.id,
            was=taken.due_at,
            seen=after.seen,
            changes=after.changes,
            failures=after.failures,
            due_at=after.due_at,
            audiences=after.audiences,
        )
    )


async def remove(tx: Transaction, user_id: int, watch_id: int) -> Watch | None:
    row = await tx.one(
        f"DELETE FROM watches WHERE id = :id AND user_id = :user_id RETURNING {_COLUMNS}", id=watch_id, user_id=user_id
    )
    return _watch(row) if row else None


async def erase(tx: Transaction, user_id: int) -> None:
    await tx.run("DELETE FROM watches WHERE user_id = :id", id=user_id)
