"""Every request to a model, with its tokens. No text is kept here."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import takewhile

from storage.database import Queries, Row, Transaction

STOPPED = "stopped"  # its step was interrupted. Tokens that the provider had not yet reported are estimates


@dataclass(slots=True)
class ModelRequest:
    turn_id: int
    user_id: int
    model: str
    purpose: str  # reply, summary or STOPPED
    milliseconds: int
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    error: str = ""
    at: float = 0  # when it ended


_NAMES = [column.name for column in fields(ModelRequest)]
_INSERT = f"INSERT INTO requests ({', '.join(_NAMES)}) VALUES (:{', :'.join(_NAMES)})"


async def record(tx: Transaction, request: ModelRequest) -> None:
    await tx.run(_INSERT, **{name: getattr(request, name) for name in _NAMES})


async def of_turn(db: Queries, turn_id: int) -> list[ModelRequest]:
    rows = await db.all(f"SELECT {', '.join(_NAMES)} FROM requests WHERE turn_id = :id ORDER BY id", id=turn_id)
    return [ModelRequest(*row) for row in rows]


async def latest_errors(db: Queries, most: int) -> list[str]:
    """Of the requests since the last that was answered, newest first."""
    latest = "SELECT error FROM requests WHERE purpose <> :stopped ORDER BY id DESC LIMIT :most"
    return list(takewhile(bool, (row[0] for row in await db.all(latest, stopped=STOPPED, most=most))))


async def totals(db: Queries, since: float, until: float) -> Sequence[Row]:
    """Per user and model."""
    return await db.all(
        "SELECT user_id, model, COUNT(*) AS requests, SUM(input_tokens) AS input_tokens,"
        " SUM(cached_tokens) AS cached_tokens, SUM(output_tokens) AS output_tokens"
        " FROM requests WHERE at >= :since AND at < :until GROUP BY user_id, model",
        since=since,
        until=until,
    )
