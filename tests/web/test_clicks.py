"""One click has one effect, in Chromium."""

from aiohttp import web
from playwright.async_api import expect

from tests.support.ports import login_token


async def open_writes(world, ports, page):
    await page.goto(f"{ports.console.url}/login?token={await login_token(world)}")
    await page.get_by_role("button", name="Log in").click()
    await page.get_by_role("link", name="Writes", exact=True).click()
    await page.wait_for_url("**/writes")


async def middle_of(button):
    box = await button.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


async def click_before_and_after_the_next_page(page, button):
    """A person's double click: on loopback, the next page arrives between its halves."""
    await button.hover()
    point = await middle_of(button)
    async with page.expect_navigation():
        await page.mouse.click(*point)
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)


async def test_settling_asks_first_and_a_double_click_settles_one_write(sqlite_world, ports, browser_page):
    async def failure(_request):
        return web.Response(status=500)

    world, page = sqlite_world, browser_page
    await world.start(ports.tables("console") + 'tools.refund.preview = "get_order"')
    world.shop.on_write = failure
    for amount in (5, 6):
        await world.decide(world.clerk, await world.card(world.clerk, "refund", order_id="A1", amount=amount))
    await open_writes(world, ports, page)

    await click_before_and_after_the_next_page(page, page.get_by_role("button", name="It was not done").first)
    await expect(page.get_by_role("heading")).to_have_text("Record this refund as not done?")
    for words in ("Refund 5.00 on order A1", "The record before", "The record now"):
        await expect(page.get_by_role("article")).to_contain_text(words)
    assert await world.rows("SELECT state FROM confirmations") == [("unknown",)] * 2

    # Wherever the last button lies, a click in the page's first moments passes it by.
    yes = page.get_by_role("button", name="Yes, record it as not done")
    restart = "b.style.animation = 'none'; b.offsetTop; b.style.animation = ''"
    assert await yes.evaluate(f"b => {{ {restart}; return getComputedStyle(b).pointerEvents }}") == "none"

    await click_before_and_after_the_next_page(page, yes)
    await expect(page.get_by_role("status")).to_contain_text("refund is recorded as not done")
    await world.quiet()
    assert await world.rows("SELECT state FROM confirmations ORDER BY state") == [("failed",), ("unknown",)]


async def test_a_double_click_pauses_or_resumes_once(sqlite_world, ports, browser_page):
    world, page = sqlite_world, browser_page
    await world.start(ports.tables("console"))
    await open_writes(world, ports, page)
    pause, resume = (page.get_by_role("button", name=name) for name in ("Pause all writes", "Resume writes"))
    for width in (1280, 360):
        await page.set_viewport_size({"width": width, "height": 740})
        await click_before_and_after_the_next_page(page, pause)
        await expect(resume).to_be_visible()
        await click_before_and_after_the_next_page(page, resume)
        await expect(pause).to_be_visible()
    await pause.dblclick()
    await expect(resume).to_be_visible()
    await page.request.post(f"{ports.console.url}/pause", headers={"Origin": ports.console.url})
    acts = await world.rows("SELECT tool FROM audit WHERE tool IN ('/pause', '/resume') ORDER BY id")
    assert [tool for (tool,) in acts] == ["/pause", "/resume", "/pause", "/resume", "/pause"]
