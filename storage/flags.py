"""The few facts that are about the bot as a whole."""

from enum import StrEnum
from typing import NamedTuple

from storage.database import Queries, Transaction


class Flag(StrEnum):
    WRITES_PAUSED = "writes paused"
    HANDOFF_STOPPED = "hand-off stopped"  # and the admins were told
    NOT_RECEIVING = "not receiving"  # its note is the leader's reason why no messages come in
    BACKUP = "backup"  # this database is a backup, and its restore has not been announced
    RESTORED = "restored"
    QUIET_HOURS = "quiet hours"  # its note is the setting that the waiting messages were timed by
    REPORTED = "reported"  # its time is where the next weekly report begins
    OLD_LINK_SECRET = "old link secret"  # a digest of the one that was in use at the restore


class StoredFlag(NamedTuple):
    note: str
    at: float


async def put(tx: Transaction, flag: Flag, note: str = "") -> None:
    await tx.run(
        "INSERT INTO flags (name, note, at) VALUES (:name, :note, :now)"
        " ON CONFLICT (name) DO UPDATE SET note = :note, at = :now",
        name=flag.value,
        note=note,
        now=tx.now(),
    )


async def put_if_clear(tx: Transaction, flag: Flag) -> bool:
    """Of several who try at once, one wins."""
    insert = "INSERT INTO flags (name, note, at) VALUES (:name, '', :now) ON CONFLICT DO NOTHING"
    return bool(await tx.run(insert, name=flag.value, now=tx.now()))


async def renew(tx: Transaction, flag: Flag, seen_at: float) -> bool:
    """Sets its time to now. Of several who have seen the same time, one wins."""
    update = "UPDATE flags SET at = :now WHERE name = :name AND at = :seen"
    return bool(await tx.run(update, name=flag.value, now=tx.now(), seen=seen_at))


async def get(db: Queries, flag: Flag) -> StoredFlag | None:
    rows = await db.all("SELECT note, at FROM flags WHERE name = :name", name=flag.value)
    return StoredFlag(*rows[0]) if rows else None


async def clear(tx: Transaction, flag: Flag) -> bool:
    return bool(await tx.run("DELETE FROM flags WHERE name = :name", name=flag.value))
