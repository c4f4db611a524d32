import asyncio

import pytest
from aiohttp import web

PREVIEW = """
[tools.refund]
preview = "get_order"
require = [{ that = "preview.status == 'delivered'", else = "Only delivered orders are refunded." }]
bind.internal = "preview.internal_id"
json = { amount = "{amount}", internal = "{internal}" }
card = "Refund {amount:.2f} of {preview.total:.2f} on order {order_id}"
"""
APPROVAL = 'tools.refund.approval = { role = "manager", when = { amount = { exclusiveMinimum = 100 } } }\n'
CAPS = 'tools.refund.daily_caps = [{ sum = "amount", max = 100 }, { per = "bot", max = 3 }]\n'


async def refund(world, amount, person=None, order_id="B2"):
    return await world.card(person or world.clerk, "refund", order_id=order_id, amount=amount)


async def awaiting(world, amount=150):
    card = await refund(world, amount)
    await world.decide(world.clerk, card)
    return card, world.manager.messages[-1], world.other_manager.messages[-1]


async def test_the_card_shows_the_live_record_and_binds_its_values(world):
    await world.start(PREVIEW)
    card = await refund(world, 10)
    assert card.text.startswith("Refund 10.00 of 400.00 on order B2\n\nBefore this change:\nStatus: delivered")
    assert "internal" not in str(world.model.requests[0].body["tools"])
    await world.decide(world.clerk, card)
    assert world.shop.writes[0].body == {"amount": 10, "internal": 72}


async def test_a_record_that_has_changed_gets_a_fresh_card_and_no_write(world):
    await world.start(PREVIEW)
    card = await refund(world, 10)
    world.shop.orders["B2"]["total"] = 20
    await world.decide(world.clerk, card)
    fresh = world.clerk.messages[-1]
    assert (card.buttons, world.shop.writes, len(world.model.requests)) == ([], [], 1)
    assert "has changed" in fresh.text
    assert "of 20.00" in fresh.text
    await world.decide(world.clerk, fresh)
    assert [result.splitlines()[-2] for result in world.last_results] == ['{"reference":"R1"}']


@pytest.mark.parametrize(("order_id", "reason"), [("A1", "Only delivered"), ("none", "No such order")])
async def test_a_preview_that_fails_stops_the_write_before_any_card(sqlite_world, order_id, reason):
    world = sqlite_world
    await world.start(PREVIEW)
    answer = await world.lookup(world.clerk, "refund", order_id=order_id, amount=5)
    assert not answer.buttons
    assert reason in world.last_results[0]


async def test_a_preview_shows_nobody_what_they_could_not_look_up(sqlite_world):
    world = sqlite_world
    await world.start(PREVIEW + '[tools.get_order]\nroles = ["manager"]')
    assert not (await world.lookup(world.clerk, "refund", order_id="B2", amount=5)).buttons
    assert not world.shop.requests


async def test_a_requirement_is_checked_again_at_the_tap(world):
    await world.start(PREVIEW)
    card = await refund(world, 10)
    world.shop.orders["B2"]["status"] = "returned"
    await world.decide(world.clerk, card)
    assert "Only delivered" in card.text
    assert not world.shop.writes


async def test_a_small_refund_needs_no_approver(world):
    await world.start(APPROVAL)
    await world.decide(world.clerk, await refund(world, 100))
    assert (len(world.shop.writes), world.manager.messages) == (1, [])


async def test_an_absent_value_needs_an_approver_who_is_not_shown_the_requesters_identity(sqlite_world):
    world = sqlite_world
    await world.start("""
    [tools.cancel_order]
    parameters.fee = { type = "number", optional = true }
    bind.phone = "user.phone"
    query = { fee = "{fee}", phone = "{phone}" }
    approval = { role = "manager", when = { fee = { type = "number", minimum = 5 } } }
    """)
    world.clerk.share_contact("15550000001")
    await world.quiet()
    await world.decide(world.clerk, await world.card(world.clerk))
    assert not world.shop.writes
    assert "1555" not in world.manager.messages[-1].text


