"""Runs a write whose `running` is committed. This is the only place where a write's action is called."""

import asyncio
import logging
import time
from functools import partial
from typing import Any

from bot.conversation import confirming
from bot.gate.gate import as_tool_error
from bot.gate.proposal import Proposal
from bot.gate.results import Result, shape_apart
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig
from bot.runtime.transactions import Change, ConversationSnapshot, LockedConversation, Services, Step
from storage import counters, marks
from storage.confirmations import MOVES, Confirmation, State
from storage.database import StorageError
from tools.contract import Invocation, Tool
from tools.errors import Broke, Refused, ToolError
from tools.values import to_json

log = logging.getLogger(__name__)

Ending = tuple[State, dict[str, Any]]
_ATTEMPTS = 3  # for an idempotent tool; any other gets one
_OWN_LIMIT_SECONDS = 1  # so that an action's own time limit, which may know more, comes first
_LATE_SECONDS = 300
_KEY_LASTS_SECONDS = 3600  # after that, the other side may have forgotten the idempotency key
_REPEAT_REMEMBERED_SECONDS = 86_400


async def write(
    snapshot: ConversationSnapshot, tool: Tool, confirmation: Confirmation, *, may_have_run: bool = False
) -> Change:
    services = snapshot.services
    if not services.lease.holds:
        # This process was frozen. Whoever took over has called the write unknown, or is repeating it.
        if not (may_have_run or tool.settings.idempotent):
            await _record(services, confirmation, (State.FAILED, {"why": phrase("It was never started.")}))
        return _nothing
    proposal = Proposal(**confirmation.proposal)
    attempt = services.spawn(perform(snapshot.config, tool, proposal, confirmation.id, may_have_run=may_have_run))
    with snapshot.activity():
        await asyncio.wait([attempt], timeout=tool.settings.timeout_seconds + _OWN_LIMIT_SECONDS)
    if attempt.done():
        await _record(services, confirmation, attempt.result())
    else:
        await _record(services, confirmation, _ending(snapshot.config, as_tool_error(tool, TimeoutError())))
        services.spawn(_record_late(services, confirmation, attempt))
    return _nothing


async def perform(
    config: ActiveConfig, tool: Tool, proposal: Proposal, key: str, *, may_have_run: bool = False
) -> Ending:
    if config.simulate_writes:
        simulated = {"why": phrase("Simulated: nothing was really changed."), "result": to_json({"simulated": True})}
        return State.DONE, simulated
    started = time.monotonic()
    outcome: dict[str, Any]
    for attempt in range(_ATTEMPTS if tool.settings.idempotent else 1):
        await asyncio.sleep(attempt * 0.5)
        try:
            returned = await tool.action.run(Invocation(proposal.values, key))
            result = await shape_apart(tool, returned, {}, config.secrets)
            state, outcome = State.DONE, {"result": result.content, "text": _receipt(config, tool, proposal, result)}
            outcome |= {"files": result.files} if result.files else {}
            break
        except Exception as raised:
            error = as_tool_error(tool, raised)
            # Turning down a repeat says nothing about the attempt before it.
            state, outcome = _ending(config, Broke(error.message, error.detail) if may_have_run else error)
            if isinstance(error, Refused):
                break
            may_have_run = True
    return state, outcome | {"milliseconds": int((time.monotonic() - started) * 1000)}


def _ending(config: ActiveConfig, error: ToolError) -> Ending:
    hide = config.secrets.hide
    outcome = {"text": hide(error.message), "detail": hide(error.detail)}
    return State.FAILED if isinstance(error, Refused) else State.UNKNOWN, outcome


def _receipt(config: ActiveConfig, tool: Tool, proposal: Proposal, result: Result) -> str:
    try:
        receipt = tool.settings.receipt
        return config.secrets.hide(receipt.text(proposal.shown | {"result": result.value})) if receipt else ""
    except Exception:  # a value that its format does not fit must not make a done write look failed
        return ""


async def _record(services: Services, confirmation: Confirmation, ending: Ending) -> None:
    """Not subject to the lease: a real outcome is worth recording whoever owns the conversation by now."""
    state, outcome = ending
    files = outcome.pop("files", ())
    while True:
        try:
            async with services.database.transaction() as tx:
                found = await confirming.visit_requester(services, tx, confirmation.id)
                if found and state in MOVES.get(found[1].state, ()):
                    if state is State.FAILED and await marks.read(tx, _repeated(confirmation)) is not None:
                        return  # this attempt was turned down, but that says nothing about the repeat
                    await confirming.move(*found, state, outcome)
                    for file in files:
                        await found[0].send(file)
                elif found and {state, found[1].state} == {State.DONE, State.FAILED}:
                    await confirming.contradict(*found, state, outcome)
            return
        except StorageError as error:
            log.warning("the outcome of write %s cannot be stored yet: %s", confirmation.id, error)
            await asyncio.sleep(0.5)


async def _record_late(services: Services, confirmation: Confirmation, attempt: "asyncio.Task[Ending]") -> None:
    try:
        async with asyncio.timeout(_LATE_SECONDS):
            ending = await attempt
    except TimeoutError:
        return
    await _record(services, confirmation, ending)


def _repeated(confirmation: Confirmation) -> str:
    return f"repeated:{confirmation.id}"


async def _nothing(_chat: LockedConversation) -> None:
    return None


async def recover(chat: LockedConversation, confirmation: Confirmation) -> Step | None:
    """A write is `running`, and whoever ran it has lost the lease."""
    tool = chat.config.toolbox.tools.get(confirmation.tool)
    if (
        tool
        and tool.settings.idempotent
        and tool.matches(confirmation.proposal["fingerprint"])
        and time.time() - confirmation.changed_at < _KEY_LASTS_SECONDS
        and chat.config.settings.bot.writes != "off"
        and await marks.read(chat.tx, confirming.PAUSED) is None
        and await counters.add(chat.tx, chat.config.today(), f"resumed:{confirmation.id}", 1) < _ATTEMPTS
    ):
        await marks.place(chat.tx, _repeated(confirmation), _REPEAT_REMEMBERED_SECONDS)
        return Step(partial(write, chat, tool, confirmation, may_have_run=True), must_finish=True)
    await confirming.move(chat, confirmation, State.UNKNOWN, {"why": phrase("The bot stopped while it was running.")})
    return None
