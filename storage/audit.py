"""The record of every call, every refusal, and every act of an admin."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, fields

from storage.database import Queries, Row, Transaction


@dataclass(slots=True)
class Entry:
    user_id: int
    tool: str
    effect: str  # read, write, or admin
    outcome: str  # ok, refused, error, or the state that a confirmation has reached
    arguments: str = ""
    result: str = ""
    detail: str = ""  # for the operator only
    milliseconds: int | None = None
    turn_id: int | None = None
    confirmation_id: str | None = None
    confirmed_by: int | None = None
    approved_by: int | None = None
    at: float = 0  # when the call began; without it, when it is recorded


@dataclass(frozen=True)
class Filter:
    user_id: int | None = None
    turn_id: int | None = None
    tool: str | None = None
    effect: str | None = None
    outcome: str | None = None
    since: float | None = None
    until: float | None = None


_NAMES = [column.name for column in fields(Entry)]
COLUMNS = ("id", *_NAMES)  # of a row that `find` returns
_INSERT = f"INSERT INTO audit ({', '.join(_NAMES)}) VALUES (:{', :'.join(_NAMES)})"
_RANGES = {"since": "at >= :since", "until": "at < :until"}


async def record(tx: Transaction, entry: Entry) -> None:
    await tx.run(_INSERT, **{name: getattr(entry, name) for name in _NAMES} | {"at": entry.at or tx.now()})


async def find(db: Queries, wanted: Filter, *, after_id: int = 0, limit: int = 1000) -> Sequence[Row]:
    """Oldest first, a page at a time."""
    conditions, given = _conditions(wanted)
    return await db.all(
        f"SELECT id, {', '.join(_NAMES)} FROM audit WHERE id > :after_id AND {conditions} ORDER BY id LIMIT :limit",
        after_id=after_id,
        limit=limit,
        **given,
    )


async def pages(db: Queries, wanted: Filter, *, last: int | None = None) -> AsyncIterator[Sequence[Row]]:
    """Every match, or the `last` few, oldest first."""
    after_id = 0
    if last:
        conditions, given = _conditions(wanted)
        before = f"SELECT id FROM audit WHERE {conditions} ORDER BY id DESC LIMIT 1 OFFSET :last"
        after_id = next((row[0] for row in await db.all(before, last=last, **given)), 0)
    while page := await find(db, wanted, after_id=after_id):
        yield page
        after_id = page[-1][0]


def _conditions(wanted: Filter) -> tuple[str, dict[str, object]]:
    given = {name: value for name, value in vars(wanted).items() if value is not None}
    return " AND ".join(_RANGES.get(name, f"{name} = :{name}") for name in given) or "TRUE", given


async def older_than(db: Queries, *, writes: bool, before: float, limit: int) -> list[int]:
    kind = f"{'' if writes else 'NOT '}(effect = 'admin' OR confirmation_id IS NOT NULL)"
    found = f"SELECT id FROM audit WHERE {kind} AND at < :before ORDER BY id LIMIT :limit"
    return [row[0] for row in await db.all(found, before=before, limit=limit)]


async def remove(tx: Transaction, ids: list[int]) -> None:
    await tx.run(f"DELETE FROM audit WHERE id IN ({', '.join(str(int(one)) for one in ids)})")
