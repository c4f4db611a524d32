import asyncio
import json

import pytest
from aiohttp import web

from bot.playground.server import CutConnection
from tests.support.model_server import Call, Say
from tests.support.world import GROUP, echo

NOTE = """
[tools.note]
kind = "http"
description = "Add a note."
connection = "shop"
method = "POST"
url = "/notes"
json = { text = "{text}", tags = "{tags}", urgent = "{urgent}" }
parameters.text = { type = "string" }
parameters.tags = { type = "array", items = { type = "string" }, optional = true }
parameters.urgent = { type = "boolean", default = false }
card = "Add a note"
"""


async def hold_writes(world):
    release = asyncio.Event()

    async def held(request):
        await release.wait()

    world.shop.on_write = held
    return release


async def test_a_write_waits_for_its_tap_and_then_gets_a_receipt(world):
    await world.start()
    card = await world.card(world.clerk, "refund", order_id="B2", amount=12.5)
    await world.quiet()
    assert card.text == "Refund 12.50 on order B2"
    assert [button["text"] for button in card.buttons[:2]] == ["Confirm", "Decline"]
    assert not world.shop.writes

    await world.decide(world.clerk, card)
    (write,) = world.shop.writes
    assert (write.path, write.body) == ("/orders/B2/refund", {"amount": 12.5})
    assert write.key in card.params["reply_markup"]["inline_keyboard"][0][0]["callback_data"]
    assert (card.text, card.buttons) == ("Refund 12.50 on order B2\n\n✅ Done.\nRefund R1 requested", [])
    assert [json.loads(result)["reference"] for result in world.last_results] == ["R1"]
    assert "🔧 Refund (done)" in world.clerk.messages[-1].text
    assert await world.rows("SELECT outcome, confirmed_by FROM audit ORDER BY id") == [("pending", None), ("done", 200)]


async def test_the_receipt_needs_no_model(world):
    await world.start()
    card = await world.card(world.clerk)
    world.model.script = lambda seen: asyncio.sleep(60)
    world.clerk.tap(card, "Confirm")
    await world.until(lambda: "Done" in card.text)


async def test_double_taps_and_redeliveries_write_once(world):
    await world.start()
    card = await world.card(world.clerk)
    confirm, cancel = (button["callback_data"] for button in card.buttons[:2])
    taps = [world.clerk.tap_data(card, confirm) for _ in range(5)]
    world.telegram.redeliver(taps[0].update)
    await world.quiet()
    world.telegram.redeliver(taps[0].update)
    assert await world.clerk.tap_data(card, cancel).answered() == "✅ Done."
    await world.quiet()
    assert world.shop.written == ["/orders/A1"]


async def test_declining_runs_nothing_and_the_same_call_is_refused_until_the_user_writes(world):
    await world.start()
    card = await world.card(world.clerk)
    world.model.will_call("cancel_order", order_id="A1")
    await world.decide(world.clerk, card, "Decline")
    assert "Declined" in card.text
    assert "just declined" in world.last_results[-1]
    assert not any(message.buttons for message in world.clerk.messages)
    await world.card(world.clerk)
    assert not world.shop.writes


async def test_a_card_expires_by_itself_and_calls_no_model(world):
    await world.start("limits.confirmation_seconds = 0.3")
    card = await world.card(world.clerk)
    confirm = card.params["reply_markup"]["inline_keyboard"][0][0]["callback_data"]
    await world.until(lambda: "expired" in card.text and not card.buttons)
    assert "expired" in await world.clerk.tap_data(card, confirm).answered()
    await world.quiet()
    assert (len(world.model.requests), world.shop.writes) == (1, [])
    await world.ask(world.clerk, "Well?")
    assert '"status":"expired"' in world.last_results[0]


async def test_a_tap_just_after_expiry_runs_nothing_even_before_the_sweep(world):
    await world.start()
    card = await world.card(world.clerk)
    async with world.app.database.transaction() as tx:
        await tx.run("UPDATE confirmations SET expires_at = created_at")
    assert "expired" in await world.decide(world.clerk, card)
    assert "expired" in card.text
    assert not world.shop.writes


