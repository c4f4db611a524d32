"""The model's tools for reminders. What was set or cancelled is told by the program."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from bot.chat.outgoing import Notice, Span
from bot.config import cron
from bot.config.load import Config
from bot.config.schedules import ReminderSettings
from bot.features.schedule.notifications import CancelAction, local_time
from bot.features.schedule.reminders import buttons, cancel, describe, for_the_model
from bot.features.schedule.timezones import TIMEZONE, require_zone
from bot.gate.builtin import BuiltinAction, builtin_tool
from bot.gate.gate import Gate
from bot.locales.words import phrase
from bot.runtime.transactions import LockedConversation
from storage import reminders
from tools.contract import Tool
from tools.errors import Refused
from tools.settings import Effect

_TIMINGS = ("in_minutes", "at", "cron")
_FURTHEST_YEARS = 10


def reminder_tools(config: Config) -> Iterator[Tool]:
    if (settings := config.settings.reminders) is not None:
        context = config.toolbox.context
        yield builtin_tool("set_reminder", phrase("Set a reminder"), _Set(settings), context)
        yield builtin_tool("list_reminders", phrase("List reminders"), _List(), context)
        yield builtin_tool("cancel_reminder", phrase("Cancel a reminder"), CancelAction("reminder", cancel), context)


class _Set(BuiltinAction):
    description = "Remind the user. Give one of in_minutes, at, cron. The program handles their time zone."
    schema = {
        "properties": {
            "text": {"type": "string", "maxLength": 500},
            "in_minutes": {"type": "number", "description": "For any delay"},
            "at": {"type": "string", "description": "Their local YYYY-MM-DD HH:MM"},
            "cron": {"type": "string", "description": "To repeat, as 0 8 * * mon-fri"},
        },
        "required": ["text"],
    }

    def __init__(self, settings: ReminderSettings) -> None:
        self._settings = settings

    async def prepare(self, gate: Gate, arguments: dict[str, Any]) -> str | None:
        """Returns the checked cron."""
        if not arguments["text"].strip():
            raise Refused("text is empty; say what to remind them of.")
        if sum(bool(arguments.get(name)) for name in _TIMINGS) != 1:
            raise Refused("Give exactly one of in_minutes, at and cron.")
        repeats = self._checked(arguments["cron"]) if arguments.get("cron") else None
        await require_zone(gate)
        return repeats

    def _checked(self, text: str) -> str:
        try:
            repeats = cron.checked_cron(text[:200])
        except ValueError as error:
            raise Refused(f"cron {error}") from None
        if cron.shortest_gap_minutes(repeats) < (least := self._settings.min_interval_minutes):
            raise Refused(f"That is too often; a reminder may repeat every {least} minutes at most.")
        return repeats

    async def apply(self, chat: LockedConversation, arguments: dict[str, Any], prepared: str | None) -> Any:
        now, text = chat.now(), arguments["text"].strip()
        due_at = cron.next_firing(prepared, chat.zone, now) if prepared else _once(chat, arguments, now)
        existing = await reminders.of_user(chat.tx, chat.person.id)
        reminder = next((one for one in existing if (one.text, one.cron, one.due_at) == (text, prepared, due_at)), None)
        if not reminder and len(existing) >= self._settings.max_per_user:
            raise Refused(f"The user has {len(existing)} reminders, and may have no more until one is cancelled.")
        reminder = reminder or await reminders.add(chat.tx, chat.person.id, text, prepared, due_at)
        heading = Span("⏰ " + chat.words("Reminder set:") + " ", "bold")
        await chat.send(Notice([heading, *describe(chat, reminder)], buttons(chat, reminder)))
        return for_the_model(chat, reminder) | {"note": "Set, and shown to the user."}


def _once(chat: LockedConversation, arguments: dict[str, Any], now: float) -> float:
    due_at = now + arguments["in_minutes"] * 60 if arguments.get("in_minutes") else _moment(chat, arguments["at"], now)
    if due_at <= now:
        raise Refused(f"That is in the past; for the user it is now {local_time(chat, now)}.")
    if due_at > now + _FURTHEST_YEARS * 366 * 86_400:
        raise Refused(f"That is more than {_FURTHEST_YEARS} years away.")
    return float(due_at)


def _moment(chat: LockedConversation, text: str, now: float) -> float:
    assert chat.turn
    zone = chat.zone
    # Until the zone was known, the model saw the shop's date, so its "tomorrow" may be a day out.
    saw_shops_date = any(slot.needs == TIMEZONE for slot in chat.turn.slots)
    if saw_shops_date and datetime.fromtimestamp(now, zone).date().isoformat() != chat.config.today():
        raise Refused(f"Not set yet: for the user it is now {local_time(chat, now)}. Check the date and call again.")
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        moment = None
    if not moment or ":" not in text:
        raise Refused("at must be a date and a time, as YYYY-MM-DD HH:MM.")
    if moment.tzinfo:
        raise Refused("Give at without a zone or an offset, as the user's own clock will show it.")
    return moment.replace(tzinfo=zone).timestamp()


class _List(BuiltinAction):
    effect = Effect.READ
    description = "List the user's reminders."
    schema = {"properties": {}}

    async def apply(self, chat: LockedConversation, arguments: dict[str, Any], prepared: None) -> Any:
        return [for_the_model(chat, one) for one in await reminders.of_user(chat.tx, chat.person.id)]
