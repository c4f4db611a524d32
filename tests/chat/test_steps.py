"""One tap for several requests: each runs once, as the requester, and the receipt says what stands."""

import json

import pytest

from storage.json_text import load
from tests.support.due import exported, forget
from tests.support.model_server import Call, Say
from tests.support.orders import ITEMS, WHOLE_ORDER, Orders, config
from tests.support.terminal import at_a_terminal
from tests.support.world import a_world

NOTHING = "Nothing was changed"
EVERY_UNDO = """
[[tools.place_order.steps]]
name = "draft"
tool = "create_draft"
with.customer = "args.customer"
undo = { tool = "delete_draft", with.id = "draft.id" }
[[tools.place_order.steps]]
name = "added"
tool = "add_item"
for_each = "args.items"
with = { id = "draft.id", sku = "item.sku", quantity = "item.quantity" }
undo = { tool = "remove_item", with.line = "added.line" }
[[tools.place_order.steps]]
name = "order"
tool = "checkout"
with.id = "draft.id"
"""


@pytest.fixture
def orders(sqlite_world):
    return Orders(sqlite_world)


async def card_for(world, items=ITEMS):
    return await world.card(world.customer, "place_order", items=items)


async def place(world, extra=""):
    await world.start(config(extra))
    card = await card_for(world)
    await world.decide(world.customer, card)
    return card


async def held_at(world, orders, request, extra=""):
    """The card, and the event that lets the request be answered."""
    release = orders.hold(request)
    await world.start(config(extra))
    card = await card_for(world)
    world.customer.tap(card, "Confirm")
    await orders.reached(request)
    return card, release


def section(message, heading):
    lines = message.text.partition(f"{heading}:\n")[2].partition("\n\n")[0]
    return [line.removeprefix("• ") for line in lines.splitlines()]


def stands(message):
    return section(message, "Done, and not undone")


async def test_one_tap_runs_every_step_once_and_in_order(world):
    orders = Orders(world)
    await world.start(config())
    card = await card_for(world)
    assert orders.requests == []

    world.customer.tap(card, "Confirm")
    await world.decide(world.customer, card)

    assert orders.requests == WHOLE_ORDER
    assert [seen.body for seen in world.shop.writes[:2]] == [{"customer": "1"}, {"id": 7, "sku": "tea", "quantity": 2}]
    assert len({seen.key for seen in world.shop.writes}) == 4
    assert "✅ Done." in card.text and "Your order number is ORD-1" in card.text
    assert "ORD-1" in world.last_results[-1]
    audited = await world.rows("SELECT tool, detail, confirmed_by FROM audit WHERE outcome = 'done' ORDER BY id")
    assert [row[0] for row in audited] == ["create_draft", "add_item", "add_item", "checkout", "place_order"]
    assert audited[3] == ("checkout", "step 3 of place_order", 1)


async def test_a_refused_step_undoes_the_earlier_ones_last_first(sqlite_world, orders):
    world, orders.statuses["checkout"] = sqlite_world, 422
    card = await place(world, EVERY_UNDO)

    assert orders.requests == [*WHOLE_ORDER, "remove_item L-pot", "remove_item L-tea", "delete_draft"]
    assert len({seen.key for seen in world.shop.writes}) == 7
    assert NOTHING in card.text and "No checkout." in card.text and not stands(card)
    assert section(card, "Done, and then undone") == ["Add item: pot, 1", "Add item: tea, 2", "Create draft"]
    assert load(world.last_results[-1])["status"] == "failed"
    assert not world.admin.messages


async def test_a_done_step_with_no_undo_stands_and_everyone_is_told_so(sqlite_world, orders):
    world, orders.statuses["add_item pot"] = sqlite_world, 422
    card = await place(world)

    assert orders.requests == [*WHOLE_ORDER[:3], "delete_draft"]
    assert "Only partly done" in card.text and NOTHING not in card.text
    assert stands(card) == stands(world.admin.messages[-1]) == ["Add item: tea, 2"]
    assert section(card, "Not started") == ["Checkout"]
    told = load(world.last_results[-1])
    assert (told["status"], told["steps"]["stands"]) == ("partly done", ["Add item: tea, 2"])
    assert "partly done in the last 24 hours" in (await card_for(world)).text


