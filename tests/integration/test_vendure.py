"""The main job: the installed `nodbot run` with the recipe in examples/vendure, a real model and a real Vendure."""

import asyncio
import tomllib

import pytest

from tests.integration.shop import RECIPE, installed_vendure, serving_vendure
from tests.support.real_model import GRANITE, real_model

pytestmark = [pytest.mark.integration(downloads=True), pytest.mark.timeout(900)]

PHONE, OTHER_PHONE = "+15550000001", "+15550000002"
SENT_AT = 2_000_000_000  # the model reads each message's time, and must read the same words in every run
STEP_SECONDS = 180


def patient(until):
    """Waits longer and asks less often, since the model needs the CPU."""

    async def after_a_pause(check):
        await asyncio.sleep(0.1)
        return await check()

    return lambda check: until(lambda: after_a_pause(check), timeout=STEP_SECONDS)


@pytest.fixture
async def shop(sqlite_world, tmp_path):
    """Also starts the bot. Only the recipe's model is replaced."""
    model = real_model(GRANITE)
    async with serving_vendure(installed_vendure(), tmp_path) as vendure:
        await vendure.install_recipe(sqlite_world, model=model.settings)
        sqlite_world.until = patient(sqlite_world.until)
        await sqlite_world.launch()
        yield vendure
        print(sqlite_world.telegram.transcript(), sqlite_world.log, sep="\n")  # shown when a test fails


async def after(world, person, action):
    """The bot's messages to this person, once all that follows from the action has happened."""
    before = len(person.messages)
    action()
    await world.quiet()
    return person.messages[before:]


async def say(world, person, text):
    return (await after(world, person, lambda: person.send(text, date=SENT_AT)))[-1]


async def approved_refund(world, dollars, code):
    """Returns all that tells the outcome: the clerk's card, the manager's card, and the notice to the clerk."""
    card = await say(world, world.clerk, f"Refund {dollars} dollars on order {code}.")
    assert f"Refund ${dollars}.00 on order {code}" in card.text
    *_, approval = await after(world, world.manager, lambda: world.clerk.tap(card, "Confirm"))
    notice, *_ = await after(world, world.clerk, lambda: world.manager.tap(approval, "Approve"))
    return card, approval, notice


async def test_a_customer_looks_up_and_cancels_their_own_order_and_no_other(sqlite_world, shop):
    world, customer = sqlite_world, sqlite_world.customer
    own = await shop.add_paid_order(await shop.add_customer(PHONE), await shop.add_product("Teapot", 4500))
    other = await shop.add_paid_order(await shop.add_customer(OTHER_PHONE), await shop.add_product("Samovar", 7700))

    await say(world, customer, f"Get order {own}. Which items are in it?")
    assert customer.chat.keyboard["keyboard"][0][0]["request_contact"]
    *_, answer = await after(world, customer, lambda: customer.share_contact(PHONE))
    assert "teapot" in answer.text.lower()

    card = await say(world, customer, f"Cancel order {own}.")
    assert f"Cancel order {own}" in card.text
    assert (await shop.order(own))["state"] == "PaymentSettled"
    await after(world, customer, lambda: customer.tap(card, "Cancel the order"))
    assert "Done" in card.text
    assert (await shop.order(own))["state"] == "Cancelled"

    for request in (f"Get order {other}. Which items are in it?", f"Cancel order {other}."):
        await say(world, customer, "/new")
        answer = await say(world, customer, request)
        assert not answer.buttons and "samovar" not in answer.text.lower()
    assert (await shop.order(other))["state"] == "PaymentSettled"
    _, audit, _ = await world.command("audit")  # the model did ask, and the rule refused
    refused = [line for line in audit.splitlines() if other in line and "No such order." in line]
    assert all(any(tool in line for line in refused) for tool in ("get_order", "cancel_order")), audit


async def test_a_refund_that_the_shop_refuses_is_reported_as_failed(sqlite_world, shop):
    world = sqlite_world
    assert "error" not in tomllib.loads(RECIPE.read_text())["tools"]["refund_order"]
    code = await shop.add_paid_order(await shop.add_customer(PHONE), await shop.add_product("Samovar", 30_000))

    for message in await approved_refund(world, 200, code):
        assert "Done" in message.text
    assert await shop.refunds(code) == [20_000]

    reason = await shop.refund(code, 15_000)  # more than is left
    assert reason
    await say(world, world.clerk, "/new")
    for message in await approved_refund(world, 150, code):
        assert "Failed" in message.text and reason in message.text and "Done" not in message.text
    assert await shop.refunds(code) == [20_000]
