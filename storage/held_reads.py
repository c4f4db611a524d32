"""Finds the conversations in which a read may be waiting for a tap. The read itself is part of the stored turn."""

from storage.database import Queries


async def conversation_ids(db: Queries) -> list[int]:
    rows = await db.all("SELECT id FROM conversations WHERE due_at IS NULL AND turn LIKE :held", held='%"addresses"%')
    return [row[0] for row in rows]
