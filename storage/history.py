"""Turns and their messages. Rows are appended, and changed by nothing but erasure."""

import time
from collections.abc import Sequence

from storage.database import Queries, Row, Transaction
from storage.json_text import dump


async def open_turn(tx: Transaction, conversation_id: int) -> int:
    ((turn_id,),) = await tx.all(
        "INSERT INTO turns (conversation_id, at) VALUES (:id, :now) RETURNING id", id=conversation_id, now=time.time()
    )
    return int(turn_id)


async def append(tx: Transaction, conversation_id: int, turn_id: int, role: str, body: object) -> None:
    await tx.run(
        "INSERT INTO messages (conversation_id, turn_id, at, role, body) VALUES (:id, :turn_id, :now, :role, :body)",
        id=conversation_id,
        turn_id=turn_id,
        now=time.time(),
        role=role,
        body=dump(body),
    )


async def after(db: Queries, conversation_id: int, message_id: int) -> Sequence[Row]:
    return await db.all(
        "SELECT id, turn_id, role, body, at FROM messages WHERE conversation_id = :id AND id > :after ORDER BY id",
        id=conversation_id,
        after=message_id,
    )


async def last_id(db: Queries, conversation_id: int) -> int:
    ((last,),) = await db.all("SELECT MAX(id) FROM messages WHERE conversation_id = :id", id=conversation_id)
    return int(last or 0)


async def of_turn(db: Queries, conversation_id: int, turn_id: int) -> Sequence[Row]:
    # The turn is sought from the end, where those that people look at are.
    before = "SELECT id FROM messages WHERE conversation_id = :id AND turn_id < :turn_id ORDER BY id DESC LIMIT 1"
    return await db.all(
        "SELECT at, role, body FROM messages WHERE conversation_id = :id AND turn_id = :turn_id"
        f" AND id > COALESCE(({before}), 0) ORDER BY id",
        id=conversation_id,
        turn_id=turn_id,
    )


async def recent_turns(db: Queries, *, user_id: int | None, turn_id: int | None, limit: int) -> Sequence[Row]:
    conditions = ["c.user_id = :user_id"] * (user_id is not None) + ["t.id = :turn_id"] * (turn_id is not None)
    return await db.all(
        "SELECT t.id, t.conversation_id, t.at, c.user_id FROM turns t JOIN conversations c ON c.id = t.conversation_id"
        f" WHERE {' AND '.join(conditions) or 'TRUE'} ORDER BY t.id DESC LIMIT :limit",
        user_id=user_id,
        turn_id=turn_id,
        limit=limit,
    )


async def last_turns_before(db: Queries, at: float) -> Sequence[Row]:
    """For each conversation that has any, its last turn that began before `at`."""
    return await db.all("SELECT conversation_id, MAX(id) FROM turns WHERE at < :at GROUP BY conversation_id", at=at)


async def erase(tx: Transaction, conversation_id: int, up_to_turn: int = 2**62) -> int:
    """Whole turns only. Returns the id of the last message that went."""
    where = {"id": conversation_id, "turn_id": up_to_turn}
    await tx.run("DELETE FROM turns WHERE conversation_id = :id AND id <= :turn_id", **where)
    gone = await tx.all(
        "DELETE FROM messages WHERE conversation_id = :id AND turn_id <= :turn_id RETURNING id", **where
    )
    return max((int(row[0]) for row in gone), default=0)