async def test_a_tap_is_answered_while_the_conversation_is_busy(world):
    await world.start()
    release = await hold_writes(world)
    world.model.will_call_many(("cancel_order", {"order_id": "A"}), ("cancel_order", {"order_id": "B"}))
    card = await world.ask(world.clerk, "Both")
    await world.decide(world.clerk, card, "One by one")
    world.clerk.tap(card, "✅ 1. A")
    await world.until(lambda: world.shop.writes)
    assert "Declined" in await world.clerk.tap(card, "🚫 2. B").answered()
    await world.until(lambda: not card.buttons)
    release.set()


async def test_in_a_group_only_the_person_asked_can_decide(world):
    await world.start("tools.cancel_order.groups = true")
    clerk, admin = (world.telegram.person(one.id, chat=GROUP) for one in (world.clerk, world.admin))
    world.model.will_call("cancel_order", order_id="A1")
    card = await world.ask(clerk, "@nod_playground_bot cancel A1")
    for label in ("Confirm", "Decline", "Edit"):
        assert await world.decide(admin, card, label) == "This is not for you to decide."
    assert card.buttons
    assert not world.shop.writes
    await world.decide(clerk, card)
    assert world.shop.written == ["/orders/A1"]


@pytest.mark.parametrize("data", ["", "c", "c:nothing:y", "c::y", "c:x:y:z", "retry:", "forget:y:", "'; --"])
async def test_a_forged_button_does_nothing(sqlite_world, data):
    world = sqlite_world
    await world.start()
    card = await world.card(world.clerk)
    assert await world.clerk.tap_data(card, data).answered()
    await world.quiet()
    assert (bool(card.buttons), world.shop.writes, len(world.model.requests)) == (True, [], 1)


async def test_typing_never_confirms_and_a_correction_beats_a_later_tap(world):
    await world.start()
    card = await world.card(world.clerk, "refund", order_id="B2", amount=10)
    await world.stop()  # so that both arrive in one batch
    world.clerk.send("yes, but make it 2")
    tap = world.clerk.tap(card, "Confirm")
    await world.start()
    assert "withdrawn" in await tap.answered()
    await world.quiet()
    assert (card.buttons, world.shop.writes, len(world.model.requests)) == ([], [], 2)
    assert [one.role for one in world.model.requests[1].messages] == ["user", "assistant", "tool", "user"]


async def test_a_tap_beats_a_later_message_and_its_write_holds_the_next_turn(world):
    await world.start()
    release = await hold_writes(world)
    card = await world.card(world.clerk)
    world.clerk.tap(card, "Confirm")
    world.clerk.send("And then?")
    await world.until(lambda: world.shop.writes and not world.telegram.unacknowledged)
    assert len(world.model.requests) == 1
    release.set()
    await world.told(world.clerk, "Heard: And then?")
    assert [json.loads(result)["reference"] for result in world.last_results] == ["R1"]


async def test_no_card_is_shown_when_a_message_is_already_waiting(world):
    async def slow_to_call(seen):
        world.model.script = echo
        world.clerk.send("No, wait")
        await world.until(lambda: not world.telegram.unacknowledged)
        return Call([("cancel_order", {"order_id": "A1"})])

    await world.start()
    world.model.script = slow_to_call
    assert "Heard: No, wait" in (await world.ask(world.clerk, "Cancel A1")).text
    assert "written again" in world.last_results[0]
    assert len(world.model.requests) == 2


async def test_commands_withdraw_nothing_except_new(world):
    await world.start()
    card = await world.card(world.clerk)
    await world.ask(world.clerk, "/help")
    await world.quiet()
    assert card.buttons
    world.clerk.send("/new")
    await world.quiet()
    assert ("withdrawn" in card.text, len(world.model.requests)) == (True, 1)


async def test_an_edited_message_withdraws_its_card_and_repeats_nothing(world):
    await world.start()
    card = await world.card(world.clerk)
    world.clerk.edit(world.clerk.transcript[0], "Cancel B2")
    await world.quiet()
    assert (card.buttons, len(world.model.requests)) == ([], 1)
    assert "new message" in world.clerk.messages[-1].text


