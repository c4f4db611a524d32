"""Taps on cards, and /pending. Who may decide is read from the database, never from the button."""

from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Notice, Span
from bot.confirmations import cards
from bot.confirmations.cards import Audience, Decision
from bot.conversation import confirming
from bot.features import editing
from bot.locales.words import phrase
from bot.runtime.config import Person
from bot.runtime.transactions import Command, Feature, LockedConversation
from storage import audit, confirmations, conversations, outbox
from storage.confirmations import MOVES, Confirmation, State
from storage.database import Transaction

_REASON_PROMPT = "reason"
_LONGEST_REASON = 500
_MOST_PENDING = 20
# Whose decision each is, the states in which it can be made, and the state that it leads to.
_DECISIONS: dict[Decision, tuple[Audience, tuple[State, ...], State | None]] = {
    Decision.CONFIRM: (Audience.REQUESTER, (State.PENDING,), State.CONFIRMED),
    Decision.CANCEL: (Audience.REQUESTER, (State.PENDING, State.AWAITING_APPROVAL), State.CANCELLED),
    Decision.EDIT: (Audience.REQUESTER, (State.PENDING,), None),
    Decision.APPROVE: (Audience.APPROVER, (State.AWAITING_APPROVAL,), State.APPROVED),
    Decision.REJECT: (Audience.APPROVER, (State.AWAITING_APPROVAL,), State.REJECTED),
    Decision.REJECT_WITH_REASON: (Audience.APPROVER, (State.AWAITING_APPROVAL,), None),
    Decision.WAS_DONE: (Audience.ADMIN, (State.UNKNOWN,), State.DONE),
    Decision.WAS_NOT_DONE: (Audience.ADMIN, (State.UNKNOWN,), State.FAILED),
    Decision.READ_AGAIN: (Audience.ADMIN, (State.UNKNOWN,), None),
}


def _belongs_to(person: Person, audience: Audience, confirmation: Confirmation) -> bool:
    is_requester = person.id == confirmation.user_id
    if audience is Audience.APPROVER:
        return not is_requester and confirmation.proposal["approver_role"] in person.roles
    return person.is_admin if audience is Audience.ADMIN else is_requester


async def _on_tap(tapper: LockedConversation, tap: Tap) -> str:
    words = tapper.words
    unpacked = cards.unpack(tap.data)
    found = unpacked and await confirming.visit_requester(tapper.services, tapper.tx, unpacked[0])
    if not (unpacked and found):
        return words("This button no longer works.")
    (_, decision, argument), (requester, confirmation) = unpacked, found
    audience, from_states, new_state = _DECISIONS[decision]
    if not _belongs_to(tapper.person, audience, confirmation):
        await _audit_refusal(tapper, confirmation, decision)
        if audience is Audience.APPROVER and tapper.person.id == confirmation.user_id:
            return words("You cannot approve your own request.")
        return words("This is not for you to decide.")
    is_on_the_card = argument is None  # the others are on the question of which value to edit
    if (
        is_on_the_card
        and await _adopt_copy(tapper, tap, confirmation, audience)
        and confirmation.state not in from_states
    ):
        await confirming.refresh(requester, confirmation)
    if confirmation.state not in from_states:
        return words(cards.STATE_WORDS[confirmation.state])
    if decision is Decision.EDIT:
        return await editing.begin(requester, confirmation, argument)
    if decision is Decision.READ_AGAIN:
        await confirming.ask_to_read_again(tapper.tx, confirmation)
        return ""
    asks_for_reason = {"kind": _REASON_PROMPT, "id": confirmation.id}
    if new_state is None:
        await conversations.save_prompt(tapper.tx, tapper.conversation, asks_for_reason)
        await tapper.send(Notice([Span(words("Send the reason. The requester will see it."))], reply="ask"))
        return ""
    if tapper.conversation.prompt == asks_for_reason:  # or it would swallow their next message
        await conversations.save_prompt(tapper.tx, tapper.conversation, None)
    moved = await _decide(tapper.person, requester, confirmation, audience, new_state)
    return words(cards.STATE_WORDS[(moved or confirmation).state])


