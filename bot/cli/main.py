"""Runs a command. Its module is imported only when it is asked for."""

import asyncio
import gc
import io
import os
import sys
import traceback
from argparse import Namespace
from importlib import import_module

from bot.cli.options import parser
from bot.cli.terminal import CommandError, tell
from bot.config.secrets import hide
from bot.logs import LEVELS, start_logging
from nodbot_installation import hold_environment


async def execute(arguments: Namespace) -> int:
    from storage.database import StorageError
    from tools.mistakes import ConfigError

    module, _, name = arguments.function.partition(":")
    try:
        return int(await getattr(import_module(f"bot.cli.{module}"), name)(arguments))
    except ConfigError as error:
        tell("\n".join(f"{arguments.config}: {one}" for one in error.mistakes))
    except StorageError as error:
        tell(f"The database cannot be used just now: {error}.")
    except CommandError as error:
        tell(str(error))
    return 1


def _event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def main() -> int:
    # At its default of 700, the collector keeps scanning modules as they load, and turns that are under way.
    gc.set_threshold(50_000, 20)
    hold_environment()
    arguments = parser().parse_args()
    from bot.config.load import read_variables  # late, so that --help is quick

    variables = read_variables(arguments.config, strict=False)
    level = arguments.log_level or variables.get("NODBOT_LOG_LEVEL", "").lower()
    start_logging(level if level in LEVELS else "info", hide, variables.get("NODBOT_LOG_FORMAT", "").lower())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with asyncio.Runner(loop_factory=_event_loop) as runner:
            code = runner.run(execute(arguments))
        sys.stdout.flush()
        return code
    except BrokenPipeError:  # a reader such as `head` has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception:  # Python would print it with the secrets in it
        tell(traceback.format_exc())
        return 1
