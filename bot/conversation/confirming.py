"""A confirmation's life. Each change of state commits together with its audit row and its cards' new look.

Everything here is given a visit to the requester's conversation.
"""

import secrets
import time
from dataclasses import asdict, replace
from typing import Any

from bot.chat.outgoing import Address, Notice, Span
from bot.config.schema import ADMIN
from bot.confirmations import caps, cards
from bot.confirmations.cards import Audience
from bot.gate.proposal import Proposal
from bot.locales.words import phrase, words_for
from bot.runtime.config import Person
from bot.runtime.transactions import LockedConversation, Services
from storage import audit, backups, confirmations, conversations, inbox, marks
from storage.confirmations import UNDER_WAY, Confirmation, State
from storage.database import Queries, Transaction
from tools.contract import Tool
from tools.errors import Refused
from tools.values import to_json

PAUSED = "writes paused"  # a mark
READ_AGAIN = "read again"  # a task
NOT_ALLOWED = phrase("The requester may no longer do this.")
NO_APPROVER = phrase("Nobody who could approve it can be reached.")
_DAY_SECONDS = 86_400
_NOTHING_HAPPENED = (State.FAILED, State.CANCELLED, State.REJECTED, State.EXPIRED, State.WITHDRAWN)
_REQUESTER_HAS_MOVED_ON = (State.AWAITING_APPROVAL, State.UNKNOWN)


async def refuse_if_paused(db: Queries) -> None:
    if await marks.read(db, PAUSED) is not None:
        raise Refused(phrase("An admin has paused all changes for now."))


async def has_written_again(chat: LockedConversation) -> bool:
    return bool(await inbox.count(chat.tx, chat.conversation.id, inbox.Kind.MESSAGE, inbox.Kind.RESET))


async def twins(chat: LockedConversation, digest: str) -> list[Confirmation]:
    """Recent identical calls. Staff also learn of their colleagues'; a customer only of their own."""
    found = await confirmations.identical(chat.tx, digest, time.time() - _DAY_SECONDS)
    return [one for one in found if one.user_id == chat.person.id or chat.person.roles]


async def open_card(
    chat: LockedConversation, tool: Tool, proposal: Proposal, turn_id: int, call_key: str
) -> Confirmation:
    """Raises Refused when there must be no card."""
    tx, conversation = chat.tx, chat.conversation
    if await has_written_again(chat):
        raise Refused("Not shown and not run: the user has written again. Read that first, then call again if needed.")
    await refuse_if_paused(tx)
    for twin in await twins(chat, digest := proposal.digest):
        is_own = twin.user_id == chat.person.id
        if twin.state in (State.AWAITING_APPROVAL, *UNDER_WAY) or (is_own and twin.state is State.PENDING):
            raise Refused(f"An identical call is already {twin.state}, so this one was not made. Do not repeat it.")
        if twin.state is State.CANCELLED and twin.turn_id == turn_id:
            raise Refused("The user has just declined this very call. Do not repeat it unless they ask again.")
        if twin.state in (State.DONE, State.UNKNOWN):
            proposal.repeats = twin.state
    proposal.restored = await backups.restored_at(tx) > time.time() - _DAY_SECONDS  # a twin may be forgotten
    await caps.check(chat, tool, proposal)
    now = time.time()
    confirmation = Confirmation(
        id=secrets.token_urlsafe(16),
        conversation_id=conversation.id,
        generation=conversation.generation,
        turn_id=turn_id,
        call_key=call_key,
        user_id=conversation.user_id,
        chat_id=conversation.chat_id,
        thread_id=conversation.thread_id,
        tool=tool.name,
        digest=digest,
        proposal=asdict(proposal),
        state=State.PENDING,
        created_at=now,
        changed_at=now,
        expires_at=now + chat.config.limits.confirmation_seconds,
    )
    await confirmations.add(tx, confirmation)
    await audit.record(tx, _entry(confirmation, None))
    await show(chat.services, tx, confirmation, Audience.REQUESTER, chat.person, chat.address)
    return confirmation


