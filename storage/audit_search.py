"""The console's search of the audit. There is no search index, since one would keep text that /forget has erased."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from storage.database import Queries, Row, listed

_SEARCH_SECONDS = 0.06
_STATEMENT_SECONDS = 0.01  # on SQLite, the bot's own reads wait behind a statement
_FIRST_STRIDE = 250
_OUT_OF_ORDER_SECONDS = 3600  # an audit row has the time at which its call began
_TEXT = "tool || ' ' || arguments || ' ' || result || ' ' || detail || ' ' || COALESCE(confirmation_id, '')"
_NAMES_ITS_DECIDER = "detail LIKE 'settled by %' OR detail LIKE 'rejected by %'"
_IS_DECIDED = f"(approved_by IS NOT NULL OR {_NAMES_ITS_DECIDER})"  # the condition of the index audit_decided
_DECIDER = (
    f"CASE WHEN {_NAMES_ITS_DECIDER} THEN REPLACE(REPLACE(detail, 'settled by ', ''), 'rejected by ', '')"
    " ELSE CAST(approved_by AS TEXT) END"
)


@dataclass(frozen=True)
class Term:
    """One word of a search. A row has it if any of these fits."""

    spellings: Collection[str]
    tools: Collection[str] = ()
    outcomes: Collection[str] = ()
    people: Collection[int] = ()  # who asked or who decided


@dataclass(frozen=True)
class Search:
    terms: Sequence[Term] = ()
    tool: str = ""
    outcome: str = ""
    user_id: int | None = None
    until: float | None = None


@dataclass(frozen=True)
class Found:
    rows: list[Row]  # newest first
    resume_before: int | None = None  # None once the oldest row has been looked at
    reached: float | None = None  # the time of that row


def decision_in(row: Row) -> tuple[str, int] | None:
    """What was done, and by whom. Such a row is stored under the write's requester."""
    found = row["confirmation_id"] and re.fullmatch("(settled|rejected) by ([0-9]{1,18})", row["detail"])
    return (found[1], int(found[2])) if found else None


async def search(db: Queries, wanted: Search, before: int, limit: int) -> Found:
    """Reads backwards for a bounded time."""
    deadline = time.monotonic() + _SEARCH_SECONDS
    if wanted.until is not None:
        before = min(before, await _first_id_at(db, wanted.until + _OUT_OF_ORDER_SECONDS))
    scopes = ["TRUE"]
    if wanted.user_id is not None:
        scopes = ["user_id = :user_id", f"{_IS_DECIDED} AND {_DECIDER} = '{int(wanted.user_id)}'"]
    conditions, values = _conditions(wanted)
    rows: list[Row] = []
    stride = _FIRST_STRIDE
    while True:
        started = time.monotonic()
        values |= {"before": before, "stride": stride, "limit": limit + 1 - len(rows)}
        last = f"SELECT id, at FROM audit WHERE {scopes[0]} AND id < :before ORDER BY id DESC LIMIT 1 OFFSET :stride"
        edge = await db.all(last, **values)
        before = edge[0]["id"] if edge else 0
        stretch = f"id < :before AND id >= :edge AND {conditions} ORDER BY id DESC LIMIT :limit"
        found = {
            row["id"]: row
            for scope in scopes
            for row in await db.all(f"SELECT * FROM audit WHERE {scope} AND {stretch}", edge=before, **values)
        }
        rows += (found[row_id] for row_id in sorted(found, reverse=True))
        if len(rows) > limit:
            return Found(rows[:limit], rows[limit - 1]["id"], rows[limit - 1]["at"])
        if not edge:
            return Found(rows)
        if time.monotonic() > deadline:
            return Found(rows, before, edge[0]["at"])
        if time.monotonic() - started < _STATEMENT_SECONDS:
            stride *= 2


def _conditions(wanted: Search) -> tuple[str, dict[str, Any]]:
    values = {name: getattr(wanted, name) for name in ("tool", "outcome", "user_id", "until")}
    conditions = [f"{name} = :{name}" for name in ("tool", "outcome") if values[name]]
    conditions += ["at < :until"] * (wanted.until is not None)

    def parameter(value: str) -> str:
        values[name := f"term{len(values)}"] = value
        return f":{name}"

    for term in wanted.terms:
        ways = [f"LOWER({_TEXT}) LIKE LOWER({parameter(one)}) ESCAPE '!'" for one in _patterns(term.spellings)]
        for column, names in (("tool", term.tools), ("outcome", term.outcomes)):
            ways += [f"{column} IN ({', '.join(map(parameter, names))})"] if names else []
        if ids := [str(int(one)) for one in term.people]:
            ways += [f"user_id IN ({', '.join(ids)})", f"{_DECIDER} IN ({', '.join(map(repr, ids))})"]
        conditions.append(f"({' OR '.join(ways)})")
    return " AND ".join(conditions) or "TRUE", values


def _patterns(spellings: Collection[str]) -> set[str]:
    """LOWER knows only ASCII on SQLite, so other scripts are tried in their usual cases."""
    cases = (str.lower, str.upper, str.title, str.capitalize)
    tried = {*spellings, *(case(one) for one in spellings if not one.isascii() for case in cases)}
    return {"%" + one.replace("!", "!!").replace("%", "!%").replace("_", "!_") + "%" for one in tried}


async def _first_id_at(db: Queries, at: float) -> int:
    """By bisection, which spares every audit row an entry in an index on time."""
    low, high = 0, int((await db.all("SELECT MAX(id) FROM audit"))[0][0] or 0) + 1
    while high - low > _FIRST_STRIDE:
        middle = (low + high) // 2
        rows = await db.all("SELECT at FROM audit WHERE id >= :id ORDER BY id LIMIT 1", id=middle)
        low, high = (middle, high) if rows and rows[0][0] < at else (low, middle)
    return high


async def steps_of_write(db: Queries, confirmation_id: str) -> list[Row]:
    """With those of the cards that it replaced or that replaced it. Empty if it has no turn or is no longer stored."""
    own = await db.all("SELECT turn_id, call_key FROM confirmations WHERE id = :id AND turn_id > 0", id=confirmation_id)
    if not own:
        return []
    in_turn = "SELECT confirmation_id FROM audit WHERE turn_id = :turn"
    same_call = f"SELECT id FROM confirmations WHERE id IN ({in_turn}) AND call_key = :key"
    ids, values = listed(row[0] for row in await db.all(same_call, turn=own[0][0], key=own[0][1]))
    steps = f"SELECT * FROM audit WHERE turn_id = :turn AND confirmation_id IN ({ids}) ORDER BY id DESC"
    return list(await db.all(steps, turn=own[0][0], **values))
