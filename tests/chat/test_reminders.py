import asyncio
import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from bot.features.schedule.reminders import fire_due
from tests.support.due import called, change, exported, forget, make_due, run_due, said_to
from tests.support.world import GROUP

ON = "[reminders]\n"
DAILY = {"text": "Water the tea", "cron": "0 8 * * *"}


async def start(world, extra=ON, zone="Tokyo"):
    await world.start(extra)
    await said_to(world, world.customer, f"/timezone {zone}")


async def due_times(world, zone="Asia/Tokyo"):
    rows = await world.rows("SELECT due_at FROM reminders ORDER BY id")
    return [datetime.fromtimestamp(at, ZoneInfo(zone)) for (at,) in rows]


def rung(person):
    return [message for message in person.messages if message.text.startswith("⏰ Reminder:")]


async def test_the_tools_are_offered_only_when_configured_and_only_in_private(sqlite_world):
    world = sqlite_world
    await world.start()
    assert "do not know" in (await world.ask(world.customer, "/reminders")).text
    await world.ask(world.customer, "Hello")
    await world.restart(ON)
    await world.ask(world.customer, "Hello")
    await world.ask(world.telegram.person(1, chat=GROUP), f"@{world.app.services.username} hello")
    assert [b"set_reminder" in seen.raw for seen in world.model.requests] == [False, True, False]
    assert not any(b"set_watch" in seen.raw or b"call_human" in seen.raw for seen in world.model.requests)


async def test_the_first_reminder_asks_for_the_zone_and_is_set_after_a_restart(world):
    await world.start(ON)
    (question,) = await called(world, world.customer, "set_reminder", **DAILY)
    assert "time zone" in question.text
    await world.restart()
    zone, stated, _ = await said_to(world, world.customer, "UTC+9", reply_to=question)
    (due,) = await due_times(world)
    assert "UTC+9" in zone.text and (due.hour, due.minute) == (8, 0) and 0 < due.timestamp() - time.time() <= 86_400
    assert f"Water the tea\nNext: {due:%a %Y-%m-%d} 08:00 (UTC+9)\nAt 08:00 every day" in stated.text
    assert [one.text for one in world.model.requests[-1].messages if one.role == "user" and "UTC+9" in one.text] == []


async def test_a_user_who_ignores_the_question_is_answered(sqlite_world):
    world = sqlite_world
    await world.start(ON)
    await called(world, world.customer, "set_reminder", **DAILY)
    (answer,) = await said_to(world, world.customer, "Never mind")
    assert "Heard: Never mind" in answer.text and "did not give their timezone" in world.last_results[0]
    (answer,) = await said_to(world, world.customer, "Tokyo")
    assert "Heard: Tokyo" in answer.text and not await due_times(world)


async def test_the_answer_withdraws_no_card_but_a_correction_does_before_any_tap(sqlite_world):
    world = sqlite_world
    await world.start(ON)
    for person, reply, writes in ((world.clerk, "make it two", 0), (world.manager, "Tokyo", 1)):
        world.model.will_call_many(("set_reminder", DAILY), ("cancel_order", {"order_id": "A1"}))
        card, _ = await said_to(world, person, "Both")
        person.send(reply)
        await world.decide(person, card)
        assert len(world.shop.writes) == len(await due_times(world)) == writes


async def test_a_place_with_several_zones_is_never_guessed(sqlite_world):
    world = sqlite_world
    await world.start(ON)
    await called(world, world.customer, "set_reminder", **DAILY)
    (choice,) = await said_to(world, world.customer, "Australia")
    assert await world.customer.tap_data(choice, "timezone:../x").answered() == "This button no longer works."
    assert not await due_times(world)
    await world.decide(world.customer, choice, "Perth")
    assert [due.hour for due in await due_times(world, "Australia/Perth")] == [8]


async def test_a_date_worked_out_on_the_shops_calendar_is_checked_again(sqlite_world):
    world = sqlite_world
    await world.start('bot.timezone = "Etc/GMT+12"\n' + ON)  # 26 hours behind the user
    await called(world, world.customer, "set_reminder", text="Tea", at=f"{datetime.now(UTC).year + 2}-01-01 08:00")
    await said_to(world, world.customer, "UTC+14")
    assert "Check the date" in world.last_results[-1] and not await due_times(world)


async def test_a_reminder_fires_once_without_a_model_which_then_learns_of_it(world):
    await start(world)
    await called(world, world.customer, "set_reminder", text="Call *Ann*", in_minutes=10)
    (due,) = await due_times(world)
    assert 500 < due.timestamp() - time.time() <= 600
    asked = len(world.model.requests)
    await make_due(world, "reminders")
    await asyncio.gather(*(fire_due(world.app.services) for _ in range(3)))  # as overlapping leaders would
    await world.told(world.customer, "⏰ Reminder:")
    await world.restart()
    await world.quiet()
    assert [one.text for one in rung(world.customer)] == ["⏰ Reminder: Call *Ann*"]
    assert len(world.model.requests) == asked and not await due_times(world)
    await world.ask(world.customer, "Which Ann?")
    assert "Call *Ann*" in world.last_results[-1] and "sent to the user" in world.last_results[-1]


