"""Writes that one message asks for meet an approval's threshold as their sum does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from bot.confirmations import overwrites, step_plan
from bot.gate.steps import known_values
from bot.gate.sums import approver_of_sum
from bot.runtime.transactions import LockedConversation
from storage import confirmations
from storage.confirmation_records import NOTHING_CHANGED, Confirmation
from tools.contract import Tool
from tools.errors import Refused
from tools.kinds.steps import Steps, with_settings


class _Request(NamedTuple):
    """A write, or one step of it."""

    write_id: str
    tool: Tool
    shown: dict[str, Any]


async def with_approvers(chat: LockedConversation, drafts: list[Confirmation]) -> list[Confirmation]:
    """Those that need no approver by themselves get one if they do together, with the turn's earlier writes too."""
    if not any((tool := chat.usable_tools.get(one.tool)) and tool.settings.approval for one in drafts):
        return drafts
    together = _all_requests(chat, [*await confirmations.of_turn(chat.tx, drafts[0]), *drafts])
    decided = []
    for draft in drafts:
        proposal = draft.proposal
        if proposal.is_part_of_sum or not proposal.approver_role:
            role = _role(chat, draft, together)
            proposal = replace(proposal, approver_role=role, is_part_of_sum=bool(role))
        decided.append(replace(draft, proposal=proposal))
    return decided


async def needs_approval(chat: LockedConversation, write: Confirmation) -> bool:
    """The sum is smaller if some of its writes have been declined, or have failed."""
    if not write.proposal.is_part_of_sum:
        return bool(write.proposal.approver_role)
    return bool(_role(chat, write, _all_requests(chat, await confirmations.of_turn(chat.tx, write))))


def _all_requests(chat: LockedConversation, writes: list[Confirmation]) -> list[_Request]:
    return [request for one in writes if one.state not in NOTHING_CHANGED for request in _requests(chat, one)]


def _requests(chat: LockedConversation, write: Confirmation) -> Iterator[_Request]:
    proposal = write.proposal
    if not ((tool := chat.usable_tools.get(proposal.tool)) and tool.settings.approval):
        return
    if not isinstance(steps := tool.action, Steps):
        yield _Request(write.id, tool, proposal.shown)
        return
    yield _Request(write.id, with_settings(tool, approval=steps.own_approval), proposal.shown)
    with suppress(Refused):  # the action has been redefined, so it will not run
        for call in steps.calls(step_plan.facts_of(chat, proposal), {}):
            if call.tool.settings.approval:
                yield _Request(write.id, call.tool, known_values(call))


def _role(chat: LockedConversation, write: Confirmation, together: list[_Request]) -> str | None:
    """`together` includes its own."""
    # Twenty new prices are not one price, split.
    replaced = [name for pair in write.proposal.sets.items() for name in pair if not overwrites.is_amount(name)]
    for _, tool, shown in _requests(chat, write):
        parts = [one for one in together if one.tool.name == tool.name]
        if all(one.write_id == write.id for one in parts):
            continue  # the gate has added up the steps of one action, and knew more of them
        if role := approver_of_sum(tool, shown, [one.shown for one in parts], chat.person.roles, replaced):
            return role
    return None
