"""Keeps one server connected, for ever. One task owns the connection, as the SDK requires; calls only borrow it."""

import asyncio
import logging
import math
from collections.abc import Callable
from typing import Any

import anyio
from mcp import Client
from mcp.client.subscriptions import ListenNotSupportedError
from mcp.types import CallToolResult, Tool, ToolListChangedNotification

from tools.errors import Refused
from tools.kinds.mcp.transports import Transport

log = logging.getLogger(__name__)

FIRST_PAUSE = 0.25
LIST_EVERY = 60  # for servers that announce no changes, and to notice one that has died or hung
LIST_SECONDS = 30
MAX_PAGES = 200


class Link:
    def __init__(self, name: str, transport: Transport, start_seconds: float, listed: Callable[[list[Tool]], None]):
        self.transport = transport
        self.problem = ""  # why the last attempt failed
        self._name, self._start_seconds, self._listed = name, start_seconds, listed
        self._client: Client | None = None
        self._came_up = False  # during the latest attempt
        self._calls = 0
        self._wake = asyncio.Event()
        self._waiting: list[asyncio.Future[bool]] = []
        self._running: tuple[asyncio.Task[None], anyio.CancelScope] | None = None

    def start(self) -> None:
        if self._running is None:
            # A scope, because Task.cancel() could cut the SDK's shutdown short and leave the server running.
            scope = anyio.CancelScope()
            self._running = asyncio.create_task(self._stay_connected(scope)), scope

    async def close(self) -> None:
        if self._running:
            task, scope = self._running
            scope.cancel()
            await asyncio.wait([task])
        self._answer(up=False)

    @property
    def connected(self) -> bool:
        return self._client is not None

    async def answers(self, within: float) -> bool:
        """Whether the server lists its tools just now, after connecting again if need be."""
        if self._running is None or self._running[0].done():
            return False
        self._waiting.append(answer := asyncio.get_running_loop().create_future())
        self._wake.set()
        await asyncio.wait([answer], timeout=within)
        return answer.done() and answer.result() and self.connected

    async def ensure_up(self, within: float) -> None:
        if not await self.answers(within):
            raise Refused("The service is not available right now.", self.problem or "No answer in time.")

    async def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        assert self._client
        self._calls += 1
        try:
            return await self._client.call_tool(name, arguments)
        except BaseException:
            self._wake.set()  # see whether the server is still there
            raise
        finally:
            self._calls -= 1

    async def _stay_connected(self, scope: anyio.CancelScope) -> None:
        pause, clock = FIRST_PAUSE, asyncio.get_running_loop().time
        with scope:
            while True:
                began, self._came_up = clock(), False
                try:
                    await self._serve()
                except Exception as error:
                    self._note_failure(error)
                if self._came_up and clock() - began > LIST_EVERY:
                    pause = FIRST_PAUSE
                await asyncio.sleep(FIRST_PAUSE)
                if not self._waiting:
                    await self._sleep_until_woken(pause)
                pause = min(pause * 2, self.transport.longest_pause)

    async def _serve(self) -> None:
        client = Client(
            self.transport.open(), message_handler=self._on_message, cache=None, validate_tool_results=False
        )
        with anyio.fail_after(self._start_seconds) as starting:
            async with client, anyio.create_task_group() as helpers:
                await self._list(client)
                starting.deadline = math.inf
                if self.problem:
                    log.info("MCP server %s is back.", self._name)
                self._client, self._came_up, self.problem = client, True, ""
                helpers.start_soon(self._subscribe, client)
                try:
                    await self._watch(client)
                finally:
                    self._client = None

    async def _watch(self, client: Client) -> None:
        while True:
            self._answer(up=True)
            await self._sleep_until_woken(LIST_EVERY)
            while not await self._list_unless_busy(client):
                pass

    async def _list_unless_busy(self, client: Client) -> bool:
        """A server that is silent during a call may be in the middle of a write, so it is left to finish."""
        try:
            await self._list(client)
        except TimeoutError:
            if not self._calls:
                raise
            return False
        return True

    async def _list(self, client: Client) -> None:
        self._wake.clear()
        tools: list[Tool] = []
        cursor = None
        with anyio.fail_after(LIST_SECONDS):
            for _page in range(MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                if not (cursor := page.next_cursor):
                    return self._listed(tools)
        raise ValueError("Its list of tools never ends")

    async def _on_message(self, message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            self._wake.set()

    async def _subscribe(self, client: Client) -> None:
        """Newer servers announce changes only to those who ask."""
        while (tools := client.server_capabilities.tools) and tools.list_changed:
            try:
                async with client.listen(tools_list_changed=True) as changes:
                    self._wake.set()  # for a change made before the subscription
                    async for _change in changes:
                        self._wake.set()
            except ListenNotSupportedError:
                return
            except Exception as error:
                log.debug("MCP server %s stopped announcing changes: %s", self._name, type(error).__name__)
            await asyncio.sleep(self.transport.longest_pause)

    async def _sleep_until_woken(self, seconds: float) -> None:
        with anyio.move_on_after(seconds):
            await self._wake.wait()

    def _note_failure(self, error: Exception) -> None:
        if (problem := self.transport.explain(error)) != self.problem:
            log.warning("MCP server %s is not connected, and will be tried again. %s", self._name, problem)
        self.problem = problem
        self._wake.clear()
        if not self._came_up:  # if it had been connected, the callers wait for one more attempt
            self._answer(up=False)

    def _answer(self, *, up: bool) -> None:
        for answer in self._waiting:
            answer.set_result(up)
        self._waiting.clear()
