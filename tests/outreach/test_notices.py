"""A read's rows become one message each, once, from the shop's data as it then is."""

import gc
from datetime import UTC, datetime

import pytest
from aiohttp import web

from bot.cli.loading import config_for_records
from bot.config.load import load_config
from bot.features.events import intake
from bot.features.outreach import notices, queue
from bot.gate import rows
from bot.playground.loopback import serve
from bot.telegram.sender import NoLongerLeading, Sender
from storage.notices import fire_now
from tests.support.outreach import NOTICE, Salon, counted, prove, texts
from tools.mistakes import ConfigError
from tools.rules import Expression

EVENING = datetime(2030, 1, 1, 17, tzinfo=UTC).timestamp()


async def let_it_run(world):
    services = world.app.services
    await notices.fire_due(services)
    await world.until(lambda: not any(task.get_name().startswith("notices.") for task in services.background))
    await world.quiet()


async def fire(world):
    async with world.app.database.transaction() as tx:
        await fire_now(tx, "tomorrow")
    await let_it_run(world)


async def hours_later(world, hours):
    await world.stop()
    world.clock_ahead += hours * 3600
    await world.start()
    await let_it_run(world)


def bookings_told(person):
    return [int(text.rstrip(".").split()[-1]) for text in texts(person)]


async def test_each_row_is_told_once_past_every_cap_and_a_cancelled_one_never(world):
    salon, world.clock_ahead = Salon(world), EVENING - world.now()
    salon.book(17, 17, 17, 17, 18)
    await world.start(NOTICE)
    ann = await prove(world, 11, "account", "17")
    await let_it_run(world)
    assert not ann.messages

    salon.run("DELETE FROM bookings WHERE id = 2")
    await hours_later(world, 3)
    assert texts(ann)[0] == "See you at 3:00 PM, booking 1." and bookings_told(ann) == [1, 3, 4]

    bob = await prove(world, 12, "account", "18")
    await fire(world)
    assert bookings_told(ann) == [1, 3, 4] and bookings_told(bob) == [5]
    assert await counted(world) == {"sent": 4, "unknown": 1} and not world.model.requests


async def test_rows_are_read_again_after_quiet_hours(sqlite_world):
    world, salon = sqlite_world, Salon(sqlite_world)
    world.clock_ahead = EVENING - world.now()
    salon.book(17, 17)
    await world.start('bot.quiet_hours = "17:00-08:00"' + NOTICE)
    ann = await prove(world, 11, "account", "17")
    await fire(world)
    assert not ann.messages

    salon.run("DELETE FROM bookings WHERE id = 1")
    await hours_later(world, 15.1)
    assert bookings_told(ann) == [2]


async def test_a_long_run_reads_its_rows_again_and_resumes_after_a_stop(sqlite_world, monkeypatch):
    world, salon, sent = sqlite_world, Salon(sqlite_world), []
    salon.book(*[17] * 5)
    await world.start(NOTICE.replace('once_per = "item.id"', ""))
    ann = await prove(world, 11, "account", "17")

    async def room_for_two_and_then_none(*_):
        sent.append(1)
        return len(sent) <= 2

    with monkeypatch.context() as patched:
        patched.setattr(queue, "room", room_for_two_and_then_none)
        await world.ask(world.admin, "/notices tomorrow send")
        await notices.fire_due(world.app.services)
        await world.told(ann, "booking 2")
        await world.stop()
    salon.run("DELETE FROM bookings WHERE id = 4")
    await hours_later(world, 0)

    assert bookings_told(ann) == [1, 2, 3, 5]


async def test_what_a_stop_left_in_the_outbox_is_read_again_first(world, monkeypatch):
    salon = Salon(world)
    salon.book(17, 17)
    send = Sender.send

    async def only_to_ann(sender, chat_id, row):
        if chat_id != 11:
            raise NoLongerLeading
        return await send(sender, chat_id, row)

    with monkeypatch.context() as patched:
        patched.setattr(Sender, "send", only_to_ann)
        await world.start(NOTICE)
        ann, bob = await prove(world, 11, "account", "17"), await prove(world, 12, "account", "17")
        await world.ask(ann, "Hello")
        async with world.app.database.transaction() as tx:
            await fire_now(tx, "tomorrow")
        await world.told(ann, "booking 2")
        await world.stop()
    salon.run("DELETE FROM bookings WHERE id = 1")
    await hours_later(world, 0.1)

    assert len(ann.messages) == 3 and bookings_told(bob) == [2]


async def test_someone_who_had_blocked_the_bot_is_told_once_they_are_back_and_left_alone_until_then(world):
    Salon(world).book(17)
    await world.start(NOTICE)
    ann, bob = await prove(world, 11, "account", "17"), await prove(world, 12, "account", "17")
    ann.block()
    for _ in range(2):
        await fire(world)
    assert await counted(world) == {"sent": 1, "refused": 1}
    shown = (await world.ask(world.admin, "/notices tomorrow")).text
    assert shown.startswith("Messages that would be sent now: 0\nBlocked the bot, or never started it: 1")

    ann.unblock()
    await world.ask(ann, "/start")
    for _ in range(2):
        await fire(world)

    assert texts(ann)[1:] == texts(bob) == ["See you at 3:00 PM, booking 1."]


