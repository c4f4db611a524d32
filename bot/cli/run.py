"""`nodbot run`."""

import argparse
import gc

from bot.app import running, until_stopped
from bot.config.load import load_config


async def run(arguments: argparse.Namespace) -> int:
    async with running(load_config(arguments.config)):
        gc.freeze()  # what start-up made stays for good, and need not be scanned again
        await until_stopped()
    return 0
