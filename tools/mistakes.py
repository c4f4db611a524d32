"""Mistakes in the config, worded for the operator: the key, what is wrong, and the fix."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import CoreSchema, core_schema


@dataclass(frozen=True)
class Mistake:
    key: str
    problem: str  # continues the key as a sentence: `is "wirte"; use "read" or "write".`

    def __str__(self) -> str:
        return f"{self.key} {self.problem}".strip()


class ConfigError(Exception):
    def __init__(self, *mistakes: Mistake) -> None:
        super().__init__("\n".join(map(str, mistakes)))
        self.mistakes = mistakes


def mistake(key: str, problem: str) -> ConfigError:
    return ConfigError(Mistake(key, problem))


@contextmanager
def collecting(found: list[Mistake], under: str = "") -> Iterator[None]:
    """Note the block's mistakes and go on, so that one run reports them all."""
    try:
        yield
    except ConfigError as error:
        found.extend(Mistake(".".join(filter(None, (under, one.key))), one.problem) for one in error.mistakes)


def suggestion(word: str, choices: Iterable[str]) -> str:
    names = sorted(choices)
    if close := get_close_matches(word, names, n=1):
        return f'did you mean "{close[0]}"?'
    return f"use one of: {', '.join(names)}." if names else "none is defined."


class Strict(BaseModel):
    """A table of the config. A validator's ValueError is shown after the key, so it starts with a verb."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


def as_list(written: object) -> object:
    """For a list of names, where one name may stand without brackets."""
    return [written] if isinstance(written, str) else written


class ParsedText:
    """A setting that is written as text and parsed once. A subclass raises ValueError for text that is wrong."""

    def __init__(self, source: str) -> None:
        self.source = source

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: Any) -> CoreSchema:
        as_source = core_schema.plain_serializer_function_ser_schema(lambda parsed: parsed.source)
        return core_schema.no_info_after_validator_function(cls, core_schema.str_schema(), serialization=as_source)


Table = TypeVar("Table", bound=BaseModel)


def parse_table(model: type[Table], raw: object) -> Table:
    try:
        return model.model_validate(raw)
    except ValidationError as invalid:
        raise ConfigError(*(_explain(model, raw, error) for error in invalid.errors())) from None


def _explain(model: type[BaseModel], raw: Any, error: Mapping[str, Any]) -> Mistake:
    key = _key_in(raw, error["loc"], missing=error["type"] == "missing")
    fix = error["msg"].removeprefix("Input should be ").replace("'", '"')
    match error["type"]:
        case "missing":
            return Mistake(key, "is missing; add it.")
        case "extra_forbidden":
            return Mistake(key, f"is not a setting; {suggestion(str(error['loc'][-1]), _keys(model, error['loc']))}")
        case "value_error":
            return Mistake(key, str(error["ctx"]["error"]))
        case "literal_error" | "enum":
            return Mistake(key, f'is "{error["input"]}"; use {fix}.')
        case "model_type" | "dict_type":
            example = 'type = "string"' if error["loc"][-2:-1] == ("parameters",) else "name = value"
            return Mistake(key, f"must be a table, such as {{ {example} }}.")
        case "string_type":
            return Mistake(key, 'must be text; put it in "quotes".')
        case "list_type" | "tuple_type" | "frozen_set_type":
            return Mistake(key, "must be a list; put it in [square brackets].")
    # The value stays out of the message: it may be a secret.
    return Mistake(key, f"must be {fix}." if error["msg"].startswith("Input should be ") else f"is wrong: {fix}.")


def _key_in(raw: Any, location: tuple[str | int, ...], *, missing: bool) -> str:
    """The part of pydantic's location that the operator wrote, without its labels for the members of a union."""
    key = ""
    for index, part in enumerate(location):
        if isinstance(raw, list) and isinstance(part, int):
            key, raw = f"{key}[{part}]", raw[part]
        elif isinstance(raw, dict) and (part in raw or (missing and index == len(location) - 1)):
            key, raw = f"{key}.{part}", raw.get(part)
    return key.lstrip(".")


def _keys(model: type[BaseModel], location: tuple[str | int, ...]) -> list[str]:
    for part in location[:-1]:
        if field := model.model_fields.get(str(part)):
            model = _table_in(field.annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)