async def test_the_next_firing_does_not_cut_a_long_one_short(sqlite_world, monkeypatch):
    world = sqlite_world
    Salon(world).book(17, 17, 17)
    world.clock_ahead = EVENING + 3590 - world.now()
    await world.start(NOTICE.replace('once_per = "item.id"', ""))
    ann = await prove(world, 11, "account", "17")
    await let_it_run(world)
    monkeypatch.setattr(notices, "FRESH_SECONDS", 0)
    looks = []

    async def room_for_one_until_the_rows_are_stale(*_):
        looks.append(1)
        if len(looks) == 2:
            monkeypatch.setattr(type(world.app.services), "now", lambda _: world.now() + 20)
        return 1

    monkeypatch.setattr(queue, "room", room_for_one_until_the_rows_are_stale)
    await fire(world)

    assert bookings_told(ann)[:3] == [1, 2, 3]


async def test_what_waits_is_sent_when_the_quiet_hours_are_lifted(sqlite_world):
    world = sqlite_world
    world.clock_ahead = EVENING - world.now()
    Salon(world).book(17)
    config = NOTICE + '[events.shipped]\nto.account = 17\ntext = "Shipped."'
    await world.start('bot.quiet_hours = "17:00-08:00"' + config)
    ann = await prove(world, 11, "account", "17")
    await intake.accept(world.app.services, "shipped", {})
    await fire(world)
    assert not ann.messages

    await world.restart(config)
    await queue.send_due(world.app.services)
    await let_it_run(world)

    assert sorted(texts(ann)) == ["See you at 3:00 PM, booking 1.", "Shipped."]


async def test_a_config_with_notices_can_be_backed_up_and_audited(sqlite_world):
    offer = '{ label = "Track", tool = "get_order", with.order_id = "\'A1\'" }'
    event = f'[events.shipped]\nto.account = 17\ntext = "Shipped."\noffers = [{offer}]'
    sqlite_world.configure(f'bot.context = ["bookings"]\nbot.starters = [{offer}]\n{NOTICE}{event}')

    assert config_for_records(sqlite_world.config).database == sqlite_world.database


async def test_a_failing_read_is_told_to_the_admins_and_tried_again(sqlite_world):
    world, salon = sqlite_world, Salon(sqlite_world)
    salon.book(17)
    salon.run("ALTER TABLE bookings RENAME TO hidden")
    await world.start(NOTICE)
    ann = await prove(world, 11, "account", "17")

    await fire(world)
    assert "tomorrow could not read its rows" in texts(world.admin)[0] and "no such table" in texts(world.admin)[0]
    salon.run("ALTER TABLE hidden RENAME TO bookings")
    await hours_later(world, 0.01)

    assert bookings_told(ann) == [1]


async def test_an_admin_can_see_what_a_notice_would_send(sqlite_world):
    world = sqlite_world
    Salon(world).book(17, 18)
    await world.start(NOTICE)
    ann = await prove(world, 11, "account", "17")

    shown = (await world.ask(world.admin, "/notices tomorrow")).text

    assert shown.startswith("Messages that would be sent now: 1\nNot known to the bot: 1\n\nSee you at 3:00 PM")
    assert await counted(world) == {} and not ann.messages


async def all_ids(world, tool, pages=None):
    async with rows.every_row(queue.own_gate(world.app.services.config), tool, {}, pages, 500) as batches:
        return [row["id"] for batch in batches for row in batch]


async def test_a_sheet_that_is_read_in_another_process_loses_no_row(sqlite_world):
    world = sqlite_world
    (world.folder / "list.csv").write_text("id,name\n" + "".join(f"{number},x\n" for number in range(1, 1202)))
    await world.start('tools.sheet = { kind = "table", file = "list.csv", roles = [], select = "[?id > `1`]" }')

    assert await all_ids(world, "sheet") == list(range(2, 1202))


@pytest.mark.parametrize("past_the_end", [[], [{"id": 3}]])
async def test_pages_are_read_until_one_is_empty_or_repeats(sqlite_world, past_the_end):
    async def page(request):
        pages = {"1": [{"id": 1}, {"id": 2}], "2": [{"id": 3}]}
        return web.json_response(pages.get(request.query["page"], past_the_end))

    app = web.Application()
    app.router.add_get("/rows", page)
    async with serve(app) as url:
        tool = f'kind = "http"\neffect = "read"\ndescription = "x"\nroles = []\nurl = "{url}/rows?page={{page}}"'
        await sqlite_world.start(f'[tools.paged]\n{tool}\nparameters.page = {{ type = "integer" }}')
        assert await all_ids(sqlite_world, "paged", "page") == [1, 2, 3]


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ('rows = "bookings"', 'rows = "refund"', 'notices.tomorrow.rows is "refund", which is not a read tool'),
        (', default = "Ana"', "", 'rows is "bookings", which needs "stylist"'),
        ("{item.id}", "{item.number}", 'text uses "item.number", which bookings lacks'),
        ('"item.client"', '"event.client"', 'to.account reads "event"'),
        ('to.account = "item.client"', 'to.role = "manger"', 'did you mean "manager"?'),
        ('to.account = "item.client"', "to.group = 500", "to.group can name nobody"),
        ('to.account = "item.client"', "to = { account = 1, group = -5 }", "to needs exactly one of"),
    ],
)
async def test_a_mistake_is_found_at_load(sqlite_world, right, wrong, said):
    sqlite_world.configure(NOTICE.replace(right, wrong))
    with pytest.raises(ConfigError) as raised:
        load_config(sqlite_world.config, environment=sqlite_world.environment)
    assert said in str(raised.value)


def test_a_row_leaves_nothing_for_the_garbage_collector_whose_pauses_would_stall_the_chats():
    expression, row = Expression("item.id"), {"item": {"id": 1}}
    gc.collect(0)
    for _ in range(50):
        assert expression.value(row) == expression.search(row) == expression.holds(row)
    assert gc.collect(0) < 50
