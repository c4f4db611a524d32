"""What events, notices and messages from staff share: who gets one, how often, and what is counted."""

import asyncio
import json
import tomllib
from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from bot.chat.outgoing import Address, Notice, Share, Span
from bot.config.messages import MessageSettings, QuietHours
from bot.features.outreach import queue
from bot.gate import reach
from tests.support.outreach import LOOKUP, NOTICE, Salon, counted, prove, texts
from tests.support.world import CLERK, GROUP

SHIPPED = 'once_per = "event.order"\nto.account = "event.customer"\ntext = "Order {event.order} has shipped."\n'


async def fire(world, toml=SHIPPED, kind="events.shipped", key="delivery", **event):
    settings = MessageSettings.model_validate(tomllib.loads(toml))
    async with world.app.database.transaction() as tx:
        return await queue.add(world.app.services, tx, kind, settings, {"event": event}, key)


async def test_each_chat_of_an_account_is_told_once_and_the_model_learns_of_it(world):
    await world.start()
    for person in (world.customer, world.other_customer):
        await world.ask(person, "Hello")
        await prove(world, person.id, "account", "17")
    asked = len(world.model.requests)

    added = await asyncio.gather(*(fire(world, order="A1", customer=customer) for customer in (17, "17", 17.0)))

    assert sum(one.is_new for one in added) == 1
    assert await counted(world) == {"sent": 2}
    assert texts(world.customer)[1:] == texts(world.other_customer)[1:] == ["Order A1 has shipped."]
    assert len(world.model.requests) == asked
    await world.ask(world.customer, "When?")
    assert "Order A1 has shipped." in world.last_results[-1]


async def drain(world):
    await queue.send_due(world.app.services)
    await world.quiet()


async def test_values_stay_text_and_nothing_half_filled_is_sent(sqlite_world):
    world = sqlite_world
    await world.start()
    ann = await prove(world, 11, "account", "17")

    await fire(world, order="*{event.customer}* /forget", customer=17)
    for _ in range(2):
        await fire(world, SHIPPED.replace("has shipped", "is with {event.carrier}"), order="A2", customer=17)

    assert await counted(world) == {"sent": 1, "incomplete": 1}
    (message,) = ann.messages
    assert message.text == "Order *{event.customer}* /forget has shipped."
    assert [entity["type"] for entity in message.payload["entities"]] == ["code"]
    assert "no value for event.carrier" in texts(world.admin)[0]


async def test_whoever_cannot_be_reached_is_counted_once_and_shown_to_the_admins(sqlite_world):
    world = sqlite_world
    await world.start(NOTICE)
    Salon(world)
    barred, gone = [await prove(world, user_id, "account", str(user_id)) for user_id in (11, 12)]
    await world.ask(world.admin, "/block 11")
    gone.block()

    for customer in (11, 12, 13, 13):
        await fire(world, kind="notices.tomorrow", order="A1", customer=customer)

    assert await counted(world) == {"not admitted": 1, "refused": 1, "unknown": 1}
    assert not barred.messages and not await world.rows("SELECT 1 FROM inbox")
    shown = (await world.ask(world.admin, "/notices")).text
    assert "Not known to the bot: 1\nBlocked the bot, or never started it: 1\nNot admitted: 1" in shown


async def test_a_number_that_another_has_proved_since_never_reaches_its_former_owner(sqlite_world):
    world = sqlite_world
    await world.start()
    former, present = [await prove(world, user_id, "phone", "+4917012345") for user_id in (11, 12)]
    by_phone = SHIPPED.replace("to.account", "to.phone")

    await fire(world, by_phone, order="A1", customer="0049 (0)170 123-45")
    await fire(world, by_phone, order="A2", customer="0170 12345")
    await world.quiet()
    await world.decide(present, await world.ask(present, "/forget"))
    await fire(world, by_phone, order="A3", customer="+4917012345")

    assert await counted(world) == {"sent": 1, "unknown": 2}
    assert texts(present)[0] == "Order A1 has shipped." and not former.messages


