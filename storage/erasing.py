"""Erases large things in many small transactions, so that no chat waits for it."""

from storage import pictures
from storage.database import Database
from storage.history import PAGE_ROWS, ids_by_size


async def _in_batches(database: Database, find: str, change: str, **parameters: int) -> None:
    after = 0
    find += f" AND id > :after ORDER BY id LIMIT {PAGE_ROWS}"
    while sizes := await database.all(find, after=after, **parameters):
        for ids in ids_by_size(sizes):
            async with database.transaction() as tx:
                await tx.run(f"{change} WHERE id IN ({', '.join(map(str, ids))})")
        after = sizes[-1][0]


async def erase_messages(database: Database, conversation_id: int, last_id: int) -> None:
    find = "SELECT id, LENGTH(body) FROM messages WHERE conversation_id = :id AND id <= :last"
    await _in_batches(database, find, "DELETE FROM messages", id=conversation_id, last=last_id)


async def erase_unused_pictures(database: Database) -> None:
    for picture_id in await pictures.unused(database):
        async with database.transaction() as tx:
            await pictures.remove(tx, picture_id)


async def erase_reads(database: Database, user_id: int, last_id: int) -> None:
    """Leaves that a call was made, without what was asked or found. Writes and admins' acts stay whole."""
    find = (
        "SELECT id, LENGTH(arguments) + LENGTH(result) FROM audit"
        " WHERE user_id = :id AND id <= :last AND effect <> 'admin' AND confirmation_id IS NULL"
    )
    change = "UPDATE audit SET arguments = '', result = '', detail = ''"
    await _in_batches(database, find, change, id=user_id, last=last_id)
