"""The installed command, killed. Starting it is costly, so one kill catches several conversations at once."""

import asyncio
import signal

import pytest

from bot.playground.server import CutConnection
from tests.support.model_server import Say
from tests.support.world import echo

LONG_ANSWER = " ".join(f"w{number:04}" for number in range(1500))


def texts(person):
    return [message.text.partition("\n")[0] for message in person.messages]


async def test_every_message_is_answered_once_wherever_a_kill_catches_it(sqlite_world, gate):
    world = sqlite_world
    thinking, sending, reading, acknowledged, absent = (world.telegram.person(id) for id in range(11, 16))
    model_call, send, second_part = gate(), gate(), gate()
    process, last_update = await world.launch(), None

    def model(seen):
        asked = seen.messages[-1].text
        return model_call.hold_model(seen) if "think" in asked else Say(LONG_ANSWER) if "long" in asked else echo(seen)

    async def telegram(method, params, proceed):
        chat = params.get("chat_id") if method == "sendMessage" else None
        stalls = send if chat == sending.id else second_part if chat == reading.id and reading.messages else None
        if stalls and not stalls.reached:
            await stalls.hold()
            raise CutConnection
        if last_update and params.get("offset", 0) > last_update and process.returncode is None:
            process.kill()
        return await proceed()

    world.model.script, world.telegram.intercept = model, telegram
    thinking.send("think")
    sending.send("send")
    reading.send("long")
    await world.until(lambda: model_call.reached and send.reached and second_part.reached)
    world.model.script = lambda seen: asyncio.sleep(60)
    last_update = acknowledged.send("acknowledged").update["update_id"]
    await process.wait()
    await world.until(lambda: not world.telegram.unacknowledged)
    world.model.script = echo
    absent.send("while it was down")

    await world.launch()
    await world.quiet()
    assert texts(thinking) == ["Heard: think"]
    assert texts(sending) == ["Heard: send"]
    assert texts(acknowledged) == ["Heard: acknowledged"]
    assert texts(absent) == ["Heard: while it was down"]
    assert len(reading.messages) >= 3
    assert " ".join(texts(reading)).split() == LONG_ANSWER.split()


async def test_a_kill_loses_no_card_and_repeats_only_an_idempotent_write(sqlite_world, gate, idempotent_refund):
    world = sqlite_world
    gates = {"DELETE": gate(), "POST": gate()}
    world.shop.on_write = lambda request: gates[request.method].hold()
    world.configure(idempotent_refund)
    await world.launch()
    waiting = await world.card(world.other_manager, "cancel_order", order_id="B2")
    plain = await world.card(world.clerk, "cancel_order", order_id="A1")
    idempotent = await world.card(world.manager, "refund", order_id="B2", amount=5)
    await world.quiet()
    taps = [world.clerk.tap(plain, "Confirm"), world.manager.tap(idempotent, "Confirm")]
    await world.until(lambda: all(one.reached for one in gates.values()))
    await world.kill()
    for tap in taps:  # as when the kill comes between the commit and the acknowledgement
        world.telegram.redeliver(tap.update)

    await world.launch()
    await world.decide(world.other_manager, waiting)
    assert sorted(world.shop.written) == ["/orders/A1", "/orders/B2", "/orders/B2/refund", "/orders/B2/refund"]
    assert len({write.key for write in world.shop.writes if write.method == "POST"}) == 1
    assert "Done" in waiting.text
    assert "Done" in idempotent.text
    assert "Outcome unknown" in plain.text
    (question,) = world.admin.messages
    assert "Did it take effect?" in question.text
    assert "A1" in question.text


@pytest.mark.integration
async def test_sigterm_lets_a_running_write_finish_and_a_second_process_never_starts(sqlite_world, gate):
    world, write, model_call = sqlite_world, gate(), gate()
    world.shop.on_write = write.hold
    world.configure("tools.cancel_order.timeout_seconds = 60")
    process = await world.launch()
    card = await world.card(world.clerk)
    world.clerk.tap(card, "Confirm")
    dropped = []

    async def model(seen):
        try:
            return await model_call.hold_model(seen)
        except asyncio.CancelledError:
            dropped.append(seen)
            raise

    world.model.script = model
    world.customer.send("Hello")
    await world.until(lambda: write.reached and model_call.reached)

    code, _, errors = await world.command("run")
    assert code == 1
    assert "already running" in errors
    assert "Traceback" not in errors

    process.send_signal(signal.SIGTERM)
    await world.until(lambda: dropped)  # it has stopped all but the write
    assert process.returncode is None
    write.open()
    assert await process.wait() == 0
    assert "Done" in card.text
    assert "Traceback" not in world.log

    await world.start()
    await world.quiet()
    assert texts(world.customer) == ["Heard: Hello"]
    assert world.shop.written == ["/orders/A1"]
    assert not world.admin.messages
