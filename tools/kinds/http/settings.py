"""The keys of an `http` tool."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt

from tools.files import SettingsWithFiles
from tools.template import Template
from tools.values import as_text

ALL_ARGUMENTS = "{args}"
SPREAD = "..."  # the key under which they join a table's other keys
_USUAL_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


def _method(written: str) -> str:
    method = written.upper()
    # TRACE would echo the connection's keys, and CONNECT opens a tunnel.
    if not re.fullmatch(r"[A-Z][A-Z_-]*", method) or method in ("TRACE", "TRACK", "CONNECT"):
        raise ValueError(f'is "{written}"; use a method such as GET, POST or REPORT.')
    for usual in _USUAL_METHODS:
        if method != usual and (sorted(method) == sorted(usual) or method in (usual[:-1], usual + usual[-1])):
            raise ValueError(f'is "{written}"; did you mean "{usual}"?')
    return method


Method = Annotated[str, AfterValidator(_method)]
Fields = Annotated[dict[str, Any], BeforeValidator(lambda raw: {SPREAD: raw} if raw == ALL_ARGUMENTS else raw)]
Text = Annotated[str, BeforeValidator(lambda value: as_text(value) if isinstance(value, int | float) else value)]


class Settings(SettingsWithFiles):
    connection: str | None = None
    url: str = ""
    method: Method | None = None
    headers: dict[str, Text] = {}
    query: Fields = {}
    json_body: Any = Field(default=None, alias="json")  # BaseModel has a method named json
    form: Fields | None = None
    multipart: Fields | None = None
    body: str | None = None
    content_type: str | None = None  # of `body`
    graphql: str | None = None
    variables: Fields = {}
    join: dict[str, Annotated[str, Field(min_length=1)]] = {}  # list argument: what stands between its items
    send_as: Template | None = None  # a file name, under which the answer goes to the user
    max_response_bytes: PositiveInt = 5_000_000
