"""Runs a write whose `running` is committed. This is the only place where a write's action is called."""

import asyncio
import time
from dataclasses import dataclass, replace
from typing import Any

from bot.chat.outgoing import Album, File
from bot.confirmations import texts
from bot.gate.errors import as_tool_error
from bot.gate.results import shape_apart
from bot.gate.uploads import NO_UPLOADS, Uploads
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig
from bot.runtime.transactions import ConversationSnapshot
from storage.confirmation_records import Confirmation, Outcome, Proposal, State
from tools.contract import Invocation, Tool
from tools.errors import Broke, Refused, ToolError
from tools.values import to_json

ATTEMPTS = 3  # for an idempotent tool; any other gets one
NEVER_STARTED = phrase("It was never started.")
_GRACE_SECONDS = 1  # so that an action's own time limit, which may know more, comes first


@dataclass(frozen=True, slots=True)
class Write:
    """One request that changes something. It knows no card or turn, so one action can consist of several."""

    tool: Tool
    proposal: Proposal
    key: str  # the idempotency key
    may_have_run: bool = False  # it is being resumed after a crash

    @classmethod
    def of(cls, running: Confirmation, tool: Tool) -> "Write":
        return cls(tool, running.proposal, running.id, may_have_run=running.outcome.resumes > 0)


@dataclass(frozen=True, slots=True)
class Ending:
    state: State  # done, failed or unknown
    outcome: Outcome
    files: tuple[File | Album, ...] = ()
    still_running: "asyncio.Task[Ending] | None" = None  # past its time limit; it may yet give the real ending
    result: Any = None  # after `select`
    is_partial: bool = False

    @property
    def value(self) -> Any:
        """The result, if it is whole."""
        return None if self.is_partial else self.result


async def execute(snapshot: ConversationSnapshot, write: Write) -> Ending | None:
    """None when the outcome is left to the process that has taken over."""
    services, config, tool = snapshot.services, snapshot.config, write.tool
    if not services.lease.holds:
        # This process was frozen. Whoever took over has called the write unknown, or is repeating it.
        return None if write.may_have_run or tool.settings.idempotent else Ending(State.FAILED, Outcome(NEVER_STARTED))
    attempt: asyncio.Task[Ending] = services.spawn(perform(config, write, Uploads.of(snapshot)))
    with snapshot.activity():
        await asyncio.wait([attempt], timeout=tool.settings.timeout_seconds + _GRACE_SECONDS)
    if attempt.done():
        return attempt.result()
    return replace(_failure(as_tool_error(config, tool, TimeoutError())), still_running=attempt)


async def perform(config: ActiveConfig, write: Write, uploads: Uploads = NO_UPLOADS) -> Ending:
    if config.simulate_writes:
        why = phrase("Simulated: nothing was really changed.")
        return Ending(State.DONE, Outcome(why, result=to_json({"simulated": True})))
    tool, may_have_run, started = write.tool, write.may_have_run, time.monotonic()
    for attempt in range(ATTEMPTS if tool.settings.idempotent else 1):
        await asyncio.sleep(attempt * 0.5)
        try:
            returned = await tool.action.run(Invocation(write.proposal.values, write.key, uploads.open))
            result = await shape_apart(tool, returned, {"args": write.proposal.values}, config.secrets)
            receipt = texts.receipt(tool, write.proposal, {"result": result.value}, config)
            outcome = replace(receipt, result=result.content)
            ending = Ending(State.DONE, outcome, result.files, result=result.value, is_partial=result.is_partial)
            break
        except Exception as raised:
            error = as_tool_error(config, tool, raised)
            # If a repeat is refused, the attempt before it may still have taken effect.
            ending = _failure(Broke(error.message, error.detail) if may_have_run else error)
            if isinstance(error, Refused):
                break
            may_have_run = True
    return replace(ending, outcome=replace(ending.outcome, milliseconds=int((time.monotonic() - started) * 1000)))


def _failure(error: ToolError) -> Ending:
    state = State.FAILED if isinstance(error, Refused) else State.UNKNOWN
    return Ending(state, texts.refusal(error))
