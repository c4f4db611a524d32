"""An admin's way through the console in Chromium."""

from aiohttp import web
from playwright.async_api import expect

from storage import audit_search
from tests.support.ports import login_token

MARKUP = '"><marquee>' + "W" * 50


async def test_an_admin_logs_in_looks_around_and_settles_a_write(sqlite_world, ports, browser_page, monkeypatch):
    async def failure(_request):
        return web.Response(status=500, text=MARKUP)

    world, page, requested = sqlite_world, browser_page, []
    await world.start(ports.tables("console") + "model.prices = { input = 2, output = 8 }")
    clerk = world.telegram.person(200, first_name=MARKUP)
    world.shop.on_write = failure
    await world.ask(clerk, MARKUP)
    await world.lookup(clerk, "get_order", order_id="first-call")
    await world.decide(clerk, await world.card(clerk, "refund", order_id=MARKUP, amount=5))
    page.on("request", lambda request: requested.append(request.url))
    await page.goto(f"{ports.console.url}/login?token={await login_token(world)}")
    await page.get_by_role("button", name="Log in").click()
    await expect(page.get_by_role("img", name="Spend a day")).to_be_visible()

    for path in ("/", "/tools", "/conversations", "/turns/3", "/audit", "/writes"):
        await page.goto(ports.console.url + path)
        assert await page.locator("marquee").count() == 0
        assert path in ("/", "/tools") or MARKUP in await page.locator("main").inner_text()
        for width in (1280, 360):
            await page.set_viewport_size({"width": width, "height": 740})
            assert await page.evaluate("document.documentElement.scrollWidth") <= width, path

    await page.get_by_role("button", name="It was done").click()
    await page.get_by_role("button", name="Yes, record it as done").click()
    await expect(page.get_by_role("status")).to_contain_text("refund is recorded as done")

    monkeypatch.setattr(audit_search, "_FIRST_STRIDE", 2)
    monkeypatch.setattr(audit_search, "_SEARCH_SECONDS", 0)
    await page.goto(f"{ports.console.url}/audit?text=first-call", wait_until="commit")
    await expect(page.get_by_role("article")).to_contain_text("first-call")
    assert "before=" in page.url
    assert all(url.startswith(ports.console.url) for url in requested)
