"""A server that drops the oldest messages without an error, and servers that only look as if they did."""

import pytest

from bot.models.tokens import tokens_of
from tests.support.model_server import Say

WINDOW = 4096


def is_probe(seen):
    return "Answer OK" in seen.instructions


def is_summary(seen):
    return "Summarise" in seen.instructions


def sizes(seen, characters_per_token):
    """The instructions and tools, then each message."""
    fixed = len(seen.instructions) + len(str(seen.body.get("tools", "")))
    return [int(size / characters_per_token) + 4 for size in (fixed, *(len(one.text) for one in seen.messages))]


def as_ollama_counts(seen, characters_per_token):
    fixed, *messages = sizes(seen, characters_per_token)
    while len(messages) > 1 and fixed + sum(messages) > WINDOW:
        del messages[0]
    return min(fixed + sum(messages), WINDOW)


@pytest.mark.parametrize(("api", "characters_per_token"), [("chat", 3), ("responses", 4), ("anthropic", 5)])
async def test_no_answer_rests_on_a_history_that_was_cut(sqlite_world, api, characters_per_token):
    world = sqlite_world
    world.environment["ANTHROPIC_BASE_URL"] = world.model.url

    def is_cut(seen):
        return sum(sizes(seen, characters_per_token)) > WINDOW

    world.model.tokens = lambda seen: (as_ollama_counts(seen, characters_per_token), 1)
    world.model.script = lambda seen: Say("cut" if is_cut(seen) else "whole")
    await world.start(f'model.api = "{api}"')
    answers = {(await world.ask(world.clerk, f"{number} " + "word " * 300)).text[:5] for number in range(26)}
    await world.quiet()
    requests = world.model.requests
    assert answers == {"whole"} and 2 <= sum(map(is_summary, requests)) <= 8
    assert sum(map(is_probe, requests)) == sum(is_cut(one) and not is_probe(one) for one in requests) == 1
    assert ["OLLAMA_CONTEXT_LENGTH" in message.text for message in world.admin.messages] == [True]


async def test_a_file_that_the_server_drops_is_not_answered_from_nothing(sqlite_world):
    world = sqlite_world
    world.model.tokens = lambda seen: (as_ollama_counts(seen, 4), 1)
    await world.start()
    world.clerk.send_file("document", b"word " * 6000, name="a.txt")
    assert "too much" in (await world.told(world.clerk, "")).text
    assert "Heard: short" in (await world.ask(world.clerk, "short")).text


@pytest.mark.parametrize("server", ["sparing tokenizer", "only uncached tokens", "always the same count"])
async def test_a_low_count_alone_is_no_overflow(sqlite_world, server):
    world = sqlite_world

    def count(seen):
        if server == "only uncached tokens":
            return sum(sizes(seen, 4)[0 if is_probe(seen) else -2 :]), 1
        return sum(sizes(seen, 9)) if server == "sparing tokenizer" else 1200, 1

    world.model.tokens, world.model.script = count, None
    await world.start()
    for number in range(12):
        await world.ask(world.clerk, f"{number} " + "word " * 690)  # a longer one waits for the rest of its paste
    await world.quiet()
    assert not any(map(is_summary, world.model.requests)) and not world.admin.messages
    assert sum(map(is_probe, world.model.requests)) <= 3


async def test_the_count_that_comes_with_a_request_is_that_of_its_history(sqlite_world, monkeypatch):
    world, counts = sqlite_world, []
    await world.start("model.context_tokens = 900")
    reply = world.app.services.config.model.reply

    async def counting(request):
        if request.tools:
            counts.append((request.history_tokens, sum(map(tokens_of, request.history))))
        return await reply(request)

    monkeypatch.setattr(world.app.services.config.model, "reply", counting)
    for _ in range(6):
        await world.lookup(world.clerk, "get_order", order_id="A1")
        await world.ask(world.clerk, "word " * 100)
    assert any(map(is_summary, world.model.requests)) and counts
    assert all(given == counted for given, counted in counts)
