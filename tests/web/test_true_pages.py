"""The console finds what people type, and its figures and banners are true."""

import asyncio
import re

import aiohttp
from aiohttp import web
from playwright.async_api import expect

from bot.features import console_login
from tests.support.model_server import Fail, Stall
from tests.support.ports import login_token
from tests.support.world import ADMIN, MANAGER


async def failure(_request):
    return web.Response(status=500)


async def test_the_audit_and_conversations_are_found_as_people_type(world, ports):
    await world.start(ports.tables("console") + 'tools.refund.approval = { role = "manager" }')
    jose = world.telegram.person(200, first_name="José", last_name="Müller")
    alice = world.telegram.person(MANAGER, first_name="Alice")
    await world.ask(alice, "Hello")
    card = await world.card(jose, "refund", order_id="DD20250003", amount=25.5)
    await world.decide(jose, card)
    await world.decide(alice, alice.messages[-1], "Reject")
    await world.lookup(world.customer, "get_order", order_id="A1")
    await ports.log_in(world)
    for text in ("25.50", "€25,50", "refund DD20250003", "Refund order", "#dd20250003", "jose", "Alice rejected"):
        page = await ports.console.text_of(f"/audit?text={text.replace('#', '%23')}")
        assert "refund rejected Alice" in page and "get_order ok" not in page, text
    assert "rejected the request of José Müller" in await ports.console.text_of(f"/audit?user={MANAGER}")
    assert f"Rejected by user {MANAGER} Alice" in await ports.console.text_of("/turns/2")
    assert "No entry matches" in await ports.console.text_of("/audit?text=refund+25.00")
    for who in ("jose", "Müller José", "MUELLER"):
        page = await ports.console.text_of(f"/conversations?who={who}")
        assert "José Müller" in page and "Alice" not in page, who


async def test_an_edited_cards_steps_include_the_first_card(sqlite_world, ports):
    world = sqlite_world
    await world.start(ports.tables("console"))
    card = await world.card(world.clerk, "refund", order_id="A1", amount=12.5)
    await world.decide(world.clerk, card, "Edit")
    await world.decide(world.clerk, world.clerk.messages[-1], "mount")
    world.clerk.send("7.25")
    await world.decide(world.clerk, await world.told(world.clerk, "7.25"))
    await ports.log_in(world)
    for (write,) in await world.rows("SELECT id FROM confirmations"):
        page = await ports.console.text_of(f"/audit?write={write}")
        assert "12.5" in page and "7.25" in page


async def test_the_figures_tell_of_a_paused_write_a_stopped_answer_and_a_failing_model(world, ports):
    console = ports.console
    await world.start(ports.tables("console") + "model.prices = { input = 2, output = 8 }")
    await ports.log_in(world)
    card = await world.card(world.clerk)
    await console.post("/pause")
    await world.decide(world.clerk, card)
    assert "cancel_order write 1 1 0 –" in await console.text_of("/tools")

    world.model.will(Stall())
    world.customer.send("Tell me")
    await world.until(lambda: world.customer.drafts)
    await world.ask(world.customer, "/stop")
    await world.until(lambda: world.rows("SELECT 1 FROM requests WHERE purpose = 'stopped' AND input_tokens > 0"))
    assert "Request 1 (stopped)" in await console.text_of("/turns/2")
    page = await console.text_of("/")
    assert "Health Good" in page and " USD" in page

    world.model.will(Fail(500))
    await world.ask(world.customer, "Hello")
    page = await console.text_of("/")
    assert "Health Failing" in page and "the model failed its last request" in page


async def test_right_to_left_values_keep_their_places(sqlite_world, ports):
    await sqlite_world.start(ports.tables("console"))
    await sqlite_world.lookup(sqlite_world.clerk, "get_order", order_id="<i>سبز")
    await ports.log_in(sqlite_world)
    for path in ("/audit", "/turns/1"):
        assert "<bdi>&lt;i&gt;سبز</bdi>" in (await ports.console.get(path)).text


