"""Confirmations and the copies of their cards. Each change of state is one conditional UPDATE, which settles races."""

from dataclasses import fields

from storage import expiring_keys, offers
from storage.confirmation_records import (
    MOVES,
    NOTHING_CHANGED,
    OPPOSITES,
    UNSTARTED,
    Audience,
    CardCopy,
    Confirmation,
    Outcome,
    Proposal,
    State,
)
from storage.database import Queries, Row, Transaction
from storage.expiring_keys import Key
from storage.json_text import as_record, dump, load

_NAMES = [column.name for column in fields(Confirmation) if column.name != "is_unreadable"]
_COLUMNS = ", ".join(_NAMES)
_JSON = ("proposal", "reserved", "outcome")
_CHANGEABLE = ("state", "changed_at", "expires_at", "decided_by", "reserved", "outcome", "approval_card_id")
EDIT_QUESTION = "edit"  # in the key of a message, in place of an audience


def _listed(states: tuple[State, ...]) -> str:
    return ", ".join(f"'{state}'" for state in states)


def _confirmation(row: Row) -> Confirmation:
    """Never raises: one damaged row must not stop its conversation, or the jobs that read everyone's rows."""
    values = dict(zip(_NAMES, row, strict=True))
    try:
        return as_record(Confirmation, values | {name: load(values[name]) for name in _JSON})
    except (ValueError, TypeError, RecursionError):
        state = State(values["state"]) if values["state"] in list(State) else State.UNKNOWN
        values |= {"proposal": Proposal.empty(values["tool"]), "reserved": [], "outcome": Outcome()}
        values |= {"state": state, "expires_at": None}
        return Confirmation(**values, is_unreadable=True)


def _stored(confirmation: Confirmation, names: tuple[str, ...]) -> dict[str, object]:
    values = {name: getattr(confirmation, name) for name in names}
    return {name: dump(value) if name in _JSON else value for name, value in values.items()}


async def _where(db: Queries, condition: str, **parameters: object) -> list[Confirmation]:
    order = "created_at, length(call_key), call_key"  # the writes of one card, as the model made its calls
    rows = await db.all(f"SELECT {_COLUMNS} FROM confirmations WHERE {condition} ORDER BY {order}", **parameters)
    return [_confirmation(row) for row in rows]


async def add(tx: Transaction, confirmation: Confirmation) -> None:
    values = _stored(confirmation, tuple(_NAMES))
    await tx.run(f"INSERT INTO confirmations ({_COLUMNS}) VALUES (:{', :'.join(_NAMES)})", **values)


async def save(tx: Transaction, changed: Confirmation, *, if_state: State) -> bool:
    """False when the stored row is no longer in the state that the caller saw."""
    is_known = changed.state is if_state or {changed.state, if_state} == OPPOSITES
    assert is_known or changed.state in MOVES[if_state], f"{if_state} cannot become {changed.state}"
    assignments = ", ".join(f"{name} = :{name}" for name in _CHANGEABLE)
    update = f"UPDATE confirmations SET {assignments} WHERE id = :id AND state = :seen"
    is_saved = bool(await tx.run(update, id=changed.id, seen=if_state.value, **_stored(changed, _CHANGEABLE)))
    if is_saved and changed.proposal.question and changed.state in NOTHING_CHANGED:
        await offers.reopen(tx, changed.proposal.question, changed.id)
    return is_saved


async def save_proposal(tx: Transaction, confirmation_id: str, proposal: Proposal) -> None:
    await tx.run("UPDATE confirmations SET proposal = :new WHERE id = :id", id=confirmation_id, new=dump(proposal))


async def repair_state(tx: Transaction, confirmation_id: str) -> bool:
    """Makes a row unknown if its state is not one at all."""
    update = "UPDATE confirmations SET state = 'unknown', expires_at = NULL WHERE id = :id"
    return bool(await tx.run(f"{update} AND state NOT IN ({_listed(tuple(State))})", id=confirmation_id))


async def mark_told(tx: Transaction, confirmation: Confirmation) -> None:
    await tx.run("UPDATE confirmations SET told = :state WHERE id = :id", id=confirmation.id, state=confirmation.state)


async def get(db: Queries, confirmation_id: str) -> Confirmation | None:
    return next(iter(await _where(db, "id = :id", id=confirmation_id)), None)


async def named(db: Queries, id_: str) -> list[Confirmation]:
    """The write with this id, or the writes on the card with it."""
    return await _where(db, "id = :id OR card_id = :id OR approval_card_id = :id", id=id_) if id_ else []


async def of_turn(db: Queries, write: Confirmation) -> list[Confirmation]:
    """The stored writes that were asked for together with this one."""
    if not write.turn_id:
        return await named(db, write.card_id)
    condition = "turn_id = :turn_id AND conversation_id = :id"
    return await _where(db, condition, turn_id=write.turn_id, id=write.conversation_id)


