"""What the console and the monitoring port look up. Every statement is short, however large the tables are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from storage.confirmation_records import MOVES
from storage.database import Database, Queries, Row

NEWEST = 2**62


@dataclass(frozen=True)
class Backlog:
    inbox: int
    outbox: int
    replicas: int
    writes: dict[str, int]  # by state, of those that have not ended


def _listed(ids: Collection[int]) -> str:
    return ", ".join(str(int(one)) for one in ids) or "NULL"


async def names(db: Queries, user_ids: Collection[int]) -> dict[int, str]:
    return {row[0]: row[1] for row in await db.all(f"SELECT id, name FROM users WHERE id IN ({_listed(user_ids)})")}


async def possible_names(db: Database, words: Sequence[str]) -> Sequence[Row]:
    """Those with one of these lower-case words or ids, and all that are not ASCII, which SQL cannot compare."""
    is_not_ascii = "name ~ '[^ -~]'" if db.is_shared else "LENGTH(name) < LENGTH(CAST(name AS BLOB))"
    wanted = {f"word{index}": word for index, word in enumerate(words)}
    fits = (f"LOWER(name) LIKE '%' || :{one} || '%' OR CAST(id AS TEXT) = :{one}" for one in wanted)
    return await db.all(f"SELECT id, name FROM users WHERE {' OR '.join([is_not_ascii, *fits])}", **wanted)


async def recent_conversations(
    db: Queries, user_ids: Collection[int] | None, before_turn: int, limit: int
) -> Sequence[Row]:
    """Those that have a turn, by their last. None stands for everyone."""
    matches = "" if user_ids is None else f"AND c.user_id IN ({_listed(user_ids)})"
    return await db.all(
        "SELECT c.id, c.user_id, c.chat_id, c.thread_id, l.turn_id, t.at FROM last_turns l"
        " JOIN conversations c ON c.id = l.conversation_id JOIN turns t ON t.id = l.turn_id"
        f" WHERE l.turn_id < :before {matches} ORDER BY l.turn_id DESC LIMIT :limit",
        before=before_turn,
        limit=limit,
    )


async def conversation(db: Queries, conversation_id: int) -> Row | None:
    found = "SELECT id, user_id, chat_id, thread_id, turn FROM conversations WHERE id = :id"
    rows = await db.all(found, id=conversation_id)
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
