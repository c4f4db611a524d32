"""Checksums of the messages that people have sent lately."""

from storage.database import Queries, Transaction
from storage.json_text import load

_MOST_COMPARED = 200


async def save(tx: Transaction, chat_id: int, message_id: int, user_id: int, checksum: int) -> None:
    await tx.run(
        "INSERT INTO message_checksums (chat_id, message_id, user_id, checksum, at)"
        " VALUES (:chat_id, :message_id, :user_id, :checksum, :now)"
        " ON CONFLICT (chat_id, message_id) DO UPDATE SET checksum = :checksum",
        chat_id=chat_id,
        message_id=message_id,
        user_id=user_id,
        checksum=checksum,
        now=tx.now(),
    )


async def read(db: Queries, chat_id: int, message_id: int) -> int | None:
    found = "SELECT checksum FROM message_checksums WHERE chat_id = :chat_id AND message_id = :message_id"
    rows = await db.all(found, chat_id=chat_id, message_id=message_id)
    return rows[0][0] if rows else None


async def texts_without_one(db: Queries, conversation_id: int, chat_id: int, sent_at: float) -> list[str]:
    """What is stored of a message from before checksums were kept, and of the messages that followed it."""
    rows = await db.all(
        "SELECT body FROM (SELECT at, body FROM messages WHERE conversation_id = :id AND role = 'user'"
        " ORDER BY id DESC LIMIT :limit) AS latest WHERE at >= :since"
        " UNION ALL SELECT body FROM inbox WHERE conversation_id = :id AND kind = 'message'",
        id=conversation_id,
        limit=_MOST_COMPARED,
        since=float(sent_at) - 60,
    )
    lines = await db.all(
        "SELECT text FROM handoff_lines JOIN handoffs ON handoffs.user_id = handoff_lines.user_id"
        " WHERE (speaker = 'staff' AND handoffs.chat_id = :chat_id)"
        " OR (speaker = 'user' AND handoffs.user_id = :chat_id)"
        " ORDER BY handoff_lines.id DESC LIMIT :limit",
        chat_id=chat_id,
        limit=_MOST_COMPARED,
    )
    return [load(row[0]).get("text", "") for row in rows] + [row[0] for row in lines]


async def erase(tx: Transaction, user_id: int) -> None:
    await tx.run("DELETE FROM message_checksums WHERE user_id = :id", id=user_id)


async def purge(tx: Transaction, before: float) -> None:
    await tx.run("DELETE FROM message_checksums WHERE at < :before", before=before)
