"""The tables of nodbot.toml that belong to the bot. Tools and models describe their own."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt, PrivateAttr, model_validator

from bot.config.events import EventServerSettings, EventSettings
from bot.config.fields import Currency, GroupId, ZoneName
from bot.config.greeting import MOST_STARTERS, Starter
from bot.config.handoff import HandoffSettings, why_handoff_stops
from bot.config.messages import QuietHours, stopped_messages
from bot.config.notices import NoticeSettings
from bot.config.schedules import ReminderSettings, ScheduledPrompt, WatchSettings, stopped_schedules
from bot.config.web import ConsoleSettings, MonitoringSettings, WebhookSettings
from bot.models.settings import ModelSettings, VoiceSettings
from tools.mistakes import Mistake, Strict
from tools.rules import Expression
from tools.settings import EVERYONE
from tools.wording import Wording

ADMIN = "admin"


def _role_names(roles: dict[str, list[int]]) -> dict[str, list[int]]:
    if EVERYONE in roles:
        raise ValueError(f'names "{EVERYONE}", which already means any user; choose another name.')
    return roles


class BotSettings(Strict):
    instructions: str = "You are the assistant of a business."
    public: bool = False
    groups: list[GroupId] = []
    writes: Literal["confirm", "off"] = "confirm"
    drafts: bool = True  # whether an answer is shown while it is being written
    weekly_report: bool = True  # of what to improve, for the admins
    timezone: ZoneName = "UTC"
    currency: Currency | None = None
    quiet_hours: QuietHours | None = None
    database: str = Field(default="nodbot.db", min_length=1)
    greeting: Wording | None = None
    starters: list[Starter] = Field(default=[], max_length=MOST_STARTERS)
    context: list[str] = []  # reads that the program makes for the model
    context_seconds: NonNegativeFloat = 300  # how long their results count as fresh


class Checks(Strict):
    """For what the model makes up."""

    calls: bool = True
    answers: bool = True


class Limits(Strict):
    """0 lifts a rate or a quota."""

    tool_rounds: PositiveInt = 8
    confirmation_seconds: float = Field(default=900, gt=0, le=7 * 86_400)
    user_messages_per_minute: NonNegativeInt = 20
    user_tokens_per_day: NonNegativeInt = 5_000_000
    bot_tokens_per_day: NonNegativeInt = 100_000_000
    staff_share: float = Field(default=0.5, ge=0, lt=1)  # of the bot's quota, kept for people with a role
    sends_per_second: NonNegativeFloat = 30
    chat_sends_per_second: NonNegativeFloat = 1


class AccountLookup(Strict):
    tool: str
    by: Literal["phone", "email"]
    id: Expression
    create: str | None = None  # the write that makes an account


class IdentitySettings(Strict):
    smtp: str | None = None  # a connection
    sender: str | None = None
    account: AccountLookup | None = None
    link_secret: str | None = Field(default=None, min_length=32)


class Retention(Strict):
    """0 keeps for ever."""

    history_days: NonNegativeFloat = 0
    writes_days: NonNegativeFloat = 0


class Settings(Strict):
    bot: BotSettings = Field(default_factory=BotSettings)
    model: ModelSettings
    roles: Annotated[dict[str, list[PositiveInt]], AfterValidator(_role_names)] = {}
    checks: Checks = Checks()
    limits: Limits = Field(default_factory=Limits)
    identity: IdentitySettings = Field(default_factory=IdentitySettings)
    retention: Retention = Field(default_factory=Retention)
    voice: VoiceSettings = Field(default_factory=VoiceSettings)
    reminders: ReminderSettings | None = None
    watches: WatchSettings = Field(default_factory=WatchSettings)
    schedules: dict[str, ScheduledPrompt] = {}
    events: dict[str, EventSettings] = {}
    event_server: EventServerSettings | None = None
    notices: dict[str, NoticeSettings] = {}
    handoff: HandoffSettings | None = None
    webhook: WebhookSettings | None = None
    console: ConsoleSettings | None = None
    monitoring: MonitoringSettings | None = None
    connections: dict[str, dict[str, Any]] = {}
    tools: dict[str, Any] = {}
    mcp_servers: dict[str, Any] = {}
    openapi: dict[str, Any] = {}

    _handoff_stopped: Mistake | None = PrivateAttr(default=None)

    @model_validator(mode="after")
    def _without_a_stopped_handoff(self) -> "Settings":
        if not (reason := why_handoff_stops(self)):
            return self
        settings = self.model_copy(update={"handoff": None})
        settings._handoff_stopped = reason
        return settings

    @property
    def handoff_stopped(self) -> Mistake | None:
        """Why `handoff` is None although the file has that table."""
        return self._handoff_stopped

    @property
    def stopped(self) -> list[Mistake]:
        """What does not run because its people or its group have no access. The rest of the config does."""
        return [*stopped_schedules(self), *stopped_messages(self), *filter(None, [self._handoff_stopped])]
