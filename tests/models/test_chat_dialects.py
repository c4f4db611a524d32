"""The ways in which servers that call themselves OpenAI-compatible are not."""

import re

import orjson
import pytest

from bot.models.protocol import Usage
from tests.support.model_server import Call, Fail, Raw, Say
from tests.support.model_server_streams import chat_chunk
from tests.support.model_talk import HELLO, LOOKUP, NEWS, ask, calls_of, turn

STOP = chat_chunk(finish="stop")
A, B = '{"id": "A"}', '{"id": "B"}'


@pytest.fixture
def api():
    return "chat"


def piece(arguments, name=None, **fields):
    return chat_chunk({"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]})


def replies(seen):
    return [message for message in seen.body["messages"] if message["role"] == "assistant"]


TWO_CALLS = {
    "both at index 0": [piece(A, "get_order", index=0, id="a"), piece(B, "get_order", index=0, id="b")],
    "no index": [piece(A[:3], "get_order", id="a"), piece(A[3:]), piece("", "get_order", id="b"), piece(B)],
    "no index or id": [piece(A, "get_order"), piece(B, "get_order")],
    "one id twice": [piece(A, "get_order", index=0, id="a"), piece(B, "get_order", index=1, id="a")],
    "one id and index twice": [piece(A, "get_order", index=0, id="a"), piece(B, "get_order", index=0, id="a")],
    "objects for arguments": [piece({"id": "A"}, "get_order", index=0), piece({"id": "B"}, "get_order", index=1)],
    "interleaved": [
        piece("", "get_order", index=1, id="a"),
        piece(B[:3], "get_order", index=2, id="b"),
        piece(A, index=1),
        piece(B[3:], index=2),
    ],
    "interleaved by id": [
        piece("", "get_order", id="a"),
        piece("", "get_order", id="b"),
        piece(A, id="a"),
        piece(B, id="b"),
    ],
    "the name repeated or split": [
        piece(A[:3], "get_order", index=0, id="a"),
        piece(A[3:], "get_order", index=0, id="a"),
        piece("", "get_", index=1, id="b"),
        piece(B, "order", index=1),
    ],
    "a new id on every piece": [
        piece(A[:3], "get_order", index=0, id="a"),
        piece(A[3:], index=0, id="x"),
        piece(B, "get_order", index=1, id="b"),
    ],
}


@pytest.mark.parametrize("shape", TWO_CALLS)
async def test_two_calls_are_two_calls(model, server, shape):
    server.will(Raw([*TWO_CALLS[shape], STOP]))
    reply = await ask(model)
    assert calls_of(reply) == [("get_order", {"id": "A"}), ("get_order", {"id": "B"})]
    assert len({call.id for call in reply.message.calls} - {""}) == 2


async def test_a_stream_split_at_any_byte_reads_the_same(model, server):
    events = [b": hi", b"data:" + orjson.dumps(chat_chunk({"content": "东京"})), b"data: " + orjson.dumps(STOP)]
    server.pause = 1e-6
    server.will(Raw([bytes([byte]) for byte in b"\r\n\r\n".join(events)]))
    assert (await ask(model)).message.text == "东京"


async def test_an_emoji_split_between_events_is_joined(model, server):
    halves = [b'data: {"choices":[{"delta":{"content":"%s"}}]}\n\n' % half for half in (rb"a\ud83d", rb"\ude42\ud83d")]
    server.will(Raw([*halves, STOP]))
    assert (await ask(model)).message.text == "a🙂\ufffd"


async def test_a_server_that_does_not_stream_is_understood(model, server):
    message = {"content": None, "tool_calls": [{"id": "a", "function": {"name": "get_order", "arguments": A}}]}
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": 5}}
    whole = {"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": usage}
    server.will(Raw([orjson.dumps(whole, option=orjson.OPT_INDENT_2)], "application/json"))
    reply = await ask(model)
    assert (calls_of(reply), reply.usage) == (LOOKUP, Usage(9, 5, 2))


async def test_a_whole_reply_is_used_though_the_server_never_hangs_up(model, server):
    server.will(Raw([chat_chunk({"content": "Done."}), STOP], hold_open=True))
    assert (await ask(model)).message.text == "Done."


@pytest.mark.parametrize(
    "spoilt",
    [
        Raw([piece(A, "cancel_order"), b"data: [DONE]\n\n"]),
        Raw([piece(A, "cancel_order"), chat_chunk(finish="error")]),
        Raw([piece(A), STOP]),
        Raw([chat_chunk({"content": 5}), STOP]),
        Raw([piece('"' + "x" * 300_000, "cancel_order"), STOP]),
        Fail(400, "tool_use_failed: Failed to call a function."),
    ],
)
async def test_a_malformed_reply_is_retried(model, server, spoilt):
    server.will(spoilt, Call(LOOKUP))
    assert calls_of(await ask(model)) == LOOKUP


async def test_mistrals_thinking_parts_are_not_shown(model, server):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}, {"type": "text", "text": "Yes."}]
    server.will(Raw([chat_chunk({"content": parts}), STOP]))
    assert (await ask(model)).message.text == "Yes."


