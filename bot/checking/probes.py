"""Tries everything that the config names, side by side and within time limits. Nothing is written anywhere."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from bot.checking.findings import Finding, error, ok, warning
from bot.checking.tool_support import try_tools
from bot.config.identity import mailer_of
from bot.config.load import Config
from bot.config.secrets import hide
from bot.models.connect import open_model
from bot.models.fallback import WithFallback
from bot.models.messages import UserMessage
from bot.models.protocol import Model, ModelError, Request
from bot.models.settings import ModelSettings
from bot.runtime.config import ActiveConfig
from storage.database import StorageError
from storage.migrate import migrations
from storage.moving import format_of
from tools.errors import ToolError
from tools.mistakes import ConfigError, Mistake, mistake

Probe = Callable[[], Awaitable[list[Finding] | None]]

_SECONDS = 25
MODEL_SECONDS = 90
_QUESTION = UserMessage("This is a test of the connection. Call no tool, and answer with the word OK.")


async def probe_all(config: ActiveConfig) -> list[Finding]:
    """The caller closes the toolbox."""
    attempts = [
        try_telegram(config.environment, config.settings.bot.groups),
        _attempt("bot.database", partial(_try_database, config), _SECONDS, own_keys=True),
        _try_sources_then_models(config),
    ]
    if config.settings.identity.smtp:
        attempts.append(_attempt("identity.smtp", mailer_of(config.settings, config.toolbox).probe, _SECONDS))
    for tool in config.toolbox.tools.values():
        if tool.key.startswith("tools."):  # the rest are tried by their source
            attempts.append(_attempt(tool.key, tool.action.probe, tool.settings.timeout_seconds + 1))
    return await _together(attempts)


async def _together(attempts: Sequence[Awaitable[list[Finding]]]) -> list[Finding]:
    return [finding for findings in await asyncio.gather(*attempts) for finding in findings]


async def _attempt(key: str, probe: Probe, seconds: float | None, *, own_keys: bool = False) -> list[Finding]:
    """The keys in the probe's mistakes are put under `key`, unless `own_keys` says that they are complete."""
    try:
        async with asyncio.timeout(seconds):
            return await probe() or [ok(key, "is ready.")]
    except ConfigError as invalid:
        under = "" if own_keys else key
        return [error(Mistake(f"{under}.{one.key}".strip("."), one.problem)) for one in invalid.mistakes]
    except TimeoutError:
        problem = f"gave no answer within {seconds or _SECONDS:g} seconds."
    except ToolError as failure:
        problem = f"failed: {failure.message} {failure.detail}"
    except (ModelError, StorageError) as failure:
        problem = f"failed: {failure}"
    except Exception as failure:  # one broken probe must not hide the other findings
        problem = f"failed: {type(failure).__name__}: {failure}"
    return [error(Mistake(key, problem))]


async def try_telegram(environment: Mapping[str, str], groups: Sequence[int] = ()) -> list[Finding]:
    from bot.checking.telegram import identify

    async def probe() -> list[Finding]:
        me = await identify(environment)
        found = [ok("TELEGRAM_BOT_TOKEN", f"belongs to @{me.get('username')}.")]
        if groups and not me.get("can_read_all_group_messages"):
            problem = "lists groups, but privacy mode is on, so the bot does not see mentions there"
            fix = "make it an admin of each group, or send /setprivacy to @BotFather and add it to each again"
            found.append(warning("bot.groups", f"{problem}; {fix}."))
        return found

    return await _attempt("TELEGRAM_BOT_TOKEN", probe, _SECONDS, own_keys=True)


async def _try_database(config: Config) -> list[Finding]:
    location = config.database
    if isinstance(location, Path):
        if not location.parent.is_dir():
            raise mistake("bot.database", f"is in the folder {location.parent}, which does not exist; create it.")
        if not all(os.access(path, os.W_OK) for path in (location.parent, location) if path.exists()):
            raise mistake("bot.database", f"is {location}, where this user may not write.")
    version = 0 if isinstance(location, Path) and not location.exists() else await format_of(location)
    if version == len(migrations()):
        return [ok("bot.database", "is ready.")]
    return [ok("bot.database", f"will be {'upgraded' if version else 'set up'} by `nodbot run`.")]


async def _try_sources_then_models(config: ActiveConfig) -> list[Finding]:
    """In this order, since the request to the model includes the tools that the servers list."""
    toolbox = config.toolbox
    await toolbox.start()
    # No time limit here: a server's probe has its own, start_seconds.
    found = await _together([_attempt(key, source.probe, None) for key, source in toolbox.sources.items()])
    found += map(error, toolbox.clashes(complete=all(source.tools for source in toolbox.sources.values())))
    tool_set = config.tools_for(config.role_names, private=True)
    request = Request(tool_set.instructions, tool_set.definitions, [_QUESTION])
    return found + await try_models(config.settings.model, config.environment, config.path.parent, request)


async def try_models(
    settings: ModelSettings, environment: Mapping[str, str], folder: Path, request: Request | None = None
) -> list[Finding]:
    """Tries each model separately, since a working fallback would cover up a failure of the first."""
    try:
        with_fallbacks = open_with_few_retries(settings, environment, folder)
    except ConfigError as invalid:
        return [error(one) for one in invalid.mistakes]

    replied: set[str] = set()

    async def probe(table: str, one: ModelSettings, model: Model) -> list[Finding]:
        if one.api == "local":
            await model.check_key()  # downloads and loads it
        try:
            reply = await model.reply(request or Request("You are an assistant.", (), [_QUESTION]))
        except ModelError as failure:
            if failure.input_tokens:  # dropped tools can be why the reply was unusable
                replied.add(table)
            raise
        replied.add(table)
        counted = f" of {reply.usage.input:,} tokens" if reply.usage.input else ""
        return [ok(table, f"{one.name} answered a request{counted}.")]

    async def try_one(table: str, one: ModelSettings, model: Model) -> list[Finding]:
        seconds = None if one.api == "local" else MODEL_SECONDS
        found = await _attempt(table, partial(probe, table, one, model), seconds, own_keys=True)
        if table in replied and request and request.tools:
            try:
                async with asyncio.timeout(seconds):
                    found.append(await try_tools(table, one, model))
            except (ModelError, TimeoutError) as failure:
                found.append(warning(table, f"could not be tested with a tool: {str(failure) or 'it took too long.'}"))
        return found

    attempts = [try_one(*each) for each in each_model("model", settings, with_fallbacks)]
    try:
        return await _together(attempts)
    finally:
        await with_fallbacks.close()


def open_with_few_retries(settings: ModelSettings, environment: Mapping[str, str], folder: Path) -> Model:
    return open_model(settings.model_copy(update={"retries": min(settings.retries, 1)}), environment, folder, hide)


def each_model(table: str, settings: ModelSettings, model: Model) -> Iterator[tuple[str, ModelSettings, Model]]:
    # A fallback is not opened alone: it would then be given the first model's key.
    if settings.fallback and isinstance(model, WithFallback):
        yield table, settings, model.first
        yield from each_model(f"{table}.fallback", settings.fallback, model.second)
    else:
        yield table, settings, model
