"""Lookups, values and lines, through the whole bot."""

import asyncio

import pytest

from tests.support.exchange import EXCHANGE, stock
from tests.support.world import CUSTOMER, MANAGER

SHIRT = {"order_id": "A1", "item_ids": ["s"], "new_item_ids": ["l"]}


@pytest.fixture
def world(sqlite_world):
    stock(sqlite_world.shop)
    return sqlite_world


async def confirm(world, person, card):
    await world.decide(person, card, card.buttons[0]["text"])


async def test_an_exchange_names_its_items_and_its_price_and_runs_with_them(world):
    await world.start(EXCHANGE)
    card = await world.card(world.customer, "exchange_items", **SHIRT)
    for words in ("Exchange items of order A1", "You send back", "Shirt S", "Shirt L, €30.10", "To pay", "€10.20"):
        assert words in card.text
    assert "ids" not in card.text and "Mug" not in card.text
    assert [button["text"] for button in card.buttons[:2]] == ["Exchange", "Keep my items"]
    await confirm(world, world.customer, card)
    assert [seen.body for seen in world.shop.writes] == [{"old": ["s"], "new": ["l"], "cents": 1020, "by": "User 1"}]
    assert "R1: you paid €10.20" in card.text
    audited = await world.rows("SELECT tool, user_id FROM audit WHERE detail = 'lookup' ORDER BY tool")
    assert audited == [("get_gift_card", CUSTOMER)] * 2 + [("get_item", CUSTOMER)] * 2


async def test_each_rule_of_an_exchange_is_kept_before_any_card(world):
    await world.start(EXCHANGE)
    for change, refusal in [
        ({"order_id": "B2"}, "No such order."),
        ({"item_ids": ["s", "other"]}, "not in the order"),
        ({"new_item_ids": ["xs"]}, "sold out"),
        ({"new_item_ids": ["odd"]}, "sold out"),
        ({"new_item_ids": ["cup"]}, "Not the same."),
        ({"new_item_ids": ["xl"]}, "does not cover"),
        ({"new_item_ids": ["l", "absent"]}, "Not found"),
        ({"new_item_ids": ["nameless"]}, "lacks a value that the card must show"),
        ({"new_item_ids": ["l"] * 51}, "at most 50"),
    ]:
        answer = await world.lookup(world.customer, "exchange_items", **SHIRT | change)
        assert refusal in world.last_results[-1] and "Exchange items of" not in answer.text
        await world.quiet()
    assert await world.rows("SELECT id FROM confirmations") == []


async def test_nothing_is_looked_up_for_a_call_that_the_first_rule_refuses(world):
    await world.start(EXCHANGE)
    await world.lookup(world.customer, "exchange_items", **SHIRT | {"item_ids": ["other"]})
    assert [seen.path for seen in world.shop.requests] == ["/orders/A1"]


async def test_lookups_run_side_by_side(world):
    everyone = asyncio.Barrier(3)

    async def wait_for_the_others(request):
        if "orders" not in request.path:
            await everyone.wait()

    world.shop.on_read = wait_for_the_others
    await world.start(EXCHANGE)
    card = await world.card(
        world.customer, "exchange_items", **SHIRT | {"item_ids": ["s", "m"], "new_item_ids": ["l", "cup"]}
    )
    assert card.text.index("Shirt L") < card.text.index("Cup")


async def test_a_price_that_changes_before_the_tap_gives_a_fresh_card(world):
    await world.start(EXCHANGE)
    card = await world.card(world.customer, "exchange_items", **SHIRT)
    world.shop.orders["l"]["price"] = 25
    await confirm(world, world.customer, card)
    fresh = world.customer.messages[-1]
    assert "€5.10" in fresh.text and not world.shop.writes
    await world.restart()
    await confirm(world, world.customer, fresh)
    assert [seen.body["cents"] for seen in world.shop.writes] == [510]


async def test_a_refusal_at_the_tap_and_a_receipt_are_in_each_readers_language(world):
    await world.start(EXCHANGE + 'approval = { role = "manager", when.difference.minimum = 10 }')
    customer = world.telegram.person(CUSTOMER, language_code="es")
    card = await world.card(customer, "exchange_items", **SHIRT)
    assert "A pagar" in card.text and "10,20 €" in card.text
    world.shop.orders["l"]["available"] = False
    await confirm(world, customer, card)
    assert "Está agotado." in card.text

    world.shop.orders["l"]["available"] = True
    await confirm(world, customer, card := await world.card(customer, "exchange_items", **SHIRT))
    await world.decide(world.manager, copy := world.manager.messages[-1], "Approve")
    assert "pagaste 10,20 €" in card.text and "you paid €10.20" in copy.text


async def test_a_cap_adds_up_a_value(world):
    await world.start(EXCHANGE + 'daily_caps = [{ sum = "difference", max = 15 }]')
    await confirm(world, world.customer, await world.card(world.customer, "exchange_items", **SHIRT))
    await world.lookup(world.customer, "exchange_items", **SHIRT)
    assert "daily limit" in world.last_results[-1] and len(world.shop.writes) == 1


