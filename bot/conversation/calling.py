"""Takes the calls of one reply through the gate, and keeps the reply open until each has its result."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial

from bot.conversation import access, confirming, reports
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
from tools.errors import Refused, ToolError
from tools.settings import Effect
from tools.values import to_json

MAX_CALLS_PER_REPLY = 16
_ACCESS_CHANGED = "Not shown and not run: the user's access has changed. Call again if it is still needed."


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
        await _record_lookup(visit, gate)  # first, since the results were read under that account
        for (index, call), verdict in zip(calls.items(), verdicts, strict=True):
            await _fill_slot(visit, gate, index, call, verdict)
        await _record_calls(visit, gate)
        assert visit.turn
        # One question at a time, so a call that is not among these may still be waiting for its own.
        if needed := next((slot.needs for slot in visit.turn.slots if slot.needs), None):
            await visit.services.features.questions[needed](visit)

    return note


async def record_gate(visit: Visit, gate: Gate) -> None:
    """Also brings `visit.person` up to date with what a lookup of their account found."""
    await _record_lookup(visit, gate)
    await _record_calls(visit, gate)


async def _record_lookup(visit: Visit, gate: Gate) -> None:
    if gate.lookup:
        await users.record_lookup(visit.tx, visit.person.id, gate.lookup)
        visit.person = visit.setup.person(await users.get(visit.tx, visit.person.id))


async def _record_calls(visit: Visit, gate: Gate) -> None:
    for entry in gate.entries:
        await audit.record(visit.tx, entry)
    if visit.turn and visit.turn.id == gate.turn_id:
        for tool in gate.proposed:
            audiences = map(access.encode, (gate.audiences_of(tool), access.given_to_model(visit.conversation)))
            await history.add_card_audiences(visit.tx, visit.conversation.id, visit.turn.id, tool, *audiences)


async def check_account(context: Context) -> Gate:
    """Looks the account up again. The gate is still to be recorded."""
    gate = Gate(context.setup, context.person, context.address.is_private, context.turn.id if context.turn else None)
    with suppress(ToolError):
        await gate.look_up_account()
    return gate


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
    audiences = gate.audiences_of(call.name)
    is_allowed = visit.viewer.may_see(audiences | access.given_to_model(visit.conversation))  # the calls took time
    if isinstance(verdict, Proposal):
        try:
            if not is_allowed:
                raise Refused(_ACCESS_CHANGED)
            await confirming.open_card(visit, gate.tools[call.name], verdict, turn.id, turn.call_key(index))
            turn.slots[index] = Slot(is_write=True)
        except Refused as refusal:
            gate.note_refusal(call.name, call.arguments, refusal)
            turn.slots[index] = Slot(failure(refusal.message).content, is_error=True, is_write=True)
            turn.sources.append(Source(gate.tools[call.name].title, "not run"))
    elif isinstance(verdict, IdentityNeeded):
        turn.slots[index] = Slot(needs=verdict.identity)
    else:
        turn.slots[index] = Slot(verdict.content, not verdict.ok, audiences=access.encode(audiences))
        for file in verdict.files if is_allowed else ():
            await visit.send(file)
        if tool := gate.tools.get(call.name):
            turn.sources.append(reports.source(visit, tool, call.arguments, verdict, audiences))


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
        result = await _tell(visit, turn, slot, card) if card else failure(_never_ran(slot))
        slot.content, slot.is_error = result.content, not result.ok
    given = access.given_to_model(visit.conversation)  # a result may echo its arguments
    await visit.remember(turn.reply)
    for call, slot in zip(turn.reply.calls, turn.slots, strict=True):
        message = ToolResult(call.id, call.name, slot.content or "", slot.is_error)
        await visit.append(message, given | access.decode(slot.audiences))
    turn.reply, turn.slots = None, []
    return True


def _never_ran(slot: Slot) -> str:
    return f"Not run: the user did not give their {slot.needs}." if slot.needs else "Not run."


async def _tell(visit: Visit, turn: Turn, slot: Slot, confirmation: Confirmation) -> Result:
    await confirmations.mark_told(visit.tx, confirmation)
    result = reports.report(confirmation)
    audiences, _ = await reports.card_audiences(visit.tx, visit.viewer, confirmation)
    slot.audiences = access.encode(audiences)
    if tool := visit.setup.config.toolbox.tools.get(confirmation.tool):
        arguments = to_json(confirmation.proposal["arguments"])
        source = reports.source(visit, tool, arguments, result, audiences, confirmation.state)
        if confirmation.state is not State.DONE:  # the rest is advice to the model, not a tool's result
            source.raw_result = None
        turn.sources.append(source)
    return result
