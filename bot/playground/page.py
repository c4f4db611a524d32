"""The chat page. It chats only as a person on the Bot API server does, so the bot cannot tell it from Telegram."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from urllib.parse import quote

import orjson
from aiohttp import web

import bot.web
from bot.playground.limits import TEXT_CHARACTERS
from bot.playground.person import Person
from bot.playground.server import BotApiServer
from bot.playground.view import Loading, Notice, Persona, Samples, chat_view
from bot.web.guards import guard
from bot.web.templating import load_templates

_CHAT_REFRESH_SECONDS = 0.05
_STEPS_REFRESH_SECONDS = 0.5
_TAP_SECONDS = 15


class Page:
    def __init__(
        self,
        telegram: BotApiServer,
        personas: Sequence[Persona],
        notices: Sequence[Notice],
        steps: Callable[[int], Awaitable[str]],
    ) -> None:
        """`steps` gives a person's recent turns as escaped HTML."""
        self._telegram = telegram
        self._personas = {persona.id: persona for persona in personas}
        self._people = {str(one.id): telegram.person(one.id, first_name=one.name, started=True) for one in personas}
        self._steps = steps
        self._templates = load_templates("bot.playground")
        self.notices = notices  # open pages follow changes to these three
        self.loading: Loading | None = None
        self.samples: Samples | None = None

    def application(self) -> web.Application:
        application = web.Application()
        guard(application)
        application.add_routes(
            [
                web.get("/", self._index),
                web.static("/static", Path(__file__).parent / "static"),
                web.static("/shared", Path(bot.web.__file__).parent / "static"),
                web.get("/files/{id}", self._download),
                web.get("/people/{id}/events", self._events),
                web.post("/people/{id}/send", self._send),
                web.post("/people/{id}/tap", self._tap),
                web.post("/people/{id}/contact", self._share_contact),
                web.post("/people/{id}/stop", self._stop),
                web.post("/people/{id}/fire", self._fire),
            ]
        )
        return application

    async def _index(self, _request: web.Request) -> web.Response:
        html = self._templates.get_template("index.html").render(
            name=self._telegram.me["first_name"],
            people=self._personas.values(),
            notices=self.notices,
        )
        return web.Response(text=html, content_type="text/html")

    async def _events(self, request: web.Request) -> web.StreamResponse:
        person = self._person(request)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        sent: dict[str, object] = {}

        async def send_if_changed(event: str, value: object) -> bool:
            if changed := sent.get(event) != value:
                sent[event] = value
                await response.write(b"event: %b\ndata: %b\n\n" % (event.encode(), orjson.dumps(value)))
            return changed

        steps_due, notices = 0.0, self._templates.get_template("notices.html")
        with contextlib.suppress(ConnectionError):
            while request.transport is not None:
                await send_if_changed("received", {key: len(one.messages) for key, one in self._people.items()})
                await send_if_changed("loading", self.loading or False)
                await send_if_changed("notices", notices.render(notices=self.notices))
                await send_if_changed("samples", self.samples.names() if self.samples else [])
                chat = chat_view(person, self._personas[person.id].phrases)
                if await send_if_changed("chat", chat) or time.monotonic() > steps_due:
                    await send_if_changed("steps", await self._steps(person.id))
                    steps_due = time.monotonic() + _STEPS_REFRESH_SECONDS
                await asyncio.sleep(_CHAT_REFRESH_SECONDS)
        return response

    async def _send(self, request: web.Request) -> web.Response:
        person, text = self._person(request), await _field(request, "text")
        # Telegram's apps split a long paste in the same way.
        for start in range(0, len(text), TEXT_CHARACTERS):
            person.send(text[start : start + TEXT_CHARACTERS])
        return web.json_response({})

    async def _tap(self, request: web.Request) -> web.Response:
        person, wanted = self._person(request), await _field(request, "message")
        message = next((message for message in person.messages if str(message.id) == wanted), None)
        if message is None:
            raise web.HTTPNotFound(text="That message is gone.")
        tap = person.tap_data(message, await _field(request, "data"))
        try:
            return web.json_response({"toast": await tap.answered(_TAP_SECONDS)})
        except TimeoutError:
            raise web.HTTPGatewayTimeout(text="The bot did not answer the tap.") from None

    async def _share_contact(self, request: web.Request) -> web.Response:
        self._person(request).share_contact(await _field(request, "phone"))
        return web.json_response({})

    async def _stop(self, request: web.Request) -> web.Response:
        with contextlib.suppress(LookupError):  # the answer was quicker than the tap
            self._person(request).stop_draft()
        return web.json_response({})

    async def _fire(self, request: web.Request) -> web.Response:
        name = await _field(request, "name")
        if not (self.samples and name in self.samples.names()):
            raise web.HTTPNotFound(text="There is no such event with a sample.")
        return web.json_response({"toast": await self.samples.fire(name)})

    async def _download(self, request: web.Request) -> web.Response:
        file = self._telegram.methods.files.get(request.match_info["id"])
        if file is None:
            raise web.HTTPNotFound(text="There is no such file.")
        # Always a download, so that a tool's HTML or SVG never runs as this page.
        disposition = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
        return web.Response(body=file.content, headers={"Content-Disposition": disposition})

    def _person(self, request: web.Request) -> Person:
        if person := self._people.get(request.match_info["id"]):
            return person
        raise web.HTTPNotFound(text="There is no such person.")


async def _field(request: web.Request, name: str) -> str:
    value = (await request.post()).get(name)
    if not isinstance(value, str) or not value.strip():
        raise web.HTTPBadRequest(text=f"The {name} is empty.")
    return value.strip()
