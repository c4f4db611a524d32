"""The two ways to reach a server, and what to tell the operator when one fails."""

import asyncio
import logging
import os
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from typing import Any

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from tools.contract import ToolContext
from tools.kinds.mcp import repack
from tools.kinds.mcp.fractions import StdioWriter
from tools.kinds.mcp.responses import RepackingClient
from tools.kinds.mcp.settings import Settings
from tools.masking import masked
from tools.mistakes import mistake
from tools.network import Network, name_of
from tools.programs import find_program
from tools.threads import start_thread

log = logging.getLogger(__name__)

_WRITTEN_FOR_1X = (
    "The server is written for mcp 1.x (it imports mcp.server.fastmcp), and its Python has no such version. "
    'Give it a Python of its own: python -m venv server-env && server-env/bin/pip install "mcp<2", '
    'then set command = "server-env/bin/python".'
)


class Transport(ABC):
    identity: object  # which server this is, for the fingerprints of its tools
    secrets: list[str]
    longest_pause: float  # between attempts to connect

    @abstractmethod
    def open(self) -> AbstractAsyncContextManager[Any]: ...

    def explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        reason = "No answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
        return masked(self._with_details(reason.rstrip(".") + "."), self.secrets)

    @abstractmethod
    def _with_details(self, reason: str) -> str: ...


class Stdio(Transport):
    longest_pause = 15

    def __init__(self, command: str, settings: Settings, context: ToolContext) -> None:
        self._command, self._settings, self._context = command, settings, context
        self._stderr_lines: deque[str] = deque(maxlen=12)
        self.identity, self.secrets = [command, settings.args], list(settings.env.values())

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        self._stderr_lines.clear()
        if not (program := find_program(self._command, self._context)):
            fix = "its arguments go in args" if " " in self._command else "install it, or give its whole path"
            raise FileNotFoundError(f'There is no program "{self._command}"; {fix}')
        relayed = ["-I", "-S", repack.__file__, program, *self._settings.args]
        variables = Network.of(self._context.environment).for_programs() | self._settings.env
        server = StdioServerParameters(command=sys.executable, args=relayed, env=variables, cwd=self._context.folder)
        reading_end, writing_end = os.pipe()
        listener = start_thread(self._listen, reading_end)
        try:
            with os.fdopen(writing_end, "w") as stderr:
                async with stdio_client(server, stderr) as (reader, writer):
                    yield reader, StdioWriter(writer)
        except Exception:
            await asyncio.to_thread(listener.join, 1)  # the end of its stderr explains the failure
            raise

    def _listen(self, descriptor: int) -> None:
        with os.fdopen(descriptor, encoding="utf-8", errors="replace") as stderr:
            while line := stderr.readline(4000):
                if line := masked(line.strip(), self.secrets):
                    self._stderr_lines.append(line)
                    log.debug("%s: %s", self._command, line)

    def _with_details(self, reason: str) -> str:
        lines = list(self._stderr_lines)
        said = "\n".join(lines)
        if "ModuleNotFoundError" in said and "mcp.server.fastmcp" in said:
            return _WRITTEN_FOR_1X
        if "ModuleNotFoundError" in said:
            program = find_program(self._command, self._context)
            reason += f" {program} lacks a module; install it there, or set command to a Python that has it."
        return f"{reason} The server last said: {' | '.join(lines[-3:])}" if lines else reason


class Http(Transport):
    longest_pause = 5

    def __init__(self, url: str, headers: dict[str, str], network: Network) -> None:
        self._url, self._headers, self._network, self._status = url, headers, network, 0
        self.identity = url
        # Some hosts put the key in the URL's path.
        self.secrets = [url, *headers.values(), *(value.rpartition(" ")[2] for value in headers.values())]

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        self._status = 0
        client = RepackingClient(
            headers=self._headers,
            timeout=httpx2.Timeout(10, read=None),
            event_hooks={"response": [self._note]},
            **self._network.httpx_options(self._url),
        )
        connection = streamable_http_client(
            self._url,
            http_client=client,
            keep_open_on_network_error=True,
            max_sse_event_size=2 * repack.LONGEST_MESSAGE,
        )
        with closing(client.worker):
            async with client, connection as streams:
                yield streams

    async def _note(self, response: httpx2.Response) -> None:
        # Within a session, 404 means only that the server has restarted.
        if response.request.method == "POST" and "mcp-session-id" not in response.request.headers:
            self._status = response.status_code

    def _with_details(self, reason: str) -> str:
        if self._status in (401, 403):
            return f"The server answered {self._status}; check the key in headers."
        if self._status in (404, 405):
            return f"The server answered {self._status}; give the URL of its streamable HTTP endpoint, often /mcp."
        if not self._status and (proxy := self._network.proxy_for(self._url)):
            return f"It was tried through {name_of(proxy)}. {reason}"
        return f"The server answered {self._status}. {reason}" if self._status >= 300 else reason


def transport_of(settings: Settings, context: ToolContext) -> Transport:
    if settings.command is not None:
        return Stdio(settings.command, settings, context)
    shared = context.connection(settings.connection) if settings.connection else {}
    if "auth" in shared:
        raise mistake("connection", "has auth, which is for http tools; give this server its key in headers.")
    url = str(settings.url or shared.get("url", ""))
    if not url.startswith(("http://", "https://")):
        raise mistake(
            "connection" if settings.connection else "url", "needs a URL that starts with https:// or http://."
        )
    return Http(url, {**shared.get("headers", {}), **settings.headers}, Network.of(context.environment))
