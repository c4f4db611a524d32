"""Runs the unmodified bot against the local Bot API server, with the page in front of it."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from bot.app import App, running
from bot.config.load import Config
from bot.conversation.trace import recent_turns
from bot.playground.loopback import serve
from bot.playground.page import Page
from bot.playground.samples import SampleEvents
from bot.playground.server import BotApiServer
from bot.playground.view import Loading, Notice, Persona
from bot.web.trace_view import render_turns

_SHOWN_TURNS = 20
_PORTS = range(2**16)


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
        self._page = Page(telegram, personas, (), self._steps)
        self._app: App | None = None

    async def open_page(self, port: int) -> None:
        if port not in _PORTS:  # uvloop would wrap it round to another one
            raise PortUnavailable(f"There is no port {port}; give a --port up to {_PORTS[-1]}, or none.")
        try:
            url = await self.enter_async_context(serve(self._page.application(), port))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise PortUnavailable(f"Port {port} cannot be used ({reason}); give another --port, or none.") from None
        self._show(f"The playground is at {url}/")

    def show_loading(self, label: str, part: float | None = None) -> None:
        if not (self._page.loading and self._page.loading.label.startswith(label)):
            self._show(f"  {label}…")
        self._page.loading = Loading(f"{label}…" if part is None else f"{label}: {part:.0%}", part)

    async def start_bot(self, config: Config, notices: Sequence[Notice], *, simulate_writes: bool = False) -> None:
        _open_chats(self._telegram, config)
        self._app = await self.enter_async_context(running(config, simulate_writes=simulate_writes))
        self.callback(setattr, self, "_app", None)  # the page may outlive the bot's database
        self.callback(setattr, self._page, "samples", None)
        self._page.notices, self._page.loading = notices, None
        self._page.samples = SampleEvents(self._app.services)

    async def until_cancelled(self) -> None:
        lines = [f"  {notice.label}: {notice.detail}" for notice in self._page.notices]
        self._show("\n".join([*lines, "Press Ctrl+C to stop."]))
        await asyncio.Event().wait()

    async def _steps(self, user_id: int) -> str:
        turns = await recent_turns(self._app.database, user_id=user_id, limit=_SHOWN_TURNS) if self._app else []
        return render_turns(turns)


def _open_chats(telegram: BotApiServer, config: Config) -> None:
    """Lets the bot write to staff and groups that are not on the page, as it can on Telegram."""
    for holders in config.roles.values():
        for user_id in holders:
            telegram.person(user_id, started=True)
    for group in config.settings.bot.groups:
        telegram.person(telegram.me["id"], chat=group)
