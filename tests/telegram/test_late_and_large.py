"""Drafts that are slow, albums that come in pieces, and files that are large or refused."""

import asyncio
import random

from bot.chat.outgoing import Address, File
from bot.playground.server import ApiError
from bot.telegram.activity import ActivitySender
from tests.support.model_server import Stall
from tests.support.world import CLERK, GROUP


async def send_file(world, file):
    async with world.app.database.transaction() as tx:
        await world.app.services.outbox.send(tx, Address(CLERK), file)
    await world.quiet()


async def test_a_draft_that_is_being_sent_arrives_before_the_next_message(sqlite_world, monkeypatch):
    world, order, release, wait_for_drafts = sqlite_world, [], asyncio.Event(), ActivitySender.wait_for_drafts

    async def slow_draft(method, _params, proceed):
        if method == "sendMessageDraft":
            order.append("sent")
            await release.wait()
            await asyncio.sleep(0.1)
        order.extend([method] * method.startswith("sendMessage"))
        return await proceed()

    async def release_then_wait(sender, chat_id):
        release.set()
        await wait_for_drafts(sender, chat_id)

    world.telegram.intercept = slow_draft
    await world.start()
    world.model.will(Stall())
    world.clerk.send("Talk")
    await world.until(lambda: order)
    monkeypatch.setattr(ActivitySender, "wait_for_drafts", release_then_wait)
    await world.ask(world.clerk, "/stop")
    assert order == ["sent", "sendMessageDraft", "sendMessage"]


async def test_a_groups_pictures_count_when_the_caption_comes_in_a_later_batch(sqlite_world):
    world = sqlite_world
    await world.start()
    person = world.telegram.person(CLERK, chat=GROUP)
    for album in "aba":
        person.send_file("photo", b"early", media_group_id=album)
        await world.quiet()
    person.send_file("photo", b"last", media_group_id="a", caption="@nod_playground_bot which?")
    await world.quiet()
    (request,) = world.model.requests
    assert len(request.messages) == 3


async def test_a_large_file_arrives_whole_and_leaves_nothing_behind(world):
    await world.start()
    content = random.Random(1).randbytes(1_000_000)
    await send_file(world, File("big.bin", content))
    assert world.clerk.messages[0].file.content == content and not await world.rows("SELECT 1 FROM outbox_chunks")


async def test_its_reader_is_told_of_a_file_that_telegram_refuses(sqlite_world):
    world = sqlite_world

    async def refuse(method, _params, proceed):
        if method == "sendDocument":
            raise ApiError(413, "Request Entity Too Large")
        return await proceed()

    world.telegram.intercept = refuse
    await world.start()
    await send_file(world, File("report.csv", b"a,b"))
    assert [one.text for one in world.clerk.messages] == ["Sorry, Telegram did not accept this file: report.csv"]
