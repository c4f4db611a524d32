"""The command menu that Telegram shows beside the text field."""

import logging

from telegram.error import TelegramError

from bot.config.schema import ADMIN
from bot.conversation.commands import update_menu
from bot.locales.words import languages, words_for
from bot.runtime.services import Services
from bot.telegram.client import Client

log = logging.getLogger(__name__)


async def publish_menus(services: Services, client: Client) -> None:
    async with services.database.transaction() as tx:
        for admin in await services.config.holders(tx, ADMIN):
            await update_menu(services, tx, admin)
    commands = [
        command
        for command in services.features.commands.values()
        if command.open_to != "admins" and command.is_on(services.config)
    ]
    try:
        for language in ["en", *sorted(languages() - {"en"})]:  # English is the default, so it goes first
            words = words_for(language)
            menu = [{"command": command.name, "description": words(command.description)} for command in commands]
            await client.call(
                "setMyCommands", {"commands": menu, "language_code": None if language == "en" else language}
            )
    except TelegramError as error:
        log.warning("the command menu could not be set: %s", error)
