"""The messages that the business begins: what became of each, those that wait, and who has muted what."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from storage import tallies
from storage.database import Queries, Transaction, listed
from storage.json_text import dump, load_record

MEASURE = "messages"  # in the tallies, by kind and outcome
KEY_PREFIX = "told:"  # of their rows in the outbox, and of the news about them
_PURGED_AT_ONCE = 1000


class Outcome(StrEnum):
    SENT = "sent"
    WAITING = "waiting"
    UNKNOWN = "unknown"  # nobody has proved that account, phone or email, or holds that role
    NOT_ADMITTED = "not admitted"
    MUTED = "muted"
    REFUSED = "refused"  # by Telegram: they have blocked the bot, or never started it
    INCOMPLETE = "incomplete"  # a value was missing


@dataclass(frozen=True, slots=True)
class Body:
    """All that is needed to send one, so that a change of the config loses none."""

    kind: str
    settings: str  # JSON of its MessageSettings
    facts: dict[str, Any]
    only: tuple[int, ...] | None = None  # the chats that a card counted


@dataclass(frozen=True, slots=True)
class Queued:
    log_id: str
    recipient: str
    at: float
    body: Body


async def outcomes(db: Queries, ids: Collection[str]) -> dict[str, tuple[str, float]]:
    """Each one's outcome and expiry."""
    names, parameters = listed(ids)
    rows = await db.all(f"SELECT id, outcome, expires_at FROM outreach_log WHERE id IN ({names})", **parameters)
    return {row[0]: (row[1], row[2]) for row in rows}


async def lock(tx: Transaction, log_id: str, expires_at: float) -> str:
    """Its outcome so far, which is empty for a new one. Anyone else who asks waits for this transaction."""
    ((outcome,),) = await tx.all(
        "INSERT INTO outreach_log (id, outcome, expires_at) VALUES (:id, '', :expires_at)"
        " ON CONFLICT (id) DO UPDATE SET expires_at = :expires_at RETURNING outcome",
        id=log_id,
        expires_at=expires_at,
    )
    return str(outcome)


async def settle(tx: Transaction, log_id: str, outcome: Outcome) -> None:
    await tx.run("UPDATE outreach_log SET outcome = :outcome WHERE id = :id", id=log_id, outcome=outcome.value)


async def record(tx: Transaction, log_id: str, outcome: Outcome, expires_at: float) -> None:
    await tx.run(
        "INSERT INTO outreach_log (id, outcome, expires_at) VALUES (:id, :outcome, :expires_at)"
        " ON CONFLICT (id) DO UPDATE SET outcome = :outcome, expires_at = :expires_at",
        id=log_id,
        outcome=outcome.value,
        expires_at=expires_at,
    )


async def forget(tx: Transaction, log_id: str) -> None:
    await tx.run("DELETE FROM outreach_log WHERE id = :id", id=log_id)


async def count(tx: Transaction, day: str, counts: Mapping[tuple[str, Outcome], int]) -> None:
    """By kind and outcome."""
    amounts = {tallies.Key(MEASURE, kind, outcome.value): n for (kind, outcome), n in sorted(counts.items()) if n}
    for period in (day, tallies.EVER):
        await tallies.add(tx, period, amounts)


async def purge(tx: Transaction) -> bool:
    """Returns whether more may be left."""
    old = f"SELECT id FROM outreach_log WHERE expires_at <= :now LIMIT {_PURGED_AT_ONCE}"
    return await tx.run(f"DELETE FROM outreach_log WHERE id IN ({old})", now=tx.now()) == _PURGED_AT_ONCE


async def enqueue(tx: Transaction, log_id: str, recipient: str, body: Body, due_at: float, *, is_bulk: bool) -> None:
    await tx.run(
        "INSERT INTO outreach_queue (log_id, recipient, is_bulk, at, due_at, body)"
        " VALUES (:log_id, :recipient, :is_bulk, :now, :due_at, :body) ON CONFLICT (log_id) DO NOTHING",
        log_id=log_id,
        recipient=recipient,
        is_bulk=int(is_bulk),
        now=tx.now(),
        due_at=due_at,
        body=dump(body),
    )


async def hurry(tx: Transaction, recipient: str) -> bool:
    """Makes this recipient's waiting events due, in their order. Returns whether there are any."""
    hurried = "UPDATE outreach_queue SET due_at = at WHERE recipient = :recipient AND is_bulk = 0"
    return bool(await tx.run(hurried, recipient=recipient))


async def hurry_all(tx: Transaction) -> None:
    await tx.run("UPDATE outreach_queue SET due_at = at WHERE due_at > :now", now=tx.now())


async def _queued(db: Queries, where: str, **parameters: Any) -> list[Queued]:
    rows = await db.all(f"SELECT log_id, recipient, at, body FROM outreach_queue WHERE {where}", **parameters)
    return [Queued(row[0], row[1], row[2], load_record(Body, row[3])) for row in rows]


