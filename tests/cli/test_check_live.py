"""`nodbot check --live` goes through a round in an admin's chat, and takes nothing that is meant for the bot."""

import asyncio
import signal

import pytest

from bot.checking import live_chat, live_updates
from bot.playground.server import ApiError, CutConnection
from bot.telegram import activity
from tests.support.live_admin import PRIVATE, card_in, follow, outcomes
from tests.support.model_server import Call, Fail, Say


def uses_the_tool(seen):
    return Say("It is open.") if seen.messages[-1].role == "tool" else Call([(*seen.tools, {})])


@pytest.fixture(autouse=True)
def _without_pauses(monkeypatch):
    monkeypatch.setattr(live_updates, "_RIVAL_SECONDS", 0)
    monkeypatch.setattr(live_updates, "_REST_SECONDS", 0.02)
    monkeypatch.setattr(live_chat, "_START_SECONDS", 0.02)
    monkeypatch.setattr(activity, "_DRAFT_SECONDS", 0.01)


@pytest.fixture
def live(nodbot):
    """Runs the check while people act."""

    async def run(world, *acting, options=()):
        world.model.script = uses_the_tool
        ran, *_ = await asyncio.gather(nodbot(world, "check", "--live", *options), *acting)
        return ran

    return run


def not_ok(ran):
    return {name: outcome for name, outcome in outcomes(ran.out).items() if outcome != "ok"}


def methods(world):
    return [call.method for call in world.telegram.calls]


def refuse(world, refused, error, when=lambda params: True):
    async def intercept(method, params, proceed):
        if method == refused and when(params):
            raise error
        return await proceed()

    world.telegram.intercept = intercept


UNHEARD = {"updates": "failed", "tap": "skipped", "file in": "skipped"}


async def test_a_whole_round_passes_and_its_report_holds_nothing_private(live, sqlite_world):
    world = sqlite_world
    admin = world.telegram.person(7654321, first_name="Zoltan", username="zoltan_k", started=True)
    world.configure("roles.admin = [7654321]")
    world.model.tokens = (120, 7)
    tapping = asyncio.create_task(follow(world, admin))
    ran = await live(world, tapping)
    assert ran.code == 0 and not not_ok(ran), ran.out
    assert {"message", "draft", "card", "tap", "edit", "photo", "file out", "file in", "model"} <= {*outcomes(ran.out)}
    greeting, card, photo, file, *_ = admin.messages
    assert greeting.entities and len(admin.drafts) == 2 and photo in admin.photos and file.file.content
    assert "Your tap arrived" in card.text and not card.buttons and tapping.result().answer
    assert f"{len(PRIVATE)} bytes were downloaded" in ran.out and "240 tokens in (0 cached), 14 out" in ran.out
    assert "tap the button" in ran.err and "send the bot a file" in ran.err
    private = ("7654321", "Zoltan", "zoltan_k", "passport", "my caption", "own words", world.telegram.token, "sk-test")
    assert not [one for one in private if one in ran.out + ran.err]
    assert not (world.telegram.unacknowledged or world.telegram.refusals or world.database.exists())
    assert not world.shop.writes and all(len(seen.tools) == 1 for seen in world.model.requests)


async def test_other_messages_are_left_for_the_bot_which_skips_the_replies_to_the_check(live, world):
    world.customer.send("Before")
    world.admin.send("Mine")

    async def act():
        await card_in(world, world.admin)
        world.other_customer.send("Meanwhile")
        await follow(world, world.admin)

    script, ran = world.model.script, await live(world, act())
    assert ran.code == 0, ran.out
    seen = len(world.admin.messages)
    world.model.script = script
    await world.start()
    for person, text in ((world.customer, "Before"), (world.other_customer, "Meanwhile"), (world.admin, "Mine")):
        await world.told(person, f"Heard: {text}")
    await world.quiet()
    assert len(world.admin.messages) == seen + 1 and methods(world).count("getFile") == 1


async def test_a_message_between_the_admins_replies_is_not_acknowledged(live, sqlite_world):
    world = sqlite_world

    async def act():
        world.admin.tap(await card_in(world, world.admin), "Confirm")
        world.customer.send("Between")
        await world.told(world.admin, "send me a file")
        world.admin.send_file("photo", b"picture")

    assert (await live(world, act())).code == 0
    assert world.telegram.unacknowledged[0]["message"]["text"] == "Between"


async def test_a_full_queue_is_left_whole(live, sqlite_world):
    for number in range(120):
        sqlite_world.customer.send(str(number))
    ran = await live(sqlite_world)
    assert not_ok(ran) == UNHEARD and "Let `nodbot run` answer them" in ran.out
    assert len(sqlite_world.telegram.unacknowledged) == 120


async def test_a_running_bot_is_noticed_without_a_poll(live, world):
    await world.start()
    await world.until(lambda: any(call.params.get("timeout") for call in world.telegram.calls))
    polls = methods(world).count("getUpdates")
    ran = await live(world)
    assert ran.code == 1 and not_ok(ran) == UNHEARD and "stop `nodbot run`" in ran.out
    assert methods(world).count("getUpdates") == polls and not world.telegram.refusals


