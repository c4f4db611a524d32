"""What the model and the reader are told about a card, a cut result, the time and a summary is true."""

import re
import time

from storage import conversations, inbox
from tests.support.due import called, said_to
from tests.support.model_server import Fail, Say


async def test_no_card_is_shown_whose_sentence_lacks_a_previewed_value(sqlite_world):
    world = sqlite_world
    world.shop.orders["A1"]["total"] = None
    await world.start('tools.cancel_order = { preview = "get_order", card = "Cancel {order_id}: {preview.total}" }')
    (answer,) = await called(world, world.clerk, "cancel_order", order_id="A1")
    assert not answer.buttons and "lacks a value" in world.last_results[-1]
    assert (await world.card(world.clerk, order_id="B2")).buttons


async def test_a_declined_cancellation_is_never_called_cancelled(sqlite_world):
    world = sqlite_world
    await world.start()
    await world.decide(world.clerk, await world.card(world.clerk), "Decline")
    assert '"status":"declined"' in world.last_results[-1] and "cancel" not in world.last_results[-1]
    assert "Cancel order (declined)" in world.clerk.messages[-1].text


async def test_the_reader_is_told_of_a_partial_result_and_staff_its_true_length(sqlite_world):
    world = sqlite_world
    world.model.script = lambda seen: Say("Here.")
    await world.start('tools.get_order.select = "status"')
    world.shop.orders["A1"]["status"] = "x" * 7000
    (answer,) = await called(world, world.clerk, "get_order", order_id="A1")
    assert "7000 characters in all" in answer.text and "partial" not in answer.text
    world.shop.orders["A1"]["status"] = "x" * 20_000
    for person in (world.customer, world.clerk):
        (answer,) = await called(world, person, "get_order", order_id="A1")
        assert "Get order (partial result)" in answer.text
    assert re.search("20,?000", answer.text) and "in all" not in answer.text


async def test_a_late_message_tells_the_model_both_times(sqlite_world):
    world = sqlite_world
    await world.start()
    await said_to(world, world.customer, "Book me for tomorrow", date=int(time.time()) - 86_400)
    await said_to(world, world.customer, "Hello")
    late, _, prompt = (set(re.findall(r"\d{4}-\d\d-\d\d", one.text)) for one in world.model.requests[-1].messages)
    assert (len(late), len(prompt)) == (2, 1)


async def test_a_message_is_not_held_up_when_the_clock_is_set_back(sqlite_world):
    world, later = sqlite_world, time.time() + 3600
    await world.start()
    await said_to(world, world.customer, "Hello")
    async with world.app.database.transaction() as tx:
        conversation = await conversations.enter(tx, 1, 1, 0)
        await inbox.add(tx, conversation.id, inbox.Kind.MESSAGE, {"text": "Again", "sent_at": later}, ready_at=later)
    await world.told(world.customer, "Heard: Again")


async def test_a_summary_is_asked_for_without_tool_calls_and_its_failure_is_told(sqlite_world, caplog):
    world, asked = sqlite_world, []

    def refuse_summaries(seen):
        if not seen.messages[0].text.startswith("Summarise"):
            return Say("Fine. " * 100)
        asked.append([message.role for message in seen.messages])
        return Fail(400, "No summaries here.")

    world.model.script = refuse_summaries
    await world.start("model.context_tokens = 1200")
    while not asked:
        await said_to(world, world.customer, "More " * 100)
    assert asked[0] == ["user"] and "could not be summarised" in caplog.text
    (alert,) = world.admin.messages
    assert "No summaries here." in alert.text and "Fine." in world.customer.messages[-1].text
