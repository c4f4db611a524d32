"""Where expressions, cards and steps meet, on a SQL shop and with the checks of made-up values on."""

import sqlite3
from contextlib import closing

import psycopg
import pytest
from aiohttp import web

from tests.support import orders
from tests.support.due import exported
from tests.support.exchange import EXCHANGE, stock
from tests.support.world import CUSTOMER

SHIRT = {"order_id": "A1", "item_ids": ["s"], "new_item_ids": ["l"]}
TABLES = """
CREATE TABLE items (sku text, name text, price numeric, stock integer, available integer, sizes text);
INSERT INTO items VALUES ('tea', 'Jasmine tea', 12.5, 10, 1, '[{"grams":50}]'), ('pot', 'Teapot', 30, 0, 0, NULL);
CREATE TABLE drafts (id integer, customer text, code text);
CREATE TABLE lines (draft integer, sku text, quantity integer);
"""
SHOP = """
checks = { calls = true, answers = true }
bot.currency = "USD"
connections.db.database = "%s"
[tools.get_item]
kind = "sql"
effect = "read"
description = "Look up an item."
connection = "db"
roles = []
sql = "SELECT name, price, stock, available, sizes FROM items WHERE sku = :sku"
parameters.sku.type = "string"
[tools.set_price]
kind = "sql"
description = "Change a price."
connection = "db"
sql = "UPDATE items SET price = :price WHERE sku = :sku"
parameters = { sku.type = "string", price.type = "number" }
preview = "get_item"
card = "Sell {preview.name} at {price:money}"
[tools.create_draft]
kind = "sql"
description = "Start an order."
connection = "db"
roles = []
sql = "INSERT INTO drafts (id, customer) VALUES (7, :customer) RETURNING id"
parameters.customer.type = "string"
[tools.delete_draft]
kind = "sql"
description = "Delete a draft."
connection = "db"
roles = []
sql = "DELETE FROM drafts WHERE id = :id"
parameters.id.type = "integer"
[tools.add_item]
kind = "sql"
description = "Add an item."
connection = "db"
roles = []
sql = "INSERT INTO lines SELECT :id, sku, :quantity FROM items WHERE sku = :sku AND stock >= :quantity"
parameters = { id.type = "integer", sku.type = "string", quantity.type = "integer" }
else = { en = "Not enough left.", es = "No queda bastante." }
[tools.checkout]
kind = "sql"
description = "Finish an order."
connection = "db"
roles = []
sql = "UPDATE drafts SET code = 'ORD-1' WHERE id = :id RETURNING code"
parameters.id.type = "integer"
"""
LOOKED_UP = """
lookups.goods = { tool = "get_item", for_each = "args.items", with.sku = "item.sku" }
require = [{ that = "!(goods[?!available])", else = "That one is sold out." }]
show = [{ for_each = "goods", text = "{item.name}, {item.price:money}" }]
"""


@pytest.fixture
def world(sqlite_world):
    return sqlite_world


async def open_shop(world, extra="", url=None):
    """Gives a function that runs SQL there."""

    def sql(statement):
        path = world.folder / "shop.db"
        with closing(psycopg.connect(url) if url else sqlite3.connect(path)) as connection:
            cursor = connection.execute(statement)
            found = cursor.fetchall() if cursor.description else None
            connection.commit()
            return found

    for statement in TABLES.strip().splitlines():
        sql(statement)
    await world.start(SHOP % (url or "shop.db") + orders.CONFIG + extra)
    return sql


async def order(world, person, sku="tea", quantity=2):
    world.model.will_call("place_order", items=[{"sku": sku, "quantity": quantity}])
    return await world.ask(person, f"{quantity} {sku}")


async def confirm(world, person, card):
    await world.decide(person, card, card.buttons[0]["text"])


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
async def test_a_step_reads_the_row_that_a_sql_write_returned(world, request, database):
    url = request.getfixturevalue("postgres_url") if database == "postgres" else None
    sql = await open_shop(world, LOOKED_UP, url)
    card = await order(world, world.customer)
    assert "Jasmine tea, $12.50" in card.text
    await confirm(world, world.customer, card)
    assert "Your order number is ORD-1" in card.text and sql("SELECT * FROM lines") == [(7, "tea", 2)]


