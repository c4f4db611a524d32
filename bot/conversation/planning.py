"""Decides a conversation's next step, from nothing but what is stored."""

import asyncio
import time
from datetime import datetime
from functools import partial
from itertools import takewhile
from zoneinfo import ZoneInfo

from bot.config.fields import zone_label
from bot.conversation import budgets, calling, reports
from bot.conversation.asking import ask_step
from bot.conversation.messages import Message, UserMessage
from bot.conversation.outgoing import Retraction
from bot.conversation.rechecking import recheck
from bot.conversation.turn import Source, Turn
from bot.conversation.visit import Change, Context, Step, Visit
from bot.conversation.window import told_by_program
from bot.conversation.writing import recover
from storage import confirmations, conversations, history, inbox
from storage.confirmations import UNDER_WAY, Confirmation, State
from storage.inbox import Item, Kind


async def next_step(visit: Visit) -> Step | None:
    """None when the conversation waits; its lease is then released."""
    untold = await confirmations.untold(visit.tx, visit.conversation.id)
    if write := next((one for one in untold if one.state in UNDER_WAY), None):
        if write.state is State.RUNNING:
            return await recover(visit, write) or await next_step(visit)
        return Step(partial(recheck, visit, write))
    waiting = await inbox.waiting(visit.tx, visit.conversation.id)
    if errand := next((item for item in waiting if item.errand), None):
        return Step(partial(_run_errand, visit, errand))
    sources: list[Source] = []
    if (turn := visit.turn) and turn.reply:
        user_moved_on = any(item.kind in (Kind.MESSAGE, Kind.RESET) for item in waiting)
        if not user_moved_on and (resume := calling.calls_to_resume(visit, turn)):
            return resume
        cards = [one for i in range(len(turn.slots)) for one in untold if one.call_key == turn.call_key(i)]
        needed_the_user = any(slot.is_write or slot.needs for slot in turn.slots)
        if not await calling.close_reply(visit, turn, cards, user_moved_on=user_moved_on):
            return await _rest(visit)
        untold = [one for one in untold if one not in cards]
        if user_moved_on and needed_the_user:
            visit.turn, sources = None, turn.sources  # the model gets the results and the new message together
        elif turn.ends_quietly or any(card.state in (State.EXPIRED, State.WITHDRAWN) for card in cards):
            visit.turn = None  # nobody is waiting for an answer
    if not visit.setup.admits(visit.person):
        visit.turn = None
    if visit.turn:
        return await ask_step(visit)
    return await _next_turn(visit, waiting, untold, sources)


async def _rest(visit: Visit, until: float | None = None) -> Step | None:
    if not visit.address.is_private:
        await visit.send(Retraction(visit.live_key))
    await conversations.release(visit.tx, visit.conversation.id, until)
    if until:  # sooner than the next sweep would
        tell = visit.services.database.listeners.tell
        asyncio.get_running_loop().call_later(until - time.time(), tell, conversations.WORK, visit.conversation.id)
    return None


async def _run_errand(context: Context, item: Item) -> Change:
    """An errand's item goes when its change commits, unless the change has completed it into a message."""
    change = await context.services.features.errands[item.errand or ""](context, item)

    async def finish(visit: Visit) -> Step | None:
        step = await change(visit)
        await inbox.remove_if_errand(visit.tx, item.id)
        return step

    return finish


async def _next_turn(
    visit: Visit, waiting: list[Item], untold: list[Confirmation], sources: list[Source]
) -> Step | None:
    """Everything that has arrived, up to a /new, becomes one turn."""
    batch = list(takewhile(lambda item: item.kind != Kind.RESET, waiting))
    rest = waiting[len(batch) :]
    starters = [item for item in batch if item.kind != Kind.NEWS]
    if not starters:
        if not rest:
            return await _rest(visit)
        await _remove(visit, [*batch, rest[0]])
        last_id = await history.last_id(visit.tx, visit.conversation.id)
        await conversations.start_history_after(visit.tx, visit.conversation, last_id, None, afresh=True)
        return await _next_turn(visit, rest[1:], untold, [])
    if not rest and starters[-1].ready_at > time.time():
        return await _rest(visit, until=starters[-1].ready_at)
    await _remove(visit, starters)
    news = [item for item in batch if item.kind == Kind.NEWS]
    if not visit.setup.admits(visit.person) or await budgets.refuse_if_spent(visit):
        return await _next_turn(visit, news + rest, untold, [])
    visit.turn = Turn(await history.open_turn(visit.tx, visit.conversation.id), sources=sources)
    await visit.remember(*await _news(visit, visit.turn, news, untold))
    messages = [item for item in starters if item.kind == Kind.MESSAGE]
    if files := [item.body["data"] for item in messages if item.body.get("data")]:
        await visit.remember(*told_by_program("attached_files", f"files{visit.turn.id}", "\n\n".join(files)))
    await visit.remember(*(_user_message(visit, item) for item in messages))
    return await ask_step(visit)


async def _remove(visit: Visit, items: list[Item]) -> None:
    for item in items:
        await inbox.remove(visit.tx, item.id)


async def _news(visit: Visit, turn: Turn, items: list[Item], untold: list[Confirmation]) -> list[Message]:
    """What happened since the last turn without the model's asking."""
    await _remove(visit, items)
    told: list[str] = [item.body["text"] for item in items]
    for confirmation in untold:
        if confirmation.state is not State.PENDING:
            await confirmations.mark_told(visit.tx, confirmation)
            if confirmation.generation == visit.conversation.generation:  # never into a history begun afresh
                told.append(reports.report(confirmation, as_news=True).content)
    return told_by_program("news", f"news{turn.id}", "\n".join(told)) if told else []


def _user_message(visit: Visit, item: Item) -> UserMessage:
    own_zone = visit.person.user.timezone
    at = datetime.fromtimestamp(item.body["sent_at"], ZoneInfo(own_zone) if own_zone else visit.setup.config.zone)
    images = (item.body["image"],) if item.body.get("image") else ()
    return UserMessage(item.body["text"], f"{at:%a %Y-%m-%d %H:%M} {zone_label(str(at.tzinfo))}", images)
