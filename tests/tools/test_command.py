import asyncio
import json
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.toolbox import build, run
from tools.contract import Partial
from tools.errors import Broke, Refused
from tools.mistakes import ConfigError

SHOW = """import json, os, sys
print(json.dumps({"argv": sys.argv[1:], "stdin": sys.stdin.read(), "env": sorted(os.environ)}))"""


def command(folder, argv, *lines):
    head = f'[tools.t]\nkind = "command"\ndescription = "A tool."\nargv = {json.dumps(argv)}'
    return build("\n".join([head, *lines, "parameters.a = {}", "parameters.b = { optional = true }"]), folder)


def shown(folder, *arguments, lines=()):
    (folder / "show.py").write_text(SHOW)
    return command(folder, [sys.executable, "-S", "show.py", *arguments], *lines)


async def test_a_value_is_one_argument_in_a_clean_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    text = "茶 $(touch x); `id` 'a' \"b\" *\n{b}"
    toolbox = shown(tmp_path, "{a}", "--b={b}", lines=['stdin = "<{a}>"', 'env.SHOP = "1"'])
    result = await run(toolbox, "t", a=text, b="-x")
    assert (result["argv"], result["stdin"]) == ([text, "--b=-x"], f"<{text}>")
    assert {"SHOP", "OPENAI_API_KEY"} & set(result["env"]) == {"SHOP"}


async def test_lists_spread_and_an_absent_value_moves_no_other(tmp_path):
    result = await run(shown(tmp_path, "--b={b}", "{b}", "{a}", "{b}"), "t", a=["x", 2.0])
    assert result["argv"] == ["", "x", "2"]


@pytest.mark.parametrize(
    ("template", "value"), [("{a}", "--all"), ("{b}{a}.txt", "-r"), ("{a}", ["x", "-y"]), ("{a}", -5)]
)
async def test_a_value_never_becomes_an_option(tmp_path, template, value):
    with pytest.raises(Refused, match="may not start"):
        shown(tmp_path, template).tools["t"].action.check({"a": value})
    with pytest.raises(Refused, match="may not start"):
        await run(shown(tmp_path, template), "t", a=value)


async def test_after_two_dashes_a_value_may_start_with_one(tmp_path):
    assert (await run(shown(tmp_path, "--", "{a}"), "t", a=-5))["argv"] == ["--", "-5"]


async def test_a_failure_is_unknown_and_a_missing_program_is_refused(tmp_path):
    argv = ["sh", "-c", 'echo "no $KEY" >&2; exit 3']
    with pytest.raises(Broke, match="exit code 3") as broke:
        await run(command(tmp_path, argv, 'env.KEY = "hunter22"'), "t")
    assert broke.value.detail == "no ***"
    assert await run(command(tmp_path, argv, "exit_codes = [0, 3]"), "t") == ""
    with pytest.raises(Refused, match="could not be started"):
        await run(command(tmp_path, ["./absent"]), "t")


async def test_too_much_output_stops_a_read_but_not_a_write(tmp_path):
    cut = await run(command(tmp_path, ["yes"], 'effect = "read"', "max_output_bytes = 3"), "t")
    assert cut == Partial("y\ny", "Only the first 3 bytes of the output are shown.")
    argv = ["sh", "-c", "yes | head -c 900000; touch finished"]
    assert await run(command(tmp_path, argv, "max_output_bytes = 3"), "t") == cut
    assert (tmp_path / "finished").exists()


def runs_in(folder):
    return any(one.info["cwd"] == str(folder) for one in psutil.process_iter(["cwd"]))


@pytest.mark.parametrize("while_starting", [False, True])
async def test_the_time_limit_stops_the_programs_children_too(tmp_path, while_starting):
    call = asyncio.create_task(run(command(tmp_path, ["sh", "-c", "sleep 200 & echo $! > new; mv new pid; wait"]), "t"))
    while not (tmp_path / "pid").exists():
        if while_starting and runs_in(tmp_path):
            time.sleep(0.01)  # holds the loop, as a busy machine would
        else:
            await asyncio.sleep(0 if while_starting else 0.02)
    child = psutil.Process(int((tmp_path / "pid").read_text()))
    call.cancel()
    await asyncio.wait([call])
    with suppress(psutil.NoSuchProcess):
        async with asyncio.timeout(60):
            while child.status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(0.02)


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (["{a}"], "must be fixed"),
        (["ls", "--{a}"], "choose the option"),
        (["bash", "-lc", "echo {a}"], "into code"),
        (["bash", "-o", "pipefail", "-c", "echo {a}"], "into code"),
        (["env", "python3", "-c", "print({a})"], "into code"),
    ],
)
def test_a_value_may_not_choose_what_runs(tmp_path, argv, words):
    with pytest.raises(ConfigError, match=words):
        command(tmp_path, argv)


def test_a_scripts_own_option_may_take_a_value(tmp_path):
    assert command(tmp_path, ["python", "report.py", "-c", "{a}"]).tools["t"].action.reads == {"a"}
