import asyncio
import gc
import os
import subprocess
import sys
import tomllib
import venv
from decimal import Decimal

import psutil
import pytest

from bot.config.load import load_config
from tests.support.pdfs import pdf
from tests.support.toolbox import build, opened, run
from tools.errors import Broke, Refused
from tools.kinds import python
from tools.kinds.python import interpreter
from tools.mistakes import ConfigError
from tools.programs import own_program

QUOTE = '''
from __future__ import annotations
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

@dataclass
class Quote:
    total: Decimal
    day: date
    customer: str

def quote(price: Decimal, day: date, customer: str, json: Literal["a", "b"] = "a", count: int = 3):
    """Price an order.

    Args:
        price: Of one item.
    """
    return Quote(price * count, day, customer)
'''


def config(folder, source, *names, extra=""):
    (folder / "tools.py").write_text(source)
    table = '[tools.{0}]\nkind = "python"\nfunction = "tools.py:{0}"\n{1}\n'
    return "".join(table.format(name, extra or 'description = "A tool."') for name in names)


# The test and the operator's file signal to each other with files.
SIGNALS = """import asyncio, os, pathlib, re, subprocess, sys, time
HERE = pathlib.Path(__file__).parent
def signal(name): (HERE / name).touch()
def hold(name: str):
    signal(name)
    while not (HERE / "release").exists(): time.sleep(0.01)
    return "released"
def pid(): return os.getpid()
def spin(): signal("spin"); re.match("(a+)+$", "a" * 99 + "b")  # never lets another thread run
"""
BRIEF = 'description = "A tool."\ntimeout_seconds = 0.3'


async def until(holds):
    async with asyncio.timeout(60):
        while not holds():
            await asyncio.sleep(0.01)


async def started(box, tool, signal, /, **values):
    call = asyncio.create_task(run(box, tool, **values))
    await until(lambda: signal.exists() or call.done())
    return call


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(interpreter, "_UNWIND_SECONDS", 0.1)
    monkeypatch.setattr("tools.processes._EXIT_SECONDS", 1)


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """The setting for an interpreter with no packages at all."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    return f'python = "{os.environ.get("NODBOT_TEST_PYTHON") or folder / "bin/python"}"'


async def test_hints_and_docstring_define_the_tool_and_a_bound_value_stays_hidden(tmp_path):
    async with opened(config(tmp_path, QUOTE, "quote", extra='bind.customer = "user.telegram_id"'), tmp_path) as box:
        tool = box.tools["quote"]
        assert tool.description == "Price an order."
        assert tool.schema["required"] == ["price", "day"]
        assert tool.schema["properties"] == {
            "price": {"type": "number", "description": "Of one item."},
            "day": {"type": "string", "format": "date"},
            "json": {"type": "string", "enum": ["a", "b"], "default": "a"},
            "count": {"type": "integer", "default": 3},
        }
        result = await run(box, "quote", price=0.1, day="2027-01-02", customer=42)
        assert result == {"total": 0.3, "day": "2027-01-02", "customer": "42"}
        with pytest.raises(Refused, match="day"):
            await tool.action.precheck({"price": 1, "day": "Friday", "customer": 42})


def test_editing_the_file_changes_the_fingerprint(tmp_path):
    def fingerprint(source):
        return build(config(tmp_path, source, "quote"), tmp_path).tools["quote"].fingerprint

    assert fingerprint(QUOTE) == fingerprint(QUOTE) != fingerprint(QUOTE.replace("price * count", "price + count"))


def test_a_card_from_a_database_of_format_4_still_matches_its_function(tmp_path):
    source = (
        'from decimal import Decimal\nfrom pydantic import Field\ndef pay(sum: float = Field(le=Decimal("5.5"))): pass'
    )
    tool = build(config(tmp_path, source, "pay"), tmp_path).tools["pay"]
    assert tool.matches("bce0db1fb4dcc782d7bc64c72eef588d80957b9c24c07471605c333c6b52388c")


@pytest.mark.parametrize("define", ["def", "async def"])
async def test_a_returned_error_refuses_and_any_exception_breaks(tmp_path, define, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "very-secret")
    source = f"""import asyncio, os, sys
{define} act(how: str, confirmation_id):
    if how == "raise": raise ValueError("bad key " + os.environ["SHOP_KEY"])
    if how == "exit": sys.exit(3)
    if how == "cancel": raise asyncio.CancelledError
    return {{"error": "Sold out." if how == "refuse" else None, "id": confirmation_id}}
