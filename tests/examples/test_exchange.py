"""examples/exchange, as a customer meets it."""

import pytest

from tests.support.recipes import install

JACKET, LARGER, SOLD_OUT, LINED = "7730021", "7730458", "7730460", "7730777"
SOCKS, CHEAPER_SOCKS, TORCH = "5120003", "5120009", "9001100"
USUAL = {"order_id": "A-20417", "item_ids": [JACKET], "new_item_ids": [LARGER], "gift_card": "GIFT-4821"}


@pytest.fixture
async def shop(sqlite_world):
    world = sqlite_world
    world.sql, world.buyer = install(world, "exchange", "shop.db"), world.telegram.person(111)
    await world.start()
    return world


async def exchange(shop, **changes):
    """The customer has named every value, so that none is in doubt."""
    arguments = USUAL | changes
    shop.model.will_call("exchange_items", **arguments)
    answer = await shop.ask(shop.buyer, f"Please exchange: {arguments}")
    await shop.quiet()
    return answer


async def test_two_items_are_exchanged_with_one_tap_on_a_card_of_names_and_prices(shop):
    card = await exchange(shop, item_ids=[JACKET, SOCKS], new_item_ids=[LARGER, CHEAPER_SOCKS])
    for words in ("Rain jacket (blue, M): $89.00", "Hiking socks (cotton): $12.00", "You pay: $2.50", "holds $22.50"):
        assert words in card.text
    assert not [one for one in (JACKET, LARGER, "{", "_", "get back") if one in card.text]
    await shop.decide(shop.buyer, card, "Exchange")
    assert "Write the number 1 on the parcel" in card.text
    assert shop.sql("SELECT balance FROM gift_cards WHERE code = 'GIFT-4821'") == [(2250,)]
    assert shop.sql(f"SELECT stock FROM items WHERE id IN ('{LARGER}', '{CHEAPER_SOCKS}') ORDER BY 1") == [(1,), (11,)]
    assert "only once" in (await exchange(shop)).text


async def test_a_cheaper_item_gives_back_from_what_was_paid(shop):
    card = await exchange(shop, item_ids=[SOCKS], new_item_ids=[CHEAPER_SOCKS])
    assert ("You get back: $3.00" in card.text, "You pay" in card.text) == (True, False)


async def test_no_card_is_shown_that_breaks_a_rule(shop):
    for changes, reason in [
        ({"item_ids": [JACKET, CHEAPER_SOCKS], "new_item_ids": [LARGER, SOCKS]}, "not in this order"),
        ({"new_item_ids": [TORCH]}, "same product"),
        ({"item_ids": [JACKET, SOCKS], "new_item_ids": [CHEAPER_SOCKS, LARGER]}, "same product"),
        ({"item_ids": [JACKET, SOCKS]}, "same product"),
        ({"new_item_ids": [JACKET]}, "already have"),
        ({"new_item_ids": [SOLD_OUT]}, "sold out"),
        ({"new_item_ids": ["404"]}, "No such item"),
        ({"new_item_ids": [LINED]}, "does not cover"),
        ({"new_item_ids": [LINED], "gift_card": "GIFT-7710"}, "No such gift card"),
        ({"order_id": "A-20388"}, "No such order"),
        ({"order_id": "A-20502"}, "Only a delivered order"),
    ]:
        assert not (await exchange(shop, **changes)).buttons
        assert reason in shop.last_results[-1]
    assert await shop.rows("SELECT id FROM confirmations") == []


@pytest.mark.parametrize(
    ("change", "reason"),
    [("UPDATE items SET stock = 0", "sold out"), ("UPDATE gift_cards SET balance = 549", "does not cover")],
)
async def test_the_rules_hold_at_the_tap_too(shop, change, reason):
    card = await exchange(shop)
    shop.sql(change)
    await shop.decide(shop.buyer, card, "Exchange")
    assert (reason in card.text, shop.sql("SELECT * FROM exchanges")) == (True, [])


async def test_another_customers_purchase_does_not_void_the_card(shop):
    card = await exchange(shop)
    shop.sql(f"UPDATE items SET stock = stock - 1 WHERE id = '{LARGER}'")
    await shop.decide(shop.buyer, card, "Exchange")
    assert shop.sql("SELECT charged FROM exchanges") == [(550,)]
