"""Loads a config that is not saved yet, and reviews its new tools as `nodbot check` would."""

import asyncio
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import mkstemp

from bot.adding.draft import Draft
from bot.adding.mending import mend
from bot.adding.questions import CannotAdd
from bot.checking.advice import advice
from bot.checking.findings import Level
from bot.checking.review import review
from bot.config.load import Config
from bot.runtime.config import ActiveConfig
from tools.contract import Tool
from tools.errors import ToolError
from tools.mistakes import ConfigError

Load = Callable[[Path, dict[str, str]], ActiveConfig]  # a file, and variables beyond those of .env
_MOST_ROUNDS = 30
_TRIED = ("table", "sql", "documents")  # an API is not called until the operator asks for it


def load_text(load: Load, folder: Path, text: str, variables: dict[str, str]) -> ActiveConfig:
    """From a file beside the config, since paths are relative to that."""
    descriptor, name = mkstemp(dir=folder, prefix=".nodbot-add-", suffix=".toml")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
        return load(Path(name), variables)
    finally:
        Path(name).unlink()


def _warnings(config: ActiveConfig) -> list[str]:
    return [one.text for one in (*review(config), *advice(config)) if one.level is not Level.OK]


async def settle(draft: Draft, before: ActiveConfig, load: Load) -> list[Tool]:
    """Mends the draft until nothing is left to mend, and returns its tools."""
    old, tries = set(_warnings(before)), Counter[str]()
    for _ in range(_MOST_ROUNDS):
        try:
            config = load_text(load, draft.folder, f"{draft.old_text}\n{draft.text}", draft.variables)
        except ConfigError as error:
            raise CannotAdd(f"Its tools do not fit into this config:\n{error}") from None
        try:
            await _start_servers(config, before)
            tools = {name: tool for name, tool in config.toolbox.tools.items() if name not in before.toolbox.tools}
            warnings = [one for one in _warnings(config) if one not in old]
            mended = [mend(draft, one, tools, tries=tries[one]) for one in warnings]
            tries.update(warnings)
            if not any(mended):
                await asyncio.gather(*(_try(draft, tool) for tool in tools.values()))
                draft.notes += [f"`nodbot check` will warn: {one}" for one in warnings]
                return list(tools.values())
        finally:
            await config.toolbox.close()
    raise CannotAdd("Its tools cannot be made to pass `nodbot check`. Choose fewer with --only.")


async def _start_servers(config: Config, before: Config) -> None:
    toolbox = config.toolbox
    for key, source in toolbox.sources.items():
        if key.startswith("mcp_servers.") and key not in before.toolbox.sources:
            try:
                await source.start()
                await source.probe()
            except (ToolError, ConfigError) as error:
                raise CannotAdd(f"{key}: {error} {getattr(error, 'detail', '')}") from None
    if clashes := list(toolbox.clashes(complete=False)):
        raise CannotAdd(f"{clashes[0]} Choose another name with --name.")


async def _try(draft: Draft, tool: Tool) -> None:
    if tool.settings.kind in _TRIED and not draft.missing:
        try:
            await tool.action.probe()
        except ToolError as error:
            raise CannotAdd(f"{tool.name} would not work. {error.message} {error.detail}".strip()) from None
