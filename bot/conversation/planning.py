"""Decides a conversation's next step, from nothing but what is stored."""

import asyncio
import time
from datetime import datetime
from functools import partial
from itertools import takewhile
from zoneinfo import ZoneInfo

from bot.config.fields import zone_label
from bot.conversation import access, budgets, calling, reports
from bot.conversation.access import ANYONE, Audiences
from bot.conversation.asking import ask_step
from bot.conversation.backfill import backfill, guess_result
from bot.conversation.gate import Gate
from bot.conversation.messages import UserMessage
from bot.conversation.outgoing import Retraction
from bot.conversation.pictures import drop_old_pictures
from bot.conversation.rechecking import recheck
from bot.conversation.turn import Source, Turn
from bot.conversation.visit import Change, Context, Step, Visit
from bot.conversation.window import told_by_program
from bot.conversation.writing import recover
from storage import confirmations, conversations, history, inbox, pictures
from storage.confirmations import UNDER_WAY, Confirmation, State
from storage.inbox import Item, Kind

_LONGEST_WAIT_SECONDS = 5  # for the rest of a message; a longer one means that the clock was set back
_LATE_SECONDS = 120


async def next_step(visit: Visit) -> Step | None:
    """None when the conversation waits; its lease is then released."""
    if visit.conversation.audiences is None:
        return Step(partial(backfill, visit))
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
        return await _model_step(visit, visit.turn)
    return await _next_turn(visit, waiting, untold, sources)


async def _model_step(visit: Visit, turn: Turn) -> Step:
    """First settles what the model may be given."""
    held = access.decode(visit.conversation.audiences)
    is_overdue = access.is_account_overdue(visit.setup, visit.person)
    if is_overdue and not turn.has_checked_account and access.relies_on_account(held):
        return Step(partial(_check_account, visit))
    withdrawn = access.encode(visit.viewer.without_overdue_account().withdrawn(held))
    if withdrawn != visit.conversation.withdrawn:
        await conversations.save_withdrawn(visit.tx, visit.conversation, withdrawn)
    return await ask_step(visit)


async def _check_account(context: Context) -> Change:
    with context.activity():
        return partial(_account_checked, gate=await calling.check_account(context))


async def _account_checked(visit: Visit, gate: Gate) -> None:
    assert visit.turn
    visit.turn.has_checked_account = True
    await calling.record_gate(visit, gate)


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
    if not rest and 0 < starters[-1].ready_at - time.time() < _LONGEST_WAIT_SECONDS:
        return await _rest(visit, until=starters[-1].ready_at)
    await _remove(visit, starters)
    news = [item for item in batch if item.kind == Kind.NEWS]
    if not visit.setup.admits(visit.person) or await budgets.refuse_if_spent(visit):
        return await _next_turn(visit, news + rest, untold, [])
    visit.turn = Turn(await history.open_turn(visit.tx, visit.conversation.id), sources=sources)
    await _append_news(visit, visit.turn, news, untold)
    await _append_messages(visit, visit.turn, [item for item in starters if item.kind == Kind.MESSAGE])
    return await _model_step(visit, visit.turn)


async def _remove(visit: Visit, items: list[Item]) -> None:
    for item in items:
        await inbox.remove(visit.tx, item.id)


async def _append_data(visit: Visit, name: str, call_id: str, content: str, audiences: Audiences) -> None:
    call, result = told_by_program(name, call_id, content)
    await visit.append(call, ANYONE)
    await visit.append(result, audiences)


async def _append_news(visit: Visit, turn: Turn, items: list[Item], untold: list[Confirmation]) -> None:
    """What happened since the last turn without the model's asking."""
    await _remove(visit, items)
    viewer, told = visit.viewer, []
    for item in items:
        text, stored = item.body["text"], item.body.get("audiences")
        audiences = access.decode(stored) if stored else guess_result(viewer, "news", text)
        if viewer.may_see(audiences):
            told.append((text, audiences))
    for confirmation in untold:
        if confirmation.state is not State.PENDING:
            await confirmations.mark_told(visit.tx, confirmation)
            if confirmation.generation == visit.conversation.generation:  # never into a history begun afresh
                audiences = ANYONE.union(*await reports.card_audiences(visit.tx, viewer, confirmation))
                whole = reports.report(confirmation, as_news=True).content, audiences
                told.append(whole if viewer.may_see(audiences) else (reports.bare_report(confirmation), ANYONE))
    if told:
        texts, of_each = zip(*told, strict=True)
        await _append_data(visit, "news", f"news{turn.id}", "\n".join(texts), ANYONE.union(*of_each))


async def _append_messages(visit: Visit, turn: Turn, items: list[Item]) -> None:
    if files := [item.body["data"] for item in items if item.body.get("data")]:
        await _append_data(visit, "attached_files", f"files{turn.id}", "\n\n".join(files), ANYONE)
    has_pictures = False
    for item in items:
        message = UserMessage(item.body["text"], _sent_at(visit, item.body["sent_at"]))
        quoted = ANYONE if message.own_words == message.text else access.given_to_model(visit.conversation)
        image = item.body.get("image")  # format 4 kept it in the item
        picture_id = await pictures.add(visit.tx, image) if image else item.body.get("picture_id")
        has_pictures |= picture_id is not None
        await visit.append(message, quoted, picture_id)
    if has_pictures:
        await drop_old_pictures(visit)


def _sent_at(visit: Visit, at: float) -> str:
    own_zone, now = visit.person.user.timezone, time.time()
    zone = ZoneInfo(own_zone) if own_zone else visit.setup.config.zone
    sent = f"{datetime.fromtimestamp(at, zone):%a %Y-%m-%d %H:%M} {zone_label(str(zone))}"
    if now - at < _LATE_SECONDS:
        return sent
    return f"{sent}; it reached you late, and it is now {datetime.fromtimestamp(now, zone):%a %Y-%m-%d %H:%M}"
