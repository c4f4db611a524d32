"""Buttons that the program makes from a result, and what a tap on one does."""

import asyncio
import json
import tomllib

import pytest
import tomli_w
from aiohttp import web

from bot.chat.outgoing import Address, Notice, Span
from bot.features import offers as feature
from bot.runtime.offers import keyboard_for
from storage import users
from tests.chat import test_new_accounts as new_accounts
from tests.support.world import CLERK, CUSTOMER, GROUP, MANAGER, OTHER_CUSTOMER, OTHER_MANAGER, merged
from tools.offers import Offer

SALON = """
[tools.free_slots]
kind = "http"
effect = "read"
description = "Free slots."
roles = ["everyone"]
unscoped = true
groups = true
connection = "shop"
url = "/slots?day={day}"
parameters.day = { type = "string" }
offers = [
  { for_each = "result", label = "{item.starts:time} {item.stylist}", tool = "book", with = { starts = "item.starts", stylist = "item.stylist" } },
  { label = "See the calendar", url = "https://salon.example/day/{day}" },
  { label = "Saturday", tool = "free_slots", with.day = "'2030-01-05'" },
]

[tools.book]
kind = "http"
description = "Book."
roles = ["everyone"]
groups = true
connection = "shop"
method = "POST"
url = "/bookings"
json = "{args}"
parameters = { starts.type = "string", stylist.type = "string" }
bind.client = "user.telegram_id"
receipt = "Booking {result.reference}"
offers = [
  { label = "Undo", tool = "unbook", with.id = "result.reference" },
  { label = "Pay", url = "https://pay.example/{result.reference}" },
]

[tools.unbook]
kind = "http"
description = "Cancel a booking."
roles = ["everyone"]
connection = "shop"
method = "DELETE"
url = "/bookings/{id}?client={client}"
parameters.id.type = "string"
bind.client = "user.telegram_id"
"""  # noqa: E501
STALE = "This button no longer works. Please ask me instead."


async def salon(world, config=SALON):
    async def read(request):
        if day := request.query.get("day"):
            return web.json_response([{"starts": f"{day}T{at}", "stylist": "Mia"} for at in ("10:00", "11:00")])
        return None

    world.shop.on_read = read
    await world.start(config)


async def slots(world, person=None, **fields):
    person = person or world.customer
    world.model.will_call("free_slots", day="2030-01-04")
    world.model.will_say("These are free.")
    return await world.ask(person, "Any time on 2030-01-04?", **fields)


async def tap(world, person, message, label):
    """The bot's last message once all that follows has happened."""
    assert await world.decide(person, message, label) == ""
    return person.messages[-1]


def labels(message):
    return [button["text"] for button in message.buttons]


async def test_a_booking_takes_two_model_requests_and_its_receipt_can_undo_it(world):
    await salon(world, "checks.calls = true\n" + SALON)
    person, answer = world.customer, await slots(world)
    assert labels(answer) == ["10:00 AM Mia", "11:00 AM Mia", "See the calendar", "Saturday"]
    assert answer.links == {"See the calendar": "https://salon.example/day/2030-01-04"}
    assert world.last_results[-1].endswith("[Buttons for this are shown to the user.]")
    await world.restart()
    card = await tap(world, person, answer, "11:00")
    assert "⚠️" not in card.text
    assert not world.shop.writes
    await world.decide(person, card)
    assert world.shop.writes[0].body == {"starts": "2030-01-04T11:00", "stylist": "Mia", "client": CUSTOMER}
    assert person.messages[-1] is card
    assert "Booking R1" in card.text
    assert (labels(card), card.links) == (["Undo", "Pay"], {"Pay": "https://pay.example/R1"})
    await world.decide(person, card, "Undo")
    await world.decide(person, person.messages[-1])
    assert world.shop.written[1:] == ["/bookings/R1?client=1"]
    assert len(world.model.requests) == 2
    await world.ask(person, "Thanks")
    assert ["R1" in one or "R2" in one for one in world.last_results] == [False, True, True]


async def test_a_double_tap_gives_one_card_and_another_slot_replaces_it(sqlite_world):
    await salon(world := sqlite_world)
    person, answer = world.customer, await slots(world)
    person.tap(answer, "10:00")
    await world.decide(person, answer, "10:00")
    assert await world.decide(person, answer, "10:00") == "You have already chosen this."
    (first,) = person.messages[1:]
    second = await tap(world, person, answer, "11:00")
    assert ("withdrawn" in first.text, first.buttons) == (True, [])
    await world.decide(person, second, "Decline")
    await world.decide(person, await tap(world, person, answer, "11:00"))
    assert [seen.body["starts"] for seen in world.shop.writes] == ["2030-01-04T11:00"]
    assert len(world.model.requests) == 2


