"""Hand-offs, one at most for each user. Whoever changes one holds the lock of that user's conversation."""

from dataclasses import dataclass
from enum import StrEnum

from storage.database import Queries, Row, Transaction

_COLUMNS = "id, user_id, conversation_id, chat_id, thread_id, state, due_at"


class State(StrEnum):
    CALLING = "calling"  # the staff group has not been told yet
    QUEUED = "queued"  # likewise, and the user knows of the delay
    WAITING = "waiting"  # no staff member has written yet
    STAFF_WROTE = "staff wrote"  # last
    USER_WROTE = "user wrote"
    LAPSED = "lapsed"  # the model is back, but a late reply from staff opens it again


UNANNOUNCED = (State.CALLING, State.QUEUED)


@dataclass(frozen=True, slots=True)
class Handoff:
    id: int
    user_id: int
    conversation_id: int
    chat_id: int
    thread_id: int
    state: State
    due_at: float | None


@dataclass(frozen=True, slots=True)
class Line:
    speaker: str
    text: str


def _handoff(row: Row) -> Handoff:
    return Handoff(row[0], row[1], row[2], row[3], row[4], State(row[5]), row[6])


async def start(
    tx: Transaction, user_id: int, conversation_id: int, chat_id: int, thread_id: int, due_at: float
) -> Handoff:
    await remove(tx, user_id)
    row = await tx.one(
        "INSERT INTO handoffs (user_id, conversation_id, chat_id, thread_id, state, due_at, changed_at)"
        f" VALUES (:user_id, :conversation_id, :chat_id, :thread_id, :state, :due_at, :now) RETURNING {_COLUMNS}",
        user_id=user_id,
        conversation_id=conversation_id,
        chat_id=chat_id,
        thread_id=thread_id,
        state=State.CALLING.value,
        now=tx.now(),
        due_at=due_at,
    )
    return _handoff(row)


async def of_user(db: Queries, user_id: int) -> Handoff | None:
    rows = await db.all(f"SELECT {_COLUMNS} FROM handoffs WHERE user_id = :id", id=user_id)
    return _handoff(rows[0]) if rows else None


async def open_for(db: Queries, user_id: int) -> Handoff | None:
    """While there is one, nothing may start a turn in the user's private chat."""
    handoff = await of_user(db, user_id)
    return handoff if handoff and handoff.state is not State.LAPSED else None


async def due(db: Queries, now: float) -> list[Handoff]:
    return [_handoff(row) for row in await db.all(f"SELECT {_COLUMNS} FROM handoffs WHERE due_at <= :now", now=now)]


async def move(tx: Transaction, handoff: Handoff, state: State, due_at: float | None) -> bool:
    """False when it has changed since it was read."""
    return bool(
        await tx.run(
            "UPDATE handoffs SET state = :state, due_at = :due_at, changed_at = :now"
            " WHERE id = :id AND COALESCE(due_at, 0) = :was",
            now=tx.now(),
            id=handoff.id,
            was=handoff.due_at or 0.0,
            state=state.value,
            due_at=due_at,
        )
    )


async def move_group(tx: Transaction, old_id: int, new_id: int) -> list[Handoff]:
    moved = f"UPDATE handoffs SET chat_id = :new_id WHERE chat_id = :old_id RETURNING {_COLUMNS}"
    return [_handoff(row) for row in await tx.all(moved, old_id=old_id, new_id=new_id)]


async def remove(tx: Transaction, user_id: int) -> None:
    await tx.run("DELETE FROM handoffs WHERE user_id = :id", id=user_id)


async def add_line(tx: Transaction, user_id: int, generation: int, line: Line) -> None:
    await tx.run(
        "INSERT INTO handoff_lines (user_id, generation, speaker, text) VALUES (:id, :generation, :speaker, :text)",
        id=user_id,
        generation=generation,
        speaker=line.speaker,
        text=line.text,
    )


async def last_lines(db: Queries, user_id: int, *, since_generation: int = 0, limit: int = 2**31) -> list[Line]:
    rows = await db.all(
        "SELECT speaker, text FROM handoff_lines WHERE user_id = :id AND generation >= :generation"
        " ORDER BY id DESC LIMIT :limit",
        id=user_id,
        generation=since_generation,
        limit=limit,
    )
    return [Line(*row) for row in reversed(rows)]


async def erase_lines(tx: Transaction, user_id: int) -> None:
    await tx.run("DELETE FROM handoff_lines WHERE user_id = :id", id=user_id)
