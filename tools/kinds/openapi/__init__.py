"""The operations of an OpenAPI 3.0 or 3.1 document, each as an `http` tool."""

import hashlib
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from pydantic import PositiveInt

from tools.assembly import assemble, unknown_roles
from tools.contract import JsonSchema, Source, Tool, ToolContext
from tools.errors import ToolError
from tools.kinds import http
from tools.kinds.http.address import web_url
from tools.kinds.http.connection import Connection, ConnectionSettings, find_connection, make_connection
from tools.kinds.http.settings import Text
from tools.kinds.openapi.operation import Translation
from tools.kinds.openapi.security import Security, supplied_by
from tools.kinds.openapi.spec import Operation, Spec
from tools.mistakes import ConfigError, Mistake, collecting, mistake, suggestion
from tools.portable.outline import MAX_SIZE, USUAL_SIZE, outline, size_of
from tools.schemas import Unusable
from tools.settings import Effect, ToolSettings

log = logging.getLogger(__name__)

_MAX_WITHOUT_INCLUDE = 40
_MAX_DESCRIPTION = 1000
_OF_ONE_TOOL = ("kind", "title", "description", "definition", "card", "receipt")


class OperationSettings(ToolSettings):
    fields: list[str] | None = None  # paths, such as amount.value


class Settings(ToolSettings):
    """The common settings here hold for all its tools."""

    spec: str
    connection: str | None = None
    url: str | None = None
    headers: dict[str, Text] = {}
    query: dict[str, Text] = {}
    auth: dict[str, Any] | None = None
    security: dict[str, Text] = {}  # keys, by the name of their scheme in the spec
    include: list[str] | None = None
    tools: dict[str, OperationSettings] = {}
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


class OperationAction(http.HttpAction):
    room = USUAL_SIZE  # for its schema
    described: frozenset[str] = frozenset()  # the arguments that the operator has written about
    needed: frozenset[str] = frozenset()  # by a body that the spec does not mark as required
    usual: frozenset[str] = frozenset()  # the keys in the spec's example

    def schema_among(self, schema: JsonSchema, tools: Mapping[str, Tool]) -> JsonSchema:
        if size_of(schema) <= self.room:
            return schema
        required = [name for name in schema["properties"] if name in (*schema.get("required", ()), *self.needed)]
        return outline(schema | {"required": required}, self.room, self.described, self.usual)


class Api(Source):
    def __init__(self, name: str, settings: Settings, spec: Spec, context: ToolContext) -> None:
        self._name, self._settings, self._spec, self._context = name, settings, spec, context
        self._security = Security(spec, settings.security)
        self._connection = _connection(settings, spec, self._security, context)
        self._lacking: dict[str, None] = {}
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
        for scheme in self._lacking:  # no mistake, since a gateway in between may sign in
            log.warning('openapi.%s: the spec asks for a key; set security.%s = "${…}".', name, scheme)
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
        fields = self._settings.tools.get(operation.id, OperationSettings()).fields
        connection = self._security.signed(self._connection_for(operation), operation)
        translation = Translation(self._spec, operation, common, fields, supplied_by(connection), self._security.places)
        Draft202012Validator.check_schema(translation.schema)
        request = http.Settings.model_validate(translation.request)
        update = {key: getattr(common, key) for key in ToolSettings.model_fields}
        settings = request.model_copy(update=update | {"max_response_bytes": self._settings.max_response_bytes})
        action = OperationAction(settings, connection, self._context, translation.schema, translation.styles)
        action.description = _description(operation)
        action.room = (USUAL_SIZE if fields is None else MAX_SIZE) - size_of(action.description)
        action.described = frozenset(common.parameters)
        action.needed, action.usual = frozenset(translation.needed), translation.usual
        key = f"openapi.{self._name}.tools.{operation.id}"
        tool = assemble(_tool_name(self._name, operation), settings, action, self._context, key=key)
        if (size := size_of(action.schema_among(tool.schema, {}))) > MAX_SIZE:
            some = ", ".join(f'"{name}"' for name in list(tool.schema["properties"])[:2])
            table = operation.id if re.fullmatch(r"[A-Za-z0-9_-]+", operation.id) else f'"{operation.id}"'
            raise Unusable(
                f"would cost about {size // 4:,} tokens on every request, and the limit is {MAX_SIZE // 4:,}; "
                f"list the few arguments that you need, as in fields = [{some}], "
                f"under [openapi.{self._name}.tools.{table}]"
            )
        self._lacking |= dict.fromkeys(self._security.lacking(connection, operation))
        return tool

    def _connection_for(self, operation: Operation) -> Connection:
        """An operation's own server counts only where the config names no address."""
        settings, shared = self._settings, self._connection
        server = _server(operation.fields) or _server(operation.path_item)
        is_set = settings.url or (settings.connection and self._context.connection(settings.connection).get("url"))
        if is_set or "://" not in server:
            return shared
        return replace(shared, url=web_url("spec", server).update_query(settings.query))


@contextmanager
def _well_formed() -> Iterator[None]:
    """Reports a malformed spec as a mistake in the config, instead of crashing."""
    try:
        yield
    except SchemaError as error:
        raise Unusable(f"has a schema that is not valid ({error.json_path}: {error.message[:100]})") from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Unusable(f"is not well-formed OpenAPI ({type(error).__name__}); run it through a validator") from error


def _connection(settings: Settings, spec: Spec, security: Security, context: ToolContext) -> Connection:
    if settings.connection and (settings.url or settings.auth):
        key = "url" if settings.url else "auth"
        raise mistake(key, f"cannot stand beside connection; move it to [connections.{settings.connection}].")
    # Some specs name a server only on each path.
    server = _server(spec.root) or next((_server(one.path_item) for one in spec.operations()), "")
    auth = settings.auth
    if auth and auth.get("type") == "oauth2" and "token_url" not in auth and "://" in (base := settings.url or server):
        flow = "authorizationCode" if auth.get("refresh_token") else "clientCredentials"
        if token_url := security.token_url(flow, server, web_url("url", base)):
            auth = auth | {"token_url": token_url}
    connection = make_connection(ConnectionSettings(url=settings.url, headers=settings.headers, auth=auth), context)
    if settings.connection:
        shared = find_connection(settings.connection, context)
        connection = replace(shared, headers=shared.headers | connection.headers)
    if connection.url is None and "://" not in server:
        raise mistake("url", "is missing, and the spec names no server; add the API's address, or a connection.")
    url = connection.url or web_url("spec", server)
    if url.path == "/" and server.startswith("/"):
        url = url.with_path(server, keep_query=True)
    return replace(connection, url=url.update_query(settings.query))


def _server(holder: dict[str, Any]) -> str:
    server = (holder.get("servers") or [{}])[0]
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
