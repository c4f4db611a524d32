import asyncio

from tests.support.model_server import Call, Fail, Say, Stall
from tests.support.world import echo


async def test_a_users_quota_counts_all_input_and_never_blocks_a_tap(world):
    world.model.tokens = (300, 100)
    await world.start("limits.user_tokens_per_day = 1000")
    for text in ("one", "two"):
        assert "Heard" in (await world.ask(world.clerk, text)).text
    card = await world.card(world.clerk)
    await world.decide(world.clerk, card)
    assert "Done" in card.text
    requests = len(world.model.requests)
    for text in ("three", "four"):
        assert "today's limit" in (await world.ask(world.clerk, text)).text
    assert len(world.model.requests) == requests
    assert "Heard" in (await world.ask(world.customer, "Me?")).text
    assert ["User 200" in message.text for message in world.admin.messages] == [True]


async def test_stopping_an_answer_does_not_make_it_free(sqlite_world):
    world = sqlite_world
    await world.start("limits.user_tokens_per_day = 300")
    world.model.will(Stall(Say("word " * 200)))
    world.customer.send("Talk")
    await world.until(lambda: any(len(draft.text) > 500 for draft in world.customer.drafts))
    await world.ask(world.customer, "/stop")
    await world.quiet()
    assert "today's limit" in (await world.ask(world.customer, "Again")).text


async def test_the_bots_quota_stops_everyone_and_alerts_once(world):
    world.model.tokens = (10, 600)
    await world.start("limits = { bot_tokens_per_day = 1000, staff_share = 0 }")
    answers = [await world.ask(world.telegram.person(number), "Hi") for number in (11, 12, 13, 14)]
    await world.quiet()
    assert ["my limit" in answer.text for answer in answers] == [False, False, True, True]
    assert len(world.admin.messages) == 1


async def test_a_flood_is_told_once_and_others_go_on(world):
    await world.start("limits.user_messages_per_minute = 3")
    for number in range(200):
        world.customer.send(f"flood {number}")
    assert "Heard: Hello" in (await world.ask(world.clerk, "Hello")).text
    await world.quiet()
    assert sum("too many" in message.text for message in world.customer.messages) == 1
    assert "flood 3" not in str(world.model.requests)


def is_summary(seen):
    return "Summarise" in seen.instructions


def summarising(seen):
    return Say("SUMMARY of it all") if is_summary(seen) else echo(seen)


async def test_past_the_limit_whole_turns_become_a_summary_that_is_data(world):
    await world.start("model.context_tokens = 1500")

    def script(seen):
        if is_summary(seen) or seen.messages[-1].role == "tool":
            return summarising(seen)
        return Call([("get_order", {"order_id": "A1"}), ("get_order", {"order_id": "B2"})])

    world.model.script = script
    for number in range(24):
        await world.ask(world.clerk, f"question {number} " + "x" * 200)
    summaries = [seen for seen in world.model.requests if is_summary(seen)]
    last = world.model.requests[-1]
    assert 2 <= len(summaries) <= 5
    assert "question 0 " in summaries[0].messages[-1].text
    assert "SUMMARY" in summaries[1].messages[-1].text
    assert [one.role for one in last.messages if "SUMMARY" in one.text] == ["tool"]
    assert last.instructions == world.model.requests[0].instructions
    assert len(last.messages) < 60
    assert len(await world.rows("SELECT id FROM messages")) == 24 * 5


async def test_the_providers_overflow_error_brings_on_a_summary(world):
    await world.start()
    world.model.script = summarising
    world.model.rule = lambda seen: "maximum context length exceeded" if len(seen.raw) > 6000 else None
    for number in range(10):
        assert f"Heard: {number}" in (await world.ask(world.clerk, f"{number} " + "y" * 600)).text
    assert world.model.refused
    assert any(map(is_summary, world.model.requests))
    world.model.refused.clear()


async def test_one_turn_too_large_for_the_model_does_not_wedge_its_conversation(world):
    await world.start()
    world.model.script = lambda seen: Fail(400, "prompt is too long") if len(seen.raw) > 3000 else summarising(seen)
    assert "too much" in (await world.ask(world.clerk, "z" * 3400)).text
    assert "Heard: short" in (await world.ask(world.clerk, "short")).text


async def test_a_conversation_of_ten_thousand_messages_keeps_working(sqlite_world):
    world = sqlite_world
    await world.start("model.context_tokens = 20000")
    world.model.script = summarising
    await world.ask(world.clerk, "first")
    async with world.app.database.transaction() as tx:
        await tx.run(
            "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)"
            " INSERT INTO messages (conversation_id, turn_id, at, role, body)"
            " SELECT conversation_id, -i, at, role, body FROM n, messages ORDER BY i, id"
        )
    assert "Heard: next" in (await world.ask(world.clerk, "next")).text
    requests = len(world.model.requests)
    await world.ask(world.clerk, "again")
    assert len(world.model.requests) == requests + 1
    assert len(world.model.requests[-1].messages) < 2500


async def test_provider_and_tools_can_change_in_the_middle_of_a_conversation(sqlite_world):
    world = sqlite_world
    world.environment["ANTHROPIC_BASE_URL"] = world.model.url
    await world.start()
    changes = ['model.api = "anthropic"', 'model.api = "anthropic"\nbot.writes = "off"', 'model.api = "responses"', ""]
    for change in changes:
        world.model.will(Call([("get_order", {"order_id": "A1"})], reasoning="Let me look."))
        assert "pending" in (await world.ask(world.clerk, "Again")).text
        await world.restart(change)
    assert "Heard: End" in (await world.ask(world.clerk, "End")).text
    assert len(world.last_results) == 4


async def test_saving_the_config_reloads_it_without_dropping_a_turn(sqlite_world):
    world, release = sqlite_world, asyncio.Event()

    async def held(request):
        await release.wait()

    world.shop.on_read = held
    await world.start()
    world.model.will_call("get_order", order_id="A1")
    world.clerk.send("Slow")
    await world.until(lambda: world.shop.requests)
    await world.reload('tools.sums.kind = "calculator"')
    release.set()
    await world.told(world.clerk, "pending")
    assert "0.3" in (await world.lookup(world.clerk, "sums", expression="0.1 + 0.2")).text


async def test_a_broken_edit_leaves_the_old_config_running_and_tells_the_admins(sqlite_world):
    world = sqlite_world
    await world.start()
    world.configure('tools.get_order.effect = "raed"')
    await world.told(world.admin, 'nodbot.toml: tools.get_order.effect is "raed"')
    assert "pending" in (await world.lookup(world.clerk, "get_order", order_id="A1")).text
    await world.reload('bot.instructions = "Mended."')
    assert len(world.admin.messages) == 1
