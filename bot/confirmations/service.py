"""A write's life, in order: `propose`, `decide`, `start`, `finish`. The chat, the terminal and the console call these.

`chat` is always the requester's conversation. Its lock puts taps, messages and the steps below in one order.
"""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from bot.chat.buttons import Decision
from bot.confirmations import (
    accounts,
    caps,
    cards,
    copies,
    offers,
    overwrites,
    recheck,
    same_record,
    splitting,
    step_outcomes,
    texts,
    transitions,
)
from bot.confirmations.execute import Ending, Write
from bot.confirmations.transitions import move
from bot.locales.words import phrase
from bot.runtime.config import Person
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import audit, backups, confirmations
from storage.confirmation_records import (
    MOVES,
    OPPOSITES,
    UNDER_WAY,
    Audience,
    Call,
    CapShare,
    Confirmation,
    Outcome,
    Proposal,
    State,
)
from storage.database import StorageError
from tools.contract import Tool
from tools.errors import Refused, ToolError

log = logging.getLogger(__name__)

# Whose decision each is, the states in which it can be made, and the state that it leads to.
_DECISIONS: dict[Decision, tuple[Audience, tuple[State, ...], State | None]] = {
    Decision.CONFIRM: (Audience.REQUESTER, (State.PENDING,), State.CONFIRMED),
    Decision.DECLINE: (Audience.REQUESTER, (State.PENDING, State.AWAITING_APPROVAL), State.DECLINED),
    Decision.EDIT: (Audience.REQUESTER, (State.PENDING,), None),
    Decision.APPROVE: (Audience.APPROVER, (State.AWAITING_APPROVAL,), State.APPROVED),
    Decision.REJECT: (Audience.APPROVER, (State.AWAITING_APPROVAL,), State.REJECTED),
    Decision.REJECT_WITH_REASON: (Audience.APPROVER, (State.AWAITING_APPROVAL,), None),
    Decision.WAS_DONE: (Audience.ADMIN, (State.UNKNOWN,), State.DONE),
    Decision.WAS_NOT_DONE: (Audience.ADMIN, (State.UNKNOWN,), State.FAILED),
    Decision.READ_AGAIN: (Audience.ADMIN, (State.UNKNOWN,), None),
}
_LATE_SECONDS = 300  # how long a result is awaited after the time limit


class NotTheirs(Exception):
    """The decision is somebody else's to make."""


class NewCard:
    """Gathers the writes of one reply. `send` must follow in the same transaction."""

    def __init__(self, chat: LockedConversation) -> None:
        self._chat = chat
        self._drafts: list[Confirmation] = []
        self._held: list[CapShare] = []  # until `send`, so that the caps count the whole card

    async def add(self, tool: Tool, proposal: Proposal, call: Call) -> None:
        """Raises Refused when the write must not be on the card."""
        pending = await draft(self._chat, tool, proposal, call)
        if any(one.digest == pending.digest for one in self._drafts):
            raise _already(State.PENDING)
        self._held += await caps.reserve(self._chat, tool, proposal)
        self._drafts.append(pending)

    async def send(self) -> None:
        """Stores the writes, if there are any, and sends their card."""
        if not self._drafts:
            return
        chat, first = self._chat, self._drafts[0]
        await caps.give_back(chat.tx, self._held)
        card_id = first.id if len(self._drafts) == 1 else transitions.new_id()
        drafts = [
            replace(one, card_id=card_id, created_at=first.created_at, expires_at=first.expires_at)
            for one in await splitting.with_approvers(chat, self._drafts)
        ]
        for confirmation in drafts:
            await confirmations.add(chat.tx, confirmation)
            await transitions.record(chat.tx, confirmation, None)
        await copies.show(chat, drafts, Audience.REQUESTER, chat.person, chat.address)


async def propose(chat: LockedConversation, tool: Tool, proposal: Proposal, call: Call) -> None:
    """Stores the write and sends a card of its own. Raises Refused when there must be no card."""
    card = NewCard(chat)
    await card.add(tool, proposal, call)
    await card.send()


def _already(state: State) -> Refused:
    return Refused(f"An identical call is already {state}, so this one was not made. Do not repeat it.")


