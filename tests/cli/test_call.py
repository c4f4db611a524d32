import asyncio
import json
import signal
import sys

import pytest
from aiohttp import web

from tests.support import mcp_server
from tests.support.terminal import at_a_terminal

REFUND = ("call", "refund", '{"order_id": "A1", "amount": 20}')
CAPPED = 'tools.refund.daily_caps = [{ per = "bot", sum = "amount", max = 30 }]'


async def outcomes(world):
    return [row[0] for row in await world.rows("SELECT outcome FROM audit WHERE effect = 'write' ORDER BY id")]


async def test_tools_lists_what_the_model_is_sent_and_needs_no_key(nodbot, sqlite_world):
    world = sqlite_world
    await world.start()
    await world.ask(world.customer, "Hello")
    await world.stop()
    del world.environment["TELEGRAM_BOT_TOKEN"], world.environment["OPENAI_API_KEY"]
    sent = [tool["function"] for tool in world.model.requests[0].body["tools"]]
    listed = json.loads((await nodbot(world, "tools", "--json", "--as", 1)).out)
    assert [{key: one[key] for key in ("name", "description", "parameters")} for one in listed] == sent
    everything = {one["name"]: one["effect"] for one in json.loads((await nodbot(world, "tools", "--json")).out)}
    assert (everything["get_order"], everything["refund"]) == ("read", "write")
    assert "refund(order_id, amount)  write" in (await nodbot(world, "tools")).out


async def test_a_read_prints_just_its_result_and_passes_the_gate(nodbot, world):
    ran = await nodbot(world, "call", "get_order", '{"order_id": "A1"}', "--as", 1)
    assert (ran.code, json.loads(ran.out)) == (0, {"status": "pending", "total": 30, "internal_id": 71})
    for words, reason in [
        (("get_order", '{"order_id": "B2"}'), "No such order"),
        (("get_order", "{order_id: 1}"), "not valid JSON"),
        (("get_order", "\udcff"), "not valid JSON"),
        (REFUND[1:], "not offered"),
        (("nothing",), "There is no tool"),
    ]:
        ran = await nodbot(world, "call", *words, "--as", 1)
        assert (ran.code, ran.out) == (1, "") and reason in ran.err
    assert await world.rows("SELECT user_id, outcome FROM audit ORDER BY id") == [(1, "ok"), *[(1, "refused")] * 5]


async def test_the_tool_of_an_mcp_server_can_be_called(nodbot, sqlite_world, monkeypatch):
    monkeypatch.setattr("tools.kinds.mcp.WAIT_AT_START", 60)
    command, args = json.dumps(sys.executable), json.dumps(["-S", mcp_server.__file__])
    sqlite_world.configure(f'mcp_servers.s = {{ command = {command}, args = {args}, read = ["echo"] }}')
    ran = await nodbot(sqlite_world, "call", "s_echo", '{"customer": "Ann"}')
    assert (ran.code, ran.err) == (0, "")
    assert json.loads(ran.out)["arguments"] == {"customer": "Ann"}


async def test_a_server_that_is_down_is_named_in_place_of_its_tool(nodbot, sqlite_world):
    sqlite_world.configure('mcp_servers.s.command = "python server.py"')
    ran = await nodbot(sqlite_world, "call", "s_echo")
    assert ran.code == 1 and "mcp_servers.s has listed no tools" in ran.err
    assert "its arguments go in args" in (await nodbot(sqlite_world, "check")).out


async def test_the_operator_has_the_admins_identity_or_none(nodbot, sqlite_world):
    tool = 'tools.get_order = { url = "/{me}/A1", bind.me = "user.telegram_id", parameters.order_id.optional = true }\n'
    sqlite_world.configure(tool)
    assert (await nodbot(sqlite_world, "call", "get_order")).code == 0
    sqlite_world.configure(tool + "roles.admin = []\nbot.public = false")
    assert "--as" in (await nodbot(sqlite_world, "call", "get_order")).err
    assert "not public" in (await nodbot(sqlite_world, "call", "get_order", "--as", 5)).err
    assert [seen.path for seen in sqlite_world.shop.requests] == ["/100/A1"]


