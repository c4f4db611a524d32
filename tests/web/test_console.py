"""The console's login, its guards and its pages."""

import time
from datetime import UTC, datetime

from aiohttp import web

from bot.features import console_login
from storage import audit, audit_search, browsing
from storage.audit_search import Search, Term
from tests.support.ports import Ports, login_token, replica
from tests.support.world import ADMIN, CLERK, GROUP, a_world

PAGES = (
    "/",
    "/conversations/1/case",
    "/conversations",
    "/conversations/1",
    "/turns/1",
    "/writes",
    "/audit",
    "/tools",
    "/messages",
    "/improve",
)
ACTS = ("/pause", "/resume", "/writes/abc/done", "/logout")


async def test_only_an_admin_in_private_gets_a_link_and_only_when_it_is_configured(sqlite_world, ports):
    world = sqlite_world
    await world.start()
    assert "do not know" in (await world.ask(world.admin, "/console")).text
    await world.restart(ports.tables("console"))
    assert "do not know" in (await world.ask(world.clerk, "/console")).text
    assert "private chat" in (await world.ask(world.telegram.person(ADMIN, chat=GROUP), "/console")).text
    assert f"{ports.console.url}/login?token=" in (await world.ask(world.admin, "/console")).text


async def test_a_link_survives_a_scanner_works_once_and_expires(sqlite_world, ports, monkeypatch):
    world, console = sqlite_world, ports.console
    await world.start(ports.tables("console"))
    token = await login_token(world)
    for _ in range(2):
        assert (await console.get(f"/login?token={token}")).status == 200
    assert {(await console.get(path)).status for path in PAGES} == {403}
    assert {(await console.post(path)).status for path in ACTS} == {403}
    assert (
        await console.get("/", headers={"Cookie": f"nodbot_session_{world.app.services.username}={token}"})
    ).status == 403
    cookie = (await console.post("/login", data={"token": token}, allow_redirects=False)).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Strict" in cookie
    assert (await console.get("/")).status == 200
    no_session = {f"nodbot_session_{world.app.services.username}": ""}
    assert (await console.post("/login", data={"token": token}, cookies=no_session)).status == 403
    stored = repr(await world.rows("SELECT * FROM console_tokens") + await world.rows("SELECT * FROM audit"))
    assert token not in stored
    assert cookie.partition(";")[0].partition("=")[2] not in stored
    assert "Logged out" in (await console.post("/logout")).text
    assert (await console.get("/", headers={"Cookie": cookie.partition(";")[0]})).status == 403
    monkeypatch.setattr(console_login, "LINK_SECONDS", 0)
    assert (await console.post("/login", data={"token": await login_token(world)})).status == 403


async def test_a_session_works_on_every_replica_until_its_owner_is_no_admin(postgres_world, ports):
    world, second = postgres_world, Ports(ports.console.session)
    await world.start(ports.tables("console"))
    await world.ask(world.admin, f"/grant {CLERK} admin")
    await ports.log_in(world, world.clerk)
    async with replica(world, second.tables("console")):
        assert (await second.console.get("/")).status == 200
        await world.ask(world.admin, f"/revoke {CLERK} admin")
        assert [(await one.console.get("/")).status for one in (ports, second)] == [403, 403]


async def test_logging_in_to_another_bots_console_on_this_host_keeps_the_session(sqlite_world, ports, tmp_path):
    await sqlite_world.start(ports.tables("console"))
    await ports.log_in(sqlite_world)
    (folder := tmp_path / "other").mkdir()
    async with a_world(folder, folder / "nodbot.db") as other:
        other.telegram.me["username"] = "other_bot"
        await other.start((its_ports := Ports(ports.console.session)).tables("console"))
        await its_ports.log_in(other)
        assert (await ports.console.get("/")).status == 200


async def test_other_sites_can_neither_read_nor_act(sqlite_world, ports):
    world, console = sqlite_world, ports.console
    await world.start(ports.tables("console", "monitoring") + 'console.url = "https://Console.example.com/"')
    await ports.log_in(world)
    assert "https://Console.example.com/login?token=" in world.admin.messages[-1].text
    assert (await console.get("/", headers={"Host": "console.example.com"})).status == 200
    assert (await console.get("/", headers={"Host": "other.example"})).status == 403
    assert (await ports.monitoring.get("/metrics", headers={"Host": "other.example"})).status == 403
    for headers in ({}, {"Origin": "null"}, {"Origin": "https://other.example"}, {"Origin": ports.monitoring.url}):
        assert {(await console.post(path, headers)).status for path in ACTS} == {403}
    assert (await console.get("/pause")).status == 405
    assert "are paused" not in await console.text_of("/writes")


