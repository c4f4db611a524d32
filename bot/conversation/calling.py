"""Takes the calls of one reply through the gate, and keeps the reply open until each has its result."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.conversation import confirming, reports
from bot.conversation.gate import Gate, IdentityNeeded, Verdict
from bot.conversation.messages import AssistantMessage, ToolCall, ToolResult
from bot.conversation.outgoing import Activity
from bot.conversation.own_tools import Prepared
from bot.conversation.proposal import Proposal
from bot.conversation.results import Result, failure
from bot.conversation.turn import Slot, Source, Turn
from bot.conversation.visit import Change, Context, Step, Visit
from storage import audit, confirmations, conversations, history, users
from storage.confirmations import Confirmation, State
from storage.database import StorageError
from tools.errors import Refused
from tools.settings import Effect
from tools.values import to_json

MAX_CALLS_PER_REPLY = 16


async def run_calls(context: Context, calls: dict[int, ToolCall], activity: Activity) -> Change:
    """`calls` are by their place in the open reply. Reads run now, side by side."""
    assert context.turn
    gate = Gate(context.setup, context.person, context.address.is_private, context.turn.id)
    tools = [gate.tools[call.name] for call in calls.values() if call.name in gate.tools]
    if titles := dict.fromkeys(context.words.known(tool.title) for tool in tools if tool.effect is Effect.READ):
        activity.status(f"🔧 {' · '.join(titles)}…")
    try:
        verdicts = await _submit_all(gate, calls)
    except asyncio.CancelledError:
        context.services.spawn(_record_interrupted(context, gate))
        raise

    async def note(visit: Visit) -> None:
        for (index, call), verdict in zip(calls.items(), verdicts, strict=True):
            await _fill_slot(visit, gate, index, call, verdict)
        await record_gate(visit, gate)
        assert visit.turn
        # One question at a time, so a call that is not among these may still be waiting for its own.
        if needed := next((slot.needs for slot in visit.turn.slots if slot.needs), None):
            await visit.services.features.questions[needed](visit)

    return note


async def record_gate(visit: Visit, gate: Gate) -> None:
    for entry in gate.entries:
        await audit.record(visit.tx, entry)
    if gate.found_account:
        await users.set_detail(visit.tx, visit.person.id, "account", gate.found_account)


async def _record_interrupted(context: Context, gate: Gate) -> None:
    """The step will never commit, but its calls were made."""
    with suppress(StorageError):
        async with context.services.database.transaction() as tx:
            await conversations.lock(tx, context.conversation.id)
            if await history.recent_turns(tx, user_id=None, turn_id=gate.turn_id, limit=1):
                entries = gate.entries
            else:  # it was /forget that interrupted
                entries = [replace(entry, arguments="", result="", detail="") for entry in gate.entries]
            for entry in entries:
                await audit.record(tx, entry)


async def _submit_all(gate: Gate, calls: dict[int, ToolCall]) -> list[Verdict]:
    submitted = [_submit(gate, index, call) for index, call in calls.items()]
    if len(submitted) == 1:
        return [await submitted[0]]
    async with asyncio.TaskGroup() as group:  # when cancelled, it waits until each call has left its entry
        tasks = [group.create_task(one) for one in submitted]
    return [task.result() for task in tasks]


async def _submit(gate: Gate, index: int, call: ToolCall) -> Verdict:
    if index < MAX_CALLS_PER_REPLY:
        return await gate.submit(call.name, call.arguments)
    refusal = Refused(f"Not run: one reply may make at most {MAX_CALLS_PER_REPLY} calls.")
    gate.note_refusal(call.name, call.arguments, refusal)
    return failure(refusal.message)


async def _fill_slot(visit: Visit, gate: Gate, index: int, call: ToolCall, verdict: Verdict) -> None:
    turn = visit.turn
    assert turn
    if isinstance(verdict, Prepared):
        verdict = await gate.apply(gate.tools[call.name], verdict, visit)
    if isinstance(verdict, Proposal):
        try:
            await confirming.open_card(visit, gate.tools[call.name], verdict, turn.id, turn.call_key(index))
            turn.slots[index] = Slot(is_write=True)
        except Refused as refusal:
            gate.note_refusal(call.name, call.arguments, refusal)
            turn.slots[index] = Slot(failure(refusal.message).content, is_error=True, is_write=True)
            turn.sources.append(Source(gate.tools[call.name].title, "not run"))
    elif isinstance(verdict, IdentityNeeded):
        turn.slots[index] = Slot(needs=verdict.identity)
    else:
        turn.slots[index] = Slot(verdict.content, not verdict.ok)
        for file in verdict.files:
            await visit.send(file)
        if tool := gate.tools.get(call.name):
            turn.sources.append(reports.source(visit, tool, call.arguments, verdict))


def open_reply(turn: Turn, reply: AssistantMessage) -> None:
    turn.rounds += 1
    turn.reply, turn.slots = reply, [Slot() for _ in reply.calls]


def calls_to_resume(visit: Visit, turn: Turn) -> Step | None:
    """Those that waited for an identity which the user has now proved."""
    assert turn.reply
    user = visit.person.user
    ready = {i: turn.reply.calls[i] for i, slot in enumerate(turn.slots) if slot.needs and getattr(user, slot.needs)}
    return Step(partial(_resume, visit, ready)) if ready else None


async def _resume(context: Context, calls: dict[int, ToolCall]) -> Change:
    with context.activity() as activity:
        return await run_calls(context, calls, activity)


async def close_reply(visit: Visit, turn: Turn, untold: list[Confirmation], *, user_moved_on: bool) -> bool:
    """Appends the reply with all of its results, or returns False while one is still awaited."""
    assert turn.reply
    cards = {one.call_key: one for one in untold}
    open_slots = [(slot, cards.get(turn.call_key(i))) for i, slot in enumerate(turn.slots) if slot.content is None]
    if any((slot.needs and not user_moved_on) or (card and card.state is State.PENDING) for slot, card in open_slots):
        return False
    for slot, card in open_slots:
        result = await _tell(visit, turn, card) if card else failure(_never_ran(slot))
        slot.content, slot.is_error = result.content, not result.ok
    calls = zip(turn.reply.calls, turn.slots, strict=True)
    results = [ToolResult(call.id, call.name, slot.content or "", slot.is_error) for call, slot in calls]
    await visit.remember(turn.reply, *results)
    turn.reply, turn.slots = None, []
    return True


def _never_ran(slot: Slot) -> str:
    return f"Not run: the user did not give their {slot.needs}." if slot.needs else "Not run."


async def _tell(visit: Visit, turn: Turn, confirmation: Confirmation) -> Result:
    await confirmations.mark_told(visit.tx, confirmation)
    result = reports.report(confirmation)
    if tool := visit.setup.config.toolbox.tools.get(confirmation.tool):
        arguments = to_json(confirmation.proposal["arguments"])
        source = reports.source(visit, tool, arguments, result, confirmation.state)
        if confirmation.state is not State.DONE:  # the rest is advice to the model, not a tool's result
            source.raw_result = None
        turn.sources.append(source)
    return result
