"""`nodbot run`."""

import argparse
import gc

from bot.app import running, until_stopped
from bot.config.load import load_config


async def run(arguments: argparse.Namespace) -> int:
    async with running(load_config(arguments.config)):
        gc.freeze()  # objects from start-up are never freed, so the collector can skip them
        await until_stopped()
    return 0
