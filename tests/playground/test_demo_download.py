"""`nodbot demo` with no key, against a stand-in for Hugging Face. No model is downloaded."""

import asyncio
import signal
from types import SimpleNamespace

import pytest
from aiohttp import web
from playwright.async_api import expect

from bot.demo import small_model
from bot.models.published import GRANITE
from bot.playground.loopback import serve

CUSTOMER = 101
MEGABYTE = 2**20


@pytest.fixture
async def hub():
    """Sends half of any file, and the rest once `go_on` is set. It is all zeros, and so no model."""
    hub = SimpleNamespace(size=20 * MEGABYTE, requests=[], half_sent=asyncio.Event(), go_on=asyncio.Event())

    async def file(request):
        hub.requests.append(request.method)
        size = hub.size if request.path.endswith(".safetensors") else 2
        headers = {"ETag": '"1"', "X-Repo-Commit": "0" * 40, "Content-Length": str(size)}
        response = web.StreamResponse(headers=headers)
        await response.prepare(request)
        if request.method == "GET":
            await asyncio.sleep(0.15)  # the client reports at most ten times a second
            await response.write(bytes(size // 2))
            hub.half_sent.set()
            await hub.go_on.wait()
            await response.write(bytes(size // 2))
        return response

    application = web.Application()
    application.router.add_get("/{owner}/{name}/resolve/main/{file}", file)
    async with serve(application) as hub.url:
        yield hub


def kept(home):
    return [path.name for path in (home / ".cache" / "nodbot").iterdir() if path.suffix != ".lock"]


async def page_of(demo):
    await demo.ask(CUSTOMER, "Where is DD20250001?", "shipped")
    async with demo.session.get(demo.url) as response:
        return await response.text()


async def test_the_page_shows_progress_and_a_message_sent_meanwhile_is_answered(launch, hub, browser_page, tmp_path):
    demo, page = await launch("demo", HF_ENDPOINT=hub.url), browser_page
    await page.goto(demo.url)
    await expect(page.locator("#loading b")).to_have_text("Downloading a small model (0.7 GB, only this once): 50%")
    await page.get_by_role("button", name="Where is my order DD20250001?").click()
    await expect(page.get_by_role("log")).to_contain_text("Where is my order")

    hub.go_on.set()
    await expect(page.get_by_role("log")).to_contain_text("Order DD20250001 is shipped")
    await expect(page.get_by_text("Scripted stand-in, not a model")).to_be_visible()
    await expect(page.get_by_text(f"{GRANITE.repository} could not be downloaded")).to_be_visible()
    await expect(page.locator("#loading")).to_be_hidden()
    assert kept(tmp_path) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.integration
async def test_a_demo_that_is_stopped_while_it_downloads_leaves_nothing_behind(launch, hub, tmp_path, number):
    demo = await launch("demo", HF_ENDPOINT=hub.url)
    await hub.half_sent.wait()
    assert kept(tmp_path)
    demo.process.send_signal(number)
    assert await demo.process.wait() == (0 if number == signal.SIGINT else -number)
    async with asyncio.timeout(30):
        while kept(tmp_path):
            await asyncio.sleep(0.05)


@pytest.mark.integration
async def test_a_disk_without_room_is_told_before_anything_is_downloaded(launch, hub):
    hub.size = 10**15
    page = await page_of(await launch("demo", HF_ENDPOINT=hub.url))
    assert "GB of free space" in page and "not a model" in page and "GET" not in hub.requests


@pytest.mark.integration
async def test_a_damaged_model_gives_the_stand_in_and_names_the_file(launch, hub, tmp_path):
    (damaged := tmp_path / ".cache" / "nodbot" / GRANITE.path.name).parent.mkdir(parents=True)
    damaged.write_bytes(b"GGUF and no more")
    page = await page_of(await launch("demo", HF_ENDPOINT=hub.url))
    assert f"Delete {damaged}" in page and "not a model" in page and hub.requests == []


@pytest.mark.integration
async def test_scripted_asks_neither_the_hub_nor_a_provider(launch, hub):
    page = await page_of(await launch("demo", "--scripted", HF_ENDPOINT=hub.url, OPENAI_BASE_URL=hub.url))
    assert "not a model" in page and hub.requests == []


async def test_missing_packages_are_named_as_the_reason(monkeypatch):
    monkeypatch.setattr(small_model, "find_spec", lambda name: name != "gguf")
    with pytest.raises(small_model.Unavailable, match=r"pip install (-e )?\"\.\[local\]\""):
        await small_model.fetch_small_model(print)
