import asyncio
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bot.demo.shop import set_up_shop
from storage.moving import format_of
from tests.support.mailbox import serving_mail
from tests.support.model_server import ModelServer
from tests.support.world import a_world

EXAMPLES = Path(__file__).parents[2] / "examples"
BASE = 'model.name = "gpt-6-luna"\nroles = { admin = [1], manager = [2] }\n'
REFUND = (
    '[tools.refund]\nkind = "http"\ndescription = "Refund an order."\nmethod = "POST"\nurl = "http://127.0.0.1:1/r"\n'
)
AMOUNT = REFUND + 'json = { a = "{amount}" }\nparameters.amount = { description = "In euros", '
IN_STEPS = """
[tools.tip_all]
kind = "steps"
description = "Tip each of several couriers."
parameters.tips = { type = "array", description = "One each", items.properties.amount.type = "number" }
steps = [{ tool = "tip", for_each = "args.tips", with.amount = "item.amount" }]
[tools.tip]
kind = "http"
description = "Tip a courier."
roles = []
method = "POST"
url = "http://127.0.0.1:1/tips/{amount}"
parameters.amount.type = "number"
"""
LINKS = f'identity.link_secret = "{"s" * 32}"\n'
GROUP_SCHEDULE = 'bot.groups = [-5]\nschedules.low = { cron = "0 8 * * *", prompt = "Stock?", chat = -5, user = 2 }\n'


def lines(ran, level):
    return [line[9:] for line in ran.out.splitlines() if line.startswith(level)]


def reader(name, description="Look up an order by its number.", more=""):
    return f'[tools.{name}]\nkind = "calculator"\ndescription = "{description}"\n{more}\n'


@pytest.fixture
async def world_without_tables(tmp_path, database_location):
    async with a_world(tmp_path, database_location) as made:
        yield made


async def test_a_sound_config_passes_and_nothing_is_written(nodbot, world_without_tables):
    world = world_without_tables
    ran = await nodbot(world, "check")
    assert ran.code == 0, ran.out
    assert "@nod_playground_bot" in ran.out and "tokens on every request" in ran.out
    request = world.model.requests[0]
    assert {"get_order", "cancel_order", "refund"} <= set(request.tools)
    assert not world.shop.writes
    assert not world.database.exists() if isinstance(world.database, Path) else await format_of(world.database) == 0


async def test_every_failure_is_reported_at_once_without_a_secret(nodbot, sqlite_world):
    world = sqlite_world
    async with serving_mail() as mail:
        pass
    world.configure(f"""
        identity = {{ smtp = "mail", sender = "bot@example.com" }}
        connections.mail.url = "smtp://127.0.0.1:{mail.port}"
        tools.slow = {{ kind = "http", effect = "read", description = "Wait a while.", connection = "shop", url = "/slow", timeout_seconds = 0.05 }}
    """)  # noqa: E501
    world.shop.on_read = lambda request: asyncio.sleep(30 if request.path == "/slow" else 0)
    world.environment["TELEGRAM_BOT_TOKEN"], world.model.key = "1:a-wrong-token", "another"
    with closing(sqlite3.connect(world.database)) as file:
        file.executescript("CREATE TABLE format (version); INSERT INTO format VALUES (999)")
    ran = await nodbot(world, "check")
    keys = {line.split()[0] for line in lines(ran, "error")}
    assert ran.code == 1 and keys == {"TELEGRAM_BOT_TOKEN", "bot.database", "model", "identity.smtp", "tools.slow"}
    assert "a-wrong-token" not in ran.out + ran.err and "sk-test-key" not in ran.out + ran.err


async def test_a_broken_config_gives_all_of_its_mistakes_and_the_missing_token(nodbot, tmp_path):
    (config := tmp_path / "nodbot.toml").write_text(BASE + 'bot.writes = "of"\n[tools.a]\nkind = "tiem"')
    ran = await nodbot(config, "check")
    assert [line.split()[0] for line in lines(ran, "error")] == ["bot.writes", "tools.a.kind", "TELEGRAM_BOT_TOKEN"]


async def test_a_fallback_neither_hides_a_failure_nor_gets_the_first_key(nodbot, sqlite_world):
    async with ModelServer() as second:
        sqlite_world.configure(f'model.fallback = {{ name = "spare", base_url = "{second.url}" }}')
        sqlite_world.model.will_fail(404)
        ran = await nodbot(sqlite_world, "check")
    assert ran.code == 1 and "spare answered" in ran.out
    assert "sk-test-key" not in str(second.requests[0].headers)


async def test_privacy_mode_is_named_when_groups_are_listed(nodbot, sqlite_world):
    assert "privacy mode" not in (await nodbot(sqlite_world, "check")).out
    sqlite_world.telegram.methods.profile["can_read_all_group_messages"] = False
    ran = await nodbot(sqlite_world, "check")
    assert ran.code == 0 and "privacy mode" in ran.out


