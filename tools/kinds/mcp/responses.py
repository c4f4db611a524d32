"""Passes what a server sends over HTTP through `repack`."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import httpx2

from tools.kinds.mcp.fractions import HttpClient
from tools.kinds.mcp.repack import LONGEST_MESSAGE, repacked, too_large
from tools.worker import ParsingWorker

_DATA = b"data:"


class RepackingClient(HttpClient):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.worker = ParsingWorker()

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        if not (options.get("stream") and response.is_success):
            return response
        headers = httpx2.Headers(response.headers)
        for name in ("content-encoding", "content-length"):
            headers.pop(name, None)
        body = _Body(response, self.worker)
        return httpx2.Response(response.status_code, headers=headers, stream=body, request=response.request)


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, worker: ParsingWorker) -> None:
        self._response, self._worker = response, worker

    async def __aiter__(self) -> AsyncIterator[bytes]:
        has_events = self._response.headers.get("content-type", "").lower().startswith("text/event-stream")
        pending = bytearray()
        async for chunk in self._response.aiter_bytes():
            pending += chunk
            if len(pending) > LONGEST_MESSAGE:
                yield b"data: %b\n\n" % too_large() if has_events else too_large()
                return
            if has_events and (b"\n" in chunk or b"\r" in chunk):
                lines = bytes(pending).splitlines(keepends=True)
                pending[:] = b"" if lines[-1].endswith((b"\n", b"\r")) else lines.pop()
                for line in lines:
                    yield await self._event_line(line)
        yield bytes(pending) if has_events else await self._repacked(bytes(pending))

    async def _event_line(self, line: bytes) -> bytes:
        if not line.startswith(_DATA):
            return line
        text = line.rstrip(b"\r\n")
        return _DATA + await self._repacked(text.removeprefix(_DATA)) + line[len(text) :]

    async def _repacked(self, message: bytes) -> bytes:
        if b'"structuredContent"' not in message:
            return message
        return await self._worker.call(partial(repacked, message), len(message))

    async def aclose(self) -> None:
        await self._response.aclose()
