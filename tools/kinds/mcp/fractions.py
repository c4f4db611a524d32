"""The SDK would send a Decimal as text. It passes the SDK as marked text, and becomes a number again on the wire."""

import json
import re
import secrets
from dataclasses import replace
from decimal import Decimal
from typing import Any, Self

import httpx2
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCRequest

_MARK = secrets.token_hex(16)  # so that no text of a user's can pass for one
_MARKED = re.compile(f'"{_MARK}([-.0-9]+)"')


def marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: marked(item) for name, item in value.items()}
    if isinstance(value, list):
        return [marked(item) for item in value]
    return f"{_MARK}{value:f}" if isinstance(value, Decimal) else value


class HttpClient(httpx2.AsyncClient):
    def build_request(self, *arguments: Any, **options: Any) -> httpx2.Request:
        if _MARK in (text := json.dumps(options.get("json"))):  # the SDK sets the content type itself
            options |= {"json": None, "content": _MARKED.sub(r"\1", text)}
        return super().build_request(*arguments, **options)


class _Request(JSONRPCRequest):
    def model_dump_json(self, **options: Any) -> str:
        return _MARKED.sub(r"\1", super().model_dump_json(**options))


class StdioWriter:
    """Stands in front of the stream to a server's stdin."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def send(self, item: SessionMessage) -> None:
        if isinstance(request := item.message, JSONRPCRequest):
            item = replace(item, message=_Request.model_construct(request.model_fields_set, **dict(request)))
        await self._stream.send(item)

    async def aclose(self) -> None:
        await self._stream.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.aclose()