"""
    async with opened(config(tmp_path, source, "act"), tmp_path) as box:
        with pytest.raises(Refused, match="Sold out"):
            await run(box, "act", how="refuse")
        for how in ("exit", "cancel", "raise"):
            with pytest.raises(Broke) as broke:
                await run(box, "act", how=how)
        assert broke.value.message == "The tool failed."
        assert broke.value.detail == "ValueError: bad key *** (tools.py, line 3)"
        assert await run(box, "act", confirmation_id="c1", how="work") == {"error": None, "id": "c1"}


async def test_a_function_that_hangs_uses_up_only_its_own_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(python, "CALLS_AT_ONCE", 1)
    async with opened(
        config(tmp_path, SIGNALS, "pid") + config(tmp_path, SIGNALS, "hold", extra=BRIEF), tmp_path
    ) as box:
        hung = await started(box, "hold", tmp_path / "first", name="first")
        with pytest.raises(Refused, match="busy"):
            await run(box, "hold", name="second")
        assert await run(box, "pid")
        (tmp_path / "release").touch()
        assert await hung == "released"  # late, as a write may be
    assert not (tmp_path / "second").exists()


async def test_32_calls_run_at_once_and_share_the_state_of_their_modules(tmp_path):
    (tmp_path / "common.py").write_text("import threading\nmeeting = threading.Barrier(32)")
    source = "import common\ndef meet(): return common.meeting.wait(60)"
    (tmp_path / "other.py").write_text(source)
    text = config(tmp_path, source, "meet") + config(tmp_path, source, "meet").replace("s.meet", "s.too").replace(
        "tools.py", "other.py"
    )
    async with opened(text, tmp_path) as box:
        for names in (["meet"] * 32, ["meet", "too"] * 16):
            assert sorted(await asyncio.gather(*(run(box, name) for name in names))) == list(range(32))


async def test_a_blocking_async_function_freezes_nothing_and_a_call_given_up_never_starts(tmp_path):
    source = SIGNALS + "async def block(): hold('block')\nasync def note(text: str): signal(text)"
    text = config(tmp_path, source, "block", "pid") + config(tmp_path, source, "note", extra=BRIEF)
    async with opened(text, tmp_path) as box:
        pid = await run(box, "pid")
        blocked = await started(box, "block", tmp_path / "block")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(run(box, "note", text="given up"), 0.05)
        for _ in range(2):
            with pytest.raises(Refused, match="busy"):
                await run(box, "note", text="too late")
        assert await run(box, "pid") == pid
        (tmp_path / "release").touch()
        await blocked
        await run(box, "note", text="wanted")
    assert [name for name in ("given up", "too late", "wanted") if (tmp_path / name).exists()] == ["wanted"]


async def test_async_calls_share_a_loop_and_can_be_cancelled(tmp_path):
    source = f"""{SIGNALS}loops = []
async def wait():
    loops.append(asyncio.get_running_loop())
    if len(loops) == 2:
        signal("waits")
        try: await asyncio.Future()
        finally: signal("cancelled")
    return [len(loops), len(set(loops))]
"""
    async with opened(config(tmp_path, source, "wait"), tmp_path) as box:
        await run(box, "wait")
        (await started(box, "wait", tmp_path / "waits")).cancel()
        await until((tmp_path / "cancelled").exists)
        assert await run(box, "wait") == [3, 1]


async def test_a_hung_function_is_killed_with_what_it_started_once_the_other_calls_have_ended(tmp_path, caplog):
    source = f"""{SIGNALS}def hang():
    program = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    signal("hang")
    program.wait()
