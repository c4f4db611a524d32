"""Writes that one message asks for meet an approval's threshold as their sum does."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from bot.confirmations import overwrites
from bot.gate.proposal import approver_role
from bot.gate.steps import known_values
from bot.runtime.transactions import LockedConversation
from storage import confirmations
from storage.confirmation_records import NOTHING_CHANGED, Confirmation, Proposal
from tools.contract import Tool
from tools.errors import Refused
from tools.kinds.steps import Steps, with_settings
from tools.template import Placeholder
from tools.values import as_number, to_json

_BOUND = re.compile(r'"(minimum|maximum|exclusiveMinimum|exclusiveMaximum|minItems|maxItems)":')


class _Request(NamedTuple):
    """A write, or one step of it."""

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
            role = _role(chat, proposal, together)
            proposal = replace(proposal, approver_role=role, is_part_of_sum=bool(role))
        decided.append(replace(draft, proposal=proposal))
    return decided


async def needs_approval(chat: LockedConversation, write: Confirmation) -> bool:
    """The sum is smaller if some of its writes have been declined, or have failed."""
    if not write.proposal.is_part_of_sum:
        return bool(write.proposal.approver_role)
    return bool(_role(chat, write.proposal, _all_requests(chat, await confirmations.of_turn(chat.tx, write))))


def _all_requests(chat: LockedConversation, writes: list[Confirmation]) -> list[_Request]:
    return [request for one in writes if one.state not in NOTHING_CHANGED for request in _requests(chat, one.proposal)]


def _requests(chat: LockedConversation, proposal: Proposal) -> Iterator[_Request]:
    if not ((tool := chat.usable_tools.get(proposal.tool)) and tool.settings.approval):
        return
    if not isinstance(steps := tool.action, Steps):
        yield _Request(tool, proposal.shown)
        return
    yield _Request(with_settings(tool, approval=steps.own_approval), proposal.shown)
    with suppress(Refused):  # the action has been redefined, so it will not run
        for call in steps.calls(proposal.facts | {"user": chat.person.facts}, {}):
            if call.tool.settings.approval:
                yield _Request(call.tool, known_values(call))


def _role(chat: LockedConversation, own: Proposal, together: list[_Request]) -> str | None:
    """`together` includes its own."""
    for tool, shown in _requests(chat, own):
        parts = [one.shown for one in together if one.tool.name == tool.name]
        if not (approval := tool.settings.approval) or len(parts) < 2:
            continue
        for name, condition in approval.when.items():
            if not _BOUND.search(to_json(condition)) or _is_replaced(name, own):
                continue
            value, *values = (Placeholder(name, "").find(one) for one in (shown, *parts))
            on_the_sum = with_settings(tool, approval=approval.model_copy(update={"when": {"sum": condition}}))
            if value is not None and approver_role(on_the_sum, {"sum": _total(value, values)}, chat.person.roles):
                return approval.role
    return None


def _is_replaced(name: str, proposal: Proposal) -> bool:
    """Twenty new prices are not one price, split."""
    last = name.rpartition(".")[2]
    return last in (*proposal.sets, *proposal.sets.values()) and not overwrites.is_amount(last)


def _total(own: Any, values: list[Any]) -> Any:
    """An amount of the other sign takes nothing away."""
    if isinstance(own, list):
        return [item for one in values if isinstance(one, list) for item in one]
    if not (sign := as_number(own)):
        return own
    return sum(number for number in map(as_number, values) if number and (number > 0) == (sign > 0))
