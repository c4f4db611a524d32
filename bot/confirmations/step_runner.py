"""Runs an action of several steps, whose `running` is committed.

Each write passes the gate as the requester, is committed as running, is executed, and has its result committed. What
comes next follows from the stored progress alone, so any process can go on from there.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from bot.confirmations import caps, recheck, step_endings, step_plan, transitions
from bot.confirmations.execute import Ending, Write, execute
from bot.confirmations.step_endings import REDEFINED
from bot.confirmations.step_plan import Plan
from bot.gate import steps as gate_steps
from bot.gate.errors import as_tool_error
from bot.gate.gate import Gate
from bot.gate.results import Result
from bot.locales.words import phrase
from bot.runtime import groups
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import confirmations
from storage.confirmation_records import Confirmation, Proposal, State
from storage.database import StorageError
from storage.step_records import Progress, StepRun, StepState
from tools.errors import Refused, ToolError
from tools.kinds.steps import Call
from tools.wording import in_language

log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.5
_LATE_SECONDS = 300  # how long a result is awaited after the time limit


class StepRunner:
    def __init__(self, snapshot: ConversationSnapshot, confirmation_id: str) -> None:
        self._snapshot, self._services, self._id = snapshot, snapshot.services, confirmation_id
        self._still_running: asyncio.Task[Ending] | None = None  # a step that is past its time limit

    async def run(self) -> Ending | None:
        await self._take_steps()
        stored = await confirmations.get(self._services.database, self._id)
        if not stored or stored.state is State.RUNNING:
            return None
        return Ending(stored.state, stored.outcome, still_running=self._still_running)

    async def _take_steps(self) -> None:
        """Until the action has ended, or is another process's."""
        may_resume = True
        while self._services.lease.holds:
            async with self._locked() as (chat, confirmation):
                if not self._is_ours(chat, confirmation):
                    return
                if not (plan := step_plan.of(chat, confirmation)):
                    await step_endings.conclude(chat, confirmation, _progress(confirmation), REDEFINED)
                    return
                if not (call := plan.next_call()):
                    await step_endings.conclude(chat, confirmation, replace(plan.progress, left=plan.left()))
                    return
            run = plan.progress.open
            if run and not (may_resume and run.resumes):  # only `endings.recover` lets a step be sent again
                return
            may_resume = False
            if run := run or await self._begin(chat, confirmation, plan, call):
                await self._execute(chat, call, run)
        await asyncio.sleep(_RETRY_SECONDS)  # for it to be renewed, or for another process to take over

    async def _begin(
        self, before: ConversationSnapshot, confirmation: Confirmation, plan: Plan, call: Call
    ) -> StepRun | None:
        """Commits a write as running, and returns it. A read, or a call that is refused, is committed as ended."""
        gate = recheck.requesters_gate(before, confirmation)
        with before.activity():
            found = await _through_gate(gate, plan, call)
        async with self._locked() as (chat, stored):
            await gate.commit(chat)
            if not self._is_ours(chat, stored) or _progress(stored) != plan.progress or not step_plan.of(chat, stored):
                return None
            run = plan.new_run(call, chat.now())
            try:
                run = await self._admitted(chat, stored, call, run, found)
            except ToolError as error:
                run = replace(run, state=StepState.FAILED, error=in_language(error.message, chat.words.wanted))
                if not any(entry.tool == run.tool and entry.outcome != "ok" for entry in gate.entries):
                    await step_endings.audit(chat, stored, run, error.detail)
            progress = replace(plan.progress, runs=(*plan.progress.runs, run), left=plan.left(after=call))
            await step_endings.save(chat, stored, progress)
        return run if run.state is StepState.RUNNING else None

    async def _admitted(
        self,
        chat: LockedConversation,
        confirmation: Confirmation,
        call: Call,
        run: StepRun,
        found: Proposal | Result | ToolError,
    ) -> StepRun:
        """The checks that need the lock. Raises if the call must not be made."""
        if isinstance(found, ToolError):
            raise found
        if confirmation.tool not in chat.usable_tools or not await groups.is_served(
            chat.services, chat.tx, chat.address
        ):
            raise Refused(recheck.NOT_ALLOWED)
        identity = recheck.requesters_gate(chat, confirmation).person.identity
        if any(value not in (None, identity[name]) for name, value in confirmation.proposal.identity.items()):
            raise Refused(phrase("The requester's identity has changed since this card was made."))
        if isinstance(found, Result):
            for file in found.files:
                await chat.send(file)
            return replace(run, state=StepState.DONE, result=gate_steps.kept(chat.config, found.value))
        await recheck.refuse_if_paused(chat.tx)
        if found.approver_role and confirmation.decided_by is None:  # every step has the same approvers
            raise Refused(phrase("This step now needs an approval that was not asked for. Ask for the action again."))
        return replace(run, values=found.values, reserved=tuple(await caps.reserve(chat, call.tool, found)))

    async def _execute(self, chat: ConversationSnapshot, call: Call, run: StepRun) -> None:
        proposal = replace(Proposal.empty(run.tool), arguments=run.values)
        ending = await execute(chat, Write(call.tool, proposal, run.key(self._id), may_have_run=run.resumes > 0))
        if ending:
            await self._record(run, ending)
            if ending.still_running:
                self._still_running = ending.still_running
                self._services.spawn(self._record_late(run, ending.still_running))

    async def _record(self, run: StepRun, ending: Ending) -> None:
        """It needs no lease: a real outcome counts, whoever owns the conversation by now."""
        while True:
            try:
                async with self._locked() as (chat, confirmation):
                    return await step_endings.record(chat, confirmation, run, ending)
            except StorageError as error:
                log.warning("the outcome of step %s cannot be stored yet: %s", run.key(self._id), error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _record_late(self, run: StepRun, attempt: "asyncio.Task[Ending]") -> None:
        await asyncio.wait([attempt], timeout=_LATE_SECONDS)
        if not attempt.cancel() and not attempt.cancelled():  # it has ended by itself
            await self._record(run, attempt.result())

    def _is_ours(self, chat: LockedConversation, confirmation: Confirmation) -> bool:
        return confirmation.state is State.RUNNING and chat.conversation.epoch == self._snapshot.conversation.epoch

    @asynccontextmanager
    async def _locked(self) -> AsyncIterator[tuple[LockedConversation, Confirmation]]:
        async with self._services.database.transaction() as tx:
            found = await transitions.lock(self._services, tx, self._id)
            assert found, "only a confirmation that ended long ago is deleted"
            if found[1].is_from_terminal:  # the operator holds roles that the database does not know of
                found[0].person = self._snapshot.person
            yield found


def _progress(confirmation: Confirmation) -> Progress:
    return confirmation.outcome.progress or Progress()


async def _through_gate(gate: Gate, plan: Plan, call: Call) -> Proposal | Result | ToolError:
    try:
        gate_steps.require_offered(gate, call.tool)
        if call.is_write:
            return await gate.propose(call.tool, call.arguments())
        return await gate_steps.read(gate, plan.tool, call)
    except ToolError as error:
        return error
    except Exception as raised:  # or the action would be taken up again, and fail again, for ever
        return as_tool_error(gate.config, call.tool, raised)
