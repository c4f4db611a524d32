"""Groups that have become supergroups, and so have a new id."""

from storage.database import Queries, Transaction


async def add(tx: Transaction, old_id: int, new_id: int) -> bool:
    """False when it is known already."""
    insert = "INSERT INTO moved_groups (old_id, new_id) VALUES (:old, :new) ON CONFLICT DO NOTHING"
    return bool(await tx.run(insert, old=old_id, new=new_id))


async def new_ids(db: Queries) -> dict[int, int]:
    """Keyed by the old id."""
    return {row[0]: row[1] for row in await db.all("SELECT old_id, new_id FROM moved_groups")}
