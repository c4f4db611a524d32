import asyncio
import json

import pytest

from bot.chat.incoming import Author, Tap
from bot.chat.outgoing import Address
from bot.conversation.reception import receive
from bot.features.privacy import apply_retention
from storage import outbox
from tests.support.model_server import Say
from tests.support.world import GROUP, echo


async def forget(world, person):
    await world.decide(person, await world.ask(person, "/forget"))


async def everything_stored(world):
    tables = await world.app.database.table_names()
    return str([await world.rows(f"SELECT * FROM {table}") for table in sorted(tables)])


async def test_export_gives_a_user_their_own_data_only(world):
    await world.start()
    await world.ask(world.customer, "someone else's words")
    world.clerk.share_contact("15550000001")
    await world.quiet()
    await world.decide(world.clerk, await world.card(world.clerk))
    content = (await world.ask(world.clerk, "/export")).file.content
    data = json.loads(content)
    assert data["profile"]["phone"] == "+15550000001"
    assert [message["role"] for message in data["conversations"][0]] == ["user", "assistant", "tool", "assistant"]
    assert [(write["tool"], write["state"]) for write in data["writes"]] == [("cancel_order", "done")]
    assert b"someone else" not in content


async def test_export_gives_a_customer_no_raw_results(sqlite_world):
    world = sqlite_world
    await world.start()
    world.model.script = lambda seen: Say("It is pending.")
    await world.lookup(world.customer, "get_order", order_id="A1")
    content = (await world.ask(world.customer, "/export")).file.content
    assert (b"It is pending." in content, b"internal_id" in content) == (True, False)


async def test_forget_erases_what_was_said_and_keeps_writes_and_counters(world):
    world.shop.orders["A1"]["status"] = "private-result"
    await world.start("tools.refund.daily_caps = [{ max = 1 }]\nmodel.context_tokens = 600")
    world.model.script = lambda seen: Say("private-answer " * 30)
    world.clerk.share_contact("15550000001")
    await world.quiet()
    await world.decide(world.clerk, await world.card(world.clerk, "refund", order_id="B2", amount=5))
    await world.lookup(world.clerk, "get_order", order_id="A1")
    for _ in range(3):
        await world.ask(world.telegram.person(world.clerk.id, chat=GROUP), "@nod_playground_bot private-words")
        await world.ask(world.clerk, "private-words")
    await world.decide(world.clerk, await world.ask(world.clerk, "/forget"), "Cancel")
    assert "private-result" in await everything_stored(world)
    assert await world.rows("SELECT id FROM conversations WHERE summary IS NOT NULL")

    await forget(world, world.clerk)
    stored = await everything_stored(world)
    assert ("private-" in stored, "15550000001" in stored) == (False, False)
    assert await world.rows("SELECT tool FROM audit WHERE outcome = 'done'") == [("refund",)]
    await world.until(lambda: not any(b"private-" in file.read_bytes() for file in world.folder.glob("nodbot.db*")))
    assert not (await world.lookup(world.clerk, "refund", order_id="A1", amount=1)).buttons
    assert "private-" not in str(world.model.requests[-2].messages)


async def test_a_turn_in_progress_writes_nothing_into_erased_history(world):
    await world.start()
    world.model.script = lambda seen: asyncio.sleep(60)
    world.clerk.send("private-words")
    await world.until(lambda: world.model.requests)
    world.clerk.send("private-queued")
    await forget(world, world.clerk)
    assert "private-" not in await everything_stored(world)
    world.model.script = echo
    await world.ask(world.clerk, "Hello")
    assert len(world.model.requests[-1].messages) == 1


async def test_forget_drops_what_still_waits_to_be_sent(sqlite_world):
    world = sqlite_world
    await world.start()
    question = await world.ask(world.clerk, "/forget")
    await world.quiet()
    async with world.app.database.transaction() as tx:
        await outbox.add(tx, world.clerk.id, "sendMessage", outbox.OutboxBody("private-answer"))
        sender, data = Author(world.clerk.id, "", ""), question.buttons[0]["callback_data"]
        await receive(world.app.services, tx, Tap(sender, Address(sender.id), data, None, ""))
    await world.quiet()
    assert [message.text.split(".")[0] for message in world.clerk.messages[1:]] == ["Done"]


@pytest.mark.parametrize("button", ["Confirm", "Cancel"])
async def test_the_question_of_forget_loses_its_buttons(sqlite_world, button):
    world = sqlite_world
    await world.start()
    question = await world.ask(world.clerk, "/forget")
    await world.clerk.tap(question, button).answered()
    await world.quiet()
    assert question.buttons == []


async def test_only_its_asker_can_confirm_a_forget(sqlite_world):
    world = sqlite_world
    await world.start()
    await world.ask(world.customer, "Keep me")
    data = (await world.ask(world.clerk, "/forget")).buttons[0]["callback_data"]
    await world.customer.tap_data(world.customer.messages[0], data).answered()
    assert "Keep me" in await everything_stored(world)


async def test_an_approval_outlives_forget_and_reports_to_the_chat(world):
    bound = 'tools.refund.bind.phone = "user.phone"\ntools.refund.json.phone = "{phone}"\n'
    await world.start(bound + 'tools.refund.approval.role = "manager"')
    world.clerk.share_contact("15550000001")
    await world.quiet()
    await world.decide(world.clerk, await world.card(world.clerk, "refund", order_id="B2", amount=5))
    await forget(world, world.clerk)
    await world.decide(world.manager, world.manager.messages[0], "Approve")
    assert world.shop.writes[0].body == {"amount": 5, "phone": "+15550000001"}
    assert "Done" in world.clerk.messages[-1].text
    await world.ask(world.clerk, "Hello")
    assert len(world.model.requests[-1].messages) == 1


async def test_retention_erases_whole_old_turns_and_keeps_writes_for_their_own_time(world):
    await world.start("retention = { history_days = 30, writes_days = 365 }")
    await world.lookup(world.clerk, "get_order", order_id="A1")
    await world.decide(world.clerk, await world.card(world.clerk))

    async def age_by(days):
        async with world.app.database.transaction() as tx:
            for table, column in [("turns", "at"), ("audit", "at"), ("confirmations", "changed_at")]:
                await tx.run(f"UPDATE {table} SET {column} = {column} - {days * 86_400}")

    await age_by(31)
    await world.ask(world.clerk, "recent")
    await apply_retention(world.app.services)
    await world.ask(world.clerk, "now")
    assert [one.text.split()[0] for one in world.model.requests[-1].messages] == ["recent", "Heard:", "now"]
    assert await world.rows("SELECT outcome FROM audit ORDER BY id") == [("pending",), ("done",)]
    await age_by(365)
    await apply_retention(world.app.services)
    assert not await world.rows("SELECT 1 FROM audit UNION ALL SELECT 1 FROM confirmations")
