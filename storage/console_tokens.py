"""The console's log-in links and sessions, by the hash of their token."""

from storage.database import Queries, Transaction


async def add(tx: Transaction, hashed: str, user_id: int, seconds: float) -> None:
    insert = "INSERT INTO console_tokens (hash, user_id, expires_at) VALUES (:hash, :user_id, :expires_at)"
    await tx.run(insert, hash=hashed, user_id=user_id, expires_at=tx.now() + seconds)


async def owner(db: Queries, hashed: str) -> int | None:
    found = "SELECT user_id FROM console_tokens WHERE hash = :hash AND expires_at > :now"
    return next((row[0] for row in await db.all(found, hash=hashed, now=db.now())), None)


async def take(tx: Transaction, hashed: str) -> int | None:
    """Removes it, and returns its owner."""
    remove = "DELETE FROM console_tokens WHERE hash = :hash AND expires_at > :now RETURNING user_id"
    return next((row[0] for row in await tx.all(remove, hash=hashed, now=tx.now())), None)


async def owners(db: Queries) -> list[int]:
    return [row[0] for row in await db.all("SELECT DISTINCT user_id FROM console_tokens")]


async def remove_of(tx: Transaction, user_id: int) -> None:
    """Sessions and unused links alike, so that neither comes back with the role."""
    await tx.run("DELETE FROM console_tokens WHERE user_id = :id", id=user_id)
