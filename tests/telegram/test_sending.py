"""What Telegram's slowness, limits and gaps must never do to an answer."""

import asyncio
from dataclasses import replace

import pytest

from bot.chat.outgoing import Address, Copy, File, Notice, Span
from bot.playground.server import ApiError
from bot.telegram import activity
from tests.support.model_server import Say, Stall
from tests.support.world import GROUP

BOT = "@nod_playground_bot"


async def put(world, *things):
    async with world.app.database.transaction() as tx:
        for thing in things:
            await world.app.services.outbox.send(tx, Address(world.clerk.id), thing)


@pytest.mark.parametrize("reply", [ApiError(404, "Not Found"), True])
async def test_a_method_that_the_server_lacks_does_not_block_the_chat(sqlite_world, reply):
    world, tries = sqlite_world, []

    async def plain(method, params, proceed):
        if method not in ("copyMessage", "deleteWebhook"):
            return await proceed()
        tries.append(method)
        if reply is not True:
            raise reply
        return reply

    world.telegram.intercept = plain
    await world.start()
    await put(world, Copy(GROUP, 1))
    await world.ask(world.clerk, "Hello")
    assert tries.count("copyMessage") == 1


async def test_a_message_waits_while_the_token_is_rejected(sqlite_world):
    world, refusals = sqlite_world, [ApiError(401, "Unauthorized")]

    async def reject_once(method, _params, proceed):
        if method == "sendDocument" and refusals:
            raise refusals.pop()
        return await proceed()

    world.telegram.intercept = reject_once
    await world.start()
    await put(world, File("report.csv", b"a,b"))
    await world.quiet()
    assert not refusals and world.clerk.messages[0].file.content == b"a,b"


async def test_a_files_name_cannot_block_the_chat(sqlite_world):
    world = sqlite_world
    await world.start()
    await put(world, File("two\r\nlines.csv", b"a,b"), Notice([Span("Next")]))
    await world.told(world.clerk, "Next")
    assert world.clerk.messages[0].file.content == b"a,b"


@pytest.mark.parametrize("fault", ["slow send", "slow edit", "throttled edit"])
async def test_a_groups_answer_neither_waits_for_its_streaming_message_nor_is_overwritten(world, fault, monkeypatch):
    met, release = [], asyncio.Event()
    spoilt = "sendMessage" if fault == "slow send" else "editMessageText"

    async def spoil(method, params, proceed):
        if method == spoilt and fault == "throttled edit":
            met.append(method)
            raise ApiError(429, "Too Many Requests", retry_after=600)
        if method == spoilt and "Nothing was looked up or changed." not in params["text"]:
            met.append(method)
            await release.wait()
        return await proceed()

    async def reply(request):
        request.on_text("Half")
        await world.until(lambda: met or person.messages)
        request.on_text("Half of")
        await world.until(lambda: met)
        return await whole(replace(request, on_text=None))

    monkeypatch.setattr(activity, "_EDIT_SECONDS", 0.01)
    world.telegram.intercept = spoil
    await world.start()
    person, model = world.telegram.person(world.clerk.id, chat=GROUP), world.app.services.config.model
    whole = model.reply
    monkeypatch.setattr(model, "reply", reply)
    world.model.will(Say("All"))
    person.send(f"{BOT} talk")
    answer = await world.told(person, "Nothing was looked up or changed.")
    release.set()
    await world.until(lambda: any(message.deleted for message in person.chat.messages.values()))
    await world.until(lambda: person.messages == [answer])
    assert answer.text == "All\n\nNothing was looked up or changed."


@pytest.mark.parametrize("ticks", range(6))
async def test_an_answer_stops_streaming_however_soon_its_end_follows_its_last_words(monkeypatch, ticks):
    streamed = asyncio.Queue()
    monkeypatch.setattr(activity, "_EDIT_SECONDS", 0)
    before = asyncio.all_tasks()
    with activity.ChatActivity(activity.ActivitySender(client=None), Address(GROUP), 1, streamed.put, str) as showing:
        showing.stream("Half")
        await streamed.get()
        await asyncio.sleep(0.01)
        showing.stream("Half of")
        for _ in range(ticks):
            await asyncio.sleep(0)
        started = asyncio.all_tasks() - before
    assert not (await asyncio.wait(started, timeout=2))[1]


@pytest.mark.parametrize("private", [True, False])
async def test_earlier_answers_leave_room_for_the_next_ones_first_words(sqlite_world, private, monkeypatch):
    world, waits, sleep = sqlite_world, [], asyncio.sleep

    class Timing:
        Lock = asyncio.Lock

        async def sleep(self, seconds):
            waits.append(seconds)
            await sleep(0)

    await world.start("limits.chat_sends_per_second = 1000")
    monkeypatch.setattr("bot.telegram.pacing.asyncio", Timing())
    person = world.clerk if private else world.telegram.person(world.clerk.id, chat=GROUP)
    for number in range(7 if private else 3):
        world.model.will(Stall(Say(f"Part{number}")))
        person.send(f"{BOT} talk")
        shown = f"Part{number}"
        await world.until(lambda shown=shown: any(shown in one.text for one in [*person.drafts, *person.messages]))
        person.send("/stop")
        await world.quiet()
    assert max(waits, default=0) < 0.01


async def test_a_drafts_retry_after_also_applies_to_the_next_answer(sqlite_world):
    world, tries = sqlite_world, []

    async def throttle(method, params, proceed):
        if method == "sendMessageDraft":
            tries.append(method)
            raise ApiError(429, "Too Many Requests", retry_after=600)
        return await proceed()

    world.telegram.intercept = throttle
    await world.start()
    world.model.will(Stall())
    world.clerk.send("Talk")
    await world.until(lambda: tries)
    await world.ask(world.clerk, "/stop")
    world.model.pause = 0.02
    await world.ask(world.clerk, "one two three four five")
    assert len(tries) == 1