async def untold(db: Queries, conversation_id: int) -> list[Confirmation]:
    """Those whose state the model has not been told: every one that is pending or under way, and late outcomes."""
    return await _where(db, "conversation_id = :id AND told <> state", id=conversation_id)


async def unstarted(db: Queries, conversation_id: int) -> list[Confirmation]:
    return await _where(db, f"state IN ({_listed(UNSTARTED)}) AND conversation_id = :id", id=conversation_id)


async def identical(db: Queries, digest: str, changed_since: float) -> list[Confirmation]:
    condition = "digest = :digest AND (changed_at > :since OR expires_at IS NOT NULL)"
    return await _where(db, condition, digest=digest, since=changed_since)


async def lock_identical(tx: Transaction, digest: str) -> None:
    """Puts two people's taps on identical writes in an order."""
    await expiring_keys.add(tx, Key.CALL, digest, 0)


async def of_user(db: Queries, user_id: int) -> list[Confirmation]:
    return await _where(db, "user_id = :user_id", user_id=user_id)


async def ids_of_user(db: Queries, user_id: int) -> list[str]:
    rows = await db.all("SELECT id FROM confirmations WHERE user_id = :id ORDER BY created_at, id", id=user_id)
    return [row[0] for row in rows]


async def in_state(db: Queries, state: State) -> list[Confirmation]:
    return await _where(db, "state = :state", state=state.value)


async def overdue(db: Queries) -> list[Confirmation]:
    return await _where(db, "state IN ('pending', 'awaiting approval') AND expires_at <= :now", now=db.now())


async def erase_unrun(tx: Transaction, user_id: int, only: str | None = None) -> None:
    """Empties the user's confirmations that certainly changed nothing, and their audit rows.

    One that was ever unknown stays: it may have run, whatever an admin decided. So does one whose steps were undone.
    """
    unrun = (
        "SELECT id FROM confirmations WHERE user_id = :user_id AND id = COALESCE(:only, id)"
        f" AND state IN ({_listed(NOTHING_CHANGED)}) AND id NOT IN ("
        "SELECT confirmation_id FROM audit WHERE user_id = :user_id AND outcome IN ('unknown', 'done')"
        " AND confirmation_id <> '')"
    )
    which = {"user_id": user_id, "only": only}
    blank_audit = "UPDATE audit SET arguments = '', result = '', detail = '' WHERE user_id = :user_id"
    await tx.run(f"{blank_audit} AND confirmation_id IN ({unrun})", **which)
    blank = "UPDATE confirmations SET proposal = :empty, digest = '', outcome = '{}', told = state"
    await tx.run(f"{blank} WHERE id IN ({unrun})", empty=dump(Proposal.empty()), **which)


async def purge(tx: Transaction, before: float, limit: int) -> int:
    """Old confirmations that have ended. An unknown one stays until an admin settles it."""
    rows = await tx.all(
        "SELECT id, card_id, approval_card_id FROM confirmations"
        f" WHERE state IN ({_listed((State.DONE, State.PARTIAL, *NOTHING_CHANGED))})"
        " AND changed_at < :before LIMIT :limit",
        before=before,
        limit=limit,
    )
    for row in rows:
        await tx.run("DELETE FROM confirmations WHERE id = :id", id=row[0])
    for card_id in {one for row in rows for one in row if one}:
        if not await named(tx, card_id):
            for reader in {EDIT_QUESTION, *(copy.audience for copy in await copies(tx, card_id))}:
                await tx.run("DELETE FROM card_messages WHERE card = :card", card=f"{card_id}:{reader}")
            await tx.run("DELETE FROM card_copies WHERE card_id = :id", id=card_id)
    return len(rows)


async def add_copy(tx: Transaction, card_id: str, copy: CardCopy) -> None:
    await tx.run(
        "INSERT INTO card_copies (card_id, audience, chat_id, thread_id, language)"
        " VALUES (:id, :audience, :chat_id, :thread_id, :language) ON CONFLICT DO NOTHING",
        id=card_id,
        **copy._asdict(),
    )


async def remove_copy(tx: Transaction, card_id: str, audience: Audience, chat_id: int) -> None:
    await tx.run(
        "DELETE FROM card_copies WHERE card_id = :id AND audience = :audience AND chat_id = :chat_id",
        id=card_id,
        audience=audience,
        chat_id=chat_id,
    )


async def copies(db: Queries, card_id: str) -> list[CardCopy]:
    rows = await db.all(
        "SELECT audience, chat_id, thread_id, language FROM card_copies WHERE card_id = :id", id=card_id
    )
    return [CardCopy(Audience(row[0]), row[1], row[2], row[3]) for row in rows]
