"""What /export needs to know in order to go on a part at a time."""

from storage.database import Queries


async def confirmation_ids(db: Queries, user_id: int) -> list[str]:
    rows = await db.all("SELECT id FROM confirmations WHERE user_id = :id ORDER BY created_at, id", id=user_id)
    return [row[0] for row in rows]


async def has_unsent(db: Queries, chat_id: int) -> bool:
    return bool(await db.all("SELECT 1 FROM outbox WHERE chat_id = :id LIMIT 1", id=chat_id))