"""
    async with opened(
        config(tmp_path, source, "hold", "pid") + config(tmp_path, source, "hang", extra=BRIEF), tmp_path
    ) as box:
        old = await run(box, "pid")
        other = await started(box, "hold", tmp_path / "other", name="other")
        (await started(box, "hang", tmp_path / "hang")).cancel()
        (program,) = psutil.Process(old).children()
        await until(lambda: "being replaced" in caplog.text)
        assert await run(box, "pid") != old
        (tmp_path / "release").touch()
        assert await other == "released"
        await until(lambda: has_ended(old) and has_ended(program.pid))


async def test_a_call_behind_a_frozen_process_runs_in_the_next_one(tmp_path):
    async with opened(
        config(tmp_path, SIGNALS, "pid") + config(tmp_path, SIGNALS, "spin", extra=BRIEF), tmp_path
    ) as box:
        old = psutil.Process(await run(box, "pid"))
        idle = old.cpu_times().user
        spinning = await started(box, "spin", tmp_path / "spin")
        await until(lambda: old.cpu_times().user > idle + 0.1)
        spinning.cancel()
        assert await run(box, "pid") != old.pid
        assert has_ended(old.pid)


async def test_after_a_crash_only_started_calls_are_unknown_and_the_file_runs_as_it_was_loaded(tmp_path):
    source = SIGNALS + "async def block(): hold('block')\nasync def note(): return 'as loaded'"
    async with opened(config(tmp_path, source, "block", "note", "pid"), tmp_path) as box:
        blocked = await started(box, "block", tmp_path / "block")
        waiting = asyncio.create_task(run(box, "note"))
        (tmp_path / "tools.py").write_text(source.replace("as loaded", "edited"))
        psutil.Process(await run(box, "pid")).kill()
        with pytest.raises(Broke) as broke:
            await blocked
        assert "code -9" in broke.value.detail
        assert await waiting == "as loaded"


async def test_a_file_that_fails_to_load_after_a_crash_refuses_its_calls_until_it_loads(tmp_path):
    source = SIGNALS + "assert not (HERE / 'down').exists()\ndef crash(): signal('down'); os._exit(3)"
    async with opened(config(tmp_path, source, "crash", "pid"), tmp_path) as box:
        with pytest.raises(Broke):
            await run(box, "crash")
        with pytest.raises(Refused, match="could not be started"):
            await run(box, "pid")
        (tmp_path / "down").unlink()
        assert await run(box, "pid")


async def test_printing_goes_to_the_log_and_closing_is_an_ordinary_exit(tmp_path, caplog, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "very-secret")
    source = f"""{SIGNALS}print("loading")
notes = open(HERE / "notes", "w")
import atexit; atexit.register(notes.close)
class Text(str): pass
def talk():
    notes.write("kept"); os.write(1, b"\\xff raw\\n"); print("key", os.environ["SHOP_KEY"])
    return Text(sys.stdin.read())
"""
    async with opened(config(tmp_path, source, "talk", "pid"), tmp_path) as box:
        assert await run(box, "talk") == ""
        pid = await run(box, "pid")
        await until(lambda: "printed: key ***" in caplog.text)
    assert has_ended(pid)
    assert (tmp_path / "notes").read_text() == "kept"


async def test_a_config_with_a_mistake_leaves_no_process(tmp_path):
    gc.disable()  # the bot collects seldom
    try:
        with pytest.raises(ConfigError):
            build(config(tmp_path, SIGNALS + "(HERE / 'pid').write_text(str(pid()))", "pid", "absent"), tmp_path)
        await until(lambda: has_ended(int((tmp_path / "pid").read_text())))
    finally:
        gc.enable()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, the process must be able to notice")
async def test_even_a_frozen_process_ends_when_the_bot_is_killed(tmp_path, pytestconfig):
    program = f"""
import asyncio, pathlib
from tests.support.toolbox import build, run
asyncio.run(run(build({config(tmp_path, SIGNALS, "spin")!r}, pathlib.Path({str(tmp_path)!r})), "spin"))"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=pytestconfig.rootpath) as bot:
        try:
            await until((tmp_path / "spin").exists)
            (child,) = psutil.Process(bot.pid).children()
        finally:
            bot.kill()
    try:
        await until(lambda: has_ended(child.pid))
    finally:
        if not has_ended(child.pid):
            child.kill()