async def test_days_missed_while_down_fire_once_and_news_does_not_pile_up(world):
    await start(world)
    await called(world, world.customer, "set_reminder", **DAILY)
    await said_to(world, world.customer, "/new")
    await world.stop()
    await make_due(world, "reminders", 5 * 86_400)
    await world.start()
    await world.told(world.customer, "This was due at")
    await world.quiet()
    (due,) = await due_times(world)
    assert len(rung(world.customer)) == 1 and due.hour == 8 and due.timestamp() > time.time()
    await run_due(world, "reminders", fire_due)
    assert len(rung(world.customer)) == 2 and len(await world.rows("SELECT 1 FROM inbox")) == 1


async def test_a_new_zone_moves_recurring_reminders_and_leaves_the_others(sqlite_world):
    world, year = sqlite_world, datetime.now(UTC).year + 2
    await start(world)
    await called(world, world.customer, "set_reminder", **DAILY)
    await called(world, world.customer, "set_reminder", text="Once", at=f"{year}-07-01T09:00")
    assert "do not know that place" in (await world.ask(world.customer, "/timezone Atlantis")).text
    assert "Asia/Tokyo" in (await said_to(world, world.customer, "/timezone"))[0].text
    await said_to(world, world.customer, "New York")
    daily, once = await due_times(world, "America/New_York")
    assert daily.hour == 8 and once == datetime(year, 7, 1, 0, tzinfo=UTC)


async def test_only_its_owner_lists_and_cancels_a_reminder(world):
    await start(world)
    first, _ = await called(world, world.customer, "set_reminder", **DAILY)
    for text in ("Second", "Third"):
        await called(world, world.customer, "set_reminder", text=text, in_minutes=5000)
    ids = [row[0] for row in await world.rows("SELECT id FROM reminders ORDER BY id")]
    theirs = await world.ask(world.other_customer, "/reminders")
    assert "already ended" in await world.other_customer.tap_data(theirs, f"reminder:{ids[0]}").answered()
    for data in ("reminder:" + "9" * 30, "reminder:x"):
        assert "no longer works" in await world.other_customer.tap_data(theirs, data).answered()
    await called(world, world.other_customer, "cancel_reminder", id=ids[0])
    assert "no reminders" in theirs.text and len(await due_times(world)) == 3

    await world.decide(world.customer, first, "Cancel")
    listed = await world.ask(world.customer, "/reminders")
    assert "1. Second" in listed.text and "Water" not in listed.text
    await world.decide(world.customer, listed, "Cancel 1")
    await called(world, world.customer, "list_reminders")
    assert "Third" in world.last_results[-1] and "Second" not in world.last_results[-1]
    stated, _ = await called(world, world.customer, "cancel_reminder", id=ids[2])
    assert stated.text == "Reminder cancelled: Third" and not await due_times(world)


async def test_bad_times_and_the_caps_are_refused_in_words_that_the_model_can_act_on(sqlite_world):
    world = sqlite_world
    await start(world, ON + "max_per_user = 1")
    for arguments, words in [
        ({}, "exactly one"),
        ({"in_minutes": 5, "cron": "@daily"}, "exactly one"),
        ({"in_minutes": -5}, "in the past"),
        ({"in_minutes": 1e300}, "years away"),
        ({"at": "0001-01-01 00:00"}, "in the past"),
        ({"at": "9999-12-31 23:59"}, "years away"),
        ({"at": "tomorrow"}, "YYYY-MM-DD"),
        ({"at": "2030-01-01"}, "YYYY-MM-DD"),
        ({"at": "2030-01-01T08:00Z"}, "without a zone"),
        ({"cron": "0 8 * *"}, "five fields"),
        ({"cron": "0,10 8 * * *"}, "too often"),
        ({"cron": "@daily"}, "Set, and shown"),
        ({"cron": "@daily"}, "Set, and shown"),
        ({"cron": "@weekly"}, "no more"),
    ]:
        await called(world, world.customer, "set_reminder", text="Tea", **arguments)
        assert words in world.last_results[-1], arguments
    assert len(await due_times(world)) == 1


async def test_a_blocked_user_gets_none_and_a_broken_one_holds_up_no_other(sqlite_world):
    world = sqlite_world
    await start(world)
    await change(world, "INSERT INTO users (id, blocked) VALUES (200, 1)")
    for user, cron in ((300, "broken"), (200, None), (1, None)):
        added = "INSERT INTO reminders (user_id, text, cron, due_at) VALUES (:user, 'Tea', :cron, 1e11)"
        await change(world, added, user=user, cron=cron)
    await run_due(world, "reminders", fire_due)
    assert [len(rung(one)) for one in (world.manager, world.clerk, world.customer)] == [0, 0, 1]


async def test_export_and_forget_cover_reminders(world):
    await start(world)
    await called(world, world.customer, "set_reminder", **DAILY)
    assert [one["text"] for one in (await exported(world, world.customer))["reminders"]] == ["Water the tea"]
    await forget(world, world.customer)
    assert not await due_times(world)
