"""After a card has said it all, the model may say nothing."""

import pytest

from tests.support.model_server import Call, Say


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
@pytest.mark.parametrize("nothing", ["", "✓"])
async def test_the_model_gets_the_result_and_its_silence_sends_nothing(sqlite_world, api, nothing):
    world = sqlite_world
    await world.start(f'model = {{ api = "{api}", base_url = "{world.model.url}", api_key = "sk-a-test-key" }}')
    card = await world.card(world.clerk, "refund", order_id="A1", amount=5)
    world.model.will_say(nothing)
    await world.decide(world.clerk, card)
    assert "R1" in world.last_results[0]
    assert world.clerk.messages[-1] is card
    assert "Refund R1 requested" in card.text
    assert "Heard: Thanks" in (await world.ask(world.clerk, "Thanks")).text


async def test_the_model_may_go_on_after_a_receipt(sqlite_world):
    world = sqlite_world
    await world.start()
    card = await world.card(world.clerk)
    world.model.will(Call([("get_order", {"order_id": "B2"})]), Say("B2 is delivered."))
    await world.decide(world.clerk, card)
    assert "B2 is delivered." in world.clerk.messages[-1].text


async def test_silence_is_no_answer_to_a_read_that_was_made_beside_the_write(sqlite_world):
    world = sqlite_world
    await world.start()
    world.model.will_call_many(("cancel_order", {"order_id": "A1"}), ("get_order", {"order_id": "B2"}))
    card = await world.ask(world.clerk, "Cancel A1, and where is B2?")
    world.model.will_say("")
    await world.decide(world.clerk, card)
    assert "I cannot answer just now" in world.clerk.messages[-1].text