async def draft(chat: LockedConversation, tool: Tool, proposal: Proposal, call: Call) -> Confirmation:
    """The pending confirmation, not yet stored. Raises Refused if it could not be confirmed."""
    if await chat.has_new_message():
        raise Refused("Not shown and not run: the user has written again. Read that first, then call again if needed.")
    await recheck.refuse_if_paused(chat.tx)
    await offers.refuse_if_decided(chat, proposal)
    await accounts.refuse_a_second(chat, proposal)
    now, digest, repeats = chat.now(), accounts.digest(chat.config, proposal), None
    for other in await recheck.identical_writes(chat, digest):
        is_own = other.user_id == chat.person.id
        if other.state in (State.AWAITING_APPROVAL, *UNDER_WAY) or (is_own and other.state is State.PENDING):
            raise _already(other.state)
        if other.state is State.DECLINED and other.turn_id == call.turn_id:
            raise Refused("The user has just declined this very call. Do not repeat it unless they ask again.")
        if other.state is State.DONE and call.turn_id and other.turn_id == call.turn_id:  # a model in a loop
            raise Refused("This very call has just been done. Do not repeat it unless the user asks again.")
        if other.state in (State.DONE, State.PARTIAL, State.UNKNOWN):
            repeats = other.state
    await caps.check(chat, tool, proposal)
    restored = await backups.restored_at(chat.tx) > now - recheck.IDENTICAL_SECONDS
    sets = overwrites.find(tool, proposal, same_record.keys_of(chat, tool))
    return Confirmation(
        id=(own_id := transitions.new_id()),
        card_id=own_id,
        conversation_id=chat.conversation.id,
        generation=chat.conversation.generation,
        turn_id=call.turn_id,
        call_key=call.key,
        user_id=chat.person.id,
        chat_id=chat.address.chat_id,
        thread_id=chat.address.thread_id,
        tool=tool.name,
        digest=digest,
        proposal=replace(proposal, repeats=repeats, restored=restored, sets=sets, is_customers=not chat.person.roles),
        state=State.PENDING,
        created_at=now,
        changed_at=now,
        expires_at=now + chat.config.limits.confirmation_seconds,
    )


async def decide(
    chat: LockedConversation, confirmation: Confirmation, decider: Person, decision: Decision, reason: str = ""
) -> Confirmation | None:
    """The confirmation after the decision, or None if it comes too late. Raises NotTheirs, which is audited."""
    return next(iter(await decide_all(chat, [confirmation], decider, decision, reason)), None)


async def decide_all(
    chat: LockedConversation, writes: Sequence[Confirmation], decider: Person, decision: Decision, reason: str = ""
) -> list[Confirmation]:
    """Those for which the decision came in time, as they are after it.

    A confirmed or approved write wakes its conversation, whose next step is `Recheck`. Edit, "Give a reason" and
    "Read the record again" change no state, so they only pass these checks.
    """
    audience, from_states, state = _DECISIONS[decision]
    if not (theirs := [one for one in writes if is_for(decider, audience, one)]):
        entry = audit.Entry(decider.id, writes[0].tool, "write", "refused", confirmation_id=writes[0].id)
        entry.result = f"Not this person's decision: {decision.name.lower()}."
        await audit.record(chat.tx, entry)
        raise NotTheirs
    in_time = [one for one in theirs if one.state in from_states]
    if state is None:
        return in_time
    return await transitions.move_all(
        chat, [await _move(chat, one, decider, audience, state, reason) for one in in_time]
    )


def meant_by(id_: str, decision: Decision, named: Sequence[Confirmation]) -> list[Confirmation]:
    """The writes that a button with this id stands for: one write, or those that its card shows to whoever decides."""
    audience = audience_of(decision)
    if named[0].id == id_:
        return [named[0]]
    if decision is not Decision.DECLINE:
        return [one for one in named if cards.card_of(one, audience) == id_]
    if named[0].card_id != id_:  # "Take the request back"
        return list(named)
    # "Decline the rest" takes back nothing that was confirmed.
    return [one for one in named if one.state is not State.AWAITING_APPROVAL]


async def _move(
    chat: LockedConversation, confirmation: Confirmation, decider: Person, audience: Audience, state: State, reason: str
) -> tuple[Confirmation, State, Outcome]:
    outcome = Outcome()
    if audience is Audience.APPROVER:
        detail = f"rejected by {decider.id}" if state is State.REJECTED else ""
        outcome = Outcome(text=reason, detail=detail, by=decider.user.name)
        confirmation = replace(confirmation, decided_by=decider.id)
    elif audience is Audience.ADMIN:
        outcome = Outcome(phrase("An admin has checked this."), detail=f"settled by {decider.id}", by=decider.user.name)
        state, outcome = await step_outcomes.settle(chat.tx, confirmation.outcome.progress, state, outcome)
    elif confirmation.state is State.AWAITING_APPROVAL:
        outcome = Outcome(phrase("The request was taken back."))
    return confirmation, state, outcome


def is_for(person: Person, audience: Audience, confirmation: Confirmation) -> bool:
    """Who may decide is read from the database, never from a button."""
    is_requester = person.id == confirmation.user_id
    if audience is Audience.APPROVER:
        return not is_requester and confirmation.proposal.approver_role in person.roles
    return person.is_admin if audience is Audience.ADMIN else is_requester


def audience_of(decision: Decision) -> Audience:
    return _DECISIONS[decision][0]


