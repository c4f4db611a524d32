import json
import logging
import sys

import pytest

from bot import logs
from bot.cli import main

SECRET = "Zq9x-the-shops-token"
HOSTILE = "Ann\x1b[2J\x9b2J\r\u202e\u2028\n09:00:00 error   forged 李"


@pytest.fixture
def logged(tmp_path, monkeypatch, capsys):
    """What the command writes for one warning in turn 7."""
    monkeypatch.setattr(logging, "basicConfig", lambda handlers, **_: monkeypatch.setattr(log, "handlers", handlers))
    monkeypatch.setattr(logging.Logger, "setLevel", lambda *_: None)
    monkeypatch.setattr(logging, "captureWarnings", lambda _: None)
    monkeypatch.setattr("sys.argv", ["nodbot", "run", "--config", str(tmp_path / "nodbot.toml")])
    log = logging.Logger("bot.test")

    def run(message, *, terminal, variable=""):
        async def execute(_arguments):
            logs.current_turn.set(7)
            log.warning("%s", message)
            return 0

        (tmp_path / ".env").write_text(f"NODBOT_LOG_FORMAT={variable}\nSHOP_TOKEN={SECRET}\n")
        monkeypatch.setattr(main, "execute", execute)
        monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
        assert main.main() == 0
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize(("terminal", "variable"), [(True, ""), (False, "text")])
def test_a_terminal_gets_readable_lines(logged, terminal, variable):
    assert logged(f"sent {SECRET}", terminal=terminal, variable=variable)[8:] == " warning turn 7: sent [secret]\n"


@pytest.mark.parametrize(("terminal", "variable"), [(False, ""), (True, "JSON")])
def test_a_file_gets_json(logged, terminal, variable):
    entry = json.loads(logged(f"sent {SECRET}", terminal=terminal, variable=variable))
    assert (entry["message"], entry["turn"]) == ("sent [secret]", 7)


def test_a_name_can_neither_steer_the_terminal_nor_forge_a_line(logged):
    first, second = logged(HOSTILE, terminal=True).splitlines()
    assert first.isprintable()
    assert second == "    09:00:00 error   forged 李"


def test_json_spells_out_control_characters_and_loses_none(logged):
    (line,) = logged(HOSTILE, terminal=False).splitlines()
    assert line.isprintable()
    assert json.loads(line)["message"] == HOSTILE
