"""Several writes of one reply on one card."""

import asyncio
import sqlite3

import pytest
from aiohttp import web

from storage import confirmations

APPROVAL = 'tools.refund.approval = { role = "manager", when = { amount = { exclusiveMinimum = 100 } } }\n'
SAME_ORDER = """
tools.refund.preview = "get_order"
tools.refund.require = [{ that = "args.amount <= preview.total", else = "That is more than is left." }]
"""
PRICES = """
[tools.get_product]
kind = "sql"
effect = "read"
description = "Look up a product."
database = "products.db"
sql = "SELECT sku, name, price FROM products WHERE sku = :sku"
parameters.sku = { type = "string" }
[tools.set_price]
kind = "sql"
description = "Change a price."
database = "products.db"
sql = "UPDATE products SET price = :price WHERE sku = :sku"
parameters = { sku = { type = "string" }, price = { type = "number" } }
preview = "get_product"
approval = { role = "manager", when = { price = { minimum = 100 } } }
"""


async def shared(world, *calls):
    world.model.will_call_many(*calls)
    world.clerk.send("All of these")
    await world.quiet()
    return world.clerk.messages[-1]


def refunds(*amounts, order="B2"):
    return [("refund", {"order_id": order, "amount": amount}) for amount in amounts]


def cancellations(*orders):
    return [("cancel_order", {"order_id": order}) for order in orders]


def labels(card):
    return [button["text"] for button in card.buttons]


def refunded(world):
    return [write.body["amount"] for write in world.shop.writes]


def count_edits(world):
    edits = []

    async def counting(method, params, proceed):
        edits.extend([params] if method == "editMessageText" else [])
        return await proceed()

    world.telegram.intercept = counting
    return edits


def refunds_lower_the_total(world):
    async def lower(request):
        world.shop.orders["B2"]["total"] -= (await request.json())["amount"]

    world.shop.on_write = lower


async def test_twenty_price_changes_are_one_message_one_tap_and_two_edits(sqlite_world):
    world = sqlite_world
    products = sqlite3.connect(world.folder / "products.db", isolation_level=None)
    products.execute("CREATE TABLE products (sku, name, price)")
    products.executemany("INSERT INTO products VALUES (?, ?, ?)", [(f"T-{n}", f"Tea no {n}", n) for n in range(1, 21)])
    await world.start(PRICES)
    card = await shared(world, *[("set_price", {"sku": f"T-{n}", "price": n + 0.5}) for n in range(1, 21)])
    lines = [line for n in range(1, 21) for line in (f"{n}. Tea no {n}", f"SKU: T-{n} · Price: {n} → {n}.5")]
    assert (world.clerk.messages, card.text.splitlines()) == ([card], ["Set price (20)", "", *lines])
    assert labels(card) == ["Confirm all", "Decline all", "One by one", "Edit"]

    edits = count_edits(world)
    await world.decide(world.clerk, card, "Confirm all")
    assert products.execute("SELECT sum(price) FROM products").fetchone() == (220,)
    products.close()
    assert (card.text.splitlines()[2:], card.buttons) == ([*lines, "", "✅ Done."], [])
    assert len(edits) <= 2


async def test_each_write_has_its_own_key_audit_and_outcome_and_runs_once(world):
    async def refuse_b(request):
        return web.json_response({"message": "Shipped"}, status=409) if request.path.endswith("B") else None

    world.shop.on_write = refuse_b
    await world.start()
    card = await shared(world, *cancellations("A", "B"), *refunds(5))
    confirm = card.buttons[0]["callback_data"]
    await world.restart()
    for _ in range(3):
        world.clerk.tap_data(card, confirm)
    await world.quiet()
    assert world.shop.written == ["/orders/A", "/orders/B", "/orders/B2/refund"]
    audit = await world.rows("SELECT confirmation_id, outcome FROM audit WHERE confirmed_by = 200 ORDER BY id")
    assert audit == list(zip([one.key for one in world.shop.writes], ["done", "failed", "done"], strict=True))
    _, first, second, third = card.text.split("\n\n")
    assert ("ID: A" in first, "Done" in first, "Shipped" in second, "Refund R3 requested" in third) == (True,) * 4
    assert ["R1" in world.last_results[0], "Shipped" in world.last_results[1]] == [True, True]