async def test_a_steps_refusal_is_in_the_customers_language(world):
    sql = await open_shop(world)
    customer = world.telegram.person(CUSTOMER, language_code="es")
    await confirm(world, customer, card := await order(world, customer, quantity=11))
    assert "No queda bastante." in card.text and sql("SELECT * FROM drafts") == []


async def test_a_databases_zero_is_false_in_a_rule(world):
    await open_shop(world, LOOKED_UP)
    answer = await order(world, world.customer, "pot")
    assert not answer.buttons and "sold out" in world.last_results[-1]


async def test_a_record_that_a_database_holds_as_json_text_is_drawn_as_lines(world):
    await open_shop(world)
    world.model.will_call("set_price", sku="tea", price=14)
    card = await world.ask(world.clerk, "tea at 14")
    assert "Sizes:\n• Grams: 50" in card.text
    assert "Price: $12.50 → $14.00" in card.text  # as the sentence writes it


@pytest.mark.parametrize(
    ("column", "runs"), [("stock = 9", True), ("price = 13", False), ("name = 'Tea'", False), ("available = 0", False)]
)
async def test_a_lookup_voids_a_card_only_by_what_is_shown_required_or_sent(world, column, runs):
    sql = await open_shop(world, LOOKED_UP)
    card = await order(world, world.customer)
    sql(f"UPDATE items SET {column}")
    await confirm(world, world.customer, card)
    assert bool(sql("SELECT * FROM drafts")) == runs


@pytest.mark.parametrize(
    "use",
    [
        'steps = [{ tool = "refund", with = { order_id = "args.order_id", amount = "order.total" } }]',
        """steps = [{ name = "other", tool = "get_order", with.order_id = "'B2'" },
            { tool = "refund", with = { order_id = "args.order_id", amount = "other.total - order.total" } }]""",
        """steps = [{ tool = "cancel_order", with.order_id = "args.order_id" }]
        daily_caps = [{ sum = "order.total", max = 100 }]""",
    ],
    ids=["sent", "sent with a step's result", "capped"],
)
async def test_a_lookup_that_the_card_does_not_show_still_voids_it_if_it_counts(world, use):
    await world.start(f"""
        [tools.settle]
        kind = "steps"
        description = "Settle an order."
        parameters.order_id.type = "string"
        lookups.order.tool = "get_order"
        {use}
    """)
    card = await world.card(world.clerk, "settle", order_id="A1")
    world.shop.orders["A1"]["total"] = 31
    await confirm(world, world.clerk, card)
    assert not world.shop.writes and world.clerk.messages[-1].buttons


async def test_a_receipt_is_made_from_a_lookup_as_it_was_at_the_tap(world):
    await world.start("""
        [tools.refund]
        lookups.order.tool = "get_order"
        values.left = "order.total - args.amount"
        receipt = "{left} is left"
    """)
    card = await world.card(world.clerk, "refund", order_id="B2", amount=5)
    world.shop.orders["B2"]["total"] = 300
    await confirm(world, world.clerk, card)
    assert "295 is left" in card.text


@pytest.mark.parametrize(
    ("sentence", "starts", "is_printed"),
    [
        ("{starts:date}", "2030-01-31T15:00", True),
        ("{starts:time}", "2030-01-31T15:00", True),
        ("{starts:date} at {starts:time}", "2030-01-31T15:00", False),
        ("{starts:datetime}", "2030-01-31T15:00", False),
        ("{starts:date}", "2030-01-31", False),
        ("{starts:time}", "15:00", False),
    ],
)
async def test_a_format_hides_no_part_of_an_argument(world, sentence, starts, is_printed):
    await world.start(f'[tools.cancel_order]\nparameters.starts.type = "string"\ncard = "From {sentence}"')
    card = await world.card(world.clerk, order_id="A1", starts=starts)
    assert ("Starts: " in card.text) == is_printed


async def test_a_receipt_has_no_json(world):
    async def answer(_request):
        return web.json_response({"codes": ["X1", "X2"], "lines": [{"item_name": "Tea", "gift": True}]})

    world.shop.on_write = answer
    await world.start('tools.refund.receipt = "{result.codes} for {result.lines}"')
    await confirm(world, world.clerk, card := await world.card(world.clerk, "refund", order_id="B2", amount=5))
    assert card.text.endswith("X1, X2 for Item name: Tea, Gift: Yes")


