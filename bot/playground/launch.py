"""Runs the unmodified bot against the local Bot API server, with the page in front of it."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

from bot.app import running
from bot.config.load import Config
from bot.conversation.trace import recent_turns
from bot.playground.loopback import serve
from bot.playground.page import Page
from bot.playground.server import BotApiServer
from bot.playground.view import Notice, Persona
from bot.web.trace_view import render_turns

_SHOWN_TURNS = 20
_PORTS = range(2**16)


class PortUnavailable(Exception):
    pass


def environment_for(telegram: BotApiServer) -> dict[str, str]:
    """These override .env and the environment, so the real Telegram is out of reach."""
    return {"TELEGRAM_BOT_TOKEN": telegram.token, "TELEGRAM_API_URL": telegram.url}


async def play(
    config: Config,
    telegram: BotApiServer,
    personas: Sequence[Persona],
    notices: Sequence[Notice],
    *,
    port: int,
    show: Callable[[str], None],
    simulate_writes: bool = False,
) -> None:
    """Shows the page's URL once it works, and serves until cancelled."""
    if port not in _PORTS:  # uvloop would wrap it round to another one
        raise PortUnavailable(f"There is no port {port}; give a --port up to {_PORTS[-1]}, or none.")

    async def steps(user_id: int) -> str:
        return render_turns(await recent_turns(app.database, user_id=user_id, limit=_SHOWN_TURNS))

    page = Page(telegram, personas, notices, steps)
    _open_chats(telegram, config)
    async with running(config, simulate_writes=simulate_writes) as app, AsyncExitStack() as stack:
        try:
            url = await stack.enter_async_context(serve(page.application(), port))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise PortUnavailable(f"Port {port} cannot be used ({reason}); give another --port, or none.") from None
        lines = [f"The playground is at {url}/", *(f"  {notice.label}: {notice.detail}" for notice in notices)]
        show("\n".join([*lines, "Press Ctrl+C to stop."]))
        await asyncio.Event().wait()


def _open_chats(telegram: BotApiServer, config: Config) -> None:
    """Lets the bot write to staff and groups that are not on the page, as it can on Telegram."""
    for holders in config.roles.values():
        for user_id in holders:
            telegram.person(user_id, started=True)
    for group in config.settings.bot.groups:
        telegram.person(telegram.me["id"], chat=group)
