"""The settings that every kind of tool takes. A kind's own settings extend these."""

from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from tools.mistakes import Strict
from tools.rules import Expression
from tools.template import Template

EVERYONE = "everyone"
IDENTITIES = ("telegram_id", "phone", "email", "account")


class Effect(StrEnum):
    READ = "read"
    WRITE = "write"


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
    effect: Effect | None = None
    roles: list[str] | None = None
    unscoped: bool = False
    groups: bool | None = None
    parameters: dict[str, dict[str, Any]] = {}
    definition: str | None = None
    bind: dict[str, str] = {}
    require: list[Requirement] = []
    error: Expression | None = None
    select: Expression | None = None
    timeout_seconds: PositiveFloat = 30
    max_result_chars: PositiveInt = 8000
    show_results: Literal["staff", "everyone", "nobody"] = "staff"
    watchable: bool = False  # reads only
    # Writes only.
    card: Template | None = None
    receipt: Template | None = None
    preview: str | None = None
    approval: Approval | None = None
    daily_caps: list[DailyCap] = []
    idempotent: bool = False