async def test_a_large_refund_waits_for_an_approver_across_a_restart(world):
    await world.start(APPROVAL)
    card, copy, other_copy = await awaiting(world)
    assert "User 200 (id 200)" in copy.text
    assert "Refund 150.00 on order B2" in copy.text
    assert "awaiting approval" in world.last_results[0]
    assert "Heard: Meanwhile" in (await world.ask(world.clerk, "Meanwhile")).text
    assert not world.shop.writes

    await world.restart()
    requests = len(world.model.requests)
    await world.manager.tap(copy, "Approve").answered()
    await world.other_manager.tap(other_copy, "Reject").answered()
    await world.quiet()
    assert len(world.shop.writes) == 1
    assert [("Done" in one.text, one.buttons) for one in (card, copy, other_copy)] == [(True, [])] * 3
    assert world.clerk.messages[-1].text.startswith("✅ Done.")
    assert len(world.model.requests) == requests
    assert await world.rows("SELECT confirmed_by, approved_by FROM audit WHERE outcome = 'done'") == [(200, 300)]

    await world.ask(world.clerk, "Any news?")
    assert '"status":"done"' in world.last_results[-1]
    await world.ask(world.clerk, "And now?")
    assert len(world.last_results) == 2


async def test_nobody_approves_their_own_request_or_without_the_role(world):
    await world.start(APPROVAL)
    card = await refund(world, 150, world.manager)
    await world.decide(world.manager, card)
    copy = world.other_manager.messages[-1]
    approve = copy.buttons[0]["callback_data"]
    assert await world.manager.tap_data(card, approve).answered() == "You cannot approve your own request."
    for person in (world.clerk, world.admin, world.customer):
        assert "not for you" in await person.tap_data(await world.ask(person, "/id"), approve).answered()
    await world.quiet()
    assert (bool(copy.buttons), world.shop.writes) == (True, [])
    assert len(await world.rows("SELECT id FROM audit WHERE outcome = 'refused'")) == 4


async def test_a_rejection_carries_its_reason(world):
    await world.start(APPROVAL)
    card, copy, _ = await awaiting(world)
    await world.decide(world.manager, copy, "reason")
    world.manager.send("Past 30 days")
    await world.quiet()
    assert card.text.endswith("Rejected. Nothing was changed.\nPast 30 days")
    await world.ask(world.clerk, "Why?")
    assert "Past 30 days" in world.last_results[-1]
    assert not world.shop.writes


async def test_an_approver_who_decides_after_all_is_no_longer_asked_for_a_reason(sqlite_world):
    world = sqlite_world
    await world.start(APPROVAL)
    _, copy, _ = await awaiting(world)
    await world.decide(world.manager, copy, "reason")
    await world.decide(world.manager, copy, "Approve")
    assert "Heard: Hello" in (await world.ask(world.manager, "Hello")).text


async def test_asking_again_while_a_manager_decides_makes_no_second_card(world):
    await world.start(APPROVAL)
    await awaiting(world)
    for person in (world.clerk, world.admin):
        assert not (await world.lookup(person, "refund", order_id="B2", amount=150)).buttons
        assert "already awaiting approval" in world.last_results[-1]
    assert len(world.manager.messages) == 1


@pytest.mark.parametrize("managers", [[200], [999]], ids=["only the requester", "never wrote to the bot"])
async def test_the_requester_is_told_at_once_when_no_approver_can_be_reached(world, managers):
    await world.start(f"{APPROVAL}roles.manager = {managers}")
    card = await refund(world, 150)
    await world.decide(world.clerk, card)
    assert "Nobody who could approve it" in card.text


async def test_an_approval_expires(world):
    await world.start('tools.refund.approval = { role = "manager", seconds = 0.2 }')
    card, copy, _ = await awaiting(world, 1)
    await world.until(lambda: "expired" in card.text and not copy.buttons)
    assert not world.shop.writes


async def test_an_approval_outlives_new_and_stays_out_of_the_new_history(world):
    await world.start(APPROVAL)
    _, copy, _ = await awaiting(world)
    await world.ask(world.clerk, "/new")
    await world.decide(world.manager, copy, "Approve")
    assert "Done" in world.clerk.messages[-1].text
    await world.ask(world.clerk, "Hello")
    assert len(world.model.requests[-1].messages) == 1


@pytest.mark.parametrize("command", ["/block 200", "/pause"])
async def test_an_approved_write_is_checked_again(world, command):
    await world.start(APPROVAL)
    _, copy, _ = await awaiting(world)
    approve = copy.buttons[0]["callback_data"]
    await world.ask(world.admin, command)
    await world.manager.tap_data(copy, approve).answered()
    await world.quiet()
    assert "Failed" in copy.text
    assert not world.shop.writes


