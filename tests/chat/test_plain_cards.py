"""What a card looks like, with no config and with some, and what a person can type beside it."""

from datetime import UTC, time
from decimal import Decimal

import pytest
from aiohttp import web

from bot.chat import typed
from bot.confirmations import cards, shared_cards
from bot.locales.words import words_for
from storage.confirmation_records import Audience, Confirmation, Doubt, Line, Proposal, State

ORDERS = """
tools.get_order.select = "@"
[tools.update_order]
kind = "http"
description = "Change an order."
roles = ["everyone"]
connection = "shop"
method = "POST"
url = "/orders/{order_id}/{version}"
json = { a = "{address}", g = "{gift_wrap}", s = "{speed}", d = "{deliver_at}", t = "{tip}" }
preview = "get_order"
bind = { version = "preview.internal_id", caller = "user.telegram_id" }
query = { caller = "{caller}" }
parameters.order_id = { type = "string", pattern = "^[A-Z][0-9]$" }
parameters.address = { type = "object", optional = true }
parameters.gift_wrap = { type = "boolean", title = "Wrap as a gift", optional = true }
parameters.speed = { type = "string", enum = ["standard", "express"], optional = true }
parameters.deliver_at = { type = "string", optional = true }
parameters.tip = { type = "number", optional = true }
"""
ORDER = {
    "id": "A1",
    "customer": 1,
    "internal_id": 71,
    "note": None,
    "speed": "standard",
    "address": {"street": "1 Old Road", "zipCode": "111"},
    "lines": [{"qty": 1, "name": "Tablet 32GB"}, {"qty": 2, "options": {"colour": "red"}}],
}


async def order_card(world, extra="", **arguments):
    world.shop.orders["A1"] = ORDER
    await world.start(ORDERS + extra)
    return await world.card(world.customer, "update_order", order_id="A1", **arguments)


def labels(message):
    return [button["text"] for button in message.buttons]


async def test_a_card_with_no_config_reads_as_lines_and_shrinks_to_what_was_done(sqlite_world):
    world = sqlite_world
    address = {"street": "2 New Road", "zipCode": "111"}
    card = await order_card(world, address=address, gift_wrap=True, speed="express")
    what = [
        "Update order",
        "Order ID: A1",
        "Address:",
        "   Street: 1 Old Road → 2 New Road",
        "   Zip code: 111",
        "Wrap as a gift: Yes",
        "Speed: standard → express",
    ]
    record = ["Customer: 1", "Lines:", "• Qty: 1 · Name: Tablet 32GB", "• Qty: 2", "   Options:", "      Colour: red"]
    assert card.text.splitlines() == [*what, "", "Before this change:", *record]
    await world.decide(world.customer, card)
    assert card.text.splitlines() == [*what, "", "✅ Done."]


async def test_an_amount_is_not_said_to_replace_the_records_amount(sqlite_world):
    world = sqlite_world
    await world.start('tools.get_order.select = "{amount: total}"\ntools.refund.preview = "get_order"')
    card = await world.card(world.clerk, "refund", order_id="B2", amount=10)
    assert card.text == "Refund 10.00 on order B2\n\nBefore this change:\nAmount: 400"


async def test_show_and_buttons_take_the_records_place_and_hide_no_argument(sqlite_world):
    world = sqlite_world
    extra = """
    buttons = { confirm = "Change it", decline = "Leave it" }
    show = [
      { label = "Order", text = "{preview.internal_id:money}", covers = "order_id" },
      { label = "Items", for_each = "preview.lines", text = "{item.qty} of them" },
      { label = "Tip", text = "{tip:money}" },
    ]
    [bot]
    currency = "USD"
    """
    card = await order_card(world, extra, tip=2.5, speed="express")
    lines = ["Update order", "Order: $71.00", "Items:", "• 1 of them", "• 2 of them", "Tip: $2.50", "Speed: express"]
    assert (card.text.splitlines(), labels(card)) == (lines, ["Change it", "Leave it", "Edit"])
    assert "tap “Change it”" in (await world.ask(world.customer, "change it")).text
    await world.decide(world.customer, card, "Change it")
    assert card.text.splitlines() == [*lines[:2], *lines[-2:], "", "✅ Done."]


@pytest.mark.parametrize("audience", [Audience.REQUESTER, Audience.APPROVER])
def test_a_doubted_value_is_marked_wherever_it_stands(audience):
    arguments = {"items": [1, 2], "codes": ["x", "y"], "to": "Al"}
    line = Line({"": "You get"}, {"": "{item.name}"}, [{"id": 1, "name": "Tea"}, {"id": 2, "name": "Pot"}], ("items",))
    doubts = (Doubt("items", "1", "nowhere"), Doubt("codes", "x", "nowhere"), Doubt("to", "Al", "outside"))
    proposal = Proposal(
        "t", "T", {"": "Send {to}"}, "", arguments, {}, None, {}, "", None, doubts=doubts, lines=(line,)
    )
    write = Confirmation("a", "c", 1, 1, 1, "", 1, 1, 0, "t", "", proposal, State.PENDING, 0, 0, 1)
    words = words_for("en")
    for card in (cards.card(write, audience, words, UTC), shared_cards.card([write] * 2, audience, words, UTC)):
        text = "".join(span.text for span in card.body)
        assert "Send Al ⚠️\nYou get:\n• Tea ⚠️\n• Pot\nCodes:\n• x ⚠️\n• y\n" in text
        assert text.count("Please check this") == 2


