"""Who goes first when Telegram's rate is the limit."""

import asyncio

import pytest

from bot.chat.outgoing import Address, Notice, Span
from bot.features.schedule import prompts
from bot.features.schedule.reminders import fire_due
from bot.playground.server import ApiError
from bot.telegram import activity, delivery, pacing
from bot.telegram.pacing import SendQueue
from storage import outbox, reminders
from storage.outbox import Priority
from tests.support.due import make_due

CROWD = 1000  # the first one's id


async def send_bulk(world, chat_ids, text="Sale"):
    async with world.app.database.transaction() as tx:
        for chat_id in chat_ids:
            world.telegram.person(chat_id, started=True)
            await world.app.services.outbox.send(tx, Address(chat_id), Notice([Span(text)], is_bulk=True))


def hold_the_crowds_messages(world):
    held, is_open = [], asyncio.Event()

    async def hold(method, params, proceed):
        if method == "sendMessage" and params["chat_id"] >= CROWD:
            held.append(params["chat_id"])
            await is_open.wait()
        return await proceed()

    world.telegram.intercept = hold
    return held, is_open


async def order_of_turns(priorities, promoted=None):
    """Chat 0 uses up the burst, so that all the others have to queue."""
    queue, order = SendQueue(), []

    async def send(chat_id):
        await queue.wait(chat_id, 1000)
        order.append(priorities[chat_id - 1])
        queue.forget(chat_id)

    for chat_id, priority in enumerate(priorities, 1):
        queue.set_priority(chat_id, priority)
    queue.promote(promoted)
    queue._bucket.count(8)
    await asyncio.gather(*(send(chat_id) for chat_id in range(1, len(priorities) + 1)))
    return order


async def test_receipts_go_before_answers_and_answers_before_bulk():
    arrivals = [Priority.BULK, Priority.ANSWER, Priority.RECEIPT] * 3
    assert await order_of_turns(arrivals) == sorted(arrivals)


@pytest.mark.parametrize("before", [Priority.PROGRESS, Priority.BULK])
async def test_a_chat_that_now_has_an_answer_waiting_goes_with_the_answers(before):
    arrivals = [before, Priority.ANSWER, Priority.ANSWER]
    assert await order_of_turns(arrivals, promoted=1) == arrivals


async def test_steady_chat_leaves_bulk_a_tenth_of_the_sends():
    order = await order_of_turns([Priority.ANSWER] * 30 + [Priority.BULK] * 3)
    assert [place for place, one in enumerate(order, 1) if one is Priority.BULK] == [10, 20, 30]


@pytest.mark.parametrize("place", [20, 99], ids=["about to be sent", "far back"])
async def test_an_answer_passes_other_chats_bulk_and_follows_its_own(world, place):
    held, is_open = hold_the_crowds_messages(world)
    await world.start()
    crowd = list(range(CROWD, CROWD + 99))
    await send_bulk(world, [*crowd[:place], world.clerk.id, *crowd[place:]])
    await world.until(lambda: len(held) >= 8)
    world.clerk.send("Hello")
    await world.told(world.clerk, "Heard: Hello")
    assert [one.text[:4] for one in world.clerk.messages] == ["Sale", "Hear"]
    assert len(held) == 8, "a kill now would repeat these, and no more"
    assert sum("_drain" in repr(task) for task in asyncio.all_tasks()) <= outbox.BULK_CHATS + 1
    assert await outbox.bulk_waiting(world.app.database, 1000) == 99
    assert await outbox.bulk_waiting(world.app.database, 10) == 10
    is_open.set()
    await world.quiet()
    assert sorted(held) == crowd


async def test_an_answer_passes_a_backlog_of_bulk_in_its_own_chat(world):
    has_answer = asyncio.Event()

    async def hold(method, _params, proceed):
        if method == "sendMessage":
            await has_answer.wait()
        return await proceed()

    await world.start()
    world.telegram.intercept = hold
    await send_bulk(world, [world.clerk.id] * 10)
    world.clerk.send("Hello")
    await world.until(lambda: world.rows("SELECT 1 FROM outbox WHERE body LIKE '%Heard%'"))
    has_answer.set()
    await world.quiet()
    said = [one.text[:4] for one in world.clerk.messages]
    assert (said.index("Hear") <= 1, said.count("Sale")) == (True, 10)


async def test_bulk_is_still_bulk_after_a_restart_and_nobody_is_told_twice(sqlite_world):
    world, crowd = sqlite_world, list(range(CROWD, CROWD + 60))
    await world.start("limits.sends_per_second = 2")
    await send_bulk(world, crowd)
    await world.until(lambda: world.telegram.person(CROWD).messages)
    await world.stop()
    held, is_open = hold_the_crowds_messages(world)
    await world.start("")
    await world.until(lambda: len(held) >= 8)
    await world.ask(world.clerk, "Hello")
    assert len(held) == 8
    is_open.set()
    await world.quiet()
    assert all(len(world.telegram.person(one).messages) == 1 for one in crowd)


async def test_one_chats_long_backlog_does_not_hold_up_the_other_bulk(sqlite_world):
    world = sqlite_world
    _, is_open = hold_the_crowds_messages(world)
    await world.start()
    await send_bulk(world, [*[CROWD] * 100, world.clerk.id])
    await world.told(world.clerk, "Sale")
    is_open.set()


