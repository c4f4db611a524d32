"""Every suggestion on the demo's page, with the model that the demo downloads."""

import os
import re
import sqlite3
import time
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.app import running
from bot.demo import sample_weather, website
from bot.demo.people import PEOPLE_FOR_THE_SMALL_MODEL as PEOPLE
from bot.demo.shop import set_up_shop, with_sample_weather
from bot.demo.small_model import fetch_small_model
from bot.playground.launch import environment_for
from bot.playground.loopback import serve
from tests.integration.test_vendure import after, patient
from tests.support.real_model import GRANITE, real_model
from tools.kinds.places import zones

pytestmark = [pytest.mark.integration(downloads=True), pytest.mark.timeout(900)]

# The model reads times and dates, and must read the same words in every run. Set this to try others.
NOW = int(os.environ.get("NODBOT_TEST_TIME", 1_800_000_000))

# Patterns that the bot's messages must hold. A card is confirmed, so those of a write are in its receipt.
EXPECTED = {
    "Where is my order DD20250001?": ["shipped"],
    "Cancel order DD20250002": ["DD20250002 is cancelled"],
    "Is jasmine tea in stock?": [r"\b42\b|is in stock"],
    "Weather in London": ["12|15", "sample data"],  # now, or the day's high
    "Remember that I like oolong": ["Remember: .*oolong", "✅"],
    "取消订单 DD20250002": ["DD20250002 已取消"],
    "Message the customer of DD20250001: Enjoy your tea!": ["Enjoy your tea", "✅"],
    "Show this week's sales": ["912"],
    "/notices": ["unpaid"],
    "北京天气怎么样？": ["14|17", "sample data"],
    "Has order DD20250003 been delivered?": ["delivered"],
    "Refund $20.00 on order DD20250005": [r"Refunded \$20\.00"],
    "Refund $150.00 on order DD20250003": [r"Refund \$150\.00", "approv"],
    "Refund 120 on order DD20250003": [r"Refund \$120\.00", "approv"],
    "Cancel order DD20250004": ["DD20250004 is cancelled"],
    "给订单 DD20250005 退款 12.5": [r"12\.50", "✅"],
    "/help": ["/new"],
}
# A mark of doubt, the program's advice repeated, or the order's total taken for a refund.
WRONG = re.compile(
    r"⚠|reply_if|nothing to add|already.shown|✓|apologi[sz]e|(was|will be) refunded \$6|640(\.00)? has been"
)
RAW = re.compile(r"^(\w+ |\[)?[{\[].*", re.MULTILINE)  # the calls and results under an answer


@asynccontextmanager
async def demo_in(world, language):
    real_model(GRANITE)  # skips, unless real models are wanted
    model = await fetch_small_model(print)
    world.until, world.clock_ahead = patient(world.until), NOW - time.time()
    people = {
        one.id: world.telegram.person(one.id, first_name=one.name, language_code=language, started=True)
        for one in PEOPLE
    }
    async with serve(sample_weather.application()) as url, serve(website.application(world.folder)) as site:
        config = with_sample_weather(set_up_shop(world.folder, site), environment_for(world.telegram), model, url)
        with closing(sqlite3.connect(world.folder / "shop.db")) as shop, shop:
            days = f"{(NOW // 86_400 - int(time.time()) // 86_400):+} days"
            shop.execute("UPDATE orders SET placed_on = date(placed_on, ?)", [days])
            shop.execute("UPDATE daily_sales SET day = date(day, ?)", [days])
            shop.execute("DELETE FROM closing_prices WHERE day < (SELECT max(day) FROM closing_prices)")
            shop.execute("UPDATE closing_prices SET day = date(day, ?)", [days])
        async with running(replace(config, clock=world.now)) as world.app:
            yield people


def is_card(message):
    return any(button.get("style") == "success" for button in message.buttons)


async def press(world, person, phrase):
    """What the bot says to a visitor who presses the button, and confirms its card."""
    before, world.clock_ahead = len(person.messages), NOW - time.time()
    said = await after(world, person, lambda: person.send(phrase, date=NOW))
    if card := next((message for message in said if is_card(message)), None):
        await after(world, person, lambda: person.tap_data(card, card.rows[0][0]["callback_data"]))
    return "\n".join(message.text for message in person.messages[before:])


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("is_first_message", [True, False], ids=["each by itself", "one after another"])
async def test_every_suggestion_works(sqlite_world, monkeypatch, is_first_message, language):
    monkeypatch.setattr(zones, "now", lambda: datetime.fromtimestamp(NOW, UTC))
    world, wrong = sqlite_world, []
    async with demo_in(world, language) as people:
        for persona in PEOPLE:
            person = people[persona.id]
            for phrase in persona.translated.get(language, persona.phrases):
                if is_first_message:
                    await after(world, person, lambda person=person: person.send("/new", date=NOW))
                said = await press(world, person, phrase)
                print(f"--- {persona.name}: {phrase}\n{said}")
                if WRONG.search(said) or not all(
                    re.search(pattern, RAW.sub("", said), re.I) for pattern in EXPECTED[phrase]
                ):
                    wrong.append(f"{persona.name}: {phrase}")
    assert wrong == []
