"""`nodbot run`."""

import argparse
import gc

from bot.config.load import load_config


async def run(arguments: argparse.Namespace) -> int:
    # Objects from start-up are never freed, so the collector need not scan them, as they load or later.
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    from bot.app import running, until_stopped

    async with running(load_config(arguments.config)):
        gc.freeze()
        gc.set_threshold(*usual)
        await until_stopped()
    return 0