async def test_a_429_holds_back_all_bulk_and_no_answer(sqlite_world, monkeypatch):
    world, refused = sqlite_world, []

    async def flood_control(method, params, proceed):
        if method == "sendMessage" and params["chat_id"] == CROWD:
            refused.append(method)
            raise ApiError(429, "Too Many Requests: retry after 60", retry_after=60)
        return await proceed()

    monkeypatch.setattr(pacing, "_LONGEST_BULK_PAUSE", 60)
    monkeypatch.setattr("bot.app._LAST_SENDS_SECONDS", 0)
    world.telegram.intercept = flood_control
    await world.start()
    await send_bulk(world, [CROWD])
    await world.until(lambda: refused)
    await world.ask(world.clerk, "Hello")
    await send_bulk(world, [CROWD + 1])
    await world.ask(world.clerk, "Hello again")
    assert not world.telegram.person(CROWD + 1).messages


async def test_a_quick_write_goes_from_its_card_straight_to_its_receipt(sqlite_world, monkeypatch):
    world = sqlite_world
    monkeypatch.setattr(delivery, "_QUICK_WRITE_SECONDS", 60)
    await world.start()
    await world.decide(world.clerk, await world.card(world.clerk))
    (edit,) = [call for call in world.telegram.calls if call.method == "editMessageText"]
    assert "Done" in edit.params["text"]


async def test_a_slow_write_says_that_it_is_working(sqlite_world, monkeypatch):
    world, has_ended = sqlite_world, asyncio.Event()

    async def slow(_request):
        await has_ended.wait()

    monkeypatch.setattr(delivery, "_QUICK_WRITE_SECONDS", 0.01)
    world.shop.on_write = slow
    await world.start()
    card = await world.card(world.clerk)
    world.clerk.tap(card, "Confirm")
    await world.until(lambda: "Working on it" in card.text and not card.buttons)
    has_ended.set()
    await world.until(lambda: "Done" in card.text)


async def test_in_a_rush_nothing_is_spent_on_drafts_typing_or_progress_and_receipts_go_first(sqlite_world, monkeypatch):
    world, has_ended, is_jammed = sqlite_world, asyncio.Event(), False

    async def slow(_request):
        await has_ended.wait()

    monkeypatch.setattr(delivery, "_QUICK_WRITE_SECONDS", 0)
    monkeypatch.setattr(activity, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(activity, "_FIRST_WORDS_SECONDS", 0)
    # In a jam, only the rate for all chats makes anyone wait.
    monkeypatch.setattr(pacing.LeakyBucket, "delay", lambda _self, rate, _burst: 0.01 if is_jammed and rate else 0)
    world.shop.on_write = slow
    await world.start("limits.sends_per_second = 30")
    card = await world.card(world.clerk)
    await world.quiet()
    is_jammed = True
    world.customer.send("Hello")
    await world.until(lambda: world.rows("SELECT 1 FROM outbox"))
    await world.clerk.tap(card, "Confirm").answered()
    before, world.model.pause = len(world.telegram.calls), 0.005
    world.other_customer.send("Hello there, how are you?")
    await world.until(lambda: world.rows("SELECT 1 FROM outbox WHERE chat_id = 2"))
    has_ended.set()
    await world.until(lambda: world.rows("SELECT 1 FROM outbox WHERE chat_id = 200 AND body LIKE '%Heard%'"))
    is_jammed = False
    await world.quiet()
    calls = [
        (call.method, call.params["chat_id"]) for call in world.telegram.calls[before:] if "chat_id" in call.params
    ]
    assert calls[0] == ("editMessageText", world.clerk.id)
    assert sorted(calls[1:]) == [("sendMessage", 1), ("sendMessage", 2), ("sendMessage", world.clerk.id)]


@pytest.mark.parametrize(("due", "bulk"), [(1, 0), (8, 8)])
async def test_reminders_are_bulk_when_many_fall_due_together(sqlite_world, due, bulk):
    world = sqlite_world
    held, is_open = hold_the_crowds_messages(world)
    await world.start("reminders = {}")
    async with world.app.database.transaction() as tx:
        for user_id in range(CROWD, CROWD + due):
            await reminders.add(tx, world.telegram.person(user_id, started=True).id, "Tea", None, world.now())
    await fire_due(world.app.services)
    await world.until(lambda: len(held) == due)
    assert await outbox.bulk_waiting(world.app.database, 100) == bulk
    is_open.set()


async def test_the_answer_to_a_scheduled_prompt_is_bulk(sqlite_world):
    world = sqlite_world
    held, is_open = hold_the_crowds_messages(world)
    world.telegram.person(CROWD, started=True)
    await world.start(
        f'roles.owner = [{CROWD}]\nschedules.stock = {{ cron = "0 0 1 1 *", prompt = "Hi", chat = {CROWD} }}'
    )
    await prompts.fire_due(world.app.services)
    await make_due(world, "schedules")
    await prompts.fire_due(world.app.services)
    await world.until(lambda: held)
    assert await outbox.bulk_waiting(world.app.database, 100) == 1
    is_open.set()
