"""Reminders, watches and scheduled prompts, as one feature."""

from datetime import UTC, datetime
from typing import Any

import storage.reminders
import storage.watches
from bot.features.schedule import polling, prompts, reminders, timezones, watches
from bot.features.schedule.reminder_tools import reminder_tools
from bot.features.schedule.timezones import TIMEZONE
from bot.features.schedule.watch_tools import watch_tools
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig
from bot.runtime.transactions import Command, Feature
from storage.database import Queries


def _has_reminders(config: ActiveConfig) -> bool:
    return config.settings.reminders is not None


def _has_watches(config: ActiveConfig) -> bool:
    return watches.watches_are_on(config)


def _has_either(config: ActiveConfig) -> bool:
    return _has_reminders(config) or _has_watches(config)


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


FEATURE = Feature(
    commands=[
        Command("reminders", phrase("List or cancel your reminders"), reminders.show_all, is_on=_has_reminders),
        Command("watches", phrase("List or cancel your watches"), watches.show_all, is_on=_has_watches),
        Command("timezone", phrase("Change your time zone"), timezones.command, is_on=_has_either),
    ],
    taps={reminders.REMINDER: reminders.on_tap, watches.WATCH: watches.on_tap, TIMEZONE: timezones.on_tap},
    interceptors=[timezones.hear],
    tasks={TIMEZONE: timezones.look_up},
    questions={TIMEZONE: timezones.ask},
    jobs=[(1, reminders.fire_due), (1, polling.poll_due), (1, prompts.fire_due)],
    exports=[_export],
    erasers=[storage.reminders.erase, storage.watches.erase],
    tools=[reminder_tools, watch_tools],
)
