import time

import pytest

from bot.config.schema import Limits
from bot.playground.server import ApiError
from tests.support.model_server import Say


def sends_to(world, person):
    return [
        call for call in world.telegram.calls if call.method == "sendMessage" and call.params["chat_id"] == person.id
    ]


async def test_a_429_is_waited_out_while_other_chats_carry_on(sqlite_world):
    world, attempts = sqlite_world, []
    slowed, stopped = world.customer, world.clerk

    async def flood_control(method, params, proceed):
        if method == "sendMessage" and params["chat_id"] == stopped.id:
            raise ApiError(429, "Too Many Requests: retry after 30", retry_after=30)
        if method == "sendMessage" and params["chat_id"] == slowed.id:
            attempts.append(time.monotonic())
            if len(attempts) == 1:
                raise ApiError(429, "Too Many Requests: retry after 1", retry_after=1)
        return await proceed()

    world.telegram.intercept = flood_control
    await world.start()
    stopped.send("Hello")
    await world.until(lambda: sends_to(world, stopped))
    slowed.send("one")
    await world.until(lambda: attempts)
    slowed.send("two")
    await world.ask(world.other_customer, "Hello")
    await world.told(slowed, "Heard: two")
    assert "Heard: one" in slowed.messages[0].text
    assert attempts[1] - attempts[0] >= 0.99
    assert len(sends_to(world, stopped)) == 1


async def test_what_is_meant_for_someone_who_blocked_the_bot_is_dropped(world, gate):
    model_call = gate()
    world.model.script = model_call.hold_model
    await world.start()
    world.customer.send("one")
    await world.until(lambda: model_call.reached)
    world.customer.block()
    model_call.open()
    await world.quiet()
    assert len(sends_to(world, world.customer)) == 1
    world.customer.unblock()
    assert "Heard: two" in (await world.ask(world.customer, "two")).text


async def test_a_long_answer_arrives_whole_and_in_order_though_each_part_fails_once(world):
    words, failed = [f"w{number:04}😀" for number in range(1300)], set()

    async def flaky(method, params, proceed):
        if method == "sendMessage" and params["text"] not in failed:
            failed.add(params["text"])
            raise ApiError(502, "Bad Gateway")
        return await proceed()

    world.telegram.intercept = flaky
    world.model.will_say(f"**{' '.join(words)}**")
    await world.start()
    world.customer.send("Tell me everything")
    await world.quiet()
    assert len(world.customer.messages) >= 3
    assert [
        word for part in world.customer.messages for word in part.text.split() if word[:2] in ("w0", "w1", "w2")
    ] == words


@pytest.mark.integration
async def test_the_default_pace_never_meets_flood_control_even_after_a_pause(sqlite_world):
    world, limits = sqlite_world, Limits()
    world.telegram.rates.enforced = True
    crowd = [world.telegram.person(1000 + number) for number in range(70)]
    world.model.will(Say("word " * 5000))
    await world.start(
        f"limits.sends_per_second = {limits.sends_per_second}\n"
        f"limits.chat_sends_per_second = {limits.chat_sends_per_second}"
    )
    await world.ask(world.customer, "Tell me everything")
    for person in crowd:
        person.send("Hello")
    await world.until(lambda: sum(bool(person.messages) for person in crowd) >= 15)
    time.sleep(1.5)  # a frozen process: everything that waited falls due together
    await world.quiet()
    assert len(world.customer.messages) >= 7
    assert all(person.messages for person in crowd)
    assert not world.telegram.refusals