@pytest.mark.parametrize(("undo", "standing"), [(None, []), (409, ["Create draft", "Add item: tea, 2"])])
async def test_a_step_can_be_undone_along_with_an_earlier_one(sqlite_world, orders, undo, standing):
    orders.statuses |= {"add_item pot": 422, "delete_draft": undo}
    along = EVERY_UNDO.replace('undo = { tool = "remove_item", with.line = "added.line" }', 'undone_with = "draft"')
    card = await place(sqlite_world, along)
    assert stands(card) == standing and (NOTHING in card.text) == (not standing)


async def test_a_failed_undo_stops_everything_for_an_admin(sqlite_world, orders):
    world = sqlite_world
    orders.statuses |= {"checkout": 422, "remove_item L-tea": 409}
    card = await place(world, EVERY_UNDO)

    assert orders.requests[4:] == ["remove_item L-pot", "remove_item L-tea"]
    assert NOTHING not in card.text and stands(card) == ["Create draft", "Add item: tea, 2"]
    assert "No remove_item L-tea." in world.admin.messages[-1].text


@pytest.mark.parametrize(
    ("unknown", "answer", "outcome", "standing"),
    [
        ("create_draft", "It was not done", NOTHING, []),
        ("create_draft", "It was done", "Only partly done", ["Create draft"]),
        ("add_item tea", "It was not done", "Only partly done", ["Create draft"]),
        ("checkout", "It was done", "✅ Done.", []),
    ],
)
async def test_an_unknown_step_stops_everything_and_an_admin_answers_for_it_alone(
    sqlite_world, orders, unknown, answer, outcome, standing
):
    world, orders.statuses[unknown] = sqlite_world, 500
    card = await place(world)
    (question,) = world.admin.messages
    assert "Outcome unknown" in card.text and NOTHING not in card.text
    assert world.shop.writes[-1].key in question.text

    await world.decide(world.admin, question, answer)

    assert orders.requests == WHOLE_ORDER[: WHOLE_ORDER.index(unknown) + 1]
    for message in (card, world.customer.messages[-1]):
        assert outcome in message.text and stands(message) == standing


@pytest.mark.parametrize(("answer", "outcome"), [("It was done", NOTHING), ("It was not done", "Only partly done")])
async def test_an_unknown_undo_is_settled_as_an_undo(sqlite_world, orders, answer, outcome):
    world = sqlite_world
    orders.statuses |= {"add_item tea": 422, "delete_draft": 500}
    card = await place(world)
    assert "Outcome unknown" in card.text
    await world.decide(world.admin, world.admin.messages[-1], answer)
    assert outcome in card.text


@pytest.mark.parametrize(("late", "outcome"), [("checkout", "ORD-1"), ("create_draft", "Only partly done")])
async def test_a_late_answer_is_recorded_and_starts_nothing(sqlite_world, orders, tmp_path, late, outcome):
    world = sqlite_world
    (tmp_path / "slow.py").write_text(
        "import os, time\ndef step(id: int = 0, customer: str = ''):\n"
        f"    while not os.path.exists({str(tmp_path / 'go')!r}):\n        time.sleep(0.02)\n"
        "    return {'id': 7, 'code': 'ORD-1'}\n"
    )
    slow = (
        '[tools.slow]\nkind = "python"\nfunction = "slow.py:step"\ndescription = "d"\ntimeout_seconds = 0.1\nroles = []'
    )
    card = await place(world, EVERY_UNDO.replace(f'"{late}"', '"slow"') + slow)
    before = orders.requests
    assert "Outcome unknown" in card.text

    (tmp_path / "go").touch()
    await world.until(lambda: outcome in card.text)
    await world.quiet()
    assert orders.requests == before


