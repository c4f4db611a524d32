"""The [model] table."""

from typing import Any, Literal

import orjson
from pydantic import Field, ValidationInfo, field_validator, model_validator

from bot.models.address import address_problem
from bot.models.protocol import Usage
from tools.mistakes import Strict

Api = Literal["chat", "responses", "anthropic", "local"]

DEFAULT_LOCAL_MODEL = "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M"
LOCAL_OUTPUT_TOKENS = 4096
# Memory for the whole context is taken at the start, and a CPU streams nothing while it reads a long prompt.
_LOCAL_DEFAULTS = {"name": DEFAULT_LOCAL_MODEL, "context_tokens": 12_000, "silence_seconds": 600, "vision": False}

_SET_BY_THE_BOT = frozenset({"model", "messages", "input", "instructions", "system", "tools", "tool_choice", "stream"})


class Prices(Strict):
    """Per million tokens."""

    input: float = Field(ge=0)
    cached: float | None = Field(default=None, ge=0)  # default: the price of input
    output: float = Field(ge=0)
    currency: str = Field(default="USD", pattern="^[A-Z]{3}$")  # providers quote in dollars, whatever the shop sells in

    def cost(self, usage: Usage) -> float:
        cached = self.input if self.cached is None else self.cached
        return ((usage.input - usage.cached) * self.input + usage.cached * cached + usage.output * self.output) / 1e6


class ModelSettings(Strict):
    name: str = Field(min_length=1)
    api: Api | None = None
    context_tokens: int = Field(default=100_000, gt=0)
    base_url: str | None = None
    api_key: str | None = Field(default=None, repr=False)
    extra_body: dict[str, Any] = {}
    max_output_tokens: int | None = Field(default=None, gt=0)
    retries: int = Field(default=3, ge=0, le=10)
    silence_seconds: float = Field(default=60, gt=0)
    vision: bool = True
    chat_template: str | None = None
    prices: Prices | None = None
    fallback: "ModelSettings | None" = None

    @model_validator(mode="before")
    @classmethod
    def _with_local_defaults(cls, table: Any) -> Any:
        return _LOCAL_DEFAULTS | table if isinstance(table, dict) and table.get("api") == "local" else table

    @field_validator("base_url", "api_key", "chat_template")
    @classmethod
    def _suits_the_api(cls, value: str | None, info: ValidationInfo) -> str | None:
        local = info.data.get("api") == "local"
        if value and local != (info.field_name == "chat_template"):
            raise ValueError(f'is {"not" if local else "only"} used with api = "local"; remove it.')
        return value

    @field_validator("fallback")
    @classmethod
    def _has_the_same_currency(cls, fallback: "ModelSettings | None", info: ValidationInfo) -> "ModelSettings | None":
        own, other = info.data.get("prices"), fallback and fallback.prices
        if own and other and own.currency != other.currency:
            raise ValueError(f"has its prices in {other.currency}; give them in {own.currency}, since spend adds both.")
        return fallback

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        if url and (problem := address_problem(url)):
            raise ValueError(problem)
        return url

    @field_validator("extra_body")
    @classmethod
    def _leaves_the_request_alone(cls, body: dict[str, Any]) -> dict[str, Any]:
        if taken := sorted(_SET_BY_THE_BOT & body.keys()):
            raise ValueError(f'sets "{taken[0]}", which the bot sets itself; remove it.')
        try:
            orjson.dumps(body)
        except TypeError as error:
            raise ValueError(f"cannot be sent as JSON ({error}); put the value in quotes.") from None
        return body


class VoiceSettings(Strict):
    enabled: bool = True
    name: str = "gpt-transcribe"
    base_url: str | None = None
    api_key: str | None = None
