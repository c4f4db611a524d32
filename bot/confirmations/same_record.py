"""Writes of one turn to the same record do not void each other, though anyone else's change still voids them.

Just before a write starts, the others on its record are seen to be as their cards show them (`unchanged_at`). What
differs right after it is then its doing. Those that go on waiting for a tap have their record read again, and are
compared with that from then on (`baseline`).
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from bot.confirmations import changes
from bot.confirmations.recheck import Rechecked, requesters_gate
from bot.gate.gate import Gate
from bot.runtime.feature import Task
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import confirmations, inbox
from storage.confirmation_records import NOTHING_CHANGED, UNDER_WAY, UNSTARTED, Confirmation, Proposal, State
from tools.contract import Tool
from tools.errors import ToolError
from tools.values import as_text, to_json

_RIGHT_AFTER_SECONDS = 300  # long enough for a restart
_WAITING = (State.PENDING, State.AWAITING_APPROVAL)


@dataclass(frozen=True, slots=True)
class AfterWrite:
    id: str  # of the write that has run


def keys_of(snapshot: ConversationSnapshot, tool: Tool | None) -> list[str]:
    """The arguments by which its preview finds the record."""
    reader = snapshot.config.toolbox.tools.get(tool.settings.preview or "") if tool else None
    return list(reader.schema["properties"]) if reader else []


async def unchanged(snapshot: ConversationSnapshot, checked: Rechecked) -> list[str]:
    """The ids of the other waiting writes to this write's record that still find it as their cards show it."""
    write = checked.confirmation
    if isinstance(checked.found, ToolError) or (write.state is State.CONFIRMED and checked.found.approver_role):
        return []  # it will not start now
    writes = await confirmations.of_turn(snapshot.services.database, write)
    return [
        other.id
        for other in _in_its_way(snapshot, write, writes)
        if not _follows_own_write(snapshot, other, writes)
        and await _read(snapshot, checked.gate, other) == (other.outcome.baseline or _digest(snapshot, other.proposal))
    ]


async def before_start(chat: LockedConversation, write: Confirmation, unchanged_ids: Sequence[str]) -> None:
    writes = await confirmations.of_turn(chat.tx, write)
    others = _in_its_way(chat, write, writes)
    for other in others:
        if not _follows_own_write(chat, other, writes):
            await _note(chat, other, unchanged_at=chat.now() if other.id in unchanged_ids else None)
    if any(one.state in _WAITING or (one.state is State.CONFIRMED and one.proposal.approver_role) for one in others):
        # A task waits until no write is under way.
        await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TASK, AfterWrite(write.id), task=READ_AFTER.name)


async def catch_up(chat: LockedConversation, write: Confirmation, now: Proposal) -> Confirmation:
    """The write takes its records as they are `now`, unless they have changed so that it needs a fresh card.

    What it sends stays the same. Its receipt and its old → new must not be made from a record that is out of date.
    """
    shown = write.proposal
    if now.facts == shown.facts or changes.sent(chat, now) != changes.sent(chat, shown):
        return write
    is_as_agreed = _digest(chat, now) in (_digest(chat, shown), write.outcome.baseline)
    if not (is_as_agreed or _follows_own_write(chat, write, await confirmations.of_turn(chat.tx, write))):
        return write
    current = replace(shown, preview=now.preview, lookups=now.lookups, computed=now.computed, lines=now.lines)
    await confirmations.save_proposal(chat.tx, write.id, current)
    return replace(write, proposal=current)


def _in_its_way(snapshot: ConversationSnapshot, write: Confirmation, writes: list[Confirmation]) -> list[Confirmation]:
    return [one for one in writes if one.state in UNSTARTED and _may_change(snapshot, write, one)]


def _may_change(snapshot: ConversationSnapshot, write: Confirmation, other: Confirmation) -> bool:
    """Whether the write may change what the other's card was made from: they name something in common."""
    shown = other.proposal
    if other.id == write.id or (shown.preview is None and not shown.lookups):
        return False
    keys = shown.arguments if shown.lookups else keys_of(snapshot, snapshot.usable_tools.get(other.tool))
    named = _named({name: value for name, value in shown.arguments.items() if name in keys})
    return not named or bool(named & _named(write.proposal.values))


def _named(value: Any, name: str = "") -> set[str]:
    """A number counts only under the same name: product 5 is not a price of 5."""
    if isinstance(value, dict):
        return {found for key, one in value.items() for found in _named(one, key)}
    if isinstance(value, list):
        return {found for one in value for found in _named(one, name)}
    return {value if isinstance(value, str) else f"{name}={as_text(value)}"}


def _follows_own_write(snapshot: ConversationSnapshot, waiting: Confirmation, writes: list[Confirmation]) -> bool:
    if (unchanged_at := waiting.outcome.unchanged_at) is None:
        return False
    since = max(unchanged_at, snapshot.now() - _RIGHT_AFTER_SECONDS)
    return any(
        one.changed_at >= since and _may_change(snapshot, one, waiting)
        for one in writes
        if one.state not in (*UNSTARTED, *UNDER_WAY, *NOTHING_CHANGED)
    )


def _digest(snapshot: ConversationSnapshot, proposal: Proposal) -> str:
    return hashlib.sha256(to_json(changes.agreed(snapshot, proposal), orjson.OPT_SORT_KEYS).encode()).hexdigest()[:32]


async def _read(snapshot: ConversationSnapshot, gate: Gate, write: Confirmation) -> str:
    """Empty if the write would not pass now."""
    try:
        tool = gate.tools.get(write.tool)
        return _digest(snapshot, await gate.propose(tool, write.proposal.arguments)) if tool else ""
    except ToolError:
        return ""


async def _note(chat: LockedConversation, write: Confirmation, **known: Any) -> None:
    await confirmations.save(chat.tx, replace(write, outcome=replace(write.outcome, **known)), if_state=write.state)


async def _read_after(snapshot: ConversationSnapshot, after: AfterWrite) -> tuple[Gate, dict[str, str]] | None:
    if not (write := await confirmations.get(snapshot.services.database, after.id)):
        return None
    gate, writes = requesters_gate(snapshot, write), await confirmations.of_turn(snapshot.services.database, write)
    waiting = [one for one in writes if one.state in _WAITING and _follows_own_write(snapshot, one, writes)]
    return gate, {one.id: await _read(snapshot, gate, one) for one in waiting}


async def _keep_baselines(chat: LockedConversation, read: tuple[Gate, dict[str, str]] | None) -> None:
    if not read:
        return
    gate, baselines = read
    await gate.commit(chat)
    for id_, baseline in baselines.items():
        if (write := await confirmations.get(chat.tx, id_)) and write.state in UNSTARTED:
            await _note(chat, write, baseline=baseline, unchanged_at=None)


READ_AFTER = Task("read after write", AfterWrite, _read_after, _keep_baselines)
