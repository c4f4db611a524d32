"""Every tool of the recipe in examples/vendure, against a real Vendure. The model is scripted."""

import tomllib

import pytest
import tomlkit

from storage.json_text import load
from tests.integration.shop import PERMISSIONS, RECIPE, installed_vendure, serving_vendure

pytestmark = [pytest.mark.integration(downloads=True), pytest.mark.timeout(900)]

PHONE = "+15550000001"
TWO_ITEMS = [{"sku": "Teapot", "quantity": 2}, {"sku": "Samovar", "quantity": 1}]


@pytest.fixture
async def shop(sqlite_world, tmp_path):
    async with serving_vendure(installed_vendure(), tmp_path) as vendure:
        sqlite_world.environment |= {"VENDURE_URL": vendure.url, "VENDURE_KEY": await vendure.api_key(PERMISSIONS)}
        usual = tomllib.loads(sqlite_world.config.read_text())
        recipe = tomllib.loads(RECIPE.read_text()) | {name: usual[name] for name in ("model", "limits", "checks")}
        sqlite_world.config.write_text(tomlkit.dumps(recipe))
        await sqlite_world.start()
        yield vendure
        print(sqlite_world.telegram.transcript())  # shown when a test fails


async def refusal(world, person, tool, /, **arguments):
    assert not (await world.lookup(person, tool, **arguments)).buttons
    return load(world.last_results[-1])["error"]


async def test_a_customer_browses_orders_two_products_with_one_tap_and_cancels(sqlite_world, shop):
    world, customer = sqlite_world, sqlite_world.customer
    account = await shop.add_customer(PHONE)
    await shop.add_product("Teapot", 4550)
    await shop.add_product("Samovar", 137_680)

    await world.lookup(customer, "find_products", word="tea")
    assert load(world.last_results[-1]) == [{"sku": "Teapot", "name": "Teapot", "price": 4550, "in_stock": True}]

    await world.lookup(customer, "place_order", items=TWO_ITEMS)
    customer.share_contact(PHONE)
    await world.quiet()
    assert "add a delivery address" in world.last_results[-1]
    await shop.add_address(account)
    assert "in stock" in await refusal(world, customer, "place_order", items=[{"sku": "Teapot", "quantity": 11}])

    # Each line is in stock, and both together are not. The shop refuses the second, and the draft is deleted.
    card = await world.card(customer, "place_order", items=[{"sku": "Teapot", "quantity": 6}] * 2)
    await world.decide(customer, card, "Order")
    assert "Nothing was changed" in card.text and await shop.orders() == []

    card = await world.card(customer, "place_order", items=TWO_ITEMS)
    for line in ("2 × Teapot: $91.00", "1 × Samovar: $1,376.80", "1 Main Street, Berlin", "To pay: $1,467.80"):
        assert line in card.text
    assert "{" not in card.text and await shop.orders() == []
    await world.decide(customer, card, "Order")
    (order,) = await shop.orders()
    assert f"Your order number is {order['code']}" in card.text
    assert (order["state"], order["totalWithTax"], order["customer"]["id"]) == ("ArrangingPayment", 146_780, account)
    assert (order["shippingAddress"], order["lines"]) == ({"city": "Berlin"}, [{"quantity": 2}, {"quantity": 1}])

    card = await world.card(customer, "cancel_order", code=order["code"])
    assert "2 × Teapot" in card.text and "Total: $1,467.80" in card.text
    await world.decide(customer, card, "Cancel the order")
    assert (await shop.order(order["code"]))["state"] == "Cancelled"

    dearer = """mutation { updateShippingMethod(input: {id: 1, translations: [], calculator: {
        code: "default-shipping-calculator", arguments: [
            {name: "rate", value: "490"}, {name: "includesTax", value: "include"}, {name: "taxRate", value: "0"}
        ]}}) { id } }"""
    await shop.ask(dearer)
    await world.decide(customer, card := await world.card(customer, "place_order", items=TWO_ITEMS), "Order")
    assert "cost more than its card said" in card.text and len(await shop.orders()) == 1


async def test_staff_add_to_the_stock_and_refund_no_more_than_was_paid(sqlite_world, shop):
    world, clerk = sqlite_world, sqlite_world.clerk
    product = await shop.add_product("Samovar", 156_380)
    code = await shop.add_paid_order(await shop.add_customer(PHONE), product)

    card = await world.card(clerk, "add_stock", sku="Samovar", count=5)
    assert "Add 5 to the stock of Samovar" in card.text and "10 → 15" in card.text
    await world.decide(clerk, card)
    assert await shop.stock(product) == 15

    for amount in (4000, 1563.81):
        assert "more than the order's total" in await refusal(world, clerk, "refund_order", code=code, amount=amount)
    card = await world.card(clerk, "refund_order", code=code, amount=1563.8)
    assert f"Refund $1,563.80 on order {code}" in card.text and "Refunded so far: $0.00" in card.text
    await world.decide(clerk, card)
    assert await shop.refunds(code) == []
    await world.decide(world.manager, world.manager.messages[-1], "Approve")
    assert await shop.refunds(code) == [156_380]
