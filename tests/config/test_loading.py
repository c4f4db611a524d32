import os

import pytest
from aiohttp import web

from bot.config.load import load_config
from tests.support.toolbox import run
from tests.support.web import serving
from tools.mistakes import ConfigError

MODEL = '[model]\nname = "m"\n'
TOOL = (
    '[tools.t]\nkind = "http"\ndescription = "D."\nurl = "http://127.0.0.1/{id}"\nparameters.id = { type = "string" }\n'
)


def load(folder, text, dotenv=None):
    (folder / "nodbot.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    if dotenv is not None:
        (folder / ".env").write_bytes(dotenv.encode())
    return load_config(folder / "nodbot.toml")


@pytest.mark.parametrize(
    ("text", "mistake"),
    [
        ("", "model is missing; add it."),
        (MODEL + "[bot]\npubic = true", 'bot.pubic is not a setting; did you mean "public"?'),
        (MODEL + '[bot]\nwrites = "auto"', 'bot.writes is "auto"; use "confirm" or "off".'),
        (MODEL + '[bot]\ntimezone = "Asia/Tokio"', 'bot.timezone is "Asia/Tokio"; did you mean "Asia/Tokyo"?'),
        (MODEL + "[bot]\ngroups = [5]", "bot.groups[0] is 5, but a group's id is negative"),
        (MODEL + "[roles]\nadmin = 5", "roles.admin must be a list"),
        (MODEL + '[roles]\nadmin = ["@ann"]', "roles.admin[0] must be a valid integer"),
        (MODEL + "[limits]\ntool_rounds = 0", "limits.tool_rounds must be greater than 0"),
        (MODEL + '[bot]\ninstructions = "${NOT_SET}"', "bot.instructions needs NOT_SET, which is not set"),
        (MODEL + "[bot]\ninstructions = “Hi”", "line 4, column 16). Replace the curly quotes"),
        (MODEL + '[bot]\ndatabase = "C:\\shop\\bot.db"', "Write a path with / or in 'single quotes'"),
        (MODEL + "[roles]\nadmin = [1]\n[roles]\nclerk = [2]", "That table is already in the file"),
        (MODEL.encode("utf-16"), "nodbot.toml is not UTF-8 text"),
        (MODEL + '[tools.t]\nkind = "htpp"', 'tools.t.kind is "htpp"; did you mean "http"?'),
        (MODEL + TOOL + 'effect = "wirte"', 'tools.t.effect is "wirte"; use "read" or "write".'),
        (MODEL + TOOL + 'roles = ["boss"]', 'tools.t.roles names "boss", which [roles] lacks'),
        (MODEL + TOOL + 'roles = ["everyone"]', "never asks who is calling"),
        (MODEL + TOOL + "roles = ['everyone']\nrequire = [{ that = \"args.id == 'user.phone'\" }]", "never asks who"),
        (MODEL + TOOL + 'bind.who = "user.telegram_id"', "tools.t.bind.who is never used"),
        (MODEL + TOOL + 'bind.id = "user.fone"', 'tools.t.bind.id reads "user.fone"; did you mean "phone"'),
        (MODEL + TOOL + "parameters.n = { maximun = 5 }", 'did you mean "maximum"?'),
        (MODEL + TOOL + 'card = "Do {idd}"', 'tools.t.card uses "idd", which the tool does not have'),
        (MODEL + TOOL + 'card = "Do {id"', "tools.t.card has a lone brace"),
        (MODEL + TOOL + 'preview = "t"', 'tools.t.preview is "t", which is not a read tool'),
        (MODEL + TOOL + 'require = [{ that = "result.ok" }]', 'tools.t.require[0].that reads "result"'),
        (MODEL + TOOL + 'require = [{ that = "args.id = 5" }]', "compare with =="),
        (MODEL + TOOL + 'approval = { role = "admin", when.amuont = {} }', 'tools.t.approval.when uses "amuont"'),
        (MODEL + TOOL + 'parameters.n = "string"', 'tools.t.parameters.n must be a table, such as { type = "string" }'),
        (MODEL + TOOL + "parameters.n.required = true", "unless it says optional = true"),
        (MODEL + TOOL + 'auth.type = "basic"', "tools.t.auth belongs to a connection"),
        (MODEL + '[mcp_servers.s]\ncommand = "s"\nenv.PORT = 80', 'env.PORT must be text; put it in "quotes".'),
        (MODEL + '[identity]\nsmtp = "mail"', 'identity.smtp is "mail", which [connections] lacks'),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(tmp_path, text, mistake):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, text)
    assert mistake in str(raised.value)


def test_every_mistake_is_reported_at_once(tmp_path):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, MODEL + '[bot]\npubic = true\n[tools.a]\nkind = "x"\n' + TOOL + 'effect = "x"')
    assert [one.key for one in raised.value.mistakes] == ["bot.pubic", "tools.a.kind", "tools.t.effect"]


def test_an_unset_variable_of_a_connection_is_reported_once(tmp_path):
    with pytest.raises(ConfigError) as raised:
        load(tmp_path, MODEL + '[connections.shop]\nurl = "${NOT_SET}"\n' + TOOL + 'connection = "shop"')
    assert [one.key for one in raised.value.mistakes] == ["connections.shop.url"]


@pytest.mark.integration
async def test_an_address_that_is_no_bot_api_server_is_suspected(sqlite_world):
    async with serving(lambda _seen: web.Response(status=404, text="<h1>Not Found</h1>")) as website:
        sqlite_world.environment["TELEGRAM_API_URL"] = website.url
        code, _, errors = await sqlite_world.command("run")
    assert (code, "check TELEGRAM_API_URL" in errors, "Traceback" in errors) == (1, True, False)


def test_files_as_windows_saves_them_give_the_same_config(tmp_path, monkeypatch):
    monkeypatch.setenv("FROM_OUTSIDE", "outside")
    text = MODEL + '[bot]\ninstructions = """${GREETING} ${FROM_OUTSIDE}\n$${KEPT} ${amount}"""\n'
    dotenv = '# a comment\nexport GREETING = "h€llo $x"\nFROM_OUTSIDE=inside\n'
    config = load(tmp_path, *("\ufeff" + one.replace("\n", "\r\n") for one in (text, dotenv)))
    assert config.settings.bot.instructions == "h€llo $x outside\n${KEPT} ${amount}"
    assert config.database == tmp_path / "nodbot.db"


def test_a_line_of_dotenv_that_cannot_be_read_is_named_without_its_text(tmp_path):
    with pytest.raises(ConfigError, match=r"^\.env, line 2, cannot be read; write it as NAME=value\.$"):
        load(tmp_path, MODEL, "A=1\nTELEGRAM_BOT_TOKEN: 123:secret\n")


async def test_a_python_tool_finds_dotenv_in_its_environment_also_after_an_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    (tmp_path / "t.py").write_text('import os\ndef t() -> str:\n    """D."""\n    return os.environ["ITS_KEY"]\n')
    for value in ("first", "second"):
        toolbox = load(tmp_path, MODEL + '[tools.t]\nkind = "python"\nfunction = "t.py:t"', f"ITS_KEY={value}").toolbox
        assert await run(toolbox, "t") == value
        await toolbox.close()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"TELEGRAM_BOT_TOKEN": ""}, "TELEGRAM_BOT_TOKEN is not set; get a token from @BotFather"),
        pytest.param(
            {"TELEGRAM_BOT_TOKEN": "1:wrong-secret"},
            "TELEGRAM_BOT_TOKEN was rejected by Telegram",
            marks=pytest.mark.integration,
        ),
        pytest.param(
            {"OPENAI_API_KEY": "", "OPENAI_BASE_URL": ""}, "OPENAI_API_KEY is not set", marks=pytest.mark.integration
        ),
        ({"OPENAI_API_KEY": "sk-wrong-secret"}, "Check OPENAI_API_KEY"),
    ],
)
async def test_a_missing_or_rejected_token_or_key_stops_the_start_with_its_fix(sqlite_world, change, cause):
    world = sqlite_world
    world.model.key = world.environment["OPENAI_API_KEY"]
    world.environment |= change
    code, _, errors = await world.command("run")
    assert (code, errors.startswith(f"{world.config}: "), cause in errors) == (1, True, True)
    assert ("Traceback" in errors, "wrong-secret" in errors) == (False, False)
