"""The chat page. It chats only as a person on the Bot API server does, so the bot cannot tell it from Telegram."""

import asyncio
import contextlib
import re
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import orjson
from aiohttp import web

import bot.web
from bot.locales.words import languages
from bot.playground.chats import Message
from bot.playground.controls import Controls
from bot.playground.limits import TEXT_CHARACTERS
from bot.playground.person import Person
from bot.playground.server import BotApiServer
from bot.playground.view import Loading, Notice, Persona, Sample, chat_view
from bot.web.guards import guard, is_from_own_page
from bot.web.templating import load_templates
from bot.web.trace_view import render_turns

_CHAT_REFRESH_SECONDS = 0.05
_STEPS_REFRESH_SECONDS = 0.5
_TAP_SECONDS = 15


class Page:
    def __init__(self, telegram: BotApiServer, personas: Sequence[Persona], notices: Sequence[Notice]) -> None:
        self._telegram = telegram
        self._templates = load_templates("bot.playground")
        self._language = "en"  # of everyone's Telegram app
        self.set_people(personas)
        self.notices = notices  # open pages follow changes to these three, and to the people
        self.loading: Loading | None = None
        self.controls: Controls | None = None  # while the bot runs

    def set_people(self, personas: Sequence[Persona]) -> None:
        self._personas = {persona.id: persona for persona in personas}
        self._people = {
            str(one.id): self._telegram.person(one.id, first_name=one.name, language_code=self._language, started=True)
            for one in personas
        }

    async def introduce_people(self) -> None:
        if self.controls:
            await self.controls.introduce(list(self._personas.values()), self._language)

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
                web.post("/people/{id}/thumbs-down", self._toggle_thumbs_down),
                web.post("/people/{id}/contact", self._share_contact),
                web.post("/people/{id}/stop", self._stop),
                web.post("/fire", self._fire),
                web.post("/language", self._set_language),
                web.post("/console", self._open_console),
            ]
        )
        return application

    async def _index(self, _request: web.Request) -> web.Response:
        html = self._templates.get_template("index.html").render(
            name=self._telegram.me["first_name"],
            people=self._personas.values(),
            notices=self.notices,
            languages=sorted(languages()),
        )
        return web.Response(text=html, content_type="text/html")

    async def _events(self, request: web.Request) -> web.StreamResponse:
        """A WebSocket, since a browser gives all tabs together only six plain connections to a host."""
        if not is_from_own_page(request):
            raise web.HTTPForbidden(text="Only this page itself may follow a chat.")  # any site can open a WebSocket
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        closing = asyncio.create_task(socket.receive())  # the page sends nothing else
        sent: dict[str, object] = {}
        steps_due = 0.0

        async def send_if_changed(part: str, value: object) -> bool:
            if changed := part not in sent or sent[part] != value:
                sent[part] = value
                await socket.send_str(orjson.dumps([part, value]).decode())
            return changed

        try:
            while not closing.done():
                for part, value in self._surroundings().items():
                    await send_if_changed(part, value)
                if person := self._people.get(request.match_info["id"]):  # if not, the page picks another
                    persona = self._personas[person.id]
                    chat = chat_view(person, persona.translated.get(self._language, persona.phrases))
                    if await send_if_changed("chat", chat) or time.monotonic() > steps_due:
                        steps = await self.controls.steps(person.id) if self.controls else render_turns([])
                        await send_if_changed("steps", steps)
                        steps_due = time.monotonic() + _STEPS_REFRESH_SECONDS
                await asyncio.wait([closing], timeout=_CHAT_REFRESH_SECONDS)
        except ConnectionError:
            pass
        finally:
            closing.cancel()
        return socket

    def _surroundings(self) -> dict[str, object]:
        """The parts of the page that are the same in every chat."""
        controls = self.controls
        return {
            "people": self._templates.get_template("people.html").render(people=self._personas.values()),
            "notices": self._templates.get_template("notices.html").render(notices=self.notices),
            "received": {key: len(one.messages) for key, one in self._people.items()},
            "language": self._language,
            "loading": self.loading,
            "samples": controls.samples() if controls else [],
            "mistakes": controls.services.edit_mistakes if controls else "",
        }

    async def _send(self, request: web.Request) -> web.Response:
        person, text = self._person(request), await _field(request, "text")
        # Telegram's apps split a long paste in the same way.
        for start in range(0, len(text), TEXT_CHARACTERS):
            person.send(text[start : start + TEXT_CHARACTERS])
        return web.json_response({})

    async def _tap(self, request: web.Request) -> web.Response:
        person = self._person(request)
        tap = person.tap_data(await _message(request, person), await _field(request, "data"))
        try:
            return web.json_response({"toast": await tap.answered(_TAP_SECONDS)})
        except TimeoutError:
            raise web.HTTPGatewayTimeout(text="The bot did not answer the tap.") from None

    async def _toggle_thumbs_down(self, request: web.Request) -> web.Response:
        person = self._person(request)
        message = await _message(request, person)
        person.react(message, None if message.reaction else "👎", was=message.reaction)
        return web.json_response({})

    async def _share_contact(self, request: web.Request) -> web.Response:
        self._person(request).share_contact(await _field(request, "phone"))
        return web.json_response({})

    async def _stop(self, request: web.Request) -> web.Response:
        with contextlib.suppress(LookupError):  # the answer was quicker than the tap
            self._person(request).stop_draft()
        return web.json_response({})

    async def _fire(self, request: web.Request) -> web.Response:
        sample = Sample(await _field(request, "kind"), await _field(request, "name"))
        if sample not in self._running().samples():
            raise web.HTTPNotFound(text="The config has no such notice, or event with a sample.")
        return web.json_response({"toast": await self._running().fire(sample)})

    async def _set_language(self, request: web.Request) -> web.Response:
        if not re.fullmatch(r"[a-z]{2,3}", language := await _field(request, "language")):
            raise web.HTTPBadRequest(text="That is no language code.")
        if language != self._language:
            self._language = language
            self.set_people(list(self._personas.values()))
            await self.introduce_people()
        return web.json_response({})

    async def _open_console(self, request: web.Request) -> web.Response:
        return await self._running().log_in(request)

    async def _download(self, request: web.Request) -> web.Response:
        file = self._telegram.methods.files.get(request.match_info["id"])
        if file is None:
            raise web.HTTPNotFound(text="There is no such file.")
        # Always a download, so that a tool's HTML or SVG never runs as this page.
        disposition = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
        return web.Response(body=file.content, headers={"Content-Disposition": disposition})

    def _running(self) -> Controls:
        if self.controls:
            return self.controls
        raise web.HTTPConflict(text="The bot has not started yet.")

    def _person(self, request: web.Request) -> Person:
        if person := self._people.get(request.match_info["id"]):
            return person
        raise web.HTTPNotFound(text="There is no such person.")


async def _message(request: web.Request, person: Person) -> Message:
    wanted = await _field(request, "message")
    if message := next((one for one in person.messages if str(one.id) == wanted), None):
        return message
    raise web.HTTPNotFound(text="That message is gone.")


async def _field(request: web.Request, name: str) -> str:
    value = (await request.post()).get(name)
    if not isinstance(value, str) or not value.strip():
        raise web.HTTPBadRequest(text=f"The {name} is empty.")
    return value.strip()