@pytest.mark.parametrize("idempotent", [False, pytest.param(True, marks=pytest.mark.integration)])
async def test_a_step_that_was_running_at_a_kill_is_unknown_unless_it_is_idempotent(world, idempotent):
    orders = Orders(world)
    release = orders.hold("add_item tea")
    world.configure(config(f"tools.add_item.idempotent = {json.dumps(idempotent)}"))
    await world.launch()
    world.model.will_call("place_order", items=ITEMS)
    world.customer.send("Please")
    await world.until(lambda: world.customer.messages, 60)
    card = world.customer.messages[0]
    world.customer.tap(card, "Confirm")
    await orders.reached("add_item tea")
    await world.kill()
    release.set()
    world.clock_ahead = 60  # past the dead process's lease

    await world.start()
    await world.told(world.customer, "Heard")
    await world.quiet()

    if idempotent:
        assert orders.requests == [*WHOLE_ORDER[:2], *WHOLE_ORDER[1:]]
        assert world.shop.writes[1].key == world.shop.writes[2].key and "ORD-1" in card.text
    else:
        assert orders.requests == WHOLE_ORDER[:2]
        assert stands(card) == ["Create draft"]
        assert section(card, "May or may not have been done") == ["Add item: tea, 2"]


@pytest.mark.parametrize("command", ["/stop", "/new"])
async def test_an_action_that_is_interrupted_between_steps_goes_on_from_the_next(sqlite_world, orders, command):
    world = sqlite_world
    card, release = await held_at(world, orders, "add_item tea")
    await world.ask(world.customer, command)
    release.set()
    await world.quiet()
    assert orders.requests == WHOLE_ORDER and "ORD-1" in card.text


async def test_no_step_and_no_undo_runs_after_a_pause(sqlite_world, orders):
    world = sqlite_world
    card, release = await held_at(world, orders, "create_draft")
    await world.ask(world.admin, "/pause")
    release.set()
    await world.quiet()
    assert orders.requests == ["create_draft"]
    assert "paused" in card.text and stands(card) == ["Create draft"]


async def test_no_step_runs_after_its_requester_is_blocked(sqlite_world, orders):
    world = sqlite_world
    _, release = await held_at(world, orders, "create_draft")
    await world.ask(world.admin, "/block 1")
    release.set()
    await world.quiet()
    assert orders.requests == ["create_draft"] and stands(world.admin.messages[-1]) == ["Create draft"]


@pytest.mark.parametrize(
    "change", ['checkout.url = "/other"', 'delete_draft.url = "/other"', 'create_draft.select = "@"']
)
async def test_a_change_to_a_steps_tool_voids_open_cards(sqlite_world, orders, change):
    world = sqlite_world
    await world.start(config())
    card = await card_for(world)
    await world.restart(config(f"tools.{change}"))
    await world.decide(world.customer, card)
    assert orders.requests == [] and "changed how this works" in card.text


async def test_an_action_that_is_redefined_while_it_runs_stops(sqlite_world, orders):
    world = sqlite_world
    card, release = await held_at(world, orders, "create_draft")
    await world.reload(config('tools.checkout.url = "/other"'))
    release.set()
    await world.quiet()
    assert orders.requests == ["create_draft"] and stands(card) == ["Create draft"]


@pytest.mark.parametrize(
    ("extra", "refusal"),
    [
        ("tools.add_item.parameters.quantity.maximum = 1", "maximum"),
        ("""tools.add_item.require = [{ that = "args.sku != 'pot'", else = "No pots." }]""", "No pots."),
        ("""tools.create_draft.require = [{ that = "args.customer == '2'", else = "Not you." }]""", "Not you."),
        ('tools.checkout.roles = ["clerk"]', "may not do"),
        ('tools.delete_draft.roles = ["clerk"]', "may not do"),
        ("tools.add_item.daily_caps = [{ max = 1 }]", "daily limit"),
        ('tools.add_item.daily_caps = [{ sum = "quantity", max = 2 }]', "daily limit"),
    ],
)
async def test_what_a_step_would_certainly_refuse_gets_no_card(sqlite_world, orders, extra, refusal):
    world = sqlite_world
    await world.start(config(extra))
    answer = await world.lookup(world.customer, "place_order", items=ITEMS)
    assert not answer.buttons and refusal in world.last_results[-1] and orders.requests == []


