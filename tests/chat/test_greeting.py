import pytest

from bot.config.load import load_config
from tools.mistakes import ConfigError

GREETING = """
[bot]
greeting = { en = "Welcome to the tea shop.", ru = "Добро пожаловать." }
starters = [
  { en = "Where is my order?", ru = "Где мой заказ?" },
  "Opening hours",
  { label = "Our site", url = "https://shop.example/" },
]
"""


async def test_start_greets_in_the_readers_language_and_a_starter_asks_the_model(sqlite_world):
    world = sqlite_world
    await world.start(GREETING)
    reader = world.telegram.person(7, language_code="ru")
    greeting = await world.ask(reader, "/start")
    assert greeting.text == "Добро пожаловать."
    assert not world.model.requests
    await world.restart()
    await world.decide(reader, greeting, "Где мой заказ?")
    assert "Heard: Где мой заказ?" in reader.messages[-1].text


async def test_a_starter_outlives_an_edit_of_the_others_and_a_removed_one_goes_stale(sqlite_world):
    world = sqlite_world
    await world.start(GREETING)
    greeting = await world.ask(world.customer, "/start")
    await world.restart('bot.starters = ["Opening hours"]')
    assert "no longer works" in await world.decide(world.customer, greeting, "Where is my order?")
    await world.decide(world.customer, greeting, "Opening hours")
    assert "Heard: Opening hours" in world.customer.messages[-1].text


async def test_without_a_greeting_start_lists_the_business_and_help_adds_the_rest(sqlite_world):
    world = sqlite_world
    await world.start("[reminders]")
    start, listing = [(await world.ask(world.clerk, command)).text for command in ("/start", "/help")]
    assert "Get order" in start
    assert "reminder" not in start.lower()
    assert listing.index("Refund") < listing.lower().index("reminder")


@pytest.mark.parametrize(
    ("starter", "said"),
    [
        ('" "', r"bot.starters\[1\] is empty"),
        ('{ label = "Mine", tool = "my_order" }', r"bot.starters\[1\].tool .* not a tool"),
        ('{ label = "Mine", tol = "get_order" }', r"bot.starters\[1\].tol"),
    ],
)
async def test_a_wrong_starter_is_named(sqlite_world, starter, said):
    sqlite_world.configure(f'bot.starters = ["Hello", {starter}]')
    with pytest.raises(ConfigError, match=said):
        load_config(sqlite_world.config, environment=sqlite_world.environment)
