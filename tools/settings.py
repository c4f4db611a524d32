"""The settings that every kind of tool takes. A kind's own settings extend these."""

from collections.abc import Mapping
from copy import deepcopy
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from tools.calls import ToolCall as ToolCall
from tools.mistakes import Strict, as_list
from tools.offers import Offer
from tools.pictures.settings import Chart, Photos
from tools.rules import Expression
from tools.rules.binding import Binding, binding
from tools.schemas import subschemas
from tools.template import Sentences
from tools.wording import Wording, by_language

EVERYONE = "everyone"
IDENTITIES = ("telegram_id", "phone", "email", "account")
WRITE_ONLY = ("card", "receipt", "preview", "approval", "daily_caps", "lookups", "values", "show", "buttons")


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
    otherwise: Wording = Field(default=Wording("That is not allowed."), alias="else")


class Approval(Strict):
    role: str
    when: dict[str, dict[str, Any]] = {}
    seconds: PositiveFloat = 86_400
    exempt: bool = False  # a requester who holds the role needs no approval


class DailyCap(Strict):
    per: Literal["user", "bot"] = "user"
    sum: str | None = None  # the value to add up; without it, writes are counted
    max: Decimal = Field(gt=0, lt=10**12)

    @model_validator(mode="after")
    def _whole_count(self) -> Self:
        if self.sum is None and self.max % 1:
            raise ValueError('counts writes, so max must be whole; add sum = "…" to cap an amount.')
        return self


class Lookup(ToolCall):
    """A read that is made before the card, and again at the tap."""


class ShowLine(Strict):
    label: Wording = Wording("")
    text: Sentences
    for_each: Expression | None = None
    when: Expression | None = None
    covers: Annotated[list[str], BeforeValidator(as_list)] = []  # arguments that the line stands for


class Buttons(Strict):
    confirm: Wording | None = None
    decline: Wording | None = None

    @model_validator(mode="after")
    def _can_be_told_apart(self) -> Self:
        confirm, decline = (
            {*one.by_language.values()} if one is not None else set() for one in (self.confirm, self.decline)
        )
        if confirm & decline or not all(label.strip() for label in confirm | decline):
            raise ValueError("needs two different labels, and neither may be empty.")
        return self


def _with_titles(parameter: dict[str, Any]) -> dict[str, Any]:
    """A `title` for each language becomes one string, which is what JSON Schema and the model take."""
    parameter = deepcopy(parameter)
    for _, schema in subschemas(parameter):
        if isinstance(schema.get("title"), dict):
            schema["title"] = Wording(by_language(schema["title"]))
    return parameter


class ToolSettings(Strict):
    kind: str = ""
    title: Wording | None = None
    description: str | None = None
    effect: Annotated[Effect, BeforeValidator(_configurable)] | None = None
    roles: list[str] | None = None
    unscoped: bool = False
    groups: bool | None = None
    parameters: dict[str, Annotated[dict[str, Any], AfterValidator(_with_titles)]] = {}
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
    offers: list[Offer] = []
    photos: Photos | None = None
    chart: Chart | None = None
    watchable: bool = False  # reads only
    # Writes only.
    card: Sentences | None = None
    show: list[ShowLine] = []
    buttons: Buttons | None = None
    receipt: Sentences | None = None
    preview: str | None = None
    lookups: dict[str, Lookup] = {}
    values: dict[str, Expression] = {}
    approval: Approval | None = None
    daily_caps: list[DailyCap] = []
    idempotent: bool = False

    @property
    def bindings(self) -> Mapping[str, Binding]:
        """`bind`, parsed. Raises ValueError, which a tool that has been assembled never does."""
        names = frozenset([*self.lookups, *self.values])
        return {name: binding(source, names) for name, source in self.bind.items()}

    def passed_to(self, own: "ToolSettings", effect: Effect) -> "ToolSettings":
        """Merges a source's settings with one tool's. The tool's win, but rules, caps and bound values add up."""
        keys = [key for key in ToolSettings.model_fields if effect is Effect.WRITE or key not in WRITE_ONLY]
        shared = ToolSettings().model_copy(update={key: getattr(self, key) for key in keys})
        update = {key: getattr(own, key) for key in own.model_fields_set}
        update |= {"effect": effect, "bind": shared.bind | own.bind, "parameters": shared.parameters | own.parameters}
        update |= {"require": shared.require + own.require, "daily_caps": shared.daily_caps + own.daily_caps}
        update |= {"lookups": shared.lookups | own.lookups, "values": shared.values | own.values}
        return shared.model_copy(update=update)