async def test_an_approver_who_loses_the_role_while_the_preview_is_read_approves_nothing(world):
    await world.start(APPROVAL + 'roles.manager = [301]\ntools.refund.preview = "get_order"')
    await world.ask(world.admin, "/grant 300 manager")
    _, copy, _ = await awaiting(world)

    async def revoke(request):
        await world.ask(world.admin, "/revoke 300 manager")

    world.shop.on_read = revoke
    await world.decide(world.manager, copy, "Approve")
    assert "no longer holds" in copy.text
    assert not world.shop.writes


async def test_pending_lists_what_waits_for_each_person(world):
    await world.start(APPROVAL)
    _, copy, _ = await awaiting(world)
    assert "Nothing is waiting" in (await world.ask(world.customer, "/pending")).text
    again = await world.ask(world.manager, "/pending")
    assert again.buttons == copy.buttons
    await world.decide(world.clerk, await world.ask(world.clerk, "/pending"), "Take the request back")
    assert [("Declined" in one.text, one.buttons) for one in (copy, again)] == [(True, [])] * 2


async def test_small_refunds_cannot_add_up_past_a_cap(world):
    await world.start(CAPS)
    world.model.will_call_many(*[("refund", {"order_id": order, "amount": 33.34}) for order in "ABC"])
    card = await world.ask(world.clerk, "Three")
    assert "order B" in card.text and "order C" not in card.text
    await world.decide(world.clerk, card, "Confirm all")
    assert len(world.shop.writes) == 2
    assert "daily limit" in world.last_results[2]
    assert not (await world.lookup(world.clerk, "refund", order_id="D", amount=33.33)).buttons
    await world.decide(world.clerk, await refund(world, 33.32))
    assert not (await world.lookup(world.manager, "refund", order_id="E", amount=1)).buttons


async def test_a_negative_amount_frees_nothing_of_a_cap(sqlite_world):
    world = sqlite_world
    await world.start(CAPS + "tools.refund.parameters.amount.exclusiveMinimum = -500")
    await world.decide(world.clerk, await refund(world, -60))
    assert not (await world.lookup(world.clerk, "refund", order_id="B2", amount=60)).buttons


async def test_taps_at_the_same_moment_share_a_cap_exactly(world):
    await world.start(CAPS)
    people = [world.clerk, world.admin, world.manager, world.other_manager]
    cards = [await refund(world, 1, person, str(person.id)) for person in people]
    await asyncio.gather(*(person.tap(card, "Confirm").answered() for person, card in zip(people, cards, strict=True)))
    await world.quiet()
    assert len(world.shop.writes) == 3


@pytest.mark.parametrize(("status", "gives_back"), [(422, True), (500, False)])
async def test_only_a_write_that_certainly_did_not_happen_gives_its_share_back(world, status, gives_back):
    async def fail(request):
        return web.Response(status=status)

    world.shop.on_write = fail
    await world.start(CAPS)
    await world.decide(world.clerk, await refund(world, 90))
    assert bool((await world.lookup(world.clerk, "refund", order_id="A1", amount=90)).buttons) is gives_back


@pytest.mark.parametrize(
    ("label", "outcome", "gives_back"), [("was done", "Done", False), ("not done", "Failed", True)]
)
async def test_an_admin_settles_an_unknown_write(world, label, outcome, gives_back):
    async def fail(request):
        return web.Response(status=500)

    world.shop.on_write = fail
    await world.start(CAPS)
    card = await refund(world, 90)
    await world.decide(world.clerk, card)
    (alert,) = world.admin.messages
    assert "not for you" in await world.clerk.tap_data(card, alert.buttons[0]["callback_data"]).answered()
    await world.decide(world.admin, alert, label)
    assert all(outcome in one.text for one in (card, alert, world.clerk.messages[-1]))
    assert bool((await world.lookup(world.clerk, "refund", order_id="A1", amount=90)).buttons) is gives_back
    assert len(world.shop.writes) == 1