async def _decide(
    decider: Person,
    requester: LockedConversation,
    confirmation: Confirmation,
    audience: Audience,
    state: State,
    reason: str = "",
) -> Confirmation | None:
    if audience is Audience.REQUESTER:
        why = phrase("The request was taken back.") if confirmation.state is State.AWAITING_APPROVAL else ""
        return await confirming.move(requester, confirmation, state, {"why": why} if why else None)
    outcome = {"by": decider.user.name, "text": reason}
    if audience is Audience.APPROVER:
        outcome["detail"] = f"rejected by {decider.id}" if state is State.REJECTED else ""
        return await confirming.move(requester, confirmation, state, outcome, decided_by=decider.id)
    outcome |= {"why": phrase("An admin has checked this."), "detail": f"settled by {decider.id}"}
    return await confirming.move(requester, confirmation, state, outcome)


async def _adopt_copy(tapper: LockedConversation, tap: Tap, confirmation: Confirmation, audience: Audience) -> bool:
    """A send that had to be repeated leaves a copy whose id the bot never learned, until it is tapped."""
    key = cards.card_key(confirmation.id, audience)
    return bool(tap.message_id and await outbox.note_card_message(tapper.tx, tap.address.chat_id, tap.message_id, key))


async def _audit_refusal(tapper: LockedConversation, confirmation: Confirmation, decision: Decision) -> None:
    entry = audit.Entry(tapper.person.id, confirmation.tool, "write", "refused", confirmation_id=confirmation.id)
    entry.result = f"Not this person's decision: {decision.name.lower()}."
    await audit.record(tapper.tx, entry)


async def _hear_reason(approver: LockedConversation, message: IncomingMessage) -> bool:
    prompt = approver.conversation.prompt
    if not (prompt and prompt["kind"] == _REASON_PROMPT and message.text) or message.is_edit:
        return False
    await conversations.save_prompt(approver.tx, approver.conversation, None)
    found = await confirming.visit_requester(approver.services, approver.tx, prompt["id"])
    if not found or not _belongs_to(approver.person, Audience.APPROVER, found[1]):
        return False
    requester, confirmation = found
    if confirmation.state is State.AWAITING_APPROVAL:
        reason = message.text[:_LONGEST_REASON]
        await _decide(approver.person, requester, confirmation, Audience.APPROVER, State.REJECTED, reason)
        await approver.say("Rejected, with your reason.")
    else:
        await approver.send(
            Notice(
                [
                    Span(approver.words("That request had already been decided:") + " "),
                    *cards.outcome_of(confirmation, approver.words),
                ]
            )
        )
    return True


async def _pending(chat: LockedConversation, _message: IncomingMessage) -> None:
    wanted = [
        (State.PENDING, Audience.REQUESTER),
        (State.AWAITING_APPROVAL, Audience.APPROVER),
        (State.AWAITING_APPROVAL, Audience.FOLLOWER),
        (State.UNKNOWN, Audience.ADMIN),
    ]
    waiting = [
        (confirmation, audience)
        for state, audience in wanted
        for confirmation in await confirmations.in_state(chat.tx, state)
        if _belongs_to(chat.person, audience, confirmation)
    ]
    for listed, audience in waiting[:_MOST_PENDING]:
        # Under its lock, so that a decision made just now reaches this copy too.
        if found := await confirming.visit_requester(chat.services, chat.tx, listed.id):
            await confirming.show(chat.services, chat.tx, found[1], audience, chat.person, chat.address)
            if audience is Audience.ADMIN:
                await confirming.ask_to_read_again(chat.tx, found[1])
    if not waiting:
        await chat.say("Nothing is waiting for you.")
    elif len(waiting) > _MOST_PENDING:
        await chat.say("{count} more are waiting. Decide these, then ask again.", count=len(waiting) - _MOST_PENDING)


async def _forget(tx: Transaction, user_id: int) -> None:
    """Keeps only the writes that ran, or may have. One that is still open is erased if it ends without running."""
    await confirmations.erase_unrun(tx, user_id)
    for confirmation in await confirmations.of_user(tx, user_id):
        if confirmation.state in MOVES:
            confirmation.outcome["is_forgotten"] = True
            await confirmations.save_outcome(tx, confirmation)


FEATURE = Feature(
    commands=[Command("pending", phrase("Show what is waiting for you"), _pending)],
    taps={cards.PREFIX: _on_tap},
    interceptors=[_hear_reason],
    undeliverable=[confirming.card_was_refused],
    erasers=[_forget],
    jobs=[(1, confirming.expire_overdue)],
)
