"""Type hints as a JSON Schema, and JSON values as the hinted types."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from .hints import Fields, Unfit


class _ForModels(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        # Pydantic would also accept text, which slips past `maximum` and an approval's threshold.
        limits = {name: float(value) for name in ("le", "ge", "lt", "gt") if (value := schema.get(name)) is not None}  # type: ignore[arg-type]
        return self.float_schema(core_schema.float_schema(**limits))  # type: ignore[arg-type]


def read_fields(fields: Fields) -> tuple[dict[str, Any], Callable[[Any], Any]]:
    # Under aliases, since pydantic keeps names such as `json` and `copy` for itself.
    aliased: dict[str, Any] = {
        f"field_{name}": (Annotated[hint, Field(alias=name)], default) for name, (hint, default) in fields.items()
    }
    model = create_model("Arguments", __config__=ConfigDict(coerce_numbers_to_str=True), **aliased)
    schema = model.model_json_schema(schema_generator=_ForModels)
    del schema["title"]

    def convert(values: Mapping[str, Any]) -> dict[str, Any]:
        try:
            checked = model.model_validate(values)
        except ValidationError as invalid:
            problems = (f"{'.'.join(map(str, error['loc']))}: {error['msg']}." for error in invalid.errors())
            raise Unfit(" ".join(problems)) from None
        return {name: getattr(checked, f"field_{name}") for name in fields}

    return schema, convert
