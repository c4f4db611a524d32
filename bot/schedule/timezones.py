"""The user's time zone, which Telegram does not give: the bot's question, and /timezone."""

import asyncio
import time
from zoneinfo import ZoneInfo

from bot.config.fields import zone_label
from bot.conversation import confirming
from bot.conversation.gate import Gate, IdentityNeeded
from bot.conversation.incoming import Tap, Written
from bot.conversation.outgoing import Button, Notice, Span
from bot.conversation.reception import is_within_rate
from bot.conversation.visit import Change, Context, Visit
from bot.locales.words import phrase
from bot.schedule.cron import next_firing
from bot.schedule.telling import local_time, tell_model
from bot.schedule.zone_lookup import load_places, places_are_loaded, zones_meant
from storage import confirmations, conversations, handoffs, inbox, reminders, users

TIMEZONE = "timezone"
_PROMPT = {"kind": TIMEZONE}
_LONGEST_ANSWER = 60
_MOST_CHOICES = 12
_QUESTION = phrase("What is your time zone? Send a large city near you, such as Tokyo, or an offset: UTC+9.")
_WHICH = phrase("That has more than one time zone. Choose yours, or send a large city near you.")


async def require_zone(gate: Gate) -> None:
    if not gate.person.user.timezone:
        await asyncio.to_thread(load_places)
        raise IdentityNeeded(TIMEZONE)


async def ask(visit: Visit) -> None:
    await conversations.save_prompt(visit.tx, visit.conversation, _PROMPT)
    await visit.send(Notice([Span(visit.words(_QUESTION))], reply="ask"))


async def command(visit: Visit, message: Written) -> None:
    if message.text:
        await inbox.add(visit.tx, visit.conversation.id, inbox.Kind.ERRAND, {"text": message.text}, errand=TIMEZONE)
        return
    if visit.person.user.timezone:
        await visit.say("Your time is now {time}.", time=local_time(visit, time.time()))
    await ask(visit)


async def hear(visit: Visit, message: Written) -> bool:
    """What may be the answer waits as a message, and stays one if it names no place."""
    if visit.conversation.prompt != _PROMPT or not _may_be_the_answer(visit, message):
        return False
    # A correction must withdraw a card before the next tap is read, so here the lookup cannot wait for an errand.
    if await _has_pending_card(visit) and not (places_are_loaded() and zones_meant(message.text)):
        return False
    if await is_within_rate(visit, message):
        body = {"text": message.text, "sent_at": message.sent_at}
        await inbox.add(visit.tx, visit.conversation.id, inbox.Kind.MESSAGE, body, errand=TIMEZONE)
    return True


def _may_be_the_answer(visit: Visit, message: Written) -> bool:
    if message.replied and message.replied.text not in (visit.words(_QUESTION), visit.words(_WHICH)):
        return False
    is_plain = not (message.is_edit or message.attachment or message.is_forwarded)
    return is_plain and 0 < len(message.text) <= _LONGEST_ANSWER


async def _has_pending_card(visit: Visit) -> bool:
    untold = await confirmations.untold(visit.tx, visit.conversation.id)
    return any(one.state is confirmations.State.PENDING for one in untold)


async def look_up(context: Context, item: inbox.Item) -> Change:
    is_command = item.kind != inbox.Kind.MESSAGE
    is_asked = is_command or context.conversation.prompt == _PROMPT  # an earlier message may have answered
    zones = await asyncio.to_thread(zones_meant, item.body["text"]) if is_asked else []

    async def conclude(visit: Visit) -> None:
        if len(zones) == 1:
            await _set_zone(visit, zones[0])
        elif zones:
            choices = [[Button(zone.replace("_", " "), f"{TIMEZONE}:{zone}")] for zone in zones[:_MOST_CHOICES]]
            await conversations.save_prompt(visit.tx, visit.conversation, _PROMPT)
            await visit.send(Notice([Span(visit.words(_WHICH))], choices))
        elif is_command or await handoffs.open_for(visit.tx, visit.person.id):
            await _stop_asking(visit)
            await visit.say("I do not know that place. Try a larger city or an offset, as in /timezone UTC+9.")
        else:
            await _leave_to_model(visit, item, was_asked=is_asked)

    return conclude


async def _leave_to_model(visit: Visit, item: inbox.Item, *, was_asked: bool) -> None:
    await _stop_asking(visit)
    await confirming.withdraw_pending(visit)
    await inbox.complete_errand(visit.tx, item.id, item.body)
    if was_asked:
        note = "The user was asked for it, but named no known place. /timezone takes a large city or a UTC offset."
        await tell_model(visit, TIMEZONE, {"timezone": "not changed", "note": note})


async def on_tap(visit: Visit, tap: Tap) -> str:
    if tap.message_id is None:
        return visit.words("This button no longer works.")
    await _set_zone(visit, tap.data.partition(":")[2])
    return ""


async def _stop_asking(visit: Visit) -> None:
    if visit.conversation.prompt == _PROMPT:
        await conversations.save_prompt(visit.tx, visit.conversation, None)


async def _set_zone(visit: Visit, zone: str) -> None:
    now = time.time()
    await _stop_asking(visit)
    await users.set_detail(visit.tx, visit.person.id, "timezone", zone)
    visit.person.user.timezone = zone  # the waiting call goes on within this very visit
    for reminder in await reminders.of_user(visit.tx, visit.person.id):
        if reminder.cron and reminder.due_at > now:
            await reminders.move(visit.tx, reminder, next_firing(reminder.cron, ZoneInfo(zone), now))
    await visit.say(
        "Your time zone is {zone}, where it is {time}. /timezone changes it.",
        zone=zone_label(zone),
        time=local_time(visit, now, with_zone=False),
    )
    await conversations.wake(visit.tx, visit.conversation.id)