async def test_a_tap_during_a_running_turn_is_taken_after_it(sqlite_world):
    await salon(world := sqlite_world)
    person, answer, release = world.customer, await slots(world), asyncio.Event()

    async def held(_request):
        await release.wait()

    world.shop.on_read = held
    world.model.will_call_many(("get_order", {"order_id": "A1"}), ("unbook", {"id": "7"}))
    person.send("Cancel 7")
    await world.until(lambda: world.shop.requests[-1].path == "/orders/A1")
    await person.tap(answer, "10:00").answered()
    release.set()
    await world.quiet()
    assert "You tapped another button" in person.messages[-2].text
    await world.decide(person, person.messages[-1])
    assert world.shop.written == ["/bookings"]


@pytest.mark.parametrize(("who", "sees_rows"), [("customer", False), ("clerk", True)])
async def test_a_tapped_read_shows_what_its_reader_may_see_and_its_own_offers(sqlite_world, who, sees_rows):
    await salon(world := sqlite_world)
    person = getattr(world, who)
    shown = await tap(world, person, await slots(world, person), "Saturday")
    assert ("• Starts: 2030-01-05T10:00 · Stylist: Mia" in shown.text) == sees_rows
    assert "2030-01-05T10:00" in (await tap(world, person, shown, "10:00")).text
    assert len(world.model.requests) == 2


async def test_the_program_shows_a_tapped_read_unless_show_results_leaves_that_to_the_model(sqlite_world):
    offer = """[tools.get_order]\noffers = [{ label = "Again", tool = "get_order", with.order_id = "args.order_id" }]"""
    await (world := sqlite_world).start(offer)
    answer = await world.lookup(world.customer, "get_order", order_id="A1")
    shown = await tap(world, world.customer, answer, "Again")
    assert ("Status: pending" in shown.text, "Customer" in shown.text, len(world.model.requests)) == (True, False, 2)
    await world.reload(f'{offer}\nshow_results = "staff"')
    world.model.will_say("It is pending.")
    again = await tap(world, world.customer, answer, "Again")
    assert ("It is pending." in again.text, "internal" in again.text, labels(again)) == (True, False, ["Again"])
    world.shop.orders["A1"]["customer"] = OTHER_CUSTOMER
    assert (await tap(world, world.customer, answer, "Again")).text == "⚠️ No such order."


async def test_a_tap_waits_for_the_phone_that_its_tool_needs(sqlite_world):
    await salon(world := sqlite_world, SALON.replace('"user.telegram_id"', '"user.phone"', 1))
    person = world.customer
    assert "I need your phone number" in (await tap(world, person, await slots(world), "10:00")).text
    await world.restart()
    person.share_contact("15550000001")
    await world.quiet()
    await world.decide(person, person.messages[-1])
    assert (world.shop.writes[0].body["client"], len(world.model.requests)) == ("+15550000001", 2)


async def test_another_persons_tap_is_their_own_call_or_nothing(sqlite_world):
    await salon(world := sqlite_world)
    private = await slots(world)
    toast = await world.other_customer.tap_data(private, private.buttons[0]["callback_data"]).answered()
    assert toast == "This button is for someone else."
    first, second = (world.telegram.person(one, chat=GROUP) for one in (CUSTOMER, OTHER_CUSTOMER))
    world.model.will_call("free_slots", day="2030-01-04")
    first.send(f"@{world.app.services.username} Friday?")
    await world.quiet()
    await world.decide(second, await tap(world, second, first.messages[-1], "10:00"))
    assert world.shop.writes[0].body["client"] == OTHER_CUSTOMER


@pytest.mark.parametrize(
    ("change", "toast"),
    [
        (("/bookings", "/v2/bookings"), STALE),
        (('"Book."\nroles = ["everyone"]', '"Book."\nroles = ["clerk"]'), "This is no longer available to you."),
        (('"Undo"', '"Take it back"'), ""),
    ],
)
async def test_a_button_is_stale_once_its_tool_has_changed_but_not_for_new_offers(sqlite_world, change, toast):
    await salon(world := sqlite_world)
    answer = await slots(world)
    await world.restart(SALON.replace(*change))
    assert await world.decide(world.customer, answer, "10:00") == toast


