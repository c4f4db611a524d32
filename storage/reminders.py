"""Users' reminders."""

from dataclasses import dataclass

from storage.database import Queries, Transaction

_COLUMNS = "id, user_id, text, cron, due_at"


@dataclass(frozen=True, slots=True)
class Reminder:
    id: int
    user_id: int
    text: str
    cron: str | None
    due_at: float


async def add(tx: Transaction, user_id: int, text: str, cron: str | None, due_at: float) -> Reminder:
    (row,) = await tx.all(
        "INSERT INTO reminders (user_id, text, cron, due_at) VALUES (:user_id, :text, :cron, :due_at)"
        f" RETURNING {_COLUMNS}",
        user_id=user_id,
        text=text,
        cron=cron,
        due_at=due_at,
    )
    return Reminder(*row)


async def of_user(db: Queries, user_id: int) -> list[Reminder]:
    rows = await db.all(f"SELECT {_COLUMNS} FROM reminders WHERE user_id = :id ORDER BY due_at, id", id=user_id)
    return [Reminder(*row) for row in rows]


async def due(db: Queries, now: float, limit: int) -> list[Reminder]:
    found = f"SELECT {_COLUMNS} FROM reminders WHERE due_at <= :now ORDER BY due_at LIMIT :limit"
    return [Reminder(*row) for row in await db.all(found, now=now, limit=limit)]


async def move(tx: Transaction, reminder: Reminder, due_at: float | None) -> bool:
    """None removes it. False when it has been moved or cancelled since it was read."""
    change = "DELETE FROM reminders" if due_at is None else "UPDATE reminders SET due_at = :due_at"
    unchanged = "WHERE id = :id AND due_at = :was"
    return bool(await tx.run(f"{change} {unchanged}", id=reminder.id, was=reminder.due_at, due_at=due_at))


async def remove(tx: Transaction, user_id: int, reminder_id: int) -> Reminder | None:
    row = await tx.one(
        f"DELETE FROM reminders WHERE id = :id AND user_id = :user_id RETURNING {_COLUMNS}",
        id=reminder_id,
        user_id=user_id,
    )
    return Reminder(*row) if row else None


async def erase(tx: Transaction, user_id: int) -> None:
    await tx.run("DELETE FROM reminders WHERE user_id = :id", id=user_id)
