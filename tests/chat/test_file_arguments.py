"""A person's file as an argument. Uploads go to FastAPI, and mail to aiosmtpd."""

import base64
import json
import random
import re
from typing import Annotated

import pytest
from fastapi import FastAPI, Form, Request, UploadFile

from bot.features.uploads import erase_unwanted
from tests.support.asgi import serving_app
from tests.support.mailbox import serving_mail

JPEG = b"\xff\xd8\xff\xe0\r\n--a torn box\x00"
LARGE = random.Random(1).randbytes(1_300_000)
RETURN = """
[tools.start_return]
kind = "http"
description = "Start a return."
roles = ["everyone"]
bind.customer = "user.telegram_id"
method = "POST"
url = "URL/returns"
multipart = "{args}"
parameters.evidence = { type = "array", items.type = "file" }
"""
APPROVED = RETURN + 'approval.role = "manager"\n'
ONE_FILE = '[tools.start_return]\ndescription = "Start a return."\nparameters.evidence.type = "file"\n'


@pytest.fixture
async def desk():
    """A returns desk. `got` has (name, type, content) for each file."""
    app = FastAPI()
    app.got = []

    @app.post("/returns")
    async def start(customer: Annotated[int, Form()], evidence: list[UploadFile]):
        app.got += [(one.filename, one.content_type, await one.read()) for one in evidence]
        return {"customer": customer}

    @app.put("/files/{name}")
    async def put(name: str, request: Request):
        app.got.append((name, request.headers["content-type"], await request.body()))

    async with serving_app(app) as url:
        app.config = lambda text=RETURN: text.replace("URL", url)
        yield app


async def send(world, person, content=JPEG, kind="photo", **fields):
    """Gives the handle, as the model was told it."""
    person.send_file(kind, content, **fields)
    await world.quiet()
    return re.search(r"handle (\w+-\w{8})", world.model.requests[-1].messages[-1].text)[1]


async def stored(world):
    return (await world.rows("SELECT (SELECT COUNT(*) FROM uploads), (SELECT COUNT(*) FROM upload_chunks)"))[0]


async def test_what_is_uploaded_is_what_the_card_stood_for_after_a_restart_too(world, desk):
    await world.start(desk.config())
    photo = await send(world, world.customer)
    archive = await send(world, world.customer, LARGE, "document", name="Квитанция №1.zip", mime_type="application/zip")
    card = await world.card(world.customer, "start_return", evidence=[photo, archive])
    assert ("photo-1.jpg (photo, 1 KB)" in card.text, "Квитанция №1.zip (file, 1.3 MB)" in card.text) == (True, True)
    assert (photo in card.text, desk.got) == (False, [])
    await world.restart()
    await world.decide(world.customer, card)
    assert desk.got == [("photo-1.jpg", "image/jpeg", JPEG), ("Квитанция №1.zip", "application/zip", LARGE)]
    assert ("Done" in card.text, photo in card.text) == (True, False)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [("photo", {}), ("video", {"mime_type": "video/mp4"}), ("document", {"name": "scan.pdf"})],
)
async def test_a_file_that_the_model_cannot_see_still_has_a_handle(sqlite_world, desk, kind, fields):
    world = sqlite_world
    await world.start("model.vision = false\n" + desk.config())
    handle = await send(world, world.customer, JPEG, kind, caption="It came torn", **fields)
    told = world.model.requests[-1].messages[-1]
    assert ("cannot see" in told.text, "It came torn" in told.text, bool(told.images)) == (True, True, False)
    await world.decide(world.customer, await world.card(world.customer, "start_return", evidence=[handle]))
    assert desk.got[0][2] == JPEG


async def test_only_ones_own_file_of_this_conversation_can_be_named(sqlite_world, desk):
    world = sqlite_world
    await world.start(desk.config(RETURN + "groups = true"))
    theirs, own = await send(world, world.other_customer), await send(world, world.customer)
    for wrong in (theirs, "photo-aaaaaaaa", "/etc/hosts"):
        assert not (await world.lookup(world.customer, "start_return", evidence=[wrong])).buttons
        assert f"has no file {wrong} in this chat. Use one of these handles" in world.last_results[-1]
    world.model.will_call("start_return", evidence=[own])
    await world.ask(world.telegram.person(1, chat=-500), "@nod_playground_bot return it")
    assert f"has no file {own}" in world.last_results[-1]


async def test_a_file_is_kept_only_if_one_of_the_persons_tools_takes_its_kind(sqlite_world, desk):
    world = sqlite_world
    photos = RETURN.replace('items.type = "file"', 'items = { type = "file", accept = ["photo"] }')
    await world.start(desk.config(photos.replace('["everyone"]', '["clerk"]')))
    world.customer.send_file("photo", JPEG)
    world.clerk.send_file("video", JPEG)
    await world.quiet()
    assert ("cannot read that kind" in world.clerk.messages[-1].text, await stored(world)) == (True, (0, 0))


async def test_a_file_sent_again_is_the_same_file_and_its_name_cannot_steer(sqlite_world, desk):
    world = sqlite_world
    await world.start(desk.config())
    file = {"kind": "document", "name": '../..\\a";\r\nb\u202e.bin', "mime_type": "a/b\r\nX: y"}
    for _ in range(2):
        card = await world.card(world.customer, "start_return", evidence=[await send(world, world.customer, **file)])
        is_repeat = "identical action" in card.text
        await world.decide(world.customer, card)
    assert (is_repeat, desk.got[0][:2]) == (True, ("a;b.bin", "application/octet-stream"))


