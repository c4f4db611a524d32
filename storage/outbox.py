"""Messages that wait to be sent to Telegram, and the ids of the sent messages that show each card."""

import asyncio
import base64
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from storage.database import Queries, Row, Transaction
from storage.json_text import dump, load_record
from storage.sqlite import BRIEF

WORK = "outbox"  # the signal that a chat has something to send
BULK_WORK = "bulk"  # the signal that there are new bulk rows, in whichever chats
BULK_CHATS = 48  # the most chats whose bulk rows are being sent at one time
# These two are spelled as in the partial indexes, which are not used otherwise.
_IS_AWAITED, _IS_BULK = "priority < 3", "priority = 3"
_COLUMNS = (
    "id, method, card, body, customer_id, round,"
    f" COALESCE((SELECT MIN(priority) FROM outbox WHERE chat_id = :chat_id AND {_IS_AWAITED}), 3), priority"
)
_MOST_BULK_AHEAD = 2  # with the message behind them, they are one burst
_BUSY_CHATS = [f"busy{number}" for number in range(BULK_CHATS)]
_NOTE_MESSAGE = (
    "INSERT INTO card_messages (chat_id, message_id, card) VALUES (:chat_id, :message_id, :card)"
    " ON CONFLICT (chat_id, message_id)"
)
_CHUNK_BYTES = 3 * 2**17


class Priority(IntEnum):
    """The lowest goes first. All of a chat's rows go at the priority of its most urgent one."""

    RECEIPT = 0
    ANSWER = 1
    PROGRESS = 2  # a card's "Working on it", which the receipt may replace before it is sent
    BULK = 3  # nobody is waiting for it


@dataclass
class OutboxBody:
    """The `body` column: Bot API parameters under their own names. A row sets only those of its method."""

    text: str | None = None
    entities: list[dict[str, Any]] | None = None
    reply_markup: dict[str, Any] | None = None
    message_thread_id: int | None = None
    message_id: int | None = None
    from_chat_id: int | None = None
    caption: str | None = None
    scope: dict[str, Any] | None = None
    commands: list[dict[str, str]] | None = None
    photos: list[dict[str, Any]] | None = None  # the caption of each, and how many `bytes` of the row's file it is
    name: str = ""  # of a file; not a parameter
    content: str = ""  # of a file that format 4 stored, in base64; not a parameter

    def parameters(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None and key not in ("name", "content")}


@dataclass(slots=True)
class OutboxRow:
    id: int
    method: str
    card: str | None  # the key under which the sent message's id is kept
    body: OutboxBody
    customer_id: int | None  # set for a customer's message to the staff group
    round: int  # customers take turns there, one message in each round; 0 goes first
    chat_priority: Priority


def _outbox_row(row: Row) -> OutboxRow:
    return OutboxRow(row[0], row[1], row[2], load_record(OutboxBody, row[3]), row[4], row[5], Priority(row[6]))


async def add(
    tx: Transaction,
    chat_id: int,
    method: str,
    body: OutboxBody,
    card: str | None = None,
    *,
    customer_id: int | None = None,
    is_urgent: bool = False,
    priority: Priority = Priority.ANSWER,
) -> int:
    ((row_id,),) = await tx.all(
        "INSERT INTO outbox (chat_id, method, card, body, customer_id, round, priority)"
        " VALUES (:chat_id, :method, :card, :body, :customer_id, :round, :priority) RETURNING id",
        chat_id=chat_id,
        method=method,
        card=card,
        body=dump(body),
        customer_id=customer_id,
        round=await _round_for(tx, chat_id, customer_id, is_urgent=is_urgent) if customer_id else 0,
        priority=priority.value,
    )
    if priority is Priority.BULK:
        await tx.signal(BULK_WORK, 0)
    else:
        await tx.signal(WORK, chat_id)
    return int(row_id)


async def _round_for(db: Queries, chat_id: int, customer_id: int, *, is_urgent: bool) -> int:
    """The next round that is free for this customer. An urgent message waits only for their earlier ones."""
    ((current, own_last),) = await db.all(
        "SELECT COALESCE(MIN(round), 0), COALESCE(MAX(CASE WHEN customer_id = :customer_id THEN round END), 0)"
        " FROM outbox WHERE chat_id = :chat_id AND round > 0",
        chat_id=chat_id,
        customer_id=customer_id,
    )
    return int(own_last if is_urgent else max(current, own_last) + 1)


async def attach(tx: Transaction, row_id: int, content: bytes) -> None:
    """In chunks, since one statement for a large file would hold up the event loop."""
    for start in range(0, len(content), _CHUNK_BYTES):
        chunk = base64.b64encode(content[start : start + _CHUNK_BYTES]).decode()
        await tx.run("INSERT INTO outbox_chunks (row_id, content) VALUES (:id, :chunk)", id=row_id, chunk=chunk)
        await asyncio.sleep(0)


