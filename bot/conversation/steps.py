"""Decides a conversation's next step, from nothing but what is stored."""

import asyncio
import time
from datetime import datetime
from functools import partial
from itertools import takewhile
from zoneinfo import ZoneInfo

from bot.chat.outgoing import Retraction
from bot.config.fields import zone_label
from bot.conversation import budgets, reports, tool_step
from bot.conversation.backfill import backfill, guess_result
from bot.conversation.model_step import ask_step
from bot.conversation.pictures import drop_old_pictures
from bot.conversation.rechecking import recheck
from bot.conversation.window import told_by_program
from bot.conversation.writing import recover
from bot.gate.gate import Gate
from bot.models.messages import UserMessage
from bot.runtime import access
from bot.runtime.access import ANYONE, Audiences
from bot.runtime.transactions import Change, ConversationSnapshot, LockedConversation, Step
from bot.runtime.turn import Source, Turn
from storage import confirmations, conversations, history, inbox, pictures
from storage.confirmations import UNDER_WAY, Confirmation, State
from storage.inbox import Item, Kind

_LONGEST_WAIT_SECONDS = 5  # for the rest of a message; a longer one means that the clock was set back
_LATE_SECONDS = 120


async def next_step(chat: LockedConversation) -> Step | None:
    """None when the conversation waits; its lease is then released."""
    if chat.conversation.audiences is None:
        return Step(partial(backfill, chat))
    untold = await confirmations.untold(chat.tx, chat.conversation.id)
    if write := next((one for one in untold if one.state in UNDER_WAY), None):
        if write.state is State.RUNNING:
            return await recover(chat, write) or await next_step(chat)
        return Step(partial(recheck, chat, write))
    waiting = await inbox.waiting(chat.tx, chat.conversation.id)
    if task := next((item for item in waiting if item.task), None):
        return Step(partial(_run_task, chat, task))
    sources: list[Source] = []
    if (turn := chat.turn) and turn.reply:
        user_moved_on = any(item.kind in (Kind.MESSAGE, Kind.RESET) for item in waiting)
        if not user_moved_on and (resume := tool_step.calls_to_resume(chat, turn)):
            return resume
        cards = [one for i in range(len(turn.slots)) for one in untold if one.call_key == turn.call_key(i)]
        needed_the_user = any(slot.is_write or slot.needs for slot in turn.slots)
        if not await tool_step.close_reply(chat, turn, cards, user_moved_on=user_moved_on):
            return await _rest(chat)
        untold = [one for one in untold if one not in cards]
        if user_moved_on and needed_the_user:
            chat.turn, sources = None, turn.sources  # the model gets the results and the new message together
        elif turn.ends_quietly or any(card.state in (State.EXPIRED, State.WITHDRAWN) for card in cards):
            chat.turn = None  # nobody is waiting for an answer
    if not chat.config.admits(chat.person):
        chat.turn = None
    if chat.turn:
        return await _model_step(chat, chat.turn)
    return await _next_turn(chat, waiting, untold, sources)


async def _model_step(chat: LockedConversation, turn: Turn) -> Step:
    """First settles what the model may be given."""
    held = access.decode(chat.conversation.audiences)
    is_overdue = access.is_account_overdue(chat.config, chat.person)
    if is_overdue and not turn.has_checked_account and access.relies_on_account(held):
        return Step(partial(_check_account, chat))
    withdrawn = access.encode(chat.viewer.without_overdue_account().withdrawn(held))
    if withdrawn != chat.conversation.withdrawn:
        await conversations.save_withdrawn(chat.tx, chat.conversation, withdrawn)
    return await ask_step(chat)


async def _check_account(snapshot: ConversationSnapshot) -> Change:
    with snapshot.activity():
        return partial(_account_checked, gate=await tool_step.check_account(snapshot))


async def _account_checked(chat: LockedConversation, gate: Gate) -> None:
    assert chat.turn
    chat.turn.has_checked_account = True
    await tool_step.record_gate(chat, gate)


async def _rest(chat: LockedConversation, until: float | None = None) -> Step | None:
    if not chat.address.is_private:
        await chat.send(Retraction(chat.live_key))
    await conversations.release(chat.tx, chat.conversation.id, until)
    if until:  # sooner than the next sweep would
        tell = chat.services.database.listeners.tell
        asyncio.get_running_loop().call_later(until - time.time(), tell, conversations.WORK, chat.conversation.id)
    return None


