"""The console's log-in links and sessions. Each is a mark whose value is its owner's id."""

from storage.database import Queries, Transaction

PREFIX = "console "


async def owners(db: Queries) -> list[int]:
    rows = await db.all("SELECT DISTINCT value FROM marks WHERE name LIKE :names", names=f"{PREFIX}%")
    return [int(row[0]) for row in rows]


async def remove_of(tx: Transaction, user_id: int) -> None:
    await tx.run("DELETE FROM marks WHERE name LIKE :names AND value = :id", names=f"{PREFIX}%", id=str(user_id))