async def show(
    services: Services, tx: Transaction, confirmation: Confirmation, audience: Audience, reader: Person, at: Address
) -> None:
    await confirmations.add_copy(tx, confirmation.id, audience, at.chat_id, at.thread_id, reader.user.language)
    await services.outbox.send(tx, at, cards.card(confirmation, audience, reader.words))


async def move(
    chat: LockedConversation,
    confirmation: Confirmation,
    state: State,
    outcome: dict[str, Any] | None = None,
    **changes: Any,
) -> Confirmation | None:
    """None when someone else moved it first.

    `outcome` may hold `why` (a phrase), `text` (a receipt or a reason), `result` (for the model), `by` (a name),
    `detail` and `milliseconds`.
    """
    tx = chat.tx
    kept = {key: confirmation.outcome[key] for key in ("by", "is_late", "is_forgotten") if key in confirmation.outcome}
    if confirmation.state in _REQUESTER_HAS_MOVED_ON and state is not State.CANCELLED:
        kept["is_late"] = True
    moved = await confirmations.move(tx, confirmation, state, outcome=kept | (outcome or {}), **changes)
    if not moved or state is State.RUNNING:  # running looks like the state before it
        return moved
    if state in _NOTHING_HAPPENED:
        await caps.give_back(tx, moved.reserved)
    await announce(chat, moved, confirmation.state)
    if moved.outcome.get("is_forgotten") and state in _NOTHING_HAPPENED:
        await confirmations.erase_unrun(tx, moved.user_id, moved.id)
    return moved


async def announce(chat: LockedConversation, moved: Confirmation, before: State) -> None:
    """Tells the record, everyone who has its card, and the model."""
    await refresh(chat, moved)
    if moved.state not in UNDER_WAY:
        await audit.record(chat.tx, _entry(moved, before))
        if moved.outcome.get("is_late") and not chat.person.user.blocked:  # an edit far up the chat notifies nobody
            described = cards.describe(Proposal(**moved.proposal), chat.words)
            await chat.send(Notice([*cards.outcome_of(moved, chat.words), Span("\n\n"), *described]))
    if moved.state is State.UNKNOWN:
        for admin in await chat.config.holders(chat.tx, ADMIN):
            await show(chat.services, chat.tx, moved, Audience.ADMIN, admin, Address(admin.id))
        await ask_to_read_again(chat.tx, moved)
    await conversations.wake(chat.tx, chat.conversation.id)


async def ask_to_read_again(tx: Transaction, unknown: Confirmation) -> None:
    """In the program's own conversation, so that a shop that is down holds up nobody's chat."""
    if unknown.proposal["preview"] is not None:
        own = await conversations.enter(tx, 0, 0, 0)
        await inbox.add(tx, own.id, inbox.Kind.TASK, {"id": unknown.id}, task=READ_AGAIN)


async def end_disallowed(services: Services, tx: Transaction, user_id: int) -> None:
    """Ends the waiting writes that their requester may no longer make, so that none comes back with the access."""
    for conversation_id in await conversations.ids_of_user(tx, user_id):
        chat = await LockedConversation.lock(services, tx, conversation_id)
        allowed = chat.config.tools_for(chat.person.roles, private=chat.address.is_private).tools
        for waiting in await confirmations.unstarted(tx, conversation_id):
            if waiting.tool not in allowed or not chat.config.admits(chat.person):
                state = State.WITHDRAWN if waiting.state is State.PENDING else State.FAILED
                await move(chat, waiting, state, {"why": NOT_ALLOWED})


