"""Where the bot fell short. Most of it is read from the audit; the rest has a table of its own."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum

from storage.database import Queries, Row, Transaction

NOTHING_FOUND = "nothing found"  # the audit's detail for a read with an empty result
MADE_UP = "made up"  # and for a call that was sent back
_LONGEST = 500
_ALL = 2**62


class Kind(StrEnum):
    NOT_FOUND = "not-found"
    THUMBS_DOWN = "thumbs-down"
    MADE_UP = "made-up"
    REFUSED = "refused"
    DECLINED = "declined"
    HANDOFF = "hand-off"


@dataclass(frozen=True, slots=True)
class Finding:
    kind: Kind
    user_id: int
    turn_id: int  # 0 when there is none
    reason: str = ""  # in the program's words
    text: str = ""  # in the person's or the model's
    tool: str = ""
    at: float = 0


# Each condition is that of an index in 015_findings.sql. Then come the columns for `reason` and `text`.
_IN_AUDIT = {
    Kind.NOT_FOUND: (f"detail = '{NOTHING_FOUND}'", "''", "arguments"),
    Kind.REFUSED: (
        f"outcome IN ('refused', 'failed') AND detail <> '{MADE_UP}' AND detail NOT LIKE 'settled by %'"
        " AND result NOT LIKE 'The user''s % is not verified%'",  # they are asked, and the call goes on
        "result",
        "arguments",
    ),
    Kind.DECLINED: ("outcome IN ('cancelled', 'rejected', 'expired')", "outcome", "result"),
}


def _source(kind: Kind) -> tuple[str, str, str]:
    """Its rows since a time, and their reason and text. A call counts only while its turn is stored."""
    if kind not in _IN_AUDIT:
        return f"findings WHERE kind = '{kind}' AND at >= :since", "reason", "text"
    condition, reason, text = _IN_AUDIT[kind]
    has_turn = "EXISTS (SELECT 1 FROM turns WHERE turns.id = audit.turn_id)"
    return f"audit WHERE {condition} AND at >= :since AND {has_turn}", reason, text


async def count(db: Queries, kind: Kind, since: float, most: int = _ALL) -> int:
    counted = f"SELECT COUNT(*) FROM (SELECT 1 FROM {_source(kind)[0]} LIMIT :most) AS found"
    return int((await db.all(counted, since=since, most=most))[0][0])


async def newest(db: Queries, kind: Kind, since: float, limit: int) -> list[Finding]:
    source, reason, text = _source(kind)
    rows = await db.all(
        f"SELECT user_id, turn_id, SUBSTR({reason}, 1, {_LONGEST}), SUBSTR({text}, 1, {_LONGEST}), tool, at"
        f" FROM {source} ORDER BY at DESC LIMIT :limit",
        since=since,
        limit=limit,
    )
    return [Finding(kind, *row) for row in rows]


async def add(tx: Transaction, finding: Finding) -> None:
    await tx.run(
        "INSERT INTO findings (at, kind, user_id, turn_id, tool, reason, text)"
        " VALUES (:at, :kind, :user_id, :turn_id, :tool, :reason, :text)",
        **asdict(finding) | {"at": tx.now(), "kind": finding.kind.value, "text": finding.text[:_LONGEST]},
    )


async def take_thumbs_down(tx: Transaction, user_id: int, turn_id: int) -> str:
    """Removes it, and returns its comment."""
    remove = "DELETE FROM findings WHERE user_id = :user_id AND turn_id = :turn_id AND kind = :kind RETURNING text"
    rows = await tx.all(remove, user_id=user_id, turn_id=turn_id, kind=Kind.THUMBS_DOWN.value)
    return str(rows[0][0]) if rows else ""


async def thumbs_down_of(db: Queries, user_id: int) -> Sequence[Row]:
    found = "SELECT at, turn_id, text FROM findings WHERE user_id = :id AND kind = :kind ORDER BY id"
    return await db.all(found, id=user_id, kind=Kind.THUMBS_DOWN.value)


async def of_turn(db: Queries, user_id: int, turn_id: int) -> list[Finding]:
    found = "SELECT kind, reason, text, tool, at FROM findings WHERE user_id = :user_id AND turn_id = :turn_id"
    rows = await db.all(found, user_id=user_id, turn_id=turn_id)
    return [Finding(Kind(kind), user_id, turn_id, *rest) for kind, *rest in rows]


async def last_turn(db: Queries, conversation_id: int) -> int:
    """0 when it has none."""
    return int((await db.all("SELECT MAX(id) FROM turns WHERE conversation_id = :id", id=conversation_id))[0][0] or 0)


async def turn_of_message(db: Queries, user_id: int, message_id: int) -> int | None:
    """The turn that sent this message to a private chat. None for the person's own; 0 when it cannot be told.

    Telegram numbers a chat's messages in order, so it is the last turn that began before they wrote again.
    """
    theirs, place = "FROM message_checksums WHERE chat_id = :id AND message_id", {"id": user_id, "message": message_id}
    before = await db.all(f"SELECT message_id {theirs} <= :message ORDER BY message_id DESC LIMIT 1", **place)
    if not before or before[0][0] == message_id:
        return None if before else 0
    after = await db.all(f"SELECT at {theirs} > :message ORDER BY message_id LIMIT 1", **place)
    rows = await db.all(
        "SELECT MAX((SELECT id FROM turns WHERE conversation_id = c.id AND at < :until ORDER BY id DESC LIMIT 1))"
        " FROM conversations c WHERE user_id = :id AND chat_id = :id",
        id=user_id,
        until=after[0][0] if after else float(_ALL),
    )
    return int(rows[0][0] or 0)


async def erase(tx: Transaction, user_id: int) -> None:
    await tx.run("DELETE FROM findings WHERE user_id = :id", id=user_id)


async def purge(tx: Transaction, before: float, limit: int) -> int:
    old = "SELECT id FROM findings WHERE at < :before ORDER BY id LIMIT :limit"
    return await tx.run(f"DELETE FROM findings WHERE id IN ({old})", before=before, limit=limit)
