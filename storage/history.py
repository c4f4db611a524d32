"""Turns and their messages. Rows are appended, and changed by nothing but erasure and upgrades."""

from collections.abc import AsyncGenerator, Iterator, Sequence

from storage.database import Queries, Row, Transaction
from storage.json_text import dump

PAGE_ROWS, _PAGE_BYTES = 200, 1_000_000
_LAST_TURN = 2**62


async def open_turn(tx: Transaction, conversation_id: int) -> int:
    ((turn_id,),) = await tx.all(
        "INSERT INTO turns (conversation_id, at) VALUES (:id, :now) RETURNING id", id=conversation_id, now=tx.now()
    )
    return int(turn_id)


async def append(
    tx: Transaction,
    conversation_id: int,
    turn_id: int,
    role: str,
    body: object,
    audiences: str = "[]",
    picture_id: int | None = None,
) -> None:
    await tx.run(
        "INSERT INTO messages (conversation_id, turn_id, at, role, body, audiences, picture_id)"
        " VALUES (:id, :turn_id, :now, :role, :body, :audiences, :picture_id)",
        id=conversation_id,
        turn_id=turn_id,
        now=tx.now(),
        role=role,
        body=dump(body),
        audiences=audiences,
        picture_id=picture_id,
    )


async def rewrite(tx: Transaction, message_id: int, body: str, audiences: str, picture_id: int | None) -> None:
    await tx.run(
        "UPDATE messages SET body = :body, audiences = :audiences, picture_id = :picture_id WHERE id = :id",
        id=message_id,
        body=body,
        audiences=audiences,
        picture_id=picture_id,
    )


async def after(db: Queries, conversation_id: int, message_id: int) -> Sequence[Row]:
    """With the pictures that are still sent to the model."""
    return await db.all(
        "SELECT id, turn_id, role, body, audiences, picture_id, CASE WHEN picture_id IS NOT NULL"
        " AND id > (SELECT pictures_after FROM conversations WHERE id = :id)"
        " THEN (SELECT url FROM pictures WHERE id = picture_id) END AS picture"
        " FROM messages WHERE conversation_id = :id AND id > :after ORDER BY id",
        id=conversation_id,
        after=message_id,
    )


async def up_to(db: Queries, conversation_id: int, message_id: int, limit: int) -> Sequence[Row]:
    """The last so many, oldest first."""
    rows = await db.all(
        "SELECT role, body, audiences FROM messages WHERE conversation_id = :id AND id <= :last"
        " ORDER BY id DESC LIMIT :limit",
        id=conversation_id,
        last=message_id,
        limit=limit,
    )
    return rows[::-1]


async def pages(db: Queries, conversation_id: int, after_id: int = 0) -> AsyncGenerator[Sequence[Row]]:
    """With all their pictures, about a megabyte at a time."""
    rows = "FROM messages m LEFT JOIN pictures p ON p.id = picture_id WHERE conversation_id = :id AND m.id > :after"
    measure = f"SELECT m.id, LENGTH(body) + COALESCE(size, 0) {rows} ORDER BY m.id LIMIT {PAGE_ROWS}"
    read = f"SELECT m.id AS id, at, role, body, audiences, url AS picture {rows} AND m.id <= :last ORDER BY m.id"
    while sizes := await db.all(measure, id=conversation_id, after=after_id):
        for ids in ids_by_size(sizes):
            yield await db.all(read, id=conversation_id, after=after_id, last=ids[-1])
            after_id = ids[-1]


def ids_by_size(sizes: Sequence[Row]) -> Iterator[list[int]]:
    """Splits rows of (id, size) into runs of about a megabyte."""
    ids, total = [], 0
    for row_id, size in sizes:
        ids.append(int(row_id))
        total += size
        if total >= _PAGE_BYTES or row_id == sizes[-1][0]:
            yield ids
            ids, total = [], 0


async def last_spoken(db: Queries, conversation_id: int, after_id: int, limit: int) -> Sequence[Row]:
    """The end of a history without its results, newest first."""
    return await db.all(
        "SELECT role, body, audiences FROM messages WHERE conversation_id = :id AND id > :after AND role <> 'tool'"
        " ORDER BY id DESC LIMIT :limit",
        id=conversation_id,
        after=after_id,
        limit=limit,
    )


async def add_card_audiences(
    tx: Transaction, conversation_id: int, turn_id: int, tool: str, of_record: str, of_arguments: str
) -> None:
    await tx.run(
        "INSERT INTO card_audiences (conversation_id, turn_id, tool, of_record, of_arguments)"
        " VALUES (:id, :turn_id, :tool, :of_record, :of_arguments)",
        id=conversation_id,
        turn_id=turn_id,
        tool=tool,
        of_record=of_record,
        of_arguments=of_arguments,
    )


async def card_audiences(db: Queries, conversation_id: int, turn_id: int, tool: str) -> Sequence[Row]:
    return await db.all(
        "SELECT of_record, of_arguments FROM card_audiences"
        " WHERE conversation_id = :id AND turn_id = :turn_id AND tool = :tool",
        id=conversation_id,
        turn_id=turn_id,
        tool=tool,
    )


async def last_id(db: Queries, conversation_id: int, up_to_turn: int = _LAST_TURN) -> int:
    found = "SELECT id FROM messages WHERE conversation_id = :id AND turn_id <= :turn_id ORDER BY id DESC LIMIT 1"
    return next((row[0] for row in await db.all(found, id=conversation_id, turn_id=up_to_turn)), 0)


async def of_turn(db: Queries, conversation_id: int, turn_id: int) -> Sequence[Row]:
    # The turn is sought from the end, where those that people look at are.
    before = "SELECT id FROM messages WHERE conversation_id = :id AND turn_id < :turn_id ORDER BY id DESC LIMIT 1"
    return await db.all(
        "SELECT at, role, body FROM messages WHERE conversation_id = :id AND turn_id = :turn_id"
        f" AND id > COALESCE(({before}), 0) ORDER BY id",
        id=conversation_id,
        turn_id=turn_id,
    )


async def recent_turns(db: Queries, *, user_id: int | None, turn_id: int | None, limit: int) -> Sequence[Row]:
    conditions = ["c.user_id = :user_id"] * (user_id is not None) + ["t.id = :turn_id"] * (turn_id is not None)
    return await db.all(
        "SELECT t.id, t.conversation_id, t.at, c.user_id FROM turns t JOIN conversations c ON c.id = t.conversation_id"
        f" WHERE {' AND '.join(conditions) or 'TRUE'} ORDER BY t.id DESC LIMIT :limit",
        user_id=user_id,
        turn_id=turn_id,
        limit=limit,
    )


async def last_turns_before(db: Queries, at: float) -> Sequence[Row]:
    """For each conversation that has any, its last turn that began before `at`."""
    return await db.all("SELECT conversation_id, MAX(id) FROM turns WHERE at < :at GROUP BY conversation_id", at=at)


async def erase_turns(tx: Transaction, conversation_id: int, up_to_turn: int = _LAST_TURN) -> None:
    """Their messages are too large to go at once: see `erasing`."""
    where = {"id": conversation_id, "turn_id": up_to_turn}
    await tx.run("DELETE FROM turns WHERE conversation_id = :id AND id <= :turn_id", **where)
    await tx.run("DELETE FROM card_audiences WHERE conversation_id = :id AND turn_id <= :turn_id", **where)