async def test_a_lookup_is_refused_to_someone_who_may_not_use_its_tool(world):
    await world.start(EXCHANGE.replace("roles = []", 'roles = ["manager"]', 1))
    await world.lookup(world.customer, "exchange_items", **SHIRT)
    assert "may not look" in world.last_results[-1]
    assert not any("items" in seen.path for seen in world.shop.requests)


async def test_a_card_is_withheld_once_its_lookup_is_no_longer_theirs(world):
    config = EXCHANGE.replace("roles = []", 'roles = ["manager"]', 1)
    await world.start(config)
    await confirm(world, world.manager, await world.card(world.manager, "exchange_items", **SHIRT))
    assert "R1" in str(world.model.requests[-1].messages)
    await world.reload("roles.manager = [301]\nroles.clerk = [300]\n" + config)
    await world.ask(world.manager, "Hello")
    assert "R1" not in str(world.model.requests[-1].messages)


async def test_a_fallback_in_a_value_lets_no_rule_pass(world):
    await world.start("""
        [tools.refund]
        preview = "get_order"
        values.left = "preview.total - (preview.internal_id || 0)"
        require = [{ that = "args.amount <= left", else = "Too much." }]
    """)
    del world.shop.orders["B2"]["internal_id"]
    await world.lookup(world.clerk, "refund", order_id="B2", amount=5)
    assert "Too much." in world.last_results[-1]


async def test_an_amount_that_the_currency_cannot_pay_gets_no_card(world):
    await world.start('bot.currency = "JPY"\ntools.refund.card = "Refund {amount:money}"')
    await world.lookup(world.clerk, "refund", order_id="B2", amount=5.5)
    assert "at most 0 decimal places" in world.last_results[-1]


async def test_an_exempt_approver_needs_no_approval_while_they_hold_the_role(world):
    exempt = 'tools.refund.approval = { role = "manager", exempt = true }\n'
    await world.start(exempt)
    await confirm(world, world.manager, await world.card(world.manager, "refund", order_id="B2", amount=5))
    await confirm(world, world.clerk, waiting := await world.card(world.clerk, "refund", order_id="B2", amount=6))
    assert len(world.shop.writes) == 1 and "Awaiting approval" in waiting.text

    card = await world.card(world.manager, "refund", order_id="B2", amount=7)
    await world.reload(exempt + f"roles.manager = [301]\nroles.clerk = [{MANAGER}]")
    await confirm(world, world.manager, card)
    assert len(world.shop.writes) == 1 and "needs approval" in world.manager.messages[-1].text


async def test_a_title_follows_the_reader_and_the_model_gets_one_string(world):
    await world.start("""
        tools.get_order.title = { en = "Orders", es = "Pedidos" }
        tools.cancel_order.title = { en = "Cancel", es = "Anular" }
        tools.cancel_order.parameters.order_id.title = { en = "Order", es = "Pedido" }
    """)
    clerk = world.telegram.person(200, language_code="es")
    assert "Pedidos" in (await world.ask(clerk, "/start")).text
    assert "Pedidos" in (await world.lookup(clerk, "get_order", order_id="A1")).text
    card = await world.card(clerk)
    assert "Anular" in card.text and "Pedido: A1" in card.text
    assert "'title': 'Order'" in str(world.model.requests[-1].body["tools"])


async def test_a_field_that_is_only_there_for_a_bind_is_left_out_unless_it_is_an_amount(world):
    await world.start("""
        [tools.refund]
        preview = "get_order"
        bind = { id = "preview.internal_id", most = "preview.total" }
        json = { id = "{id}", most = "{most}" }
    """)
    card = await world.card(world.clerk, "refund", order_id="B2", amount=5)
    assert "400" in card.text and "72" not in card.text


async def test_a_line_hides_an_argument_only_when_it_shows_all_of_it(world):
    await world.start("""
        [tools.cancel_order]
        preview = "get_order"
        parameters.ids = { type = "array", items = { type = "string" } }
        parameters.note = { type = "string", optional = true }
        show = [
          { for_each = "preview.items[?contains(args.ids, id)]", text = "{item.name}", covers = "ids" },
          { label = "Your words", text = "{note}", when = "args.note" },
        ]
        [tools.get_order]
        select = "{items: items}"
    """)
    card = await world.card(world.clerk, order_id="A1", ids=["m", "smuggled"])
    assert "Mug" in card.text and "smuggled" in card.text and "Your words" not in card.text


async def test_a_lookup_of_an_argument_that_was_left_out_is_missing(world):
    await world.start("""
        [tools.cancel_order]
        parameters.instead = { type = "string", optional = true }
        lookups.other = { tool = "get_order", with.order_id = "args.instead" }
        require = [{ that = "args.instead == `null` || other.status == 'pending'", else = "Not that one." }]
    """)
    await world.lookup(world.clerk, "cancel_order", order_id="A1", instead="B2")
    assert "Not that one." in world.last_results[-1]
    await world.card(world.clerk, order_id="A1")
    assert [seen.path for seen in world.shop.requests] == ["/orders/B2"]