async def test_a_verified_customer_is_found_by_account_and_lost_when_it_moves(world):
    salon = Salon(world)
    salon.run("INSERT INTO clients VALUES (17, '+111111111')")
    await world.start(LOOKUP)
    ann, bob = await prove(world, 11, "phone", "+111111111"), await prove(world, 12, "phone", "+222222222")

    for order in ("A1", "A2", "A3"):
        await fire(world, order=order, customer=17)
        await drain(world)
    assert texts(ann) == [f"Order A{number} has shipped." for number in (1, 2, 3)]
    assert await world.rows("SELECT COUNT(*) FROM audit WHERE tool = 'my_client'") == [(2,)]

    salon.run("UPDATE clients SET phone = '+222222222'")
    world.clock_ahead = 700
    await world.until(lambda: world.app.services.lease.leads)
    await fire(world, order="A4", customer=17)
    await world.told(bob, "A4")
    await world.ask(ann, "Any news?")
    assert len(ann.messages) == 4 and not world.last_results


async def test_an_account_that_was_opened_after_its_owners_lookup_is_found(sqlite_world, monkeypatch):
    world, salon = sqlite_world, Salon(sqlite_world)
    monkeypatch.setattr(reach, "_SWEPT", 0)
    monkeypatch.setattr(reach, "_AT_ONCE", 2)
    await world.start(LOOKUP)
    *_, last = [await prove(world, user_id, "phone", f"+1111111{user_id}") for user_id in (11, 12, 13)]
    async with world.app.database.transaction() as tx:
        await tx.run("UPDATE users SET account_found_at = :then + id", then=world.now() - 4000)
    salon.run("INSERT INTO clients VALUES (17, '+111111113')")

    await fire(world, order="A1", customer=17)
    await drain(world)

    assert texts(last) == ["Order A1 has shipped."]


async def test_no_value_of_an_event_raises(sqlite_world):
    world = sqlite_world
    await world.start()
    await prove(world, 11, "account", "17")
    odd = [Decimal("1e999999"), 10**400, 1e308, "\0", " ", "x" * 100_000, [], {"a": None}, True, "9999-12-31T23:59Z"]
    for number, value in enumerate(odd):
        for toml in (
            'to.account = "event.x"\nonce_per = "event.x"\ntext = "a"',
            'to.account = 17\ntext = "{event.x}"',
            'to.account = 17\ntext = "{event.x:money} {event.x:date} {event.x:.2f}"',
        ):
            await fire(world, toml, key=f"{number}{toml}", x=value)
    assert sum((await counted(world)).values()) >= 3 * len(odd)


async def test_an_event_waits_while_the_shop_cannot_say_whose_the_account_is(sqlite_world):
    world, salon = sqlite_world, Salon(sqlite_world)
    salon.run("ALTER TABLE clients RENAME TO hidden")
    await world.start(LOOKUP)
    ann = await prove(world, 11, "phone", "+111111111")

    await fire(world, order="A1", customer=17)
    await drain(world)
    await world.told(world.admin, "cannot be looked up")
    salon.run("ALTER TABLE hidden RENAME TO clients")
    salon.run("INSERT INTO clients VALUES (17, '+111111111')")
    await world.stop()
    world.clock_ahead = 70
    await world.start()

    await drain(world)
    await world.told(ann, "Order A1 has shipped.")


async def test_a_kind_can_be_muted_and_unmuted_but_a_request_for_a_decision_cannot(sqlite_world):
    world = sqlite_world
    await world.start(NOTICE)
    ann = await prove(world, 11, "account", "17")
    await fire(world, kind="notices.tomorrow", order="A1", customer=17)

    await world.decide(ann, await world.told(ann, "A1"), "Mute")
    await fire(world, kind="notices.tomorrow", order="A2", customer=17)
    await fire(world, order="B1", customer=17)
    await world.quiet()
    await world.decide(ann, await world.ask(ann, "/muted"), "Unmute")
    await fire(world, kind="notices.tomorrow", order="A3", customer=17)

    assert await counted(world) == {"sent": 3, "muted": 1}
    assert [text[6:8] for text in texts(ann) if "shipped" in text] == ["A1", "B1", "A3"]

    asking = 'to.role = "manager"\ntext = "Cancel?"\n'
    await fire(
        world, asking + 'offers = [{ label = "Yes", tool = "cancel_order", with.order_id = "event.id" }]', id="A1"
    )
    asked, also_asked = await world.told(world.manager, "Cancel?"), await world.told(world.other_manager, "Cancel?")
    assert [button["text"] for button in asked.buttons] == ["Yes"]
    await world.decide(world.manager, asked, "Yes")
    await world.decide(world.manager, world.manager.messages[-1])
    await world.decide(world.other_manager, also_asked, "Yes")
    assert await world.rows("SELECT user_id, state FROM confirmations") == [(300, "done")]