async def attached(db: Queries, row: OutboxRow) -> bytes | None:
    """The row's file, or None if the row has been erased meanwhile."""
    chunks = [base64.b64decode(row.body.content)]
    for (chunk_id,) in await db.all("SELECT id FROM outbox_chunks WHERE row_id = :id ORDER BY id", id=row.id):
        rows = await db.all("SELECT content FROM outbox_chunks WHERE id = :id", id=chunk_id)
        chunks += [base64.b64decode(row[0]) for row in rows]
    return b"".join(chunks) if await db.all("SELECT 1 FROM outbox WHERE id = :id", id=row.id) else None


async def remove_unused_chunks(tx: Transaction) -> None:
    for (chunk_id,) in await tx.all("SELECT id FROM outbox_chunks WHERE row_id NOT IN (SELECT id FROM outbox)"):
        await tx.run("DELETE FROM outbox_chunks WHERE id = :id", id=chunk_id)
        await asyncio.sleep(0)


async def next_for(db: Queries, chat_id: int) -> OutboxRow | None:
    """In order, except that in a private chat nobody waits for a backlog of bulk."""
    select = f"{BRIEF} SELECT {_COLUMNS} FROM outbox WHERE chat_id = :chat_id"
    if not (rows := await db.all(f"{select} ORDER BY round, id LIMIT 1", chat_id=chat_id)):
        return None
    first = _outbox_row(rows[0])
    if chat_id > 0 and first.chat_priority < rows[0]["priority"] == Priority.BULK:
        ahead = await db.all(f"{select} ORDER BY round, id LIMIT {_MOST_BULK_AHEAD + 1}", chat_id=chat_id)
        if all(row["priority"] == Priority.BULK for row in ahead):
            awaited = await db.all(f"{select} AND {_IS_AWAITED} ORDER BY round, id LIMIT 1", chat_id=chat_id)
            return _outbox_row(awaited[0]) if awaited else first
    return first


async def following(db: Queries, chat_id: int, row: OutboxRow, limit: int) -> list[OutboxRow]:
    """The same customer's next rows."""
    rows = await db.all(
        f"SELECT {_COLUMNS} FROM outbox WHERE chat_id = :chat_id AND customer_id = :customer_id AND id > :id"
        " ORDER BY id LIMIT :limit",
        chat_id=chat_id,
        customer_id=row.customer_id,
        id=row.id,
        limit=limit,
    )
    return [_outbox_row(row) for row in rows]


async def has_card(db: Queries, chat_id: int, card: str) -> bool:
    return bool(await db.all("SELECT 1 FROM outbox WHERE chat_id = :id AND card = :card", id=chat_id, card=card))


async def change_method_of_shown(tx: Transaction, old: str, new: str) -> None:
    await tx.run(
        "UPDATE outbox SET method = :new WHERE method = :old"
        " AND EXISTS (SELECT 1 FROM card_messages shown"
        " WHERE shown.card = outbox.card AND shown.chat_id = outbox.chat_id)",
        old=old,
        new=new,
    )


async def waiting_chats(db: Queries) -> list[int]:
    """Those with a row that is not bulk."""
    return [row[0] for row in await db.all(f"SELECT DISTINCT chat_id FROM outbox WHERE {_IS_AWAITED}")]


async def next_bulk_chats(db: Queries, busy: Collection[int]) -> list[int]:
    """The chats of the oldest bulk rows, apart from the busy ones. With those, there are at most BULK_CHATS."""
    rows = await db.all(
        f"SELECT chat_id FROM outbox WHERE {_IS_BULK} AND chat_id NOT IN (:{', :'.join(_BUSY_CHATS)})"
        " ORDER BY id LIMIT :limit",
        limit=BULK_CHATS - len(busy),
        **dict.fromkeys(_BUSY_CHATS, 0) | dict(zip(_BUSY_CHATS, busy, strict=False)),
    )
    return list(dict.fromkeys(row[0] for row in rows))


async def bulk_waiting(db: Queries, most: int) -> int:
    """How many bulk rows wait. It stops counting at `most`, so it is cheap however many there are."""
    ((count,),) = await db.all(
        f"SELECT COUNT(*) FROM (SELECT 1 FROM outbox WHERE {_IS_BULK} LIMIT :most) AS counted", most=most
    )
    return int(count)


async def remove(tx: Transaction, row_id: int) -> None:
    await tx.run("DELETE FROM outbox WHERE id = :id", id=row_id)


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
    await remove_unused_chunks(tx)


async def note_card_message(tx: Transaction, chat_id: int, message_id: int, card: str) -> bool:
    """False when the message is known already."""
    return bool(await tx.run(f"{_NOTE_MESSAGE} DO NOTHING", chat_id=chat_id, message_id=message_id, card=card))


async def note_sent_message(tx: Transaction, chat_id: int, message_id: int, card: str) -> None:
    """Overwrites a row with the same id, which can only be from an earlier bot."""
    await tx.run(f"{_NOTE_MESSAGE} DO UPDATE SET card = :card", chat_id=chat_id, message_id=message_id, card=card)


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
