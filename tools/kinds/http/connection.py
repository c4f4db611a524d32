"""A table of [connections] as HTTP tools use it: an address, headers and a way to sign in."""

import re
from dataclasses import dataclass, field
from typing import Any

from yarl import URL

from tools.contract import ToolContext
from tools.kinds.http.address import web_url
from tools.kinds.http.oauth import OAuth, OAuthSettings
from tools.kinds.http.settings import Text
from tools.kinds.http.transport import basic_header
from tools.mistakes import ConfigError, Mistake, Strict, collecting, mistake, parse_table, suggestion

CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


class ConnectionSettings(Strict):
    url: str | None = None
    headers: dict[str, Text] = {}
    auth: dict[str, Any] | None = None


class _Basic(Strict):
    username: Text
    password: Text = ""


class _Bearer(Strict):
    token: str


@dataclass(repr=False)
class Connection:
    url: URL | None = None
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    oauth: OAuth | None = None
    secrets: list[str] = field(default_factory=list)  # those that the headers do not spell out


def find_connection(name: str | None, context: ToolContext) -> Connection:
    if name is None:
        return Connection()
    raw = context.connection(name)
    try:
        return context.shared(
            (Connection, name), lambda: make_connection(parse_table(ConnectionSettings, raw), context)
        )
    except ConfigError as error:
        problems = (f'is "{name}", and connections.{name}.{one}' for one in error.mistakes)
        raise ConfigError(*(Mistake("connection", problem) for problem in problems)) from None


def make_connection(settings: ConnectionSettings, context: ToolContext) -> Connection:
    connection = Connection(None if settings.url is None else web_url("url", settings.url))
    for name, value in settings.headers.items():
        check_header(f"headers.{name}", name, value)
        connection.headers[name.lower()] = value.strip()
    found: list[Mistake] = []
    if settings.auth is not None:
        with collecting(found, "auth"):
            _add_auth(connection, dict(settings.auth), context)
    if found:
        raise ConfigError(*found)
    return connection


def _add_auth(connection: Connection, auth: dict[str, Any], context: ToolContext) -> None:
    match kind := auth.pop("type", None):
        case "basic":
            basic = parse_table(_Basic, auth)
            connection.headers["authorization"] = basic_header(basic.username, basic.password)
            connection.secrets.append(basic.password or basic.username)
        case "bearer":
            token = parse_table(_Bearer, auth).token.strip()
            check_header("token", "authorization", token)
            connection.headers["authorization"] = f"Bearer {token}"
        case "oauth2":
            settings = parse_table(OAuthSettings, auth)
            check_header("header", settings.header, settings.prefix or "")
            connection.oauth = OAuth(settings, context)
            connection.secrets += [settings.client_secret, settings.refresh_token or ""]
        case _:
            problem = "is missing" if kind is None else f'is "{kind}"'
            raise mistake("type", f"{problem}; {suggestion(str(kind), ('basic', 'bearer', 'oauth2'))}")


def check_header(key: str, name: str, value: str) -> None:
    if not _HEADER_NAME.fullmatch(name):
        raise mistake(key, "is not a header's name; use letters, digits and -.")
    if CONTROL.search(value):
        raise mistake(key, "holds a line break or another control character; remove it.")
