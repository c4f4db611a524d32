"""`nodbot send`."""

import os
import sys
from argparse import Namespace

from bot.bootstrap import database_of
from bot.cli.loading import config_without_key
from bot.cli.operator import services_without_bot
from bot.cli.terminal import CommandError, show
from bot.features.events import intake
from bot.features.events.intake import Fate, Unreadable
from tools.mistakes import suggestion

_SAID = {
    Fate.ACCEPTED: "Stored. The running bot sends it.",
    Fate.WAITING: "Stored. The running bot sends it once quiet hours are over and it knows whose account that is.",
    Fate.DUPLICATE: "Not sent again: an event with the same once_per has been told.",
    Fate.IGNORED: "Not sent: its `when` does not hold.",
    Fate.MUTED: "Not sent: they have muted this kind of message.",
}


async def send(arguments: Namespace) -> int:
    config, name = config_without_key(arguments.config), arguments.event
    if not (settings := config.settings.events.get(name)):
        raise CommandError(f'The config has no event "{name}"; {suggestion(name, config.settings.events)}')
    try:
        event = settings.sample if arguments.sample else intake.parse(_body(arguments.body))
    except Unreadable as error:
        raise CommandError(str(error)) from None
    if event is None:
        raise CommandError(f"events.{name} has no sample; add one, or give the event as JSON.")
    async with database_of(config) as database:
        services = services_without_bot(config, database)
        fate = await intake.accept(services, name, event)
    if fate is Fate.INCOMPLETE:
        raise CommandError(f"Not sent: it has no value for {intake.lacking(services, name, event)}.")
    if fate is Fate.UNREACHABLE:
        raise CommandError("Not sent: the bot knows nobody that it is for, or may not write to them.")
    show(_SAID[fate])
    return 0


def _body(given: str) -> bytes:
    return sys.stdin.buffer.read(intake.MAX_BYTES + 1) if given == "-" else os.fsencode(given)
