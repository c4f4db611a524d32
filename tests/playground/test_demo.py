"""`nodbot demo` as a real process."""

import asyncio
import signal

import pytest
from aiohttp import web
from playwright.async_api import expect

from bot.demo import stand_in
from bot.demo.model_choice import choose_model
from bot.playground.loopback import serve
from bot.playground.server import BotApiServer
from tools.mistakes import ConfigError

CUSTOMER, CLERK, MANAGER, ADMIN = 101, 201, 301, 401


async def test_a_lookup_a_confirmation_and_an_approval_in_the_browser(launch, browser_page):
    demo, page = await launch("demo", "--scripted"), browser_page
    chat = page.get_by_role("log")
    await page.goto(demo.url)
    await expect(page.get_by_text("Scripted stand-in, not a model")).to_be_visible()

    await page.get_by_role("button", name="Where is my order DD20250001?").click()
    await expect(chat).to_contain_text("Order DD20250001 is shipped")
    context = ["call", "gate", "Result"]
    steps = [*context, "Message", "Request 1", "call", "gate", "Result", "Request 2", "Answer"]
    await expect(page.locator(".turn[open] .kind")).to_have_text(steps)
    await expect(page.locator(".turn[open]")).to_contain_text("tokens in")

    await page.get_by_label("Message", exact=True).fill("Please cancel DD20250002")
    await page.keyboard.press("Enter")
    confirm = chat.get_by_role("button", name="Confirm")
    await expect(confirm).to_be_visible()
    order = "SELECT status, in_stock FROM orders JOIN products USING (sku) WHERE id = 'DD20250002'"
    assert demo.shop(order) == [("pending", 7)]
    await confirm.evaluate("button => { button.click(); button.click(); }")
    await expect(chat).to_contain_text("Order DD20250002 is cancelled")

    await page.get_by_label("Message", exact=True).fill("Remind me in 1 second to pour the tea")
    await page.keyboard.press("Enter")
    await expect(chat).to_contain_text("What is your time zone?")
    await page.get_by_label("Message", exact=True).fill("UTC+9")
    await page.keyboard.press("Enter")
    await expect(chat).to_contain_text("Reminder: pour the tea")

    await page.locator(f"[data-id='{CLERK}']").click()
    await page.get_by_role("button", name="Refund 150 on order DD20250003").click()
    await confirm.click()
    await expect(page.locator(f"[data-id='{MANAGER}'] .unread")).to_have_text("1")
    assert demo.shop("SELECT * FROM refunds") == []
    await page.locator(f"[data-id='{MANAGER}']").click()
    await chat.get_by_role("button", name="Approve").click()
    await expect(chat).to_contain_text("Refunded $150.00")
    await expect(page.locator(f"[data-id='{MANAGER}'] .unread")).to_be_hidden()
    assert demo.shop("SELECT cents, clerk_id FROM refunds") == [(15000, CLERK)]
    assert demo.shop(order) == [("cancelled", 9)]

    demo.process.send_signal(signal.SIGINT)
    assert await demo.process.wait() == 0
    assert list(demo.temporary.iterdir()) == []
    await expect(page.get_by_text("not connected")).to_be_visible()


async def test_the_shop_answers_from_its_tools_and_keeps_to_its_rules(launch):
    demo = await launch("demo", "--scripted")

    async def customer():
        others = await demo.ask(CUSTOMER, "Cancel DD20250004 and DD20259999", "No such order.")
        assert others["text"].count("That did not work: No such order.") == 2  # someone else's, and nobody's
        await demo.ask(CUSTOMER, "Cancel order DD20250001", "Only an order that is still pending")
        card = await demo.ask(CUSTOMER, "Cancel order DD20250002", "Cancel order DD20250002")
        (decline,) = [button for row in card["rows"] for button in row if "Keep order" in button["text"]]
        await demo.post(CUSTOMER, "tap", message=card["id"], data=decline["callback_data"])
        await demo.sees(CUSTOMER, "All right, nothing was changed.")
        await demo.ask(CUSTOMER, "Refund 20 on order DD20250003", "I have no tool for that")
        assert "DD20250004" not in (await demo.ask(CUSTOMER, "Show my orders", "Gift set"))["text"]

    async def clerk():
        await demo.ask(CLERK, "Refund 48.01 on order DD20250005", "more than is left to refund")
        await demo.confirm(CLERK, await demo.ask(CLERK, "给订单 DD20250005 退款 12.5", "Refund $12.50"))
        await demo.sees(CLERK, "Refunded $12.50")
        assert demo.shop("SELECT refunded_cents FROM orders WHERE id = 'DD20250005'") == [(1250,)]

    async def manager():
        await demo.ask(MANAGER, "What are 38.7 shares of ACME worth?", "= 48936.15")
        both = await demo.ask(MANAGER, "Time and weather in Tokyo", "Tokyo (sample data): 17 °C")
        assert "It is " in both["text"] and "Open-Meteo" not in both["text"]
        await demo.ask(MANAGER, "北京天气怎么样？", "北京（示例数据）")

    async def admin():
        await demo.ask(ADMIN, "Is jasmine tea in stock?", "42 in stock")
        await demo.ask(ADMIN, "What is 0.1 + 0.2?", "= 0.3\n")
        await demo.ask(ADMIN, "Do not cancel DD20250002", "is pending")
        await demo.ask(ADMIN, "Tell me a joke", "I am a scripted stand-in")

    await asyncio.gather(customer(), clerk(), manager(), admin())


