"""The kinds of message that a config has."""

from collections.abc import Mapping

from bot.config.messages import MessageSettings
from bot.config.notices import message_of
from bot.locales.words import Words
from bot.runtime.config import ActiveConfig
from tools.kinds.message import Message


def configured(config: ActiveConfig) -> dict[str, MessageSettings]:
    settings = config.settings
    actions = {name: tool.action for name, tool in config.toolbox.tools.items()}
    tools = {name: message_of(action.settings) for name, action in actions.items() if isinstance(action, Message)}
    tables: dict[str, Mapping[str, MessageSettings]] = {
        "events": settings.events,
        "notices": settings.notices,
        "tools": tools,
    }
    return {f"{table}.{name}": one for table, named in tables.items() for name, one in named.items()}


def title(kind: str, settings: MessageSettings | None, words: Words) -> str:
    if settings and settings.title:
        return words.known(settings.title)
    return kind.partition(".")[2].replace("_", " ").capitalize()
