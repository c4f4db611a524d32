"""What is known about each Telegram user."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from storage.database import Queries, Row, Transaction, listed
from storage.json_text import dump, load

_COLUMNS = (
    "id, name, language, roles, blocked, phone, email, account, timezone, account_found_at, phone_moved, has_refused"
)
Detail = Literal["phone", "email", "account", "timezone"]


@dataclass(slots=True)
class User:
    id: int
    name: str = ""
    language: str = ""
    granted_roles: tuple[str, ...] = ()
    blocked: bool = False
    phone: str | None = None
    email: str | None = None
    account: str | None = None
    timezone: str | None = None
    # When a lookup last found the account; None for one that came by a signed link.
    account_found_at: float | None = field(default=None, compare=False)
    phone_moved: bool = field(default=False, compare=False)  # another Telegram account has proved the number since
    has_refused: bool = field(
        default=False, compare=False
    )  # Telegram refused a notice, and they have not written since


@dataclass(frozen=True, slots=True)
class Lookup:
    """What the shop said about a phone or an email."""

    by: Literal["phone", "email"]
    value: str
    account: str | None


def _user(row: Row) -> User:
    roles, moved, refused = tuple(load(row[3])), bool(row[10]), bool(row[11])
    return User(row[0], row[1], row[2], roles, bool(row[4]), row[5], row[6], row[7], row[8], row[9], moved, refused)


async def get(db: Queries, user_id: int) -> User:
    rows = await db.all(f"SELECT {_COLUMNS} FROM users WHERE id = :id", id=user_id)
    return _user(rows[0]) if rows else User(user_id)


async def seen(tx: Transaction, user_id: int, name: str, language: str) -> User:
    row = await tx.one(
        "INSERT INTO users (id, name, language) VALUES (:id, :name, :language) ON CONFLICT (id) DO UPDATE"
        " SET name = :name, language = COALESCE(NULLIF(:language, ''), users.language), has_refused = 0"
        f" RETURNING {_COLUMNS}",
        id=user_id,
        name=name,
        language=language,
    )
    return _user(row)


async def count_message(tx: Transaction, user_id: int, sent_at: float) -> int:
    """How many messages the user has sent in the minute that began with the first of them."""
    ((count,),) = await tx.all(
        "UPDATE users SET minute_count = CASE WHEN ABS(:at - minute_start) < 60 THEN minute_count + 1 ELSE 1 END,"
        " minute_start = CASE WHEN ABS(:at - minute_start) < 60 THEN minute_start ELSE :at END"
        " WHERE id = :id RETURNING minute_count",
        id=user_id,
        at=float(sent_at),
    )
    return int(count)


async def with_granted_roles(db: Queries) -> list[User]:
    return [_user(row) for row in await db.all(f"SELECT {_COLUMNS} FROM users WHERE roles <> '[]' ORDER BY id")]


async def having(
    db: Queries, column: Literal["id", "phone", "email", "account"], values: Collection[object]
) -> list[User]:
    names, parameters = listed(values)
    rows = await db.all(f"SELECT {_COLUMNS} FROM users WHERE {column} IN ({names}) ORDER BY id", **parameters)
    return [_user(row) for row in rows]


async def to_look_up(
    db: Queries,
    by: Literal["phone", "email"],
    which: Literal["new", "without", "with", "answered"],
    before: float,
    limit: int,
) -> list[User]:
    """People to ask the shop about, the oldest lookup first.

    "new" were never looked up. "with" and "without" an account were last looked up before `before`. "answered" is
    "without", leaving out those whose last lookup failed.
    """
    without = "account IS NULL AND COALESCE(phone, email) IS NOT NULL"
    chosen = {
        "new": f"{without} AND account_found_at IS NULL",
        "without": f"{without} AND account_found_at < :before",
        "answered": f"{without} AND account_found_at > 0 AND account_found_at < :before",
        "with": "account IS NOT NULL AND account_found_at < :before",
    }[which]
    own = "phone IS NOT NULL AND phone_moved = 0" if by == "phone" else "email IS NOT NULL"
    rows = await db.all(
        f"SELECT {_COLUMNS} FROM users WHERE {chosen} AND {own} AND blocked = 0 ORDER BY account_found_at LIMIT :limit",
        limit=limit,
        **({} if which == "new" else {"before": float(before)}),
    )
    return [_user(row) for row in rows]


async def note_failed_lookup(tx: Transaction, user_id: int) -> None:
    """Someone without an account is then the first to be looked up again."""
    await tx.run("UPDATE users SET account_found_at = 0 WHERE id = :id AND account IS NULL", id=user_id)


async def _set(tx: Transaction, user_id: int, column: str, value: object) -> None:
    await tx.run(
        f"INSERT INTO users (id, {column}) VALUES (:id, :value) ON CONFLICT (id) DO UPDATE SET {column} = :value",
        id=user_id,
        value=value,
    )


async def set_detail(tx: Transaction, user_id: int, detail: Detail, value: str | None) -> None:
    """An account that is set here counts as linked, and is never looked up."""
    await _set(tx, user_id, detail, value)
    if detail == "account":
        await _set(tx, user_id, "account_found_at", None)
    elif detail == "phone" and value:
        moved = "UPDATE users SET phone_moved = CASE WHEN id = :id THEN 0 ELSE 1 END WHERE phone = :phone"
        await tx.run(moved, id=user_id, phone=value)


async def record_lookup(tx: Transaction, user_id: int, lookup: Lookup) -> None:
    """Changes nothing if the user has meanwhile linked an account, or proved another phone or email."""
    await tx.run(
        "UPDATE users SET account = :account, account_found_at = :now"
        f" WHERE id = :id AND {lookup.by} = :value AND (account IS NULL OR account_found_at IS NOT NULL)",
        id=user_id,
        account=lookup.account,
        value=lookup.value,
        now=tx.now(),
    )


async def expire_lookup(tx: Transaction, user_id: int) -> None:
    await tx.run("UPDATE users SET account_found_at = 0 WHERE id = :id AND account_found_at IS NOT NULL", id=user_id)


async def set_roles(tx: Transaction, user_id: int, roles: set[str]) -> None:
    await _set(tx, user_id, "roles", dump(sorted(roles)))


async def set_blocked(tx: Transaction, user_id: int, blocked: bool) -> None:
    await _set(tx, user_id, "blocked", int(blocked))


async def note_refusal(tx: Transaction, user_id: int) -> None:
    await _set(tx, user_id, "has_refused", 1)


async def erase_identity(tx: Transaction, user_id: int) -> None:
    await tx.run(
        "UPDATE users SET name = '', phone = NULL, email = NULL, account = NULL, timezone = NULL WHERE id = :id",
        id=user_id,
    )
