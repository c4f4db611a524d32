"""The page and its guards, with the test in the bot's place."""

from io import BytesIO
from types import SimpleNamespace

import aiohttp
import pytest
from playwright.async_api import expect

from bot.conversation.trace import TraceStep, TurnTrace
from bot.playground.chats import File
from bot.playground.controls import Controls
from bot.playground.loopback import serve
from bot.playground.page import Page
from bot.playground.server import BotApiServer
from bot.playground.view import Notice, Persona
from bot.web.trace_view import render_turns
from tests.support.model_server import Say, Stall

MARKUP = '"><marquee>hello</marquee>'


def picture(*size):
    from PIL import Image

    Image.new("RGB", size, "teal").save(saved := BytesIO(), "PNG")
    return saved.getvalue()


def album_item(name):
    return {"type": "photo", "media": f"attach://{name}", "caption": f"{name} {MARKUP}"}


@pytest.fixture
async def context():
    async def steps(user_id):
        shown = [TraceStep("message", MARKUP, MARKUP), TraceStep("result", "Result", MARKUP * 1000)]
        return render_turns([TurnTrace(1, user_id, 0, shown)])

    async with BotApiServer(name=MARKUP) as telegram, aiohttp.ClientSession() as session:
        page = Page(telegram, [Persona(7, MARKUP, MARKUP, [MARKUP])], [Notice(MARKUP, MARKUP)])
        page.controls = SimpleNamespace(steps=steps, samples=list, services=SimpleNamespace(edit_mistakes=MARKUP))
        async with serve(page.application()) as url:
            yield SimpleNamespace(url=url, telegram=telegram, session=session, person=telegram.person(7))


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9", 200), ("[::1]:9", 200), ("shop.example", 403), ("127.0.0.1.shop.example", 403), ("[", 403)],
)
async def test_the_page_answers_only_under_a_loopback_name(context, host, status):
    for path in ("/", "/static/page.js"):
        async with context.session.get(context.url + path, headers={"Host": host}) as response:
            assert response.status == status
            assert "default-src 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("origin", [None, "null", "https://shop.example", "http://127.0.0.1:9"])
async def test_another_site_cannot_act_as_a_person(context, origin):
    headers = {"Origin": origin} if origin else {}
    async with context.session.post(f"{context.url}/people/7/send", data={"text": "hi"}, headers=headers) as response:
        assert response.status == 403
    assert context.telegram.unacknowledged == []
    async with context.session.post(f"{context.url}/console", headers=headers) as response:
        assert response.status == 403
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await context.session.ws_connect(f"{context.url}/people/7/events", origin=origin)


@pytest.mark.parametrize(
    ("path", "fields", "status", "lengths"),
    [
        ("7/send", {"text": "x" * 5000}, 200, [4096, 904]),
        ("7/send", {"text": " "}, 400, []),
        ("8/send", {"text": "hi"}, 404, []),
        ("7/tap", {"message": "x", "data": "1"}, 404, []),
    ],
)
async def test_the_page_sends_only_what_a_telegram_app_would(context, path, fields, status, lengths):
    async with context.session.post(
        f"{context.url}/people/{path}", data=fields, headers={"Origin": context.url}
    ) as response:
        assert response.status == status
    assert [len(message.text) for message in context.person.transcript] == lengths


