"""Instant loopback servers, and one bot as a process on a core of its own."""

import asyncio
import itertools
import os
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import orjson
import psutil
from aiohttp import web

from bot.playground.loopback import serve
from tests.support.ports import free_port

BASELINE = [sys.executable, str(Path(__file__).with_name("baseline.py"))]
FLOOR = [sys.executable, str(Path(__file__).with_name("floor.py"))]
NODBOT = [str(Path(sys.executable).with_name("nodbot")), "run", "--log-level", "warning"]
HOOK_SECRET = "the-secret-of-the-shops-events"
ANSWER = "Order DD20250001 has shipped with DHL and should reach you on Friday. The total was 129.00."
# The baseline's two tools, and every feature that leaves its turn as it is: two model requests and one lookup.
# Only the rates and quotas are lifted. Durability, the audit and the checks stay on.
CONFIG = """
[bot]
instructions = "You are the assistant of a shop."
public = true
greeting = "Welcome. Ask me about your order."
starters = ["Where is my order?", { label = "Our shop", url = "https://shop.example/" }]
[roles]
admin = [1]
[model]
name = "m"
[limits]
user_messages_per_minute = 0
user_tokens_per_day = 0
bot_tokens_per_day = 1_000_000_000_000 # counted as usual, and never reached
sends_per_second = 0
chat_sends_per_second = 0
[connections.shop]
url = "${SHOP_URL}"
[tools.get_order_status]
kind = "http"
effect = "read"
description = "Look up an order."
roles = ["everyone"]
unscoped = true
connection = "shop"
url = "/orders/{order_id}"
parameters.order_id = { type = "string" }
[tools.cancel_order]
kind = "http"
description = "Cancel an order."
roles = ["everyone"]
unscoped = true
connection = "shop"
method = "POST"
url = "/orders/{order_id}/cancel"
parameters.order_id = { type = "string" }
offers = [{ label = "See the order", tool = "get_order_status", with.order_id = "args.order_id" }]
[tools.due_orders]
kind = "http"
effect = "read"
description = "List the orders that arrive tomorrow."
roles = []
connection = "shop"
url = "/due"
[notices.tomorrow]
cron = "0 18 1 1 *"
rows = "due_orders"
once_per = "item.id"
to.telegram_id = "item.chat"
text = "Order {item.id} arrives tomorrow."
offers = [{ label = "Cancel it", tool = "cancel_order", with.order_id = "item.id" }]
[event_server]
port = "${EVENT_PORT}"
[events.shipped]
auth = { type = "bearer", secret = "${HOOK_SECRET}" }
once_per = "event.order"
to.telegram_id = "event.chat"
text = "Order {event.order} has shipped."
offers = [{ label = "Where is it?", tool = "get_order_status", with.order_id = "event.order" }]
[console]
port = "${CONSOLE_PORT}"
"""


def event(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}
    return b"data: %b\n\n" % orjson.dumps(chunk)


def _call_events(call_id):
    first = {"index": 0, "id": call_id, "type": "function", "function": {"name": "get_order_status", "arguments": ""}}
    pieces = [{"index": 0, "function": {"arguments": piece}} for piece in ('{"order', '_id":"', "DD2025", '0001"}')]
    return [*(event({"tool_calls": [one]}) for one in (first, *pieces)), event({}, "tool_calls")]


_ANSWER_EVENTS = [*(event({"content": f"{word} "}) for word in ANSWER.split()), event({}, "stop")]


def json_response(value):
    return web.Response(body=orjson.dumps(value), content_type="application/json")


