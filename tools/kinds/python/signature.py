"""A function's parameters as a JSON Schema, and checked values as its arguments."""

import inspect
import typing
from collections.abc import Callable, Collection, Mapping
from typing import Any

import docstring_parser
from pydantic import ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from tools.errors import Refused
from tools.mistakes import mistake

CONFIRMATION_ID = "confirmation_id"


class _ForModels(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        # Pydantic would also accept text, which slips past `maximum` and an approval's threshold.
        limits = {name: float(value) for name in ("le", "ge", "lt", "gt") if (value := schema.get(name)) is not None}  # type: ignore[arg-type]
        return self.float_schema(core_schema.float_schema(**limits))  # type: ignore[arg-type]


class Signature:
    def __init__(self, function: Callable[..., Any], described_elsewhere: Collection[str]) -> None:
        parameters = inspect.signature(function).parameters
        self._wants_confirmation_id = CONFIRMATION_ID in parameters
        self._parameters = [
            parameter
            for parameter in parameters.values()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            and parameter.name != CONFIRMATION_ID
        ]
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        self.description = (docstring.description or "").strip()
        try:
            hints = typing.get_type_hints(function, include_extras=True)
            # Under aliases, since pydantic keeps names such as `json` and `copy` for itself.
            fields: dict[str, Any] = {
                f"field_{one.name}": _field(one, hints, described_elsewhere) for one in self._parameters
            }
            config = ConfigDict(coerce_numbers_to_str=True)
            self._model = create_model("Arguments", __config__=config, **fields)
            self.schema = self._model.model_json_schema(schema_generator=_ForModels)
        except (NameError, TypeError, PydanticUserError) as error:
            reason = str(error).splitlines()[0].split(". ")[0]
            raise mistake("function", f"has a type hint that JSON cannot fill ({reason}); use simpler types.") from None
        del self.schema["title"]
        for documented in docstring.params:
            if documented.description and documented.arg_name in self.schema["properties"]:
                self.schema["properties"][documented.arg_name].setdefault("description", documented.description)

    def arguments(self, values: Mapping[str, Any], confirmation_id: str | None = None) -> dict[str, Any]:
        try:
            checked = self._model.model_validate(values)
        except ValidationError as invalid:
            problems = (f"{'.'.join(map(str, error['loc']))}: {error['msg']}." for error in invalid.errors())
            raise Refused(" ".join(problems)) from None
        arguments = {one.name: getattr(checked, f"field_{one.name}") for one in self._parameters}
        return arguments | ({CONFIRMATION_ID: confirmation_id} if self._wants_confirmation_id else {})


def _field(parameter: inspect.Parameter, hints: Mapping[str, Any], described_elsewhere: Collection[str]) -> Any:
    name = parameter.name
    if parameter.kind is parameter.POSITIONAL_ONLY:
        raise mistake("function", f"takes {name} only by position; remove the / from its parameters.")
    if name not in hints and name not in described_elsewhere:
        raise mistake("function", f"has no type hint for {name}; add one, such as {name}: str.")
    hint = typing.Annotated[hints.get(name, Any), Field(alias=name)]  # type: ignore[valid-type]
    return hint, ... if parameter.default is parameter.empty else parameter.default
