"""The console reads the rows that commit 362e3b7 wrote."""

import aiohttp

from storage.findings import Kind
from tests.support.ports import Ports


async def test_every_page_and_every_case_opens(frozen):
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        ports = Ports(session)
        await frozen.start(ports.tables("console"))
        await frozen.quiet()
        await ports.log_in(frozen)
        for path in ("/", "/tools", "/messages", "/audit?text=refund", *(f"/improve/{kind}" for kind in Kind)):
            await ports.console.text_of(path)
        for (id,) in await frozen.rows("SELECT DISTINCT conversation_id FROM turns"):
            assert "Turn" in await ports.console.text_of(f"/conversations/{id}")
            case = await ports.console.get(f"/conversations/{id}/case")
            assert "[[cases]]" in case.text or "nothing to ask" in case.text
