"""Every tool of the recipe in examples/vendure, against a real Vendure. The model is scripted."""

import tomllib
from io import BytesIO

import pytest
from PIL import Image

from storage.json_text import load
from tests.integration.shop import installed_vendure, serving_vendure

pytestmark = [pytest.mark.integration(downloads=True), pytest.mark.timeout(900)]

PHONE = "+15550000001"
TWO_ITEMS = [{"sku": "Teapot", "quantity": 2}, {"sku": "Samovar", "quantity": 1}]


@pytest.fixture
async def shop(sqlite_world, tmp_path):
    async with serving_vendure(installed_vendure(), tmp_path) as vendure:
        usual = tomllib.loads(sqlite_world.config.read_text())
        await vendure.install_recipe(sqlite_world, **{name: usual[name] for name in ("model", "limits", "checks")})
        await sqlite_world.launch()
        yield vendure
        print(sqlite_world.telegram.transcript(), sqlite_world.log, sep="\n")  # shown when a test fails


async def refusal(world, person, tool, /, **arguments):
    assert not (await world.lookup(person, tool, **arguments)).buttons
    return load(world.last_results[-1])["error"]


async def test_a_customer_browses_orders_two_products_with_one_tap_and_cancels(sqlite_world, shop):
    world, customer = sqlite_world, sqlite_world.customer
    account = await shop.add_customer(PHONE)
    await shop.add_product("Teapot", 4550)
    await shop.add_product("Samovar", 137_680)

    await world.lookup(customer, "find_products", word="tea")
    found = {"sku": "Teapot", "name": "Teapot", "price": 4550, "in_stock": True, "picture": None}
    assert load(world.last_results[-1].partition("\n")[0]) == [found]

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


async def tap(world, person, message, label):
    await world.decide(person, message, label)
    return person.messages[-1]


async def test_a_day_of_taps_photos_and_the_shops_own_events(sqlite_world, shop):
    world, customer, manager = sqlite_world, sqlite_world.customer, sqlite_world.manager
    account = await shop.add_customer(PHONE)
    await shop.add_address(account)
    Image.new("RGB", (1200, 900), "red").save(png := BytesIO(), "PNG")
    picture = await shop.add_picture(png.getvalue())
    teapot, _ = [await shop.add_product(name, 4550, picture) for name in ("Teapot", "Samovar")]

    greeting = await world.ask(customer, "/start")
    products = await tap(world, customer, greeting, "Browse")
    assert sorted(one.text for one in customer.photos) == ["Samovar, $45.50", "Teapot, $45.50"]
    assert Image.open(BytesIO(customer.photos[0].file.content)).size == (500, 375)  # as the asset server scales it
    await tap(world, customer, products, "Order Teapot")
    customer.share_contact(PHONE)
    await world.quiet()
    receipt = await tap(world, customer, customer.messages[-1], "Order")
    assert f"Your order number is {(await shop.orders())[0]['code']}" in receipt.text

    code = await shop.add_paid_order(account, teapot)
    await shop.ship(code)
    shipped = await world.told(customer, f"Your order {code} has shipped.")
    await tap(world, customer, greeting, "Where is my order?")
    assert len(world.model.requests) == 1
    assert any(f'"code":"{code}","state":"Shipped"' in one for one in world.last_results)
    assert "Teapot" in (await tap(world, customer, shipped, "What is in it?")).text

    code = await shop.add_paid_order(account, teapot)
    await shop.cancel(code)
    asked = [await world.told(one, f"Order {code} was cancelled") for one in (manager, world.other_manager)]
    await tap(world, manager, await tap(world, manager, asked[0], "Refund it"), "Confirm")
    assert "already decided" in await world.decide(world.other_manager, asked[1], "Refund it")
    assert await shop.refunds(code) == [4550]

    await world.lookup(manager, "stock_levels", word="a")
    await world.quiet()
    assert [one.text for one in manager.photos] == ["Stock levels"]
