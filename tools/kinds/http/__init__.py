"""A tool that makes one HTTP request."""

from collections.abc import Mapping
from typing import Any

from tools.contract import Action, Invocation, JsonSchema, ToolContext
from tools.errors import Refused
from tools.files import Upload, file_parameters, open_all
from tools.kinds.http.answer import ReplyReader
from tools.kinds.http.connection import Connection, find_connection
from tools.kinds.http.request import RequestTemplate
from tools.kinds.http.secrets import Secrets
from tools.kinds.http.settings import Settings
from tools.kinds.http.styles import Styles
from tools.kinds.http.transport import Reply, Request, Transport
from tools.kinds.http.uploads import with_files
from tools.schemas import as_declared
from tools.settings import Effect

__all__ = ["HttpAction", "Settings", "build"]

_CONFIRMATION_ID = "confirmation_id"


def build(settings: Settings, context: ToolContext) -> Action:
    return HttpAction(settings, find_connection(settings.connection, context), context)


class HttpAction(Action):
    def __init__(
        self,
        settings: Settings,
        connection: Connection,
        context: ToolContext,
        schema: JsonSchema | None = None,
        styles: Styles | None = None,
    ) -> None:
        """`schema` and `styles` are those of an OpenAPI operation."""
        if schema:
            settings = settings.model_copy(update={"parameters": schema["properties"]})  # which say what is a file
        self.schema, self.connection = schema, connection
        self._settings = settings
        self._writes = settings.effect is not Effect.READ
        names = [*settings.parameters, *settings.bind]
        arguments = None if schema or "args" in names else names
        self._template = RequestTemplate(settings, connection, context.timezone, arguments, styles)
        self._files = {name: settings.parameters[name] for name in file_parameters(settings.parameters)}
        self._oauth = connection.oauth
        self._transport = Transport.of(context)
        secrets = Secrets(self._template.fixed_values, connection.secrets, self._template.address.origin)
        self._reader = ReplyReader(settings, secrets)
        self._offers_id = self._writes and not schema and _CONFIRMATION_ID not in {*settings.parameters, *settings.bind}
        self.reads = self._template.names - ({_CONFIRMATION_ID} if self._offers_id else set())
        self.reads |= settings.send_as.names if settings.send_as else frozenset()
        self.made_from = str(self._template.address.root.with_user(None).with_query(None))
        needs_values = bool(settings.bind or (schema["required"] if schema else self.reads))
        self.can_try = not self._writes and not needs_values  # so the probe may really run it

    def check(self, values: Mapping[str, Any]) -> None:
        self._request(Invocation(values), {})

    async def run(self, invocation: Invocation) -> Any:
        request = self._request(invocation, await open_all(self._files, invocation.values, invocation.open_file))
        if self._oauth is None:
            return self._reader.result(await self._send(request), invocation.values)
        token = await self._oauth.token()
        reply = await self._send(request.with_headers(self._oauth.header(token)))
        for first in (True, False):
            # After a 401 even a write has not run, so it can be repeated. A token from the file gets a second retry.
            if reply.status == 401 and (first or self._oauth.inherited):
                token = await self._oauth.token(rejected=token)
                reply = await self._send(request.with_headers(self._oauth.header(token)))
        return self._reader.result(reply, invocation.values, token)

    async def probe(self) -> None:
        if self.can_try:
            await self.run(Invocation({}))
            return
        if self._oauth:
            await self._oauth.token()
        await self._transport.probe(self._template.address.origin)

    def _request(self, invocation: Invocation, opened: Mapping[str, Upload]) -> Request:
        values, key = invocation.values, invocation.confirmation_id
        for name in self._settings.bind:
            # Leaving out `?customer=` would ask for everybody's records.
            if values.get(name) in (None, "", []):
                raise Refused("A value that this tool needs is not known.", f"bind.{name} has no value.")
        values = as_declared(values, self._settings.bind, self.schema)
        if self._files:
            values = with_files(self._files, values, opened, self._template.names)
        request = self._template.fill({**values, _CONFIRMATION_ID: key or "none"} if self._offers_id else values)
        return request.with_headers({"idempotency-key": key} | request.headers) if key and self._writes else request

    async def _send(self, request: Request) -> Reply:
        send = self._transport.write if self._writes else self._transport.read
        return await send(request, cap=self._settings.max_response_bytes, seconds=self._settings.timeout_seconds)
