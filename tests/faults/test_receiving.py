import pytest

from bot.conversation import model_step
from bot.conversation.reception import MAX_BACKLOG, MAX_MESSAGE_CHARACTERS
from bot.playground.server import ApiError
from bot.telegram import intake, polling
from tests.support.model_server import Fail


async def test_a_409_is_named_and_the_bot_recovers(sqlite_world, caplog):
    world = sqlite_world

    async def rival(method, params, proceed):
        if method == "getUpdates":
            raise ApiError(409, "Conflict: terminated by other getUpdates request")
        return await proceed()

    world.telegram.intercept = rival
    await world.start()
    world.customer.send("Hello")
    await world.until(lambda: sum(call.method == "getUpdates" for call in world.telegram.calls) >= 3)
    assert "409: another process polls with this token" in caplog.text
    world.telegram.intercept = None
    await world.told(world.customer, "Heard: Hello")


async def test_an_answer_that_is_not_telegrams_does_not_leave_the_bot_deaf(sqlite_world):
    world, nonsense = sqlite_world, [True, [{"no": "id"}]]

    async def proxy(method, params, proceed):
        return nonsense.pop() if method == "getUpdates" and nonsense else await proceed()

    world.telegram.intercept = proxy
    await world.start()
    assert "Heard: Hello" in (await world.ask(world.customer, "Hello")).text


async def test_update_ids_that_start_again_lower_are_not_skipped(sqlite_world, monkeypatch):
    world, person = sqlite_world, sqlite_world.customer
    monkeypatch.setattr(polling, "_POLL_SECONDS", 1)
    await world.start()
    await world.ask(person, "Before the quiet week")
    await world.until(lambda: "offset" not in [c for c in world.telegram.calls if c.method == "getUpdates"][-1].params)
    for update_id in (7, 8):
        message = person.chat.new_payload(person.user, None, None) | {"text": f"Update {update_id}"}
        world.telegram.push({"update_id": update_id, "message": message})
        await world.told(person, f"Heard: Update {update_id}")
        await world.restart()


async def test_an_update_that_always_raises_is_set_aside_and_its_neighbours_are_kept(world, monkeypatch):
    receive = intake.receive

    async def fragile(services, tx, event):
        toast = await receive(services, tx, event)
        if event.text == "poison":
            raise RuntimeError("a bug")
        return toast

    monkeypatch.setattr(intake, "receive", fragile)
    _, poison, _ = (world.customer.send(text) for text in ("before", "poison", "after"))
    await world.start()
    await world.told(world.admin, f"Update {poison.update['update_id']} could not be handled")
    await world.quiet()
    heard = [message.text.split()[0] for message in world.model.requests[-1].messages if message.role == "user"]
    assert heard == ["before", "after"]


async def test_an_update_that_cannot_be_read_is_set_aside(sqlite_world):
    world = sqlite_world
    world.telegram.push({"message": {"from": {"id": "?"}, "chat": {"id": 1, "type": "private"}, "text": 5}})
    await world.start()
    await world.told(world.admin, "set aside")
    assert "Heard: Hello" in (await world.ask(world.customer, "Hello")).text


async def test_a_step_that_always_raises_is_set_aside_and_its_conversation_goes_on(world, monkeypatch):
    answered = model_step._answer

    async def fragile(chat, turn, reply, found):
        await answered(chat, turn, reply, found)
        if "poison" in reply.message.text:
            raise RuntimeError("a bug")

    monkeypatch.setattr(model_step, "_answer", fragile)
    await world.start()
    assert "could not handle that" in (await world.ask(world.customer, "poison")).text
    await world.told(world.admin, "set aside")
    assert "Heard: Hello" in (await world.ask(world.customer, "Hello")).text


@pytest.mark.parametrize(("extra", "reply"), [(0, "Heard"), (1, f"the limit is {MAX_MESSAGE_CHARACTERS}")])
async def test_a_message_past_the_length_limit_is_refused(sqlite_world, extra, reply):
    await sqlite_world.start()
    assert reply in (await sqlite_world.ask(sqlite_world.customer, "x" * (MAX_MESSAGE_CHARACTERS + extra))).text
    assert len(sqlite_world.model.requests) == 1 - extra


async def test_a_backlog_past_the_limit_is_refused_once_and_at_once(sqlite_world, gate):
    world, model_call = sqlite_world, gate()
    world.model.script = model_call.hold_model
    await world.start()
    world.customer.send("first")
    await world.until(lambda: model_call.reached)
    for number in range(MAX_BACKLOG + 20):
        world.customer.send(f"m{number}")
    await world.told(world.customer, "Too many messages are waiting")
    await world.until(lambda: not world.telegram.unacknowledged)
    model_call.open()
    await world.quiet()
    assert len(world.customer.messages) == 3
    assert f"Heard: m{MAX_BACKLOG - 1}" in world.customer.messages[-1].text


async def test_messages_past_the_rate_are_refused_once_and_for_that_person_only(sqlite_world):
    world, minute = sqlite_world, 1_800_000_000
    await world.start("limits.user_messages_per_minute = 3")
    for number in range(8):
        world.customer.send(f"m{number}", date=minute + number)
    await world.quiet()
    assert sum("too many messages" in message.text for message in world.customer.messages) == 1
    heard = [message.text.split()[0] for message in world.model.requests[-1].messages if message.role == "user"]
    assert heard == ["m0", "m1", "m2"]
    assert "Heard" in (await world.ask(world.other_customer, "Hello", date=minute)).text
    assert "Heard" in (await world.ask(world.customer, "Later", date=minute + 70)).text


async def test_no_retry_is_offered_when_a_waiting_message_will_be_answer_anyway(sqlite_world, gate):
    world, model_call = sqlite_world, gate()
    echo = world.model.script

    async def fail_once(_seen):
        world.model.script = echo
        await model_call.hold()
        return Fail(500)

    world.model.script = fail_once
    await world.start()
    world.customer.send("one")
    await world.until(lambda: model_call.reached)
    world.customer.send("two")
    await world.until(lambda: not world.telegram.unacknowledged)
    model_call.open()
    await world.told(world.customer, "Heard: two")
    sorry, _answer = world.customer.messages
    assert "cannot answer" in sorry.text
    assert not sorry.buttons
    assert len(world.model.requests) == 2