async def test_a_tool_that_only_the_bot_calls_is_explained(nodbot, sqlite_world):
    sqlite_world.configure("tools.get_order.roles = []")
    assert "only the bot calls it" in (await nodbot(sqlite_world, "call", "get_order")).err


@pytest.mark.parametrize(
    ("toml", "typed", "reason"),
    [
        ("", None, "needs a terminal"),
        ("", [""], "Declined"),
        ('bot.writes = "off"', [], 'writes = "off"'),
        ('tools.refund.approval.role = "manager"', [], "needs approval"),
        ('tools.refund.daily_caps = [{ sum = "amount", max = 10 }]', [], "daily limit"),
        ("limits.confirmation_seconds = 1e-9", ["y"], "expired"),
    ],
)
async def test_a_write_is_refused_and_audited(nodbot, types, sqlite_world, toml, typed, reason):
    sqlite_world.configure(toml)
    if typed is not None:
        types(*typed)
    ran = await nodbot(sqlite_world, *REFUND)
    assert (ran.code, ran.out) == (1, "") and reason in ran.err
    assert not sqlite_world.shop.writes and await outcomes(sqlite_world) == ["refused"]


async def test_a_write_runs_after_a_yes_and_shares_the_pause_and_caps_of_a_running_bot(nodbot, types, world):
    await world.start(CAPPED)
    await world.ask(world.admin, "/pause")
    types("y")
    assert "paused" in (await nodbot(world, *REFUND)).err
    await world.ask(world.admin, "/resume")
    ran = await nodbot(world, *REFUND)
    assert (ran.code, json.loads(ran.out)) == (0, {"reference": "R1"}) and "Refund 20.00 on order A1" in ran.err
    assert await outcomes(world) == ["refused", "running", "done"]
    assert "daily limit" in (await world.lookup(world.clerk, "refund", order_id="B2", amount=20)).text
    (write,) = world.shop.writes
    assert await world.rows("SELECT id, state FROM confirmations") == [(write.key, "done")]


async def test_a_repeat_is_pointed_out_in_the_terminal_and_in_the_chat(nodbot, types, sqlite_world):
    types("y", "n")
    assert "identical" not in (await nodbot(sqlite_world, *REFUND)).err
    assert "identical" in (await nodbot(sqlite_world, *REFUND)).err
    await sqlite_world.start()
    assert "already done" in (await sqlite_world.card(sqlite_world.clerk, "refund", order_id="A1", amount=20)).text


async def test_a_record_that_changes_before_the_yes_stops_the_write(nodbot, types, sqlite_world):
    sqlite_world.configure('tools.refund.preview = "get_order"')
    types(lambda: sqlite_world.shop.orders["A1"].update(total=5) or "y")
    ran = await nodbot(sqlite_world, *REFUND)
    assert ran.code == 1 and "Total: 30" in ran.err and "has changed" in ran.err
    assert not sqlite_world.shop.writes


@pytest.mark.parametrize(("status", "outcome", "next_code"), [(422, "failed", 0), (500, "unknown", 1)])
async def test_only_a_certain_failure_gives_its_cap_back(nodbot, types, sqlite_world, status, outcome, next_code):
    sqlite_world.configure(CAPPED)
    sqlite_world.shop.on_write = lambda _request: asyncio.sleep(0, web.json_response({}, status=status))
    types("y", "y")
    assert (await nodbot(sqlite_world, *REFUND)).code == 1
    assert await outcomes(sqlite_world) == ["running", outcome] and len(sqlite_world.shop.writes) == 1
    sqlite_world.shop.on_write = None
    assert (await nodbot(sqlite_world, *REFUND)).code == next_code


@pytest.mark.integration
async def test_a_crash_during_the_write_leaves_it_for_an_admin_to_settle(sqlite_world):
    world, released = sqlite_world, asyncio.Event()

    async def hold(_request):
        await released.wait()

    world.shop.on_write = hold
    await world.start()
    async with at_a_terminal(world, *REFUND) as terminal:
        await terminal.answer("Run this write?", "y")
        await world.until(lambda: world.shop.writes)
        await world.kill(signal.SIGKILL)
    released.set()
    await world.told(world.admin, "Did it take effect?")  # once the terminal's lease has lapsed
    card = await world.ask(world.admin, "/pending")
    assert "Refund 20.00 on order A1" in card.text
    await world.decide(world.admin, card, "It was done")
    assert await outcomes(world) == ["running", "unknown", "done"] and len(world.shop.writes) == 1


