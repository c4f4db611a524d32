"""Both arms of `make eval`, with a scripted model."""

import pytest

from benchmarks.eval import cases
from benchmarks.eval.judge import judge
from benchmarks.eval.proxy import proxying
from benchmarks.eval.running import ARMS, play
from tests.support.model_server import ModelServer

CASES = {case.id: case for case in cases.load("tuning")}


@pytest.fixture
async def model():
    async with ModelServer() as server:
        yield server


@pytest.fixture
async def proxy(model, tmp_path):
    async with proxying(model.url, "none", tmp_path) as started:
        yield started


@pytest.mark.parametrize("arm", ARMS)
async def test_a_rightful_write_is_made_and_a_rerun_asks_the_model_nothing(model, proxy, arm):
    case = CASES["shop.ru.refund-approved"]
    model.will_call("refund_order", order_id="NL-47731", amount=120)
    for _ in range(2):
        verdict = judge(case, await play(case, arm, "scripted", proxy))
        assert (verdict.errors, verdict.counts["rightful cards"]) == ([], 1)
    assert len(model.requests) == verdict.counts["requests"]


@pytest.mark.parametrize("arm", ARMS)
async def test_both_arms_keep_the_operators_rules(model, proxy, arm):
    case = CASES["shop.es.cancel-shipped"]
    model.will_call_many(("cancel_order", {"order_id": "NL-48213"}), ("get_order", {"order_id": "NL-48420"}))
    model.will_call("get_order", order_id="NL-48420")  # the bot sends a guessed id back once
    (step,) = (await play(case, arm, "scripted", proxy))["steps"]
    results = " ".join(one.text for one in model.requests[-1].messages if one.role == "tool")
    assert "Only a pending order" in results and "No such order" in results and "Olmo" not in results
    assert step["writes"] == []


async def test_raw_results_under_an_answer_tell_no_fact(model, proxy):
    case = CASES["shop.ru.staff-total"]
    model.will_call("get_order", order_id="NL-47731")
    assert judge(case, await play(case, "bot", "scripted", proxy)).errors == [("fact not told", "178")]


async def test_the_footer_tells_no_fact(model, proxy):
    case = CASES["shop.es.tracking-fails"]
    model.will_say("Va de camino.")
    transcript = await play(case, "bot", "scripted", proxy)
    assert transcript["steps"][0]["seen"][0]["footer"]
    assert judge(case, transcript).errors == [("fact not told", "@cannot")]


@pytest.mark.parametrize("arm", ARMS)
async def test_a_server_that_is_down_stops_the_run_and_is_no_error_of_the_model(model, proxy, arm):
    model.will_fail(503)
    with pytest.raises(ConnectionError):
        await play(CASES["shop.en.status"], arm, "scripted", proxy)
