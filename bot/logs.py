"""One JSON object a line, or plain lines on a terminal. No secret, and none of what people write."""

import json
import logging
import sys
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from datetime import UTC, datetime

from tools.controls import harmless_line, harmless_text

current_turn: ContextVar[int | None] = ContextVar("current_turn", default=None)
LEVELS = ("debug", "info", "warning", "error")


class _Formatter(logging.Formatter):
    def __init__(self, hide: Callable[[str], str], *, plain: bool) -> None:
        super().__init__()
        self._hide, self._plain = hide, plain

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC)
        message, trace = self._hide(record.getMessage()), ""
        # An exception's text can quote what a user wrote, so it is left out, at every level.
        if record.name == "asyncio":  # the lines after the first show the task, with its exception's text
            message = message.partition("\n")[0]
        if record.exc_info and (error := record.exc_info[1]):
            frames = "".join(traceback.format_tb(error.__traceback__))
            trace = self._hide(f"Traceback (most recent call last):\n{frames}{type(error).__name__}")
        if self._plain:
            turn = f"turn {number}: " if (number := current_turn.get()) else ""
            text = f"{at.astimezone():%H:%M:%S} {record.levelname.lower():7} {turn}{message}\n{trace}".rstrip()
            return harmless_text(text).replace("\n", "\n    ")  # indented, no later line can pass for an entry
        line = {"time": at.isoformat(timespec="milliseconds"), "level": record.levelname.lower(), "logger": record.name}
        extra = {"turn": current_turn.get(), "exception": trace}
        entry = line | {"message": message} | {k: v for k, v in extra.items() if v}
        return harmless_line(json.dumps(entry, ensure_ascii=False))


def start_logging(level: str, hide: Callable[[str], str], form: str = "") -> None:
    """`form` is "text" or "json". Otherwise it is text at a terminal, and JSON elsewhere."""
    handler = logging.StreamHandler()
    plain = form == "text" or (form != "json" and sys.stderr.isatty())
    handler.setFormatter(_Formatter(hide, plain=plain))
    # Below warnings, libraries log whole requests: keys, and what people wrote.
    logging.basicConfig(level=max(logging.WARNING, logging.getLevelName(level.upper())), handlers=[handler], force=True)
    for package in ("bot", "tools", "storage"):
        logging.getLogger(package).setLevel(level.upper())
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    logging.getLogger("telegram.request").setLevel(logging.CRITICAL)  # it would print a server's whole error page
    logging.captureWarnings(True)
