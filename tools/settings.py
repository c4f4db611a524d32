"""The settings that every kind of tool takes. A kind's own settings extend these."""

from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from tools.mistakes import Strict
from tools.rules import Expression
from tools.template import Template

EVERYONE = "everyone"
IDENTITIES = ("telegram_id", "phone", "email", "account")
WRITE_ONLY = ("card", "receipt", "preview", "approval", "daily_caps")


class Effect(StrEnum):
    READ = "read"
    WRITE = "write"
    LOCAL = "local"  # changes only the caller's own rows in the bot, so it needs no card. Not for a config's tools


def _configurable(effect: object) -> object:
    if effect not in (Effect.READ, Effect.WRITE):
        raise ValueError(f'is "{effect}"; use "read" or "write".')
    return effect


class Requirement(Strict):
    that: Expression
    otherwise: str = Field(default="That is not allowed.", alias="else")


class Approval(Strict):
    role: str
    when: dict[str, dict[str, Any]] = {}
    seconds: PositiveFloat = 86_400


class DailyCap(Strict):
    per: Literal["user", "bot"] = "user"
    sum: str | None = None  # the value to add up; without it, writes are counted
    max: Decimal = Field(gt=0, lt=10**12)

    @model_validator(mode="after")
    def _whole_count(self) -> Self:
        if self.sum is None and self.max % 1:
            raise ValueError('counts writes, so max must be whole; add sum = "…" to cap an amount.')
        return self


class ToolSettings(Strict):
    kind: str = ""
    title: str | None = None
    description: str | None = None
    effect: Annotated[Effect, BeforeValidator(_configurable)] | None = None
    roles: list[str] | None = None
    unscoped: bool = False
    groups: bool | None = None
    parameters: dict[str, dict[str, Any]] = {}
    definition: str | None = None
    bind: dict[str, str] = {}
    require: list[Requirement] = []
    error: Expression | None = None
    success: Expression | None = None  # true of every answer that is a success
    nothing_changed: Expression | None = None  # true of a failure that would otherwise leave a write unknown
    select: Expression | None = None
    timeout_seconds: PositiveFloat = 30
    max_result_chars: PositiveInt = 8000
    show_results: Literal["staff", "everyone", "nobody"] = "staff"
    watchable: bool = False  # reads only
    # Writes only.
    card: Template | Annotated[dict[str, Template], Field(min_length=1)] | None = None  # or one for each language
    receipt: Template | None = None
    preview: str | None = None
    approval: Approval | None = None
    daily_caps: list[DailyCap] = []
    idempotent: bool = False

    @property
    def cards(self) -> dict[str, Template]:
        """By language. The first is used where the reader's is missing."""
        return {"": self.card} if isinstance(self.card, Template) else self.card or {}

    def passed_to(self, own: "ToolSettings", effect: Effect) -> "ToolSettings":
        """Merges a source's settings with one tool's. The tool's win, but rules, caps and bound values add up."""
        keys = [key for key in ToolSettings.model_fields if effect is Effect.WRITE or key not in WRITE_ONLY]
        shared = ToolSettings().model_copy(update={key: getattr(self, key) for key in keys})
        update = {key: getattr(own, key) for key in own.model_fields_set}
        update |= {"effect": effect, "bind": shared.bind | own.bind, "parameters": shared.parameters | own.parameters}
        update |= {"require": shared.require + own.require, "daily_caps": shared.daily_caps + own.daily_caps}
        return shared.model_copy(update=update)
