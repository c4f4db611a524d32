"""Telegram, the model and the shop: they misbehave at random, and keep the records that a run is judged by."""

import asyncio
import math
import time
from collections import Counter, deque
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from aiohttp import web

from bot.playground.loopback import serve
from bot.playground.server import ApiError, BotApiServer, CutConnection
from tests.chaos import outreach, script
from tests.support.model_server import Cut, Fail, Stall

_SENDS = ("sendMessage", "editMessageText")
_TELEGRAM_FAULTS = ("429", "502", "cut", "stall, then cut", "502 after", "cut after", "stall after")
_MODEL_FAULTS = ("429", "500", "cut", "stall")
_SHOP_FAULTS = ("429", "500", "cut", "500 after", "cut after", "stall after")
_STALL_SECONDS = 2.5
_caller = ContextVar("caller")


class Telegram(BotApiServer):
    def door_for(self, replica):
        """Another address of this server, which tells it who is calling."""

        async def handle(request):
            _caller.set(replica)
            return await self._handle_call(request)

        application = web.Application()
        application.router.add_route("*", "/bot{token}/{method}", handle)
        return serve(application)


@dataclass(frozen=True)
class Write:
    at: float
    tool: str
    ticket: str
    amount: float
    key: str
    took_effect: bool
    answered_at: float  # clearly, with a yes or a no; infinity if never


@dataclass
class Send:
    at: float
    replica: str
    life: int
    chat: int
    message_id: int
    text: str
    is_edit: bool
    was_acknowledged: bool


@dataclass(eq=False)
class Work:
    """A request that is being answered."""

    kind: str  # model, read or write
    replica: str
    user: int | None


class Outside:
    def __init__(self, world, chance):
        self.faults_are_on = True
        self.on_moment = None  # fn(kind, replica), called while that replica waits for an answer
        self.writes, self.sends = [], []
        self.rows = []  # of the notice
        self.totals, self.faults = Counter(), Counter()
        self.in_flight = set()
        self.lives = Counter()  # by replica: changes whenever it starts
        self.last_begun = {}  # by user, or None for polling: (time, replica)
        self._chance = chance
        world.model.requests = world.shop.requests = deque(maxlen=0)
        world.telegram.intercept, world.model.script = self._telegram, self._model
        world.shop.on_read = world.shop.on_write = self._shop

    @property
    def leader(self):
        return self.last_begun.get(None, (0, None))[1]

    def took_effect(self, key):
        return any(write.took_effect for write in self.writes if write.key == key)

    def _fault(self, service, kinds, share):
        if not self.faults_are_on or self._chance.random() >= share:
            return ""
        self.faults[service] += 1
        return self._chance.choice(kinds)

    def _moment(self, kind, replica):
        if self.on_moment:
            self.on_moment(kind, replica)

    @contextmanager
    def _working(self, kind, replica, user):
        self.last_begun[user] = (time.monotonic(), replica)
        self.in_flight.add(work := Work(kind, replica, user))
        try:
            yield
        finally:
            self.in_flight.discard(work)

    async def _telegram(self, method, params, proceed):
        replica, fault = _caller.get(), self._fault("Telegram", _TELEGRAM_FAULTS, 0.05)
        self.lives[replica] += method == "getMe"
        if method == "getUpdates":
            self.last_begun[None] = (time.monotonic(), replica)
            if params.get("offset"):
                asyncio.get_running_loop().call_soon(self._moment, "acknowledgement", replica)
        if fault and not fault.endswith("after"):
            await _fail_telegram(fault)
        try:
            result = await proceed()
        except ApiError as error:
            self.totals["sends over Telegram's rates"] += error.code == 429 and method in _SENDS
            raise
        if method in _SENDS:
            sent = (int(params["chat_id"]), result["message_id"], result["text"], method != "sendMessage")
            self.sends.append(Send(time.monotonic(), replica, self.lives[replica], *sent, was_acknowledged=not fault))
            # After an approved or a tapped write, only this follows a takeover. A quick admin may have settled it.
            if "Outcome unknown" in result["text"] or "have checked this" in result["text"]:
                self.last_begun[sent[0]] = (time.monotonic(), replica)
            self._moment("notice" if outreach.PARCEL.search(result["text"]) else "send", replica)
        elif method == "getUpdates" and result:  # a moment later, the bot is committing these
            asyncio.get_running_loop().call_later(self._chance.uniform(0, 0.02), self._moment, "intake", replica)
        if fault:
            await _fail_telegram(fault.removesuffix(" after"))
        return result

    async def _model(self, seen):
        self.totals["summaries" if script.is_summary(seen) else "model requests"] += 1
        ticket = script.TICKET.search(seen.raw.decode())
        replica = seen.headers["authorization"].split()[-1]
        with self._working("model", replica, script.user_of(ticket[0]) if ticket else 0):
            self._moment("model call", replica)
            await asyncio.sleep(self._chance.uniform(0, 0.1))
        answer = script.reply(seen)
        faulty = {"429": Fail(429, "Slow down.", {"Retry-After": "1"}), "500": Fail(500)}
        faulty |= {"cut": Cut(answer), "stall": Stall(answer)}
        return faulty.get(self._fault("model", _MODEL_FAULTS, 0.08), answer)

    async def _shop(self, request):
        if request.path == outreach.ROWS_PATH:
            return web.json_response(self.rows, status=500 if self._fault("shop", ("500",), 0.12) else 200)
        _, _, ticket, *tool = request.path.split("/")
        replica, fault = request.headers["Authorization"].split()[-1], self._fault("shop", _SHOP_FAULTS, 0.12)
        with self._working("write" if tool else "read", replica, script.user_of(ticket)):
            if tool:
                amount, key = (await request.json())["amount"], request.headers["Idempotency-Key"]
                fault = "422" if script.is_refused(tool[0], amount) else fault
                took_effect, now = not fault or fault.endswith("after"), time.monotonic()
                # A stalled answer comes after the time limit, but the bot still takes it.
                answered_at = now + {"": 0, "422": 0, "429": 0, "stall after": _STALL_SECONDS}.get(fault, math.inf)
                self.writes.append(Write(now, tool[0], ticket, amount, key, took_effect, answered_at))
                kind = "step" if script.action_of(tool[0]) == "deliver" else "write"
                self._moment(f"idempotent {kind}" if tool[0] in script.IDEMPOTENT else kind, replica)
            await asyncio.sleep(_STALL_SECONDS if fault.startswith("stall") else self._chance.uniform(0, 0.1))
        if tool and kind == "step":  # a moment later, the bot is committing this one or the next
            delay = self._chance.uniform(0, 0.02)
            asyncio.get_running_loop().call_later(delay, self._moment, "between steps", replica)
        if fault.startswith("cut") and request.transport:
            request.transport.abort()
        status = int(fault[:3]) if fault[:3].isdigit() else 200
        return web.json_response({"status": "delivered", "total": 400, "reference": "R"}, status=status)


async def _fail_telegram(fault):
    if fault.startswith("stall"):
        await asyncio.sleep(1.5)
    if fault == "429":
        raise ApiError(429, "Too Many Requests: retry after 1", retry_after=1)
    if fault == "502":
        raise ApiError(502, "Bad Gateway")
    if fault.endswith("cut"):
        raise CutConnection
