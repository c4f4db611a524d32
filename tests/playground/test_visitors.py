"""The page as different visitors meet it: in several tabs, in Chinese, on a phone, by keyboard, and while editing."""

import re

import pytest
from playwright.async_api import expect

from bot.demo import stand_in
from bot.locales.words import languages
from bot.playground.loopback import serve

pytestmark = pytest.mark.integration

OWN_CONFIG = """
[model]
name = "first-model"

[roles]
admin = [1]
clerk = [2]
courier = []

[console]
host = "0.0.0.0"
port = {port}
url = "https://console.shop.example"
"""


async def write(page, text):
    await page.get_by_label("Message", exact=True).fill(text)
    await page.keyboard.press("Enter")


async def open_console(page):
    async with page.expect_popup() as opened:
        await page.get_by_role("button", name="Console").click()
    console = await opened.value
    await expect(console.get_by_role("button", name="Log out")).to_be_visible()
    return console


async def test_eight_tabs_of_a_chinese_browser_work_and_the_language_can_be_switched(launch, browser_page):
    demo = await launch("demo", "--scripted")
    browser = await browser_page.context.browser.new_context(locale="zh-CN")
    tabs = [await browser.new_page() for _ in range(8)]
    for tab in tabs:
        await tab.goto(demo.url)
        await expect(tab.get_by_role("button", name="Start")).to_be_visible()
    page, chat = tabs[-1], tabs[-1].get_by_role("log")
    await write(page, "取消订单 DD20250002")
    for tab in tabs:
        await expect(tab.get_by_role("log").get_by_role("button", name="保留订单")).to_be_visible()

    await page.get_by_role("button", name="Clerk").click()
    await write(page, "给订单 DD20250003 退款 150")
    await chat.get_by_role("button", name="确认").click()
    await page.get_by_role("button", name=re.compile("^Manager")).click()
    await expect(chat).to_contain_text("订单 DD20250003 退款")  # although the manager has never written

    await expect(page.locator("#language option")).to_have_count(len(languages()))
    await page.get_by_label("Language").select_option(label="español")
    await expect(tabs[0].get_by_label("Language")).to_have_value("es")
    await page.reload()
    await write(page, "Cancel DD20250004")
    await expect(chat).to_contain_text("Cancelar el pedido DD20250004")

    await write(page, "سلام Ali!")
    left_edges = """text => [0, text.textContent.length - 1].map((at) => {
        const range = new Range();
        range.setStart(text.firstChild, at);
        range.setEnd(text.firstChild, at + 1);
        return range.getBoundingClientRect().left;
    })"""
    first, last = await chat.locator(".out .text", has_text="Ali!").evaluate(left_edges)
    assert first > last


async def test_a_phone_shows_the_whole_menu_and_a_keyboard_keeps_its_place(launch, browser_page):
    demo, page = await launch("demo", "--scripted"), browser_page
    chat, field = page.get_by_role("log"), page.get_by_label("Message", exact=True)
    await page.goto(demo.url)
    await page.get_by_role("button", name="Cancel order DD20250002").press("Enter")
    await expect(field).to_be_focused()
    confirm = chat.get_by_role("button", name="Confirm")
    await expect(confirm).to_be_visible()
    for _ in range(await chat.locator(".buttons > *").count()):
        await page.keyboard.press("Shift+Tab")
    await expect(confirm).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(chat).to_contain_text("Order DD20250002 is cancelled")
    await expect(field).to_be_focused()

    await page.get_by_role("button", name="Admin").press("Enter")
    await expect(field).to_be_focused()
    for width, height in ((360, 640), (740, 360)):
        await page.set_viewport_size({"width": width, "height": height})
        await page.get_by_role("button", name="Menu").click()
        await expect(page.locator("#commands")).to_be_in_viewport(ratio=1)
        await page.keyboard.press("Escape")
        assert await page.evaluate("document.documentElement.scrollWidth") == width
    await page.get_by_role("button", name="Steps").press("Enter")
    await expect(page.get_by_role("button", name="Chat", exact=True)).to_be_focused()
    await open_console(page)


async def test_a_thumbs_down_on_the_page_reaches_the_console_and_can_be_taken_back(launch, browser_page):
    demo, page = await launch("demo", "--scripted"), browser_page
    await page.goto(demo.url)
    await write(page, "Where is my order DD20250001?")
    thumb = page.get_by_role("button", name="Thumbs-down")
    await thumb.click()
    await expect(thumb).to_have_attribute("aria-pressed", "true")
    await expect(page.locator("#steps")).to_contain_text("Thumbs-down")
    console = await open_console(page)
    await console.get_by_role("link", name="To improve").click()
    await expect(console.get_by_role("link", name="Thumbs-down")).to_contain_text("1")
    await thumb.click()
    await expect(page.locator("#steps")).not_to_contain_text("Thumbs-down")


async def test_try_follows_edits_shows_mistakes_and_has_a_console_of_its_own(launch, tmp_path, browser_page):
    page, config = browser_page, tmp_path / "nodbot.toml"
    people = page.locator("#people small")
    async with serve(stand_in.application()) as model:
        live_port = model.rpartition(":")[2]  # taken, as the live console's would be
        config.write_text(text := OWN_CONFIG.format(port=live_port))
        trial = await launch("try", OPENAI_BASE_URL=f"{model}/v1")
        await page.goto(trial.url.replace("127.0.0.1", "localhost"))
        await page.get_by_role("button", name="Clerk").click()

        edited = text.replace("clerk = [2]", "packer = []").replace("courier = []", "courier = [7]")
        config.write_text(edited := edited.replace("first-model", "second-model"))
        await expect(people).to_have_text(["Id 1: admin", "Id 1001: packer", "Id 7: courier", "Id 1002: no role"])
        await expect(page.locator("#notices")).to_contain_text("second-model")
        await page.get_by_role("button", name="Packer").click()
        await write(page, "Hello")
        await expect(page.get_by_role("log")).to_contain_text("I am a scripted stand-in")

        config.write_text(edited.replace("name =", "nmae ="))
        await expect(page.get_by_role("alert")).to_contain_text("model.nmae")
        config.write_text(edited.replace("[7]", '"seven"'))
        await expect(page.get_by_role("alert")).to_contain_text("roles.courier")
        config.write_text(edited)
        await expect(page.get_by_role("alert")).to_be_hidden()

        console = await open_console(page)
        assert re.fullmatch(r"http://localhost:\d+/", console.url) and live_port not in console.url
    assert not list(tmp_path.glob("*.db"))
