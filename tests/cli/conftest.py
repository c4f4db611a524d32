import os
from typing import NamedTuple

import pytest

from bot.cli import terminal
from bot.cli.main import execute
from bot.cli.options import parser


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _no_keys_of_this_machine(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("TELEGRAM_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)


@pytest.fixture
def nodbot(capsys, monkeypatch):
    """Runs a command in this process, on a config's path or on a world, whose environment becomes its .env."""
    monkeypatch.setattr(terminal, "is_interactive", lambda: False)

    async def run(where, *words):
        if hasattr(where, "environment"):
            text = "".join(f"{name}={value}\n" for name, value in where.environment.items())
            (where.folder / ".env").write_text(text)
        capsys.readouterr()
        code = await execute(parser().parse_args([*map(str, words), "--config", str(getattr(where, "config", where))]))
        return Ran(code, *capsys.readouterr())

    return run


@pytest.fixture
def types(nodbot, monkeypatch):
    """Puts a person at the terminal. An answer may be a function, which does something first."""

    def will_type(*answers):
        left, asked = list(answers), []

        def ask(question, *, hidden=False):
            asked.append((question, hidden))
            answer = left.pop(0)
            return answer() if callable(answer) else answer

        monkeypatch.setattr(terminal, "is_interactive", lambda: True)
        monkeypatch.setattr(terminal, "ask", ask)
        return asked

    return will_type