async def test_the_page_shows_what_telegram_would_on_a_phone(context, browser_page):
    page, telegram, bot = browser_page, context.telegram, context.telegram.methods
    chat = page.get_by_role("log")
    await page.set_viewport_size({"width": 360, "height": 740})
    await page.goto(context.url)

    def newest(kind):
        return telegram.until(lambda: next((one[kind] for one in telegram.unacknowledged[-1:] if kind in one), None))

    entities = [
        {"type": "bold", "offset": 3, "length": 9},
        {"type": "code", "offset": 8, "length": 4},
        {"type": "text_link", "offset": 13, "length": 4, "url": "https://shop.example/"},
        {"type": "expandable_blockquote", "offset": 18, "length": 400},
    ]
    buttons = {"inline_keyboard": [[{"text": MARKUP, "callback_data": "yes", "style": "success"}]]}
    text = f"😀 bold code link\n{'x' * 400}\n{MARKUP}"
    bot.send_message({"chat_id": 7, "text": text, "entities": entities, "reply_markup": buttons})
    await expect(chat.locator("b")).to_have_text("bold code")
    await expect(chat.locator("b code")).to_have_text("code")
    await expect(chat.get_by_role("link", name="link")).to_have_attribute("href", "https://shop.example/")
    folded = (await chat.locator("blockquote").bounding_box())["height"]
    await chat.locator("blockquote").click()
    assert (await chat.locator("blockquote").bounding_box())["height"] > 2 * folded

    await chat.locator("button.success").click()
    bot.answer_tap({"callback_query_id": (await newest("callback_query"))["id"], "text": MARKUP})
    await expect(page.locator("#toast")).to_have_text(MARKUP)

    bot.send_draft({"chat_id": 7, "draft_id": 5, "text": "Half an ans", "can_stop": True})
    await expect(page.get_by_text("Half an ans")).to_be_visible()
    await expect(page.get_by_text("typing…")).to_be_visible()
    await page.get_by_role("button", name="Stop").click()
    assert (await newest("stopped_message_generation"))["draft_id"] == 5

    keyboard = {"keyboard": [[{"text": "My number", "request_contact": True}]], "one_time_keyboard": True}
    bot.send_file("document", {"chat_id": 7, "document": File(b"a,b", "表.csv"), "reply_markup": keyboard})
    async with page.expect_download() as started:
        await chat.get_by_text("表.csv").click()
    download = await started.value
    assert (download.suggested_filename, (await download.path()).read_bytes()) == ("表.csv", b"a,b")
    await page.get_by_role("button", name="My number").click()
    await page.get_by_role("button", name="Share").click()
    assert (await newest("message"))["contact"]["user_id"] == 7

    photos = {"a": File(picture(900, 600), "a"), "b": File(picture(300, 900), "b")}
    bot.send_album({"chat_id": 7, "media": [album_item(name) for name in "aba"], **photos})
    link = {"inline_keyboard": [[{"text": "Pay", "url": "https://shop.example/pay"}]]}
    bot.send_file("photo", {"chat_id": 7, "photo": photos["a"], "caption": "Alone", "reply_markup": link})
    await expect(chat.locator(".album figcaption")).to_have_text([f"{name} {MARKUP}" for name in "aba"])
    await expect(chat.locator("img").last).to_have_js_property("naturalWidth", 900)
    await expect(chat.get_by_role("link", name="Pay")).to_have_attribute("href", "https://shop.example/pay")

    await page.locator("#phrases button").click()
    await expect(chat.locator(".out .text").last).to_have_text(MARKUP)
    assert await page.evaluate("document.documentElement.scrollWidth") == 360
    await page.get_by_role("button", name="Steps").click()
    await expect(page.locator(".step.message .detail")).to_be_visible()
    await expect(page.locator(".step.message .detail")).to_have_text(MARKUP)
    await expect(page.locator("marquee")).to_have_count(0)


async def test_the_bots_own_stream_can_be_stopped_and_a_sample_event_fired(sqlite_world, browser_page):
    world, page = sqlite_world, browser_page

    await world.start("""
    events.paid = { to.role = "clerk", text = "Paid on {event.day}", sample.day = 2030-01-31 }
    events.other = { to.role = "clerk", text = "Has no sample" }
    """)
    world.model.will(Stall(Say("Half of an")))
    context = Page(world.telegram, [Persona(world.clerk.id, "Clerk", "", ["Talk"])], [])
    context.controls = Controls(world.app.services)
    async with serve(context.application()) as url:
        await page.goto(url)
        await page.get_by_role("button", name="Talk").click()
        await expect(page.get_by_text("Half of an")).to_be_visible()
        await page.get_by_role("button", name="Stop").click()
        await expect(page.get_by_role("log")).to_contain_text("Stopped.")
        await expect(page.get_by_text("Half of an")).to_be_hidden()
        await expect(page.locator("#samples button")).to_have_text(["Send event: paid"])
        await page.locator("#samples button").click()
        await expect(page.get_by_role("log")).to_contain_text("Paid on 2030-01-31")
