"""The tutorial's pictures. To take them again, run this file with SAVE_PICTURES=1, and an emoji font installed."""

import os
import re
from io import BytesIO

import pytest
from PIL import Image
from playwright.async_api import expect

from tests.playground.conftest import launch  # noqa: F401
from tests.support.model_server import ModelServer
from tests.tutorial.test_tutorial import ROOT, blocks, message

CONFIG = '[bot]\npublic = true\n[model]\nname = "scripted"\n[roles]\nadmin = [1]\nclerk = [2]\n'


@pytest.mark.integration
async def test_the_playground_shows_what_the_tutorials_pictures_do(launch, tmp_path, browser_page):  # noqa: F811
    page, folder = browser_page, ROOT / "docs/tutorial" if os.environ.get("SAVE_PICTURES") else tmp_path
    (tmp_path / "nodbot.toml").write_text(CONFIG)
    (tmp_path / "stock.csv").write_text(blocks(3, "csv")[0])
    assert await (await launch("add", "stock.csv", "--customers", "--yes", ready=False)).wait() == 0

    async def picture(name, person, step, expected):
        await page.get_by_role("button", name=re.compile(f"^{person}")).click()
        await page.get_by_label("Message", exact=True).fill(message(step))
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("log")).to_contain_text(expected)
        await expect(page.locator("#stop")).to_be_hidden()
        image = Image.open(BytesIO(await page.locator("main").screenshot()))
        image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
            folder / f"{name}.png", optimize=True
        )

    async with ModelServer() as model:
        trial = await launch("try", "--live-writes", OPENAI_BASE_URL=model.url, OPENAI_API_KEY="sk-scripted")
        await page.set_viewport_size({"width": 390, "height": 620})
        await page.goto(trial.url)
        model.will_call("find_stock", query="teapots")
        model.will_say("We have 6 iron teapots in stock (P-300).")
        await picture("lookup", "Admin", 3, "6 iron teapots")
        model.will_call("update_stock", sku="P-300", new_stock=5)
        await picture("card", "Admin", 4, "6 → 5")
        model.will_say("There are now 5 iron teapots.")
        await page.get_by_role("button", name="Confirm").click()
        await expect(page.get_by_role("log")).to_contain_text("There are now")
        await picture("invite", "Admin", 5, "gets the role clerk")
        model.will_call("browse_stock", query="green tea")
        model.will_say("Green tea costs 8.50 for 250 g.")
        await picture("customer", "Stranger", 6, "costs 8.50")
