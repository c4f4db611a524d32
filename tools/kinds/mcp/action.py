"""Calls one tool of a server."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from mcp import types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from tools.answers.judge import Judge
from tools.answers.large import now_or_later, size_of
from tools.contract import Action, Invocation, JsonSchema, Noted, Tool, WithFiles
from tools.errors import Broke, Refused
from tools.kinds.mcp.content import Content, value_and_rest
from tools.kinds.mcp.fractions import marked
from tools.kinds.mcp.link import Link
from tools.masking import masked
from tools.portable import outline
from tools.schemas import Unusable, as_declared, inlined, pointed_at
from tools.settings import Effect, ToolSettings
from tools.values import json_or_text, to_json

_CONNECT_SECONDS = 15
_ADDRESS = re.compile(r"\w+://\S+|\b\d+(?:\.\d+){3}(?::\d+)?")


class Remote(Action):
    def __init__(
        self,
        listing: types.Tool,
        schema: JsonSchema,
        settings: ToolSettings,
        link: Link,
        is_current: Callable[[], bool],
    ) -> None:
        self._name, self._settings, self._link, self._is_current = listing.name, settings, link, is_current
        self.schema = schema
        self.description = (listing.description or "").strip() or listing.title or listing.name.replace("_", " ")
        self.made_from = [link.transport.identity, listing.name]
        self._judge = Judge(settings, listing.name, secrets=link.transport.secrets)

    def schema_among(self, schema: JsonSchema, tools: Mapping[str, Tool]) -> JsonSchema:
        if outline.size_of(schema) <= outline.MAX_SIZE:
            return schema
        with suppress(Unusable):  # then what is behind a reference is left open
            schema = inlined(schema, partial(pointed_at, schema))
        return outline.outline(schema, outline.USUAL_SIZE, self._settings.parameters)

    async def run(self, invocation: Invocation) -> Any:
        arguments = marked(as_declared(invocation.values, self._settings.bind, self.schema))
        is_read = self._settings.effect is Effect.READ
        try:
            result = await (self._read(arguments) if is_read else self._write(arguments))
        except Refused:
            raise
        except Exception as error:
            raise Broke("The service gave no clear answer.", self._link.transport.explain(error)) from None
        content, structured = Content.of(result.content), result.structured_content
        if result.is_error:
            said = " ".join(content.texts) or ("" if structured is None else to_json(value_and_rest([], structured)[0]))
            said = masked(said[:4000], self._link.transport.secrets)[:1000]
            # The error may describe someone else's record, and `require` cannot check an error.
            told = "" if "Traceback" in said or self._judge.guards_result else _ADDRESS.sub("(an address)", said)
            is_certain = is_read or self._judge.nothing_changed(json_or_text(said))
            raise (Refused if is_certain else Broke)(told or "The service reported an error.", said)
        files, content.files = tuple(content.files.items()), {}
        # The text may hold the very fields that `select` leaves out.
        read = partial(_read, self._judge, content, structured, invocation.values, shows_all=not self._settings.select)
        value = now_or_later(read, size_of([content.texts, structured]))
        return WithFiles(value, files) if files else value

    async def _read(self, arguments: dict[str, Any]) -> types.CallToolResult:
        if self._link.connected:
            with suppress(ConnectionClosedError, SessionNotFoundError):  # a read may be sent again
                return await self._link.call(self._name, arguments)
        await self._ensure_up()
        return await self._link.call(self._name, arguments)

    async def _write(self, arguments: dict[str, Any]) -> types.CallToolResult:
        # Sent to a server that died while idle, a write would end as unknown though it never started.
        await self._ensure_up()
        if not self._is_current():
            raise Refused("The service has changed this tool; ask for it again.")
        return await self._link.call(self._name, arguments)

    async def _ensure_up(self) -> None:
        await self._link.ensure_up(within=min(_CONNECT_SECONDS, self._settings.timeout_seconds))


def _read(judge: Judge, content: Content, structured: Any, values: Mapping[str, Any], *, shows_all: bool) -> Any:
    value, rest = value_and_rest(content.texts, structured)
    checked = judge.checked(value, values)
    rest += [f"From {', '.join(content.resources)}"] if content.resources else []
    return Noted(checked, "\n".join(rest)) if rest and shows_all else checked
