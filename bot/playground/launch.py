"""Runs the unmodified bot against the local Bot API server, with the page in front of it."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from bot.app import running
from bot.config.load import Config
from bot.playground.controls import Controls
from bot.playground.loopback import serve
from bot.playground.page import Page
from bot.playground.server import BotApiServer
from bot.playground.view import Loading, Notice, Persona

_PORTS = range(2**16)
_FOLLOW_SECONDS = 0.1

Describe = Callable[[Config], tuple[Sequence[Persona], Sequence[Notice]]]


class PortUnavailable(Exception):
    pass


def environment_for(telegram: BotApiServer) -> dict[str, str]:
    """These override .env and the environment, so the real Telegram is out of reach."""
    return {"TELEGRAM_BOT_TOKEN": telegram.token, "TELEGRAM_API_URL": telegram.url}


class Playground(AsyncExitStack):
    """The page and the bot start in either order. What is sent before the bot starts waits for it, as on Telegram."""

    def __init__(self, telegram: BotApiServer, personas: Sequence[Persona], show: Callable[[str], None]) -> None:
        super().__init__()
        self._telegram, self._show = telegram, show
        self.page = Page(telegram, personas, ())

    async def open_page(self, port: int) -> None:
        if port not in _PORTS:  # uvloop would wrap it round to another one
            raise PortUnavailable(f"There is no port {port}; give a --port up to {_PORTS[-1]}, or none.")
        try:
            url = await self.enter_async_context(serve(self.page.application(), port))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise PortUnavailable(f"Port {port} cannot be used ({reason}); give another --port, or none.") from None
        self._show(f"The playground is at {url}/")

    def show_loading(self, label: str, part: float | None = None) -> None:
        if not (self.page.loading and self.page.loading.label.startswith(label)):
            self._show(f"  {label}…")
        self.page.loading = Loading(f"{label}…" if part is None else f"{label}: {part:.0%}", part)

    async def start_bot(self, config: Config, notices: Sequence[Notice], *, simulate_writes: bool = False) -> None:
        _open_chats(self._telegram, config)
        app = await self.enter_async_context(running(config, simulate_writes=simulate_writes))
        self.callback(setattr, self.page, "controls", None)  # the page may outlive the bot's database
        self.page.notices, self.page.loading, self.page.controls = notices, None, Controls(app.services)
        await self.page.introduce_people()

    async def send_event(self, name: str, event: object) -> None:
        if self.page.controls:
            await self.page.controls.send_event(name, event)

    async def until_cancelled(self, describe: Describe | None = None) -> None:
        """With `describe`, the page follows each edit of the config."""
        lines = [f"  {notice.label}: {notice.detail}" for notice in self.page.notices]
        self._show("\n".join([*lines, "Press Ctrl+C to stop."]))
        if not (describe and self.page.controls):
            return await asyncio.Future[None]()
        services, shown = self.page.controls.services, None
        while True:
            if services.config is not shown:
                shown = services.config
                _open_chats(self._telegram, shown)
                personas, self.page.notices = describe(shown)
                self.page.set_people(personas)
                await self.page.introduce_people()
            await asyncio.sleep(_FOLLOW_SECONDS)


def _open_chats(telegram: BotApiServer, config: Config) -> None:
    """Lets the bot write to staff and groups that are not on the page, as it can on Telegram."""
    for holders in config.roles.values():
        for user_id in holders:
            telegram.person(user_id, started=True)
    for group in config.settings.bot.groups:
        telegram.person(telegram.me["id"], chat=group)