async def test_a_rule_about_an_earlier_result_is_checked_when_its_step_comes(sqlite_world, orders):
    card = await place(sqlite_world, 'tools.add_item.require = [{ that = "args.id != `7`", else = "Not that draft." }]')
    assert orders.requests == ["create_draft", "delete_draft"]
    assert NOTHING in card.text and "Not that draft." in card.text


async def test_steps_use_up_their_tools_caps_and_a_refused_one_does_not(sqlite_world, orders):
    world, orders.statuses["add_item pot"] = sqlite_world, 422
    await place(world, 'tools.add_item.daily_caps = [{ sum = "quantity", max = 3 }]')
    assert not (await world.lookup(world.customer, "place_order", items=ITEMS[:1])).buttons
    await card_for(world, ITEMS[1:])


async def test_a_step_binds_its_own_values_and_the_user_is_asked_for_them_first(sqlite_world, orders):
    world = sqlite_world
    await world.start(config('[tools.checkout]\nbind.phone = "user.phone"\njson.phone = "{phone}"'))
    assert not (await world.lookup(world.customer, "place_order", items=ITEMS)).buttons
    world.customer.share_contact("+15550000001")
    await world.quiet()
    await world.decide(world.customer, world.customer.messages[-1])
    assert world.shop.writes[-1].body == {"id": 7, "phone": "+15550000001"}


@pytest.mark.parametrize(
    ("approval", "is_asked"),
    [
        ('checkout.approval = { role = "manager" }', True),
        ('delete_draft.approval = { role = "manager" }', True),
        ('checkout.approval = { role = "manager", when.id.minimum = 100 }', True),  # not known before the draft
        ('add_item.approval = { role = "manager", when.quantity.minimum = 3 }', True),  # 2 and 1
        ('add_item.approval = { role = "manager", when.quantity.minimum = 4 }', False),
    ],
)
async def test_a_steps_approval_is_asked_before_anything_runs(sqlite_world, orders, approval, is_asked):
    world = sqlite_world
    await place(world, f"tools.{approval}")
    assert bool(world.manager.messages) is is_asked
    if is_asked:
        assert orders.requests == []
        await world.decide(world.manager, world.manager.messages[-1], "Approve")
    assert orders.requests == WHOLE_ORDER


async def test_a_step_that_comes_to_need_approval_after_the_tap_is_refused(sqlite_world, orders):
    world, exempt = sqlite_world, 'tools.checkout.approval = { role = "manager", exempt = true }\n'
    card, release = await held_at(world, orders, "create_draft", exempt + "roles.manager = [1, 300]")
    await world.reload(config(exempt))
    release.set()
    await world.quiet()
    assert "checkout" not in orders.requests and "approval that was not asked for" in card.text


async def test_two_actions_on_one_card_each_say_what_stands(sqlite_world, orders):
    world, orders.statuses["add_item pot"] = sqlite_world, 422
    await world.start(config())
    replies = [Call([("place_order", {"items": items}) for items in (ITEMS, ITEMS[:1])]), Say("Well.")]
    world.model.script = lambda _seen: replies.pop(0)
    card = await world.ask(world.customer, "Please")
    await world.decide(world.customer, card, card.buttons[0]["text"])

    assert orders.requests == [*WHOLE_ORDER[:3], "delete_draft", "create_draft", "add_item tea", "checkout"]
    assert NOTHING not in card.text and stands(card) == ["Add item: tea, 2"] and "ORD-1" in card.text


READS = """
tools.place_order.receipt = "Refunded {found.total}"
tools.place_order.steps = [
  { tool = "create_draft", with.customer = "args.customer", undo = { tool = "delete_draft", with.id = 7 } },
  { name = "found", tool = "get_order", with.order_id = "args.items[0].sku" },
  { tool = "checkout", with.id = "found.internal_id" },
]
"""


