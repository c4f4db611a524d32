"""Reminders, watches and scheduled prompts, as one feature."""

from datetime import UTC, datetime
from typing import Any

import storage.reminders
import storage.watches
from bot.chat.buttons import CancelReminderButton, CancelWatchButton, TimezoneButton
from bot.features.schedule import polling, prompts, reminders, timezones, watches
from bot.features.schedule.reminder_tools import reminder_tools
from bot.features.schedule.watch_tools import watch_tools
from bot.features.schedule.watches import watches_are_on
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig
from bot.runtime.events import DetailNeeded
from bot.runtime.feature import Command, Feature, Job, OnEvent, OnTap, PersonalData
from storage.database import Queries, Transaction


def _has_reminders(config: ActiveConfig) -> bool:
    return config.settings.reminders is not None


def _has_either(config: ActiveConfig) -> bool:
    return _has_reminders(config) or watches_are_on(config)


async def _export(db: Queries, user_id: int) -> dict[str, Any]:
    return {
        "reminders": [
            {"text": one.text, "cron": one.cron, "next": datetime.fromtimestamp(int(one.due_at), UTC)}
            for one in await storage.reminders.of_user(db, user_id)
        ],
        "watches": [
            watches.as_data(one) | {"ends": datetime.fromtimestamp(int(one.expires_at), UTC)}
            for one in await storage.watches.of_user(db, user_id)
        ],
    }


async def _erase(tx: Transaction, user_id: int) -> None:
    await storage.reminders.erase(tx, user_id)
    await storage.watches.erase(tx, user_id)


FEATURE = Feature(
    commands=[
        Command("reminders", phrase("List or cancel your reminders"), reminders.show_all, is_on=_has_reminders),
        Command("watches", phrase("List or cancel your watches"), watches.show_all, is_on=watches_are_on),
        Command("timezone", phrase("Change your time zone"), timezones.command, is_on=_has_either),
    ],
    handlers=[
        OnTap(CancelReminderButton, reminders.on_tap),
        OnTap(CancelWatchButton, watches.on_tap),
        OnTap(TimezoneButton, timezones.on_tap),
        OnEvent(DetailNeeded, timezones.ask_if_needed),
    ],
    interceptors=[timezones.intercept],
    tasks=[timezones.LOOK_UP],
    jobs=[Job(1, reminders.fire_due), Job(1, polling.poll_due), Job(1, prompts.fire_due)],
    tools=[reminder_tools, watch_tools],
    personal_data=PersonalData(_erase, _export),
)
