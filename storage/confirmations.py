"""Confirmations and their states. Every change of state is one conditional UPDATE, so the database settles races."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

from storage.database import Queries, Row, Transaction
from storage.json_text import dump, load


class State(StrEnum):
    PENDING = "pending"
    CONFIRMED = "confirmed"  # tapped, and not yet checked again
    AWAITING_APPROVAL = "awaiting approval"
    APPROVED = "approved"  # likewise
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"
    CANCELLED = "cancelled"
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


# Each state that can be left, and where to. The rest are final.
MOVES = {
    State.PENDING: {State.CONFIRMED, State.CANCELLED, State.EXPIRED, State.WITHDRAWN},
    State.CONFIRMED: {State.RUNNING, State.AWAITING_APPROVAL, State.FAILED, State.WITHDRAWN},
    State.AWAITING_APPROVAL: {State.APPROVED, State.REJECTED, State.CANCELLED, State.EXPIRED, State.FAILED},
    State.APPROVED: {State.RUNNING, State.FAILED, State.WITHDRAWN},
    State.RUNNING: {State.DONE, State.FAILED, State.UNKNOWN},
    State.UNKNOWN: {State.DONE, State.FAILED},
}
UNDER_WAY = (State.CONFIRMED, State.APPROVED, State.RUNNING)


@dataclass(slots=True)
class Confirmation:
    id: str
    conversation_id: int
    generation: int
    turn_id: int
    call_key: str
    user_id: int
    chat_id: int
    thread_id: int
    tool: str
    digest: str
    proposal: dict[str, Any]
    state: State
    created_at: float
    changed_at: float
    expires_at: float | None
    decided_by: int | None = None
    reserved: list[tuple[str, str, int]] = field(default_factory=list)  # (day, counter, amount)
    outcome: dict[str, Any] = field(default_factory=dict)
    told: str = ""


_NAMES = [column.name for column in fields(Confirmation)]
_COLUMNS = ", ".join(_NAMES)
_JSON = ("proposal", "reserved", "outcome")


def _confirmation(row: Row) -> Confirmation:
    values = {name: load(value) if name in _JSON else value for name, value in zip(_NAMES, row, strict=True)}
    values["state"] = State(values["state"])
    return Confirmation(**values)


def _stored(values: dict[str, Any]) -> dict[str, Any]:
    return {name: dump(value) if name in _JSON else value for name, value in values.items()}


async def _where(db: Queries, condition: str, **parameters: Any) -> list[Confirmation]:
    rows = await db.all(f"SELECT {_COLUMNS} FROM confirmations WHERE {condition}", **parameters)
    return sorted(map(_confirmation, rows), key=lambda one: one.created_at)


async def add(tx: Transaction, confirmation: Confirmation) -> None:
    values = _stored({name: getattr(confirmation, name) for name in _NAMES})
    await tx.run(f"INSERT INTO confirmations ({_COLUMNS}) VALUES (:{', :'.join(_NAMES)})", **values)


async def move(tx: Transaction, confirmation: Confirmation, state: State, **changes: Any) -> Confirmation | None:
    """None when it is no longer in the state that the caller saw."""
    assert state in MOVES[confirmation.state], f"{confirmation.state} cannot become {state}"
    values = _stored({"expires_at": None, **changes, "state": state.value, "changed_at": time.time()})
    row = await tx.one(
        f"UPDATE confirmations SET {', '.join(f'{name} = :{name}' for name in values)}"
        f" WHERE id = :id AND state = :seen RETURNING {_COLUMNS}",
        id=confirmation.id,
        seen=confirmation.state.value,
        **values,
    )
    return _confirmation(row) if row else None


async def save_outcome(tx: Transaction, confirmation: Confirmation) -> None:
    outcome = dump(confirmation.outcome)
    await tx.run("UPDATE confirmations SET outcome = :outcome WHERE id = :id", id=confirmation.id, outcome=outcome)


async def mark_told(tx: Transaction, confirmation: Confirmation) -> None:
    await tx.run("UPDATE confirmations SET told = :state WHERE id = :id", id=confirmation.id, state=confirmation.state)


async def get(db: Queries, confirmation_id: str) -> Confirmation | None:
    return next(iter(await _where(db, "id = :id", id=confirmation_id)), None)


async def untold(db: Queries, conversation_id: int) -> list[Confirmation]:
    """Those whose state the model has not heard: every one that is pending or under way, and late outcomes."""
    return await _where(db, "conversation_id = :id AND told <> state", id=conversation_id)


async def unstarted(db: Queries, conversation_id: int) -> list[Confirmation]:
    states = "state IN ('pending', 'confirmed', 'awaiting approval', 'approved')"
    return await _where(db, f"{states} AND conversation_id = :id", id=conversation_id)


async def identical(db: Queries, digest: str, changed_since: float) -> list[Confirmation]:
    condition = "digest = :digest AND (changed_at > :since OR expires_at IS NOT NULL)"
    return await _where(db, condition, digest=digest, since=changed_since)


async def lock_identical(tx: Transaction, digest: str) -> None:
    """Puts two people's taps on identical calls in an order."""
    await tx.run(
        "INSERT INTO marks (name, value, expires_at) VALUES (:name, '', 0) ON CONFLICT (name) DO UPDATE SET value = ''",
        name=f"call:{digest}",
    )


