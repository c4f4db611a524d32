"""The pictures that users sent, as data: URLs. Each belongs to an item of the inbox, and then to a message."""

from collections.abc import Sequence

from storage.database import Queries, Row, Transaction


async def add(tx: Transaction, url: str, inbox_id: int = 0) -> int:
    ((picture_id,),) = await tx.all(
        "INSERT INTO pictures (inbox_id, size, url) VALUES (:inbox_id, :size, :url) RETURNING id",
        inbox_id=inbox_id,
        size=len(url),
        url=url,
    )
    return int(picture_id)


async def sizes_after(db: Queries, conversation_id: int, message_id: int) -> Sequence[Row]:
    """(message id, turn id, size), newest first."""
    return await db.all(
        "SELECT m.id, m.turn_id, p.size FROM messages m JOIN pictures p ON p.id = m.picture_id"
        " WHERE m.conversation_id = :id AND m.id > :after ORDER BY m.id DESC",
        id=conversation_id,
        after=message_id,
    )


async def unused(db: Queries) -> list[int]:
    rows = await db.all(
        "SELECT id FROM pictures p WHERE NOT EXISTS (SELECT 1 FROM messages WHERE picture_id = p.id)"
        " AND NOT EXISTS (SELECT 1 FROM inbox WHERE id = p.inbox_id)"
    )
    return [row[0] for row in rows]


async def remove(tx: Transaction, picture_id: int) -> None:
    await tx.run("DELETE FROM pictures WHERE id = :id", id=picture_id)