@pytest.mark.parametrize(
    ("layout", "path"),
    [
        ("{}.py", "."),
        pytest.param("{}/__init__.py", ".", marks=pytest.mark.integration),
        pytest.param("{}/part.py", "", marks=pytest.mark.integration),
    ],
)
def test_the_operators_bot_tools_and_storage_are_theirs_and_stop_no_command(tmp_path, pytestconfig, layout, path):
    names = ["bot", "tools", "storage"]
    for name in [*names, "telegram", "dotenv"]:
        (file := tmp_path / layout.format(name)).parent.mkdir(exist_ok=True)
        file.write_text(f"NAME = 'their {name}'")
    modules = ", ".join(name + ".part" * ("part" in layout) for name in names)
    (tmp_path / "own.py").write_text(f"import {modules}\ndef own(): return [one.NAME for one in ({modules})]")
    (tmp_path / "big.csv").write_text("SKU\n" + "".join(f"S{number}\n" for number in range(30_000)))
    (tmp_path / "nodbot.toml").write_text("""
        model.name = "m"
        roles.admin = [1]
        tools.own = { kind = "python", effect = "read", description = "It.", function = "own.py:own" }
        tools.big = { kind = "table", description = "Large enough for a process of its own.", file = "big.csv" }
    """)
    root = pytestconfig.rootpath
    module, function = tomllib.loads((root / "pyproject.toml").read_text())["project"]["scripts"]["nodbot"].split(":")
    command = [sys.executable, "-P", "-c", f"from {module} import {function}; exit({function}())", "call"]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, [path, str(root)]))}

    def call(*words):
        ended = subprocess.run([*command, *words], cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    said = call("own")
    assert all(f"their {name}" in said for name in names)
    if path and layout == "{}.py":
        assert "S29999" in call("big", '{"query": "S29999"}')


ORDER = """
import enum, importlib.util
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Literal, Optional

class Size(enum.Enum):
    SMALL = "s"

@dataclass
class Line:
    price: Decimal
    size: Size = Size.SMALL
    tags: list[str] = field(default_factory=list)

def order(lines: list[Line], day: date, customer: str, at: Optional[datetime] = None, code: int | str = 0,
          how: Literal["post", "van"] = "post", extra: dict[str, float] | None = None):
    "Order."
    return {"given": repr([lines, day, customer, at and at.hour, code, how, extra]), "price": lines[0].price}

def has_pydantic(): "Say."; return [bool(importlib.util.find_spec("pydantic"))]
"""


async def test_an_interpreter_without_pydantic_fills_the_usual_hints_alike(tmp_path, bare):
    price = Decimal("0.12345678901234567891")
    values = {"lines": [{"price": price, "size": "s"}, {"price": 0.1}], "day": "2027-01-02", "customer": 42}
    values |= {"at": "2027-01-02T09:00:00Z", "code": "7", "extra": {"a": 1}}
    results = []
    for extra in ("idempotent = false", bare):
        async with opened(config(tmp_path, ORDER, "order", "has_pydantic", extra=extra), tmp_path) as box:
            assert await run(box, "has_pydantic") == [extra != bare]
            assert box.tools["order"].schema["required"] == ["lines", "day", "customer"]
            results.append(await run(box, "order", **values))
            for wrong in ({"day": "Friday"}, {"lines": [{"price": 1, "size": "xl"}]}, {"how": "air"}, {"code": []}):
                with pytest.raises(Refused, match=next(iter(wrong))):
                    await run(box, "order", **values | wrong)
    assert results[0] == results[1] and results[0]["price"] == price


def test_a_mistake_about_the_interpreter_is_explained(tmp_path, bare):
    with pytest.raises(ConfigError, match=r'tools\.a\.python is "nowhere/python", which is not a program'):
        build(config(tmp_path, "", "a", extra='python = "nowhere/python"'), tmp_path)
    with pytest.raises(ConfigError, match="needs pydantic"):
        build(config(tmp_path, "def a(pair: tuple[int, str]): pass", "a", extra=bare), tmp_path)


async def test_a_pydantic_model_is_filled_and_checked_by_its_own_validators(tmp_path):
    source = """from pydantic import BaseModel, field_validator
class Box(BaseModel):
    width: int
    @field_validator("width")
    def even(width):
        assert width % 2 == 0, "must be even"
        return width
def pack(box: Box): return [type(box).__name__, box]
"""
    async with opened(config(tmp_path, source, "pack"), tmp_path) as box:
        assert await run(box, "pack", box={"width": 2}) == ["Box", {"width": 2}]
        with pytest.raises(Refused, match="must be even"):
            await box.tools["pack"].action.precheck({"box": {"width": 3}})


async def test_a_value_that_its_hint_refuses_gets_no_card(sqlite_world):
    (sqlite_world.folder / "pay.py").write_text("from uuid import UUID\ndef pay(id: UUID): 'Pay.'")
    await sqlite_world.start('tools.pay = { kind = "python", function = "pay.py:pay", bind.id = "user.telegram_id" }')
    said = await sqlite_world.lookup(sqlite_world.clerk, "pay")
    assert not said.buttons and "UUID" in said.text


def test_a_pdf_is_read_whatever_the_operator_has_on_pythonpath(tmp_path):
    (tmp_path / "tools.py").touch()
    variables = os.environ | {"PYTHONPATH": "."}
    said = subprocess.check_output(own_program("tools.pdf"), input=pdf("Terms"), cwd=tmp_path, env=variables)
    assert said == b"Terms"


async def test_dotenv_reaches_the_function_but_not_the_bots_own_environment(tmp_path):
    (tmp_path / ".env").write_text("ITS_KEY=only-for-it")
    text = config(tmp_path, "import os\ndef key(): raise KeyError(os.environ['ITS_KEY'])", "key")
    (tmp_path / "nodbot.toml").write_text(f'model.name = "m"\n{text}')
    box = load_config(tmp_path / "nodbot.toml").toolbox
    with pytest.raises(Broke) as broke:
        await run(box, "key")
    await box.close()
    assert broke.value.detail == "KeyError: '***' (tools.py, line 2)"
    assert "ITS_KEY" not in os.environ


def test_hung_functions_do_not_keep_the_process_alive(tmp_path, pytestconfig):
    text = config(tmp_path, "import time\ndef a(): time.sleep(600)\nasync def b(): time.sleep(600)", "a", "b")
    program = f"""
import asyncio, pathlib
from tests.support.toolbox import opened, run
async def main():
    async with opened({text!r}, pathlib.Path({str(tmp_path)!r})) as box:
        done, hung = await asyncio.wait([asyncio.create_task(run(box, name)) for name in "ab"], timeout=0.1)
        print(len(hung))
    await asyncio.gather(*hung, return_exceptions=True)
asyncio.run(main())
"""
    ended = subprocess.run([sys.executable, "-c", program], cwd=pytestconfig.rootpath, capture_output=True, timeout=60)
    assert (ended.returncode, ended.stdout.strip(), ended.stderr) == (0, b"2", b"")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def quotes(): pass", 'did you mean "quotes"'),
        ("def quote(sku): pass", "no type hint for sku"),
        ("import socket\ndef quote(s: socket.socket): pass", "JSON cannot fill"),
        ("def quote(s: 'Missing'): pass", "Missing"),
        ("\nimport not_installed", r"not_installed.*tools.py, line 2"),
        ("def quote(:", r"SyntaxError.*line 1"),
        ("raise SystemExit(1)", "SystemExit"),
        ("import os; os._exit(4)", "ended with code 4"),
    ],
)
def test_a_mistake_in_the_file_is_explained(tmp_path, source, words):
    with pytest.raises(ConfigError, match=f"tools.quote.function .*{words}"):
        build(config(tmp_path, source, "quote"), tmp_path)
