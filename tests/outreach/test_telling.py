"""What events, notices and messages from staff share: who gets one, how often, and what is counted."""

import tomllib
from datetime import UTC, datetime

import pytest

from bot.config.messages import MessageSettings, QuietHours
from bot.features.outreach import queue
from storage import users
from tests.support.world import CUSTOMER, OTHER_CUSTOMER

SHIPPED = 'once_per = "event.order"\nto.account = "event.customer"\ntext = "Order {event.order} has shipped."\n'


async def fire(world, toml=SHIPPED, kind="events.shipped", key="delivery", **event):
    settings = MessageSettings.model_validate(tomllib.loads(toml))
    async with world.app.database.transaction() as tx:
        return await queue.add(world.app.services, tx, kind, settings, {"event": event}, key)


async def prove(world, user_id, detail, value):
    world.telegram.person(user_id, started=True)
    async with world.app.database.transaction() as tx:
        await users.set_detail(tx, user_id, detail, value)


async def counted(world):
    await world.quiet()
    return dict(await world.rows("SELECT label, total FROM tallies WHERE measure = 'messages' AND day = 'ever'"))


def texts(person):
    return [message.text for message in person.messages]


async def test_each_chat_of_an_account_is_told_once_and_the_model_learns_of_it(world):
    await world.start()
    for person in (world.customer, world.other_customer):
        await world.ask(person, "Hello")
        await prove(world, person.id, "account", "17")
    asked = len(world.model.requests)

    added = [await fire(world, order="A1", customer=customer) for customer in (17, "17")]

    assert [one.is_new for one in added] == [True, False]
    assert await counted(world) == {"sent": 2}
    assert texts(world.customer)[1:] == texts(world.other_customer)[1:] == ["Order A1 has shipped."]
    assert len(world.model.requests) == asked
    await world.ask(world.customer, "When?")
    assert "Order A1 has shipped." in world.last_results[-1]
