"""Every command prints and asks through here. Secrets are hidden, and control characters are spelled out."""

import csv
import getpass
import re
import signal
import sys
from collections.abc import Iterable, Sequence
from textwrap import indent
from typing import Any

from bot.config.secrets import hide
from tools.controls import harmless_line, harmless_text
from tools.values import to_json

# A spreadsheet that splits at semicolons starts a cell after each, whatever the quotes say.
_FORMULA = re.compile(r';(?=[\s"]{0,256}[-=+@－＝＋＠]|\s{256})')


class CommandError(Exception):
    """Ends a command with exit code 1. Its text names the cause and the fix."""


def one_line(text: str) -> str:
    return harmless_line(hide(text))


def shortened(text: str, most: int) -> str:
    text = hide(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def indented(text: str, spaces: int) -> str:
    return indent(hide(text), " " * spaces)


def show(text: str = "") -> None:
    """Prints the command's output on stdout."""
    print(harmless_text(hide(text)), flush=True)


def tell(text: str) -> None:
    """Prints errors and remarks on stderr."""
    print(harmless_text(hide(text)), file=sys.stderr, flush=True)


def show_json(value: Any) -> None:
    """On one line."""
    print(harmless_line(to_json(_hidden(value))))


def _hidden(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _hidden(one) for name, one in value.items()}
    if isinstance(value, list):
        return [_hidden(one) for one in value]
    return hide(value) if isinstance(value, str) else value


def show_csv(rows: Iterable[Iterable[object]]) -> None:
    columns = map(_csv_column, zip(*rows, strict=True))
    csv.writer(sys.stdout, lineterminator="\n").writerows(zip(*columns, strict=True))


def _csv_column(cells: Sequence[object]) -> Sequence[object]:
    """Most need no change, which one look at all their texts can tell."""
    texts = ";".join([cell for cell in cells if isinstance(cell, str)])
    return cells if _csv_text(texts) == texts else [_csv_text(one) if isinstance(one, str) else one for one in cells]


def _csv_text(text: str) -> str:
    return _FORMULA.sub(";'", f";{one_line(text)}")[1:]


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
