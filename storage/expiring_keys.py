"""Keys that exist until a time, and hold no value: this was seen, sent or used."""

from enum import StrEnum

from storage.database import Queries, Transaction


class Key(StrEnum):
    UPDATE = "update"  # Telegram's update was taken
    SERIES = "series"  # an album or a long paste in a group is meant for the bot
    ALERT = "alert"  # the admins were told
    BACKLOG = "backlog"  # a user was told that too many messages wait
    EXPORT = "export"  # a user has just had one
    FORGET = "forget"  # the question of /forget is open
    LINK = "link"  # an account link was used
    CONTEXT = "context"  # a conversation's context is fresh
    ACCOUNTS = "accounts"  # the shop was asked again about people who had no account
    EVENT = "event"  # one with this body has come
    CALL = "call"  # never read: its row is the lock on identical writes


async def add(tx: Transaction, key: Key, subject: object, seconds: float) -> bool:
    """False when it exists already. Of several who try at once, one wins."""
    now = tx.now()
    return bool(
        await tx.run(
            "INSERT INTO expiring_keys (name, expires_at) VALUES (:name, :expires_at)"
            " ON CONFLICT (name) DO UPDATE SET expires_at = :expires_at WHERE expiring_keys.expires_at <= :now",
            name=f"{key}:{subject}",
            expires_at=now + seconds,
            now=now,
        )
    )


async def exists(db: Queries, key: Key, subject: object) -> bool:
    found = "SELECT 1 FROM expiring_keys WHERE name = :name AND expires_at > :now"
    return bool(await db.all(found, name=f"{key}:{subject}", now=db.now()))


async def take(tx: Transaction, key: Key, subject: object) -> bool:
    """Removes it. False if it did not exist."""
    remove = "DELETE FROM expiring_keys WHERE name = :name AND expires_at > :now"
    return bool(await tx.run(remove, name=f"{key}:{subject}", now=tx.now()))


async def purge(tx: Transaction) -> None:
    """Also purges invitations, console tokens and email codes."""
    for table in ("expiring_keys", "invitations", "console_tokens", "email_codes"):
        await tx.run(f"DELETE FROM {table} WHERE expires_at <= :now", now=tx.now())