async def test_quiet_hours_follow_each_reader_and_nobody_is_told_twice(sqlite_world):
    world = sqlite_world
    world.clock_ahead = datetime(2030, 1, 1, 22, tzinfo=UTC).timestamp() - world.now()
    await world.start('bot.quiet_hours = "21:00-08:00"')
    await prove(world, world.manager.id, "timezone", "America/New_York")

    await fire(world, 'to.role = "manager"\ntext = "Stock is low."')
    await fire(world, 'to.group = -500\nurgent = true\ntext = "Fire!"', kind="events.fire")
    await drain(world)
    assert texts(world.manager) == ["Stock is low."] and not world.other_manager.messages
    await world.stop()
    world.clock_ahead += 10.1 * 3600
    await world.start()
    await world.told(world.other_manager, "Stock is low.")

    await drain(world)
    assert len(world.manager.messages) == 1 and not await world.rows("SELECT 1 FROM outreach_queue")


@pytest.mark.parametrize(
    ("hours", "now", "end"),
    [
        ("21:00-08:00", "2030-03-30T21:00", "2030-03-31T08:00+02:00"),
        ("21:00-08:00", "2030-01-01T07:59", "2030-01-01T08:00+01:00"),
        ("21:00-08:00", "2030-01-01T08:00", None),
        ("13:00-24:00", "2030-01-01T23:59", "2030-01-02T00:00+01:00"),
        ("01:00-06:00", "2030-01-01T00:59", None),
    ],
)
def test_quiet_hours_end_by_the_readers_clock(hours, now, end):
    zone = ZoneInfo("Europe/Berlin")
    found = QuietHours(hours).end_after(datetime.fromisoformat(now).replace(tzinfo=zone).timestamp(), zone)
    assert found == (end and datetime.fromisoformat(end).timestamp())


async def test_a_message_in_several_parts_counts_once(sqlite_world):
    world = sqlite_world
    await world.start()

    await fire(world, 'to.role = "manager"\ntext = "{event.x} {event.x}"', x="word " * 600)

    assert await counted(world) == {"sent": 2} and len(world.manager.messages) == 2


async def test_a_flood_of_events_takes_turns_with_a_hand_off_in_the_staff_group(sqlite_world):
    world = sqlite_world
    await world.start()
    services, group = world.app.services, world.telegram.person(CLERK, chat=GROUP)
    settings = MessageSettings.model_validate({"to": {"group": GROUP}, "text": "Order {event.order}"})

    async with world.app.database.transaction() as tx:
        for order in range(5):
            await queue.add(services, tx, "events.ordered", settings, {"event": {"order": order}}, str(order))
        await services.outbox.send(tx, Address(GROUP), Notice([Span("Help")], share=Share(11)))

    assert await counted(world) == {"sent": 5}
    assert texts(group) == ["Order 0", "Order 1", "Help", "Order 2", "Order 3", "Order 4"]


async def test_the_former_owner_of_a_number_cannot_export_what_waits_for_its_account(sqlite_world):
    world = sqlite_world
    Salon(world).run("INSERT INTO clients VALUES (17, '+111111111')")
    world.clock_ahead = datetime(2030, 1, 1, 22, tzinfo=UTC).timestamp() - world.now()
    await world.start('bot.quiet_hours = "21:00-08:00"' + LOOKUP)
    former = await prove(world, 11, "phone", "+111111111")
    await fire(world, order="A1", customer=17)
    await drain(world)
    await prove(world, 12, "phone", "+111111111")

    assert "A1" not in (await world.ask(former, "/export")).file.content.decode()


async def test_export_has_these_messages_and_forget_erases_them(world):
    world.clock_ahead = datetime(2030, 1, 1, 22, tzinfo=UTC).timestamp() - world.now()
    await world.start('bot.quiet_hours = "21:00-08:00"')
    ann = await prove(world, 11, "account", "17")
    for number in range(12):
        await fire(world, "urgent = true\n" + SHIPPED, order=f"A{number}", customer=17)
    await fire(world, order="B1", customer=17)
    await world.quiet()

    data = json.loads((await world.ask(ann, "/export")).file.content)
    assert [one["sent_to_user"] for one in data["messages_received"]] == texts(ann)[2:12]
    assert data["messages_waiting"] == ["Order B1 has shipped."]

    await world.decide(ann, await world.ask(ann, "/forget"))
    assert not await world.rows("SELECT 1 FROM outreach_queue UNION ALL SELECT 1 FROM inbox")
