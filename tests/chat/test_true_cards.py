"""What a card says is true whenever it is read."""

import asyncio
import re

import pytest
from aiohttp import web

from bot.confirmations import service
from bot.confirmations.execute import Ending, Write
from bot.locales.words import languages, words_for
from storage import confirmations, conversations
from storage.confirmation_records import Outcome, State

PREVIEW = 'tools.cancel_order.preview = "get_order"\n'
APPROVAL = 'tools.refund.approval.role = "manager"\n'
CANCEL = {"en": "cancel", "es": "cancel", "ru": "отмен", "zh": "取消", "de": "storn|abbr|abgebr|absag", "fr": "annul"}
CANCEL |= {
    "pt": "cancel|anul",
    "uk": "скасу|скасо|відмін",
    "tr": "ptal|vazge",
    "ar": "لغ[ايى]",
    "fa": "لغو|انصراف|کنسل",
}


@pytest.mark.parametrize("language", sorted(languages()))
async def test_declining_a_cancellation_never_reads_as_cancelling(sqlite_world, language):
    world = sqlite_world
    await world.start('tools.cancel_order.title = "X"')
    world.clerk.user["language_code"] = language
    card = await world.card(world.clerk)
    labels = [button["text"] for button in card.buttons]
    toast = await world.decide(world.clerk, card, words_for(language)("Decline"))
    said = " ".join([*labels, toast, *(message.text for message in world.clerk.messages), *world.last_results]).lower()
    assert not re.search(CANCEL[language], said) and "cancel" not in said and "declined" in said


async def unknown_cancellation(world):
    async def cancel_and_fail(_request):
        world.shop.orders["A1"]["status"] = "cancelled"
        return web.Response(status=502)

    world.shop.on_write = cancel_and_fail
    await world.decide(world.clerk, card := await world.card(world.clerk))
    return card, world.admin.messages[-1]


async def test_whoever_settles_an_unknown_write_sees_the_record_before_and_now(world):
    await world.start(PREVIEW)
    card, question = await unknown_cancellation(world)
    before, _, now = question.text.partition("The record now")
    assert "before this action:\nStatus: pending" in before and "Status: cancelled" in now
    assert "now" not in card.text.replace("unknown", "")

    world.shop.orders["A1"]["status"] = "refunded"
    await world.decide(world.admin, question, "Read the record again")
    assert "Status: refunded" in question.text
    world.shop.on_read = lambda _request: asyncio.sleep(0, web.Response(status=503))
    again = await world.ask(world.admin, "/pending")
    await world.quiet()
    assert "could not be read" in again.text and "refunded" not in again.text
    await world.decide(world.admin, question, "It was done")
    assert "Done" in card.text and "The record now" not in question.text


async def test_choosing_a_value_to_edit_and_then_confirming_gives_one_receipt(sqlite_world):
    world = sqlite_world
    await world.start()
    card = await world.card(world.clerk, "refund", order_id="B2", amount=5)
    await world.decide(world.clerk, card, "Edit")
    await world.decide(world.clerk, world.clerk.messages[-1], "Amount")
    await world.decide(world.clerk, card)
    assert [message for message in world.clerk.messages if "✅ Done" in message.text] == [card]


@pytest.mark.parametrize(("take", "give"), [("/block 5", "/unblock 5"), ("/revoke 5 clerk", "/grant 5 clerk")])
async def test_waiting_writes_do_not_come_back_with_the_access(world, take, give):
    await world.start(APPROVAL)
    clerk = world.telegram.person(5)
    await world.ask(world.admin, "/grant 5 clerk")
    await world.decide(clerk, await world.card(clerk, "refund", order_id="B2", amount=5))
    card, copy = await world.card(clerk), world.manager.messages[-1]
    confirm, approve = card.buttons[0]["callback_data"], copy.buttons[0]["callback_data"]
    for command in (take, give):
        await world.ask(world.admin, command)
    await clerk.tap_data(card, confirm).answered()
    await world.manager.tap_data(copy, approve).answered()
    await world.quiet()
    assert not (world.shop.writes or card.buttons or copy.buttons)
    assert "no longer available to you" in card.text and "may no longer" in copy.text