async def of_user(db: Queries, user_id: int) -> list[Confirmation]:
    return await _where(db, "user_id = :user_id", user_id=user_id)


async def in_state(db: Queries, state: State) -> list[Confirmation]:
    return await _where(db, "state = :state", state=state.value)


async def overdue(db: Queries) -> list[Confirmation]:
    return await _where(db, "state IN ('pending', 'awaiting approval') AND expires_at <= :now", now=time.time())


async def erase_unrun(tx: Transaction, user_id: int, only: str | None = None) -> None:
    """Empties the user's confirmations that certainly changed nothing, and their audit rows.

    One that was ever unknown stays: it may have run, whatever an admin decided.
    """
    unrun = (
        "SELECT id FROM confirmations WHERE user_id = :user_id AND id = COALESCE(:only, id)"
        " AND state IN ('failed', 'cancelled', 'rejected', 'expired', 'withdrawn') AND id NOT IN ("
        "SELECT confirmation_id FROM audit WHERE user_id = :user_id AND outcome = 'unknown' AND confirmation_id <> '')"
    )
    nothing: dict[str, Any] = dict.fromkeys(("tool", "title", "fingerprint", "requester"), "")
    nothing |= {name: {} for name in ("sentences", "arguments", "bound", "identity")}
    nothing |= {"preview": None, "approver_role": None}
    await tx.run(
        "UPDATE audit SET arguments = '', result = '', detail = ''"
        f" WHERE user_id = :user_id AND confirmation_id IN ({unrun})",
        user_id=user_id,
        only=only,
    )
    await tx.run(
        f"UPDATE confirmations SET proposal = :nothing, digest = '', outcome = '{{}}', told = state"
        f" WHERE id IN ({unrun})",
        user_id=user_id,
        only=only,
        nothing=dump(nothing),
    )


async def purge(tx: Transaction, before: float, limit: int) -> int:
    """Old confirmations that have ended. An unknown one stays until an admin settles it."""
    ended = ", ".join(f"'{state}'" for state in State if state not in MOVES)
    rows = await tx.all(
        f"SELECT id FROM confirmations WHERE state IN ({ended}) AND changed_at < :before LIMIT :limit",
        before=before,
        limit=limit,
    )
    for (confirmation_id,) in rows:
        for copy in await copies(tx, confirmation_id):
            await tx.run("DELETE FROM card_messages WHERE card = :card", card=f"{confirmation_id}:{copy['audience']}")
        await tx.run("DELETE FROM card_copies WHERE confirmation_id = :id", id=confirmation_id)
        await tx.run("DELETE FROM confirmations WHERE id = :id", id=confirmation_id)
    return len(rows)


async def add_copy(
    tx: Transaction, confirmation_id: str, audience: str, chat_id: int, thread_id: int, language: str
) -> None:
    await tx.run(
        "INSERT INTO card_copies (confirmation_id, audience, chat_id, thread_id, language)"
        " VALUES (:id, :audience, :chat_id, :thread_id, :language) ON CONFLICT DO NOTHING",
        id=confirmation_id,
        audience=audience,
        chat_id=chat_id,
        thread_id=thread_id,
        language=language,
    )


async def remove_copy(tx: Transaction, confirmation_id: str, audience: str, chat_id: int) -> None:
    await tx.run(
        "DELETE FROM card_copies WHERE confirmation_id = :id AND audience = :audience AND chat_id = :chat_id",
        id=confirmation_id,
        audience=audience,
        chat_id=chat_id,
    )


async def copies(db: Queries, confirmation_id: str) -> Sequence[Row]:
    return await db.all(
        "SELECT audience, chat_id, thread_id, language FROM card_copies WHERE confirmation_id = :id", id=confirmation_id
    )
