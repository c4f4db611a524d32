"""A loopback web server that records what it is sent."""

import inspect
import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Seen:
    method: str
    target: str  # path and query, as sent
    path: str
    query: list
    headers: dict
    body: bytes
    port: int  # the client's, which tells connections apart
    request: web.BaseRequest

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Server:
    answer: object  # takes a Seen; gives a response, or a value to send as JSON
    url: str = ""
    seen: list = field(default_factory=list)

    async def handle(self, request):
        port = request.transport.get_extra_info("peername")[1]
        query, body = list(request.query.items()), await request.read()
        seen = Seen(request.method, request.raw_path, request.path, query, request.headers, body, port, request)
        self.seen.append(seen)
        answer = self.answer(seen)
        answer = await answer if inspect.isawaitable(answer) else answer
        return answer if isinstance(answer, web.StreamResponse) else web.json_response(answer)


@asynccontextmanager
async def serving(answer=lambda seen: {"ok": True}):
    server = Server(answer)
    runner = web.ServerRunner(web.Server(server.handle, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    server.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield server
    finally:
        await runner.cleanup()


def status(code, body=None, **options):
    return web.json_response(body, status=code, **options)


def cut(seen):
    seen.request.transport.abort()
    return web.Response()
