"""The [handoff] table."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pydantic import Field, NonNegativeInt, PositiveInt

from bot.config.fields import GroupId
from bot.locales.words import languages
from tools.mistakes import Mistake, Strict, suggestion

if TYPE_CHECKING:
    from bot.config.schema import Settings


class HandoffSettings(Strict):
    group: GroupId
    topic: PositiveInt | None = None
    language: str = "en"  # of what the bot says in that group
    wait_minutes: float = Field(default=10, gt=0, le=7 * 1440)
    idle_minutes: float = Field(default=60, gt=0, le=7 * 1440)
    max_per_user_per_day: NonNegativeInt = 5


def handoff_mistakes(settings: "Settings") -> Iterator[Mistake]:
    if (handoff := settings.handoff) and handoff.language not in languages():
        yield Mistake("handoff.language", f'is "{handoff.language}"; {suggestion(handoff.language, languages())}')


def why_handoff_stops(settings: "Settings") -> Mistake | None:
    """The config still loads: an edit that withdraws access must not be refused for this."""
    if not (handoff := settings.handoff):
        return None
    if handoff.group not in settings.bot.groups:
        return Mistake("handoff.group", f"is {handoff.group}, which bot.groups lacks; add it there.")
    if not any(settings.roles.values()):
        return Mistake("handoff", "needs staff, but nobody holds a role; name them under [roles].")
    return None
