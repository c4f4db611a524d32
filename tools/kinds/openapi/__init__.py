"""The operations of an OpenAPI 3.0 or 3.1 document, each as an `http` tool."""

import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from pydantic import PositiveInt

from tools.assembly import assemble, unknown_roles
from tools.contract import Source, Tool, ToolContext
from tools.errors import ToolError
from tools.kinds import http
from tools.kinds.http.address import web_url
from tools.kinds.http.connection import Connection, ConnectionSettings, find_connection, make_connection
from tools.kinds.http.settings import Text
from tools.kinds.openapi.operation import Translation
from tools.kinds.openapi.spec import Operation, Spec
from tools.mistakes import ConfigError, Mistake, collecting, mistake, suggestion
from tools.schemas import Unusable
from tools.settings import Effect, ToolSettings

log = logging.getLogger(__name__)

_MAX_WITHOUT_INCLUDE = 40
_MAX_DESCRIPTION = 1000
_OF_ONE_TOOL = ("kind", "title", "description", "definition", "card", "receipt")


class Settings(ToolSettings):
    """The common settings here hold for all its tools."""

    spec: str
    connection: str | None = None
    url: str | None = None
    headers: dict[str, Text] = {}
    query: dict[str, Text] = {}
    auth: dict[str, Any] | None = None
    include: list[str] | None = None
    tools: dict[str, ToolSettings] = {}
    max_response_bytes: PositiveInt = http.Settings.model_fields["max_response_bytes"].default


def build(name: str, settings: Settings, context: ToolContext) -> Source:
    for key in (key for key in _OF_ONE_TOOL if key in settings.model_fields_set):
        raise mistake(key, f"belongs to one tool; put it under [openapi.{name}.tools.<operationId>].")
    if settings.effect is Effect.READ:
        raise mistake("effect", f'is "read" for every operation; say it of each, under [openapi.{name}.tools.<id>].')
    if found := list(unknown_roles(settings, context)):  # here, or each operation would report them as its own
        raise ConfigError(*found)
    if "://" in settings.spec:
        raise mistake("spec", "is an address; save the file beside the config, so that tools change only when you do.")
    try:
        with _well_formed():
            spec = Spec(context.path(settings.spec))
            return Api(name, settings, spec, context)
    except Unusable as problem:
        raise mistake("spec", f'is "{settings.spec}", but it {problem}.') from None


class Api(Source):
    def __init__(self, name: str, settings: Settings, spec: Spec, context: ToolContext) -> None:
        self._name, self._settings, self._spec, self._context = name, settings, spec, context
        self._connection = _connection(settings, spec, context)
        tools: dict[str, Tool] = {}
        found: list[Mistake] = []
        for operation in _included(settings, list(spec.operations())):
            try:
                with collecting(found, f"tools.{operation.id}"), _well_formed():
                    tool = self._tool(operation)
                    if tools.setdefault(tool.name, tool) is not tool:
                        raise mistake("", f'gives a second tool named "{tool.name}"; change one operationId.')
            except Unusable as problem:
                found.append(Mistake("include", f'cannot have "{operation.id}": it {problem}.'))
                if settings.include is None and operation.id not in settings.tools:
                    log.warning("openapi.%s.%s", name, found.pop())
        if found:
            raise ConfigError(*found)
        if not tools:
            raise mistake("include", "leaves no operation that can be a tool; name those that you want.")
        self.tools = tools

    async def probe(self) -> None:
        # A read that needs no argument tries the credentials too.
        tools = self.tools.values()
        tool = min(tools, key=lambda one: not (isinstance(one.action, http.HttpAction) and one.action.can_try))
        try:
            await tool.action.probe()
        except ToolError as error:
            raise type(error)(f"{tool.name}: {error.message}", error.detail) from None

    def _tool(self, operation: Operation) -> Tool:
        common = _common_settings(self._settings, operation)
        supplied = [("header", name) for name in self._connection.headers]
        supplied += [("header", name) for name in (self._connection.oauth.header("") if self._connection.oauth else ())]
        supplied += [("query", name.lower()) for name in (self._connection.url.query if self._connection.url else ())]
        translation = Translation(self._spec, operation, common, supplied)
        Draft202012Validator.check_schema(translation.schema)
        request = http.Settings.model_validate(translation.request)
        update = {key: getattr(common, key) for key in ToolSettings.model_fields}
        settings = request.model_copy(update=update | {"max_response_bytes": self._settings.max_response_bytes})
        action = http.HttpAction(settings, self._connection, self._context, schema=translation.schema)
        action.description = _description(operation)
        key = f"openapi.{self._name}.tools.{operation.id}"
        return assemble(_tool_name(self._name, operation), settings, action, self._context, key=key)


