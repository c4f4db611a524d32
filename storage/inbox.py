"""What a conversation has been given and has not yet taken up."""

from dataclasses import dataclass
from enum import StrEnum

from storage import conversations
from storage.database import Queries, Transaction
from storage.json_text import Record, dump, load_record


class Kind(StrEnum):
    MESSAGE = "message"
    RESET = "reset"  # /new, in its place among the messages
    RESUME = "resume"  # start a turn without a new message
    TAP = "tap"  # on an offer
    NEWS = "news"  # for the model to learn when the next turn starts
    TASK = "task"  # nothing but its task


@dataclass(slots=True)
class Item:
    id: int
    kind: str
    task: str | None
    ready_at: float
    body: str  # JSON, of the record that its kind or its task names

    def read(self, record: type[Record]) -> Record:
        return load_record(record, self.body)


async def add(
    tx: Transaction,
    conversation_id: int,
    kind: Kind,
    body: object = None,
    *,
    task: str | None = None,
    ready_at: float | None = None,
) -> None:
    await tx.run(
        "INSERT INTO inbox (conversation_id, kind, task, ready_at, body)"
        " VALUES (:conversation_id, :kind, :task, :ready_at, :body)",
        conversation_id=conversation_id,
        kind=kind.value,
        task=task,
        ready_at=ready_at or tx.now(),
        body=dump(body or {}),
    )
    await conversations.wake(tx, conversation_id)


async def waiting(db: Queries, conversation_id: int) -> list[Item]:
    rows = await db.all(
        "SELECT id, kind, task, ready_at, body FROM inbox WHERE conversation_id = :id ORDER BY id", id=conversation_id
    )
    return [Item(*row) for row in rows]


async def count(db: Queries, conversation_id: int, *kinds: Kind) -> int:
    rows = await db.all("SELECT kind FROM inbox WHERE conversation_id = :id", id=conversation_id)
    return sum(row[0] in kinds for row in rows)


async def complete_task(tx: Transaction, item_id: int, body: object) -> None:
    """Keeps the item in its place, with the body that its task has produced."""
    await tx.run("UPDATE inbox SET task = NULL, body = :body WHERE id = :id", id=item_id, body=dump(body))


async def remove(tx: Transaction, item_id: int) -> None:
    await tx.run("DELETE FROM inbox WHERE id = :id", id=item_id)


async def purge_news(tx: Transaction, before: float) -> None:
    await tx.run("DELETE FROM inbox WHERE kind = 'news' AND ready_at < :before", before=before)


async def erase(tx: Transaction, conversation_id: int) -> None:
    await tx.run("DELETE FROM inbox WHERE conversation_id = :id", id=conversation_id)
