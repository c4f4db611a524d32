"""What offer buttons stand for, and who has decided a question that several people were asked."""

from dataclasses import dataclass, field
from typing import Any

from storage.database import Queries, Transaction
from storage.json_text import dump, load_record


@dataclass(frozen=True, slots=True)
class Choice:
    """One button: a link, or a call."""

    label: str
    url: str = ""
    tool: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    fingerprint: str = ""  # of the tool, as it was
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Offered:
    """The choices under one message."""

    choices: tuple[Choice, ...] = ()
    left_out: int = 0  # how many more there were no room for
    audiences: str = "[]"  # encoded: who may see what they were made from
    is_personal: bool = True  # otherwise, in a group, any member may tap
    question: str = ""  # of all the offers that share it, only one write may run


@dataclass(frozen=True, slots=True)
class Stored:
    user_id: int
    chat_id: int
    created_at: float
    offered: Offered


async def add(tx: Transaction, token: str, user_id: int, chat_id: int, offered: Offered) -> None:
    await tx.run(
        "INSERT INTO offers (token, user_id, chat_id, created_at, body) VALUES (:token, :user, :chat, :now, :body)",
        token=token,
        user=user_id,
        chat=chat_id,
        now=tx.now(),
        body=dump(offered),
    )


async def _where(db: Queries, condition: str, **parameters: object) -> list[Stored]:
    rows = await db.all(f"SELECT user_id, chat_id, created_at, body FROM offers WHERE {condition}", **parameters)
    return [Stored(row[0], row[1], row[2], load_record(Offered, row[3])) for row in rows]


async def get(db: Queries, token: str) -> Stored | None:
    return next(iter(await _where(db, "token = :token", token=token)), None)


async def of_user(db: Queries, user_id: int) -> list[Stored]:
    return await _where(db, "user_id = :id ORDER BY created_at", id=user_id)


async def erase(tx: Transaction, user_id: int) -> None:
    await tx.run("DELETE FROM offers WHERE user_id = :id", id=user_id)


async def purge(tx: Transaction, before: float, limit: int) -> int:
    old = "SELECT token FROM offers WHERE created_at < :before LIMIT :limit"
    return await tx.run(f"DELETE FROM offers WHERE token IN ({old})", before=before, limit=limit)


async def decide(tx: Transaction, question: str, confirmation_id: str, user_id: int) -> bool:
    """False when another write has decided it. Of several who try at once, one wins."""
    insert = "INSERT INTO offer_decisions (question, confirmation_id, user_id, created_at)"
    values = {"question": question, "id": confirmation_id, "user": user_id, "now": tx.now()}
    return bool(await tx.run(f"{insert} VALUES (:question, :id, :user, :now) ON CONFLICT DO NOTHING", **values))


async def decider(db: Queries, question: str) -> int | None:
    rows = await db.all("SELECT user_id FROM offer_decisions WHERE question = :question", question=question)
    return int(rows[0][0]) if rows else None


async def reopen(tx: Transaction, question: str, confirmation_id: str) -> None:
    """For a write that certainly changed nothing."""
    mine = "question = :question AND confirmation_id = :id"
    await tx.run(f"DELETE FROM offer_decisions WHERE {mine}", question=question, id=confirmation_id)


async def purge_decisions(tx: Transaction, before: float) -> None:
    await tx.run("DELETE FROM offer_decisions WHERE created_at < :before", before=before)
