"""Headless Chromium."""

import shutil

import pytest

from tests.support.needs import need

OFF_THE_NETWORK = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync"
)


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    """Starting a browser costs as much as twenty ordinary tests."""
    for item in items:
        if "browser_page" in item.fixturenames:
            item.add_marker(pytest.mark.integration)


@pytest.fixture
async def browser_page():
    """Fails the test if the page logs an error, as it does for anything that its security policy blocks."""
    chromium = need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium is not on PATH")
    from playwright.async_api import async_playwright, expect

    expect.set_options(timeout=30_000)
    errors = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=OFF_THE_NETWORK.split())
        page = await browser.new_page(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
        page.on("pageerror", errors.append)
        page.on("console", lambda line: line.type == "error" and "net::" not in line.text and errors.append(line.text))
        yield page
        await browser.close()
    assert errors == []
