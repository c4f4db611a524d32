"""Finds a command, and offers each person only those of their roles."""

from bot.conversation.incoming import Written
from bot.conversation.outgoing import Address, Menu, Notice, Span
from bot.conversation.setup import Person
from bot.conversation.visit import Command, Services, Visit
from storage.database import Transaction


def commands_of(services: Services, person: Person) -> list[Command]:
    allowed = {"anyone": True, "users": services.setup.admits(person), "admins": person.is_admin}
    return [
        command for command in services.features.commands if allowed[command.open_to] and command.is_on(services.setup)
    ]


async def run_command(visit: Visit, message: Written) -> None:
    command = next((one for one in commands_of(visit.services, visit.person) if one.name == message.command), None)
    if command and (command.in_groups or visit.address.is_private):
        await command.run(visit, message)
    elif command:
        await visit.say("Please send that command to me in a private chat.")
    elif visit.setup.admits(visit.person):
        await visit.say("I do not know that command. /help lists them.")
    else:
        await tell_stranger(visit)


async def tell_stranger(visit: Visit) -> None:
    text = visit.words("This bot is private. To get access, give its operator your Telegram id:")
    await visit.send(Notice([Span(f"{text} "), Span(str(visit.person.id), "value")]))


async def update_menu(services: Services, tx: Transaction, person: Person) -> None:
    """Admins have a menu of their own; everyone else has the default one."""
    commands = commands_of(services, person) if person.is_admin else []
    menu = Menu([(command.name, person.words(command.description)) for command in commands])
    await services.outbox.send(tx, Address(person.id), menu)
