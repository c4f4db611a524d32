"""History of format 4 does not say who may see it."""

import json

from tests.support.due import exported, said_to
from tests.upgrade import surroundings as the
from tests.upgrade.test_format4 import start


async def test_an_old_result_stays_only_while_the_person_may_use_its_tool(frozen):
    person = await start(frozen)
    clerk = person(the.CLERK_OF["chat"])
    await said_to(frozen, clerk, "And?")
    assert b"margin-17" in frozen.model.requests[-1].raw
    await said_to(frozen, frozen.admin, f"/revoke {clerk.id} clerk")
    await said_to(frozen, clerk, "And now?")
    assert b"margin-17" not in frozen.model.requests[-1].raw
    assert "margin-17" not in json.dumps(await exported(frozen, clerk))
    assert await frozen.rows("SELECT id FROM users WHERE account_found_at = 0") == [(the.VERIFIED,)]


async def test_an_old_summary_fails_closed(frozen):
    the.configure(frozen, 'tools.get_margin.roles = ["admin"]')
    person = await start(frozen)
    await said_to(frozen, person(the.SUMMARISED), "And?")
    assert "no longer has access" in frozen.last_results[0]
    assert b"margin-17" not in frozen.model.requests[-1].raw