async def test_forget_keeps_only_the_writes_that_ran_or_may_have(world):
    world.shop.orders |= {name: {"status": f"{name}-record"} for name in ("declined", "rejected", "done", "unknown")}
    await world.start(PREVIEW + APPROVAL + 'tools.refund.preview = "get_order"')
    await world.decide(world.clerk, await world.card(world.clerk, order_id="declined"), "Decline")
    await world.decide(world.clerk, await world.card(world.clerk, order_id="done"))
    await world.decide(world.clerk, await world.card(world.clerk, "refund", order_id="rejected", amount=5))
    world.shop.on_write = lambda _request: asyncio.sleep(0, web.Response(status=502))
    await world.decide(world.clerk, await world.card(world.clerk, order_id="unknown"))
    await world.decide(world.admin, world.admin.messages[-1], "It was not done")
    await world.decide(world.clerk, await world.ask(world.clerk, "/forget"))
    await world.decide(world.manager, world.manager.messages[-1], "Reject")
    stored = str([await world.rows(f"SELECT * FROM {table}") for table in ("confirmations", "audit", "inbox")])
    assert [name for name in world.shop.orders if f"{name}-record" in stored] == ["done", "unknown"]
    assert '"declined"' not in stored and '"rejected"' not in stored
    assert "Rejected" in world.clerk.messages[-1].text


@pytest.mark.parametrize(
    "damage",
    ["proposal = '{'", "proposal = '{\"tool\": 5}'", "outcome = '[]'", "reserved = 'null'", "state = 'pendng'"],
)
async def test_a_stored_card_that_cannot_be_read_is_set_aside_and_stops_nobody(world, damage):
    await world.start()
    damaged, other = await world.card(world.clerk), await world.card(world.manager, order_id="B2")
    confirm = damaged.buttons[0]["callback_data"]
    await world.quiet()
    async with world.app.database.transaction() as tx:
        await tx.run(f"UPDATE confirmations SET {damage} WHERE user_id = {world.clerk.id}")
        await tx.run("UPDATE confirmations SET expires_at = 1")
    await world.until(lambda: "expired" in other.text)
    world.clerk.send("Hello")
    await world.told(world.clerk, "Heard: Hello")
    await world.clerk.tap_data(damaged, confirm).answered()
    await world.quiet()
    assert len([one for one in world.admin.messages if "cannot be read, and was set aside" in one.text]) == 1
    assert not (damaged.buttons or world.shop.writes)


@pytest.mark.parametrize("column", ["turn", "prompt"])
async def test_a_damaged_turn_or_question_does_not_wedge_its_conversation(sqlite_world, column):
    world = sqlite_world
    await world.start()
    await world.card(world.clerk)
    await world.quiet()
    async with world.app.database.transaction() as tx:
        await tx.run(f"UPDATE conversations SET {column} = '[1'")
    world.clerk.send("Hello")
    assert await world.told(world.clerk, "Heard: Hello") and not world.shop.writes


async def test_an_approver_who_has_lost_the_role_gets_no_receipt(sqlite_world):
    world = sqlite_world
    await world.start(APPROVAL + "roles.manager = [301]")
    await world.ask(world.admin, "/grant 300 manager")
    await world.decide(world.clerk, await world.card(world.clerk, "refund", order_id="B2", amount=5))
    former, current = world.manager.messages[-1], world.other_manager.messages[-1]
    await world.ask(world.admin, "/revoke 300 manager")
    await world.decide(world.other_manager, current, "Approve")
    assert "Done" in former.text and ("R1" in former.text, "R1" in current.text) == (False, True)


async def test_a_frozen_replicas_refused_attempt_does_not_contradict_the_repeat_that_was_done(sqlite_world):
    world = sqlite_world
    await world.start("tools.cancel_order.idempotent = true")
    card, services = await world.card(world.clerk), world.app.services
    await world.quiet()
    async with services.database.transaction() as tx:  # as a replica leaves it that froze while the shop answered
        await tx.run("UPDATE confirmations SET state = 'running', expires_at = NULL")
        (running,) = await confirmations.in_state(tx, State.RUNNING)
        await conversations.wake(tx, running.conversation_id)
    await world.until(lambda: "Done" in card.text)
    refused = Ending(State.FAILED, Outcome(text="The service is busy."))
    await service.finish(services, Write.of(running, services.config.tool("cancel_order")), refused)
    await world.quiet()
    assert "Done" in card.text and not world.admin.messages
