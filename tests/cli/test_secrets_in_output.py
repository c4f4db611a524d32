"""No command prints a secret, whole or in part."""

import ast
import json
from pathlib import Path

import bot
from bot.cli import main
from bot.cli.options import parser
from bot.config import secrets
from storage import audit, requests
from tests.cli.test_records import store

CASES = Path(bot.__file__).parent / "demo/cases.toml"
SECRET = 'Zq9x"in-a\\tool-table-only'
NEEDED = {"call": ["refund"], "link": ["42"], "backup": ["copy.db"], "move-database": ["x"], "eval": [str(CASES)]}
NEEDED |= {"notice": ["x"], "send": ["x"], "add": [str(CASES.parent), "--yes"]}
IN_A_TOOL = f"tools.get_order.headers.X-Api-Key = {json.dumps(SECRET)}\n"


def every_command():
    return next(action.choices for action in parser()._actions if isinstance(action.choices, dict))


def test_only_the_terminal_module_prints():
    root, printers = Path(bot.__file__).parent, set()
    for file in root.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
                name, given = ast.unparse(node.func), [ast.unparse(one) for one in node.args]
                to_a_stream = {"sys.stdout", "sys.stderr"} & {name.partition(".write")[0], *given}
                if name == "print" or (to_a_stream and name != "isinstance"):
                    printers.add(file.relative_to(root).as_posix())
    # The last two answer their parent, down a pipe.
    assert printers == {"cli/terminal.py", "models/local_server.py", "demo/small_model.py"}


async def test_no_command_prints_a_secret_that_a_broken_config_quotes(nodbot, sqlite_world, monkeypatch):
    sqlite_world.configure(f"{IN_A_TOOL}bot.timezone = {json.dumps(SECRET)}")
    hidden_by = set()
    for command in every_command().keys() - {"demo"}:  # which reads no config
        monkeypatch.setattr(secrets, "_known", secrets.Secrets({}, {}))
        words = NEEDED.get(command, [])
        ran = await nodbot(sqlite_world, command, *words)
        assert ran.code == 1 and "Zq9x" not in ran.out + ran.err, command
        if "[secret]" in ran.out + ran.err:
            hidden_by.add(command)
    assert hidden_by == every_command().keys() - {"demo", "init"}


async def test_a_secret_in_the_records_is_hidden_before_it_is_shortened_or_escaped(nodbot, sqlite_world):
    world, text = sqlite_world, "." * 70 + SECRET
    await world.start()
    await world.ask(world.customer, text)
    await world.stop()
    await store(world, audit, [audit.Entry(1, SECRET, "read", "ok", json.dumps([text]), text, text)])
    await store(world, requests, [requests.ModelRequest(1, 1, SECRET, "reply", 5, 1, 1, 1, at=world.now() - 1)])
    world.configure(IN_A_TOOL)
    for words in ("audit", "audit --json", "audit --csv", "trace", "usage", "usage --json"):
        ran = await nodbot(world, *words.split())
        assert "[secret]" in ran.out and "Zq9x" not in ran.out, words


def test_a_crash_prints_no_secret(tmp_path, monkeypatch, capsys):
    async def crash(_arguments):
        raise RuntimeError(SECRET)

    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    monkeypatch.setattr(main, "execute", crash)
    monkeypatch.setattr(main, "start_logging", lambda *_: None)
    monkeypatch.setattr(main.gc, "set_threshold", lambda *_: None)
    monkeypatch.setattr("sys.argv", ["nodbot", "run", "--config", str(tmp_path / "nodbot.toml")])
    assert main.main() == 1
    assert "RuntimeError: [secret]" in capsys.readouterr().err
