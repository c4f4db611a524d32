"""What the console and the monitoring port look up. Every statement is short, however large the tables are."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from storage.confirmation_records import MOVES
from storage.database import Queries, Row

NEWEST = 2**62
_SEARCH_SECONDS = 0.06
_STATEMENT_SECONDS = 0.01  # on SQLite, the bot's own reads wait behind a statement
_FIRST_STRIDE = 250
_OUT_OF_ORDER_SECONDS = 3600  # an audit row has the time at which its call began
_AUDIT_TEXT = "tool || ' ' || arguments || ' ' || result || ' ' || detail || ' ' || COALESCE(confirmation_id, '')"


@dataclass(frozen=True)
class Search:
    text: str = ""
    tool: str = ""
    outcome: str = ""
    user_id: int | None = None
    until: float | None = None


@dataclass(frozen=True)
class Found:
    rows: list[Row]  # newest first
    resume_before: int | None = None  # None once the oldest row has been looked at
    reached: float | None = None  # the time of that row


@dataclass(frozen=True)
class Backlog:
    inbox: int
    outbox: int
    replicas: int
    writes: dict[str, int]  # by state, of those that have not ended


def _contains(column: str, text: str) -> tuple[str, dict[str, str]]:
    """LOWER knows only ASCII on SQLite, so other scripts are tried in their usual spellings."""
    spellings = [text] if text.isascii() else {text, text.lower(), text.upper(), text.title(), text.capitalize()}
    escaped = (one.replace("!", "!!").replace("%", "!%").replace("_", "!_") for one in spellings)
    patterns = {f"like{index}": f"%{one}%" for index, one in enumerate(escaped)}
    return f"({' OR '.join(f'''LOWER({column}) LIKE LOWER(:{name}) ESCAPE '!' ''' for name in patterns)})", patterns


async def search_audit(db: Queries, search: Search, before: int, limit: int) -> Found:
    """Reads backwards for a bounded time. A search index would keep text that /forget has erased."""
    deadline = time.monotonic() + _SEARCH_SECONDS
    if search.until is not None:
        before = min(before, await _first_id_at(db, search.until + _OUT_OF_ORDER_SECONDS))
    scope = "id < :before" if search.user_id is None else "user_id = :user_id AND id < :before"
    wanted, values = _conditions(search)
    rows: list[Row] = []
    stride = _FIRST_STRIDE
    while True:
        started = time.monotonic()
        values |= {"before": before, "stride": stride, "limit": limit + 1 - len(rows)}
        edge = await db.all(f"SELECT id, at FROM audit WHERE {scope} ORDER BY id DESC LIMIT 1 OFFSET :stride", **values)
        before = edge[0]["id"] if edge else 0
        stretch = f"SELECT * FROM audit WHERE {scope} AND id >= :edge AND {wanted} ORDER BY id DESC LIMIT :limit"
        rows += await db.all(stretch, edge=before, **values)
        if len(rows) > limit:
            return Found(rows[:limit], rows[limit - 1]["id"], rows[limit - 1]["at"])
        if not edge:
            return Found(rows)
        if time.monotonic() > deadline:
            return Found(rows, before, edge[0]["at"])
        if time.monotonic() - started < _STATEMENT_SECONDS:
            stride *= 2


def _conditions(search: Search) -> tuple[str, dict[str, Any]]:
    conditions = [f"{name} = :{name}" for name in ("tool", "outcome") if getattr(search, name)]
    if search.until is not None:
        conditions.append("at < :until")
    contains, patterns = _contains(_AUDIT_TEXT, search.text)
    return " AND ".join([*conditions, contains if search.text else "TRUE"]), vars(search) | patterns


async def _first_id_at(db: Queries, at: float) -> int:
    """By bisection, which spares every audit row an entry in an index on time."""
    low, high = 0, int((await db.all("SELECT MAX(id) FROM audit"))[0][0] or 0) + 1
    while high - low > _FIRST_STRIDE:
        middle = (low + high) // 2
        rows = await db.all("SELECT at FROM audit WHERE id >= :id ORDER BY id LIMIT 1", id=middle)
        low, high = (middle, high) if rows and rows[0][0] < at else (low, middle)
    return high


async def names(db: Queries, user_ids: Collection[int]) -> dict[int, str]:
    listed = ", ".join(str(int(one)) for one in {0, *user_ids})
    return {row[0]: row[1] for row in await db.all(f"SELECT id, name FROM users WHERE id IN ({listed})")}


async def recent_conversations(db: Queries, who: str, before_turn: int, limit: int) -> Sequence[Row]:
    """Those that have a turn, by their last. `who` is a user's id, or part of a name."""
    contains, patterns = _contains("name", who)
    matches = f"AND c.user_id IN (SELECT id FROM users WHERE {contains} OR CAST(id AS TEXT) = :who)" if who else ""
    return await db.all(
        "SELECT c.id, c.user_id, c.chat_id, c.thread_id, l.turn_id, t.at FROM last_turns l"
        " JOIN conversations c ON c.id = l.conversation_id JOIN turns t ON t.id = l.turn_id"
        f" WHERE l.turn_id < :before {matches} ORDER BY l.turn_id DESC LIMIT :limit",
        who=who,
        before=before_turn,
        limit=limit,
        **patterns,
    )


async def conversation(db: Queries, conversation_id: int) -> Row | None:
    rows = await db.all("SELECT id, user_id, chat_id, thread_id FROM conversations WHERE id = :id", id=conversation_id)
    return rows[0] if rows else None


async def conversation_of_turn(db: Queries, turn_id: int) -> int | None:
    rows = await db.all("SELECT conversation_id FROM turns WHERE id = :id", id=turn_id)
    return rows[0][0] if rows else None


async def turn_ids(db: Queries, conversation_id: int, before: int, limit: int) -> list[int]:
    rows = await db.all(
        "SELECT id FROM turns WHERE conversation_id = :id AND id < :before ORDER BY id DESC LIMIT :limit",
        id=conversation_id,
        before=before,
        limit=limit,
    )
    return [row[0] for row in rows]


async def backlog(db: Queries) -> Backlog:
    ((inbox, outbox, replicas),) = await db.all(
        "SELECT (SELECT COUNT(*) FROM inbox WHERE kind = 'message'), (SELECT COUNT(*) FROM outbox),"
        " (SELECT COUNT(*) FROM processes WHERE alive_until > :now)",
        now=db.now(),
    )
    states = ", ".join(f"'{state}'" for state in MOVES)
    rows = await db.all(f"SELECT state, COUNT(*) FROM confirmations WHERE state IN ({states}) GROUP BY state")
    return Backlog(inbox, outbox, replicas, {state.value: 0 for state in MOVES} | {row[0]: row[1] for row in rows})


async def has_leader(db: Queries) -> bool:
    alive = "SELECT 1 FROM duties JOIN processes ON id = owner WHERE name = 'leader' AND alive_until > :now"
    return bool(await db.all(alive, now=db.now()))