async def due(db: Queries, limit: int, *, is_bulk: bool) -> list[Queued]:
    where = "is_bulk = :is_bulk AND due_at <= :now ORDER BY due_at, id LIMIT :limit"
    return await _queued(db, where, is_bulk=int(is_bulk), now=db.now(), limit=limit)


async def queued_for(db: Queries, recipients: Collection[str]) -> list[Queued]:
    names, parameters = listed(recipients)
    return await _queued(db, f"recipient IN ({names}) ORDER BY id", **parameters)


async def is_queued(tx: Transaction, log_id: str) -> bool:
    """Locks its row, which everyone does before they lock its row in the log."""
    return bool(await tx.run("UPDATE outreach_queue SET at = at WHERE log_id = :id", id=log_id))


async def postpone(tx: Transaction, log_id: str, due_at: float) -> None:
    await tx.run("UPDATE outreach_queue SET due_at = :due_at WHERE log_id = :id", id=log_id, due_at=due_at)


async def dequeue(tx: Transaction, log_id: str) -> None:
    await tx.run("DELETE FROM outreach_queue WHERE log_id = :id", id=log_id)


async def erase_queued(tx: Transaction, recipient: str) -> None:
    await tx.run("DELETE FROM outreach_queue WHERE recipient = :recipient", recipient=recipient)


async def count_queued(db: Queries) -> int:
    return int((await db.all("SELECT COUNT(*) FROM outreach_queue"))[0][0])


async def unsent(db: Queries, kind_prefix: str) -> int:
    """How many rows of these kinds are in the outbox."""
    rows = await db.all("SELECT COUNT(*) FROM outbox WHERE card LIKE :like", like=f"{KEY_PREFIX}{kind_prefix}%")
    return int(rows[0][0])


async def unsent_keys(db: Queries, kind_prefix: str) -> Sequence[Any]:
    """The chat and the key of each."""
    like = f"{KEY_PREFIX}{kind_prefix}%"
    return await db.all("SELECT DISTINCT chat_id, card FROM outbox WHERE card LIKE :like", like=like)


async def parts_in_outbox(db: Queries, chat_id: int, key: str) -> int:
    rows = await db.all("SELECT COUNT(*) FROM outbox WHERE chat_id = :id AND card = :key", id=chat_id, key=key)
    return int(rows[0][0])


async def erase_unsent(tx: Transaction, chat_id: int) -> None:
    await tx.run("DELETE FROM outbox WHERE chat_id = :id AND card LIKE :like", id=chat_id, like=f"{KEY_PREFIX}%")


async def add_news(tx: Transaction, user_id: int, news: object, most: int) -> None:
    """Wakes nobody, since news starts no turn. Only the `most` newest are kept."""
    await tx.run(
        "INSERT INTO conversations (user_id, chat_id, thread_id) VALUES (:id, :id, 0) ON CONFLICT DO NOTHING",
        id=user_id,
    )
    await tx.run(
        "INSERT INTO inbox (conversation_id, kind, ready_at, body) VALUES ((SELECT id FROM conversations"
        " WHERE user_id = :id AND chat_id = :id AND thread_id = 0), 'news', :now, :body)",
        id=user_id,
        now=tx.now(),
        body=dump(news),
    )
    for item_id, _ in (await news_of(tx, user_id))[:-most]:
        await tx.run("DELETE FROM inbox WHERE id = :id", id=item_id)


async def news_of(db: Queries, user_id: int, key: str = KEY_PREFIX) -> Sequence[Any]:
    """The id and the body of each piece of unread news whose key starts so, the oldest first."""
    return await db.all(
        "SELECT inbox.id, body FROM conversations JOIN inbox ON conversation_id = conversations.id"
        " WHERE user_id = :id AND chat_id = :id AND kind = 'news' AND body LIKE :like ORDER BY inbox.id",
        id=user_id,
        like=f'%","about":"{key}%',
    )


async def set_muted(tx: Transaction, user_id: int, kind: str, *, is_muted: bool) -> bool:
    """False if it was so already."""
    mute = "INSERT INTO mutes (user_id, kind) VALUES (:id, :kind) ON CONFLICT DO NOTHING"
    unmute = "DELETE FROM mutes WHERE user_id = :id AND kind = :kind"
    return bool(await tx.run(mute if is_muted else unmute, id=user_id, kind=kind))


async def mutes(db: Queries, user_ids: Collection[int]) -> set[tuple[int, str]]:
    names, parameters = listed(user_ids)
    rows = await db.all(f"SELECT user_id, kind FROM mutes WHERE user_id IN ({names})", **parameters)
    return {(row[0], row[1]) for row in rows}
