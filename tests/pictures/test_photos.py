"""A tool's photos, from its result to the chat."""

import asyncio
from io import BytesIO

import pytest
from aiohttp import web
from yarl import URL

from bot.checking.advice import advice
from bot.cli.operator import config_without_model
from bot.config.load import load_config
from bot.gate import pictures
from bot.playground.errors import ApiError, bad_request
from tools.errors import Refused
from tools.pictures import processes
from tools.pictures.hosts import Hosts
from tools.pictures.plan import plan_pictures
from tools.settings import ToolSettings

PHOTOS = 'photos = { for_each = "result", url = "{item.picture}", caption = "{item.name}" }'


@pytest.fixture(autouse=True)
def _no_child_process(monkeypatch):
    """Starting one for each test would be slow. The chart's test and `nodbot call` have real ones."""
    monkeypatch.setattr(processes, "LIGHT_BYTES", 0)


def rows(*addresses):
    return [{"name": f"n{number}", "picture": address} for number, address in enumerate(addresses)]


async def shown(world, tool="products"):
    before = len(world.clerk.photos)
    world.model.will_call(tool)
    world.clerk.send("Please")
    await world.quiet()
    assert world.clerk.messages[-1].text.startswith("Heard")
    return world.clerk.photos[before:]


async def test_photos_come_as_one_album_with_plain_captions(world, site):
    names = ["*Mug* <b>/forget</b> or /new", "token-of-the-shop", "😀" * 600, None, *"abcdefgh"]
    site.pages = {"/rows": [{"name": name, "picture": f"{site.url}/a.png"} for name in names], "/a.png": site.picture()}
    await world.start(site.tool(f"{PHOTOS}\nmax_result_chars = 200"))
    first, secret, long, bare, *_ = album = await shown(world)
    assert (len(album), len({one.album for one in album}), first.file.content) == (10, 1, site.picture())
    assert (first.text, first.entities) == (names[0], [{"type": "code", "offset": 24, "length": 4}])
    assert ("token-of" in secret.text, long.text, bare.text) == (False, "😀" * 511 + "…", "")
    assert world.last_results[0].endswith("[Photos shown to the user: 10 of 12.]")
    assert (await world.rows("SELECT 1 FROM outbox_chunks"), world.telegram.refusals) == ([], [])


async def test_only_named_hosts_are_reached_and_a_records_own_address_gets_no_key(sqlite_world, site, other, caplog):
    world, elsewhere = sqlite_world, f"{other.url}/b.png"
    other.pages = {"/b.png": site.picture()}
    with_login = site.url.replace("//", "//user:password@") + "/a.png"
    site.pages = {"/a.png": site.picture(), "/moved": site.redirect(elsewhere)}
    site.pages["/rows"] = rows("/a.png?sig=a%2Fb%3D", elsewhere, "/moved", elsewhere[5:], with_login, "file:///a.png")
    await world.start(site.tool(PHOTOS))
    assert ([(one.text, one.album) for one in await shown(world)], other.requests) == ([("n0", None)], [])
    assert "/a.png?sig=a%2Fb%3D" in [one.raw_path for one in site.requests]
    ((detail,),) = await world.rows("SELECT detail FROM audit WHERE tool = 'products'")
    assert f"photo 2: the config does not name {other.url[7:]}" in detail and detail in caplog.text

    await world.restart(site.tool(PHOTOS.replace(" }", f', hosts = ["{other.url[7:]}"] }}')))
    assert [one.text for one in await shown(world)] == ["n0", "n1", "n2", "n3"]
    assert {one.headers.get("Authorization") for one in other.requests} == {None}
    assert {one.path for one in site.requests if "Authorization" in one.headers} == {"/rows"}


async def test_a_folder_that_the_config_names_is_read_with_the_connections_key(sqlite_world, site, other):
    other.pages = {"/b.png": site.picture()}
    site.pages = {"/files/a": site.picture(), "/files/b": site.redirect(f"{other.url}/b.png")}
    site.pages["/rows"] = rows("a", "b", "../private")
    in_folder = PHOTOS.replace('"{item.picture}"', f'"/files/{{item.picture}}", hosts = ["{other.url[7:]}"]')
    await sqlite_world.start(site.tool(in_folder))
    assert [one.text for one in await shown(sqlite_world)] == ["n0", "n1"]
    assert {one.path for one in site.requests if "Authorization" in one.headers} == {"/rows", "/files/a", "/files/b"}
    assert [one.headers.get("Authorization") for one in other.requests] == [None]


async def test_a_bad_picture_costs_neither_the_others_nor_the_answer(sqlite_world, site, monkeypatch):
    world, arrived = sqlite_world, asyncio.Barrier(2)

    async def together(_request):
        await arrived.wait()
        return web.Response(body=site.picture())

    monkeypatch.setattr(pictures, "DOWNLOAD_SECONDS", 1)
    site.pages = {"/slow": site.never, "/a": together, "/page": b"<html>", "/large": site.picture() + bytes(11 << 20)}
    site.pages |= {"/cut": site.picture()[:50], "/loop": site.redirect("/loop")}
    site.pages["/rows"] = rows("/slow", "/a", "/gone", "/page", "/large", "/cut", "/loop", None, "/a")
    await world.start(site.tool(PHOTOS))
    assert [one.text for one in await shown(world)] == ["n1", "n8"]
    assert "2 of 8" in world.last_results[0]


