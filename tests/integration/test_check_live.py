"""`nodbot check --live` with a model server that we did not write."""

import asyncio
import re

import pytest

from tests.integration.ollama import serving_ollama
from tests.integration.test_ollama import model_table
from tests.support.live_admin import follow

pytestmark = [pytest.mark.integration(downloads=True), pytest.mark.timeout(900)]


async def test_a_live_check_passes_on_ollama_and_gives_its_usage(sqlite_world, tmp_path_factory):
    world = sqlite_world
    with serving_ollama(tmp_path_factory.mktemp("ollama")) as url:
        world.configure(model_table(url, "granite"))
        (code, report, _), _ = await asyncio.gather(world.command("check", "--live"), follow(world, world.admin))
    assert code == 0 and re.search(r"granite called a test tool.* 2 requests, [1-9][\d,]+ tokens in", report), report
