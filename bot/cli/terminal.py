"""Printing and asking. Text from users, models and tools never reaches a terminal as control characters."""

import getpass
import re
import signal
import sys
from collections.abc import Sequence

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
_IN_TEXT = re.compile(f"[{_CONTROLS}]")
_IN_LINE = re.compile(f"[\t\n{_CONTROLS}]")


class CommandError(Exception):
    """Ends a command with exit code 1. Its text names the cause and the fix."""


def _spelled(match: re.Match[str]) -> str:
    """As JSON spells them, so that JSON stays valid and loses nothing."""
    return {"\n": "\\n", "\t": "\\t"}.get(match[0]) or f"\\u{ord(match[0]):04x}"


def one_line(text: str) -> str:
    return text if text.isprintable() else _IN_LINE.sub(_spelled, text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def show(text: str = "") -> None:
    """What the command was asked for."""
    print(_IN_TEXT.sub(_spelled, text), flush=True)


def tell(text: str) -> None:
    """Anything else, kept out of a pipe."""
    print(_IN_TEXT.sub(_spelled, text), file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table(rows: Sequence[Sequence[str]], *, numbers: int = 0) -> str:
    """The first `numbers` columns are aligned right. The last is not padded, so it may be in any script."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]

    def line(row: list[str]) -> str:
        return "  ".join((str.rjust if i < numbers else str.ljust)(cell, widths[i]) for i, cell in enumerate(row))

    return "\n".join(line(row).rstrip() for row in cells)


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def ask(question: str, *, hidden: bool = False) -> str:
    """Raises EOFError at Ctrl+D."""
    # The event loop's own handler would hold Ctrl+C back until Enter.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if hidden:
            return getpass.getpass(f"{question} ").strip()
        print(one_line(question), end=" ", file=sys.stderr, flush=True)
        return input().strip()
    finally:
        signal.signal(signal.SIGINT, before)


def agrees(question: str) -> bool:
    try:
        return ask(f"{question} [y/N]").lower() in ("y", "yes")
    except EOFError:
        return False
