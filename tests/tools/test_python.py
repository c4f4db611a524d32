import asyncio
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from tests.support.toolbox import build, opened, run
from tools.errors import Broke, Refused
from tools.kinds import python
from tools.mistakes import ConfigError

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


@pytest.fixture
def signals(monkeypatch):
    """Importable by the operator's file."""
    shared = SimpleNamespace(started=threading.Event(), release=threading.Event(), calls=[])
    monkeypatch.setitem(sys.modules, "signals", shared)
    yield shared
    shared.release.set()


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
            tool.action.check({"price": 1, "day": "Friday", "customer": 42})


def test_editing_the_file_changes_the_fingerprint(tmp_path):
    def fingerprint(source):
        return build(config(tmp_path, source, "quote"), tmp_path).tools["quote"].fingerprint

    assert fingerprint(QUOTE) == fingerprint(QUOTE) != fingerprint(QUOTE.replace("price * count", "price + count"))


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


async def test_a_function_that_hangs_uses_up_only_its_own_threads(tmp_path, signals, monkeypatch):
    monkeypatch.setattr(python, "CALLS_AT_ONCE", 1)
    source = "import signals\ndef hang(): signals.started.set(); signals.release.wait()\ndef other(): return 1"
    text = config(tmp_path, source, "other") + config(
        tmp_path, source, "hang", extra='description = "x"\ntimeout_seconds = 0.1'
    )
    async with opened(text, tmp_path) as box:
        hung = asyncio.create_task(run(box, "hang"))
        await asyncio.to_thread(signals.started.wait)
        hung.cancel()
        with pytest.raises(Refused, match="busy"):
            await run(box, "hang")
        assert await run(box, "other") == 1


async def test_a_blocking_async_function_freezes_nothing_and_a_call_given_up_never_starts(tmp_path, signals):
    source = """import signals
async def block(): signals.started.set(); signals.release.wait()
async def note(text: str): signals.calls.append(text)
"""
    async with opened(config(tmp_path, source, "block", "note"), tmp_path) as box:
        blocked = asyncio.create_task(run(box, "block"))
        await asyncio.to_thread(signals.started.wait)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(run(box, "note", text="given up"), 0.05)
        signals.release.set()
        await blocked
        await run(box, "note", text="wanted")
        assert signals.calls == ["wanted"]


async def test_async_calls_share_a_loop_and_can_be_cancelled(tmp_path, signals):
    source = """import asyncio, signals
async def wait():
    signals.calls.append(asyncio.get_running_loop())
    if len(signals.calls) > 1:
        signals.started.set()
        try: await asyncio.Future()
        finally: signals.release.set()
"""
    async with opened(config(tmp_path, source, "wait"), tmp_path) as box:
        await run(box, "wait")
        waiting = asyncio.create_task(run(box, "wait"))
        await asyncio.to_thread(signals.started.wait)
        waiting.cancel()
        assert await asyncio.to_thread(signals.release.wait, 60)
        assert signals.calls[0] is signals.calls[1]


def test_hung_functions_do_not_keep_the_process_alive(tmp_path, pytestconfig):
    text = config(tmp_path, "import time\ndef a(): time.sleep(600)\nasync def b(): time.sleep(600)", "a", "b")
    program = f"""
import asyncio, pathlib
from tests.support.toolbox import opened, run
async def main():
    async with opened({text!r}, pathlib.Path({str(tmp_path)!r})) as box:
        done, hung = await asyncio.wait([asyncio.create_task(run(box, name)) for name in "ab"], timeout=0.1)
        print(len(hung))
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
    ],
)
def test_a_mistake_in_the_file_is_explained(tmp_path, source, words):
    with pytest.raises(ConfigError, match=f"tools.quote.function .*{words}"):
        build(config(tmp_path, source, "quote"), tmp_path)
