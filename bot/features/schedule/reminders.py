"""Showing, cancelling and firing reminders. No model is called for any of it."""

import asyncio
import logging
from itertools import islice
from typing import Any

from bot.chat.buttons import CancelReminderButton
from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Button, Notice, Span
from bot.config import cron
from bot.features.schedule.notifications import listing, local_time, lock_private_chat, tell_model
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import reminders
from storage.database import StorageError
from storage.reminders import Reminder

log = logging.getLogger(__name__)

REMINDER = "reminder"
_LATE_SECONDS = 120
_FEW = 5  # more than these, due together, make way for answers; fewer are not kept behind other bulk
_AT_ONCE = 50  # they share a commit on SQLite, and chats get their turn between batches


def describe(snapshot: ConversationSnapshot, reminder: Reminder) -> list[Span]:
    words, when = snapshot.words, local_time(snapshot, reminder.due_at)
    lines = [words("Next: {time}", time=when) if reminder.cron else when]
    if reminder.cron and words.language == "en":
        lines.append(cron.in_english(reminder.cron))
    elif reminder.cron:
        following = islice(cron.firings(reminder.cron, snapshot.zone, reminder.due_at), 3)
        times = ", ".join(local_time(snapshot, at, with_zone=False) for at in following)
        lines.append(words("Then: {times}, and so on", times=times))
    return [Span(reminder.text, "value"), *(Span(f"\n{line}") for line in lines)]


def for_the_model(snapshot: ConversationSnapshot, reminder: Reminder) -> dict[str, Any]:
    told = {"id": reminder.id, "text": reminder.text, "next": local_time(snapshot, reminder.due_at)}
    return told | ({"cron": reminder.cron} if reminder.cron else {})


def buttons(snapshot: ConversationSnapshot, reminder: Reminder) -> list[list[Button]]:
    return [[Button(snapshot.words("Cancel reminder"), CancelReminderButton(reminder.id))]]


async def show_all(chat: LockedConversation, _message: IncomingMessage) -> None:
    if found := await reminders.of_user(chat.tx, chat.person.id):
        await chat.send(listing(chat, [(CancelReminderButton(one.id), describe(chat, one)) for one in found]))
    else:
        await chat.say("You have no reminders. To set one, tell me what and when.")


async def cancel(chat: LockedConversation, reminder_id: int) -> Reminder | None:
    if reminder := await reminders.remove(chat.tx, chat.person.id, reminder_id):
        await chat.send(Notice([Span(chat.words("Reminder cancelled:") + " "), Span(reminder.text, "value")]))
    return reminder


async def on_tap(chat: LockedConversation, _tap: Tap, button: CancelReminderButton) -> str:
    if not (chat.address.is_private and (reminder := await cancel(chat, button.id))):
        return chat.words("This reminder has already ended.")
    await _tell_model(chat, reminder, "cancelled by the user")
    return ""


async def _tell_model(chat: LockedConversation, reminder: Reminder, status: str) -> None:
    await tell_model(chat, f"{REMINDER} {reminder.id}", {REMINDER: reminder.id, "text": reminder.text, "was": status})


async def fire_due(services: Services) -> None:
    while services.config.settings.reminders is not None and services.lease.leads:
        due = await reminders.due(services.database, services.now(), _AT_ONCE)
        firings = (_fire(services, one, is_bulk=len(due) > _FEW) for one in due)
        outcomes = await asyncio.gather(*firings, return_exceptions=True)
        if failure := next(filter(None, outcomes), None):
            raise failure
        if len(due) < _AT_ONCE:
            return


async def _fire(services: Services, reminder: Reminder, *, is_bulk: bool) -> None:
    try:
        async with services.database.transaction() as tx:
            await _remind(await lock_private_chat(services, tx, reminder.user_id), reminder, is_bulk=is_bulk)
    except StorageError:
        raise
    except Exception:
        log.exception("reminder %s cannot be sent; it is tried again in an hour", reminder.id)
        async with services.database.transaction() as tx:  # or it would keep its place ahead of all the others
            await reminders.move(tx, reminder, services.now() + 3600)


async def _remind(chat: LockedConversation, reminder: Reminder, *, is_bulk: bool) -> None:
    now = chat.now()
    # Counted from now, so that however many were missed, one fires.
    following = cron.next_firing(reminder.cron, chat.zone, now) if reminder.cron else None
    if not await reminders.move(chat.tx, reminder, following) or not chat.config.admits(chat.person):
        return
    spans = [Span("⏰ " + chat.words("Reminder:") + " ", "bold"), Span(reminder.text, "value")]
    if now - reminder.due_at > _LATE_SECONDS:
        spans.append(Span("\n" + chat.words("This was due at {time}.", time=local_time(chat, reminder.due_at))))
    await chat.send(Notice(spans, buttons(chat, reminder) if following else (), is_bulk=is_bulk))
    await _tell_model(chat, reminder, f"sent to the user at {local_time(chat, now)}")
