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


async def read_many(db: Queries, day: str, *names: str) -> list[int]:
    keys = {f"name{index}": name for index, name in enumerate(names)}
    listed = ", ".join(f":{key}" for key in keys)
    rows = await db.all(f"SELECT name, total FROM counters WHERE day = :day AND name IN ({listed})", day=day, **keys)
    totals = {row[0]: int(row[1]) for row in rows}
    return [totals.get(name, 0) for name in names]


async def purge(tx: Transaction, before_day: str) -> None:
    await tx.run("DELETE FROM counters WHERE day < :before_day", before_day=before_day)
