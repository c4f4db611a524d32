"""The kinds of message that a config has, and which of them a reader may mute."""

from bot.config.messages import MessageSettings
from bot.locales.words import Words
from bot.runtime.config import ActiveConfig
from tools.settings import EVERYONE


def configured(config: ActiveConfig) -> dict[str, MessageSettings]:
    settings = config.settings
    tables = {"events": getattr(settings, "events", {}), "notices": settings.notices}
    return {f"{table}.{name}": one for table, named in tables.items() for name, one in named.items()}


def title(kind: str, settings: MessageSettings | None, words: Words) -> str:
    if settings and settings.title:
        return words.known(settings.title)
    return kind.partition(".")[2].replace("_", " ").capitalize()


def asks_for_a_decision(config: ActiveConfig, settings: MessageSettings) -> bool:
    """It offers a call to staff: to a role, or of a tool that takes one."""
    tools = [config.tool(offer.tool) for offer in settings.offers if offer.tool]
    return any(settings.to.role or not tool or EVERYONE not in (tool.settings.roles or ()) for tool in tools)


def can_mute(config: ActiveConfig, settings: MessageSettings) -> bool:
    return not asks_for_a_decision(config, settings) if settings.can_mute is None else settings.can_mute
