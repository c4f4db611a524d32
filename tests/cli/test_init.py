import re
from pathlib import Path

from bot.app import running
from bot.config.load import load_config
from tests.support.terminal import at_a_terminal

ROOT = Path(__file__).parents[2]


async def test_without_a_terminal_it_writes_files_that_pass_the_check(nodbot, tmp_path):
    config = tmp_path / "new" / "nodbot.toml"
    ran = await nodbot(config, "init")
    assert ran.code == 0 and "@BotFather" in ran.out and "OPENAI_API_KEY" in ran.out
    assert config.with_name(".env").stat().st_mode & 0o777 == 0o600
    assert (await nodbot(config, "check", "--offline")).code == 0

    assert "non-commercial" in config.read_text()
    config.write_text(re.sub(r'# (\[tools.weather\]|kind = "weather")', r"\1", config.read_text()))
    assert "weather" in load_config(config).toolbox.tools


async def test_nothing_is_overwritten(nodbot, tmp_path):
    config, dotenv = tmp_path / "nodbot.toml", tmp_path / ".env"
    dotenv.write_text("ANTHROPIC_API_KEY=mine")
    assert (await nodbot(config, "init")).code == 0
    assert load_config(config).settings.model.api == "anthropic"
    config.write_text("# mine")
    assert (await nodbot(config, "init")).code == 1
    assert (config.read_text(), dotenv.read_text()) == ("# mine", "ANTHROPIC_API_KEY=mine")


async def test_a_newcomer_gets_an_answer_to_the_message_that_gave_their_id(sqlite_world):
    world = sqlite_world
    world.config.unlink()
    world.model.key = "sk-the-right-key"
    servers = {name: world.environment[name] for name in ("TELEGRAM_API_URL", "OPENAI_BASE_URL")}
    world.other_customer.send("A stranger was first")
    async with at_a_terminal(world, "init", environment=servers) as terminal:
        await terminal.answer("Token (hidden", world.telegram.token)
        await terminal.answer("Your Telegram id", "")
        await terminal.answer("id 2). Is that you?", "n")
        world.customer.send("My first question")
        await terminal.answer("id 1). Is that you?", "y")
        await terminal.answer("Provider", "")
        await terminal.answer("API key", world.model.key)
        await terminal.shows("nodbot run")
        assert await terminal.process.wait() == 0
        assert world.telegram.token not in terminal.screen and world.model.key not in terminal.screen
    config = load_config(world.config, environment=servers)
    assert config.roles == {"admin": [1]}
    async with running(config):
        await world.told(world.customer, "Heard: My first question")


async def test_a_wrong_token_or_key_is_asked_for_again(nodbot, types, sqlite_world, tmp_path, monkeypatch):
    world, config = sqlite_world, tmp_path / "new" / "nodbot.toml"
    monkeypatch.setenv("TELEGRAM_API_URL", world.telegram.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-meant-for-openai")
    world.model.key = "right #key"
    server = ("3", world.model.url, "qwen")
    types("1:wrong", world.telegram.token, "@me", "7", *server, "sk-wrong-key", "n", *server, world.model.key)
    ran = await nodbot(config, "init")
    assert ran.code == 0 and "was rejected" in ran.out and "sk-wrong-key" not in ran.out
    assert (await nodbot(config, "check")).code == 0


def test_env_example_names_exactly_what_the_source_reads():
    source = "".join(
        file.read_text() for package in ("bot", "tools", "storage") for file in (ROOT / package).rglob("*.py")
    )
    read = set(re.findall(r'"((?:TELEGRAM|OPENAI|ANTHROPIC|NODBOT)_[A-Z_]+|[A-Z]+_PROXY|SSL_CERT_[A-Z]+)"', source))
    read |= set(re.findall(r'(?:environ(?:ment)?(?:\.get\(|\[)|getenv\()"([A-Z_]+)"', source))
    assert set(re.findall(r"^(?:# )?([A-Z_]+)=", (ROOT / ".env.example").read_text(), re.MULTILINE)) == read
