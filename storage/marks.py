"""Facts that hold until a time."""

import time

from storage.database import Queries, Transaction

FOR_EVER = 1e12


async def place(tx: Transaction, name: str, seconds: float, value: str = "") -> bool:
    """False when the mark already stands. Of several who try at once, one wins."""
    now = time.time()
    return bool(
        await tx.run(
            "INSERT INTO marks (name, value, expires_at) VALUES (:name, :value, :expires_at)"
            " ON CONFLICT (name) DO UPDATE SET value = :value, expires_at = :expires_at WHERE marks.expires_at <= :now",
            name=name,
            value=value,
            expires_at=now + seconds,
            now=now,
        )
    )


async def read(db: Queries, name: str) -> str | None:
    rows = await db.all("SELECT value FROM marks WHERE name = :name AND expires_at > :now", name=name, now=time.time())
    return rows[0][0] if rows else None


async def take(tx: Transaction, name: str) -> str | None:
    """Remove a standing mark and return its value."""
    row = await tx.one(
        "DELETE FROM marks WHERE name = :name AND expires_at > :now RETURNING value", name=name, now=time.time()
    )
    return row[0] if row else None


async def purge(tx: Transaction) -> None:
    await tx.run("DELETE FROM marks WHERE expires_at <= :now", now=time.time())
