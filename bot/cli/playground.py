"""`nodbot demo` and `nodbot try`."""

import asyncio
import tomllib
from argparse import Namespace
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bot.app import until_stopped
from bot.cli.terminal import CommandError, show
from bot.config.load import load_config
from bot.demo import sample_weather, stand_in
from bot.demo.model_choice import choose_model, model_variables
from bot.demo.people import PEOPLE
from bot.demo.shop import set_up_shop
from bot.playground.launch import PortUnavailable, environment_for, play
from bot.playground.loopback import serve
from bot.playground.personas import made_up_holders, personas_for
from bot.playground.server import BotApiServer
from bot.playground.view import Notice
from tools.mistakes import ConfigError

_STAND_IN = Notice(
    "Scripted stand-in, not a model",
    "It knows phrases like those on the buttons, and its token counts are estimates. All else is the real bot. "
    "For a model, set OPENAI_API_KEY or OPENAI_BASE_URL.",
    warning=True,
)
_SAMPLE_WEATHER = Notice("Sample weather", "Made up here, not by Open-Meteo.")
_SAMPLE_SHOP = Notice("Sample shop", "Made up, and new at every start.")
_SIMULATED = Notice("Writes are simulated", "Reads are real. Nothing reaches Telegram or the bot's own database.")
_LIVE = Notice("Writes are live", "Confirm really runs them, outside the live bot's audit and caps.", warning=True)


async def demo(arguments: Namespace) -> int:
    try:
        return await _until_stopped(_demo, arguments)
    except ConfigError as error:  # about the environment: the operator's own config plays no part
        raise CommandError(str(error)) from None


async def try_config(arguments: Namespace) -> int:
    return await _until_stopped(_try, arguments)


async def _until_stopped(command: Callable[[Namespace, Path], Awaitable[None]], arguments: Namespace) -> int:
    """A signal ends it cleanly even while it is starting, and the temporary folder always goes."""
    with TemporaryDirectory(prefix="nodbot-") as folder:
        signalled = asyncio.create_task(until_stopped())
        playing = asyncio.ensure_future(command(arguments, Path(folder)))
        signalled.add_done_callback(lambda _task: playing.cancel())
        try:
            with suppress(asyncio.CancelledError):
                await playing
        except PortUnavailable as error:
            raise CommandError(str(error)) from None
        finally:
            signalled.cancel()
    return 0


async def _demo(arguments: Namespace, folder: Path) -> None:
    variables = model_variables(arguments.config)
    model = await choose_model(variables, arguments.model, local=arguments.local)
    path = set_up_shop(folder)
    async with _telegram("Acme Tea") as telegram, AsyncExitStack() as stack:
        if model:
            overrides = {"model": model}
            notices = [_model_notice(model["name"]), _SAMPLE_SHOP]
        else:
            overrides = await _start_stand_ins(path, stack)
            notices = [_STAND_IN, _SAMPLE_WEATHER, _SAMPLE_SHOP]
        config = load_config(path, environment=variables | environment_for(telegram), overrides=overrides)
        if not model:  # Open-Meteo had no part in the sample weather
            config.toolbox.tools["weather"].action.credit = None
        await play(config, telegram, PEOPLE, notices, port=arguments.port, show=show)


async def _start_stand_ins(path: Path, stack: AsyncExitStack) -> dict[str, dict[str, Any]]:
    """Starts the stand-in and the sample weather, and returns the settings that lead to them."""
    model_url = await stack.enter_async_context(serve(stand_in.application()))
    weather_url = await stack.enter_async_context(serve(sample_weather.application()))
    tools = tomllib.loads(path.read_text(encoding="utf-8"))["tools"]
    relabelled = "merge(@, {source: 'sample data'})"
    return {
        "model": {"name": stand_in.NAME, "api": "chat", "base_url": f"{model_url}/v1"},
        "tools": {
            "weather": tools["weather"] | {"url": weather_url, "title": "Weather (sample data)", "select": relabelled},
            "time": tools["time"] | {"url": weather_url},
        },
    }


async def _try(arguments: Namespace, folder: Path) -> None:
    async with _telegram("Your bot") as telegram:
        environment = environment_for(telegram)
        # Without these tables it takes none of the live bot's ports, nor its webhook.
        overrides: dict[str, dict[str, Any] | None] = dict.fromkeys(("webhook", "console", "monitoring"))
        overrides["bot"] = {"database": str(folder / "nodbot.db")}
        config = load_config(arguments.config, environment=environment, overrides=overrides)
        if holders := made_up_holders(config.roles):
            await config.toolbox.close()
            config = load_config(arguments.config, environment=environment, overrides=overrides | {"roles": holders})
        live = arguments.live_writes
        notices = [_model_notice(config.settings.model.name), _LIVE if live else _SIMULATED]
        people = personas_for(config.roles)
        await play(config, telegram, people, notices, port=arguments.port, show=show, simulate_writes=not live)


def _telegram(name: str) -> BotApiServer:
    return BotApiServer(name=name, enforce_rates=True, record_calls=False)


def _model_notice(name: str) -> Notice:
    return Notice(name, "The model that answers.")
