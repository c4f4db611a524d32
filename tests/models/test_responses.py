import pytest

from bot.models.protocol import Failure, Usage
from tests.support.model_server import Call, Raw, Say
from tests.support.model_talk import LOOKUP, ask, failure_of, turn

MESSAGE = {"type": "message", "id": "msg", "role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]}
REASONING = {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "sealed:x"}


@pytest.fixture
def api():
    return "responses"


def completed(*output, **fields):
    return Raw([{"type": "response.completed", "response": {"output": list(output), **fields}}])


async def test_reasoning_and_phases_are_replayed_in_order(model, server):
    server.will(Call(LOOKUP, text="Looking.", reasoning="Hm"), Say("Shipped."))
    await turn(model, await turn(model, []))
    _, reasoning, commentary, call, _, answer, _ = server.requests[-1].body["input"]
    assert (reasoning["encrypted_content"], call["id"]) == ("sealed:Hm", "fc_call00001")
    assert (commentary["phase"], answer["phase"]) == ("commentary", "final_answer")


@pytest.mark.parametrize("output", [(MESSAGE, REASONING), (REASONING | {"encrypted_content": None}, MESSAGE)])
async def test_reasoning_that_would_be_refused_is_not_replayed(model, server, output):
    server.will(completed(*output))
    await turn(model, await turn(model, []))
    assert (server.requests[-1].messages[1].text, server.refused) == ("Hi", [])


async def test_reasoning_encrypted_for_another_account_is_dropped_after_one_refusal(model, server):
    server.will(completed(REASONING | {"encrypted_content": "another account's"}, MESSAGE), Say("A", reasoning="New"))
    await turn(model, await turn(model, await turn(model, [])))
    assert (len(server.refused), b"sealed:New" in server.requests[-1].raw) == (1, True)


async def test_cached_tokens_are_counted(model, server):
    usage = {"input_tokens": 9, "input_tokens_details": {"cached_tokens": 5}, "output_tokens": 2}
    server.will(completed(MESSAGE, usage=usage))
    assert (await ask(model)).usage == Usage(9, 5, 2)


async def test_overflow_inside_the_stream_is_recognised(model, server):
    error = {"code": "context_length_exceeded", "message": "Your input exceeds the context window of this model."}
    server.will(Raw([{"type": "response.failed", "response": {"error": error}}]))
    assert (await failure_of(model)).failure is Failure.OVERFLOW


async def test_a_refusal_is_an_answer(model, server):
    server.will(completed(MESSAGE | {"content": [{"type": "refusal", "refusal": "I cannot help with that."}]}))
    assert (await ask(model)).message.text == "I cannot help with that."
