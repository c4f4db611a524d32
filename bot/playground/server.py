"""A Bot API server on loopback that refuses what Telegram refuses, in Telegram's words."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any, NamedTuple, Self

import orjson
from aiohttp import web

from bot.playground.bodies import read_params
from bot.playground.chats import Chat
from bot.playground.errors import ApiError, CutConnection, bad_request
from bot.playground.limits import UPLOAD_BYTES, Json
from bot.playground.loopback import serve
from bot.playground.methods import Methods
from bot.playground.person import Person
from bot.playground.rates import Rates
from bot.playground.updates import Updates

__all__ = ["ApiError", "BotApiServer", "CutConnection"]

Proceed = Callable[[], Awaitable[Any]]
Intercept = Callable[[str, Json, Proceed], Awaitable[Any]]


class Call(NamedTuple):
    method: str
    params: Json


class Refusal(NamedTuple):
    method: str
    code: int
    description: str


class BotApiServer:
    """`intercept(method, params, proceed)` wraps every call and returns its result, normally `await proceed()`.

    Before or after that it may wait, raise `ApiError` or raise `CutConnection`.
    """

    def __init__(
        self,
        token: str = "100200300:playground-token-for-this-machine-only",
        *,
        enforce_rates: bool = False,
        record_calls: bool = True,
        name: str = "nodbot",
        username: str = "nod_playground_bot",
        port: int = 0,
    ) -> None:
        self.token = token
        self.url = ""
        self.me: Json = {"id": int(token.partition(":")[0]), "is_bot": True, "first_name": name, "username": username}
        self.rates = Rates(enforce_rates)
        self.methods = Methods(self.me, self.rates)
        self.intercept: Intercept | None = None
        self.calls: list[Call] = []
        self.refusals: list[Refusal] = []
        self._record_calls = record_calls
        self._port = port
        self._updates = Updates()
        self._handlers = self.methods.by_name() | {
            "getUpdates": self._updates.poll,
            "setWebhook": self._updates.set_webhook,
            "deleteWebhook": lambda params: self._updates.set_webhook(params | {"url": ""}),
            "getWebhookInfo": self._updates.webhook_info,
        }
        self._spellings = {method.lower(): method for method in self._handlers}
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        application = web.Application(client_max_size=UPLOAD_BYTES + 2**20)
        application.router.add_route("*", "/bot{token}/{method}", self._handle_call)
        application.router.add_get("/file/bot{token}/files/{id}", self._handle_download)
        self.url = await self._stack.enter_async_context(serve(application, self._port))
        self._stack.push_async_callback(self._updates.close)
        return self

    async def __aexit__(self, *_exception: object) -> None:
        await self._stack.aclose()

    def person(
        self,
        id: int,
        *,
        first_name: str = "",
        language_code: str = "en",
        chat: int | None = None,
        thread: int | None = None,
        started: bool = False,
        **user_fields: Any,
    ) -> Person:
        """`chat` is a group's id, which is negative. `started` lets the bot write to someone who has not written."""
        name = first_name or f"User {id}"
        user = {"id": id, "is_bot": False, "first_name": name, "language_code": language_code, **user_fields}
        described = {"type": "supergroup", "title": "Group"} if chat else {"type": "private", "first_name": name}
        place = self.methods.chats.setdefault(chat or id, Chat({"id": chat or id, **described}))
        place.started |= started
        if chat and thread is not None:
            place.payload["is_forum"] = True
        return Person(user, place, thread, self.methods, self._updates)

    def push(self, update: Json) -> Json:
        """Queues any update, adding an `update_id` if it has none, and returns it."""
        for content in update.values():
            if isinstance(content, dict) and "id" in (chat := content.get("chat", {})):
                self.methods.chats.setdefault(chat["id"], Chat(chat)).started = True
        return self._updates.push(update)

    def redeliver(self, update: Json) -> None:
        self._updates.redeliver(update)

    @property
    def unacknowledged(self) -> list[Json]:
        return list(self._updates.waiting)

    async def until(self, predicate: Callable[[], Any], timeout: float = 20) -> Any:
        """Returns the first truthy value of `predicate`, which may be async."""
        deadline = time.monotonic() + timeout
        while not (value := await _resolved(predicate())):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Still waiting after {timeout} s.\n{self.transcript()}")
            await asyncio.sleep(0.01)
        return value

    def transcript(self) -> str:
        lines = []
        for chat in list(self.methods.chats.values())[:10]:
            lines += [f"Chat {chat.id}:", *(f"  {each!r:.600}" for each in list(chat.messages.values())[-20:])]
        lines += [f"Refused {method}: {code} {description}" for method, code, description in self.refusals[-10:]]
        lines.append(f"Last calls: {', '.join(call.method for call in self.calls[-10:]) or 'none'}")
        lines.append(f"Unacknowledged updates: {len(self._updates.waiting)}")
        return "\n".join(lines)

    async def _handle_call(self, request: web.Request) -> web.Response:
        method = request.match_info["method"]
        method = self._spellings.get(method.lower(), method)
        try:
            return _json({"ok": True, "result": await self._call(method, request)})
        except ApiError as error:
            # After a restart, the new poll ends the old bot's with a 409. Nobody receives it, so it is not recorded.
            if error.code < 500 and request.transport is not None:
                self.refusals.append(Refusal(method, error.code, error.description))
            return _json(error.payload(), error.code)
        except CutConnection:
            if request.transport is not None:
                request.transport.abort()
            return web.Response()

    async def _call(self, method: str, request: web.Request) -> Any:
        if request.match_info["token"] != self.token:
            raise ApiError(401, "Unauthorized")
        params = await read_params(request)
        if self._record_calls:
            self.calls.append(Call(method, params))
        if self.intercept:
            return await self.intercept(method, params, lambda: self._apply(method, params))
        return await self._apply(method, params)

    async def _apply(self, method: str, params: Json) -> Any:
        if method not in self._handlers:
            raise ApiError(404, "Not Found")
        try:
            return await _resolved(self._handlers[method](params))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise bad_request(f"can't parse the parameters of {method}: {error!r}") from error

    async def _handle_download(self, request: web.Request) -> web.Response:
        file = self.methods.files.get(request.match_info["id"])
        if file is None or request.match_info["token"] != self.token:
            return _json(ApiError(404, "Not Found").payload(), 404)
        return web.Response(body=file.content)


async def _resolved(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def _json(body: Json, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(body), status=status, content_type="application/json")
