"""Structured content keeps its digits, is not parsed on the event loop, and has a limit."""

import json
import sys
from contextlib import asynccontextmanager
from decimal import Decimal
from pathlib import Path

import pytest
from aiohttp import web

from tests.support import mcp_server
from tests.support.toolbox import opened, run
from tests.support.web import serving
from tools.answers.large import Unread
from tools.errors import Broke

SCRIPT = f"""
import sys
sys.path.insert(0, {str(Path(mcp_server.__file__).parent)!r})
import json, mcp_server
def send(**message):
    print(json.dumps({{"jsonrpc": "2.0", **message}}).replace('"RESULT"', open("result").read()), flush=True)
mcp_server.send, mcp_server.call = send, lambda *_: "RESULT"
mcp_server.serve()
"""


@pytest.fixture(params=["stdio", "application/json", "text/event-stream"])
def connected(request, tmp_path):
    def answer(seen):
        if seen.method != "POST" or "id" not in seen.json:
            return web.Response(status=202 if seen.method == "POST" else 405)
        method = seen.json["method"]
        result = "RESULT" if method == "tools/call" else mcp_server.answer(method, {}, [mcp_server.tool("echo")])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        text = json.dumps({"jsonrpc": "2.0", "id": seen.json["id"], **outcome})
        text = text.replace('"RESULT"', (tmp_path / "result").read_text())
        return web.Response(
            text=f"data: {text}\r\n\r\n" if "event" in request.param else text, content_type=request.param
        )

    @asynccontextmanager
    async def connect():
        async def call(structured):
            (tmp_path / "result").write_text(f'{{"content": [], "structuredContent": {structured}}}')
            return await run(box, next(iter(box.tools)))

        (tmp_path / "result").touch()
        async with serving(answer) as server:
            command = f"command = {json.dumps(sys.executable)}\nargs = {json.dumps(['-S', '-c', SCRIPT])}"
            way = command if request.param == "stdio" else f'url = "{server.url}"'
            async with opened(f'[mcp_servers.s]\n{way}\ninclude = ["echo"]', tmp_path) as box:
                yield call

    return connect


async def test_structured_content_is_exact_and_bounded(connected):
    async with connected() as call:
        assert await call('{"rate": 1.234567890123456789}') == {"rate": Decimal("1.234567890123456789")}
        with pytest.raises(Broke) as error:
            await call(json.dumps({"text": "x" * 11_000_000}))
        assert "over 10 MB" in error.value.detail
        rows = {"rows": [{"price": 0.5, "name": 'é"\n'}] * 4000}
        large = await call(json.dumps(rows))
        assert isinstance(large, Unread) and large.read() == rows