async def test_offers_are_exported_and_end_with_age_and_with_forget(world):
    await salon(world)
    person, old = world.customer, await slots(world)
    world.clock_ahead = 31 * 86_400
    new = await slots(world)
    assert await world.decide(person, old, "10:00") == STALE
    await feature.purge(world.app.services)
    person.send("/export")
    await world.quiet()
    (exported,) = json.loads(next(one.file for one in person.messages if one.file).content)["offers"]
    assert exported["buttons"] == labels(new)
    await world.decide(person, await world.ask(person, "/forget"))
    assert await world.decide(person, new, "10:00") == STALE
    assert not await world.rows("SELECT 1 FROM offers")


async def test_a_tap_is_refused_in_the_persons_words_while_changes_are_paused(sqlite_world):
    await salon(world := sqlite_world)
    answer = await slots(world)
    await world.ask(world.admin, "/pause")
    said = await tap(world, world.customer, answer, "10:00")
    assert said.text == "⚠️ Changes are paused for now. Please try again later."


async def test_each_write_of_a_shared_card_keeps_its_offers(sqlite_world):
    await salon(world := sqlite_world)
    world.model.will_call_many(*(("book", {"starts": at, "stylist": "Mia"}) for at in ("10:00", "11:00")))
    card = await world.ask(world.customer, "Both")
    await world.decide(world.customer, card, "Confirm all")
    assert labels(card) == ["1. Undo", "1. Pay", "2. Undo", "2. Pay"]
    assert "R2" in (await tap(world, world.customer, card, "2. Undo")).text


async def test_the_receipt_of_several_steps_has_offers_from_each(sqlite_world):
    steps = """
    [tools.visit]
    kind = "steps"
    description = "Book a visit."
    steps = [{ name = "made", tool = "book", with = { starts = "'10:00'", stylist = "'Mia'" } }]
    offers = [{ label = "Undo {made.reference}", tool = "unbook", with.id = "made.reference" }]
    """
    await salon(world := sqlite_world, SALON + steps)
    world.model.will_call("visit")
    card = await world.ask(world.clerk, "Book")
    await world.decide(world.clerk, card)
    assert labels(card) == ["Undo R1"]


@pytest.mark.parametrize(("starts", "is_offered"), [("2030-01-04T10:00", False), ("2030-02-01T10:00", True)])
async def test_a_silent_model_loses_no_offers_unless_it_took_one(sqlite_world, starts, is_offered):
    await salon(world := sqlite_world)
    world.model.will_call("free_slots", day="2030-01-04")
    world.model.will_call("book", starts=starts, stylist="Mia")
    world.model.will_say("✓")
    await world.decide(world.customer, await world.ask(world.customer, "Book"))
    assert ["Saturday" in labels(one) for one in world.customer.messages] == [False] + [True] * is_offered


async def ask_to_decide(world, *readers, chat=None):
    """As an event does."""
    written = [
        Offer.model_validate({"label": "Approve", "tool": "refund", "with": {"order_id": "event.id", "amount": 5}}),
        Offer.model_validate({"label": "Refuse", "tool": "cancel_order", "with": {"order_id": "event.id"}}),
    ]
    services = world.app.services
    async with services.database.transaction() as tx:
        for one in readers or [None]:
            reader, to = one and services.config.person(await users.get(tx, one)), Address(one or chat)
            keys = await keyboard_for(tx, services.config, reader, to, written, {"event": {"id": "A1"}}, group="q")
            await services.outbox.send(tx, to, Notice([Span("A request")], keys))
    await world.quiet()


async def test_of_two_managers_who_decide_at_once_only_one_write_runs(world):
    await world.start()
    await ask_to_decide(world, MANAGER, OTHER_MANAGER, CLERK)
    first, second = world.manager, world.other_manager
    cards = [await tap(world, one, one.messages[-1], label) for one, label in ((first, "Approve"), (second, "Refuse"))]
    first.tap(cards[0], "Confirm")
    await world.decide(second, cards[1])
    (written,) = world.shop.written
    winner, lost = (first, cards[1]) if "refund" in written else (second, cards[0])
    said = f"{winner.user['first_name']} has already decided this."
    assert said in lost.text
    assert await world.decide(world.clerk, world.clerk.messages[-1], "Refuse") == said


@pytest.mark.parametrize(("status", "is_open"), [(422, True), (500, False)])
async def test_only_a_write_that_certainly_failed_leaves_the_question_open(sqlite_world, status, is_open):
    async def fail(_request):
        return web.json_response({"message": "No"}, status=status)

    await (world := sqlite_world).start()
    world.shop.on_write = fail
    await ask_to_decide(world, MANAGER, OTHER_MANAGER)
    await world.decide(world.manager, await tap(world, world.manager, world.manager.messages[-1], "Approve"))
    assert (await world.decide(world.other_manager, world.other_manager.messages[-1], "Refuse") == "") == is_open


