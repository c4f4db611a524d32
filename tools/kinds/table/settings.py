"""The settings of a table tool."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt, field_validator, model_validator

from tools.settings import ToolSettings
from tools.template import Template
from tools.values import as_text

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
Cells = dict[
    str, Annotated[Template, BeforeValidator(lambda raw: as_text(raw) if isinstance(raw, int | float) else raw)]
]

_SCHEMES = ("http://", "https://")


@dataclass(frozen=True)
class Layout:
    """How a file is read. Tools that agree on it share one copy of the rows."""

    sheet: str | None
    encoding: str | None
    header_row: int | None
    decimal_mark: DecimalMark | None
    date_order: DateOrder | None


class Settings(ToolSettings):
    file: str | None = None
    url: str | None = None
    refresh_seconds: NonNegativeFloat = 60
    sheet: str | None = None
    encoding: str = "utf-8"
    header_row: PositiveInt | None = None
    decimal_mark: DecimalMark | None = None
    date_order: DateOrder | None = None
    columns: list[str] | None = Field(default=None, min_length=1)
    where: Cells = {}
    sql: str | None = None
    max_rows: PositiveInt = 30
    # Writes only.
    set: Cells = {}
    add: Cells = {}
    subtract: Cells = {}
    append: Cells = {}
    minimum: dict[str, Decimal] = {}
    unique: str | None = None

    @property
    def address(self) -> str | None:
        place = self.url or self.file or ""
        return place if place.lower().startswith(_SCHEMES) else None

    @property
    def layout(self) -> Layout:
        encoding = self.encoding if "encoding" in self.model_fields_set else None
        return Layout(self.sheet, encoding, self.header_row, self.decimal_mark, self.date_order)

    @property
    def changes(self) -> dict[str, Template]:
        return self.set | self.add | self.subtract | self.append

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f'is "{name}"; use a name such as "cp1252", "gb18030" or "utf-16".') from None
        return name

    @model_validator(mode="after")
    def _one_source_and_one_job(self) -> Self:
        updated = [name.casefold() for name in (*self.set, *self.add, *self.subtract)]
        for wrong, problem in (
            (bool(self.file) == bool(self.url), 'needs one of file = "stock.csv" and url = "https://…".'),
            (self.url and not self.address, "has a url that does not start with https:// or http://."),
            (self.sql and self.changes, "has sql, which only reads, and a change too; make them two tools."),
            (self.append and (updated or self.where), "has append, so it cannot have where, set, add or subtract."),
            (updated and not (self.where or self.bind), 'does not say which row; add where = { SKU = "{sku}" }.'),
            (len({*updated}) < len(updated), "changes one column twice; keep it in one of set, add and subtract."),
            (self.unique and self.unique not in self.append, "has unique, which must name a column of append."),
            (self.minimum.keys() - self.changes.keys(), "has a minimum for a column that it does not change."),
        ):
            if wrong:
                raise ValueError(problem)
        return self
