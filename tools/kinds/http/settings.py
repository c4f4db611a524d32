"""The keys of an `http` tool."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from tools.settings import ToolSettings
from tools.template import Template
from tools.values import as_text

Method = Annotated[
    Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda method: method.upper() if isinstance(method, str) else method),
]
Text = Annotated[str, BeforeValidator(lambda value: as_text(value) if isinstance(value, int | float) else value)]


class Settings(ToolSettings):
    connection: str | None = None
    url: str = ""
    method: Method | None = None
    headers: dict[str, Text] = {}
    query: dict[str, Any] = {}
    json_body: Any = Field(default=None, alias="json")  # BaseModel has a method named json
    form: dict[str, Any] | None = None
    graphql: str | None = None
    variables: dict[str, Any] = {}
    join: dict[str, Annotated[str, Field(min_length=1)]] = {}  # list argument: what stands between its items
    send_as: Template | None = None  # a file name, under which the answer goes to the user
    max_response_bytes: PositiveInt = 5_000_000
