"""What the page does to the bot outside any chat: events and notices, people's language, and the console's login."""

import socket
from collections.abc import Sequence
from typing import Any

import aiohttp
from aiohttp import web

from bot.config.schema import ADMIN
from bot.conversation.commands import update_menu
from bot.conversation.trace import recent_turns
from bot.features import console_login
from bot.features.events import intake
from bot.features.events.intake import Fate
from bot.features.outreach import trial
from bot.locales.words import words_for
from bot.playground.view import Persona, Sample
from bot.runtime.services import Services
from bot.web.trace_view import render_turns
from storage import notices, users
from tools.errors import ToolError
from tools.values import to_json

_SHOWN_TURNS = 20
_FATES = {
    Fate.ACCEPTED: "Sent. It is in the chat of whoever it is for.",
    Fate.WAITING: "It waits for the end of quiet hours, or for its account to be looked up.",
    Fate.DUPLICATE: "Not sent again: its once_per has had this value.",
    Fate.IGNORED: "Not sent: its `when` does not hold for the sample.",
    Fate.INCOMPLETE: "Not sent: the sample lacks {lacking}.",
    Fate.MUTED: "Not sent: its reader has muted it.",
    Fate.UNREACHABLE: "Not sent: nobody that it is for has written to the bot yet.",
}


def own_console() -> dict[str, Any]:
    """A [console] table that replaces each setting of the live one: a free port, for this machine only."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        # A connection that its server closes first keeps the system from giving the port away for a minute.
        with socket.create_connection(("127.0.0.1", port)):
            probe.accept()[0].close()
    return {"host": "127.0.0.1", "port": port, "url": f"http://127.0.0.1:{port}"}


class Controls:
    def __init__(self, services: Services) -> None:
        self.services = services

    async def steps(self, user_id: int) -> str:
        """A person's recent turns, as escaped HTML."""
        return render_turns(await recent_turns(self.services.database, user_id=user_id, limit=_SHOWN_TURNS))

    def samples(self) -> list[Sample]:
        settings = self.services.config.settings
        events = [Sample("event", name) for name, event in settings.events.items() if event.sample is not None]
        return [*events, *(Sample("notice", name) for name in settings.notices)]

    async def fire(self, sample: Sample) -> str:
        """Returns what became of it, in words."""
        if sample.kind == "notice":
            return await self._fire_notice(sample.name)
        return await self.send_event(sample.name, self.services.config.settings.events[sample.name].sample)

    async def send_event(self, name: str, event: object) -> str:
        body = intake.parse(to_json(event).encode())  # through JSON, as a real one comes: TOML also has dates
        fate = await intake.accept(self.services, name, body)
        return _FATES[fate].format(lacking=intake.lacking(self.services, name, body))

    async def _fire_notice(self, name: str) -> str:
        try:
            tried = await trial.try_out(self.services.config, self.services.database, name)
        except ToolError as error:
            return f"Not sent: its rows cannot be read. {error.message}"
        async with self.services.database.transaction() as tx:
            if not await notices.fire_now(tx, name):
                return "It is already under way."
        tried.samples.clear()  # the chats show them
        return "".join(span.text for span in trial.described(tried, words_for("en")))

    async def introduce(self, personas: Sequence[Persona], language: str) -> None:
        """As if each had written before, so that one who first gets a card or an event gets it in this language."""
        async with self.services.database.transaction() as tx:
            for persona in personas:
                person = self.services.config.person(await users.seen(tx, persona.id, persona.name, language))
                if person.is_admin:
                    await update_menu(self.services, tx, person)

    async def log_in(self, request: web.Request) -> web.Response:
        """Logs in as an admin, and hands the browser the console's cookie, which holds for every port of a host."""
        config = self.services.config
        admins = await config.holders(self.services.database, ADMIN)
        if not (admins and (console := config.settings.console)):
            raise web.HTTPNotFound(text="The console needs an admin; name one under [roles].")
        async with self.services.database.transaction() as tx:
            form = {"token": await console_login.new_link(tx, admins[0].id)}
        origin = {"Origin": console.root}
        async with (
            aiohttp.ClientSession(raise_for_status=True) as session,
            session.post(f"{console.root}/login", data=form, headers=origin, allow_redirects=False) as answer,
        ):
            cookies = [("Set-Cookie", cookie) for cookie in answer.headers.getall("Set-Cookie")]
        return web.json_response({"url": str(request.url.origin().with_port(console.port))}, headers=cookies)
