"""A change of state, and all that commits with it: the caps, the audit row, the cards, the admins' question."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.chat.outgoing import Address
from bot.config.schema import ADMIN
from bot.confirmations import caps, cards, copies
from bot.confirmations.copies import refresh as refresh
from bot.gate import pictures
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.config import Person
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import audit, confirmations, conversations, inbox
from storage.confirmation_records import (
    NOTHING_CHANGED,
    TERMINAL,
    UNDER_WAY,
    UNSTARTED,
    Audience,
    Confirmation,
    Outcome,
    State,
)
from storage.database import Transaction
from tools.values import to_json

NO_APPROVER = phrase("Nobody who could approve it can be reached.")
READ_AGAIN = "read again"  # the task that reads an unknown write's record
_REQUESTER_HAS_MOVED_ON = (State.AWAITING_APPROVAL, State.UNKNOWN)
_EMPTY_OUTCOME = Outcome()
_UNREADABLE_ALERT_SECONDS = 365 * 86_400
_Moved = tuple[Confirmation, State]  # and the state that it left


@dataclass(frozen=True, slots=True)
class ReadAgain:
    id: str  # of the confirmation


async def lock(services: Services, tx: Transaction, id_: str) -> tuple[LockedConversation, Confirmation] | None:
    """The requester's conversation, and the confirmation as it stands once that is locked."""
    found = await lock_card(services, tx, id_)
    return (found[0], found[1][0]) if found else None


async def lock_card(
    services: Services, tx: Transaction, id_: str
) -> tuple[LockedConversation, list[Confirmation]] | None:
    """As `lock`, for the writes on a card."""
    if not (seen := await confirmations.named(tx, id_)):
        return None
    chat = await LockedConversation.lock(services, tx, seen[0].conversation_id)
    writes = [await set_aside_if_unreadable(chat, one) for one in await confirmations.named(tx, id_) or seen]
    if any(_is_overdue(chat, one) for one in writes):
        overdue = [one for one in await confirmations.named(tx, writes[0].card_id) if _is_overdue(chat, one)]
        expired = {one.id: one for one in await move_all(chat, [(one, State.EXPIRED, Outcome()) for one in overdue])}
        writes = [expired.get(one.id, one) for one in writes]
    return chat, writes


def _is_overdue(chat: LockedConversation, write: Confirmation) -> bool:
    return write.expires_at is not None and write.expires_at <= chat.tx.now()


async def move(
    chat: LockedConversation,
    confirmation: Confirmation,
    state: State,
    outcome: Outcome = _EMPTY_OUTCOME,
    *,
    expires_at: float | None = None,
) -> Confirmation | None:
    """None when someone else moved it first."""
    return next(iter(await move_all(chat, [(confirmation, state, outcome)], expires_at=expires_at)), None)


async def move_all(
    chat: LockedConversation, moves: Sequence[tuple[Confirmation, State, Outcome]], *, expires_at: float | None = None
) -> list[Confirmation]:
    """Those that nobody else moved first. Each card is drawn once."""
    done: list[Confirmation] = []
    by_card: dict[str, list[_Moved]] = {}
    for confirmation, state, outcome in moves:
        if moved := await _save(chat, confirmation, state, outcome, expires_at):
            done.append(moved)
            if state is not State.RUNNING:  # its card already says "Working on it"
                by_card.setdefault(moved.card_id, []).append((moved, confirmation.state))
    for on_one_card in by_card.values():
        await _announce_all(chat, on_one_card)
    for moved in done:
        if moved.state is State.DONE:
            await pictures.queue_for_write(chat, moved)
        if moved.outcome.is_forgotten and moved.state in NOTHING_CHANGED:
            await confirmations.erase_unrun(chat.tx, moved.user_id, moved.id)
    return done


async def _save(
    chat: LockedConversation, confirmation: Confirmation, state: State, outcome: Outcome, expires_at: float | None
) -> Confirmation | None:
    old = confirmation.outcome
    is_late = old.is_late or (confirmation.state in _REQUESTER_HAS_MOVED_ON and state is not State.DECLINED)
    outcome = replace(
        outcome, by=outcome.by or old.by, is_late=is_late, is_forgotten=old.is_forgotten, resumes=old.resumes
    )
    outcome = replace(outcome, progress=outcome.progress or old.progress)
    if state in UNSTARTED:
        outcome = replace(outcome, unchanged_at=old.unchanged_at, baseline=old.baseline)
    moved = replace(confirmation, state=state, outcome=outcome, changed_at=chat.now(), expires_at=expires_at)
    if not await confirmations.save(chat.tx, moved, if_state=confirmation.state):
        return None
    if state in NOTHING_CHANGED:
        await caps.give_back(chat.tx, moved.reserved)
    return moved


async def end_unstarted(chat: LockedConversation, confirmation: Confirmation, why: str) -> Confirmation | None:
    return next(iter(await end_all_unstarted(chat, [confirmation], why)), None)


async def end_all_unstarted(chat: LockedConversation, writes: list[Confirmation], why: str) -> list[Confirmation]:
    moves = [(one, State.WITHDRAWN if one.state is State.PENDING else State.FAILED, Outcome(why)) for one in writes]
    return await move_all(chat, moves)


async def announce(chat: LockedConversation, moved: Confirmation, before: State) -> None:
    """Tells the audit and everyone who has the card, and wakes the conversation for its next step."""
    await _announce_all(chat, [(moved, before)])