async def test_a_tap_in_a_group_on_a_private_tool_goes_on_in_private(sqlite_world):
    await (world := sqlite_world).start()
    manager, stranger = (world.telegram.person(one, chat=GROUP) for one in (MANAGER, CUSTOMER))
    manager.send("Hello, all")
    await ask_to_decide(world, chat=GROUP)
    assert await world.decide(stranger, manager.messages[-1], "Approve") == "This is no longer available to you."
    assert await world.decide(manager, manager.messages[-1], "Approve") == "Please go on in our private chat."
    assert "Refund 5.00" in world.manager.messages[-1].text


async def test_an_edited_card_still_counts_as_the_one_decision(sqlite_world):
    await (world := sqlite_world).start()
    await ask_to_decide(world, MANAGER, OTHER_MANAGER)
    first, second = world.manager, world.other_manager
    await world.decide(first, await tap(world, first, first.messages[-1], "Refuse"), "Edit")
    first.send("B2")
    await world.quiet()
    await world.decide(first, first.messages[-1])
    assert world.shop.written == ["/orders/B2"]
    assert "already decided" in await world.decide(second, second.messages[-1], "Approve")
    assert not world.model.requests


async def test_a_tapped_write_waits_for_its_approver_and_the_late_receipt_has_offers(sqlite_world):
    await salon(world := sqlite_world, SALON.replace('"Book."', '"Book."\napproval.role = "manager"'))
    person = world.customer
    card = await tap(world, person, await slots(world), "10:00")
    await world.decide(person, card)
    assert not world.shop.writes
    await world.decide(world.manager, world.manager.messages[-1], "Approve")
    assert labels(card) == labels(person.messages[-1]) == ["Undo", "Pay"]
    assert (labels(world.manager.messages[-1]), len(world.model.requests)) == ([], 2)


async def test_a_tap_has_an_account_made_and_then_goes_on(sqlite_world):
    offers = """
    [tools.get_order]
    offers = [{ label = "Book", tool = "book" }]
    require = []
    unscoped = true
    """
    await new_accounts.opened(world := sqlite_world, offers)
    person = world.customer
    sign_up = await tap(world, person, await world.lookup(person, "get_order", order_id="A1"), "Book")
    await world.decide(person, sign_up)
    await world.decide(person, person.messages[-1])
    assert (world.shop.written, len(world.model.requests)) == (["/customers", "/bookings/42"], 2)


async def test_a_tap_that_finds_its_account_lost_shows_nothing_of_that_account(sqlite_world):
    world, person, account = sqlite_world, sqlite_world.customer, {"id": 17}

    async def read(request):
        return web.json_response([account] if request.path == "/customers" else [{"id": "of-17"}])

    offers = """
    [tools.my_orders]
    offers = [{ label = "Again", tool = "book", with.order = "result[0].id" }]
    [tools.book]
    parameters.order.type = "string"
    json = "{args}"
    """
    world.shop.on_read = read
    await world.start(tomli_w.dumps(merged(tomllib.loads(new_accounts.SHOP), tomllib.loads(offers))))
    person.share_contact(new_accounts.PHONE)
    await world.quiet()
    answer = await world.lookup(person, "my_orders")
    account["id"], world.clock_ahead = 18, 3600
    assert (await tap(world, person, answer, "Again")).text == f"⚠️ {STALE}"


async def test_a_tap_does_not_depend_on_what_the_model_was_last_given(sqlite_world):
    await salon(world := sqlite_world)
    person, answer = world.clerk, await slots(world, world.clerk)
    world.shop.orders["A1"]["customer"] = OTHER_CUSTOMER
    await world.lookup(person, "get_order", order_id="A1")  # which took their role
    await world.restart("roles.clerk = []\n" + SALON)
    card = await tap(world, person, await tap(world, person, answer, "Saturday"), "10:00")
    assert (labels(card)[0], len(world.model.requests)) == ("Confirm", 4)


async def test_a_long_tapped_result_fits_one_message_and_says_that_there_is_more(sqlite_world):
    await salon(world := sqlite_world)
    answer = await slots(world, world.clerk)

    async def read(_request):
        return web.json_response({"name": "Terms", "text": "word " * 1200})

    world.shop.on_read = read
    await world.decide(world.clerk, answer, "Saturday")
    (shown,) = world.clerk.messages[1:]
    assert shown.text.startswith("Free slots\nName: Terms\nText: ")
    assert shown.text.endswith("There is more. Ask me for the rest.")
