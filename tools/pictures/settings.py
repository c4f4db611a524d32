"""The `photos` and `chart` settings of a tool."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tools.mistakes import Strict, as_list
from tools.rules import Expression
from tools.template import Sentences, Template

MOST_SERIES = 6
_HOST = re.compile(r"(https?://)?(\*\.)?([\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d{1,5})?/?", re.IGNORECASE)


def _host(written: str) -> str:
    if not _HOST.fullmatch(written):
        raise ValueError('is not a host; write it as "cdn.shop.example" or "*.shop.example", with no path.')
    return written


class Photos(Strict):
    for_each: Expression | None = None
    url: Template
    caption: Sentences | None = None
    hosts: Annotated[list[Annotated[str, AfterValidator(_host)]], BeforeValidator(as_list)] = []


class Chart(Strict):
    type: Literal["bar", "line", "pie"] = "bar"
    for_each: Expression | None = None
    x: str = Field(min_length=1)
    y: Annotated[list[str], BeforeValidator(as_list)]
    title: Sentences | None = None

    @model_validator(mode="after")
    def _has_room_for_its_series(self) -> Self:
        if self.type == "pie" and len(self.y) > 1:
            raise ValueError('is a pie, which shows one y; name one, or use type = "bar".')
        if not 1 <= len(self.y) <= MOST_SERIES:
            raise ValueError(f"needs from 1 to {MOST_SERIES} fields in y.")
        return self