async def test_one_by_one_runs_only_what_was_chosen(sqlite_world):
    world = sqlite_world
    await world.start()
    card = await shared(world, *cancellations(*"ABCD"))
    await world.decide(world.clerk, card, "One by one")
    own = await world.ask(world.manager, "/id")
    assert "not for you" in await world.manager.tap_data(own, card.buttons[2]["callback_data"]).answered()
    await world.decide(world.clerk, card, "✅ 2. B")
    await world.decide(world.clerk, card, "🚫 1. A")
    assert (world.shop.written, len(world.model.requests)) == (["/orders/B"], 1)
    assert card.text.endswith("1: 🚫 Declined. Nothing was changed.\n2: ✅ Done.")
    await world.decide(world.clerk, card, "Confirm the rest")
    assert world.shop.written == ["/orders/B", "/orders/C", "/orders/D"]
    assert '"status":"declined"' in world.last_results[0]


@pytest.mark.parametrize(("ending", "word"), [("decline", "Declined"), ("write", "withdrawn"), ("wait", "expired")])
async def test_a_shared_card_ends_as_a_whole_with_one_edit(sqlite_world, ending, word):
    world = sqlite_world
    await world.start()
    card = await shared(world, *cancellations(*"ABC"))
    confirm, edits = card.buttons[0]["callback_data"], count_edits(world)
    if ending == "decline":
        world.clerk.tap(card, "Decline all")
    elif ending == "write":
        world.clerk.send("Only the first")
    else:
        world.clock_ahead = 901
    await world.until(lambda: not card.buttons)
    assert word in await world.clerk.tap_data(card, confirm).answered()
    await world.quiet()
    assert (world.shop.writes, card.text.count(word), len(edits)) == ([], 1, 1)


async def test_a_card_too_long_for_one_message_shows_every_write_and_every_receipt(sqlite_world):
    world = sqlite_world
    await world.start()
    orders = [f"{n:02}" + "x" * 100 for n in range(45)]
    card = await shared(world, *[("refund", {"order_id": order, "amount": 1}) for order in orders])
    assert len(world.clerk.messages) > 1
    await world.decide(world.clerk, card, "One by one")
    await world.decide(world.clerk, card, "Show the others")
    await world.decide(world.clerk, card, next(one for one in labels(card) if one.startswith("🚫 45.")))
    shown = "".join(one.text for one in world.clerk.messages)
    assert [shown.count(order) for order in orders] == [1] * 45
    await world.decide(world.clerk, card, "Confirm the rest")
    assert len(world.shop.writes) == 44
    assert "1–44: ✅ Done.\n45: 🚫 Declined" in card.text
    shown = "".join(one.text for one in world.clerk.messages)
    assert all(f"Refund R{n} requested" in shown for n in range(1, 45))


async def test_small_refunds_that_add_up_need_one_approval(world):
    await world.start(APPROVAL)
    card = await shared(world, *refunds(60, 61), *cancellations("A1"))
    assert card.text.endswith("1–2: Taken together, what you asked for needs approval by: manager")
    await world.decide(world.clerk, card, "Confirm all")
    assert world.shop.written == ["/orders/A1"]
    (copy,), (other_copy,) = world.manager.messages, world.other_manager.messages
    assert ("60.00" in copy.text, "61.00" in copy.text, "A1" in copy.text) == (True, True, False)
    assert "own request" in await world.clerk.tap_data(card, copy.buttons[0]["callback_data"]).answered()

    await world.restart()
    again = await world.ask(world.manager, "/pending")
    before = len(world.clerk.messages)
    await world.decide(world.manager, again, "Approve all")
    assert [one.body for one in world.shop.writes[1:]] == [{"amount": 60}, {"amount": 61}]
    assert [(one.text.count("Done"), one.buttons) for one in (copy, other_copy, again)] == [(2, [])] * 3
    (news,) = world.clerk.messages[before:]
    assert ("R2" in news.text, "R3" in news.text, card.text.count("Done")) == (True, True, 3)


async def test_an_approval_of_all_covers_only_what_its_card_showed(sqlite_world):
    world = sqlite_world
    await world.start(APPROVAL)
    card = await shared(world, *refunds(60, 61, 62))
    for label in ("One by one", "✅ 1. B2", "✅ 2. B2"):
        await world.decide(world.clerk, card, label)
    rest = card.buttons[1]["callback_data"]
    for _ in range(2):  # and a double tap takes nothing back
        await world.clerk.tap_data(card, rest).answered()
    first, second = world.manager.messages
    await world.decide(world.manager, first, "Approve")
    assert (refunded(world), bool(second.buttons)) == ([60], True)


