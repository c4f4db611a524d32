"""Totals per day: tokens, capped writes, mailed codes."""

from storage.database import Queries, Transaction


async def add(tx: Transaction, day: str, name: str, amount: int) -> int:
    """Returns the new total. The row stays locked until the commit, so the total can be relied on."""
    ((total,),) = await tx.all(
        "INSERT INTO counters (day, name, total) VALUES (:day, :name, :amount)"
        " ON CONFLICT (day, name) DO UPDATE SET total = counters.total + :amount RETURNING total",
        day=day,
        name=name,
        amount=amount,
    )
    return int(total)


async def read(db: Queries, day: str, name: str) -> int:
    rows = await db.all("SELECT total FROM counters WHERE day = :day AND name = :name", day=day, name=name)
    return int(rows[0][0]) if rows else 0


async def purge(tx: Transaction, before_day: str) -> None:
    await tx.run("DELETE FROM counters WHERE day < :before_day", before_day=before_day)