async def test_a_running_write_outlives_new_and_stays_out_of_the_new_history(world):
    await world.start()
    release = await hold_writes(world)
    card = await world.card(world.clerk)
    world.clerk.tap(card, "Confirm")
    await world.until(lambda: world.shop.writes)
    await world.ask(world.clerk, "/new")
    release.set()
    await world.until(lambda: "Done" in card.text)
    await world.ask(world.clerk, "Hello")
    assert [one.role for one in world.model.requests[-1].messages] == ["user"]


async def test_the_same_write_twice_in_a_reply_gets_one_card_and_a_repeat_says_so(world):
    await world.start()
    world.model.will_call_many(*[("refund", {"order_id": "B2", "amount": amount}) for amount in (10, 10.0)])
    card = await world.ask(world.clerk, "Refund")
    await world.decide(world.clerk, card)
    assert len(world.shop.writes) == 1
    assert "identical" in world.last_results[1]
    assert "already done" in (await world.card(world.clerk, "refund", order_id="B2", amount=10)).text


async def test_two_colleagues_cannot_make_the_same_refund_unawares(world):
    await world.start()
    cards = [await world.card(one, "refund", order_id="B2", amount=10) for one in (world.clerk, world.manager)]
    await world.decide(world.clerk, cards[0])
    await world.decide(world.manager, cards[1])
    assert len(world.shop.writes) == 1
    assert "already done" in world.manager.messages[-1].text
    await world.decide(world.manager, world.manager.messages[-1])
    assert len(world.shop.writes) == 2


async def test_a_warning_of_an_earlier_refund_does_not_cover_a_colleagues_later_one(sqlite_world):
    world = sqlite_world
    await world.start()
    await world.decide(world.clerk, await world.card(world.clerk, "refund", order_id="B2", amount=10))
    cards = [await world.card(one, "refund", order_id="B2", amount=10) for one in (world.clerk, world.manager)]
    await world.decide(world.clerk, cards[0])
    await world.decide(world.manager, cards[1])
    assert len(world.shop.writes) == 2 and "Someone else ran the same action" in world.manager.messages[-1].text


async def test_a_card_shows_every_argument_as_literal_text(sqlite_world):
    world = sqlite_world
    await world.start(NOTE)
    card = await world.card(world.clerk, "note", text="**a** [b](http://c) \u202eevil\u200b", tags=["x\n• y", " z"])
    assert card.text.splitlines() == [
        "Add a note",
        "Text: **a** [b](http://c) [U+202E]evil[U+200B]",
        "Tags:",
        "• x[U+000A]• y",
        '• " z"',
        "Urgent: No",
    ]
    assert {entity["type"] for entity in card.entities} == {"bold", "code"}


async def test_what_will_not_fit_on_a_card_comes_just_before_it(sqlite_world):
    world = sqlite_world
    await world.start(NOTE)
    words = [f"word{number}" for number in range(1500)]
    world.model.will_call("note", text=" ".join(words))
    world.clerk.send("Note this")
    await world.quiet()
    *before, card = world.clerk.messages
    assert before
    assert [word for one in (*before, card) for word in one.text.split() if word.startswith("word")] == words
    await world.decide(world.clerk, card)
    assert "Done" in card.text
    assert world.shop.writes[0].body["text"].split() == words


async def cut(request):
    request.transport.abort()
    return web.Response()


async def broken(request):
    return web.Response(status=502)


@pytest.mark.parametrize("fault", [cut, broken])
async def test_a_write_without_a_clear_answer_is_sent_once_and_called_unknown(world, fault):
    await world.start()
    await world.lookup(world.clerk, "get_order", order_id="A1")  # leaves a connection that could be reused
    world.shop.on_write = fault
    card = await world.card(world.clerk)
    await world.decide(world.clerk, card)
    assert len(world.shop.writes) == 1
    assert "unknown" in card.text
    assert "unknown" in world.admin.messages[0].text
    assert json.loads(world.last_results[-1])["status"] == "unknown"
    assert "outcome is unknown" in (await world.card(world.clerk)).text


async def test_an_idempotent_write_is_repeated_with_the_same_key(sqlite_world):
    world = sqlite_world
    world.shop.on_write = lambda request: cut(request) if len(world.shop.writes) == 1 else asyncio.sleep(0)
    await world.start("tools.cancel_order.idempotent = true")
    card = await world.card(world.clerk)
    await world.decide(world.clerk, card)
    assert (len(world.shop.writes), len({write.key for write in world.shop.writes})) == (2, 1)
    assert "Done" in card.text


