"""Repairs stored deadlines after the clock was set back."""

from storage.database import Transaction
from storage.expiring_keys import Key

_SKEW_SECONDS = 2.0  # between replicas' clocks
_POLL_SECONDS = 900  # a watch that is being read is due later by as long as that may take
# Keys that prevent a repeat, such as a used link's, are safer left to last longer.
_SHORTENED_KEYS = (Key.ALERT, Key.BACKLOG, Key.EXPORT, Key.FORGET)


async def restart_waits(tx: Transaction, now: float, watch_seconds: float) -> None:
    """A wait that began in what is now the future begins now. Times of day, such as a reminder's, stay as they are."""
    for change in (
        "confirmations SET expires_at = expires_at - (changed_at - :now), changed_at = :now"
        " WHERE expires_at IS NOT NULL AND changed_at > :future",
        "handoffs SET due_at = due_at - (changed_at - :now), changed_at = :now WHERE changed_at > :future",
        "inbox SET ready_at = :now WHERE ready_at > :future",
        "conversations SET due_at = :now WHERE due_at > :future",
    ):
        await tx.run(f"UPDATE {change}", now=now, future=now + _SKEW_SECONDS)
    await tx.run(
        "UPDATE watches SET due_at = :now WHERE due_at > :latest", now=now, latest=now + watch_seconds + _POLL_SECONDS
    )


async def shorten_waits(tx: Transaction, seconds: float) -> None:
    """For waits that do not record when they began."""
    await tx.run("UPDATE watches SET due_at = due_at - :seconds", seconds=seconds)
    shorten = "SET expires_at = expires_at - :seconds"
    for table in ("invitations", "console_tokens"):
        await tx.run(f"UPDATE {table} {shorten}", seconds=seconds)
    for key in _SHORTENED_KEYS:
        await tx.run(f"UPDATE expiring_keys {shorten} WHERE name LIKE :names", seconds=seconds, names=f"{key}:%")
