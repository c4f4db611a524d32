"""When each notice next fires, and whether its last firing has rows left."""

from dataclasses import dataclass

from storage.database import Queries, Transaction


@dataclass(frozen=True, slots=True)
class Plan:
    name: str
    timing: str
    due_at: float
    fired_at: float
    resume_at: float | None
    failures: int


async def plans(db: Queries) -> dict[str, Plan]:
    rows = await db.all("SELECT name, timing, due_at, fired_at, resume_at, failures FROM notices")
    return {row[0]: Plan(*row) for row in rows}


async def plan(tx: Transaction, name: str, timing: str, due_at: float) -> None:
    await tx.run(
        "INSERT INTO notices (name, timing, due_at) VALUES (:name, :timing, :due_at)"
        " ON CONFLICT (name) DO UPDATE SET timing = :timing, due_at = :due_at WHERE notices.timing <> :timing",
        name=name,
        timing=timing,
        due_at=due_at,
    )


async def fire(tx: Transaction, due: Plan, following: float) -> None:
    """Does nothing if another process has fired it first."""
    await tx.run(
        "UPDATE notices SET due_at = :following, fired_at = :now, resume_at = 0, failures = 0"
        " WHERE name = :name AND due_at = :was",
        name=due.name,
        was=due.due_at,
        following=following,
        now=tx.now(),
    )


async def fire_now(tx: Transaction, name: str) -> bool:
    """False if it is under way already."""
    return bool(
        await tx.run(
            "INSERT INTO notices (name, timing, due_at, fired_at, resume_at) VALUES (:name, '', 0, :now, 0)"
            " ON CONFLICT (name) DO UPDATE SET resume_at = 0,"
            " fired_at = CASE WHEN notices.resume_at IS NULL THEN :now ELSE notices.fired_at END"
            " WHERE notices.resume_at IS NULL OR notices.resume_at > :now",
            name=name,
            now=tx.now(),
        )
    )


async def rest(tx: Transaction, fired: Plan, resume_at: float | None, failures: int = 0) -> None:
    """Without `resume_at`, the firing is over."""
    await tx.run(
        "UPDATE notices SET resume_at = :resume_at, failures = :failures WHERE name = :name AND fired_at = :fired_at",
        name=fired.name,
        fired_at=fired.fired_at,
        resume_at=resume_at,
        failures=failures,
    )


async def resume(tx: Transaction, name: str) -> None:
    await tx.run("UPDATE notices SET resume_at = 0 WHERE name = :name", name=name)


async def resume_waiting(tx: Transaction) -> None:
    await tx.run("UPDATE notices SET resume_at = 0 WHERE resume_at IS NOT NULL")


async def remove(tx: Transaction, name: str) -> None:
    await tx.run("DELETE FROM notices WHERE name = :name", name=name)
