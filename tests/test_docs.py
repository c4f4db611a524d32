"""The manual's examples load, and its links lead somewhere."""

import re
import shutil
import tomllib
from pathlib import Path

import pytest
import tomlkit

from bot.config.load import load_config
from bot.features.account_links import make_payload
from bot.runtime.feature import Features
from tests.support.world import merged
from tools.contract import Invocation, ToolContext

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def python_example(name, number=0):
    namespace = {"__name__": "__main__"}
    exec(blocks(ROOT / "docs" / name, "python")[number], namespace)
    return namespace


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
async def test_the_config_examples_load(page, tmp_path):
    shutil.copytree(ROOT / "examples" / "wholesaler", tmp_path, dirs_exist_ok=True)
    (tmp_path / "pricing.py").write_text(blocks(ROOT / "docs/tools/python.md", "python")[0])
    for text in blocks(page, "toml"):
        variables = dict.fromkeys(re.findall(r"\$\{([A-Z_]+)\}", text), "http://127.0.0.1:1/" + "x" * 32)
        tables = merged({"model": {"name": "m"}, "roles": {"admin": [1]}}, tomllib.loads(text))
        (tmp_path / "nodbot.toml").write_text(tomlkit.dumps(tables))
        await load_config(tmp_path / "nodbot.toml", environment=variables).toolbox.close()


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), f"{page.name}: {target}"
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], page.name


def test_the_recipe_for_an_account_link_gives_the_bots_own(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1_800_000_000)
    link = python_example("people.md")["link"]("a_bot", "s" * 32, "42")
    assert link == f"https://t.me/a_bot?start={make_payload('s' * 32, '42', 1_800_000_600)}"


async def test_the_example_of_a_tool_kind_runs(tmp_path):
    kind = python_example("architecture.md", 1)
    assert (
        await kind["build"](kind["Settings"](), ToolContext(tmp_path)).run(Invocation({"name": "you"})) == "Hello, you"
    )


async def test_the_worked_feature_runs(sqlite_world, monkeypatch):
    monkeypatch.setattr("bot.app.FEATURES", Features(python_example("architecture.md")["FEATURE"]))
    tool = 'kind = "http", effect = "read", description = "Stock.", connection = "shop", url = "/orders/{sku}"'
    await sqlite_world.start(f'tools.get_stock = {{ {tool}, parameters.sku.type = "string", select = "total" }}')
    assert (await sqlite_world.ask(sqlite_world.clerk, "/stock A1")).text == "In stock: 30"
    assert "no tool" in (await sqlite_world.ask(sqlite_world.customer, "/stock A1")).text


def test_the_docker_image_is_built_from_all_that_the_wheel_needs():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {f"!{name}" for name in wheel["only-include"]} <= set((ROOT / ".dockerignore").read_text().split())