async def test_reasoning_whose_tag_the_template_opened_stops_being_streamed(model, server):
    server.script, server.pause = lambda seen: Say("PRIVATE, and quite long too</think>Shipped."), 0.001
    assert (await ask(model)).message.text == "Shipped."
    shown = []
    await ask(model, on_text=shown.append)
    assert shown[-1] == "Shipped." and "PRIV" not in "".join(shown)


def deepseek(seen):
    if not all(reply.get("reasoning_content") for reply in replies(seen)):
        return "The `reasoning_content` in the thinking mode must be passed back to the API."
    return None


def groq(seen):
    return b"reasoning_content" in seen.raw and "property 'reasoning_content' is unsupported"


def gemini(seen):
    if any("extra_content" not in reply["tool_calls"][0] for reply in replies(seen) if "tool_calls" in reply):
        return "Function call is missing a thought_signature in functionCall parts."
    if "assistant assistant" in " ".join(message.role for message in seen.messages):
        return "Please ensure that function call turn comes immediately after a user turn."
    return None


def mistral(seen):
    if "stream_options" in seen.body:
        return "extra_forbidden: body.stream_options: Extra inputs are not permitted"
    if not all(re.fullmatch("[a-zA-Z0-9]{9}", call.id) for message in seen.messages for call in message.calls):
        return "Tool call id must be a-z, A-Z, 0-9, with a length of 9."
    return "tool user" in " ".join(m.role for m in seen.messages) and "Unexpected role 'user' after role 'tool'"


def gemma(seen):
    roles = " ".join(message.role for message in seen.messages)
    return re.search("user user|assistant assistant|tool user", roles) and "Conversation roles must alternate"


def openai(seen):
    return "max_tokens" in seen.body and "'max_tokens' is not supported. Use 'max_completion_tokens' instead."


@pytest.mark.parametrize("rule", [deepseek, groq, gemini, mistral, gemma, openai])
async def test_a_providers_own_rules_are_met_and_remembered(connect, server, rule):
    server.will(Call(LOOKUP, reasoning="Hm"), Say("Shipped."))
    maker = connect(name="m" if rule is groq else "another")
    history = [*await turn(maker, HELLO), *NEWS]
    server.rule, model = rule, connect(max_output_tokens=50)
    history = await turn(model, history)
    refusals = len(server.refused)
    await turn(model, [*history, *NEWS])
    assert 0 < refusals == len(server.refused) <= 2
    assert "Hello" in server.requests[-1].messages[0].text


async def test_deepseek_is_never_refused_once_it_has_reasoned(model, server):
    server.rule = deepseek
    server.will(Call(LOOKUP, reasoning="Hm"), Say("Shipped."))
    await turn(model, [*await turn(model, []), *NEWS])
    assert [reply["reasoning_content"] for reply in replies(server.requests[-1])] == ["Hm", " ", " "]
    assert server.refused == []


async def test_geminis_signature_goes_back_on_its_own_call(model, server):
    signed = {"google": {"thought_signature": "abc"}}
    server.rule = gemini
    server.will(Raw([piece(A, "get_order", extra_content=signed), piece(B, "get_order"), STOP]))
    await turn(model, [])
    assert [call.get("extra_content") for call in replies(server.requests[-1])[0]["tool_calls"]] == [signed, None]


async def test_openrouters_reasoning_details_go_back_unchanged_and_in_order(model, server):
    details = [{"type": "reasoning.text", "text": "Hm", "index": 0}, {"type": "reasoning.encrypted", "data": "x"}]
    chunks = [chat_chunk({"reasoning": "Hm", "reasoning_details": [detail]}) for detail in details]
    server.will(Raw([*chunks, piece(A, "get_order", id="a"), STOP]))
    await turn(model, [])
    assert replies(server.requests[-1])[0]["reasoning_details"] == details