async def _run_task(snapshot: ConversationSnapshot, item: Item) -> Change:
    """A task's item goes when its change commits, unless the change has completed it into a message."""
    change = await snapshot.services.features.tasks[item.task or ""](snapshot, item)

    async def finish(chat: LockedConversation) -> Step | None:
        step = await change(chat)
        await inbox.remove_if_task(chat.tx, item.id)
        return step

    return finish


async def _next_turn(
    chat: LockedConversation, waiting: list[Item], untold: list[Confirmation], sources: list[Source]
) -> Step | None:
    """Everything that has arrived, up to a /new, becomes one turn."""
    batch = list(takewhile(lambda item: item.kind != Kind.RESET, waiting))
    rest = waiting[len(batch) :]
    starters = [item for item in batch if item.kind != Kind.NEWS]
    if not starters:
        if not rest:
            return await _rest(chat)
        await _remove(chat, [*batch, rest[0]])
        last_id = await history.last_id(chat.tx, chat.conversation.id)
        await conversations.start_history_after(chat.tx, chat.conversation, last_id, None, afresh=True)
        return await _next_turn(chat, rest[1:], untold, [])
    if not rest and 0 < starters[-1].ready_at - time.time() < _LONGEST_WAIT_SECONDS:
        return await _rest(chat, until=starters[-1].ready_at)
    await _remove(chat, starters)
    news = [item for item in batch if item.kind == Kind.NEWS]
    if not chat.config.admits(chat.person) or await budgets.refuse_if_spent(chat):
        return await _next_turn(chat, news + rest, untold, [])
    chat.turn = Turn(await history.open_turn(chat.tx, chat.conversation.id), sources=sources)
    await _append_news(chat, chat.turn, news, untold)
    await _append_messages(chat, chat.turn, [item for item in starters if item.kind == Kind.MESSAGE])
    return await _model_step(chat, chat.turn)


async def _remove(chat: LockedConversation, items: list[Item]) -> None:
    for item in items:
        await inbox.remove(chat.tx, item.id)


async def _append_data(chat: LockedConversation, name: str, call_id: str, content: str, audiences: Audiences) -> None:
    call, result = told_by_program(name, call_id, content)
    await chat.append(call, ANYONE)
    await chat.append(result, audiences)


async def _append_news(chat: LockedConversation, turn: Turn, items: list[Item], untold: list[Confirmation]) -> None:
    """What happened since the last turn without the model's asking."""
    await _remove(chat, items)
    viewer, told = chat.viewer, []
    for item in items:
        text, stored = item.body["text"], item.body.get("audiences")
        audiences = access.decode(stored) if stored else guess_result(viewer, "news", text)
        if viewer.may_see(audiences):
            told.append((text, audiences))
    for confirmation in untold:
        if confirmation.state is not State.PENDING:
            await confirmations.mark_told(chat.tx, confirmation)
            if confirmation.generation == chat.conversation.generation:  # never into a history begun afresh
                audiences = ANYONE.union(*await reports.card_audiences(chat.tx, viewer, confirmation))
                whole = reports.report(confirmation, as_news=True).content, audiences
                told.append(whole if viewer.may_see(audiences) else (reports.bare_report(confirmation), ANYONE))
    if told:
        texts, of_each = zip(*told, strict=True)
        await _append_data(chat, "news", f"news{turn.id}", "\n".join(texts), ANYONE.union(*of_each))


async def _append_messages(chat: LockedConversation, turn: Turn, items: list[Item]) -> None:
    if files := [item.body["data"] for item in items if item.body.get("data")]:
        await _append_data(chat, "attached_files", f"files{turn.id}", "\n\n".join(files), ANYONE)
    has_pictures = False
    for item in items:
        message = UserMessage(item.body["text"], _sent_at(chat, item.body["sent_at"]))
        quoted = ANYONE if message.own_words == message.text else access.given_to_model(chat.conversation)
        image = item.body.get("image")  # format 4 kept it in the item
        picture_id = await pictures.add(chat.tx, image) if image else item.body.get("picture_id")
        has_pictures |= picture_id is not None
        await chat.append(message, quoted, picture_id)
    if has_pictures:
        await drop_old_pictures(chat)


def _sent_at(chat: LockedConversation, at: float) -> str:
    own_zone, now = chat.person.user.timezone, time.time()
    zone = ZoneInfo(own_zone) if own_zone else chat.config.zone
    sent = f"{datetime.fromtimestamp(at, zone):%a %Y-%m-%d %H:%M} {zone_label(str(zone))}"
    if now - at < _LATE_SECONDS:
        return sent
    return f"{sent}; it reached you late, and it is now {datetime.fromtimestamp(now, zone):%a %Y-%m-%d %H:%M}"
