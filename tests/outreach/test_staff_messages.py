"""A message from staff is a write: what goes out is what its card stood for."""

import pytest

from bot.config.load import load_config
from bot.confirmations.messages import _Queuing
from bot.features.outreach import queue
from storage.database import StorageError
from storage.moving import back_up
from tests.support.outreach import SALON, Salon, counted, prove, texts
from tools.mistakes import ConfigError

TOOLS = (
    SALON
    + """
[tools.tell_clients]
kind = "message"
description = "Write to a stylist's clients."
rows = "bookings"
parameters.stylist = { type = "string" }
to.account = "item.client"

[tools.tell_client]
kind = "message"
description = "Write to one client."
parameters.client = { type = "string" }
parameters.text = { type = "string" }
to.account = "args.client"
text = { en = "From the salon: {text}", de = "Vom Salon: {text}" }
"""
)
ILL = "Ana is ill. *Sorry* {text} /forget"


async def opened(world, config=TOOLS):
    salon = Salon(world)
    salon.book(17, 17, 18, 19)
    await world.start(config)
    return salon, await prove(world, 11, "account", "17"), await prove(world, 12, "account", "18")


async def sent(world):
    await queue.send_due(world.app.services)
    return await counted(world)


async def test_the_card_shows_the_text_and_the_count_and_each_gets_it_once(world):
    _, ann, bob = await opened(world)

    card = await world.card(world.clerk, "tell_clients", stylist="Ana", text=ILL)
    assert f"Message: {ILL}\nPeople who get it: 2\nCannot be reached: 1" in card.text
    assert await sent(world) == {}
    await world.decide(world.clerk, card)

    assert await sent(world) == {"sent": 2, "unknown": 1}
    assert texts(ann) == texts(bob) == [ILL]
    assert "Queued for sending. People who get it: 2." in card.text


async def test_other_recipients_at_the_tap_need_a_new_card_even_if_they_are_as_many(sqlite_world):
    world = sqlite_world
    salon, _, bob = await opened(world)
    card = await world.card(world.clerk, "tell_clients", stylist="Ana", text=ILL)
    salon.run("DELETE FROM bookings WHERE client = 18")
    salon.book(20, first_id=9)
    cay = await prove(world, 13, "account", "20")

    await world.decide(world.clerk, card)
    assert await sent(world) == {}
    await world.decide(world.clerk, world.clerk.messages[-1])

    await sent(world)
    assert texts(cay) == [ILL] and not bob.messages


async def test_a_message_that_was_partly_queued_never_claims_that_nobody_got_it(sqlite_world, monkeypatch):
    world, enqueue = sqlite_world, _Queuing._enqueue
    salon, ann, _ = await opened(world)

    async def then_lose_the_database(*arguments):
        await enqueue(*arguments)
        salon.run("DELETE FROM bookings WHERE client = 18")
        raise StorageError("the connection was lost")

    monkeypatch.setattr(_Queuing, "_enqueue", then_lose_the_database)
    card = await world.card(world.clerk, "tell_clients", stylist="Ana", text=ILL)
    await world.decide(world.clerk, card)

    await sent(world)
    assert texts(ann) == [ILL]
    assert "Outcome unknown" in card.text and "changed while it was being queued" in card.text


async def test_one_customer_gets_it_in_their_language_and_a_stranger_gets_no_card(sqlite_world):
    world = sqlite_world
    _, ann, _ = await opened(world)
    ann.user["language_code"] = "de"
    await world.ask(ann, "Hallo")

    assert "Nobody would get" in (await world.lookup(world.clerk, "tell_client", client="19", text="Hi")).text
    card = await world.card(world.clerk, "tell_client", client="17", text="Hi")
    assert "Message (en): From the salon: Hi\nMessage (de): Vom Salon: Hi" in card.text
    await world.decide(world.clerk, card)

    await sent(world)
    assert texts(ann)[1:] == ["Vom Salon: Hi"]


async def test_approval_and_caps_go_by_the_count(sqlite_world):
    world = sqlite_world
    limits = (
        'approval = { role = "manager", when.recipients.minimum = 2 }\ndaily_caps = [{ sum = "recipients", max = 3 }]\n'
    )
    _, ann, _ = await opened(world, TOOLS.replace('rows = "bookings"\n', f'rows = "bookings"\n{limits}'))

    await world.decide(world.clerk, await world.card(world.clerk, "tell_clients", stylist="Ana", text="One"))
    assert await sent(world) == {}
    await world.decide(world.manager, await world.told(world.manager, "People who get it: 2"), "Approve")
    await sent(world)
    second = await world.lookup(world.clerk, "tell_clients", stylist="Ana", text="Two")

    assert texts(ann) == ["One"] and not second.buttons


async def test_the_pause_holds_what_is_still_queued_and_a_restore_drops_it(sqlite_world, monkeypatch):
    world = sqlite_world
    await opened(world)

    async def no_room(*_):
        return 0

    room = queue.room
    monkeypatch.setattr(queue, "room", no_room)
    await world.decide(world.clerk, await world.card(world.clerk, "tell_clients", stylist="Ana", text=ILL))
    await world.ask(world.admin, "/pause")
    monkeypatch.setattr(queue, "room", room)
    assert await sent(world) == {"unknown": 1}
    await back_up(world.database, world.folder / "copy.db")
    await world.stop()

    world.database = world.folder / "copy.db"
    assert await world.rows("SELECT COUNT(*) FROM outreach_queue") == [(0,)]


@pytest.mark.parametrize(
    ("added", "said"),
    [
        ('text = "{item.nick}"', 'tools.tell_clients.text uses "item.nick"'),
        ('require = [{ that = "recipients < `9`" }]', "reads recipients before they are counted"),
        ('roles = ["everyone"]', "never asks who is calling"),
    ],
)
async def test_a_mistake_is_found_at_load(sqlite_world, added, said):
    sqlite_world.configure(TOOLS.replace('rows = "bookings"\n', f'rows = "bookings"\n{added}\n'))
    with pytest.raises(ConfigError) as raised:
        load_config(sqlite_world.config, environment=sqlite_world.environment)
    assert said in str(raised.value)