async def _announce_all(chat: LockedConversation, on_one_card: list[_Moved]) -> None:
    for moved, before in on_one_card:
        if moved.state not in UNDER_WAY:
            await record(chat.tx, moved, before)
    await _tell_readers(chat, *on_one_card[-1])
    for moved, _ in on_one_card:
        if moved.state is State.UNKNOWN:
            for admin in await chat.config.holders(chat.tx, ADMIN):
                await copies.show(chat, [moved], Audience.ADMIN, admin)
            await ask_to_read_again(chat.tx, moved)
    await conversations.wake(chat.tx, chat.conversation.id)


async def _tell_readers(chat: LockedConversation, moved: Confirmation, before: State) -> None:
    """A card is edited at a person's decision, and then not until all that they set going has ended."""
    writes = await copies.beside(chat, moved)
    has_settled = not any(one.state in UNDER_WAY for one in writes)
    if before not in UNDER_WAY or has_settled:
        await copies.refresh(chat, moved, writes)
    if before is State.PENDING:
        await copies.close_edit_question(chat, moved.card_id)
    if has_settled:
        await copies.send_news(chat, writes)
    if moved.card_id != moved.id and not any(one.state is State.CONFIRMED for one in writes):
        await _ask_approvers_together(chat, writes)


async def approvers(chat: LockedConversation, role: str) -> list[Person]:
    return [one for one in await chat.config.holders(chat.tx, role) if one.id != chat.person.id]


async def _ask_approvers_together(chat: LockedConversation, writes: list[Confirmation]) -> None:
    """Each question gets a card of its own, so that "Approve all" can never cover a write that it did not show."""
    by_role: dict[str, list[Confirmation]] = {}
    for write in writes:
        if write.state is State.AWAITING_APPROVAL and not write.approval_card_id:
            by_role.setdefault(write.proposal.approver_role or "", []).append(write)
    unasked = []
    for role, asked in by_role.items():
        card_id = asked[0].id if len(asked) == 1 else new_id()
        for write in asked:
            write.approval_card_id = card_id
            await confirmations.save(chat.tx, write, if_state=write.state)
        holders = await approvers(chat, role)
        for approver in holders:
            await copies.show(chat, asked, Audience.APPROVER, approver)
        unasked += [] if holders else asked
    await end_all_unstarted(chat, unasked, NO_APPROVER)


def new_id() -> str:
    return secrets.token_urlsafe(16)


async def record(tx: Transaction, confirmation: Confirmation, before: State | None) -> None:
    outcome, confirmed_by, detail = confirmation.outcome, confirmation.user_id, confirmation.outcome.detail
    if confirmation.is_from_terminal:  # the operator, who has no id, confirmed it
        confirmed_by, detail = 0, ": ".join(filter(None, (TERMINAL, detail)))
    entry = audit.Entry(
        user_id=confirmation.user_id,
        tool=confirmation.tool,
        effect="write",
        outcome=confirmation.state,
        arguments=to_json(confirmation.proposal.values),
        result=outcome.result or outcome.text or outcome.why,
        detail=detail,
        milliseconds=outcome.milliseconds,
        turn_id=confirmation.turn_id,
        confirmation_id=confirmation.id,
        confirmed_by=None if before in (None, State.PENDING) else confirmed_by,
        approved_by=None if confirmation.state is State.REJECTED else confirmation.decided_by,
    )
    await audit.record(tx, entry)


async def ask_to_read_again(tx: Transaction, unknown: Confirmation) -> None:
    """In the program's own conversation, so that a shop that is down holds up nobody's chat."""
    if unknown.proposal.preview is not None:
        own = await conversations.enter(tx, 0, 0, 0)
        await inbox.add(tx, own.id, inbox.Kind.TASK, ReadAgain(unknown.id), task=READ_AGAIN)


async def contradict(chat: LockedConversation, settled: Confirmation, state: State, outcome: Outcome) -> None:
    """A write's real result has come after an admin settled it the other way. The result wins, and all are told."""
    unsettled = replace(settled, outcome=replace(settled.outcome, by=""))
    if not (
        real := await move(chat, unsettled, state, replace(outcome, detail=f"contradicts the state {settled.state}"))
    ):
        return
    if state is State.DONE:
        await caps.take_again(chat.tx, real.reserved)
    for admin in await chat.config.holders(chat.tx, ADMIN):
        await chat.send(cards.contradiction(real, admin.words), to=Address(admin.id))


async def set_aside_if_unreadable(chat: LockedConversation, confirmation: Confirmation) -> Confirmation:
    """A damaged row can never run. Its stored proposal is left as it is, for whoever looks into it."""
    if not confirmation.is_unreadable:
        return confirmation
    alert = phrase("⚠️ The stored card {id} of user {user} cannot be read, and was set aside.")
    which = {"id": confirmation.id, "user": confirmation.user_id}
    await alert_admins(
        chat.services, chat.tx, f"unreadable {confirmation.id}", _UNREADABLE_ALERT_SECONDS, alert, **which
    )
    if await confirmations.repair_state(chat.tx, confirmation.id):
        await announce(chat, confirmation, State.PENDING)
    if confirmation.state not in UNSTARTED:
        return confirmation
    return await end_unstarted(chat, confirmation, phrase("Its stored details were damaged.")) or confirmation