async def test_an_approver_gets_the_file_and_it_outlives_forget_only_until_they_decide(world, desk):
    await world.start(desk.config(APPROVED))
    await send(world, world.customer, b"never used")
    handle = await send(world, world.customer)
    await world.decide(world.customer, await world.card(world.customer, "start_return", evidence=[handle]))
    request, photo = world.manager.messages
    assert ("photo-2.jpg (photo" in request.text, photo.file.content, world.clerk.messages) == (True, JPEG, [])
    await world.decide(world.customer, await world.ask(world.customer, "/forget"))
    assert await stored(world) == (1, 1)
    await world.decide(world.manager, request, "Approve")
    await erase_unwanted(world.app.services)
    assert (desk.got[0][2], await stored(world)) == (JPEG, (0, 0))


async def test_export_has_ones_own_files(sqlite_world, desk):
    world = sqlite_world
    await world.start(desk.config())
    await send(world, world.other_customer, b"not theirs", "video")
    contents = [LARGE * 3, JPEG]
    for content in contents:
        await send(world, world.customer, content, "video")
    before = len(world.customer.messages)
    world.customer.send("/export")
    await world.quiet()
    files = [one for part in world.customer.messages[before:] for one in json.loads(part.file.content).get("files", [])]
    assert [base64.b64decode(one["content"].partition(",")[2]) for one in files] == contents


async def test_old_files_make_room_and_go_after_a_week(sqlite_world, desk, monkeypatch):
    world = sqlite_world
    monkeypatch.setattr("bot.features.uploads.MOST_FILES", 2)
    await world.start(desk.config())
    handles = [await send(world, world.customer, JPEG + bytes([number])) for number in range(3)]
    assert await world.rows("SELECT handle FROM uploads ORDER BY id") == [(one,) for one in handles[1:]]
    world.clock_ahead = 8 * 86_400
    await erase_unwanted(world.app.services)
    assert await stored(world) == (0, 0)


async def test_a_file_can_be_the_whole_body_or_base64_in_json(sqlite_world, desk):
    world = sqlite_world
    put = ONE_FILE + 'kind = "http"\nmethod = "PUT"\nurl = "URL/files/{evidence.name}"\n'
    await world.start(desk.config(put + 'body = "{evidence}"'))
    handle = await send(world, world.clerk)
    await world.decide(world.clerk, await world.card(world.clerk, "start_return", evidence=handle))
    await world.restart(desk.config(put + 'json.data = "{evidence.base64}"'))
    await world.decide(world.clerk, await world.card(world.clerk, "start_return", evidence=handle))
    assert desk.got[0] == ("photo-1.jpg", "image/jpeg", JPEG)
    assert base64.b64decode(json.loads(desk.got[1][2])["data"]) == JPEG


async def test_a_file_is_attached_to_a_mail(sqlite_world):
    world = sqlite_world
    async with serving_mail() as box:
        await world.start(f"""
            connections.mail = {{ url = "smtp://127.0.0.1:{box.port}", from = "bot@example.com" }}
            {ONE_FILE}kind = "email"
            connection = "mail"
            allowed = ["example.com"]
            to = "returns@example.com"
            subject = "A return"
            body = "See {{evidence}}"
        """)
        handle = await send(world, world.clerk, JPEG, "document", name="收据.pdf")
        await world.decide(world.clerk, await world.card(world.clerk, "start_return", evidence=handle))
    (mail,) = box.messages
    (attached,) = mail.iter_attachments()
    assert (attached.get_filename(), attached.get_content_type()) == ("收据.pdf", "application/pdf")
    assert (attached.get_content(), mail.get_body().get_content().strip()) == (JPEG, "See 收据.pdf")


async def test_a_python_function_gets_an_open_file_or_its_bytes(sqlite_world):
    world = sqlite_world
    (world.folder / "returns.py").write_text('''
from typing import BinaryIO

def look(first: BinaryIO, raw: bytes, more: list[BinaryIO] | None = None):
    """Look at files."""
    return [first.name, first.content_type, first.read().hex(), raw.hex(), [one.name for one in more or []]]
''')
    tool = 'kind = "python", effect = "read", function = "returns.py:look", parameters.raw.type = "file"'
    await world.start(f"tools.look = {{ {tool} }}")
    handle = await send(world, world.clerk)
    for more in ({}, {"more": [handle]}):
        await world.lookup(world.clerk, "look", first=handle, raw=handle, **more)
        expected = ["photo-1.jpg", "image/jpeg", JPEG.hex(), JPEG.hex(), ["photo-1.jpg"] * len(more)]
        assert json.loads(world.last_results[-1]) == expected


async def test_an_action_of_several_steps_passes_files_on(sqlite_world, desk):
    world = sqlite_world
    await world.start(
        desk.config()
        + """
        [tools.claim]
        kind = "steps"
        description = "Make a claim."
        roles = ["everyone"]
        parameters.photos = { type = "array", items.type = "file" }
        steps = [{ tool = "start_return", for_each = "args.photos", with.evidence = "[item]" }]
        """
    )
    handles = [await send(world, world.customer, content) for content in (JPEG, JPEG * 2)]
    card = await world.card(world.customer, "claim", photos=handles)
    await world.decide(world.customer, card)
    assert ("photo-2.jpg (photo" in card.text, [content for _, _, content in desk.got]) == (True, [JPEG, JPEG * 2])


async def test_edit_asks_for_another_file_and_the_model_is_told_its_handle(sqlite_world, desk):
    world = sqlite_world
    await world.start(desk.config())
    old = await send(world, world.customer)
    card = await world.card(world.customer, "start_return", evidence=[old])
    await world.decide(world.customer, card, "Edit")
    assert world.customer.messages[-1].text == "Send the new file for Evidence."
    assert (await send(world, world.customer, b"sharper") != old, bool(card.buttons)) == (True, False)
