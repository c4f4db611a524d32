"""The [reminders], [watches] and [schedules.*] tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field, PositiveInt

from bot.config.cron import checked_cron
from bot.config.fields import ZoneName
from tools.mistakes import Mistake, Strict
from tools.registry import Toolbox
from tools.settings import Effect

if TYPE_CHECKING:
    from bot.config.schema import Settings

_MOST_PER_USER = 90  # a list has a button for each, and Telegram allows a message 100


class ReminderSettings(Strict):
    max_per_user: int = Field(default=20, gt=0, le=_MOST_PER_USER)
    min_interval_minutes: int = Field(default=60, gt=0, le=1440)


class WatchSettings(Strict):
    interval_seconds: float = Field(default=300, ge=1, le=86_400)
    max_per_user: int = Field(default=5, gt=0, le=_MOST_PER_USER)
    expiry_days: float = Field(default=14, gt=0, le=366)
    max_changes: PositiveInt = 5
    failures_before_notice: PositiveInt = 12


class ScheduledPrompt(Strict):
    cron: Annotated[str, AfterValidator(checked_cron)]
    prompt: str = Field(min_length=1)
    chat: int
    topic: PositiveInt | None = None
    timezone: ZoneName | None = None
    user: PositiveInt | None = None

    @property
    def user_id(self) -> int:
        return self.user or self.chat

    def has_its_chat(self, groups: list[int]) -> bool:
        return self.chat > 0 or self.chat in groups


def schedule_mistakes(settings: "Settings", toolbox: Toolbox) -> Iterator[Mistake]:
    for tool in toolbox.tools.values():
        if tool.settings.watchable and tool.effect is not Effect.READ:
            yield Mistake(f"{tool.key}.watchable", 'is for reads; remove it, or say effect = "read" if it is one.')
    for name, schedule in settings.schedules.items():
        for key, problem in _problems(schedule):
            yield Mistake(f"schedules.{name}.{key}", problem)


def _problems(schedule: ScheduledPrompt) -> Iterator[tuple[str, str]]:
    chat, user = schedule.chat, schedule.user
    if chat > 0 and schedule.topic:
        yield "topic", "is for a group; remove it."
    if chat <= 0 and not user:
        yield "user", "is missing; give the id of the person whose roles it has, and who decides its cards."
    elif chat > 0 and user not in (None, chat):
        yield "user", f"is {user}, but the private chat is {chat}'s; remove it, or use a group."


def stopped_schedules(settings: "Settings") -> Iterator[Mistake]:
    """The config still loads: an edit that withdraws access must not be refused for these."""
    for name, schedule in settings.schedules.items():
        if not schedule.has_its_chat(settings.bot.groups):
            fix = "add it there, or give a user's id"
            yield Mistake(f"schedules.{name}.chat", f"is {schedule.chat}, which bot.groups lacks; {fix}.")
        if not any(schedule.user_id in holders for holders in settings.roles.values()):
            key = f"schedules.{name}.{'user' if schedule.user else 'chat'}"
            yield Mistake(key, f"is {schedule.user_id}, who holds no role; add them under [roles].")
