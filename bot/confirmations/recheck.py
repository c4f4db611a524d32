"""Between a tap and its write, everything is checked again, since the card may be hours old."""

from dataclasses import dataclass, replace

from bot.confirmations import accounts
from bot.gate.gate import Gate
from bot.gate.uploads import Uploads
from bot.locales.words import phrase
from bot.runtime import groups
from bot.runtime.config import Person
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import confirmations, flags, users
from storage.confirmation_records import Confirmation, Proposal, Replacement, State
from storage.database import Queries
from storage.flags import Flag
from tools.contract import Tool
from tools.errors import Refused, ToolError

NOT_ALLOWED = phrase("The requester may no longer do this.")
IDENTICAL_SECONDS = 86_400  # how far back an identical write counts


@dataclass(frozen=True, slots=True)
class Rechecked:
    confirmation: Confirmation
    gate: Gate
    found: Proposal | ToolError  # what the gate says now


async def recheck(snapshot: ConversationSnapshot, confirmation: Confirmation) -> Rechecked:
    """The slow half, outside any transaction: the write passes the gate again, with its preview and lookups."""
    gate = requesters_gate(snapshot, confirmation)
    try:
        tool = _same_tool(snapshot, confirmation.proposal)
        return Rechecked(confirmation, gate, await gate.propose(tool, confirmation.proposal.arguments))
    except ToolError as error:
        return Rechecked(confirmation, gate, error)


async def verify(chat: LockedConversation, checked: Rechecked) -> tuple[Tool, Proposal | None]:
    """The quick half, under the lock. Gives a proposal if a fresh card is needed, and raises if the write must fail."""
    confirmation, now = checked.confirmation, checked.found
    if isinstance(now, ToolError):
        raise now
    shown = confirmation.proposal
    tool = _same_tool(chat, shown)  # again, since the preview took time
    if not await groups.is_served(chat.services, chat.tx, chat.address):
        raise Refused(NOT_ALLOWED)
    await refuse_if_paused(chat.tx)
    identity = _requester(chat, confirmation).identity
    if any(identity[name] != value for name, value in shown.identity.items() if value is not None):
        raise Refused(phrase("The requester's identity has changed since this card was made."))
    await accounts.refuse_a_second(chat, shown, confirmation.id)
    if reason := await _reason_for_a_fresh_card(chat, confirmation, now):
        return tool, replace(now, replaces=reason, doubts=shown.doubts)
    if confirmation.state is State.APPROVED:
        approver = chat.config.person(await users.get(chat.tx, confirmation.decided_by or 0))
        if shown.approver_role not in approver.roles:
            raise Refused(phrase("The approver no longer holds that role."))
    return tool, None


def requesters_gate(snapshot: ConversationSnapshot, confirmation: Confirmation) -> Gate:
    person = _requester(snapshot, confirmation)
    return Gate(snapshot.config, person, snapshot.address.is_private, confirmation.turn_id, Uploads.of(snapshot))


def _requester(snapshot: ConversationSnapshot, confirmation: Confirmation) -> Person:
    """A confirmed write outlives /forget, so it may fall back on the identity that its card was made with."""
    person = snapshot.person
    if confirmation.generation == snapshot.conversation.generation:
        return person
    erased = {name: value for name, value in confirmation.proposal.identity.items() if not person.identity[name]}
    return replace(
        person, user=replace(person.user, name=person.user.name or confirmation.proposal.requester, **erased)
    )


def _same_tool(snapshot: ConversationSnapshot, shown: Proposal) -> Tool:
    if not (tool := snapshot.usable_tools.get(shown.tool)):
        raise Refused(NOT_ALLOWED)
    if not tool.matches(shown.fingerprint):
        raise Refused(phrase("The action was redefined after this card was made. Ask for it again."))
    return tool


async def _reason_for_a_fresh_card(
    chat: LockedConversation, confirmation: Confirmation, now: Proposal
) -> Replacement | None:
    shown = confirmation.proposal
    # An approval that has been given still stands if the requester has since become exempt.
    is_approved = confirmation.state is State.APPROVED and now.approver_role is None
    if now.facts != shown.facts or (now.approver_role != shown.approver_role and not is_approved):
        return "changed"
    await confirmations.lock_identical(chat.tx, confirmation.digest)
    for other in await identical_writes(chat, confirmation.digest):
        if other.id != confirmation.id and other.state in (State.RUNNING, State.AWAITING_APPROVAL, State.APPROVED):
            raise Refused(phrase("An identical action is already under way."))
        if other.state in (State.DONE, State.PARTIAL, State.UNKNOWN) and other.changed_at > confirmation.created_at:
            return "repeated"
    return None


async def identical_writes(chat: LockedConversation, digest: str) -> list[Confirmation]:
    """Staff also learn of their colleagues' writes; a customer only of their own."""
    found = await confirmations.identical(chat.tx, digest, chat.now() - IDENTICAL_SECONDS)
    return [one for one in found if one.user_id == chat.person.id or chat.person.roles]


async def is_paused(db: Queries) -> bool:
    return bool(await flags.get(db, Flag.WRITES_PAUSED))


async def refuse_if_paused(db: Queries) -> None:
    if await is_paused(db):
        raise Refused(phrase("An admin has paused all changes for now."))
