"""Takes the calls of one reply through the gate, and keeps the reply open until each has its result."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.chat.outgoing import Activity
from bot.confirmations import held_reads, service
from bot.conversation import advice, look_ups, offers, reports, taps
from bot.gate.builtin import Prepared
from bot.gate.errors import IdentityNeeded
from bot.gate.gate import Gate, Verdict
from bot.gate.results import Result, failure
from bot.models.messages import AssistantMessage, ToolCall, ToolResult
from bot.runtime import access
from bot.runtime.events import DetailNeeded
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from bot.runtime.turn import Slot, Source, Turn
from storage import audit, confirmations, conversations, history
from storage.confirmation_records import Call, Confirmation, Proposal, State
from storage.database import StorageError
from tools.errors import Refused
from tools.values import to_json

MAX_CALLS_PER_REPLY = 64
_CALLS_AT_ONCE = 16
_ACCESS_CHANGED = "Not shown and not run: the user's access has changed. Call again if it is still needed."


@dataclass(frozen=True, slots=True)
class Ran:
    gate: Gate
    calls: dict[int, ToolCall]
    verdicts: list[Verdict]


async def run(snapshot: ConversationSnapshot, calls: dict[int, ToolCall], activity: Activity) -> Ran | None:
    """`calls` are by their place in the open reply. Reads run now, side by side. A write is only proposed."""
    if not calls:
        return None
    gate = Gate.of(snapshot)
    activity.end_stream()
    try:
        return Ran(gate, calls, await _submit_all(gate, calls))
    except asyncio.CancelledError:
        snapshot.services.spawn(_record_interrupted(snapshot, gate))
        raise


async def commit(chat: LockedConversation, ran: Ran | None) -> None:
    if not ran:
        return
    assert chat.turn
    await ran.gate.commit_lookup(chat)  # first, since the results were read under that account
    card = service.NewCard(chat)
    for (index, call), verdict in zip(ran.calls.items(), ran.verdicts, strict=True):
        await _fill_slot(chat, ran.gate, card, index, call, verdict)
    await card.send()
    await ran.gate.commit_calls(chat)
    # One question at a time, so a call that is not among these may still be waiting for its own.
    if needed := next((slot.needs for slot in chat.turn.slots if slot.needs), None):
        await chat.services.features.publish(chat.services, chat.tx, DetailNeeded(chat, needed))


async def _record_interrupted(snapshot: ConversationSnapshot, gate: Gate) -> None:
    """The step will never commit, but its calls were made."""
    with suppress(StorageError):
        async with snapshot.services.database.transaction() as tx:
            await conversations.lock(tx, snapshot.conversation.id)
            if await history.recent_turns(tx, user_id=None, turn_id=gate.turn_id, limit=1):
                entries = gate.entries
            else:  # it was /forget that interrupted
                entries = [replace(entry, arguments="", result="", detail="") for entry in gate.entries]
            for entry in entries:
                await audit.record(tx, entry)


async def _submit_all(gate: Gate, calls: dict[int, ToolCall]) -> list[Verdict]:
    if len(calls) == 1:
        return [await _submit(gate, index, call) for index, call in calls.items()]
    places = asyncio.Semaphore(_CALLS_AT_ONCE)

    async def in_turn(index: int, call: ToolCall) -> Verdict:
        async with places:
            return await _submit(gate, index, call)

    async with asyncio.TaskGroup() as group:  # when cancelled, it waits until each call has left its entry
        tasks = [group.create_task(in_turn(index, call)) for index, call in calls.items()]
    return [task.result() for task in tasks]


async def _submit(gate: Gate, index: int, call: ToolCall) -> Verdict:
    if index < MAX_CALLS_PER_REPLY:
        return await gate.submit(call.name, call.arguments, shows_pictures=not look_ups.is_look_up(call))
    refusal = Refused(f"Not run: one reply may make at most {MAX_CALLS_PER_REPLY} calls.")
    gate.note_refusal(call.name, call.arguments, refusal)
    return failure(refusal.message)


async def _fill_slot(
    chat: LockedConversation, gate: Gate, card: service.NewCard, index: int, call: ToolCall, verdict: Verdict
) -> None:
    """Stores the call's result. A proposal goes on the card instead, and its slot stays empty until that is decided."""
    turn = chat.turn
    assert turn
    doubts, tool = turn.slots[index].doubts, gate.tools.get(call.name)
    question = turn.tap.question if turn.tap else ""
    if isinstance(verdict, Prepared):
        verdict = await gate.apply(gate.tools[call.name], verdict, chat)
    audiences = gate.audiences_of(call.name)
    # The model's arguments may repeat anything that it was given. A tap's are not the model's.
    behind = audiences if turn.tap else audiences | access.given_to_model(chat.conversation)
    is_allowed = chat.viewer.may_see(behind)  # the calls took time
    if isinstance(verdict, Proposal):
        try:
            if not (is_allowed and await taps.is_still_theirs(chat, turn)):
                raise Refused(_ACCESS_CHANGED)
            proposal = replace(verdict, doubts=doubts, question=question)
            await card.add(gate.tools[call.name], proposal, Call(turn.id, turn.call_key(index)))
            turn.slots[index] = Slot(is_write=True)
        except Refused as refusal:
            gate.note_refusal(call.name, call.arguments, refusal)
            turn.slots[index] = Slot(failure(refusal.message).content, is_error=True, is_write=True)
            turn.sources.append(Source(gate.person.words.known(gate.tools[call.name].title), "not run"))
    elif isinstance(verdict, IdentityNeeded):
        turn.slots[index] = Slot(needs=verdict.identity, doubts=doubts)
    else:
        content = advice.with_next_step(verdict, tool, gate.tools)
        for file in verdict.files if is_allowed else ():
            await chat.send(file)
        if tool:
            verdict = replace(verdict, offered=offers.within(verdict.offered, question))
            source = reports.source(chat, tool, call.arguments, verdict, audiences)
            turn.sources.append(replace(source, audiences=access.encode(behind)))
            if turn.tap and verdict.ok and await taps.show_result(chat, turn, tool, verdict, turn.sources[-1]):
                content = f"{verdict.content}\n{taps.SHOWN}"
            elif verdict.offered:
                content += f"\n{offers.UNDER_THE_ANSWER}"
        turn.slots[index] = Slot(content, not verdict.ok, audiences=access.encode(audiences))