async def test_what_telegram_refuses_or_never_takes_costs_only_itself(sqlite_world, site):
    world, failing = sqlite_world, None

    async def intercept(method, params, proceed):
        if method == "sendMediaGroup" or params.get("caption") == "n1":
            raise failing
        return await proceed()

    site.pages = {"/rows": rows("/a", "/a", "/a"), "/a": site.picture()}
    await world.start(site.tool(PHOTOS))
    world.telegram.intercept, failing = intercept, bad_request("IMAGE_PROCESS_FAILED")
    assert [one.text for one in await shown(world)] == ["n0", "n2"]
    failing = ApiError(502, "Bad Gateway")
    assert await shown(world) == []


async def test_nothing_is_fetched_for_a_refused_result_or_a_preview(sqlite_world, site):
    world, one = sqlite_world, 'photos.url = "{result.picture}"'
    site.pages = {"/rows": {"picture": "/a", "open": True}, "/a": site.picture()}
    more = '\nrequire = [{ that = "result.open" }]\n[tools.cancel_order]\npreview = "products"'
    await world.start(site.tool(one + more))
    await world.decide(world.clerk, await world.card(world.clerk))
    site.pages["/rows"]["open"] = False
    await shown(world)
    assert ({request.path for request in site.requests}, world.clerk.photos) == ({"/rows"}, [])


async def test_someone_who_loses_the_role_during_the_fetch_gets_no_photo(sqlite_world, site):
    world = sqlite_world

    async def after_the_reload(_request):
        await world.reload(site.tool(f'{PHOTOS}\nroles = ["manager"]'))
        return web.Response(body=site.picture())

    site.pages = {"/rows": rows("/a"), "/a": after_the_reload}
    await world.start(site.tool(PHOTOS))
    assert await shown(world) == []
    assert "1 of 1" in (await world.rows("SELECT result FROM audit WHERE tool = 'products'"))[0][0]


async def test_a_writes_photo_follows_its_receipt(sqlite_world, site):
    world = sqlite_world
    site.pages = {"/rows": {"ticket": "/qr", "seat": "7A"}, "/qr": site.picture()}
    settings = 'method = "POST"\nphotos = { url = "{result.ticket}", caption = "Seat {result.seat} for {name}" }'
    await world.start(site.tool(settings + '\nparameters.name.type = "string"', "book", "write"))
    card = await world.card(world.clerk, "book", name="Ann")
    await world.decide(world.clerk, card)
    assert ("Done" in card.text, [one.text for one in world.clerk.photos]) == (True, ["Seat 7A for Ann"])


async def test_check_warns_of_photos_that_no_named_host_could_serve(sqlite_world):
    start = 'bot.instructions = "Hi."\nmodel.name = "test"\n[tools.sum]\nkind = "calculator"\n'
    for photos, is_warned in [(PHOTOS, True), (PHOTOS.replace(" }", ', hosts = "cdn.example" }'), False)]:
        sqlite_world.config.write_text(start + photos)
        config = config_without_model(load_config(sqlite_world.config, environment=sqlite_world.environment))
        assert any("names no host" in str(one) for one in advice(config)) == is_warned


async def test_call_says_what_would_be_shown_and_why_not(sqlite_world, site, other):
    site.pages = {"/rows": rows("/a", f"{other.url}/b"), "/a": site.picture()}
    sqlite_world.configure(site.tool(PHOTOS))
    code, _, errors = await sqlite_world.command("call", "products", "{}")
    assert (code, "would get a photo (1 KB): n0" in errors, "photos.hosts" in errors) == (0, True, True)


@pytest.mark.parametrize(("size", "kind"), [((3000, 20), "PNG"), ((9800, 500), "JPEG"), ((50, 50), "WEBP")])
def test_a_picture_that_telegram_would_refuse_is_made_to_fit(site, size, kind):
    from PIL import Image

    from tools.pictures.images import as_photo

    made = Image.open(BytesIO(as_photo(site.picture(size, kind))))
    assert (made.format, sum(made.size) <= 10_000, max(made.size) <= 20 * min(made.size)) == ("JPEG", True, True)


def test_a_picture_too_large_to_decode_is_refused():
    from PIL import Image

    from tools.pictures.images import as_photo

    Image.new("1", (7000, 7000)).save(saved := BytesIO(), "PNG")
    with pytest.raises(Refused, match="pixels"):
        as_photo(saved.getvalue())


def test_a_host_is_named_only_in_full():
    hosts = Hosts(["https://shop.example/{id}", "https://{item.host}/a", "https://img.{zone}/"], ["*.cdn.example"])
    named = ["http://SHOP.example/a", "https://shop.example:443", "https://a.b.cdn.example/"]
    others = ["https://shop.example:8443", "https://shop.example.net", "https://acdn.example", "https://img/"]
    assert [address for address in named + others if URL(address) in hosts] == named


@pytest.mark.parametrize(
    ("sku", "folder", "address"),
    [
        ("a b#1", "x?y", "/x%3Fy/a%20b%231.jpg"),
        ("2030/a", "x", "/x/2030/a.jpg"),
        ("../a", "x", None),
        ("a", "..", None),
        ("a", "x/y", None),
    ],
)
def test_a_value_stays_in_its_place_in_the_address(sku, folder, address):
    settings = ToolSettings(photos={"url": "/{folder}/{result.sku}.jpg"})
    plan = plan_pictures(settings, {"folder": folder}, {"sku": sku}, str, is_partial=False)
    assert [one.address for one in plan.photos] == ([address] if address else [])