@pytest.mark.parametrize(
    ("status", "said"),
    [(409, "changed.\nAlready shipped"), (401, "went wrong on our side."), (404, "find it any more."), (502, "staff")],
)
async def test_a_customer_is_told_of_a_failure_in_their_own_words(sqlite_world, status, said):
    world = sqlite_world

    async def refuse(_request):
        return web.json_response({"message": "Already shipped"}, status=status)

    world.shop.on_write = refuse
    card = await order_card(world)
    await world.decide(world.customer, card)
    assert said in card.text
    assert not any(word in card.text for word in ("HTTP", "service", "admin"))
    assert f"HTTP {status}" in world.last_results[0]


async def test_a_rule_that_fails_at_the_tap_is_told_in_the_readers_language(sqlite_world):
    world = sqlite_world
    rule = """require = [{ that = "preview.speed == 'standard'", else = { en = "Too late.", es = "Ya es tarde." } }]"""
    world.customer = world.telegram.person(1, language_code="es")
    card = await order_card(world, rule)
    world.shop.orders["A1"] = ORDER | {"speed": "express"}
    await world.decide(world.customer, card, "Confirmar")
    assert card.text.endswith("Ya es tarde.")


async def test_typing_yes_keeps_the_card_and_asks_no_model(sqlite_world):
    world = sqlite_world
    await world.start()
    card = await world.card(world.clerk)
    for text in ("Yes please!", "👍🏽"):
        assert "tap “Confirm”" in (await world.ask(world.clerk, text)).text
    assert (world.shop.writes, len(world.model.requests)) == ([], 1)
    await world.decide(world.clerk, card)
    assert len(world.shop.writes) == 1
    assert "Heard: yes" in (await world.ask(world.clerk, "yes")).text


def test_only_a_bare_yes_is_a_yes():
    agreeing = [
        "yes",
        "OK.",
        "okay, go ahead",
        "Sí, por favor",
        "¡vale!",
        "Да",
        "давай",
        "好的，谢谢",
        "确认",
        "👍👍",
        "✔️",
    ]
    assert [one for one in agreeing if not typed.is_yes(one)] == []
    others = ["", "yes, but make it 20", "yes?", "no", "yesterday", "thanks", "please", "all", "да нет", "不好", "ok 2"]
    assert [one for one in others if typed.is_yes(one)] == []


@pytest.mark.parametrize(
    ("text", "language", "number"),
    [
        *[(text, "en", "30") for text in ("30", "$30", "30 dollars", "USD 30", "３０")],
        *[(text, "en", "1200.5") for text in ("1,200.50", "1.200,50", "1 200,5")],
        ("30,50", "en", "30.5"),
        ("1,200", "en", "1200"),
        ("1.200", "es", "1200"),
        ("1,200", "ru", "1.2"),
        ("-$5", "en", "-5"),
        *[(text, "en", None) for text in ("30 €", "30%", "half", "30 or 40", "3 30", "1,2,3", "30k", "make it 30")],
    ],
)
def test_an_amount_is_read_as_typed_or_not_at_all(text, language, number):
    amount = typed.read_amount(text, language, "USD")
    assert (amount and amount.number) == (number and Decimal(number))


def test_a_time_is_read_as_typed_or_not_at_all():
    for text in ("3pm", "3 P.M.", "at 15:00", "15h", "15", "下午3点", "3 дня", "a las 3 de la tarde"):
        assert typed.read_time(text) == time(15), text
    assert [typed.read_time(one) for one in ("12am", "12:30pm", "9.15")] == [time(0), time(12, 30), time(9, 15)]
    assert not any(map(typed.read_time, ("3", "25:00", "3pm tomorrow", "later")))


async def edit(world, card, label):
    await world.decide(world.customer, card, "Edit")
    question = world.customer.messages[-1]
    await world.decide(world.customer, question, label)
    return question


async def test_edit_offers_the_labels_and_then_the_values_as_buttons(sqlite_world):
    world = sqlite_world
    card = await order_card(world, gift_wrap=True, speed="standard")
    for label, values in (("Speed", ["standard", "express"]), ("Wrap as a gift", ["Yes", "No"])):
        question = await edit(world, card, label)
        assert labels(question) == values
        await world.decide(world.customer, question, values[1])
        assert (question.buttons, card.buttons) == ([], [])
        card = world.customer.messages[-1]
    await world.decide(world.customer, card)
    assert (world.shop.writes[0].body, len(world.model.requests)) == ({"g": False, "s": "express"}, 2)


@pytest.mark.parametrize(
    ("label", "text", "sent"), [("Tip", "30,50 €", {"t": 30.5}), ("Deliver at", "3pm", {"d": "2030-01-05T15:00:00"})]
)
async def test_edit_reads_a_value_as_people_type_it(sqlite_world, label, text, sent):
    world = sqlite_world
    await edit(world, await order_card(world, tip=1, deliver_at="2030-01-05T09:30:00"), label)
    await world.decide(world.customer, await world.ask(world.customer, text))
    assert sent.items() <= world.shop.writes[0].body.items()


@pytest.mark.parametrize("label", ["Tip", "Deliver at", "Order ID", "Speed"])
async def test_anything_else_after_edit_goes_to_the_model(sqlite_world, label):
    world = sqlite_world
    card = await order_card(world, tip=1, deliver_at="09:30", speed="express")
    question = await edit(world, card, label)
    assert "Heard: forget it" in (await world.ask(world.customer, "forget it")).text
    assert (card.buttons, question.buttons) == ([], [])
    assert "the_user_tapped_edit_for" in world.last_results[0]


async def test_the_question_of_what_to_edit_ends_with_its_card(sqlite_world):
    world = sqlite_world
    card = await order_card(world, tip=1)
    await world.decide(world.customer, card, "Edit")
    question = world.customer.messages[-1]
    await world.decide(world.customer, card)
    assert question.buttons == []