class Rig:
    """Telegram, the model and the shop, doing as little as they can so that the bot is what is measured."""

    def __init__(self):
        self.model_seconds = 0
        self.first_poll = asyncio.get_running_loop().create_future()
        self.request_bytes = []
        self.process = None
        self.event_port = free_port()
        self.start_seconds = 0
        self._numbers = itertools.count(1)
        self._updates = []
        self._arrived = asyncio.Event()
        self._answers = {}

    def routes(self):
        return [
            web.post("/bot{token}/{method}", self.telegram),
            web.post("/v1/chat/completions", self.model),
            web.get("/orders/{id}", self.shop),
        ]

    def push(self, user, **fields):
        """A message in the user's private chat."""
        number, sender = next(self._numbers), {"id": user, "is_bot": False, "first_name": "User"}
        message = {"message_id": number, "date": int(time.time()), "chat": {"id": user, "type": "private"}}
        self._updates.append({"update_id": number, "message": message | {"from": sender} | fields})
        self._arrived.set()

    async def turn(self, user):
        """Seconds from the message to its answer."""
        self._answers[user] = answered = asyncio.get_running_loop().create_future()
        started = time.perf_counter()
        self.push(user, text="Where is order DD20250001?")
        text = await answered
        assert text.startswith(ANSWER), text
        return time.perf_counter() - started

    async def turns(self, users, count):
        async def converse(user):
            return [await self.turn(user) for _ in range(count)]

        async with asyncio.timeout(600):
            return [wait for waits in await asyncio.gather(*map(converse, users)) for wait in waits]

    async def cpu_per_turn(self, users, count):
        before = self.cpu_seconds()
        turns = len(await self.turns(users, count))
        await asyncio.sleep(0.05)  # what follows the last answer counts too
        return (self.cpu_seconds() - before) / turns

    def cpu_seconds(self):
        return sum(self.process.cpu_times()[:2])

    async def telegram(self, request):
        method, params = request.match_info["method"], await request.post()
        result = True
        if method == "getUpdates":
            result = await self._poll(int(params.get("offset", 0)), float(params.get("timeout", 0)))
        elif method == "getMe":
            result = {"id": 1, "is_bot": True, "first_name": "Bot", "username": "a_bot"}
        elif method == "sendMessage":
            chat = {"id": int(params["chat_id"]), "type": "private"}
            self._answers.pop(chat["id"]).set_result(params["text"])
            result = {"message_id": next(self._numbers), "date": 1, "chat": chat, "text": params["text"]}
        return json_response({"ok": True, "result": result})

    async def _poll(self, offset, seconds):
        if not self.first_poll.done():
            self.first_poll.set_result(time.perf_counter())
        self._updates = [update for update in self._updates if update["update_id"] >= offset]
        if not self._updates:
            self._arrived.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), seconds)
        return self._updates[:100]

    async def model(self, request):
        body = await request.read()
        self.request_bytes.append(len(body))
        has_result = orjson.loads(body)["messages"][-1]["role"] == "tool"
        if self.model_seconds:
            await asyncio.sleep(self.model_seconds)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in _ANSWER_EVENTS if has_result else _call_events(f"call_{next(self._numbers):020}"):
            await response.write(event)
        await response.write_eof(b"data: [DONE]\n\n")
        return response

    async def shop(self, request):
        return json_response({"id": request.match_info["id"], "status": "shipped", "carrier": "DHL", "total": 129.0})


@asynccontextmanager
async def rigged(command, config=CONFIG, prepare=None, rig=None):
    """`prepare(folder)` runs before the bot starts."""
    rig, application = rig or Rig(), web.Application(client_max_size=2**26)
    application.add_routes(rig.routes())
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(serve(application))
        # Not in /tmp, which may be memory: commits must reach a real disk.
        folder = Path(stack.enter_context(TemporaryDirectory(prefix=".bench-", dir=Path.cwd())))
        (folder / "nodbot.toml").write_text(config)
        if prepare:
            await prepare(folder)
        variables = {"TELEGRAM_BOT_TOKEN": "1:token", "TELEGRAM_API_URL": url, "SHOP_URL": url}
        variables |= {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "key"}
        variables |= {"EVENT_PORT": str(rig.event_port), "CONSOLE_PORT": str(free_port()), "HOOK_SECRET": HOOK_SECRET}
        started = time.perf_counter()
        child = await asyncio.create_subprocess_exec(*command, cwd=folder, env=os.environ | variables)
        try:
            rig.process = psutil.Process(child.pid)
            _keep_apart(rig.process)
            rig.start_seconds = await asyncio.wait_for(rig.first_poll, 120) - started
            yield rig
        finally:
            if child.returncode is None:
                child.kill()
            await child.wait()


def _keep_apart(bot):
    if hasattr(bot, "cpu_affinity") and len(_CORES) > 1:
        bot.cpu_affinity(_CORES[-1:])
        psutil.Process().cpu_affinity(_CORES[:-1])


_CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
