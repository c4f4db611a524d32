"""Files that people sent for a tool to take. One stays, unchanged, for as long as an open card stands for it."""

import asyncio
from base64 import b64decode, b64encode
from dataclasses import dataclass

from storage.database import Queries, Transaction

_CHUNK_BYTES = 3 * 2**17  # one statement for a whole file would hold up the event loop
_FILE = "handle, name, content_type, size"
# The handle is looked for in the whole stored proposal, so it is found wherever a call holds it.
_ON_AN_OPEN_CARD = (
    "EXISTS (SELECT 1 FROM confirmations c WHERE c.conversation_id = uploads.conversation_id"
    " AND c.state IN ('pending', 'confirmed', 'awaiting approval', 'approved', 'running', 'unknown')"
    " AND c.proposal LIKE '%' || uploads.handle || '%')"
)


@dataclass(frozen=True, slots=True)
class StoredFile:
    handle: str
    name: str
    content_type: str
    size: int

    @property
    def kind(self) -> str:
        return self.handle.partition("-")[0]


async def add(tx: Transaction, conversation_id: int, user_id: int, file: StoredFile, content: bytes) -> None:
    """A file that is sent again keeps its row, and counts as new."""
    which = {"conversation_id": conversation_id, "handle": file.handle, "now": tx.now()}
    again = "UPDATE uploads SET sent_at = :now, is_dropped = 0"
    if await tx.run(f"{again} WHERE conversation_id = :conversation_id AND handle = :handle", **which):
        return
    ((upload_id,),) = await tx.all(
        f"INSERT INTO uploads (conversation_id, user_id, sent_at, {_FILE})"
        " VALUES (:conversation_id, :user_id, :now, :handle, :name, :content_type, :size) RETURNING id",
        user_id=user_id,
        name=file.name,
        content_type=file.content_type,
        size=file.size,
        **which,
    )
    for start in range(0, file.size, _CHUNK_BYTES):
        text = b64encode(content[start : start + _CHUNK_BYTES]).decode()
        await tx.run("INSERT INTO upload_chunks (upload_id, content) VALUES (:id, :text)", id=upload_id, text=text)
        await asyncio.sleep(0)


async def of_conversation(db: Queries, conversation_id: int) -> dict[int, StoredFile]:
    """Those that a call may name, by id, oldest first."""
    rows = await db.all(
        f"SELECT id, {_FILE} FROM uploads WHERE conversation_id = :id AND (is_dropped = 0 OR {_ON_AN_OPEN_CARD})"
        " ORDER BY sent_at, id",
        id=conversation_id,
    )
    return {row[0]: StoredFile(*row[1:]) for row in rows}


async def of_user(db: Queries, user_id: int, after_id: int = 0) -> list[tuple[int, float, StoredFile]]:
    """(id, when it was sent, the file), by id."""
    query = f"SELECT id, sent_at, {_FILE} FROM uploads WHERE user_id = :id AND id > :after ORDER BY id"
    return [(row[0], row[1], StoredFile(*row[2:])) for row in await db.all(query, id=user_id, after=after_id)]


async def content(db: Queries, upload_id: int, size: int) -> bytes | None:
    """None if it has been erased meanwhile."""
    whole, last = bytearray(), 0
    query = "SELECT id, content FROM upload_chunks WHERE upload_id = :id AND id > :last ORDER BY id LIMIT 1"
    while rows := await db.all(query, id=upload_id, last=last):
        last = rows[0][0]
        whole += b64decode(rows[0][1])
        await asyncio.sleep(0)
    return bytes(whole) if len(whole) == size else None


async def drop(tx: Transaction, upload_id: int) -> None:
    await tx.run("UPDATE uploads SET is_dropped = 1 WHERE id = :id", id=upload_id)


async def drop_all_of(tx: Transaction, user_id: int) -> None:
    await tx.run("UPDATE uploads SET is_dropped = 1 WHERE user_id = :id", id=user_id)


async def erasable(db: Queries, sent_before: float = 0) -> list[int]:
    query = f"SELECT id FROM uploads WHERE (is_dropped = 1 OR sent_at < :before) AND NOT {_ON_AN_OPEN_CARD}"
    return [row[0] for row in await db.all(query, before=float(sent_before))]


async def erase(tx: Transaction, upload_id: int, sent_before: float = 0) -> None:
    """Unless it was sent again, or got a card, since it was found erasable."""
    unwanted = f"id = :id AND (is_dropped = 1 OR sent_at < :before) AND NOT {_ON_AN_OPEN_CARD}"
    if await tx.run(f"DELETE FROM uploads WHERE {unwanted}", id=upload_id, before=float(sent_before)):
        await tx.run("DELETE FROM upload_chunks WHERE upload_id = :id", id=upload_id)
