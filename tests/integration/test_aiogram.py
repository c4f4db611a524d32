"""Every kind of request that the bot makes of Telegram, against the models of a library that we did not write."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import bot
from bot.chat.buttons import RetryButton
from bot.chat.outgoing import Address, Album, Answer, Button, Copy, File, LinkButton, Menu, Notice, Photo, Span
from bot.telegram import outbox
from tests.support.cache import made_once
from tests.support.model_server import Say, Stall
from tests.support.needs import need
from tests.support.ports import Ports
from tests.support.world import CLERK, GROUP

pytestmark = pytest.mark.integration(downloads=True)

PACKAGES = ["aiogram==3.31.0", "aiofiles==25.1.0", "magic-filter==1.0.12"]
PNG = b"\x89PNG\r\n\x1a\n"
MARKDOWN = "**a** _b_ ~~c~~ `d` [e](https://shop.example/)\n\n> f\n\n```sql\ng\n```\n/new"
OUR_OWN = {outbox.SEND_KEYED, outbox.SEND_AGAIN, outbox.SEND_PHOTOS, outbox.EDIT_CARD}


@pytest.fixture(scope="module")
def problems():
    def install(folder):
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder, *PACKAGES]
        need(subprocess.run(command, check=False).returncode == 0, "aiogram could not be installed")

    environment = os.environ | {"PYTHONPATH": str(made_once(PACKAGES[0].replace("==", "-"), install))}
    program = Path(__file__).parents[1] / "support" / "aiogram_check.py"

    def problems(calls):
        given = json.dumps(calls, default=lambda _file: {"upload": True})
        command = [sys.executable, "-P", program]
        return json.loads(subprocess.check_output(command, input=given, env=environment, text=True))

    return problems


def methods_in_the_source():
    sources = (path for path in Path(bot.__file__).parent.rglob("*.py") if "playground" not in path.parts)
    name = re.compile(r'"((?:get|set|send|edit|delete|answer|copy)[A-Z][a-z][A-Za-z]*)"')
    return {found for path in sources for found in name.findall(path.read_text())} - OUR_OWN


def made(world):
    return {call.method for call in world.telegram.calls}


async def converse(world):
    member = world.telegram.person(CLERK, chat=GROUP, thread=7)
    world.model.will(Stall(Say(MARKDOWN)))
    world.clerk.send("Talk")
    await world.until(lambda: world.clerk.chat.draft and world.clerk.chat.draft.text)
    world.clerk.stop_draft()
    await world.quiet()
    world.model.will(Stall(Say(MARKDOWN)))
    member.send("@nod_playground_bot talk")
    await world.until(lambda: member.messages)
    member.send("/stop@nod_playground_bot")
    await world.quiet()
    world.model.will(Stall(Say("")))
    world.clerk.send("Think")
    await world.until(lambda: "sendChatAction" in made(world))
    world.clerk.send("/stop")
    await world.quiet()
    await world.lookup(world.clerk, "get_order", order_id="A1")
    await world.decide(world.clerk, await world.card(world.clerk))
    world.clerk.send_file("document", b"a,b", name="a.csv", mime_type="text/csv")
    await world.quiet()


async def send_one_of_each(world):
    buttons = [[Button("Go", RetryButton("a"), "primary"), LinkButton("Pay", "https://shop.example/pay")]]
    spans = [Span("/new "), Span("a", "bold"), Span("/b", "quoted")]
    async with world.app.database.transaction() as tx:
        for what in (
            Answer(MARKDOWN, "Sources", credits=(("Shop", "https://shop.example/"),), buttons=buttons),
            *(Notice(spans, contact_button="Share"), Notice(spans, reply="ask"), Notice(spans, reply="done")),
            *(Album([Photo(PNG, "a /new")]), Album([Photo(PNG, "a /new"), Photo(PNG)])),
            *(File("a.csv", b"a"), File("a.png", PNG), Copy(CLERK, 1, caption="/new")),
            *(Menu([("new", "Start afresh")]), Menu([])),
        ):
            await world.app.services.outbox.send(tx, Address(CLERK), what)
    await world.quiet()


async def test_every_request_fits_aiograms_models(sqlite_world, problems):
    world = sqlite_world
    await world.start()
    await converse(world)
    await send_one_of_each(world)
    await world.restart(Ports(None).tables("webhook"))
    await world.until(lambda: "getWebhookInfo" in made(world))
    await world.restart("")
    await world.until(lambda: "deleteWebhook" in made(world))
    assert methods_in_the_source() - made(world) == set()
    wrong = [("sendMessage", {"chat_id": 1, "text": "a", "entities": [{"type": "bold", "offset": 0, "len": 1}]})]
    wrong += [("sendMessage", {"chat_id": 1, "text": "a", "silent": True})]
    assert problems(world.telegram.calls + wrong) == [
        "sendMessage: ('entities', 0, 'length'): Field required",
        "sendMessage: unknown field silent",
    ]