async def test_a_refused_repeat_does_not_turn_unknown_into_failed(sqlite_world):
    world = sqlite_world

    async def cut_then_gone(request):
        return await cut(request) if len(world.shop.writes) == 1 else web.Response(status=404)

    world.shop.on_write = cut_then_gone
    await world.start("tools.cancel_order.idempotent = true")
    card = await world.card(world.clerk)
    await world.decide(world.clerk, card)
    assert "unknown" in card.text


async def test_a_late_result_settles_an_unknown_write(sqlite_world):
    world = sqlite_world
    (world.folder / "slow.py").write_text(
        "import pathlib, time\n"
        "def slow(flag: str) -> str:\n"
        '    """Wait for a file."""\n'
        "    while not pathlib.Path(flag).exists():\n"
        "        time.sleep(0.01)\n"
        "    return 'late but done'\n"
    )
    await world.start('tools.slow = { kind = "python", function = "slow.py:slow", timeout_seconds = 0.1 }')
    card = await world.card(world.clerk, "slow", flag=str(world.folder / "flag"))
    await world.decide(world.clerk, card)
    assert "unknown" in card.text
    (world.folder / "flag").touch()
    await world.until(lambda: "Done" in card.text and not world.admin.messages[0].buttons)
    await world.quiet()
    await world.ask(world.clerk, "So?")
    assert "late but done" in world.last_results[-1]


async def test_an_error_inside_a_200_is_a_failure(world):
    async def refuse(request):
        return web.json_response({"errors": [{"message": "Already shipped"}]})

    world.shop.on_write = refuse
    await world.start('tools.cancel_order.error = "errors[0].message"')
    card = await world.card(world.clerk)
    await world.decide(world.clerk, card)
    assert card.text.endswith("❌ Failed. Nothing was changed.\nAlready shipped")
    assert "Already shipped" in world.last_results[0]


@pytest.mark.parametrize(
    "change",
    ['tools.cancel_order.url = "/other/{order_id}"', "roles.clerk = [9]", 'bot.writes = "off"'],
)
async def test_a_card_does_not_outlive_what_it_was_made_from(world, change):
    await world.start()
    card = await world.card(world.clerk)
    await world.restart(change)
    await world.decide(world.clerk, card)
    assert "Failed" in card.text
    assert not world.shop.writes


async def test_copies_of_a_card_share_one_id(world):
    async def lose_the_first_answer(method, params, proceed):
        result = await proceed()
        if method == "sendMessage" and len(world.clerk.messages) == 1:
            raise CutConnection
        return result

    await world.start()
    world.telegram.intercept = lose_the_first_answer
    await world.card(world.clerk)
    await world.quiet()
    first, second = world.clerk.messages
    assert first.buttons == second.buttons
    await world.decide(world.clerk, first)
    assert (len(world.shop.writes), first.buttons, second.buttons) == (1, [], [])


async def test_the_receipt_of_a_deleted_card_is_sent_anew(sqlite_world):
    world = sqlite_world
    await world.start()
    card = await world.card(world.clerk)
    world.clerk.tap(card, "Confirm")
    card.deleted = True
    await world.told(world.clerk, "✅ Done")


async def test_words_that_come_with_a_write_are_sent_before_its_card(sqlite_world):
    world = sqlite_world
    await world.start()
    world.model.will(Call([("cancel_order", {"order_id": "A1"})], text="We close at six."), Say("Anything else?"))
    world.clerk.send("When do you close? And cancel A1")
    await world.quiet()
    assert [(one.text[:12], bool(one.buttons)) for one in world.clerk.messages] == [
        ("We close at ", False),
        ("Cancel order", True),
    ]


async def test_a_card_expires_by_the_clock_that_the_bot_was_given(sqlite_world):
    world = sqlite_world
    await world.start()
    card = await world.card(world.clerk)
    await world.quiet()
    world.clock_ahead = 901
    assert "expired" in await world.decide(world.clerk, card) and not world.shop.writes
