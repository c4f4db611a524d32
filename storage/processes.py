"""Which processes are alive, and which of them holds each duty."""

from storage.database import Queries, Transaction


async def renew(tx: Transaction, process: str, alive_until: float) -> None:
    # After the clock is set back, a process that has died would seem alive until the clock caught up.
    await tx.run("UPDATE processes SET alive_until = :until WHERE alive_until - 2 > :until", until=alive_until)
    await tx.run(
        "INSERT INTO processes (id, alive_until) VALUES (:process, :alive_until)"
        " ON CONFLICT (id) DO UPDATE SET alive_until = :alive_until",
        process=process,
        alive_until=alive_until,
    )


async def retire(tx: Transaction, process: str) -> None:
    await tx.run("DELETE FROM processes WHERE id = :process OR alive_until < :now", process=process, now=tx.now())


async def retire_all(tx: Transaction) -> None:
    await tx.run("DELETE FROM processes")


async def others_are_alive(db: Queries, process: str) -> bool:
    others = "SELECT 1 FROM processes WHERE id <> :process AND alive_until > :now"
    return bool(await db.all(others, process=process, now=db.now()))


async def give_up_duties(tx: Transaction, process: str) -> None:
    await tx.run("DELETE FROM duties WHERE owner = :process", process=process)


async def take_duty(tx: Transaction, name: str, process: str) -> bool:
    """Whether this process holds the duty now."""
    # The row is locked first. A statement that waits for that lock goes on with its old view of the other tables, and
    # would take the duty from an owner who has just renewed.
    ((owner,),) = await tx.all(
        "INSERT INTO duties (name, owner) VALUES (:name, :process)"
        " ON CONFLICT (name) DO UPDATE SET owner = duties.owner RETURNING owner",
        name=name,
        process=process,
    )
    return owner == process or bool(
        await tx.run(
            "UPDATE duties SET owner = :process WHERE name = :name"
            " AND NOT EXISTS (SELECT 1 FROM processes WHERE id = duties.owner AND alive_until > :now)",
            name=name,
            process=process,
            now=tx.now(),
        )
    )
