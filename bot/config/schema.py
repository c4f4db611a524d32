"""The tables of nodbot.toml that belong to the bot. Tools and models describe their own."""

from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from bot.models.settings import ModelSettings
from tools.mistakes import Strict, suggestion
from tools.rules import Expression
from tools.settings import EVERYONE

ADMIN = "admin"


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        zones = available_timezones()
        close = suggestion(name, zones)
        fix = close if close.startswith("did") else 'use an IANA name, such as "Europe/Berlin".'
        raise ValueError(f'is "{name}"; {fix}') from None
    return name


def _group(chat_id: int) -> int:
    if chat_id >= 0:
        raise ValueError(f"is {chat_id}, but a group's id is negative; send /id in the group to see it.")
    return chat_id


def _role_names(roles: dict[str, list[int]]) -> dict[str, list[int]]:
    if EVERYONE in roles:
        raise ValueError(f'names "{EVERYONE}", which already means any user; choose another name.')
    return roles


ZoneName = Annotated[str, AfterValidator(_zone)]
GroupId = Annotated[int, AfterValidator(_group)]


class BotSettings(Strict):
    instructions: str = "You are the assistant of a business."
    public: bool = False
    groups: list[GroupId] = []
    writes: Literal["confirm", "off"] = "confirm"
    timezone: ZoneName = "UTC"
    database: str = Field(default="nodbot.db", min_length=1)


class Limits(Strict):
    """0 lifts a rate or a quota."""

    tool_rounds: PositiveInt = 8
    confirmation_seconds: float = Field(default=900, gt=0, le=7 * 86_400)
    user_messages_per_minute: NonNegativeInt = 20
    user_tokens_per_day: NonNegativeInt = 200_000
    bot_tokens_per_day: NonNegativeInt = 10_000_000
    sends_per_second: NonNegativeFloat = 30
    chat_sends_per_second: NonNegativeFloat = 1


class AccountLookup(Strict):
    tool: str
    by: Literal["phone", "email"]
    id: Expression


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
    limits: Limits = Field(default_factory=Limits)
    identity: IdentitySettings = Field(default_factory=IdentitySettings)
    retention: Retention = Field(default_factory=Retention)
    connections: dict[str, dict[str, Any]] = {}
    tools: dict[str, Any] = {}
    mcp_servers: dict[str, Any] = {}
    openapi: dict[str, Any] = {}
