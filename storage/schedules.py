"""When each of the operator's scheduled prompts next fires."""

from dataclasses import dataclass

from storage.database import Queries, Transaction


@dataclass(frozen=True, slots=True)
class Plan:
    name: str
    timing: str
    due_at: float


async def plans(db: Queries) -> dict[str, Plan]:
    return {row[0]: Plan(*row) for row in await db.all("SELECT name, timing, due_at FROM schedules")}


async def plan(tx: Transaction, name: str, timing: str, due_at: float) -> bool:
    """False for a plan with the same timing, which is left as it is."""
    changed = await tx.run(
        "INSERT INTO schedules (name, timing, due_at) VALUES (:name, :timing, :due_at)"
        " ON CONFLICT (name) DO UPDATE SET timing = :timing, due_at = :due_at WHERE schedules.timing <> :timing",
        name=name,
        timing=timing,
        due_at=due_at,
    )
    return bool(changed)


async def move(tx: Transaction, fired: Plan, due_at: float) -> bool:
    """False when another process has moved it first."""
    moved = "UPDATE schedules SET due_at = :due_at WHERE name = :name AND due_at = :was"
    return bool(await tx.run(moved, name=fired.name, was=fired.due_at, due_at=due_at))


async def remove(tx: Transaction, name: str) -> None:
    await tx.run("DELETE FROM schedules WHERE name = :name", name=name)