async def test_a_finished_card_keeps_a_line_about_a_value_that_was_sent(world):
    await world.start("""
        [tools.cancel_order]
        preview = "get_order"
        bind.back = "preview.total"
        query.back = "{back}"
        show = [{ label = "You get back", text = "{back:money}" }]
    """)
    await confirm(world, world.clerk, card := await world.card(world.clerk))
    assert "You get back: 30.00" in card.text and "Done" in card.text


async def test_a_number_is_not_said_to_replace_the_records_on_a_guess(world):
    world.shop.orders["A1"]["days"] = 7
    await world.start("""
        tools.get_order.select = "{days: days}"
        [tools.extend_rental]
        kind = "http"
        description = "Keep it for longer."
        connection = "shop"
        method = "POST"
        url = "/orders/{order_id}/extend/{days}"
        parameters = { order_id.type = "string", days.type = "integer" }
        preview = "get_order"
    """)
    assert "→" not in (await world.card(world.clerk, "extend_rental", order_id="A1", days=3)).text


async def test_an_export_has_no_more_of_a_record_than_its_card_showed(world):
    stock(world.shop)
    await world.start(EXCHANGE)
    await world.card(world.customer, "exchange_items", **SHIRT)
    (card,) = (await exported(world, world.customer))["writes"]
    assert "Shirt S" in card["card"] and "Mug" not in str(card)


async def test_an_export_withholds_a_lookup_that_is_no_longer_theirs(world):
    stock(world.shop)
    config = EXCHANGE.replace("roles = []", 'roles = ["manager"]', 1)
    await world.start(config)
    await confirm(world, world.manager, await world.card(world.manager, "exchange_items", **SHIRT))
    await world.reload("roles.manager = [301]\nroles.clerk = [300]\n" + config)
    (card,) = (await exported(world, world.manager))["writes"]
    assert not any(words in str(card) for words in ("Shirt", "10.20")) and "A1" in card["card"]


async def test_amounts_that_steps_take_from_their_records_evade_no_approval(world):
    world.shop.orders["B2"]["total"] = 80
    await world.start("""
        [tools.cancel_order]
        preview = "get_order"
        approval = { role = "manager", when."preview.total".exclusiveMinimum = 100 }
        [tools.close]
        kind = "steps"
        description = "Close orders."
        parameters.ids = { type = "array", items.type = "string" }
        steps = [{ tool = "cancel_order", for_each = "args.ids", with.order_id = "item" }]
    """)
    assert "approval" not in (await world.card(world.clerk, "close", ids=["A1", "A1"])).text
    world.model.will_call_many(("close", {"ids": ["A1"]}), ("close", {"ids": ["B2"]}))
    world.clerk.send("Close each")
    await world.quiet()
    assert "needs approval" in world.clerk.messages[-1].text


async def test_only_a_threshold_is_met_by_the_sum_of_steps(world):
    await world.start(orders.config('tools.add_item.approval = { role = "manager", when.quantity.const = 3 }'))
    assert "approval" not in (await world.card(world.customer, "place_order", items=orders.ITEMS)).text


async def test_an_approved_action_does_not_begin_if_a_steps_cap_is_used_up_by_then(world):
    shop = orders.Orders(world)
    await world.start(
        orders.config("""
        tools.place_order.approval.role = "manager"
        tools.checkout.daily_caps = [{ per = "bot", max = 1 }]
    """)
    )
    for person in (world.customer, world.other_customer):
        await confirm(world, person, card := await world.card(person, "place_order", items=orders.ITEMS))
    for copy in list(world.manager.messages):
        await world.decide(world.manager, copy, "Approve")
    assert shop.requests == orders.WHOLE_ORDER and "daily limit" in card.text


async def test_edit_leaves_it_to_the_model_to_find_the_id_of_what_a_customer_describes(world):
    stock(world.shop)
    await world.start(EXCHANGE)
    card = await world.card(world.customer, "exchange_items", **SHIRT)
    await world.decide(world.customer, card, "Edit")
    await world.decide(world.customer, world.customer.messages[-1], "You get")
    assert world.customer.messages[-1].text == "Tell me what should change in You get."
    assert (await world.ask(world.customer, "one size up")).text.startswith("Heard: one size up")
