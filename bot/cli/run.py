"""`nodbot run`."""

import argparse

from bot.app import running, until_stopped
from bot.config.load import load_config


async def run(arguments: argparse.Namespace) -> int:
    async with running(load_config(arguments.config)):
        await until_stopped()
    return 0