async def test_an_unknown_write_is_settled_once_as_in_the_chat(world, ports):
    async def failure(_request):
        return web.Response(status=500)

    await world.start(ports.tables("console"))
    world.shop.on_write = failure
    await world.decide(world.clerk, await world.card(world.clerk, "refund", order_id="A1", amount=12.5))
    chat_card = world.admin.messages[-1]
    await world.card(world.manager)
    ids = dict(await world.rows("SELECT state, id FROM confirmations"))
    await ports.log_in(world)
    page = await ports.console.text_of("/writes")
    assert page.index("Outcome unknown") < page.index("Refund 12.50 on order A1") < page.index("cancel_order pending")
    assert "<b>pending</b>" in (await ports.console.post(f"/writes/{ids['pending']}/done")).text
    for verdict in ("not-done", "done"):
        assert "<b>not done</b>" in (await ports.console.post(f"/writes/{ids['unknown']}/{verdict}")).text
    await world.told(world.clerk, "An admin has checked this.")
    await world.until(lambda: not chat_card.buttons)
    assert await world.rows("SELECT detail FROM audit WHERE outcome = 'failed'") == [(f"settled by {ADMIN}",)]
    assert len(world.shop.writes) == 1


async def test_the_pause_switch_is_the_chats_own(sqlite_world, ports):
    world = sqlite_world
    await world.start(ports.tables("console"))
    await ports.log_in(world)
    assert "All writes are paused" in (await ports.console.post("/pause")).text
    await world.told(world.admin, "has paused all writes")
    assert not (await world.lookup(world.clerk, "cancel_order", order_id="A1")).buttons
    await ports.console.post("/resume")
    await world.card(world.clerk)
    assert "/pause ok" in await ports.console.text_of("/audit")


async def test_conversations_show_their_turns_and_forget_removes_them(world, ports):
    console, ann = ports.console, world.telegram.person(5, first_name="Анна")
    await world.start(ports.tables("console"))
    await ports.log_in(world)
    await world.lookup(ann, "get_order", order_id="needle-9")
    for number in range(6):
        await world.ask(world.clerk, f"Question {number}")
    listed = await console.text_of("/conversations")
    assert listed.index("User 200") < listed.index("Анна")
    for who in ("анна", "5"):
        listed = await console.text_of(f"/conversations?who={who}")
        assert ("Анна" in listed, "User 200" in listed) == (True, False)
    newest = await console.text_of("/turns/7")
    assert ("Question 5" in newest, "Question 0" in newest, "Older turns" in newest) == (True, False, True)
    assert "Question 0" in await console.text_of("/turns/2")
    assert "needle-9" in await console.text_of("/turns/1")
    assert "needle-9" in await console.text_of("/audit?text=NEEDLE")
    await world.decide(ann, await world.ask(ann, "/forget"))
    assert "No entry matches" in await console.text_of("/audit?text=needle")
    assert "id 5" not in await console.text_of("/conversations")
    assert (await console.get("/turns/1")).status == 404
    for query in ("user=x", "before=" + "9" * 30, "until=soon", "until=9999-12-31", "text=%00", "text=" + "x" * 201):
        assert (await console.get(f"/audit?{query}")).status == 400


async def test_a_search_in_stretches_finds_every_row_once(world, monkeypatch):
    monkeypatch.setattr(audit_search, "_FIRST_STRIDE", 6)
    monkeypatch.setattr(audit_search, "_SEARCH_SECONDS", 0)
    await world.start()
    start, words = datetime(2026, 1, 1, tzinfo=UTC).timestamp(), ("Иван", "100%", "a_b", "axb", "wow!")
    entries = [
        audit.Entry(i % 3, f"tool{i % 2}", "read", "ok" if i % 7 else "error", words[i % 5], at=start + i * 1800)
        for i in range(70)
    ]
    async with world.app.database.transaction() as tx:
        for entry in entries:
            await audit.record(tx, entry)
    for search, wanted in [
        (Search(), lambda _: True),
        (Search([Term(["иван"])]), lambda one: one.arguments == "Иван"),
        (Search([Term(["%"])]), lambda one: one.arguments == "100%"),
        (Search([Term(["A_B"])], user_id=1), lambda one: one.arguments == "a_b" and one.user_id == 1),
        (Search([Term(["!"])], tool="tool0"), lambda one: one.arguments == "wow!" and one.tool == "tool0"),
        (Search(outcome="error", until=start + 86_400), lambda e: e.outcome != "ok" and e.at < start + 86_400),
        (Search(until=time.time()), lambda _: True),
    ]:
        times, before = [], browsing.NEWEST
        while before:
            found = await audit_search.search(world.app.database, search, before, 4)
            times, before = times + [row["at"] for row in found.rows], found.resume_before
        assert times == [entry.at for entry in reversed(entries) if wanted(entry)] != []
