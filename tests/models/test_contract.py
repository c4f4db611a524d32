"""What every adapter promises, whatever its API."""

import asyncio
from itertools import pairwise

import pytest

from bot.models import attempt
from bot.models.history import IMAGE_NOTE
from bot.models.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from bot.models.protocol import Failure, Usage
from tests.support.model_server import Call, Cut, Fail, ModelServer, Raw, Say, Stall
from tests.support.model_talk import HELLO, LOOKUP, NEWS, ask, calls_of, failure_of, turn

PHOTO, BAD_PHOTO = "data:image/jpeg;base64,AAAA", "data:image/png;base64,BBBB"


async def test_an_answer_arrives_with_its_usage(model, server):
    server.tokens = (120, 7)
    server.will_say("东京现在是 09:00 🙂\u2028and\nmore")
    reply = await ask(model, [UserMessage("Time?", sent_at="Fri 01:00")])
    assert (reply.message.text, reply.message.calls) == ("东京现在是 09:00 🙂\u2028and\nmore", ())
    assert (reply.usage, reply.model, reply.cut_short) == (Usage(120, 0, 7), "m", False)
    [seen] = server.requests
    assert (seen.instructions, seen.tools) == ("Be brief.", ["get_order", "cancel_order"])
    assert seen.messages[0].text == "Time?\n\n[sent Fri 01:00]"


async def test_parallel_calls_go_back_with_their_results(model, server):
    server.will(Call([("get_order", {"id": "A" * 40}), ("get_order", {"id": "B"})], text="Looking."), Say("Both."))
    await turn(model, [])
    _, asked, first, second = server.requests[-1].messages
    assert (asked.text, [call.arguments["id"] for call in asked.calls]) == ("Looking.", ["A" * 40, "B"])
    assert [first.call_id, second.call_id] == [call.id for call in asked.calls] == ["call00001", "call00002"]


async def test_arguments_arrive_as_written_and_none_means_an_empty_object(model, server):
    server.will_call_many(("get_order", '{"id": 0.10'), ("get_order", ""))
    assert [call.arguments for call in (await ask(model)).message.calls] == ['{"id": 0.10', "{}"]


async def test_no_tools_and_no_instructions_make_a_valid_request(model):
    assert (await ask(model, instructions="", tools=())).message.text == "OK"


async def test_each_request_extends_the_one_before(model, server):
    history = []
    for _ in range(3):
        server.will(Call(LOOKUP, reasoning="Look."), Say("Shipped.", reasoning="Tell."))
        history = [*await turn(model, history), *NEWS, AssistantMessage("Approved.")]
    assert len(server.requests) == 6
    for earlier, later in pairwise(server.requests):
        assert later.raw.startswith(earlier.raw.removesuffix(b"]}"))


@pytest.mark.parametrize(
    "arguments", ['{"id": ', "[1]", "", "NaN", '{"a": "\\ud83d"}', '{"a":' * 400 + "1" + "}" * 400]
)
async def test_a_bad_call_in_history_never_spoils_a_request(model, server, arguments):
    names = ["functions.get order", "查询", "", "x" * 300]
    calls = tuple(ToolCall(f"odd id:{'#' * 80}{name}", name, arguments) for name in names)
    await ask(model, [*HELLO, AssistantMessage("", calls), *(ToolResult(c.id, c.name, "", True) for c in calls)])
    assert [call.arguments for call in server.requests[0].messages[1].calls] == [{}] * 4
    assert server.refused == []


async def test_any_order_of_messages_that_history_allows_is_accepted(model, server):
    origin = (await ask(model)).message.origin
    same_id = [AssistantMessage(" ", (ToolCall("call_0", "gone", "{}"),), origin), ToolResult("call_0", "gone", "x")]
    history = [UserMessage(""), *HELLO, *same_id, *same_id, *HELLO, AssistantMessage(""), *NEWS, *NEWS, *same_id]
    await ask(model, history)
    assert (server.refused, sum(message.role == "tool" for message in server.requests[-1].messages)) == ([], 5)


async def test_half_a_surrogate_pair_is_replaced(model, server):
    await ask(model, [UserMessage("a\ud83db"), *NEWS[:1], ToolResult("news:1", "get_order", "\udc00")])
    assert [message.text for message in server.requests[0].messages] == ["a\ufffdb", "", "\ufffd"]


async def test_reasoning_goes_back_to_its_maker_after_a_restart_and_to_nobody_else(connect, api, server):
    server.will(Call(LOOKUP, reasoning="PRIVATE"), Say("Shipped."))
    history = await turn(connect(api=api), [])
    await turn(connect(api=api), history)
    assert b"PRIVATE" in server.requests[-1].raw
    async with ModelServer() as elsewhere:
        await turn(connect(api=api, base_url=elsewhere.url), history)
    await turn(connect(api=api, name="another"), history)
    for other in {"chat", "responses", "anthropic"} - {api}:
        await turn(connect(api=other), history)
    others = elsewhere.requests + server.requests[-3:]
    assert [b"PRIVATE" in seen.raw for seen in others] == [False] * 4
    assert server.refused == elsewhere.refused == []


@pytest.mark.parametrize(
    "spoilt",
    [
        Cut(Call([("cancel_order", {"id": "A"})])),
        Cut(Call([("cancel_order", {"id": "A"})]), cleanly=True),
        Cut(Say("Half"), cleanly=True),
        Call([("cancel_order", {"id": "A"}), ("cancel_order", '{"id": "B')], text="Sure.", at_limit=True),
        Say(""),
        Say("", reasoning="Hm", at_limit=True),
        Say("<think>Only thoughts"),
        Say('<tool_call>{"name": "cancel_order", "argu'),
        Raw([b'data: {"broken\n\n']),
        Raw([b"<html>Sign in</html>"], "text/html"),
        Raw([{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}]),
    ],
    ids=lambda spoilt: type(spoilt).__name__,
)
async def test_nothing_of_a_spoilt_reply_is_used_and_the_request_is_tried_again(model, server, spoilt):
    server.will(spoilt, Say("Whole."))
    reply = await ask(model)
    assert (reply.message.text, reply.message.calls) == ("Whole.", ())
    assert server.requests[0].raw == server.requests[1].raw