def open_look_ups(turn: Turn) -> dict[int, ToolCall]:
    turn.reply, turn.look_ups = AssistantMessage("", tuple(turn.look_ups)), []
    turn.slots = [Slot() for _ in turn.reply.calls]
    return dict(enumerate(turn.reply.calls))


def calls_to_resume(chat: LockedConversation, turn: Turn) -> dict[int, ToolCall]:
    """Those that waited for a detail or a tap which the user has now given."""
    assert turn.reply
    user = chat.person.user
    return {
        i: turn.reply.calls[i]
        for i, slot in enumerate(turn.slots)
        if (slot.needs and getattr(user, slot.needs)) or (slot.hold and slot.hold.is_allowed)
    }


def _open_slots(turn: Turn, untold: list[Confirmation]) -> list[tuple[Slot, Confirmation | None]]:
    cards = {one.call_key: one for one in untold}
    return [(slot, cards.get(turn.call_key(i))) for i, slot in enumerate(turn.slots) if slot.content is None]


def waits_for_user(turn: Turn, untold: list[Confirmation], *, user_moved_on: bool) -> bool:
    return any(
        ((slot.needs or slot.hold) and not user_moved_on) or (card and card.state is State.PENDING)
        for slot, card in _open_slots(turn, untold)
    )


async def close_reply(
    chat: LockedConversation, turn: Turn, untold: list[Confirmation], *, user_moved_on: bool
) -> list[Source]:
    """Appends the reply with all of its results. If that ends the turn, returns the sources that the next inherits."""
    assert turn.reply
    for call, slot in zip(turn.reply.calls, turn.slots, strict=True):
        if slot.hold and slot.content is None:
            await held_reads.refuse(chat, call, slot, "Not run: the user wrote again instead of allowing it.")
    open_slots = _open_slots(turn, untold)
    needed_the_user = any(slot.is_write or slot.needs or slot.hold for slot in turn.slots)
    for slot, card in open_slots:
        result = await _result_of_card(chat, turn, slot, card) if card else failure(_never_ran(slot))
        slot.content, slot.is_error = result.content, not result.ok
    given = access.given_to_model(chat.conversation)  # a result may echo its arguments
    await chat.remember(turn.reply)
    for call, slot in zip(turn.reply.calls, turn.slots, strict=True):
        message = ToolResult(call.id, call.name, slot.content or "", slot.is_error, slot.card)
        await chat.append(message, given | access.decode(slot.audiences))
    if turn.tap:
        is_awaited = not (turn.ends_quietly or (user_moved_on and needed_the_user))
        if turn.slots[0].is_error and not turn.slots[0].card and is_awaited:
            await taps.show_refusal(chat, turn.slots[0])
        chat.turn = None
        return []
    turn.reply, turn.slots = None, []
    if user_moved_on and needed_the_user:
        chat.turn = None  # the model gets the results and the new message together
        return turn.sources
    if turn.ends_quietly or any(card and card.state in (State.EXPIRED, State.WITHDRAWN) for _, card in open_slots):
        chat.turn = None  # nobody is waiting for an answer
    return []


def _never_ran(slot: Slot) -> str:
    return f"Not run: the user did not give their {slot.needs}." if slot.needs else "Not run."


async def _result_of_card(chat: LockedConversation, turn: Turn, slot: Slot, confirmation: Confirmation) -> Result:
    await confirmations.mark_told(chat.tx, confirmation)
    result = reports.report(confirmation)
    audiences, _ = await reports.card_audiences(chat.tx, chat.viewer, confirmation)
    slot.audiences, slot.card = access.encode(audiences), confirmation.state.value
    if tool := chat.config.toolbox.tools.get(confirmation.tool):
        arguments = to_json(confirmation.proposal.arguments)
        source = reports.source(chat, tool, arguments, result, audiences, confirmation.state)
        if confirmation.state is not State.DONE:  # the rest is advice to the model, not a tool's result
            source.raw_result = None
        turn.sources.append(source)
    if confirmation.state is State.DONE:
        offers.drop_taken(turn.sources, confirmation.proposal)
        content = advice.with_receipt(result.content, confirmation.outcome.text)
        return replace(result, content=offers.with_buttons(content, confirmation.outcome.offered))
    return result