async def test_offline_needs_no_key_and_starts_and_reaches_nothing(nodbot, sqlite_world):
    world, trace = sqlite_world, sqlite_world.folder / "started"
    world.configure(f"""
        model.api_key = "${{UNSET_KEY}}"
        mcp_servers.one = {{ command = "{sys.executable}", args = ["-c", "open('{trace}', 'w')"] }}
    """)
    del world.environment["TELEGRAM_BOT_TOKEN"], world.environment["OPENAI_API_KEY"]
    assert (await nodbot(world, "check", "--offline")).code == 0
    assert not (trace.exists() or world.telegram.calls or world.model.requests or world.shop.requests)


async def test_a_clash_with_a_servers_tool_is_found(nodbot, sqlite_world):
    server = f'{{ command = "{sys.executable}", args = ["{EXAMPLES}/mcp-server/server.py"] }}'
    sqlite_world.configure(f'mcp_servers.tables = {server}\ntools.tables_book.kind = "calculator"')
    ran = await nodbot(sqlite_world, "check")
    assert ran.code == 1 and 'gives a tool named "tables_book"' in ran.out
    assert "tables_my_bookings" in sqlite_world.model.requests[0].tools


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        (reader("query"), "tools.query has a vague name"),
        (reader("getData"), "vague name"),
        (reader("orders", "Runs a query on the database"), "description is vague"),
        (reader("orders", "查询订单的当前状态"), None),
        (REFUND + 'json.a = "{q}"\nparameters.q = { type = "string", description = "Words" }', ".q has a vague name"),
        (REFUND + 'json.a = "{why}"\nparameters.why.type = "string"', ".why has no description"),
        (reader("get_order") + reader("fetch_orders", "Find an order by number"), "near-twin of get_order"),
        (reader("get_order") + reader("cancel_order", "Cancel an order by its number."), None),
        ("".join(reader(f"sum_{n}", f"Add up shelf {n}.") for n in range(31)), "Too many tools"),
        (AMOUNT + 'type = "number" }', "unbounded amount"),
        (AMOUNT + 'type = "string" }', "unbounded amount"),
        (AMOUNT + 'type = "array", items.type = "integer" }', "unbounded amount"),
        (AMOUNT + 'type = "number", maximum = 5 }', None),
        (AMOUNT + 'type = "number" }\ndaily_caps = [{ sum = "amount", max = 9 }]', None),
        (IN_STEPS + "parameters.amount.maximum = 5", None),
        (IN_STEPS + 'daily_caps = [{ sum = "amount", max = 9 }]', None),
        (IN_STEPS, "unbounded amount"),
        (AMOUNT + 'type = "string", maximum = 5 }', "maximum limits nothing"),
        (REFUND + 'approval.role = "manager"', "cannot approve their own"),
        (REFUND + 'approval.role = "manager"\nroles = ["admin"]', None),
        (REFUND + 'require = [{ that = "user.email" }]', "add smtp under [identity]"),
        (REFUND + 'require = [{ that = "user.account" }]', "add account or link_secret under [identity]"),
        (f'bot.public = true\n{LINKS}{REFUND}require = [{{ that = "user.account" }}]', None),
        (LINKS, "set bot.public = true"),
        (GROUP_SCHEDULE + REFUND, "say groups = true"),
        (GROUP_SCHEDULE + REFUND + "groups = true", None),
        ('tools.weather.kind = "weather"', "non-commercial"),
        ('tools.weather = { kind = "weather", api_key = "paid" }', None),
        ('model.fallback.name = "gpt-4o-2024-08-06"', "2027-01-14"),
    ],
    ids=lambda value: str(value)[-30:],
)
async def test_the_review_warns_of_a_fault_and_of_nothing_else(nodbot, tmp_path, toml, words):
    (config := tmp_path / "nodbot.toml").write_text(BASE + toml)
    ran = await nodbot(config, "check", "--offline")
    assert ran.code == 0, ran.out
    assert [words in line for line in lines(ran, "warning")] == ([True] if words else [])


async def test_no_admin_and_no_approver_are_warnings(nodbot, tmp_path):
    (config := tmp_path / "nodbot.toml").write_text(f'model.name = "m"\n{REFUND}approval.role = "admin"')
    ran = await nodbot(config, "check", "--offline")
    assert ran.code == 0 and "names nobody" in ran.out and "nobody can approve" in ran.out


@pytest.mark.parametrize("name", ["demo", *sorted(folder.name for folder in EXAMPLES.iterdir() if folder.is_dir())])
async def test_what_is_shipped_raises_no_false_alarm(nodbot, tmp_path, name):
    config = (
        set_up_shop(tmp_path) if name == "demo" else shutil.copytree(EXAMPLES / name, tmp_path / name) / "nodbot.toml"
    )
    special = {
        "SHOP_DATABASE": "postgresql://127.0.0.1:1/shop",
        "SMTP_URL": "smtp://127.0.0.1:1",
        "MAIL_FROM": "a@b.org",
    }
    names = re.findall(r"\$\{([A-Z_]+)\}", config.read_text())
    config.with_name(".env").write_text("".join(f"{one}={special.get(one, 'http://127.0.0.1:1')}\n" for one in names))
    ran = await nodbot(config, "check", "--offline")
    true_ones = {"demo": "non-commercial"}
    assert ran.code == 0, ran.out
    assert not [line for line in lines(ran, "warning") if not re.search(true_ones.get(name, "^$"), line)]
