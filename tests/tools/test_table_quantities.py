"""A price that a table shows with its currency is still a number to rules, values, cards and caps."""

import pytest

from tests.support.tables import table, workbook
from tools.rules import Expression

CSV = 'SKU,Price,Discount,Size\nA,$12.50,15%,500 ml\nB,"$1,299",5%,750 ml\nC,$99,0%,1 l\n'
CONFIG = """
[tools.product]
kind = "table"
file = "{file}"
where.SKU = "{{order_id}}"

[tools.refund]
preview = "product"
json = {{ amount = "{{amount}}", price = "{{price}}" }}
bind.price = "{price}"
values.twice = "preview.Price * 2"
require = [{{ that = "args.amount <= preview.Price", else = "Too much." }}]
card = "Refund {{amount}} of {{preview.Price:money}}, not {{twice}}"
{more}
"""


def formatted():
    book = workbook(["SKU", "Price", "Discount"], ["A", 12.5, 0.15], ["B", 1299, 0.05], ["C", 99, 0])
    for _, price, discount in book.active["A2:C4"]:
        price.number_format, discount.number_format = '"$"#,##0.00', "0%"
    return book


@pytest.mark.parametrize("content", [CSV, formatted()])
async def test_expressions_calculate_with_an_amount_and_show_its_text(tmp_path, content):
    rows = await table(tmp_path, content)(query="")
    for select, wanted in {
        "[?Price > 50].SKU": ["B", "C"],
        "[?Price == 12.5].Price": ["$12.50"],
        "[?Price == '$12.50' && contains(Price, '$')].SKU": ["A"],
        "sort_by(@, &Price)[].SKU": ["A", "C", "B"],
        "max_by(@, &Price).SKU": "B",
        "sum([].Price)": 1410.5,
        "[].to_number(Discount)": [15, 5, 0],
    }.items():
        assert Expression(select).search(rows) == wanted
    assert Expression("Price == 1299 && Price * 2 > 2597").holds(rows[1])


@pytest.mark.parametrize("rule", ["Discount > 0.2", "Discount < 20", "Discount < '20'", "Size > 2"])
async def test_no_rule_passes_on_a_guess_about_a_percentage_or_mixed_units(tmp_path, rule):
    assert not Expression(rule).holds((await table(tmp_path, CSV)(query=""))[0])


async def test_no_rule_passes_on_a_mark_that_the_column_does_not_settle(tmp_path):
    (row,) = await table(tmp_path, "SKU;Price\nA;1.234 €\n")(query="")
    assert not Expression("Price > 1").holds(row)


@pytest.mark.parametrize(
    ("content", "price", "more", "shown"),
    [
        (formatted(), "preview.Price", "", "12.50"),
        (CSV, "to_number(preview.Price)", "", "$12.50"),
        (CSV, "to_number(preview.Price)", 'daily_caps = [{ sum = "preview.Price", max = 20 }]', "12.50"),
    ],
)
async def test_a_write_checks_shows_and_sends_the_price_of_its_preview(sqlite_world, content, price, more, shown):
    world = sqlite_world
    file = table(world.folder, content).path.name
    await world.start(CONFIG.format(file=file, price=price, more=more))
    assert "Too much." in (await world.lookup(world.admin, "refund", order_id="A", amount=13)).text
    card = await world.card(world.admin, "refund", order_id="A", amount=12)
    assert f"Refund 12 of {shown}, not 25" in card.text
    await world.decide(world.admin, card)
    assert [request.body for request in world.shop.requests] == [{"amount": 12, "price": 12.5}]


async def test_a_step_sends_the_number_that_an_earlier_step_read(sqlite_world):
    world = sqlite_world
    table(world.folder, formatted())
    await world.start("""
        [tools.product]
        kind = "table"
        file = "stock.xlsx"
        where.SKU = "{order_id}"

        [tools.refund_price]
        kind = "steps"
        description = "Refund a product."
        parameters.order_id = { type = "string" }
        steps = [
            { name = "found", tool = "product", with.order_id = "args.order_id" },
            { tool = "refund", with = { order_id = "args.order_id", amount = "found[0].Price" } },
        ]
    """)
    await world.decide(world.admin, await world.card(world.admin, "refund_price", order_id="A"))
    assert [request.body for request in world.shop.requests] == [{"amount": 12.5}]
