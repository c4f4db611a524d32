"""A change of state, and all that commits with it: the caps, the audit row, the cards, the admins' question."""

from dataclasses import dataclass, replace

from bot.chat.outgoing import Address, Notice, Span
from bot.config.schema import ADMIN
from bot.confirmations import caps, cards, files
from bot.locales.words import phrase, words_for
from bot.runtime.alerts import alert_admins
from bot.runtime.config import Person
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import audit, confirmations, conversations, inbox, users
from storage.confirmation_records import (
    NOTHING_CHANGED,
    TERMINAL,
    UNDER_WAY,
    UNSTARTED,
    Audience,
    CardCopy,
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


@dataclass(frozen=True, slots=True)
class ReadAgain:
    id: str  # of the confirmation


async def lock(services: Services, tx: Transaction, id_: str) -> tuple[LockedConversation, Confirmation] | None:
    """The requester's conversation, and the confirmation as it stands once that is locked."""
    if not (seen := await confirmations.get(tx, id_)):
        return None
    chat = await LockedConversation.lock(services, tx, seen.conversation_id)
    confirmation = await set_aside_if_unreadable(chat, await confirmations.get(tx, id_) or seen)
    if confirmation.expires_at is not None and confirmation.expires_at <= tx.now():
        confirmation = await move(chat, confirmation, State.EXPIRED) or confirmation
    return chat, confirmation


async def move(
    chat: LockedConversation,
    confirmation: Confirmation,
    state: State,
    outcome: Outcome = _EMPTY_OUTCOME,
    *,
    expires_at: float | None = None,
) -> Confirmation | None:
    """None when someone else moved it first."""
    old = confirmation.outcome
    is_late = old.is_late or (confirmation.state in _REQUESTER_HAS_MOVED_ON and state is not State.DECLINED)
    outcome = replace(
        outcome, by=outcome.by or old.by, is_late=is_late, is_forgotten=old.is_forgotten, resumes=old.resumes
    )
    outcome = replace(outcome, progress=outcome.progress or old.progress)
    moved = replace(confirmation, state=state, outcome=outcome, changed_at=chat.now(), expires_at=expires_at)
    if not await confirmations.save(chat.tx, moved, if_state=confirmation.state):
        return None
    if state in NOTHING_CHANGED:
        await caps.give_back(chat.tx, moved.reserved)
    if state is not State.RUNNING:  # its card already says "Working on it"
        await announce(chat, moved, confirmation.state)
    if outcome.is_forgotten and state in NOTHING_CHANGED:
        await confirmations.erase_unrun(chat.tx, moved.user_id, moved.id)
    return moved


async def end_unstarted(chat: LockedConversation, confirmation: Confirmation, why: str) -> Confirmation | None:
    state = State.WITHDRAWN if confirmation.state is State.PENDING else State.FAILED
    return await move(chat, confirmation, state, Outcome(why))


async def end_all_unstarted(chat: LockedConversation, writes: list[Confirmation], why: str) -> None:
    for write in writes:
        await end_unstarted(chat, write, why)


async def lock_card(
    services: Services, tx: Transaction, id_: str
) -> tuple[LockedConversation, list[Confirmation]] | None:
    found = await lock(services, tx, id_)
    return (found[0], [found[1]]) if found else None


async def announce(chat: LockedConversation, moved: Confirmation, before: State) -> None:
    """Tells the audit and everyone who has the card, and wakes the conversation for its next step."""
    await refresh(chat, moved)
    if moved.state not in UNDER_WAY:
        await record(chat.tx, moved, before)
        if moved.outcome.is_late and not chat.person.user.blocked:  # editing an old card gives no notification
            described = cards.describe(moved.proposal, chat.words)
            await chat.send(Notice([*cards.outcome_of(moved, chat.words), Span("\n\n"), *described]))
    if moved.state is State.UNKNOWN:
        for admin in await chat.config.holders(chat.tx, ADMIN):
            await show(chat, moved, Audience.ADMIN, admin)
        await ask_to_read_again(chat.tx, moved)
    await conversations.wake(chat.tx, chat.conversation.id)


async def show(
    chat: LockedConversation, confirmation: Confirmation, audience: Audience, reader: Person, at: Address | None = None
) -> None:
    """Sends a new copy of the card, by default to the reader's private chat."""
    at = at or Address(reader.id)
    copy = CardCopy(audience, at.chat_id, at.thread_id, reader.user.language)
    await confirmations.add_copy(chat.tx, confirmation.card_id, copy)
    await chat.send(cards.card(confirmation, audience, reader.words), to=at)
    await files.pass_on(chat, confirmation, audience, at)


async def refresh(chat: LockedConversation, confirmation: Confirmation) -> None:
    for copy in await confirmations.copies(chat.tx, confirmation.card_id):
        card = cards.card(await _as_seen_by(chat, confirmation, copy), copy.audience, words_for(copy.language))
        await chat.services.outbox.update(chat.tx, Address(copy.chat_id, copy.thread_id), card)


async def _as_seen_by(chat: LockedConversation, confirmation: Confirmation, copy: CardCopy) -> Confirmation:
    """An approver or admin who has lost the role learns how it ended, but gets no receipt or record."""
    role = {Audience.APPROVER: confirmation.proposal.approver_role, Audience.ADMIN: ADMIN}.get(copy.audience)
    may_hold_a_record = confirmation.state in (State.DONE, State.PARTIAL, State.UNKNOWN)
    if role and may_hold_a_record and role not in chat.config.person(await users.get(chat.tx, copy.chat_id)).roles:
        return replace(confirmation, outcome=Outcome())
    return confirmation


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
    """A write's real result has come after an admin settled it the other way. Only they can put that right."""
    real = replace(settled, state=state, outcome=replace(outcome, detail=f"contradicts the state {settled.state}"))
    await record(chat.tx, real, settled.state)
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
