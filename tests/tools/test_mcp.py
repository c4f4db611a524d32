import asyncio
import json
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

import psutil
import pytest
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from starlette.responses import Response

from tests.support import mcp_server
from tests.support.toolbox import build, opened, run
from tools.errors import Broke, Refused
from tools.kinds import mcp
from tools.kinds.mcp import link
from tools.mistakes import ConfigError


@pytest.fixture(autouse=True)
def patient_start(monkeypatch):
    monkeypatch.setattr(mcp, "WAIT_AT_START", 60)
    monkeypatch.setattr(link, "FIRST_PAUSE", 0.02)


def server(*lines, args=("-S", mcp_server.__file__)):
    return "\n".join(
        ["[mcp_servers.s]", f"command = {json.dumps(sys.executable)}", f"args = {json.dumps(args)}", *lines]
    )


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


async def problem_of(toolbox):
    with pytest.raises(Refused) as refused:
        await toolbox.sources["mcp_servers.s"].probe()
    return refused.value.detail


def reads(toolbox):
    return {name for name, tool in toolbox.tools.items() if tool.effect == "read"}


async def test_the_reference_time_server_works_from_three_lines(tmp_path):
    async with opened('[mcp_servers.t]\ncommand = "mcp-server-time"\nargs = ["--local-timezone=UTC"]', tmp_path) as box:
        assert set(box.tools) == {"t_convert_time", "t_get_current_time"}
        assert not reads(box)
        result = await run(box, "t_convert_time", source_timezone="UTC", time="03:00", target_timezone="Asia/Tokyo")
        assert result["target"]["datetime"].endswith("12:00:00+09:00")


@pytest.mark.integration
async def test_the_reference_git_server_reads_and_writes(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "prices.txt").write_text("tea 4")
    config = '[mcp_servers.g]\ncommand = "mcp-server-git"\ninclude = ["git_status", "git_add"]\ntrust_hints = true'
    async with opened(config, tmp_path) as box:
        assert (set(box.tools), reads(box)) == ({"g_git_status", "g_git_add"}, {"g_git_status"})
        assert "prices.txt" in await run(box, "g_git_status", repo_path=str(tmp_path))
        await run(box, "g_git_add", repo_path=str(tmp_path), files=["prices.txt"])
    assert subprocess.check_output(["git", "ls-files"], cwd=tmp_path) == b"prices.txt\n"


async def test_every_page_is_listed_and_hints_count_only_when_trusted(tmp_path):
    async with opened(server('read = ["echo"]'), tmp_path) as box:
        assert (len(box.tools), reads(box)) == (7, {"s_echo"})
    async with opened(server("trust_hints = true"), tmp_path) as box:
        assert reads(box) == {"s_peek"}


async def test_a_tool_takes_the_servers_settings_and_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "1:secret")
    config = server(
        'roles = ["manager"]\nread = ["peek"]\napproval.role = "admin"\nenv.KEY = "k"',
        'require = [{ that = "user.phone" }]',
        '[mcp_servers.s.tools.echo]\nroles = ["everyone"]\nbind.customer = "user.telegram_id"',
        'require = [{ that = "user.email" }]',
    )
    async with opened(config, tmp_path) as box:
        await box.sources["mcp_servers.s"].probe()
        echo, peek = box.tools["s_echo"], box.tools["s_peek"]
        assert (echo.settings.roles, echo.settings.approval.role) == (["everyone"], "admin")
        assert (echo.schema["properties"], echo.identities) == ({}, {"telegram_id", "phone", "email"})
        assert (peek.settings.roles, peek.settings.approval) == (["manager"], None)
        result = await run(box, "s_echo", customer=42)
    assert result["arguments"] == {"customer": "42"}
    assert {"KEY", "TELEGRAM_BOT_TOKEN"} & set(result["environment"]) == {"KEY"}
    assert not psutil.pid_exists(result["pid"])


async def test_a_tool_whose_restriction_does_not_fit_is_withheld(tmp_path):
    config = server('tools.echo.bind.client = "user.phone"', 'tools.crahs.roles = ["admin"]')
    async with opened(config, tmp_path) as box:
        assert {"s_echo", "s_crash", "s_peek"} & set(box.tools) == {"s_peek"}
        with pytest.raises(ConfigError, match=r'(?s)did you mean "crash".*tools.echo.bind.client is never used'):
            await box.sources["mcp_servers.s"].probe()


async def test_an_error_refuses_a_read_and_leaves_a_write_unknown(tmp_path):
    for read, outcome in (('["fail"]', Refused), ("[]", Broke)):
        async with opened(server(f"read = {read}", 'env.KEY = "hunter22"'), tmp_path) as box:
            with pytest.raises(outcome) as error:
                await run(box, "s_fail")
        assert error.value.message == "Sold out, says (an address) to ***"


async def test_a_write_that_kills_the_server_is_unknown_and_sent_once(tmp_path):
    async with opened(server(), tmp_path) as box:
        with pytest.raises(Broke):
            await run(box, "s_crash")
        await run(box, "s_echo")
    assert (tmp_path / "calls").read_text().split() == ["crash", "echo"]