async def test_a_late_result_that_contradicts_an_admin_is_not_lost(sqlite_world, monkeypatch):
    world, release = sqlite_world, asyncio.Event()

    async def outlasts_its_limit(self, invocation):
        await release.wait()

    await world.start("tools.refund = { timeout_seconds = 0.01, daily_caps = [{ max = 1 }] }")
    monkeypatch.setattr("bot.confirmations.execute._GRACE_SECONDS", 0)
    monkeypatch.setattr(type(world.app.services.config.toolbox.tools["refund"].action), "run", outlasts_its_limit)
    await world.decide(world.clerk, card := await refund(world, 10))
    await world.decide(world.admin, world.admin.messages[-1], "not done")
    assert "Nothing was changed" in card.text
    release.set()
    assert "Done" in (await world.told(world.admin, "contradicts")).text
    assert await world.rows("SELECT outcome FROM audit WHERE detail LIKE 'contradicts%'") == [("done",)]
    await world.quiet()
    assert ("✅ Done" in card.text, "✅ Done" in world.clerk.messages[-1].text) == (True, True)
    assert "daily limit" in (await world.lookup(world.clerk, "refund", order_id="A1", amount=1)).text
    assert '"status":"done"' in world.last_results[-2]


async def test_a_pause_stops_every_write_and_no_lookup(world):
    await world.start()
    card = await world.card(world.clerk)
    await world.ask(world.admin, "/pause")
    await world.restart()
    await world.decide(world.clerk, card)
    assert "paused" in card.text
    assert not (await world.lookup(world.clerk, "cancel_order", order_id="A1")).buttons
    assert "pending" in (await world.lookup(world.clerk, "get_order", order_id="A1")).text
    await world.ask(world.admin, "/resume")
    await world.decide(world.clerk, await world.card(world.clerk))
    assert len(world.shop.writes) == 1


async def edit_amount(world, card):
    await world.decide(world.clerk, card, "Edit")
    await world.decide(world.clerk, world.clerk.messages[-1], "Amount")


async def test_edit_validates_the_value_and_replaces_the_card(world):
    await world.start(APPROVAL)
    card = await refund(world, 10)
    await edit_amount(world, card)
    for wrong, reason in [("0", "must be more than 0"), ("900", "at most 500")]:
        assert reason in (await world.ask(world.clerk, wrong)).text
    world.clerk.send("2.5")
    world.clerk.tap(card, "Confirm")
    await world.quiet()
    fresh = world.clerk.messages[-1]
    assert (card.buttons, world.shop.writes, len(world.model.requests)) == ([], [], 1)
    assert "Refund 2.50" in fresh.text
    await world.decide(world.clerk, fresh)
    assert [write.body for write in world.shop.writes] == [{"amount": 2.5}]
    assert '"amount":2.5' in world.last_results[0]


async def test_an_edit_cannot_get_round_a_rule_or_an_approver(world):
    await world.start(APPROVAL + 'tools.refund.require = [{ that = "args.amount != `13`", else = "Not 13." }]')
    await edit_amount(world, await refund(world, 10))
    world.clerk.send("13")
    await world.quiet()
    card, why = world.clerk.messages[-2:]
    assert ("Refund 10.00" in card.text, "Not 13." in why.text) == (True, True)
    await edit_amount(world, card)
    await world.decide(world.clerk, await world.ask(world.clerk, "200"))
    assert (len(world.manager.messages), world.shop.writes) == (1, [])


async def test_an_edit_that_gets_no_card_says_why(sqlite_world):
    world = sqlite_world
    await world.start(CAPS)
    await edit_amount(world, await refund(world, 10))
    world.clerk.send("200")
    await world.quiet()
    card, why = world.clerk.messages[-2:]
    assert "daily limit for this action:\namount ≤ 100" in why.text
    await edit_amount(world, card)
    await world.ask(world.admin, "/pause")
    world.clerk.send("20")
    await world.quiet()
    assert "paused" in world.clerk.messages[-1].text


async def test_the_model_is_told_of_an_edit_even_when_that_card_is_replaced_too(sqlite_world):
    world = sqlite_world
    await world.start(PREVIEW)
    await edit_amount(world, await refund(world, 10))
    edited = await world.ask(world.clerk, "2.5")
    world.shop.orders["B2"]["total"] = 20
    await world.decide(world.clerk, edited)
    await world.decide(world.clerk, world.clerk.messages[-1])
    assert '"amount":2.5' in world.last_results[0]
