"""Retries, the fallback model, and what the operator is told."""

import asyncio
import logging
import time
from decimal import Decimal
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from bot.models import endpoint, fallback, remote
from bot.models.protocol import Failure, ToolOffer
from tests.support.model_server import Cut, Fail, ModelServer, Raw, Say, Stall
from tests.support.model_talk import ask, failure_of


@pytest.fixture
def api():
    return "chat"


@pytest.fixture
def pauses(monkeypatch):
    taken = []

    async def sleep(seconds):
        taken.append(seconds)

    monkeypatch.setattr(remote, "FIRST_PAUSE_SECONDS", 0.3)
    monkeypatch.setattr(remote, "asyncio", SimpleNamespace(sleep=sleep))
    return taken


@pytest.mark.parametrize("status", [408, 429, 500, 503, 529])
async def test_a_transient_failure_is_retried(model, server, status):
    server.will_fail(status, times=3)
    assert (await ask(model)).message.text == "OK"


async def test_an_outage_is_reported_after_a_few_retries_with_backoff(model, server, pauses):
    server.will_fail(500, times=9)
    assert ((await failure_of(model)).failure, len(server.requests)) == (Failure.UNAVAILABLE, 4)
    assert pauses == sorted(pauses) and sum(pauses) < 3


async def test_retry_after_is_obeyed_unless_it_is_too_long_to_wait(model, server, pauses):
    server.will(Fail(429, headers={"Retry-After": "7"}), Fail(429, headers={"Retry-After-Ms": "2500"}))
    server.will(Fail(503, headers={"Retry-After": formatdate(time.time() + 3600, usegmt=True)}))
    assert ((await failure_of(model)).failure, pauses) == (Failure.UNAVAILABLE, [7, 2.5])


async def test_a_silent_server_is_tried_only_twice(connect, server, pauses):
    server.script = lambda seen: Stall()
    await failure_of(connect(silence_seconds=0.1))
    assert len(pauses) == 1


async def test_a_flood_is_not_read_to_its_end(connect, server, monkeypatch):
    monkeypatch.setattr(endpoint, "MAX_STREAM_BYTES", 1_000_000)
    server.will(Raw([b"data: " + b"x" * 2_000_000], hold_open=True))
    assert "over 1 MB" in str(await failure_of(connect(retries=0)))


async def test_a_server_that_is_down_fails_a_request_but_not_the_start(connect):
    async def hang_up(reader, writer):
        writer.close()

    async with await asyncio.start_server(hang_up, "127.0.0.1", 0) as down:
        model = connect(base_url=f"http://127.0.0.1:{down.sockets[0].getsockname()[1]}/v1")
        await model.check_key()
        assert "could not be reached" in str(await failure_of(model))


@pytest.mark.parametrize(
    ("status", "words", "failure", "advice"),
    [
        (400, "This model's maximum context length is 8192 tokens.", Failure.OVERFLOW, "context_tokens"),
        (400, "The input token count (9) exceeds the maximum", Failure.OVERFLOW, "context_tokens"),
        (400, "Please reduce the length of the messages", Failure.OVERFLOW, "context_tokens"),
        (400, "Your request exceeded model token limit", Failure.OVERFLOW, "context_tokens"),
        (400, "Range of input length should be [1, 30720]", Failure.OVERFLOW, "context_tokens"),
        (413, "Too large", Failure.OVERFLOW, "context_tokens"),
        (429, "Rate limit: reduce the length or wait", Failure.UNAVAILABLE, "Rate limit"),
        (429, "insufficient_quota", Failure.KEY, "credit"),
        (400, "API key not valid. Please pass a valid API key.", Failure.KEY, "OPENAI_API_KEY"),
        (404, "The model m does not exist", Failure.REQUEST, "model.name"),
        (307, "Moved", Failure.REQUEST, "base URL"),
        (400, "Function tools are not supported here. Use /v1/responses.", Failure.REQUEST, 'api = "responses"'),
        (400, '"auto" tool choice requires --enable-auto-tool-choice', Failure.REQUEST, "--enable-auto-tool-choice"),
    ],
)
async def test_a_refusal_is_classified_and_explained(connect, server, status, words, failure, advice):
    server.script = lambda seen: Fail(status, words, {"Location": f"{server.url}/chat/completions"})
    error = await failure_of(connect(retries=0))
    assert (error.failure, advice in str(error), len(server.requests)) == (failure, True, 1)