@contextmanager
def _well_formed() -> Iterator[None]:
    """Reports a malformed spec as a mistake in the config, instead of crashing."""
    try:
        yield
    except SchemaError as error:
        raise Unusable(f"has a schema that is not valid ({error.json_path}: {error.message[:100]})") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unusable(f"is not well-formed OpenAPI ({type(error).__name__}); run it through a validator") from error


def _connection(settings: Settings, spec: Spec, context: ToolContext) -> Connection:
    if settings.connection and (settings.url or settings.auth):
        key = "url" if settings.url else "auth"
        raise mistake(key, f"cannot stand beside connection; move it to [connections.{settings.connection}].")
    connection = make_connection(
        ConnectionSettings(url=settings.url, headers=settings.headers, auth=settings.auth), context
    )
    if settings.connection:
        shared = find_connection(settings.connection, context)
        connection = replace(shared, headers=shared.headers | connection.headers)
    server = _server(spec)
    if connection.url is None and "://" not in server:
        raise mistake("url", "is missing, and the spec names no server; add the API's address, or a connection.")
    url = connection.url or web_url("spec", server)
    if url.path == "/" and server.startswith("/"):
        url = url.with_path(server, keep_query=True)
    return replace(connection, url=url.update_query(settings.query))


def _server(spec: Spec) -> str:
    server = (spec.root.get("servers") or [{}])[0]
    address: str = server.get("url", "")
    for name, variable in (server.get("variables") or {}).items():
        address = address.replace(f"{{{name}}}", str(variable["default"]))
    return address


def _included(settings: Settings, operations: list[Operation]) -> list[Operation]:
    ids = [operation.id for operation in operations]
    if settings.include is None and len(ids) > _MAX_WITHOUT_INCLUDE:
        raise mistake("include", f'is missing, and the spec has {len(ids)} operations; list a few, such as "{ids[0]}".')
    wanted = ids if settings.include is None else settings.include
    found = [
        Mistake("include", f'names "{one}", which the spec lacks; {suggestion(one, ids)}')
        for one in wanted
        if one not in ids
    ]
    found += [
        Mistake(f"tools.{one}", f"is not an included operation; {suggestion(one, wanted)}")
        for one in settings.tools
        if one not in wanted
    ]
    if found:
        raise ConfigError(*found)
    return [operation for operation in operations if operation.id in wanted]


def _common_settings(settings: Settings, operation: Operation) -> ToolSettings:
    own = settings.tools.get(operation.id, ToolSettings())
    effect = own.effect or settings.effect or (Effect.READ if operation.method in ("GET", "HEAD") else Effect.WRITE)
    summary = str(operation.fields.get("summary") or "").strip().rstrip(".")
    title = own.title or (summary if 0 < len(summary) <= 80 else None)
    return settings.passed_to(own, effect).model_copy(update={"title": title})


def _description(operation: Operation) -> str:
    parts = (str(operation.fields.get(key) or "").strip() for key in ("summary", "description"))
    return "\n".join(dict.fromkeys(filter(None, parts)))[:_MAX_DESCRIPTION] or f"{operation.method} {operation.path}"


def _tool_name(source: str, operation: Operation) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", f"{source}_{operation.id}")
    if len(name) <= 64 and operation.id.isascii():
        return name
    return f"{name[:55]}_{hashlib.sha256(operation.id.encode()).hexdigest()[:8]}"