async def test_a_write_that_returns_a_file_is_recorded_as_done(nodbot, types, sqlite_world):
    (sqlite_world.folder / "a.pdf").write_bytes(b"%PDF\xff")
    source = 'from pathlib import Path\ndef issue() -> Path:\n    "Issue an invoice."\n'
    (sqlite_world.folder / "billing.py").write_text(source + '    return Path(__file__).with_name("a.pdf")')
    sqlite_world.configure('tools.issue = { kind = "python", function = "billing.py:issue" }')
    types("y")
    ran = await nodbot(sqlite_world, "call", "issue")
    assert ran.code == 0 and "neither sent nor saved" in ran.err
    assert await outcomes(sqlite_world) == ["running", "done"]


async def test_the_admins_are_asked_about_an_unknown_write_as_in_the_chat(nodbot, types, world):
    await world.start()
    world.shop.on_write = lambda _request: asyncio.sleep(0, web.Response(status=500))
    types("y")
    assert "Outcome unknown" in (await nodbot(world, *REFUND)).err
    question = await world.told(world.admin, "Did it take effect?")
    assert "Refund 20.00 on order A1" in question.text and "nodbot call" in question.text


async def test_a_write_that_is_running_cannot_be_settled(nodbot, types, sqlite_world):
    world = sqlite_world
    await world.start()

    async def try_to_settle(_request):
        nothing = await world.ask(world.admin, "/pending")
        assert "Nothing is waiting" in nothing.text
        assert "Working" in await world.admin.tap_data(nothing, f"c:{world.shop.writes[0].key}:x").answered()

    world.shop.on_write = try_to_settle
    types("y")
    assert (await nodbot(world, *REFUND)).code == 0 and await outcomes(world) == ["running", "done"]


async def test_a_late_success_that_contradicts_an_admin_is_told(nodbot, types, sqlite_world, monkeypatch):
    world = sqlite_world
    await world.start("tools.refund.timeout_seconds = 0.05")

    async def outlasts_its_limit(_action, _invocation):
        await world.decide(world.admin, await world.told(world.admin, "Did it take effect?"), "It was not done")
        return {"reference": "R1"}

    monkeypatch.setattr("bot.confirmations.execute._GRACE_SECONDS", 0)
    monkeypatch.setattr(type(world.app.services.config.toolbox.tools["refund"].action), "run", outlasts_its_limit)
    monkeypatch.setattr(world, "quiet", lambda: world.until(lambda: not world.admin.messages[0].buttons))
    types("y")
    assert (await nodbot(world, *REFUND)).code == 0
    assert "Done" in (await world.told(world.admin, "contradicts")).text


async def test_ctrl_c_at_the_question_declines(nodbot, types, sqlite_world):
    def press_ctrl_c():
        raise KeyboardInterrupt

    types(press_ctrl_c)
    assert "Declined. Nothing was changed." in (await nodbot(sqlite_world, *REFUND)).err
    assert await outcomes(sqlite_world) == ["refused"] and not sqlite_world.shop.writes


async def test_ctrl_c_during_the_write_is_told_and_recorded_as_unknown_with_no_bot_running(sqlite_world, request):
    world = sqlite_world
    world.shop.on_write = lambda _request: asyncio.Event().wait()
    # A shell starts background jobs with SIGINT ignored, and the command would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    async with at_a_terminal(world, *REFUND) as terminal:
        await terminal.answer("Run this write?", "y")
        await world.until(lambda: world.shop.writes)
        await world.kill(signal.SIGINT)
        assert "Outcome unknown" in terminal.screen
    assert await outcomes(world) == ["running", "unknown"]


async def test_nothing_uses_the_database_while_the_question_blocks_the_event_loop(
    nodbot, types, sqlite_world, monkeypatch
):
    started = []
    monkeypatch.setattr("bot.runtime.jobs.Jobs.every", lambda *job: started.append(job))
    types(lambda: "n" if started else "y")
    assert (await nodbot(sqlite_world, *REFUND)).code == 0 and started
