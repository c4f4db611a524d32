"""What happens between a tap and its write: everything is checked again, since the card may be hours old."""

import time
from dataclasses import replace
from functools import partial

from bot.chat.outgoing import Address
from bot.confirmations import caps
from bot.confirmations.cards import Audience
from bot.conversation import confirming
from bot.conversation.confirming import NOT_ALLOWED
from bot.conversation.tool_step import record_gate
from bot.conversation.writing import write
from bot.gate.gate import Gate
from bot.gate.proposal import Proposal
from bot.locales.words import phrase
from bot.runtime import groups
from bot.runtime.config import Person
from bot.runtime.transactions import Change, ConversationSnapshot, LockedConversation, Step
from storage import confirmations, users
from storage.confirmations import Confirmation, State
from tools.contract import Tool
from tools.errors import Refused, ToolError


async def recheck(snapshot: ConversationSnapshot, confirmation: Confirmation) -> Change:
    shown = Proposal(**confirmation.proposal)
    gate = Gate(
        snapshot.config, requester_of(snapshot, confirmation), snapshot.address.is_private, confirmation.turn_id
    )
    try:
        found: Proposal | ToolError = await gate.propose(_same_tool(snapshot, shown), shown.arguments)
    except ToolError as error:
        found = error

    async def decide(chat: LockedConversation) -> Step | None:
        await record_gate(chat, gate)
        try:
            if isinstance(found, ToolError):
                raise found
            return await _go_ahead(chat, confirmation, shown, found)
        except ToolError as error:
            hide = chat.config.secrets.hide
            outcome = {"text": hide(error.message), "detail": hide(error.detail)}
            await confirming.move(chat, confirmation, State.FAILED, outcome)
            return None

    return decide


def requester_of(snapshot: ConversationSnapshot, confirmation: Confirmation) -> Person:
    """A confirmed write outlives /forget, so it may fall back on the identity that its card was made with."""
    person = snapshot.person
    if confirmation.generation == snapshot.conversation.generation:
        return person
    erased = {name: value for name, value in confirmation.proposal["identity"].items() if not person.identity[name]}
    return replace(person, user=replace(person.user, **erased))


def _same_tool(snapshot: ConversationSnapshot, shown: Proposal) -> Tool:
    config, address = snapshot.config, snapshot.address
    tool = config.tools_for(snapshot.person.roles, private=address.is_private).tools.get(shown.tool)
    if not (tool and config.admits(snapshot.person)):
        raise Refused(NOT_ALLOWED)
    if not tool.matches(shown.fingerprint):
        raise Refused(phrase("The action was redefined after this card was made. Ask for it again."))
    return tool


async def _go_ahead(
    chat: LockedConversation, confirmation: Confirmation, shown: Proposal, now: Proposal
) -> Step | None:
    tool = _same_tool(chat, shown)  # again, under the lock: the preview took time
    if not await groups.is_served(chat.services, chat.tx, chat.address):
        raise Refused(NOT_ALLOWED)
    await confirming.refuse_if_paused(chat.tx)
    identity = requester_of(chat, confirmation).identity
    if any(identity[name] != value for name, value in shown.identity.items() if value is not None):
        raise Refused(phrase("The requester's identity has changed since this card was made."))
    if reason := await _reason_for_a_fresh_card(chat, confirmation, shown, now):
        await replace_card(chat, confirmation, tool, replace(now, replaces=reason))
        return None
    reserved = confirmation.reserved
    if confirmation.state is State.APPROVED:
        approver = chat.config.person(await users.get(chat.tx, confirmation.decided_by or 0))
        if shown.approver_role not in approver.roles:
            raise Refused(phrase("The approver no longer holds that role."))
    elif shown.approver_role:
        await _ask_approvers(chat, confirmation, tool, shown)
        return None
    else:
        reserved = await caps.reserve(chat, tool, shown)
    running = await confirming.move(chat, confirmation, State.RUNNING, reserved=reserved)
    return Step(partial(write, chat, tool, running), must_finish=True) if running else None


async def _reason_for_a_fresh_card(
    chat: LockedConversation, confirmation: Confirmation, shown: Proposal, now: Proposal
) -> str:
    if (now.preview, now.values, now.approver_role) != (shown.preview, shown.values, shown.approver_role):
        return "changed"
    await confirmations.lock_identical(chat.tx, confirmation.digest)
    for twin in await confirming.twins(chat, confirmation.digest):
        if twin.id != confirmation.id and twin.state in (State.RUNNING, State.AWAITING_APPROVAL, State.APPROVED):
            raise Refused(phrase("An identical action is already under way."))
        if (
            twin.state in (State.DONE, State.UNKNOWN)
            and twin.changed_at > confirmation.created_at
            and not shown.repeats
        ):
            return "repeated"
    return ""


async def replace_card(chat: LockedConversation, old: Confirmation, tool: Tool, proposal: Proposal) -> None:
    why = phrase("The facts changed before it could run.")
    if withdrawn := await confirming.move(chat, old, State.WITHDRAWN, {"why": why}):
        try:
            await confirming.open_card(chat, tool, proposal, old.turn_id, old.call_key)
        except Refused:
            return  # the model hears of the withdrawal instead
        await confirmations.mark_told(chat.tx, withdrawn)


async def _ask_approvers(chat: LockedConversation, confirmation: Confirmation, tool: Tool, shown: Proposal) -> None:
    approval = tool.settings.approval
    assert approval
    approvers = [one for one in await chat.config.holders(chat.tx, approval.role) if one.id != chat.person.id]
    if not approvers:
        await confirming.move(chat, confirmation, State.FAILED, {"why": confirming.NO_APPROVER})
        return
    reserved = await caps.reserve(chat, tool, shown)
    expires_at = time.time() + approval.seconds
    waiting = await confirming.move(
        chat, confirmation, State.AWAITING_APPROVAL, reserved=reserved, expires_at=expires_at
    )
    assert waiting, "only the conversation's owner moves a confirmed write"
    for approver in approvers:
        await confirming.show(chat.services, chat.tx, waiting, Audience.APPROVER, approver, Address(approver.id))
