"""The steps of a conversation, and which comes next. That is decided from nothing but what is stored."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.chat.outgoing import Retraction
from bot.confirmations import endings
from bot.confirmations.execute import Write
from bot.conversation import budgets, context, new_accounts, taps, tool_step, turns
from bot.conversation.backfill import BACKFILL
from bot.conversation.context import Context
from bot.conversation.window import Window, Windows
from bot.gate.gate import Gate, check_account
from bot.logs import current_turn
from bot.models.messages import ToolCall
from bot.runtime import access
from bot.runtime.feature import NoBody, Task
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from bot.runtime.turn import Source
from storage import conversations, history, inbox
from storage.confirmation_records import UNDER_WAY, Confirmation, State
from storage.database import Row
from storage.inbox import Kind


@dataclass(frozen=True, slots=True)
class ReadContext:
    """Make the reads of `bot.context`, before a turn starts."""

    sources: list[Source]  # for that turn to inherit


@dataclass(frozen=True, slots=True)
class CallModel:
    """Send the history, and run the reads that the reply asks for."""

    window: Window
    new_rows: Sequence[Row]  # join the window once they are committed
    meter: budgets.Meter


@dataclass(frozen=True, slots=True)
class RunTools:
    """Run the calls that waited for a detail or a tap from the user, or those that the program makes."""

    calls: dict[int, ToolCall]  # by their place in the open reply


@dataclass(frozen=True, slots=True)
class Recheck:
    """Check a confirmed or approved write again."""

    confirmation: Confirmation


@dataclass(frozen=True, slots=True)
class ExecuteWrite:
    write: Write


@dataclass(frozen=True, slots=True)
class RunTask:
    task: Task[Any, Any]
    body: object = None
    item_id: int | None = None  # in the inbox


@dataclass(frozen=True, slots=True)
class Wait:
    """For a message, a tap or a time. Nothing runs meanwhile."""

    until: float | None = None


Step = ReadContext | CallModel | RunTools | Recheck | ExecuteWrite | RunTask | Wait


async def next_step(chat: LockedConversation, windows: Windows, read: Context | None = None) -> Step:
    """Also stores the turn, and gives up the conversation if it has to wait."""
    while not (step := await _choose(chat, windows, read)):
        pass
    await conversations.save_turn(chat.tx, chat.conversation.id, chat.turn)
    current_turn.set(chat.turn.id if chat.turn else None)
    if isinstance(step, Wait):
        await _release(chat, step.until)
    return step


async def _choose(chat: LockedConversation, windows: Windows, read: Context | None) -> Step | None:
    """In order of urgency. None when it has changed something, and must look again."""
    if chat.conversation.audiences is None:
        return RunTask(BACKFILL)

    # A write that is confirmed, approved or running. The model has been told of none of those.
    untold = await endings.untold(chat)
    if write := next((one for one in untold if one.state in UNDER_WAY), None):
        if write.state is not State.RUNNING:
            return Recheck(write)
        resumed = await endings.recover(chat, write)  # the process that ran it has died or frozen
        return ExecuteWrite(resumed) if resumed else None

    await context.expire_after_writes(chat, untold)
    waiting = await inbox.waiting(chat.tx, chat.conversation.id)
    if item := next((item for item in waiting if item.task), None):
        task = chat.services.features.tasks[item.task or ""]
        return RunTask(task, item.read(task.body), item.id)

    # A reply of the model whose calls are not all answered.
    sources: list[Source] = []
    if chat.turn and chat.turn.reply:
        if taps.is_unrun(chat.turn):
            return RunTools(dict(enumerate(chat.turn.reply.calls)))
        if await taps.withdraw_overtaken(chat, waiting, untold):
            return None
        user_moved_on = any(item.kind in (Kind.MESSAGE, Kind.RESET, Kind.TAP) for item in waiting)
        if not user_moved_on and (for_account := new_accounts.next_task(chat, untold)):
            return RunTask(*for_account)
        if not user_moved_on and (calls := tool_step.calls_to_resume(chat, chat.turn)):
            return RunTools(calls)
        if tool_step.waits_for_user(chat.turn, untold, user_moved_on=user_moved_on):
            return Wait()
        sources = await tool_step.close_reply(chat, chat.turn, untold, user_moved_on=user_moved_on)
        untold = untold and await endings.untold(chat)

    if not chat.config.admits(chat.person):
        chat.turn = None
    if chat.turn and chat.turn.look_ups:
        return RunTools(tool_step.open_look_ups(chat.turn))
    if not chat.turn:
        batch = turns.Batch.first_of(waiting)
        if batch.reset and not batch.starters:
            await turns.start_afresh(chat, batch)
            return None
        if not batch.starters:
            return Wait()
        if batch.starters[0].kind == Kind.TAP:
            await turns.start_tap(chat, batch, untold)
            return None
        if until := batch.incomplete_until(chat.now()):
            return Wait(until)
        if not read and await context.is_due(chat, has_news=bool(batch.news)):
            return ReadContext(sources)
        await turns.start_turn(chat, batch, untold, sources, read)
    return await _call_model(chat, windows) if chat.turn else None


async def _call_model(chat: LockedConversation, windows: Windows) -> Step | None:
    """First settles what the model may be given, and reserves its cost."""
    assert chat.turn
    config, held = chat.config, access.decode(chat.conversation.audiences)
    is_overdue = access.is_account_overdue(config, chat.person)
    if is_overdue and not chat.turn.has_checked_account and access.relies_on_account(held):
        return RunTask(_CHECK_ACCOUNT)
    withdrawn = access.encode(chat.viewer.without_overdue_account().withdrawn(held))
    if withdrawn != chat.conversation.withdrawn:
        await conversations.save_audiences(chat.tx, chat.conversation, "withdrawn", withdrawn)
    window = windows.known(chat.conversation)
    rows = await history.after(chat.tx, chat.conversation.id, window.last_id)
    size = chat.tool_set.tokens + window.tokens
    size += sum(len(row["body"]) for row in rows) // 4
    if meter := await budgets.reserve(chat, min(size, config.settings.model.context_tokens)):
        return CallModel(window, rows, meter)
    chat.turn = None
    return None


async def _release(chat: LockedConversation, until: float | None) -> None:
    if not chat.address.is_private:
        await chat.send(Retraction(chat.live_key))
    await conversations.release(chat.tx, chat.conversation.id, until)
    if until:  # sooner than the next sweep would
        tell = chat.services.database.listeners.tell
        asyncio.get_running_loop().call_later(until - chat.now(), tell, conversations.WORK, chat.conversation.id)


async def _check_account(snapshot: ConversationSnapshot, _body: object) -> Gate:
    with snapshot.activity():
        return await check_account(snapshot)


async def _account_checked(chat: LockedConversation, gate: Gate) -> None:
    assert chat.turn
    chat.turn.has_checked_account = True
    await gate.commit(chat)


_CHECK_ACCOUNT = Task("check account", NoBody, _check_account, _account_checked)
