"""The file of cases."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import orjson
from pydantic import AfterValidator, Field, PositiveInt, model_validator

from tools.contract import Tool
from tools.mistakes import Mistake, Strict, mistake, parse_table, suggestion
from tools.values import to_json


def _pattern(source: Any) -> str:
    try:
        re.compile(source)
    except (re.error, TypeError) as error:
        raise ValueError(f"has a pattern that is not a regular expression ({error}).") from None
    return str(source)


def _with_valid_matchers(value: Any) -> Any:
    if isinstance(value, dict) and value.keys() == {"matches"}:
        _pattern(value["matches"])
    elif isinstance(value, dict | list):
        for one in value.values() if isinstance(value, dict) else value:
            _with_valid_matchers(one)
    return value


class ExpectedCall(Strict):
    tool: str
    arguments: dict[str, Annotated[Any, AfterValidator(_with_valid_matchers)]] = {}  # those not named may be anything

    def __str__(self) -> str:
        return f"{self.tool} {to_json(self.arguments)}" if self.arguments else self.tool


class Exchange(Strict):
    """One message, and what should come of it."""

    ask: str = Field(min_length=1)
    calls: list[ExpectedCall] | None = None
    steps: list[Annotated[list[ExpectedCall], Field(min_length=1)]] | None = None
    allow: list[str] = []  # tools that may be called as well
    answer: Annotated[str, AfterValidator(_pattern)] | None = None

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if (self.calls is None) == (self.steps is None):
            raise ValueError("needs either calls or steps; calls = [] expects no call.")
        return self

    @property
    def chain(self) -> list[list[ExpectedCall]]:
        return self.steps or [self.calls or []]


class RecordedRead(Strict):
    """What the model was given for a call with these arguments, after `require` and `select`."""

    tool: str
    arguments: dict[str, Any] = {}
    result: str = ""
    error: str | None = None


class Case(Exchange):
    name: str | None = None
    user: PositiveInt | None = Field(default=None, alias="as")
    roles: list[str] | None = None  # with these, the user is made up, and is not read from the database
    identity: dict[Literal["phone", "email", "account", "timezone"], str] = {}
    results: dict[str, Any] = {}  # by tool: what its source returns, in place of running it
    recorded: list[RecordedRead] = []
    then: list[Exchange] = []

    @property
    def title(self) -> str:
        return self.name or self.ask

    @property
    def exchanges(self) -> list[Exchange]:
        return [self, *self.then]

    def mistakes(self, key: str, offered: Mapping[str, Tool], known: Mapping[str, Tool]) -> Iterator[Mistake]:
        """Expectations that no model could meet, such as a tool that the user is not offered."""
        allowed = (name for exchange in self.exchanges for name in exchange.allow)
        for name in (*self.results, *(read.tool for read in self.recorded), *allowed):
            if name not in known and name not in offered:
                yield Mistake(key, f'names "{name}", which is not a tool; {suggestion(name, known)}')
        for call in (call for exchange in self.exchanges for step in exchange.chain for call in step):
            if call.tool not in offered:
                fix = "choose another user with `as`." if call.tool in known else suggestion(call.tool, offered)
                yield Mistake(key, f'expects "{call.tool}", which its user is not offered; {fix}')
                continue
            names = offered[call.tool].schema["properties"]
            for name in sorted(call.arguments.keys() - names.keys()):
                yield Mistake(key, f'expects "{name}", which {call.tool} does not take; {suggestion(name, names)}')


class _File(Strict):
    user: PositiveInt | None = Field(default=None, alias="as")
    cases: list[Case] = Field(min_length=1)


def read_cases(path: Path) -> list[Case]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        tables = orjson.loads(orjson.dumps(tables))  # TOML's dates become the text that a model would send
    except OSError as error:
        raise mistake("", f"cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise mistake("", "is not UTF-8 text; save it again with the encoding UTF-8.") from None
    except (tomllib.TOMLDecodeError, orjson.JSONEncodeError) as error:
        raise mistake("", f"is not valid TOML: {error}.") from None
    file = parse_table(_File, tables)
    return [case.model_copy(update={"user": case.user or file.user}) for case in file.cases]