async def test_a_step_may_be_a_read_which_finds_only_what_is_the_requesters(sqlite_world, orders):
    world = sqlite_world
    await world.start(config(READS))
    await world.decide(world.customer, own := await card_for(world, [{"sku": "A1"}]))
    assert world.shop.writes[-1].body == {"id": 71} and "Refunded 30" in own.text
    await world.decide(world.customer, other := await card_for(world, [{"sku": "B2"}]))
    assert orders.requests[2:] == ["create_draft", "delete_draft"] and "No such order." in other.text


async def test_steps_that_only_read_need_no_card(sqlite_world):
    world = sqlite_world
    await world.start("""[tools.totals]
        kind = "steps"
        description = "Add up orders."
        parameters.ids = { type = "array", items.type = "string" }
        steps = [{ name = "orders", tool = "get_order", for_each = "args.ids", with.order_id = "item" }]
        select = "sum(orders[].total)"
    """)
    await world.lookup(world.clerk, "totals", ids=["A1", "B2"])
    assert world.last_results == ["430"]


async def test_an_action_that_was_running_in_a_backup_never_goes_on(sqlite_world, orders, tmp_path):
    world = sqlite_world
    _, release = await held_at(world, orders, "add_item tea", "tools.add_item.idempotent = true")
    assert (await world.command("backup", str(tmp_path / "copy.db")))[0] == 0
    release.set()
    await world.quiet()
    await world.stop()

    world.database, world.clock_ahead = tmp_path / "copy.db", 60
    await world.start(config("tools.add_item.idempotent = true"))
    question = await world.told(world.admin, "Did it take effect?")
    assert section(question, "Done before the backup was made") == ["Create draft"]
    await world.decide(world.admin, question, "It was not done")

    assert orders.requests == WHOLE_ORDER
    assert "Only partly done" in world.customer.messages[-1].text


async def test_export_says_what_stands_and_forget_keeps_steps_that_ran(sqlite_world, orders):
    world, orders.statuses["checkout"] = sqlite_world, 422
    await place(world, EVERY_UNDO)
    (write,) = (await exported(world, world.customer))["writes"]
    assert "Done, and then undone" in write["outcome"] and "L-tea" not in str(write)

    await forget(world, world.customer)
    assert len(await world.rows("SELECT 1 FROM audit WHERE outcome = 'done' AND arguments <> ''")) == 6


async def test_a_simulated_action_sends_nothing(sqlite_world, orders):
    world = sqlite_world
    await world.start(config())
    object.__setattr__(world.app.services.config, "simulate_writes", True)
    await world.decide(world.customer, card := await card_for(world))
    assert orders.requests == [] and "Simulated" in card.text


@pytest.mark.parametrize(
    ("refused", "code", "words"),
    [pytest.param("", 0, "ORD-1", marks=pytest.mark.integration), ("checkout", 1, "• Add item: pot, 1")],
)
async def test_the_terminal_takes_the_same_steps(sqlite_world, orders, refused, code, words):
    world, orders.statuses[refused] = sqlite_world, 422
    world.configure(config('tools.checkout.roles = ["manager"]'))  # a role that only the operator holds
    async with at_a_terminal(world, "call", "place_order", json.dumps({"items": ITEMS})) as terminal:
        await terminal.answer("Run this write?", "yes")
        assert await terminal.process.wait() == code
        assert words in terminal.screen and "nothing was changed" not in terminal.screen.lower()
    assert orders.requests[:4] == WHOLE_ORDER


async def test_a_half_done_action_is_still_settled_rightly_after_move_database(tmp_path, postgres_url):
    async with a_world(tmp_path) as world:
        Orders(world).statuses["add_item tea"] = 500
        card = await place(world)
        await world.stop()
        code, _, errors = await world.command("move-database", postgres_url)
        assert code == 0, errors
        world.database = postgres_url
        await world.start(config())
        await world.decide(world.admin, world.admin.messages[-1], "It was done")
        assert stands(card) == ["Create draft", "Add item: tea, 2"]