async def test_a_trace_spells_out_what_could_disguise_a_value_and_leaves_ordinary_writing(sqlite_world, ports):
    await sqlite_world.start(ports.tables("console"))
    await sqlite_world.ask(sqlite_world.clerk, "علی\u200cرضا pays \u202e001")
    await ports.log_in(sqlite_world)
    page = await ports.console.text_of("/turns/1")
    assert "علی\u200cرضا pays [U+202E]001" in page and "\u202e" not in page


async def test_a_link_can_be_repeated_only_by_the_browser_that_used_it(sqlite_world, ports):
    await sqlite_world.start(ports.tables("console"))
    token = await login_token(sqlite_world)
    form = {"data": {"token": token}, "allow_redirects": False}
    own = (await ports.console.get(f"/login?token={token}")).headers["Set-Cookie"].partition(";")[0]
    async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as ports.console.session:
        answers = [
            await ports.console.post("/login", {"Origin": ports.console.url, "Cookie": cookie}, **form)
            for cookie in (own, own, "nodbot_login=another", "")
        ]
    assert [answer.status for answer in answers] == [303, 303, 403, 403]


async def test_a_double_click_logs_in_and_a_second_admin_is_told_it_was_decided(
    sqlite_world, ports, browser_page, monkeypatch
):
    world, page, url = sqlite_world, browser_page, ports.console.url
    await world.start(ports.tables("console") + f"roles.admin = [{ADMIN}, {MANAGER}]")
    world.shop.on_write = failure
    ali = world.telegram.person(200, first_name="علی\u200cرضا", last_name="Müller")
    await world.decide(ali, await world.card(ali, "refund", order_id="A1", amount=25.5))
    await world.ask(ali, "👎")

    used, clicked_again, log_in = asyncio.Event(), asyncio.Event(), console_login.log_in

    async def slow_the_first_time(*arguments):
        session = await log_in(*arguments)
        (clicked_again if used.is_set() else used).set()
        await clicked_again.wait()
        return session

    monkeypatch.setattr(console_login, "log_in", slow_the_first_time)
    await page.goto(f"{url}/login?token={await login_token(world)}")
    await page.evaluate("b = document.querySelector('button'); b.click(); setTimeout(() => b.click(), 500)")
    await expect(page.get_by_role("heading", name="Overview")).to_be_visible()

    await page.goto(f"{url}/writes")
    await page.get_by_role("button", name="It was done").click()
    ((write,),) = await world.rows("SELECT id FROM confirmations")
    await ports.log_in(world, world.telegram.person(MANAGER, first_name="Alice"))
    for _ in range(2):
        assert "already decided" not in (await ports.console.post(f"/writes/{write}/done")).text
    await page.get_by_role("button", name="Yes, record it as done").click()
    await expect(page.get_by_role("status")).to_contain_text(re.compile("already decided.*by Alice", re.DOTALL))

    await page.get_by_role("link", name="Audit").click()
    await page.get_by_label("Text").fill("alice 25.50")
    await page.get_by_role("button", name="Search").click()
    await expect(page.get_by_role("article")).to_contain_text(re.compile("Alice.*settled the request of", re.DOTALL))
    await page.get_by_role("link", name="Conversations").click()
    await page.get_by_label("Name or Telegram id").fill("muller علیرضا")
    await page.get_by_role("button", name="Find").click()
    await expect(page.locator(".list")).to_contain_text("علی\u200cرضا Müller")

    await page.set_viewport_size({"width": 360, "height": 740})
    await page.get_by_role("link", name="To improve").click()
    await page.get_by_text("No comment").click()
    assert await page.evaluate("document.documentElement.scrollWidth") <= 360
    await page.get_by_role("link", name="Müller").click()
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Save as an eval case").click()
    assert (await download.value).suggested_filename == "case-1.toml"