async def test_a_webhook_is_left_in_place_and_its_address_is_not_shown(live, sqlite_world):
    world = sqlite_world
    await world.telegram._updates.set_webhook({"url": f"{world.shop.url}/hidden-path"})
    ran = await live(world)
    assert not_ok(ran) == UNHEARD and "A webhook is set" in ran.out and "hidden-path" not in ran.out
    assert not {"getUpdates", "setWebhook", "deleteWebhook"} & set(methods(world))


async def test_it_gives_way_for_good_to_a_poller_elsewhere(live, sqlite_world):
    world = sqlite_world
    refuse(world, "getUpdates", ApiError(409, "Conflict: terminated by other getUpdates"), lambda one: one["timeout"])
    ran = await live(world)
    assert not_ok(ran) == {"tap": "failed", "file in": "failed"} and "Stop that program" in ran.out
    assert len(world.telegram.refusals) == 1


async def test_only_the_chosen_admin_counts_and_later_steps_run_after_a_timeout(live, sqlite_world):
    world, chosen = sqlite_world, sqlite_world.manager
    world.configure("roles.admin = [100, 300]")

    async def act():
        card = await card_in(world, chosen)
        world.admin.tap(card, "Confirm")
        chosen.tap_data(card, "c:another:y")
        await world.told(chosen, "send me a file")
        world.admin.send_file("document", b"not theirs")

    ran = await live(world, act(), options=("--admin", 300, "--wait", 1))
    assert ran.code == 1 and not_ok(ran) == {"tap": "failed", "file in": "failed"} and "--wait" in ran.out
    assert not world.admin.messages and len(world.telegram.unacknowledged) == 3
    assert not any(one.buttons for one in chosen.messages)


async def test_it_waits_for_an_admin_to_start_the_bot(live, sqlite_world):
    world, admin = sqlite_world, sqlite_world.customer
    world.configure("roles.admin = [1]")

    async def act():
        await world.until(lambda: world.telegram.refusals)
        admin.send("/start")
        await follow(world, admin)

    ran = await live(world, act())
    assert ran.code == 0 and "https://t.me/nod_playground_bot and press Start" in ran.err


@pytest.mark.parametrize(
    ("admins", "options", "step", "fix"),
    [
        ("[]", (), "admin", "admin = [ID]"),
        ("[100]", ("--admin", 200), "admin", "not an admin's id"),
        ("[1]", ("--wait", 1), "message", "press Start"),
    ],
)
async def test_without_an_admins_chat_the_model_is_still_tried(live, sqlite_world, admins, options, step, fix):
    sqlite_world.configure(f"roles.admin = {admins}")
    ran = await live(sqlite_world, options=options)
    assert [name for name, outcome in not_ok(ran).items() if outcome == "failed"] == [step]
    assert ran.code == 1 and fix in ran.out and outcomes(ran.out)["model"] == "ok" and not sqlite_world.clerk.messages


@pytest.mark.parametrize(
    ("method", "error", "step", "words"),
    [
        ("sendMessage", ApiError(400, "Bad Request: can't parse entities"), "message", "parse entities"),
        ("sendMessageDraft", ApiError(404, "Not Found"), "draft", "Update the Bot API server"),
        ("editMessageText", ApiError(400, "Bad Request: message can't be edited"), "edit", "can't be edited"),
        ("sendPhoto", ApiError(400, "Bad Request: IMAGE_PROCESS_FAILED"), "photo", "refused sendPhoto"),
        ("sendDocument", CutConnection(), "file out", "Check the network"),
        ("getFile", ApiError(400, "Bad Request: invalid file_id"), "file in", "refused getFile"),
    ],
)
async def test_a_failure_that_the_bot_would_work_around_fails_its_step(live, sqlite_world, method, error, step, words):
    world = sqlite_world
    refuse(world, method, error, lambda params: method != "sendMessage" or "check --live" in params["text"])
    ran = await live(world, follow(world, world.admin))
    assert ran.code == 1 and not_ok(ran) == {step: "failed"} and words in ran.out, ran.out


@pytest.mark.parametrize(
    ("role", "answer", "words"),
    [("user", Say("Yes."), "did not call it"), ("tool", Fail(400, "No."), "failed when given its result")],
)
async def test_a_working_fallback_does_not_cover_for_the_model(nodbot, sqlite_world, role, answer, words):
    def script(seen):
        return answer if (seen.body["model"], seen.messages[-1].role) == ("test", role) else uses_the_tool(seen)

    sqlite_world.configure('roles.admin = []\nmodel.fallback.name = "spare"')
    sqlite_world.model.script = script
    ran = await nodbot(sqlite_world, "check", "--live")
    assert not_ok(ran)["model"] == "failed" and words in ran.out and outcomes(ran.out)["model.fallback"] == "ok"


@pytest.mark.integration
async def test_ctrl_c_ends_the_installed_command_with_a_report_and_closes_the_card(sqlite_world):
    world = sqlite_world
    world.customer.send("Waiting")
    running = asyncio.create_task(world.command("check", "--live"))
    card = await card_in(world, world.admin)
    await world.until(lambda: methods(world).count("getUpdates") > 1)
    world.processes[0].send_signal(signal.SIGINT)
    code, report, errors = await running
    assert code == 130 and outcomes(report)["tap"] == "failed" and "Interrupted: " in report
    assert "Traceback" not in errors and not card.buttons and len(world.telegram.unacknowledged) == 1
