"""`nodbot check` tells a server that drops the tools from a model that only does not call them."""

import json

import pytest

from tests.support.model_server import Call, Fail, Say


def without_tools(seen):
    return len(json.dumps(seen.body | {"tools": []})) // 4, 1


def calls(seen):
    return Call([(*seen.tools, {})]) if len(seen.tools) == 1 else Say("OK")


async def about_the_model(nodbot, world):
    ran = await nodbot(world, "check")
    last = [line for line in ran.out.splitlines() if line[9:].startswith("model ")]
    return ran.code, " ".join(" ".join(last).split())


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
async def test_dropped_tools_are_an_error_with_the_fix(nodbot, sqlite_world, api):
    world = sqlite_world
    world.configure(f'model = {{ api = "{api}", base_url = "{world.model.url}" }}')
    world.model.tokens = without_tools
    code, said = await about_the_model(nodbot, world)
    assert code == 1 and "error model test never sees the tools" in said and "--chat-template-file" in said


@pytest.mark.parametrize(
    ("tokens", "words"),
    [
        (None, "was given a test tool, but did not call it"),
        ((0, 0), "do not show whether it saw it"),
        ((10, 5), "do not show whether it saw it"),
    ],
)
async def test_a_model_that_does_not_call_is_only_a_warning(nodbot, sqlite_world, tokens, words):
    sqlite_world.model.tokens = tokens
    code, said = await about_the_model(nodbot, sqlite_world)
    assert code == 0 and "warning model" in said and words in said


async def test_a_call_settles_it_even_where_tools_are_not_counted(nodbot, sqlite_world):
    sqlite_world.model.script, sqlite_world.model.tokens = calls, without_tools
    code, said = await about_the_model(nodbot, sqlite_world)
    assert code == 0 and "called a test tool" in said and "warning" not in said


async def test_a_server_that_refuses_tools_is_told_with_the_fix(nodbot, sqlite_world):
    sqlite_world.model.will(Fail(400, "test:latest does not support tools"))
    code, said = await about_the_model(nodbot, sqlite_world)
    assert code == 1 and "TEMPLATE with .Tools" in said


async def test_dropped_tools_are_named_as_well_when_they_make_the_replies_empty(nodbot, sqlite_world):
    sqlite_world.model.script, sqlite_world.model.tokens = lambda seen: Say(""), without_tools
    code, said = await about_the_model(nodbot, sqlite_world)
    assert code == 1 and "empty reply" in said and "never sees the tools" in said
