"""The `to` of a message: who it is for, as the business knows them."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, model_validator

from tools.mistakes import Strict
from tools.rules import Expression
from tools.values import as_number, as_text, is_number

By = Literal["account", "phone", "email", "telegram_id", "role", "group"]
_LONGEST = 320


class Recipient(NamedTuple):
    by: By
    value: str  # in the form in which the bot stores it


def _id_as_source(written: object) -> object:
    is_id = type(written) is int or (isinstance(written, str) and re.fullmatch(r"-?[0-9]+", written))
    return f"`{written}`" if is_id else written


def _name_as_source(written: object) -> object:
    return f"'{written}'" if isinstance(written, str) and re.fullmatch(r"[\w -]+", written) else written


def _address_as_source(written: object) -> object:
    is_address = isinstance(written, str) and re.fullmatch(r"\+[0-9 ()-]+|[\w.+-]+@[\w.-]+", written)
    return f"'{written}'" if is_address else written


class To(Strict):
    """Each is an expression. A plain id, role, phone number or address stands for itself."""

    account: Annotated[Expression, BeforeValidator(_id_as_source)] | None = None
    phone: Annotated[Expression, BeforeValidator(_address_as_source)] | None = None
    email: Annotated[Expression, BeforeValidator(_address_as_source)] | None = None
    telegram_id: Annotated[Expression, BeforeValidator(_id_as_source)] | None = None
    role: Annotated[Expression, BeforeValidator(_name_as_source)] | None = None
    group: Annotated[Expression, BeforeValidator(_id_as_source)] | None = None

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"needs exactly one of {', '.join(type(self).model_fields)}.")
        return self

    @property
    def chosen(self) -> tuple[By, Expression]:
        by: Any = next(name for name, value in self if value is not None)
        return by, getattr(self, by)

    def recipient(self, facts: Mapping[str, Any]) -> Recipient | None:
        """None if the value is missing, or cannot name anyone. Raises TooCostly."""
        by, expression = self.chosen
        value = _stored_form(by, expression.value(facts))
        return Recipient(by, value) if value and len(value) <= _LONGEST and value.isprintable() else None


def _stored_form(by: By, value: Any) -> str:
    if is_number(value) and (number := as_number(value)) is not None and number == int(number):
        value = int(number)  # a spreadsheet may give 17 as 17.0
    if not (isinstance(value, str) or is_number(value)):
        return ""
    text = as_text(value).strip()
    match by:
        case "phone":
            # Only a whole international number matches. Its last digits alone could be anyone's.
            digits = re.sub(r"\(0\)|[\s().-]", "", text)
            return "+" + re.sub(r"^(\+|00)", "", digits) if digits else ""
        case "email":
            return text.lower()
        case "telegram_id":
            return text if re.fullmatch(r"[1-9][0-9]{0,16}", text) else ""
        case "group":
            return text if re.fullmatch(r"-[1-9][0-9]{0,16}", text) else ""
    return text