async def contradict(chat: LockedConversation, settled: Confirmation, state: State, outcome: dict[str, Any]) -> None:
    """A write's real result has come after an admin settled it the other way. Only they can put that right."""
    real = replace(settled, state=state, outcome=outcome | {"detail": f"contradicts the state {settled.state}"})
    await audit.record(chat.tx, _entry(real, settled.state))
    for admin in await chat.config.holders(chat.tx, ADMIN):
        words = admin.words
        heading = Span(words("⚠️ A late result contradicts how this action was settled. Its real outcome:") + "\n")
        reference = [Span("\n\n" + words("Reference:") + " "), Span(real.id, "value"), Span("\n")]
        spans = [heading, *cards.outcome_of(real, words), *reference, *cards.describe(Proposal(**real.proposal), words)]
        await chat.services.outbox.send(chat.tx, Address(admin.id), Notice(spans))


async def refresh(chat: LockedConversation, confirmation: Confirmation) -> None:
    for audience, chat_id, thread_id, language in await confirmations.copies(chat.tx, confirmation.id):
        card = cards.card(confirmation, Audience(audience), words_for(language))
        await chat.services.outbox.update(chat.tx, Address(chat_id, thread_id), card)


async def withdraw_pending(chat: LockedConversation, why: str = "") -> None:
    for confirmation in await confirmations.untold(chat.tx, chat.conversation.id):
        if confirmation.state is State.PENDING:
            await move(chat, confirmation, State.WITHDRAWN, {"why": why})


async def fail_unstarted(chat: LockedConversation) -> None:
    for confirmation in await confirmations.untold(chat.tx, chat.conversation.id):
        if confirmation.state in (State.CONFIRMED, State.APPROVED):
            await move(chat, confirmation, State.FAILED, {"why": phrase("It was never started.")})


async def expire_if_due(chat: LockedConversation, confirmation: Confirmation) -> Confirmation:
    if confirmation.expires_at is not None and confirmation.expires_at <= time.time():
        return await move(chat, confirmation, State.EXPIRED) or confirmation
    return confirmation


async def visit_requester(
    services: Services, tx: Transaction, confirmation_id: str
) -> tuple[LockedConversation, Confirmation] | None:
    """The confirmation as it stands once its conversation is locked."""
    if not (seen := await confirmations.get(tx, confirmation_id)):
        return None
    chat = await LockedConversation.lock(services, tx, seen.conversation_id)
    return chat, await expire_if_due(chat, await confirmations.get(tx, confirmation_id) or seen)


async def expire_overdue(services: Services) -> None:
    for confirmation in await confirmations.overdue(services.database):
        async with services.database.transaction() as tx:
            await visit_requester(services, tx, confirmation.id)


async def card_was_refused(services: Services, tx: Transaction, key: str, chat_id: int) -> None:
    """Telegram will not deliver a copy. Without any approver's copy, the request would wait in vain."""
    confirmation_id, _, audience = key.partition(":")
    if audience == Audience.APPROVER and (found := await visit_requester(services, tx, confirmation_id)):
        chat, confirmation = found
        await confirmations.remove_copy(tx, confirmation_id, audience, chat_id)
        others = [copy for copy in await confirmations.copies(tx, confirmation_id) if copy["audience"] == audience]
        if not others and confirmation.state is State.AWAITING_APPROVAL:
            await move(chat, confirmation, State.FAILED, {"why": NO_APPROVER})


def _entry(confirmation: Confirmation, before: State | None) -> audit.Entry:
    outcome = confirmation.outcome
    was_confirmed = before not in (None, State.PENDING)
    was_approved = confirmation.state is not State.REJECTED
    return audit.Entry(
        user_id=confirmation.user_id,
        tool=confirmation.tool,
        effect="write",
        outcome=confirmation.state,
        arguments=to_json(Proposal(**confirmation.proposal).values),
        result=outcome.get("result") or outcome.get("text") or outcome.get("why", ""),
        detail=outcome.get("detail", ""),
        milliseconds=outcome.get("milliseconds"),
        turn_id=confirmation.turn_id,
        confirmation_id=confirmation.id,
        confirmed_by=confirmation.user_id if was_confirmed else None,
        approved_by=confirmation.decided_by if was_approved else None,
    )
