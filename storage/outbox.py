"""What has been promised to Telegram and not yet delivered, and the messages that show each card."""

from dataclasses import dataclass
from typing import Any

from storage.database import Queries, Transaction
from storage.json_text import dump, load

WORK = "outbox"  # the signal that a chat has something to send


@dataclass(slots=True)
class Parcel:
    id: int
    method: str
    card: str | None
    body: dict[str, Any]


async def add(tx: Transaction, chat_id: int, method: str, body: dict[str, Any], card: str | None = None) -> None:
    await tx.run(
        "INSERT INTO outbox (chat_id, method, card, body) VALUES (:chat_id, :method, :card, :body)",
        chat_id=chat_id,
        method=method,
        card=card,
        body=dump(body),
    )
    await tx.signal(WORK, chat_id)


async def next_for(db: Queries, chat_id: int) -> Parcel | None:
    rows = await db.all(
        "SELECT id, method, card, body FROM outbox WHERE chat_id = :chat_id ORDER BY id LIMIT 1", chat_id=chat_id
    )
    return Parcel(rows[0][0], rows[0][1], rows[0][2], load(rows[0][3])) if rows else None


async def chats(db: Queries) -> list[int]:
    return [row[0] for row in await db.all("SELECT DISTINCT chat_id FROM outbox")]


async def remove(tx: Transaction, parcel_id: int) -> None:
    await tx.run("DELETE FROM outbox WHERE id = :id", id=parcel_id)


async def remove_superseded(tx: Transaction, chat_id: int, method: str, card: str) -> None:
    await tx.run(
        "DELETE FROM outbox WHERE chat_id = :chat_id AND method = :method AND card = :card",
        chat_id=chat_id,
        method=method,
        card=card,
    )


async def remove_card(tx: Transaction, chat_id: int, card: str) -> None:
    await tx.run("DELETE FROM outbox WHERE chat_id = :chat_id AND card = :card", chat_id=chat_id, card=card)


async def erase(tx: Transaction, chat_id: int) -> None:
    """Cards stay: they are the record of writes."""
    await tx.run("DELETE FROM outbox WHERE chat_id = :chat_id AND card IS NULL", chat_id=chat_id)


async def note_card_message(tx: Transaction, chat_id: int, message_id: int, card: str) -> bool:
    return bool(
        await tx.run(
            "INSERT INTO card_messages (chat_id, message_id, card) VALUES (:chat_id, :message_id, :card)"
            " ON CONFLICT DO NOTHING",
            chat_id=chat_id,
            message_id=message_id,
            card=card,
        )
    )


async def forget_messages(tx: Transaction, card: str) -> None:
    await tx.run("DELETE FROM card_messages WHERE card = :card", card=card)


async def key_of_message(db: Queries, chat_id: int, message_id: int) -> str | None:
    rows = await db.all(
        "SELECT card FROM card_messages WHERE chat_id = :chat_id AND message_id = :message_id",
        chat_id=chat_id,
        message_id=message_id,
    )
    return rows[0][0] if rows else None


async def card_messages(db: Queries, chat_id: int, card: str) -> list[int]:
    rows = await db.all("SELECT chat_id, message_id FROM card_messages WHERE card = :card", card=card)
    return sorted(row[1] for row in rows if row[0] == chat_id)