async def test_approvers_choose_one_by_one_and_the_requester_can_take_the_rest_back(sqlite_world):
    world = sqlite_world
    await world.start(APPROVAL)
    await world.decide(world.clerk, await shared(world, *refunds(60, 61, 62)), "Confirm all")
    copy = world.manager.messages[-1]
    for label in ("One by one", "✅ 2. B2", "🚫 1. B2"):
        await world.decide(world.manager, copy, label)
    await world.decide(world.clerk, await world.ask(world.clerk, "/pending"), "Take the request back")
    assert (refunded(world), copy.buttons) == ([61], [])
    assert await world.rows("SELECT state FROM confirmations ORDER BY call_key") == [
        ("rejected",),
        ("done",),
        ("cancelled",),
    ]


async def test_what_is_declined_does_not_count_towards_an_approval(sqlite_world):
    world = sqlite_world
    await world.start(APPROVAL)
    card = await shared(world, *refunds(60, 61))
    for label in ("One by one", "🚫 1. B2", "Confirm the rest"):
        await world.decide(world.clerk, card, label)
    assert (refunded(world), world.manager.messages) == ([61], [])


async def test_splitting_over_two_replies_or_by_a_negative_amount_evades_no_approval(sqlite_world):
    world = sqlite_world
    await world.start(APPROVAL + "tools.refund.parameters.amount.exclusiveMinimum = -500")
    card = await shared(world, *refunds(60, -50))
    world.model.will_call_many(*refunds(61))
    await world.decide(world.clerk, card, "Confirm all")
    await world.decide(world.clerk, world.clerk.messages[-1])
    assert (refunded(world), len(world.manager.messages)) == ([60, -50], 1)


async def test_splitting_between_a_write_and_an_action_of_steps_evades_no_approval(sqlite_world):
    world = sqlite_world
    await world.start(f"""{APPROVAL}
        [tools.make_good]
        kind = "steps"
        description = "Make good."
        parameters.sum = {{ type = "number" }}
        steps = [{{ tool = "refund", with = {{ order_id = "'A1'", amount = "args.sum" }} }}]
    """)
    await world.decide(world.clerk, await shared(world, *refunds(60), ("make_good", {"sum": 61})), "Confirm all")
    assert world.shop.writes == []
    await world.decide(world.manager, world.manager.messages[-1], "Approve all")
    assert refunded(world) == [60, 61]


async def test_writes_to_one_record_do_not_void_each_other_but_its_rules_still_hold(world):
    refunds_lower_the_total(world)
    await world.start(SAME_ORDER)
    card = await shared(world, *refunds(100, 200, 150, 50))
    assert "on order B2\nBefore this change: Status: delivered · Total: 400" in card.text
    await world.decide(world.clerk, card, "Confirm all")
    assert refunded(world) == [100, 200, 50]
    assert "That is more than is left." in card.text


async def test_the_second_receipt_is_made_from_the_record_as_the_first_write_left_it(sqlite_world):
    world = sqlite_world
    refunds_lower_the_total(world)
    receipt = 'tools.refund.values.left = "preview.total - args.amount"\ntools.refund.receipt = "{left} is left"'
    await world.start(SAME_ORDER + receipt)
    card = await shared(world, *refunds(100, 50))
    await world.decide(world.clerk, card, "Confirm all")
    assert "300 is left" in card.text and "250 is left" in card.text


@pytest.mark.parametrize(
    "how",
    [
        """kind = "http"
        connection = "shop"
        method = "POST"
        url = "/orders/{order_id}/refund"
        bind.amount = "preview.total / args.parts"
        json = { amount = "{amount}" }""",
        """kind = "steps"
        steps = [{ tool = "refund", with = { order_id = "args.order_id", amount = "preview.total / args.parts" } }]""",
    ],
    ids=["bound", "passed to a step"],
)
async def test_a_write_that_would_now_send_another_value_gets_a_fresh_card(sqlite_world, how):
    world = sqlite_world
    refunds_lower_the_total(world)
    await world.start(f"""
        [tools.share]
        description = "Refund a share."
        parameters = {{ order_id.type = "string", parts.type = "integer" }}
        preview = "get_order"
        {how}
    """)
    card = await shared(world, *[("share", {"order_id": "B2", "parts": parts}) for parts in (2, 4)])
    await world.decide(world.clerk, card, "Confirm all")
    assert refunded(world) == [200]
    await world.decide(world.clerk, world.clerk.messages[-1])
    assert refunded(world) == [200, 50]


async def test_writes_to_one_record_do_not_void_each_other_after_an_approval(sqlite_world):
    world = sqlite_world
    refunds_lower_the_total(world)
    await world.start(SAME_ORDER + APPROVAL)
    await world.decide(world.clerk, await shared(world, *refunds(60, 61)), "Confirm all")
    copy = world.manager.messages[-1]
    for label in ("One by one", "✅ 1. B2"):
        await world.decide(world.manager, copy, label)
    world.clock_ahead = 3600
    await world.decide(world.manager, copy, "Approve the rest")
    assert refunded(world) == [60, 61]