async def test_text_that_reaches_the_limit_is_kept_and_marked(model, server):
    server.will(Say("The first half", at_limit=True))
    reply = await ask(model)
    assert (reply.message.text, reply.cut_short) == ("The first half", True)


async def test_a_reply_that_never_ends_is_cut(model, server):
    server.will(Stall(Say("again " * 50_000)))
    reply = await ask(model)
    assert (len(reply.message.text), reply.cut_short) == (attempt.MAX_TEXT_CHARACTERS, True)


async def test_keep_alives_do_not_hide_silence(connect, api, server):
    server.script = lambda seen: Stall()
    error = await failure_of(connect(api=api, silence_seconds=0.2, retries=0))
    assert (error.failure, "silent for 0.2 s" in str(error)) == (Failure.UNAVAILABLE, True)


async def test_text_is_shown_before_the_reply_ends_and_reasoning_never(model, server):
    text = "<think>PRIVATE, and long enough to be split</think>Your order is on its way to you."
    server.will(Stall(Say(text, reasoning="PRIVATE")))
    server.pause = 0.001
    shown = asyncio.Queue()
    asking = asyncio.create_task(ask(model, on_text=shown.put_nowait))
    while (so_far := await shown.get()) != "Your order is on its way to you.":
        assert "Your order is on its way to you.".startswith(so_far)
    assert asking.cancel()


async def test_a_call_written_as_json_becomes_a_call(model, server):
    server.will_say('One moment.\n```json\n{"name": "get_order", "arguments": {"id": "A"}}\n```')
    reply = await ask(model)
    assert (reply.message.text, calls_of(reply)) == ("One moment.", LOOKUP)


async def test_asking_for_words_keeps_the_tools(model, server):
    await ask(model, allow_calls=False)
    assert (server.requests[0].allow_calls, len(server.requests[0].tools)) == (False, 2)


async def test_a_server_that_ignores_tool_choice_still_gives_words(model, server):
    server.script = lambda seen: Call(LOOKUP, text="Checking.") if seen.tools else Say("It shipped.")
    reply = await ask(model, allow_calls=False)
    assert (reply.message.text, reply.message.calls) == ("It shipped.", ())
    assert calls_of(await ask(model)) == LOOKUP


async def test_a_written_call_stays_hidden_when_words_were_asked_for(model, server):
    server.script = lambda seen: Say('It shipped. {"name": "get_order", "parameters": {}}')
    reply = await ask(model, allow_calls=False)
    assert (reply.message.text, reply.message.calls) == ("It shipped.", ())


async def test_no_call_is_returned_when_words_were_asked_for(model, server):
    server.script = lambda seen: Call(LOOKUP, text="Checking.")
    assert (await ask(model, allow_calls=False)).message.calls == ()


async def test_images_are_sent_unless_vision_is_off(connect, api, server):
    for vision in (True, False):
        await ask(connect(api=api, vision=vision), [UserMessage("This?", images=(PHOTO,))])
    seeing, blind = (seen.messages[0] for seen in server.requests)
    assert (seeing.text, seeing.images, blind.text, blind.images) == ("This?", [PHOTO], f"This?\n{IMAGE_NOTE}", [])


async def test_a_refused_image_is_left_out_and_later_ones_are_not(model, server):
    server.rule = lambda seen: b"BBBB" in seen.raw and "Could not process the request."
    history = [UserMessage("", images=(BAD_PHOTO,))]
    history += [(await ask(model, history)).message, UserMessage("And this?", images=(PHOTO,))]
    await ask(model, history)
    first, _, second = server.requests[-1].messages
    assert (first.text, second.images, len(server.refused)) == (IMAGE_NOTE, [PHOTO], 1)


async def test_extra_body_and_the_output_limit_are_sent(connect, api, server):
    await ask(connect(api=api, extra_body={"service_tier": "auto"}, max_output_tokens=99))
    body = server.requests[0].body
    assert (body["service_tier"], body["max_output_tokens" if api == "responses" else "max_tokens"]) == ("auto", 99)


async def test_a_rejected_key_is_named_but_never_quoted(connect, api, server):
    server.key = "right"
    variable = "ANTHROPIC_API_KEY" if api == "anthropic" else "OPENAI_API_KEY"
    await connect({variable: " right\n"}, api=api).check_key()
    wrong = connect({variable: "hunter2hunter2"}, api=api)
    with pytest.raises(Exception, match=variable) as at_start:
        await wrong.check_key()
    for error in (at_start.value, await failure_of(wrong)):
        assert (error.failure, "hunter2" in str(error)) == (Failure.KEY, False)


async def test_overflow_is_reported_at_once(model, server):
    server.will(Fail(400, "prompt is too long: 210000 tokens > 200000 maximum"))
    assert ((await failure_of(model)).failure, len(server.requests)) == (Failure.OVERFLOW, 1)


async def test_requests_do_not_queue_for_a_connection(model, server):
    everyone = asyncio.Barrier(120)  # aiohttp's own limit is 100

    async def hold(seen):
        await everyone.wait()
        return Say("OK")

    server.script = hold
    replies = await asyncio.gather(*(ask(model) for _ in range(120)))
    assert len(replies) == len(server.requests) == 120
