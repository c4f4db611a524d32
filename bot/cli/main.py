"""Parses the command line. Each command's module is imported only when it is asked for."""

import argparse
import asyncio
import os
import sys
from collections.abc import Callable, Coroutine
from importlib import import_module
from pathlib import Path
from typing import Any

from bot.logs import LEVELS, start_logging


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="nodbot", description="A Telegram assistant for a business.")
    _add_common(parser, Path("nodbot.toml"), os.environ.get("NODBOT_LOG_LEVEL", "info").lower())
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        _add_common(sub, argparse.SUPPRESS, argparse.SUPPRESS)  # accepted on either side of the command's name
        sub.set_defaults(function=function)
        return sub

    command("run", "run:run", "run the bot")

    demo = command("demo", "playground:demo", "chat with a sample shop in the browser")
    demo.add_argument("--model", help="the model's name, when a key or a base URL is set")
    demo.add_argument("--local", action="store_true", help="download a model and run it on this machine")
    trial = command("try", "playground:try_config", "chat with your own config in the browser, touching nothing live")
    trial.add_argument("--live-writes", action="store_true", help="really run confirmed writes")
    for sub in (demo, trial):
        sub.add_argument("--port", type=int, default=0, help="default: a free one")
    return parser


def _add_common(parser: argparse.ArgumentParser, config: object, level: str) -> None:
    parser.add_argument("--config", type=Path, default=config, metavar="FILE", help="default: ./nodbot.toml")
    parser.add_argument("--log-level", choices=LEVELS, default=level, help="default: info")


def _event_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def main() -> int:
    arguments = _parser().parse_args()
    start_logging(arguments.log_level if arguments.log_level in LEVELS else "info")
    from storage.database import StorageError
    from tools.mistakes import ConfigError

    module, _, name = arguments.function.partition(":")
    try:
        command: Callable[[argparse.Namespace], Coroutine[Any, Any, int]]
        command = getattr(import_module(f"bot.cli.{module}"), name)
        with asyncio.Runner(loop_factory=_event_loop) as runner:
            return int(runner.run(command(arguments)))
    except ConfigError as error:
        print(*(f"{arguments.config}: {one}" for one in error.mistakes), sep="\n", file=sys.stderr)
    except StorageError as error:
        print(f"The database cannot be used just now: {error}.", file=sys.stderr)
    except BrokenPipeError:  # a reader such as `head` has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 1
