"""Showing, cancelling and firing reminders. No model is called for any of it."""

import asyncio
import logging
import time
from itertools import islice
from typing import Any

from bot.conversation.incoming import Tap, Written
from bot.conversation.outgoing import Button, Notice, Span
from bot.conversation.visit import Context, Services, Visit
from bot.schedule import cron
from bot.schedule.telling import cancel_button, listing, local_time, tapped_id, tell_model, visit_user, zone_of
from storage import reminders
from storage.database import StorageError
from storage.reminders import Reminder

log = logging.getLogger(__name__)

REMINDER = "reminder"
_LATE_SECONDS = 120
_AT_ONCE = 50  # they share a commit on SQLite, and chats get their turn between batches


def describe(context: Context, reminder: Reminder) -> list[Span]:
    words, when = context.words, local_time(context, reminder.due_at)
    lines = [words("Next: {time}", time=when) if reminder.cron else when]
    if reminder.cron and words.language == "en":
        lines.append(cron.in_english(reminder.cron))
    elif reminder.cron:
        following = islice(cron.firings(reminder.cron, zone_of(context), reminder.due_at), 3)
        times = ", ".join(local_time(context, at, with_zone=False) for at in following)
        lines.append(words("Then: {times}, and so on", times=times))
    return [Span(reminder.text, "value"), *(Span(f"\n{line}") for line in lines)]


def for_the_model(context: Context, reminder: Reminder) -> dict[str, Any]:
    told = {"id": reminder.id, "text": reminder.text, "next": local_time(context, reminder.due_at)}
    return told | ({"cron": reminder.cron} if reminder.cron else {})


def buttons(context: Context, reminder: Reminder) -> list[list[Button]]:
    return [[cancel_button(context.words("Cancel reminder"), REMINDER, reminder.id)]]


async def show_all(visit: Visit, _message: Written) -> None:
    if found := await reminders.of_user(visit.tx, visit.person.id):
        await visit.send(listing(visit, REMINDER, [(one.id, describe(visit, one)) for one in found]))
    else:
        await visit.say("You have no reminders. To set one, tell me what and when.")


async def cancel(visit: Visit, reminder_id: int) -> Reminder | None:
    if reminder := await reminders.remove(visit.tx, visit.person.id, reminder_id):
        await visit.send(Notice([Span(visit.words("Reminder cancelled:") + " "), Span(reminder.text, "value")]))
    return reminder


async def on_tap(visit: Visit, tap: Tap) -> str:
    if not (visit.address.is_private and (reminder := await cancel(visit, tapped_id(tap)))):
        return visit.words("This reminder has already ended.")
    await _tell_model(visit, reminder, "cancelled by the user")
    return ""


async def _tell_model(visit: Visit, reminder: Reminder, status: str) -> None:
    await tell_model(visit, f"{REMINDER} {reminder.id}", {REMINDER: reminder.id, "text": reminder.text, "was": status})


async def fire_due(services: Services) -> None:
    while services.setup.settings.reminders is not None and services.lease.leads:
        due = await reminders.due(services.database, time.time(), _AT_ONCE)
        outcomes = await asyncio.gather(*(_fire(services, one) for one in due), return_exceptions=True)
        if failure := next(filter(None, outcomes), None):
            raise failure
        if len(due) < _AT_ONCE:
            return


async def _fire(services: Services, reminder: Reminder) -> None:
    try:
        async with services.database.transaction() as tx:
            await _remind(await visit_user(services, tx, reminder.user_id), reminder)
    except StorageError:
        raise
    except Exception:
        log.exception("reminder %s cannot be sent; it is tried again in an hour", reminder.id)
        async with services.database.transaction() as tx:  # or it would keep its place ahead of all the others
            await reminders.move(tx, reminder, time.time() + 3600)


async def _remind(visit: Visit, reminder: Reminder) -> None:
    now = time.time()
    # Counted from now, so that however many were missed, one fires.
    following = cron.next_firing(reminder.cron, zone_of(visit), now) if reminder.cron else None
    if not await reminders.move(visit.tx, reminder, following) or not visit.setup.admits(visit.person):
        return
    spans = [Span("⏰ " + visit.words("Reminder:") + " ", "bold"), Span(reminder.text, "value")]
    if now - reminder.due_at > _LATE_SECONDS:
        spans.append(Span("\n" + visit.words("This was due at {time}.", time=local_time(visit, reminder.due_at))))
    await visit.send(Notice(spans, buttons(visit, reminder) if following else ()))
    await _tell_model(visit, reminder, f"sent to the user at {local_time(visit, now)}")
