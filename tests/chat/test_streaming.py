import asyncio

import pytest

from bot.playground.server import ApiError
from tests.support.model_server import Fail, Say, Stall
from tests.support.world import GROUP

WORDS = " ".join(f"word{number}" for number in range(30))


def in_group(world):
    return world.telegram.person(world.clerk.id, chat=GROUP)


async def test_an_answer_streams_as_a_draft_and_ends_as_one_message(sqlite_world):
    world = sqlite_world
    world.model.pause, world.telegram.rates.enforced = 0.01, True
    await world.start()
    world.model.will_say(WORDS)
    answer = await world.ask(world.clerk, "Talk")
    draft = world.clerk.drafts[0]
    assert (WORDS.startswith(draft.text), draft.can_stop) == (True, True)
    assert answer.text.startswith(WORDS)
    assert world.clerk.messages == [answer]


@pytest.mark.parametrize("fault", [ApiError(404, "Not Found"), ApiError(429, "Too Many", retry_after=60), None])
@pytest.mark.parametrize("private", [True, False])
async def test_streaming_that_is_refused_or_stalls_leaves_one_whole_answer(sqlite_world, fault, private):
    world, tries = sqlite_world, []

    async def spoil(method, params, proceed):
        if method in ("sendMessageDraft", "sendMessage") and "Nothing was looked up or changed." not in params["text"]:
            tries.append(method)
            if fault:
                raise fault
            await asyncio.sleep(60 if private else 0.5)
        return await proceed()

    world.model.pause, world.telegram.intercept = 0.01, spoil
    await world.start()
    person = world.clerk if private else in_group(world)
    world.model.will_say(WORDS)
    person.send("@nod_playground_bot talk")
    await world.quiet()
    assert tries
    await world.until(lambda: [message.text.startswith(WORDS) for message in person.messages] == [True])


@pytest.mark.parametrize("ending", [Say("The whole answer"), Fail(400)])
async def test_a_groups_half_answer_does_not_outlast_a_restart(world, ending):
    await world.start()
    person = in_group(world)
    world.model.will(Stall(Say("Half of an")), ending)
    half = await world.ask(person, "@nod_playground_bot talk")
    assert half.text == "Half of an"
    await world.restart()
    await world.quiet()
    (left,) = person.messages
    assert left is half if isinstance(ending, Say) else left.text.startswith("Sorry")
    assert "Half" not in left.text
    await world.ask(person, "@nod_playground_bot more")
    assert len(person.messages) == 2


@pytest.mark.parametrize("by", ["button", "command"])
async def test_stop_ends_a_turn(world, by):
    await world.start()
    world.model.will(Stall())
    world.clerk.send("Talk")
    await world.until(lambda: world.clerk.drafts)
    stop = world.clerk.stop_draft() if by == "button" else world.clerk.send("/stop").update
    await world.quiet()
    assert [message.text for message in world.clerk.messages] == ["Stopped."]
    world.model.pause = 0.01
    world.clerk.send("Next")
    if by == "button":  # a late press must not stop the next answer
        await world.until(lambda: len(world.model.requests) == 2)
        world.telegram.push({"stopped_message_generation": stop["stopped_message_generation"]})
    await world.told(world.clerk, "Heard: Next")


@pytest.mark.parametrize("command", ["/stop", "/forget"])
async def test_lookups_of_an_interrupted_turn_are_audited(world, command):
    release = asyncio.Event()

    async def hold_the_second(request):
        if len(world.shop.requests) == 2:
            await release.wait()

    world.shop.on_read = hold_the_second
    await world.start('tools.calculator.kind = "calculator"')
    await world.lookup(world.clerk, "get_order", order_id="B2")
    world.model.will_call_many(("calculator", {"expression": "6 * 7"}), ("get_order", {"order_id": "A1"}))
    world.clerk.send("Both")
    await world.until(lambda: len(world.shop.requests) == 2)
    world.clerk.send(command)
    if command == "/forget":
        world.clerk.tap(await world.told(world.clerk, "cannot be undone"), "Confirm")
    query = "SELECT tool, outcome, arguments, result FROM audit WHERE effect = 'read' ORDER BY id LIMIT 9 OFFSET 1"
    await world.until(lambda: world.rows(query))
    release.set()
    finished, cut = await world.rows(query)
    assert (finished[:2], cut[:2]) == (("calculator", "ok"), ("get_order", "error"))
    if command == "/forget":
        assert finished[2:] == cut[2:] == ("", "")
    else:
        assert ("42" in finished[3], "A1" in cut[2], "interrupted" in cut[3]) == (True, True, True)


async def test_stop_never_ends_a_running_write(world):
    release = asyncio.Event()

    async def held(request):
        await release.wait()

    world.shop.on_write = held
    await world.start()
    card = await world.card(world.clerk)
    world.clerk.tap(card, "Confirm")
    await world.until(lambda: world.shop.writes)
    assert "still runs" in (await world.ask(world.clerk, "/stop")).text
    release.set()
    await world.quiet()
    assert ("Done" in card.text, len(world.model.requests)) == (True, 1)
    await world.ask(world.clerk, "So?")
    assert '"status":"done"' in world.last_results[0]


@pytest.mark.parametrize("private", [True, False])
async def test_with_drafts_off_an_answer_shows_only_once_it_is_whole(sqlite_world, private):
    world = sqlite_world
    world.model.pause = 0.005
    await world.start("bot.drafts = false")
    person = world.clerk if private else in_group(world)
    world.model.will_say(WORDS)
    answer = await world.ask(person, "@nod_playground_bot talk")
    assert (answer.text.startswith(WORDS), answer.edits, person.drafts) == (True, [], [])