async def test_a_refusal_that_no_rewriting_cures_changes_no_later_request(model, server):
    server.will(*[Fail(400, "stream_options and tool_choice are fine, but no.")] * 3)
    assert (await failure_of(model)).failure is Failure.REQUEST
    await ask(model)
    assert server.requests[-1].raw == server.requests[0].raw


async def test_debug_logs_hold_no_key(connect, server, caplog):
    caplog.set_level(logging.DEBUG)
    server.will(Fail(500, "Bad upstream for hunter2hunter2, or hunt****ter2"), Cut())
    await ask(connect(api_key="hunter2hunter2"))
    assert "Trying again" in caplog.text and "hunt" not in caplog.text


@pytest.fixture
async def spare():
    async with ModelServer() as spare:
        spare.script = lambda seen: Say("From the spare.")
        yield spare


@pytest.fixture
def pair(connect, spare):
    second = {"name": "spare", "base_url": spare.url, "retries": 0}
    return connect({"OPENAI_API_KEY": "first-key"}, retries=0, fallback=second)


async def test_the_fallback_answers_until_the_first_models_cooldown_ends(pair, server, monkeypatch):
    server.will_fail(500)
    assert [(await ask(pair)).model for _ in range(2)] == ["spare", "spare"]
    monkeypatch.setattr(
        fallback, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + fallback.COOLDOWN_SECONDS)
    )
    assert ((await ask(pair)).model, len(server.requests)) == ("m", 2)


async def test_a_model_in_cooldown_is_asked_when_the_fallback_fails_too(pair, server, spare):
    server.will_fail(500)
    await ask(pair)
    spare.will_fail(500)
    assert (await ask(pair)).model == "m"


async def test_when_both_fail_both_are_named(pair, server, spare):
    server.will_fail(500)
    spare.will_fail(401)
    error = str(await failure_of(pair))
    assert "answered 500" in error and "model.fallback.api_key" in error


async def test_overflow_is_not_handed_to_the_fallback(pair, server, spare):
    server.will(Fail(400, "context_length_exceeded"))
    assert ((await failure_of(pair)).failure, spare.requests) == (Failure.OVERFLOW, [])


async def test_the_fallbacks_server_never_gets_the_first_models_key(pair, server, spare):
    server.will_fail(500)
    await ask(pair)
    assert ["first-key" in str(one.requests[0].headers) for one in (server, spare)] == [True, False]


async def test_a_server_on_this_machine_is_not_asked_through_a_proxy(model, spare, monkeypatch):
    monkeypatch.setenv("http_proxy", spare.url.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert (await ask(model)).message.text == "OK"


async def test_any_number_in_a_schema_can_be_sent(model, server):
    schema = {"type": "object", "properties": {"n": {"minimum": Decimal("0.10"), "maximum": 10**20}}}
    await ask(model, tools=[ToolOffer("count", "Count.", schema)])
    assert b'{"minimum":0.10,"maximum":100000000000000000000}' in server.requests[0].raw


async def test_an_error_leaves_the_model_with_its_secrets_hidden(connect, server, spare, caplog):
    second = {"name": "spare-swordfish", "base_url": spare.url, "retries": 0}
    model = connect(hide=lambda text: text.replace("swordfish", "[secret]"), retries=0, fallback=second)
    server.will(Fail(500, "x" * 480 + "swordfish"))  # the text is cut inside the secret
    spare.will(Fail(500, "bad swordfish"))
    error = await failure_of(model)
    assert "bad [secret]" in str(error) and "swor" not in str(error) + caplog.text