async def test_a_dead_server_keeps_its_tools_refuses_calls_and_comes_back(tmp_path):
    async with opened(server('read = ["peek"]'), tmp_path) as box:
        tools, pid = box.tools, (await run(box, "s_peek"))["pid"]
        (tmp_path / "down").touch()
        os.kill(pid, 9)
        for name in ("s_echo", "s_peek"):
            with pytest.raises(Refused, match="not available"):
                await run(box, name)
        assert "the database is away" in await problem_of(box)
        (tmp_path / "down").unlink()
        assert (await run(box, "s_echo"))["pid"] != pid
        assert box.tools is tools


async def test_a_server_that_is_down_at_the_start_is_picked_up_later(tmp_path):
    (tmp_path / "down").touch()
    async with opened(server('[tools.calculator]\nkind = "calculator"'), tmp_path) as box:
        assert set(box.tools) == {"calculator"}
        (tmp_path / "down").unlink()
        await until(lambda: "s_echo" in box.tools)


async def test_a_server_that_never_answers_is_given_up_and_stopped(tmp_path):
    silent = ["-S", "-c", "import os, sys; print(os.getpid(), file=open('pids', 'a'), flush=True); sys.stdin.read()"]
    async with opened(server("start_seconds = 0.2", args=silent), tmp_path) as box:
        assert "No answer in time" in await problem_of(box)
    assert not any(psutil.pid_exists(int(pid)) for pid in (tmp_path / "pids").read_text().split())


async def test_the_time_limit_cancels_the_call_at_the_server(tmp_path):
    async with opened(server('read = ["hang"]'), tmp_path) as box:
        call = asyncio.create_task(run(box, "s_hang"))
        await until((tmp_path / "calls").exists)
        call.cancel()
        await until((tmp_path / "cancelled").exists)
        assert await run(box, "s_echo")


async def test_changes_to_the_list_are_followed_and_a_changed_write_does_not_run(tmp_path):
    async with opened(server(), tmp_path) as box:
        await run(box, "s_grow")
        await until(lambda: "s_new_tool" in box.tools)
        assert await run(box, "s_new_tool")
        await run(box, "s_mutate")
        with pytest.raises(Refused, match="changed"):
            await run(box, "s_echo")
        assert await run(box, "s_echo", other="x")


@pytest.mark.integration
async def test_the_probe_explains_a_server_written_for_the_older_sdk(tmp_path):
    (tmp_path / "old.py").write_text("from mcp.server.fastmcp import FastMCP")
    async with opened(server(args=["old.py"]), tmp_path) as box:
        assert 'pip install "mcp<2"' in await problem_of(box)


async def test_the_probe_names_the_python_that_lacks_a_module(tmp_path):
    (tmp_path / "needy.py").write_text("import not_installed")
    async with opened(server(args=["needy.py"]), tmp_path) as box:
        assert f"{sys.executable} lacks a module" in await problem_of(box)


async def test_the_probe_names_a_missing_program(tmp_path):
    async with opened('mcp_servers.s.command = "./absent"', tmp_path) as box:
        assert 'no program "./absent"' in await problem_of(box)


@asynccontextmanager
async def http_server(port=0):
    shop = MCPServer("shop")

    @shop.tool()
    def stock(sku: str) -> list[int]:
        return [len(sku)]

    @shop.tool()
    async def grow(context: Context) -> str:
        shop.add_tool(stock, name="more")
        await context.notify_tools_changed()
        return "grown"

    app = shop.streamable_http_app()

    async def guarded(scope, receive, send):
        allowed = scope["type"] != "http" or (b"authorization", b"Bearer right") in scope["headers"]
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    running = uvicorn.Server(uvicorn.Config(guarded, log_config=None, timeout_graceful_shutdown=0))
    running.capture_signals = nullcontext
    listener = socket.create_server(("127.0.0.1", port))
    task = asyncio.create_task(running.serve([listener]))
    await until(lambda: running.started)
    try:
        yield listener.getsockname()[1]
    finally:
        running.should_exit = True
        await task


def remote(port, key):
    return f'[mcp_servers.s]\nurl = "http://127.0.0.1:{port}/mcp"\nheaders.Authorization = "Bearer {key}"'


async def test_a_server_over_http_announces_changes_and_survives_a_restart(tmp_path):
    async with http_server() as port:
        box = build(remote(port, "right"), tmp_path)
        await box.start()
        assert await run(box, "s_stock", sku="tea") == [3]
        assert await run(box, "s_grow") == "grown"
        async with asyncio.timeout(link.LIST_EVERY / 2):
            await until(lambda: "s_more" in box.tools)
    try:
        with pytest.raises(Refused, match="not available"):
            await run(box, "s_stock", sku="tea")
        async with http_server(port):
            assert await run(box, "s_stock", sku="rice") == [4]
    finally:
        await box.close()


async def test_the_probe_says_that_a_key_was_rejected(tmp_path):
    async with http_server() as port, opened(remote(port, "wrong"), tmp_path) as box:
        assert await problem_of(box) == "The server answered 401; check the key in headers."


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('url = "http://127.0.0.1/mcp"', "exactly one of"),
        ('effect = "read"', "one tool only"),
        ('roles = ["managers"]', 'did you mean "manager"'),
        ('roles = ["everyone"]', "never asks who is calling"),
        ('tools.echo.roles = ["everyone"]', "tools.echo.roles offers"),
        ('tools.echo.role = ["admin"]', 'did you mean "roles"'),
    ],
)
def test_a_mistake_is_found_before_the_server_starts(line, words):
    with pytest.raises(ConfigError, match=words):
        build(server(line), Path())
