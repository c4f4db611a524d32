"""When an edited config cannot be loaded, any access that it removes still ends. Access that it adds is ignored."""

from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from bot.config.load import Config, read_sources
from bot.config.schema import Settings
from bot.config.variables import expanded
from tools.mistakes import ConfigError


def with_withdrawals(old: Config) -> Config | None:
    """The running config, less the roles, groups, strangers and writes that its file no longer allows."""
    try:
        tables = expanded(*read_sources(old.path, old.given_environment, old.overrides), [])
    except ConfigError:
        return None
    settings = old.settings
    kept: dict[str, Any] = {}
    # A missing table removes nothing: its heading may be what is broken.
    if isinstance(roles := tables.get("roles"), dict):
        kept["roles"] = {name: _still_listed(ids, roles[name]) for name, ids in settings.roles.items() if name in roles}
    if isinstance(bot := tables.get("bot"), dict):
        changes = {
            "groups": _still_listed(settings.bot.groups, bot.get("groups", [])),
            "public": settings.bot.public and bot.get("public", False) is not False,
            "writes": "off" if bot.get("writes") == "off" else settings.bot.writes,
        }
        kept["bot"] = settings.bot.model_copy(update=changes)
    if all(value == getattr(settings, name) for name, value in kept.items()):
        return None
    return replace(old, settings=Settings.model_validate(dict(settings) | kept))


def _still_listed(ids: list[int], written: object) -> list[int]:
    """A list that cannot be read removes nobody."""
    try:
        listed = TypeAdapter(list[int]).validate_python(written)
    except ValidationError:
        return ids
    return [one for one in ids if one in listed]
