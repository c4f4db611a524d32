"""`nodbot link`."""

import re
from argparse import Namespace
from collections.abc import Mapping

from bot.cli.loading import config_without_key
from bot.cli.terminal import CommandError, show
from bot.features.account_links import LONGEST_ACCOUNT, make_payload
from storage.clock import system_clock
from tools.mistakes import mistake

_LONGEST_MINUTES = 30 * 24 * 60


async def link(arguments: Namespace) -> int:
    config = config_without_key(arguments.config)
    if not (secret := config.settings.identity.link_secret):
        raise mistake("identity.link_secret", "is not set; give it 32 or more random characters, from .env.")
    account = arguments.account.strip()
    if not (account.isprintable() and 0 < len(account.encode()) <= LONGEST_ACCOUNT):
        raise CommandError(f"ACCOUNT must be text of 1 to {LONGEST_ACCOUNT} bytes; Telegram's links hold no more.")
    if arguments.minutes > _LONGEST_MINUTES:
        raise CommandError(f"--minutes can be {_LONGEST_MINUTES} at most, which is 30 days.")
    username = (arguments.bot or await _username(config.environment)).removeprefix("@")
    if not re.fullmatch(r"\w{1,32}", username, re.ASCII):
        raise CommandError("--bot takes the bot's username, such as acme_tea_bot.")
    show(f"https://t.me/{username}?start={make_payload(secret, account, int(system_clock()) + arguments.minutes * 60)}")
    return 0


async def _username(environment: Mapping[str, str]) -> str:
    from bot.checking.telegram import identify

    return str((await identify(environment))["username"])
