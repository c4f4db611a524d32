"""Replicas on PostgreSQL. A lease takes seconds to lapse, so one freeze catches several conversations at once."""

import asyncio
import signal
from contextlib import suppress

import pytest
from aiohttp import web

from storage import processes
from storage.migrate import open_database
from tests.support.world import a_world

WAITS_FOR_A_LOCK = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"


@pytest.mark.integration
async def test_a_frozen_leader_is_replaced_and_does_no_harm_when_it_thaws(
    tmp_path, postgres_url, gate, idempotent_refund
):
    model_call, write, first_try, second_try, edit = (gate() for _ in range(5))

    async def shop(request):
        if request.method == "DELETE":
            if "A1" in request.path:
                return await write.hold()
            await world.until(lambda: edit.reached)  # or "Done" might replace the edit that is to be overtaken
            return None
        if first_try.reached:
            return await second_try.hold()
        await first_try.hold()
        return web.json_response({}, status=429)

    async with a_world(tmp_path, postgres_url) as world:

        async def telegram(method, params, proceed):
            if method == "editMessageText" and params["chat_id"] == world.other_manager.id:
                await edit.hold()  # as when the freeze comes just before this request leaves
            return await proceed()

        world.shop.on_write, world.telegram.intercept = shop, telegram
        world.configure(idempotent_refund)
        frozen = await world.launch()
        plain = await world.card(world.clerk, "cancel_order", order_id="A1")
        idempotent = await world.card(world.manager, "refund", order_id="B2", amount=5)
        overtaken = await world.card(world.other_manager, "cancel_order", order_id="B2")
        for person, card in ((world.clerk, plain), (world.manager, idempotent), (world.other_manager, overtaken)):
            person.tap(card, "Confirm")
        await world.until(lambda: write.reached and first_try.reached and edit.reached)
        await world.until(lambda: len(world.model.requests) == 4)
        world.model.script = model_call.hold_model
        world.customer.send("Before")
        await world.until(lambda: model_call.reached)
        frozen.send_signal(signal.SIGSTOP)

        await world.start()
        assert "Heard: After" in (await world.ask(world.other_customer, "After")).text
        await world.told(world.customer, "Heard: Before")
        await world.until(lambda: "Outcome unknown" in plain.text and "Done" in overtaken.text and second_try.reached)

        for held in (model_call, write, first_try, edit):
            held.open()
        await world.until(lambda: "Working" in overtaken.text)
        frozen.send_signal(signal.SIGCONT)
        await world.until(lambda: "Done" in plain.text and "Done" in overtaken.text)
        frozen.terminate()
        assert await frozen.wait() == 0
        second_try.open()
        await world.quiet()
        assert "Done" in idempotent.text
        assert len(world.customer.messages) == len(world.other_customer.messages) == 1
        assert sorted(world.shop.written) == ["/orders/A1", "/orders/B2", "/orders/B2/refund", "/orders/B2/refund"]


@pytest.mark.integration
async def test_a_leader_that_is_stopping_hands_the_lead_over_while_its_write_finishes(
    tmp_path, postgres_url, gate, idempotent_refund
):
    write = gate()
    async with a_world(tmp_path, postgres_url) as world:
        world.shop.on_write = write.hold
        world.configure(idempotent_refund)
        leader = await world.launch()
        card = await world.card(world.clerk)
        world.clerk.tap(card, "Confirm")
        await world.until(lambda: write.reached)
        await world.start()
        leader.terminate()
        await world.until(lambda: world.app.services.lease.leads)
        assert "Heard: Meanwhile" in (await world.ask(world.customer, "Meanwhile")).text
        assert leader.returncode is None
        write.open()
        assert await leader.wait() == 0
        await world.until(lambda: "Done" in card.text)
        assert world.shop.written == ["/orders/A1"]


async def test_a_process_frozen_in_the_middle_of_a_statement_loses_its_locks_and_its_place_in_the_queue(postgres_url):
    frozen, other = await open_database(postgres_url), await open_database(postgres_url)
    lock, has_stopped = "UPDATE format SET version = version", asyncio.Event()

    async def stop_half_way():
        async with frozen.transaction() as tx:
            await tx.run(lock)
            await tx._connection.prepare("SELECT 1")  # the first of a new statement's two round trips
            has_stopped.set()
            await asyncio.sleep(60)

    async def all_are_queued():
        waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
        return len(await other.all(waiting)) >= 9

    holders = [asyncio.create_task(stop_half_way()) for _ in range(11)]
    try:
        await has_stopped.wait()
        with suppress(TimeoutError):  # on a slow machine they may have been ended already
            async with asyncio.timeout(2):
                while not await all_are_queued():
                    await asyncio.sleep(0.02)
        async with asyncio.timeout(15), other.transaction() as tx:
            assert await tx.run(lock) == 1
    finally:
        for holder in holders:
            holder.cancel()
        await asyncio.gather(*holders, return_exceptions=True)
        await frozen.close()
        await other.close()


async def test_replicas_that_come_back_together_do_not_both_lead(migrated_postgres_url):
    database = await open_database(migrated_postgres_url)

    async def renew(tx, process, seconds):
        await processes.renew(tx, process, tx.now() + seconds)
        return await processes.take_duty(tx, "leader", process)

    async def other():
        async with database.transaction() as tx:
            return await renew(tx, "other", 60)

    try:
        async with database.transaction() as tx:
            assert await renew(tx, "old", -1)
        async with database.transaction() as tx:
            assert await renew(tx, "old", 60)
            racing = asyncio.create_task(other())
            while not await database.all(WAITS_FOR_A_LOCK):
                await asyncio.sleep(0.01)
        assert not await racing
    finally:
        await database.close()
