"""The user's time zone, which Telegram does not give: the bot's question, and /timezone."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.chat.buttons import TimezoneButton
from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Button, Notice, Span
from bot.config.cron import next_firing
from bot.config.fields import zone_label
from bot.confirmations import endings
from bot.conversation.reception import is_within_rate
from bot.features.schedule.notifications import local_time, tell_model
from bot.features.schedule.zone_lookup import load_places, places_are_loaded, zones_meant
from bot.gate.errors import IdentityNeeded
from bot.gate.gate import Gate
from bot.locales.words import phrase
from bot.runtime.events import DetailNeeded
from bot.runtime.feature import Task
from bot.runtime.queued import QueuedMessage
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import conversations, handoffs, inbox, reminders, users
from storage.confirmation_records import State
from storage.conversations import Prompt
from storage.database import Transaction

TIMEZONE = "timezone"
_PROMPT = Prompt(TIMEZONE)
_LONGEST_ANSWER = 60
_MOST_CHOICES = 12
_QUESTION = phrase("What is your time zone? Send a large city near you, such as Tokyo, or an offset: UTC+9.")
_QUESTION_WITH_OURS = phrase("What is your time zone? Tap ours if it is the same, or send a large city near you.")
_WHICH = phrase("That has more than one time zone. Choose yours, or send a large city near you.")


async def require_zone(gate: Gate) -> None:
    if not gate.person.user.timezone:
        await asyncio.to_thread(load_places)
        raise IdentityNeeded(TIMEZONE)


async def ask_if_needed(_services: Services, _tx: Transaction, needed: DetailNeeded) -> None:
    if needed.detail == TIMEZONE:
        await ask(needed.chat)


async def ask(chat: LockedConversation) -> None:
    await conversations.save_prompt(chat.tx, chat.conversation, _PROMPT)
    ours = chat.config.zone
    if ours.key == "UTC":  # the default, which says nothing about where the business is
        await chat.send(Notice([Span(chat.words(_QUESTION))], reply="ask"))
        return
    label = f"{_city(ours, chat.words.language)}, {datetime.fromtimestamp(chat.now(), ours):%H:%M}"
    await chat.send(Notice([Span(chat.words(_QUESTION_WITH_OURS))], [[Button(label, TimezoneButton(ours.key))]]))


def _city(zone: ZoneInfo, language: str) -> str:
    from babel.dates import get_timezone_location

    if "/" not in zone.key or zone.key.startswith("Etc/"):
        return zone_label(zone.key)
    return get_timezone_location(zone, language, return_city=True)


async def command(chat: LockedConversation, message: IncomingMessage) -> None:
    if message.text:
        await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TASK, QueuedMessage(message.text), task=TIMEZONE)
        return
    if chat.person.user.timezone:
        await chat.say("Your time is now {time}.", time=local_time(chat, chat.now()))
    await ask(chat)


async def intercept(chat: LockedConversation, message: IncomingMessage) -> bool:
    """A possible answer is queued for a lookup. If it names no place, it goes on to the model."""
    if chat.conversation.prompt != _PROMPT or not _may_be_the_answer(chat, message):
        return False
    # A correction must withdraw a card before the next tap is read, so here the lookup cannot wait for a task.
    has_pending_card = any(one.state is State.PENDING for one in await endings.untold(chat))
    if has_pending_card and not (places_are_loaded() and zones_meant(message.text)):
        return False
    if await is_within_rate(chat, message):
        body = QueuedMessage(message.text, message.sent_at)
        await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.MESSAGE, body, task=TIMEZONE)
    return True


def _may_be_the_answer(chat: LockedConversation, message: IncomingMessage) -> bool:
    if message.replied and message.replied.text not in map(chat.words, (_QUESTION, _QUESTION_WITH_OURS, _WHICH)):
        return False
    is_plain = not (message.is_edit or message.attachment or message.is_forwarded)
    return is_plain and 0 < len(message.text) <= _LONGEST_ANSWER


@dataclass(frozen=True, slots=True)
class _LookedUp:
    message: QueuedMessage
    was_asked: bool
    zones: list[str]


async def _look_up(snapshot: ConversationSnapshot, message: QueuedMessage) -> _LookedUp:
    # An earlier message may have answered the question. What follows /timezone has no time, and is always a place.
    is_asked = not message.sent_at or snapshot.conversation.prompt == _PROMPT
    return _LookedUp(message, is_asked, await asyncio.to_thread(zones_meant, message.text) if is_asked else [])


async def _conclude(chat: LockedConversation, found: _LookedUp) -> QueuedMessage | None:
    if len(found.zones) == 1:
        await _set_zone(chat, found.zones[0])
    elif found.zones:
        choices = [[Button(zone.replace("_", " "), TimezoneButton(zone))] for zone in found.zones[:_MOST_CHOICES]]
        await conversations.save_prompt(chat.tx, chat.conversation, _PROMPT)
        await chat.send(Notice([Span(chat.words(_WHICH))], choices))
    elif not found.message.sent_at or await handoffs.open_for(chat.tx, chat.person.id):
        await _stop_asking(chat)
        await chat.say("I do not know that place. Try a larger city or an offset, as in /timezone UTC+9.")
    else:
        await _stop_asking(chat)
        await endings.withdraw_pending(chat)
        if found.was_asked:
            note = "The user was asked for it, but named no known place. /timezone takes a large city or a UTC offset."
            await tell_model(chat, TIMEZONE, {"timezone": "not changed", "note": note})
        return found.message  # it is left to the model
    return None


LOOK_UP = Task(TIMEZONE, QueuedMessage, _look_up, _conclude)


async def on_tap(chat: LockedConversation, tap: Tap, button: TimezoneButton) -> str:
    if tap.message_id is None:
        return chat.words("This button no longer works.")
    await _set_zone(chat, button.zone)
    return ""


async def _stop_asking(chat: LockedConversation) -> None:
    if chat.conversation.prompt == _PROMPT:
        await conversations.save_prompt(chat.tx, chat.conversation, None)


async def _set_zone(chat: LockedConversation, zone: str) -> None:
    now = chat.now()
    await _stop_asking(chat)
    await users.set_detail(chat.tx, chat.person.id, "timezone", zone)
    chat.person.user.timezone = zone  # the waiting call goes on in this same transaction
    for reminder in await reminders.of_user(chat.tx, chat.person.id):
        if reminder.cron and reminder.due_at > now:
            await reminders.move(chat.tx, reminder, next_firing(reminder.cron, ZoneInfo(zone), now))
    await chat.say(
        "Your time zone is {zone}, where it is {time}. /timezone changes it.",
        zone=zone_label(zone),
        time=local_time(chat, now, with_zone=False),
    )
    await conversations.wake(chat.tx, chat.conversation.id)
