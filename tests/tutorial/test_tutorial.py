"""Follows docs/tutorial.md, with the commands, answers, files and messages that the page has."""

import os
import re
import shlex
from pathlib import Path

import pytest
import tomlkit

from bot.cli import terminal
from bot.cli.main import execute
from bot.cli.options import parser
from tests.support.model_server import Call
from tests.support.world import ADMIN, echo

ROOT = Path(__file__).parents[2]
STEPS = re.split(r"^## \d\. ", (ROOT / "docs/tutorial.md").read_text(), flags=re.MULTILINE)


def blocks(step, language):
    return re.findall(rf"^```{language}\n(.*?)^```", STEPS[step], re.MULTILINE | re.DOTALL)


def message(step):
    return re.search(r"^> (.*)", STEPS[step], re.MULTILINE)[1]


def obliging(seen):
    """Calls the tool with which `nodbot check` tests a model."""
    test_tool = re.search(r"shop_is_open_\d+", str(seen.tools))
    return Call([(test_tool[0], {})]) if test_tool else echo(seen)


class Reader:
    """Does what a step says. Commands run in this process."""

    def __init__(self, world, monkeypatch):
        self._world, self._monkeypatch, self._answers = world, monkeypatch, []
        for name in [name for name in os.environ if name.startswith(("TELEGRAM_", "OPENAI_", "ANTHROPIC_"))]:
            monkeypatch.delenv(name)
        for name in ("TELEGRAM_API_URL", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, world.environment[name])
        monkeypatch.setattr(terminal, "is_interactive", lambda: True)
        monkeypatch.setattr(terminal, "ask", self._answer)

    def _answer(self, question, *, hidden=False):
        expected, action = self._answers.pop(0)
        assert expected in question
        if "send your bot a message" in action:
            self._world.admin.send("Hello")
        if action.startswith("paste"):
            return self._world.environment["TELEGRAM_BOT_TOKEN" if "token" in action else "OPENAI_API_KEY"]
        return "" if action.startswith("press Enter") else re.match(r"type `(.*?)`", action)[1]

    async def follow(self, step):
        self._answers = re.findall(r"^\| `(.*?)` \| (.*) \|$", STEPS[step], re.MULTILINE)
        for text in blocks(step, "csv"):
            Path(re.search(r"as `(.*?\.csv)`", STEPS[step])[1]).write_text(text)
        for line in "".join(blocks(step, "sh")).splitlines():
            await self._run(shlex.split(line.replace("~", str(self._world.folder))))
        assert self._answers == []
        for text in blocks(step, "toml"):
            config = tomlkit.parse(self._world.config.read_text())
            for name, table in tomlkit.parse(text).items():
                config[name].update(table)
            self._world.config.write_text(tomlkit.dumps(config))

    async def _run(self, words):
        match words:
            case ["make", target]:
                assert re.search(rf"^{target}\b.*:", (ROOT / "Makefile").read_text(), re.MULTILINE)
            case ["mkdir", folder]:
                Path(folder).mkdir()
            case ["cd", folder]:
                self._monkeypatch.chdir(folder)
                self._world.config = Path(folder, "nodbot.toml")
            case ["nodbot", "run"]:
                await self._world.start()
            case ["nodbot", *arguments]:
                assert await execute(parser().parse_args(arguments)) == 0
            case _:
                pytest.fail(f"The tutorial has a command that this test cannot follow: {words}")


async def test_the_tutorial_leads_from_a_token_to_a_bot_for_staff_and_customers(sqlite_world, monkeypatch, capsys):
    world, reader = sqlite_world, Reader(sqlite_world, monkeypatch)
    world.model.script = obliging
    for step in (1, 2, 3):
        await reader.follow(step)
    assert "0 errors, 0 warnings" in capsys.readouterr().out
    assert world.app.services.config.roles == {"admin": [ADMIN]}
    await world.told(world.admin, "Hello")

    world.model.will_call("find_stock", query="teapots")
    assert '"Stock":6' in (await world.ask(world.admin, message(3))).text

    world.model.will_call("update_stock", sku="P-300", new_stock=5)
    card = await world.ask(world.admin, message(4))
    assert "6 → 5" in card.text and "teapot,6," in Path("stock.csv").read_text()
    await world.decide(world.admin, card)
    assert "teapot,5," in Path("stock.csv").read_text() and Path("stock.csv.backups").is_dir()

    await reader.follow(5)
    await world.until(lambda: "clerk" in world.app.services.config.roles)
    token = re.search(r"start=(\S+)", (await world.ask(world.admin, message(5))).text)[1]
    assert "role clerk" in (await world.ask(world.clerk, f"/start {token}")).text
    world.model.will_call("update_stock", sku="T-100", new_price=9)
    assert (await world.ask(world.clerk, "Set the price of T-100 to 9")).buttons

    assert "This bot is private" in (await world.ask(world.other_customer, message(6))).text
    await reader.follow(6)
    await world.until(lambda: world.app.services.config.settings.bot.public)
    world.model.will_call("browse_stock", query="green tea")
    await world.ask(world.customer, message(6))
    assert '"Price":8.5' in world.last_results[0] and "Cost" not in world.last_results[0]
    assert "browse_stock" in (offered := str(world.model.requests[-1].tools))
    assert "find_stock" not in offered and "update_stock" not in offered


def test_the_troubleshooting_page_quotes_real_messages_and_commands():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    source = "".join(file.read_text() for package in ("bot", "tools") for file in (ROOT / package).rglob("*.py"))
    source = re.sub(r'"\n\s*f?"', "", source)  # a sentence may be written over two lines
    assert [quoted for quoted in re.findall("“(.*?)”", page) if quoted not in source] == []
    for command in re.findall(r"`nodbot (.*?)`", page):
        parser().parse_args(shlex.split(command.replace("ID", "1")) + ["SOURCE"] * (command == "add"))
