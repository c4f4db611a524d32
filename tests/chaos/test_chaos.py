import pytest

from tests.chaos.run import Plan, run_chaos


@pytest.mark.integration
async def test_a_short_chaos_run_breaks_no_promise(tmp_path):
    verdict = await run_chaos(tmp_path, Plan(users=15, kills=4))
    assert not verdict.broken, verdict
    assert verdict.totals["kills"] == 4
    assert verdict.totals["writes that took effect"], verdict


@pytest.mark.integration
async def test_the_chaos_run_fails_without_the_commit_before_a_write(tmp_path):
    verdict = await run_chaos(tmp_path, Plan(users=10, kills=1, without_commit=True))
    assert "repeated writes" in verdict.broken, verdict