async def start(chat: LockedConversation, checked: recheck.Rechecked, unchanged: Sequence[str] = ()) -> Write | None:
    """Commits `running`, if the confirmed or approved write may still go ahead. Only then may it be executed."""
    await checked.gate.commit(chat)
    confirmation = await confirmations.get(chat.tx, checked.confirmation.id)
    if not confirmation or confirmation.state is not checked.confirmation.state:
        return None  # it was ended during the recheck, as by /block
    checked = await _among_the_others(chat, confirmation, checked)
    confirmation = checked.confirmation
    try:
        await offers.refuse_if_decided(chat, confirmation.proposal)
        tool, fresh = await recheck.verify(chat, checked)
        if fresh:
            await _ask_again(chat, confirmation, tool, fresh)
            return None
        if confirmation.state is State.CONFIRMED and await splitting.needs_approval(chat, confirmation):
            await _ask_approvers(chat, confirmation, tool)
            return None
        if confirmation.state is State.CONFIRMED:  # an approved write reserved when the approvers were asked
            confirmation = replace(confirmation, reserved=await caps.reserve(chat, tool, confirmation.proposal))
        else:
            await caps.check_steps(chat, tool, confirmation.proposal)
        await offers.decide(chat, confirmation)
    except ToolError as error:
        await move(chat, confirmation, State.FAILED, texts.refusal(error))
        return None
    await same_record.before_start(chat, confirmation, unchanged)
    running = await move(chat, confirmation, State.RUNNING)
    return Write.of(running, tool) if running else None


async def _among_the_others(
    chat: LockedConversation, confirmation: Confirmation, checked: recheck.Rechecked
) -> recheck.Rechecked:
    """The gate sees one write at a time, and knows nothing of what the turn's other writes add or have changed."""
    shown, now = confirmation.proposal, checked.found
    if isinstance(now, ToolError):
        return replace(checked, confirmation=confirmation)
    if shown.is_part_of_sum and not now.approver_role:
        now = replace(now, approver_role=shown.approver_role, is_part_of_sum=True)
    return replace(checked, confirmation=await same_record.catch_up(chat, confirmation, now), found=now)


async def _ask_again(chat: LockedConversation, old: Confirmation, tool: Tool, fresh: Proposal) -> None:
    if withdrawn := await move(chat, old, State.WITHDRAWN, Outcome(phrase("Something changed in the meantime."))):
        try:
            await propose_instead(chat, withdrawn, tool, fresh)
        except Refused:
            return  # the model is told of the withdrawal instead


async def _ask_approvers(chat: LockedConversation, confirmation: Confirmation, tool: Tool) -> None:
    approval = tool.settings.approval
    assert approval
    approvers = await transitions.approvers(chat, approval.role)
    if not approvers:
        await move(chat, confirmation, State.FAILED, Outcome(transitions.NO_APPROVER))
        return
    confirmation = replace(confirmation, reserved=await caps.reserve(chat, tool, confirmation.proposal))
    waiting = await move(chat, confirmation, State.AWAITING_APPROVAL, expires_at=chat.now() + approval.seconds)
    assert waiting, "only the conversation's owner moves a confirmed write"
    if waiting.card_id != waiting.id:
        return  # the move asks them about all of a shared card's writes at once
    for approver in approvers:
        await copies.show(chat, [waiting], Audience.APPROVER, approver)


async def finish(services: Services, write: Write, ending: Ending | None) -> None:
    """Records how the write ended. It needs no lease: a real outcome counts, whoever owns the conversation by now."""
    while ending:
        try:
            async with services.database.transaction() as tx:
                if found := await transitions.lock(services, tx, write.key):
                    await _record_ending(*found, ending)
            break
        except StorageError as error:
            log.warning("the outcome of write %s cannot be stored yet: %s", write.key, error)
            await asyncio.sleep(0.5)
    if ending and ending.still_running:
        services.spawn(_finish_late(services, write, ending.still_running))


async def _record_ending(chat: LockedConversation, stored: Confirmation, ending: Ending) -> None:
    if ending.state is State.FAILED and stored.outcome.resumes:
        return  # this attempt was refused, but the repeat after the crash may have run
    if ending.state in MOVES.get(stored.state, ()):
        outcome = ending.outcome
        if ending.state is State.DONE:
            outcome = await offers.with_offers(chat, stored, outcome, {"result": ending.result})
        await move(chat, stored, ending.state, outcome)
        for file in ending.files:
            await chat.send(file)
    elif {ending.state, stored.state} == OPPOSITES:
        await transitions.contradict(chat, stored, ending.state, ending.outcome)


async def _finish_late(services: Services, write: Write, attempt: "asyncio.Task[Ending]") -> None:
    try:
        async with asyncio.timeout(_LATE_SECONDS):
            ending = await attempt
    except TimeoutError:
        return
    await finish(services, write, ending)


async def propose_instead(chat: LockedConversation, withdrawn: Confirmation, tool: Tool, proposal: Proposal) -> None:
    """The new card answers the same call, so the model is never told of the old one. Raises Refused, as `propose`."""
    await propose(chat, tool, replace(proposal, question=withdrawn.proposal.question), withdrawn.call)
    await confirmations.mark_told(chat.tx, withdrawn)


async def confirm_draft(chat: LockedConversation, pending: Confirmation) -> Confirmation:
    """For the terminal, where a typed yes stands for the tap, and no card is sent."""
    await confirmations.add(chat.tx, pending)
    confirmed = await decide(chat, pending, chat.person, Decision.CONFIRM)
    assert confirmed
    return confirmed