@pytest.mark.parametrize("changed", ["before the first", "between the two"])
async def test_someone_elses_change_still_voids_them(sqlite_world, changed):
    world = sqlite_world
    refunds_lower_the_total(world)
    await world.start(SAME_ORDER + 'tools.cancel_order.method = "POST"\ntools.cancel_order.json = { amount = 5 }')
    card = await shared(world, *cancellations("B2"), *refunds(20))
    if changed == "between the two":
        for label in ("One by one", "✅ 1. B2"):
            await world.decide(world.clerk, card, label)
    world.shop.orders["B2"]["status"] = "disputed"
    await world.decide(world.clerk, card, labels(card)[0])
    assert refunded(world) == [5]
    assert "disputed" in world.clerk.messages[-1].text and world.clerk.messages[-1].buttons


async def test_a_write_to_another_record_excuses_no_change(sqlite_world):
    world = sqlite_world

    async def someone_changes_b2(_request):
        world.shop.orders["B2"]["status"] = "disputed"

    world.shop.on_write = someone_changes_b2
    await world.start(SAME_ORDER)
    await world.decide(world.clerk, await shared(world, *refunds(5, order="A1"), *refunds(6)), "Confirm all")
    assert refunded(world) == [5]


async def test_an_unknown_write_is_settled_by_itself_and_stops_no_other(sqlite_world):
    world = sqlite_world
    world.shop.on_write = lambda request: asyncio.sleep(0, web.Response(status=502) if "A" in request.path else None)
    await world.start()
    card = await shared(world, *cancellations("A", "B"))
    await world.decide(world.clerk, card, "Confirm all")
    assert "1: ⚠️ Outcome unknown" in card.text and "2: ✅ Done." in card.text
    (question,) = world.admin.messages
    assert "ID: B" not in question.text
    await world.decide(world.admin, question, "It was not done")
    assert ("Failed" in card.text, "Done" in card.text, question.buttons) == (True, True, [])


async def test_one_write_of_a_shared_card_can_be_edited(sqlite_world):
    world = sqlite_world
    await world.start(APPROVAL)
    card = await shared(world, *refunds(10, 60))
    await world.decide(world.clerk, card, "Edit")
    question = world.clerk.messages[-1]
    for label in ("1. B2", "Amount"):
        await world.decide(world.clerk, question, label)
    edited = await world.ask(world.clerk, "$55")
    assert "Refund 55.00" in edited.text and "Taken together" in edited.text
    await world.decide(world.clerk, card, "Confirm the rest")
    await world.decide(world.clerk, edited)
    assert (refunded(world), len(world.manager.messages), question.buttons) == ([60], 1, [])


async def test_pending_shows_a_shared_card_once_and_both_copies_end_together(sqlite_world):
    world = sqlite_world
    await world.start()
    card = await shared(world, *cancellations("A", "B"))
    world.clerk.send("/pending")
    await world.quiet()
    _, again = world.clerk.messages
    await world.decide(world.clerk, again, "Confirm all")
    assert (card.text, card.buttons, len(world.shop.writes)) == (again.text, [], 2)


async def test_a_kill_in_the_middle_of_a_card_repeats_nothing_and_the_rest_runs(sqlite_world):
    world = sqlite_world

    async def hold_b(request):
        if request.path.endswith("B"):
            await world.kill()

    world.shop.on_write = hold_b
    await world.launch()
    world.model.will_call_many(*cancellations(*"ABC"))
    card = await world.ask(world.clerk, "A, B and C")
    world.clerk.tap(card, "Confirm all")
    await world.until(lambda: world.processes[0].returncode)
    world.clock_ahead = 60  # so that the dead process's lease has run out
    await world.start()
    await world.until(lambda: "Done" in card.text)
    assert world.shop.written == ["/orders/A", "/orders/B", "/orders/C"]
    assert "1, 3: ✅ Done.\n2: ⚠️ Outcome unknown" in card.text


async def test_old_shared_cards_are_purged_with_their_copies(world):
    await world.start(APPROVAL)
    await world.decide(world.clerk, await shared(world, *refunds(60, 61)), "Confirm all")
    await world.decide(world.manager, world.manager.messages[-1], "Reject all")
    for left in (3, 0):
        async with world.app.database.transaction() as tx:
            await confirmations.purge(tx, world.now() + 1, 1)
        for table in ("card_copies", "card_messages"):
            assert await world.rows(f"SELECT count(*) FROM {table}") == [(left,)]