@pytest.mark.integration
async def test_the_shop_sells_by_taps_remembers_and_speaks_first(launch):
    demo = await launch("demo", "--scripted")

    async def customer():
        await demo.tap(CUSTOMER, await demo.ask(CUSTOMER, "/start", "Welcome to Acme Tea"), "See our teas")
        assert (await demo.sees(CUSTOMER, "Jasmine tea, $12.50"))["file"]["photo"]
        await demo.tap(CUSTOMER, await demo.sees(CUSTOMER, "Stock"), "Jasmine")
        await demo.confirm(CUSTOMER, await demo.sees(CUSTOMER, "1 × Jasmine tea, $12.50"))
        link = demo.button(await demo.sees(CUSTOMER, "Order DD20250006"), "Pay")["url"]
        async with demo.session.post(link, headers={"Origin": link.partition("/pay")[0]}):
            await demo.sees(CUSTOMER, "Order DD20250006 is paid")
        assert demo.shop("SELECT total_cents, paid FROM orders WHERE id = 'DD20250006'") == [(1250, 1)]
        await demo.tap(CUSTOMER, await demo.sees(CUSTOMER, "Welcome"), "My orders")
        await demo.tap(CUSTOMER, await demo.sees(CUSTOMER, "My orders"), "DD20250002")
        assert demo.button(await demo.sees(CUSTOMER, "Status: pending"), "Cancel DD20250002")

    async def clerk():
        await demo.confirm(CLERK, await demo.ask(CLERK, "Remember that I like oolong", "Remember: I like oolong"))
        await demo.sees(CLERK, "✅")
        await demo.post(CLERK, "send", text="/new")
        await demo.ask(CLERK, "Show my preference", "You told us: I like oolong")

    async def manager():
        await demo.ask(MANAGER, "Show this week's sales", "$912.00")
        assert any(one["file"] for one in await demo.messages(MANAGER))
        await demo.fire("event", "return_requested")
        await demo.tap(MANAGER, await demo.sees(MANAGER, "asks to return"), "Accept")
        await demo.confirm(MANAGER, await demo.sees(MANAGER, "Return of DD20250005"))
        await demo.sees(MANAGER, "✅")
        assert demo.shop("SELECT decision FROM returns") == [("accepted",)]

    await asyncio.gather(customer(), clerk(), manager())
    await demo.confirm(ADMIN, await demo.ask(ADMIN, "Message the customer of DD20250001: Enjoy!", "Enjoy!"))
    await demo.sees(CUSTOMER, "Enjoy!")
    await demo.fire("event", "shipped")
    async with demo.session.get(demo.button(await demo.sees(CUSTOMER, "has shipped"), "Track")["url"]) as response:
        assert "on its way" in await response.text()
    assert "now: 1" in await demo.fire("notice", "unpaid")
    await demo.tap(CUSTOMER, await demo.sees(CUSTOMER, "DD20250002 is waiting for your payment"), "Mute")
    assert "Muted: 1" in await demo.fire("notice", "unpaid")


@pytest.mark.integration
async def test_a_base_url_gives_a_real_model_and_a_saved_token_stays_unused(launch, tmp_path):
    keys = []

    @web.middleware
    async def note_key(request, handler):
        keys.append((request.path, request.headers["Authorization"]))
        return await handler(request)

    provider = stand_in.application()
    provider.middlewares.append(note_key)
    async with serve(provider) as url, BotApiServer("1:live") as live:
        saved = f"OPENAI_API_KEY=key-1\r\nTELEGRAM_BOT_TOKEN={live.token}\r\nTELEGRAM_API_URL={live.url}\r\n"
        (tmp_path / ".env").write_text(saved, encoding="utf-8-sig")
        demo = await launch("demo", OPENAI_BASE_URL=f"{url}/v1/")
        await demo.ask(CUSTOMER, "Where is DD20250001?", "shipped")
        async with demo.session.get(demo.url) as response:
            assert "not a model" not in await response.text()
    assert keys.count(("/v1/chat/completions", "Bearer key-1")) == 2
    assert live.calls == []


@pytest.mark.parametrize(
    ("variables", "name", "chosen"),
    [
        ({}, None, None),
        ({"OPENAI_API_KEY": "k"}, None, {"name": "gpt-6-luna"}),
        ({"OPENAI_BASE_URL": "http://127.0.0.1/v1"}, "mine", {"name": "mine"}),
        ({"ANTHROPIC_API_KEY": "k"}, None, {"api": "anthropic", "name": "claude-haiku-5-5"}),
        ({"OPENAI_API_KEY": "k", "ANTHROPIC_API_KEY": "k"}, "claude-x", {"api": "anthropic", "name": "claude-x"}),
    ],
)
async def test_the_keys_that_are_set_choose_the_model(variables, name, chosen):
    assert await choose_model(variables, name, local=False) == chosen


async def test_local_wins_over_a_key():
    assert await choose_model({"OPENAI_API_KEY": "k"}, "a.gguf", local=True) == {"api": "local", "name": "a.gguf"}


async def test_a_model_that_cannot_be_had_is_an_error_and_never_the_stand_in():
    with pytest.raises(ConfigError, match="--model needs a provider"):
        await choose_model({}, "mine", local=False)
    async with serve(web.Application()) as url:
        with pytest.raises(ConfigError, match="OPENAI_BASE_URL answered 404"):
            await choose_model({"OPENAI_BASE_URL": url}, None, local=False)


@pytest.mark.integration
async def test_a_port_in_use_is_named_without_a_traceback(launch):
    async with serve(web.Application()) as url:
        port = url.rpartition(":")[2]
        process = await launch("demo", "--scripted", "--port", port, ready=False)
        _, errors = await process.communicate()
    assert process.returncode == 1
    assert f"Port {port} cannot be used" in errors.decode() and b"Traceback" not in errors
