"""`nodbot demo` and `nodbot try`."""

import asyncio
from argparse import Namespace
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bot.app import until_stopped
from bot.cli.terminal import CommandError, show
from bot.config.load import Config, Overrides, load_config
from bot.demo import sample_weather, stand_in, website
from bot.demo.model_choice import choose_model, model_variables
from bot.demo.people import PEOPLE, PEOPLE_FOR_THE_SMALL_MODEL
from bot.demo.shop import set_up_shop, with_sample_weather
from bot.demo.small_model import Unavailable, fetch_small_model
from bot.playground.controls import own_console
from bot.playground.launch import Playground, PortUnavailable, environment_for
from bot.playground.loopback import serve
from bot.playground.personas import MadeUpHolders, personas_for
from bot.playground.server import BotApiServer
from bot.playground.view import Notice, Persona
from tools.mistakes import ConfigError

_STAND_IN = Notice(
    "Scripted stand-in, not a model",
    "It knows phrases like those on the buttons, and its token counts are estimates. All else is the real bot. "
    "For a model, set OPENAI_API_KEY or OPENAI_BASE_URL.",
    warning=True,
)
_SMALL_MODEL = Notice(
    "Granite 4.0, a very small model",
    "It runs on this machine, often misunderstands, and answers in English. For a better one, set OPENAI_API_KEY or "
    "ANTHROPIC_API_KEY, or start the demo with --local, which downloads 2.5 GB.",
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
    if arguments.scripted and (arguments.model or arguments.local):
        raise CommandError("--scripted uses no model; leave out --model and --local.")
    variables = {} if arguments.scripted else model_variables(arguments.config)
    model = await choose_model(variables, arguments.model, local=arguments.local)
    people = PEOPLE if model or arguments.scripted else PEOPLE_FOR_THE_SMALL_MODEL
    async with _telegram("Acme Tea") as telegram, Playground(telegram, people, show) as playground:
        url = await playground.enter_async_context(serve(website.application(folder, playground.send_event)))
        path = set_up_shop(folder, url)
        environment = variables | environment_for(telegram)
        if model:
            config = load_config(path, environment=environment, overrides={"model": model, "console": own_console()})
            await playground.start_bot(config, [_model_notice(model["name"]), _SAMPLE_SHOP])
            await playground.open_page(arguments.port)
        elif arguments.scripted:
            await _start_stand_in(playground, path, environment, _STAND_IN)
            await playground.open_page(arguments.port)
        else:
            await playground.open_page(arguments.port)
            try:
                await _start_small_model(playground, path, environment)
            except Unavailable as reason:
                await _start_stand_in(playground, path, environment, _STAND_IN, Notice("No real model", str(reason)))
        await playground.until_cancelled()


async def _start_small_model(playground: Playground, path: Path, environment: dict[str, str]) -> None:
    def progress(stage: str, part: float | None) -> None:
        playground.show_loading(f"{stage} a small model (0.7 GB, only this once)", part)

    playground.show_loading("Looking for a model")
    model = await fetch_small_model(progress)
    playground.show_loading("Loading the model")
    try:
        await _start_offline(playground, path, environment, model, _SMALL_MODEL)
    except ConfigError as error:
        raise Unavailable(f"{error} Delete {model['name']} to download it again.") from None


async def _start_stand_in(playground: Playground, path: Path, environment: dict[str, str], *notices: Notice) -> None:
    url = await playground.enter_async_context(serve(stand_in.application()))
    model = {"name": stand_in.NAME, "api": "chat", "base_url": f"{url}/v1"}
    await _start_offline(playground, path, environment, model, *notices)


async def _start_offline(
    playground: Playground, path: Path, environment: dict[str, str], model: dict[str, Any], *notices: Notice
) -> None:
    """Starts the bot with sample weather, so that a model on this machine is all that it needs."""
    url = await playground.enter_async_context(serve(sample_weather.application()))
    config = with_sample_weather(path, environment, model, url)
    await playground.start_bot(config, [*notices, _SAMPLE_WEATHER, _SAMPLE_SHOP])


async def _try(arguments: Namespace, folder: Path) -> None:
    live = arguments.live_writes

    def describe(config: Config) -> tuple[Sequence[Persona], Sequence[Notice]]:
        return personas_for(config.roles), [_model_notice(config.settings.model.name), _LIVE if live else _SIMULATED]

    overrides: Overrides = {
        # So it takes none of the live bot's ports, nor its webhook.
        **dict.fromkeys(("webhook", "event_server", "monitoring")),
        "console": own_console(),
        "bot": {"database": str(folder / "nodbot.db")},
        "roles": MadeUpHolders(arguments.config.absolute()),
    }
    async with _telegram("Your bot") as telegram:
        config = load_config(arguments.config, environment=environment_for(telegram), overrides=overrides)
        personas, notices = describe(config)
        async with Playground(telegram, personas, show) as playground:
            await playground.start_bot(config, notices, simulate_writes=not live)
            await playground.open_page(arguments.port)
            await playground.until_cancelled(describe)


def _telegram(name: str) -> BotApiServer:
    return BotApiServer(name=name, enforce_rates=True, record_calls=False)


def _model_notice(name: str) -> Notice:
    return Notice(name, "The model that answers.")
