"""Finds a command, and offers each person only those of their roles."""

from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import Address, Menu, Notice, Span
from bot.runtime.config import Person
from bot.runtime.feature import Command
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage.database import Transaction


def commands_of(services: Services, person: Person) -> list[Command]:
    allowed = {"anyone": True, "users": services.config.admits(person), "admins": person.is_admin}
    return [
        command
        for command in services.features.commands.values()
        if allowed[command.open_to] and command.is_on(services.config)
    ]


async def run_command(chat: LockedConversation, message: IncomingMessage) -> None:
    command = next((one for one in commands_of(chat.services, chat.person) if one.name == message.command), None)
    if command and (command.in_groups or chat.address.is_private):
        await command.run(chat, message)
    elif command:
        await chat.say("Please send that command to me in a private chat.")
    elif chat.config.admits(chat.person):
        await chat.say("I do not know that command. /help lists them.")
    else:
        await tell_stranger(chat)


async def tell_stranger(chat: LockedConversation) -> None:
    text = chat.words("This bot is private. To get access, give its operator your Telegram id:")
    await chat.send(Notice([Span(f"{text} "), Span(str(chat.person.id), "value")]))


async def update_menu(services: Services, tx: Transaction, person: Person) -> None:
    """Admins have a menu of their own; everyone else has the default one."""
    commands = commands_of(services, person) if person.is_admin else []
    menu = Menu([(command.name, person.words(command.description)) for command in commands])
    await services.outbox.send(tx, Address(person.id), menu)
