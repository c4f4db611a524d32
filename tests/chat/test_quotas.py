"""Quotas follow the provider's bill, and keep a share for staff."""

import asyncio

import pytest

from bot.config.schema import Limits
from bot.models import remote
from tests.support.model_server import Call, Cut, Fail, Say
from tests.support.world import CLERK, echo


async def charged(world, name=CLERK):
    await world.quiet()
    return sum(row[0] for row in await world.rows("SELECT total FROM counters WHERE name = :n", n=f"tokens:{name}"))


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ('model.api = "chat"', 330),
        ('model.api = "responses"', 330),
        ('model.api = "anthropic"', 330),
        ("model.prices = { input = 2, cached = 1, output = 8 }", 650),
    ],
)
async def test_cached_input_is_charged_at_its_lower_weight(sqlite_world, extra, expected):
    world = sqlite_world
    world.environment["ANTHROPIC_BASE_URL"] = world.model.url
    world.model.tokens, world.model.cached = (1000, 50), 0.8
    await world.start(extra)
    await world.ask(world.clerk, "Hi")
    assert await charged(world) == await charged(world, "staff") == expected


async def test_history_is_charged_each_time_and_estimated_where_no_usage_is_reported(sqlite_world):
    world = sqlite_world
    world.model.tokens, world.model.script = (0, 0), None
    await world.start("limits.user_tokens_per_day = 10000")
    await world.ask(world.clerk, "word " * 3000)
    answers = [(await world.ask(world.clerk, "hi")).text for _ in range(3)]
    assert ["today's limit" in answer for answer in answers] == [False, False, True]


async def test_summaries_are_charged(sqlite_world):
    world = sqlite_world
    world.model.tokens, world.model.script = (700, 10), None
    await world.start("model.context_tokens = 1000")
    for _ in range(3):
        await world.ask(world.clerk, "word " * 400)
    assert await charged(world) == 710 * len(world.model.requests) > 710 * 3


async def test_a_broken_stream_is_charged_and_a_refusal_is_not(sqlite_world, monkeypatch):
    monkeypatch.setattr(remote, "FIRST_PAUSE_SECONDS", 0.001)
    world = sqlite_world
    world.model.tokens = (500, 10)
    await world.start('model = { retries = 1, fallback = { name = "spare" } }')
    world.model.will(Fail(500), Fail(429))
    await world.ask(world.clerk, "Hi")
    assert await charged(world) == 510
    world.model.will(*[Cut(Say("word " * 800), cleanly=True)] * 2)
    assert "Heard" in (await world.ask(world.clerk, "Hi")).text
    assert await charged(world) > 2 * 510 + 2 * 1000


async def test_a_recording_is_charged_even_without_words_and_a_queue_of_them_stops_at_the_quota(sqlite_world):
    world = sqlite_world
    world.model.hears = ""
    await world.start("limits.user_tokens_per_day = 150")
    for _ in range(4):
        world.clerk.send_file("voice", b"OggS" * 100_000)
    await world.told(world.clerk, "today's limit")
    assert await charged(world) == 200 and len(world.model.recordings) == 2


async def test_a_crowd_that_starts_at_once_spends_only_its_share(world):
    release = asyncio.Event()

    async def held(seen):
        await release.wait()
        return Say("OK")

    world.model.script = held
    await world.start("limits.bot_tokens_per_day = 10000")
    crowd = [world.telegram.person(number) for number in range(11, 31)]
    for person in crowd:
        person.send("word " * 800)
    await world.until(lambda: len(world.model.requests) + sum(bool(one.messages) for one in crowd) == len(crowd))
    release.set()
    assert 4000 < await charged(world, "public") < 7000
    assert (await world.ask(world.clerk, "Hi")).text.startswith("OK")
    assert ["without a role" in message.text for message in world.admin.messages] == [True]


async def test_a_long_turn_stops_at_the_share_and_what_it_overspent_is_not_the_staffs(sqlite_world):
    world = sqlite_world
    world.model.tokens, world.model.script = (50_000, 10), lambda _seen: Call([("get_order", {"order_id": "A1"})])
    await world.start("limits.bot_tokens_per_day = 10000")
    assert "my limit" in (await world.ask(world.customer, "Go on and on")).text
    assert len(world.model.requests) == 1
    world.model.tokens, world.model.script = (2600, 10), echo
    answers = [(await world.ask(world.clerk, "Hi")).text for _ in range(3)]
    assert ["my limit" in answer for answer in answers] == [False, False, True]
    await world.quiet()
    assert ["without a role" in message.text for message in world.admin.messages] == [True, False]


def test_the_default_quota_fits_a_long_chat_with_no_cache():
    """Eighty turns, each with a lookup, on 3,000 tokens of tools and a history that grows by 500 a turn."""
    assert sum(2 * (3000 + 500 * turn + 100) for turn in range(80)) < Limits().user_tokens_per_day
