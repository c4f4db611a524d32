import pytest

from bot.models.messages import UserMessage
from bot.models.protocol import Failure, Usage
from tests.support.model_server import Call, Raw, Say
from tests.support.model_talk import LOOKUP, TOOLS, ask, calls_of, failure_of, turn

TEXT = {"type": "text", "text": "Hi"}
CANCEL = {"type": "tool_use", "id": "toolu_1", "name": "cancel_order", "input": {"id": "A"}}


@pytest.fixture
def api():
    return "anthropic"


def message(stop_reason, *blocks, **usage):
    starts = [{"type": "content_block_start", "index": at, "content_block": block} for at, block in enumerate(blocks)]
    stop = {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 3}}
    return Raw([{"type": "message_start", "message": {"usage": usage}}, *starts, stop])


async def test_the_shared_prefix_and_the_history_are_marked_for_caching(model, server):
    server.will(message("end_turn", TEXT, input_tokens=1, cache_read_input_tokens=20, cache_creation_input_tokens=300))
    assert (await ask(model)).usage == Usage(321, 20, 3)
    body = server.requests[0].body
    assert body["cache_control"] == body["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize("change", ["instructions", "tools", "history"])
async def test_thinking_is_replayed_only_if_all_before_it_is_unchanged(model, server, change):
    server.will(Call(LOOKUP, reasoning="OLD"), Say("Shipped.", reasoning="OLD"), Say("Yes.", reasoning="NEW"))
    history = await turn(model, [])
    options = {"instructions": {"instructions": "Be kind."}, "tools": {"tools": TOOLS[:1]}, "history": {}}[change]
    if change == "history":
        history[0] = UserMessage("A summary.")
    await turn(model, await turn(model, history, **options), **options)
    assert (b"OLD" in server.requests[-1].raw, b"NEW" in server.requests[-1].raw, server.refused) == (False, True, [])


async def test_thinking_that_is_refused_all_the_same_is_dropped_for_good(model, server):
    server.will(message("end_turn", {"type": "thinking", "thinking": "Hm", "signature": "stale"}, TEXT))
    await turn(model, await turn(model, await turn(model, [])))
    assert len(server.refused) == 1


async def test_redacted_thinking_keeps_its_place(model, server):
    redacted = {"type": "redacted_thinking", "data": "xyz"}
    server.will(message("tool_use", TEXT, redacted, CANCEL))
    await turn(model, [])
    assert server.requests[-1].body["messages"][1]["content"] == [TEXT, redacted, CANCEL]


@pytest.mark.parametrize("reason", ["schema_enforcement_failed", "max_tokens", "pause_turn"])
async def test_calls_of_an_unfinished_reply_never_run(model, server, reason):
    server.will(message(reason, TEXT, CANCEL), Call(LOOKUP))
    assert calls_of(await ask(model)) == LOOKUP


@pytest.mark.parametrize(
    ("reason", "failure"), [("refusal", Failure.REQUEST), ("model_context_window_exceeded", Failure.OVERFLOW)]
)
async def test_some_endings_are_not_tried_again(model, server, reason, failure):
    server.will(message(reason, CANCEL))
    assert (await failure_of(model)).failure is failure
