"""Where the bot fell short: a thumbs-down, the weekly report, and their erasure."""

import asyncio
import json

from bot.features.insights import feature, weekly
from storage import findings
from storage.findings import Kind

WEEK = 7 * 86_400
SEARCH = """
tools.find = { kind = "table", file = "teas.csv", description = "Find a tea.", roles = ["everyone"], unscoped = true }
"""


async def start_with_a_search(world, extra=""):
    (world.folder / "teas.csv").write_text("name,price\nSencha,4\n")
    await world.start(SEARCH + extra)


async def found(world, kind):
    await world.quiet()
    return await findings.newest(world.app.database, kind, 0, 100)


async def test_a_reaction_marks_its_own_turn_once_with_no_reply_and_can_be_taken_back(world):
    await world.start()
    person = world.customer
    first, _ = await world.ask(person, "One"), await world.ask(person, "Two")
    person.react(first, "👎")
    person.react(first, "👎")
    person.react(person.messages[-1], "👍")
    person.react(person.transcript[2], "👎")  # their own
    assert [one.turn_id for one in await found(world, Kind.THUMBS_DOWN)] == [1]
    person.react(first, None, was="👎")
    assert not await found(world, Kind.THUMBS_DOWN)
    assert (len(person.messages), len(world.model.requests)) == (2, 2)


async def test_a_thumbs_down_costs_no_request_leaves_the_card_and_is_exported_and_forgotten(sqlite_world):
    world, person = sqlite_world, sqlite_world.clerk
    await world.start()
    assert "/unhelpful" in (await world.ask(person, "/help")).text
    assert "no answer to mark" in (await world.ask(person, "/unhelpful")).text
    card = await world.card(person)
    person.react(card, "👎")
    for text in ("/unhelpful wrong order", "👎🏽"):
        assert "I have noted" in (await world.ask(person, text)).text
    assert [one.text for one in await found(world, Kind.THUMBS_DOWN)] == ["wrong order"]
    assert card.buttons and len(world.model.requests) == 1
    exported = json.loads((await world.ask(person, "/export")).file.content)
    assert [one["comment"] for one in exported["thumbs_down"]] == ["wrong order"]
    await world.decide(person, card, "Decline")
    await world.decide(person, await world.ask(person, "/forget"))
    assert not [one for kind in Kind for one in await found(world, kind)]


async def test_the_weekly_report_comes_once_names_nobody_and_is_silent_after_a_good_week(world):
    await start_with_a_search(world, "retention.history_days = 10")
    await weekly.send_if_due(world.app.services)
    for person, query in ((world.customer, "oolong"), (world.clerk, "Oolong"), (world.customer, "Maria Lopez")):
        await world.lookup(person, "find", query=query)
    await world.lookup(world.customer, "find", query="sencha")
    await world.ask(world.customer, "/unhelpful call me on 555 0100")
    await world.decide(world.clerk, await world.card(world.clerk), "Decline")
    for _ in range(2):
        world.clock_ahead += WEEK
        await asyncio.gather(*(weekly.send_if_due(world.app.services) for _ in range(2)))
        await world.quiet()
    (report,) = world.admin.messages
    assert report.text.splitlines()[1:4] == [
        "Searches that found nothing: 3 · Oolong",
        "Thumbs-down: 1",
        "Declined or expired cards: 1 · cancel_order",
    ]
    await feature.apply_retention(world.app.services)
    assert not await world.rows("SELECT * FROM findings")


async def test_the_weekly_report_quotes_no_search_of_a_tool_for_staff(sqlite_world):
    world = sqlite_world
    await start_with_a_search(world, 'tools.clients = { kind = "table", file = "teas.csv", description = "Find one." }')
    await weekly.send_if_due(world.app.services)
    for person in (world.clerk, world.manager):
        await world.lookup(person, "clients", query="Maria Lopez")
    world.clock_ahead += WEEK
    await weekly.send_if_due(world.app.services)
    await world.quiet()
    assert world.admin.messages[-1].text.splitlines()[1] == "Searches that found nothing: 2 · clients"


async def test_the_weekly_report_can_be_turned_off(sqlite_world):
    world = sqlite_world
    await world.start("bot.weekly_report = false")
    await weekly.send_if_due(world.app.services)
    await world.decide(world.clerk, await world.card(world.clerk), "Decline")
    world.clock_ahead = WEEK
    await weekly.send_if_due(world.app.services)
    await world.quiet()
    assert not world.admin.messages
