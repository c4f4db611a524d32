"""The reads that the program makes for the model."""

import pytest
from aiohttp import web

from bot.config.load import load_config
from tests.support.model_server import Say
from tests.support.world import GROUP
from tools.mistakes import ConfigError

BOT = "@nod_playground_bot"
MINE = """
bot.context = ["my_order"]
checks = { calls = true, answers = true }

[tools.my_order]
kind = "http"
effect = "read"
title = "Your order"
description = "Your latest order."
roles = ["everyone"]
connection = "shop"
url = "/orders/A1"
query.customer = "{customer}"
bind.customer = "user.telegram_id"
select = "{status: status, total: total}"
"""


def reads(world):
    return len(world.shop.requests) - len(world.shop.writes)


@pytest.fixture
async def shop(sqlite_world):
    await sqlite_world.start(MINE)
    return sqlite_world


async def test_a_question_about_the_context_takes_one_request_and_its_figures_have_a_source(world):
    await world.start(MINE)
    world.model.will_say("It is pending, and costs 30.")
    answer = await world.ask(world.customer, "Where is my order?")
    assert len(world.model.requests) == 1
    assert world.last_results == ['{"status":"pending","total":30}']
    assert world.model.requests[0].messages[-1].role == "user"
    assert "Your order" in answer.text
    assert "⚠️" not in answer.text
    assert await world.rows("SELECT tool, detail, turn_id FROM audit") == [("my_order", "context", 1)]


async def test_a_context_that_finds_nothing_is_not_named_under_the_answer(sqlite_world):
    await sqlite_world.start(MINE.replace("{status: status, total: total}", "`[]`"))
    answer = await sqlite_world.ask(sqlite_world.customer, "Hello")
    assert sqlite_world.last_results == ["[]"]
    assert "Your order" not in answer.text


async def test_it_is_read_again_only_after_a_quiet_spell_and_each_request_starts_with_the_last(shop):
    await shop.ask(shop.customer, "Hello")
    await shop.ask(shop.customer, "And?")
    assert reads(shop) == 1
    shop.shop.orders["A1"]["status"], shop.clock_ahead = "shipped", 301
    await shop.ask(shop.customer, "And now?")
    assert "shipped" in shop.last_results[-1]
    before, after = (one.messages for one in shop.model.requests[-2:])
    assert after[: len(before)] == before


async def test_it_is_fresh_after_a_write_and_outlives_new(shop):
    shop.model.will_call("refund", order_id="A1", amount=5)
    shop.model.will(Say("Anything else?"))
    await shop.restart(MINE + '[tools.refund]\nroles = ["everyone"]\nunscoped = true')
    card = await shop.ask(shop.customer, "Refund 5 on A1")
    shop.shop.orders["A1"]["total"] = 25
    await shop.decide(shop.customer, card)
    await shop.ask(shop.customer, "What is left?")
    assert shop.last_results[-1] == '{"status":"pending","total":25}'
    await shop.ask(shop.customer, "/new")
    await shop.ask(shop.customer, "Hello")
    assert shop.last_results == ['{"status":"pending","total":25}']


async def test_it_asks_nothing_and_is_read_once_the_person_has_said_who_they_are(sqlite_world):
    world = sqlite_world
    await world.start(MINE.replace("user.telegram_id", "user.phone"))
    assert "Heard: Hello" in (await world.ask(world.customer, "Hello")).text
    assert (world.last_results, await world.rows("SELECT 1 FROM audit")) == ([], [])
    async with world.app.database.transaction() as tx:
        await tx.run("UPDATE users SET phone = '+4915112345678'")
    await world.ask(world.customer, "Hello again")
    assert "pending" in world.last_results[0]


async def test_a_failed_read_is_said_to_have_failed_and_is_tried_at_the_next_turn(shop):
    async def fail(_request):
        return web.Response(status=500)

    shop.shop.on_read = fail
    await shop.ask(shop.customer, "Hello")
    assert '"error"' in shop.last_results[0]
    shop.shop.on_read = None
    await shop.ask(shop.customer, "Hello")
    assert "pending" in shop.last_results[-1]


async def test_it_is_not_read_for_someone_without_the_role_or_in_a_group(sqlite_world):
    world = sqlite_world
    await world.start(MINE.replace('["everyone"]', '["manager"]'))
    await world.ask(world.customer, "Hello")
    await world.ask(world.telegram.person(world.manager.id, chat=GROUP), f"{BOT} hello")
    assert reads(world) == 0
    await world.ask(world.manager, "Hello")
    assert reads(world) == 1


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ('bot.context = ["refund"]', "not a read tool"),
        ('bot.context = ["get_order"]', "needs the argument order_id"),
        (MINE.replace('["everyone"]', "[]"), "open to nobody"),
    ],
)
async def test_a_read_that_the_program_could_never_make_is_a_mistake(sqlite_world, extra, said):
    sqlite_world.configure(extra)
    with pytest.raises(ConfigError, match=said):
        load_config(sqlite_world.config, environment=sqlite_world.environment)
