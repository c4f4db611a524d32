"""The [reminders], [watches] and [schedules.*] tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tools.mistakes import Mistake, Strict
from tools.registry import Toolbox

if TYPE_CHECKING:
    from bot.config.schema import Settings


class ReminderSettings(Strict):
    pass


class WatchSettings(Strict):
    pass


class ScheduledPrompt(Strict):
    pass


def schedule_mistakes(settings: "Settings", toolbox: Toolbox) -> Iterator[Mistake]:
    yield from ()
