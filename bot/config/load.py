"""Reads nodbot.toml and the .env beside it."""

import hashlib
import io
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from dotenv.parser import parse_stream

from bot.config.context import context_mistakes
from bot.config.events import event_mistakes
from bot.config.greeting import starter_mistakes
from bot.config.handoff import handoff_mistakes
from bot.config.identity import identity_mistakes
from bot.config.notices import notice_mistakes
from bot.config.schedules import schedule_mistakes
from bot.config.schema import ADMIN, Settings
from bot.config.secrets import Secrets, remember_secrets
from bot.config.variables import expanded
from storage.clock import Clock, system_clock
from tools.contract import ToolContext
from tools.mistakes import ConfigError, Mistake, collecting, mistake, parse_table
from tools.network import CERTIFICATE_VARIABLES, Network
from tools.registry import SOURCES, Toolbox

Overrides = Mapping[str, Mapping[str, Any] | None]  # laid over the file's tables; None removes one
_TOOL_TABLES = ("tools", *SOURCES)


@dataclass(frozen=True)
class Config:
    path: Path
    settings: Settings
    toolbox: Toolbox  # built and checked, not yet started
    environment: Mapping[str, str]
    secrets: Secrets
    given_environment: Mapping[str, str]  # these two are kept for a reload
    overrides: Overrides
    sources: str  # a digest of the files as they were read
    clock: Clock = field(default=system_clock, kw_only=True)

    def sources_now(self) -> str:
        return _digest(self.path)

    @property
    def roles(self) -> dict[str, list[int]]:
        return self.settings.roles

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.bot.timezone)

    @property
    def database(self) -> Path | str:
        """A SQLite file or a PostgreSQL URL."""
        location = self.settings.bot.database
        scheme, is_url, rest = location.partition("://")
        if not is_url or scheme == "sqlite":
            return self.toolbox.context.path(rest.removeprefix("/") if is_url else location)
        if scheme.partition("+")[0] not in ("postgresql", "postgres"):
            raise mistake("bot.database", f"is a {scheme} URL; use a SQLite path or a postgresql:// URL.")
        return f"postgresql://{rest}"


def load_config(path: Path, *, environment: Mapping[str, str] = {}, overrides: Overrides | None = None) -> Config:
    """Raises ConfigError with every mistake that can be found without a network."""
    path = Path(path).absolute()
    sources, overrides = _digest(path), overrides or {}
    tables, variables = read_sources(path, environment, overrides)
    if (network := Network.of(variables)).ca_file:
        network.certificates()  # a mistake in it is told now, and not at the first request
    found: list[Mistake] = []
    tables = expanded(tables, variables, found)
    unset = {one.key for one in found}
    settings = toolbox = None
    with collecting(found):
        settings = parse_table(Settings, tables)
    with collecting(found):
        toolbox = _build_tools(tables, path.parent, variables)
    if settings and toolbox:
        found += [
            *identity_mistakes(settings, toolbox),
            *schedule_mistakes(settings, toolbox),
            *notice_mistakes(settings, toolbox),
            *handoff_mistakes(settings),
            *event_mistakes(settings, toolbox),
            *context_mistakes(settings, toolbox),
            *starter_mistakes(settings.bot.starters, toolbox, complete=not settings.mcp_servers),
        ]
    if found or not settings or not toolbox:
        # A key whose variable is unset gets no second mistake, and nor do the tools that use its connection.
        others = (one for one in found[len(unset) :] if unset.isdisjoint(str(one).split()))
        raise ConfigError(*found[: len(unset)], *others)
    return Config(path, settings, toolbox, variables, Secrets(variables, tables), environment, overrides, sources)


def read_sources(
    path: Path, environment: Mapping[str, str], overrides: Overrides
) -> tuple[dict[str, Any], dict[str, str]]:
    """The tables, unchecked, and the variables that they may name."""
    variables = read_variables(path) | dict(environment)
    tables = _read_tables(path)
    remember_secrets(environment, expanded(tables, variables, []))  # first, since an override may remove a table
    for name, values in overrides.items():
        if values is None:
            tables.pop(name, None)
        elif isinstance(tables.setdefault(name, {}), dict):
            tables[name] = {**tables[name], **values}
    remember_secrets(overrides)
    return tables, variables


def read_variables(config_path: Path, *, strict: bool = True) -> dict[str, str]:
    """The .env beside the config, and over it the environment. Unless `strict`, what cannot be read is skipped."""
    path, bindings = config_path.parent / ".env", []
    with nullcontext() if strict else suppress(ConfigError, OSError):
        bindings = list(parse_stream(io.StringIO(_read_text(path)))) if path.is_file() else []
    saved = {binding.key: binding.value for binding in bindings if binding.key and binding.value}
    remember_secrets(saved, os.environ)
    for binding in bindings:
        if strict and (binding.error or (binding.key and binding.value is None)):
            raise mistake("", f"{path.name}, line {binding.original.line}, cannot be read; write it as NAME=value.")
    for name in saved.keys() & {
        *CERTIFICATE_VARIABLES,
        "TELEGRAM_API_DIR",
    }:  # relative to the config, as every other path is
        saved[name] = str(path.parent.absolute() / Path(saved[name]).expanduser())
    return saved | {name: value for name, value in os.environ.items() if value}


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for file in (path, path.with_name(".env")):
        with suppress(OSError):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise mistake("", f"{path.name} is not UTF-8 text; save it again with the encoding UTF-8.") from None
    except FileNotFoundError:
        raise mistake("", "there is no such file; `nodbot init` writes one, and --config names another.") from None
    except OSError as error:
        raise mistake("", f"{path.name} cannot be read: {error.strerror}.") from None


def _read_tables(path: Path) -> dict[str, Any]:
    text = _read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"line (\d+)", str(error))
        source = text.split("\n")[int(line[1]) - 1] if line else ""
        hint = 'Text needs "quotes", and a key may stand only once in its table.'
        if str(error).startswith("Cannot declare"):
            hint = "That table is already in the file; move the lines under this heading to it."
        elif re.search("[“”‘’]", source):
            hint = 'Replace the curly quotes with straight ones (").'
        elif "\\" in source:
            hint = "Write a path with / or in 'single quotes'."
        elif re.search("[\u00a0\u3000\u200b\ufeff]", source):
            hint = "The line holds an unusual space; type it again."
        raise mistake("", f"this is not valid TOML: {error}. {hint}") from None


def _table(tables: Mapping[str, Any], name: str) -> dict[str, Any]:
    return found if isinstance(found := tables.get(name), dict) else {}


def _build_tools(tables: Mapping[str, Any], folder: Path, variables: Mapping[str, str]) -> Toolbox:
    """From the raw tables, so that the tools' mistakes are found even when another table has one."""
    table = partial(_table, tables)
    context = ToolContext(
        folder,
        connections={name: one for name, one in table("connections").items() if isinstance(one, dict)},
        timezone=str(table("bot").get("timezone", "UTC")),
        roles=frozenset({ADMIN, *table("roles")}),
        environment=variables,
    )
    return Toolbox({name: table(name) for name in _TOOL_TABLES}, context)
