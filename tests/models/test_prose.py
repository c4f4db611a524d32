"""Reasoning and calls that a model writes among its words."""

import json

import pytest

from bot.models.prose import separate, so_far

TOOLS = {"get_order"}
CALL = '{"name": "get_order", "arguments": {"id": "A"}}'

WRITTEN_CALLS = [
    CALL,
    f"[{CALL}]",
    f"```json\n{CALL}\n```",
    f"<tool_call>\n{CALL}\n</tool_call>",
    f"<tool_call>{CALL}",
    f"[TOOL_CALLS][{CALL}]",
    '<|python_tag|>{"name": "get_order", "parameters": {"id": "A"}}',
    '{"arguments": {"id": "A"}, "name": "get_order"}',
    '{"tool_calls": [{"type": "function", "function": {"name": "get_order", "arguments": "{\\"id\\": \\"A\\"}"}}]}',
]
GARBLED_CALLS = [
    CALL[:-3],
    "<tool_call>get_order(id=A)</tool_call>",
    "<function=get_order><parameter=id>A</parameter></function>",
    '<｜DSML｜function_calls><｜DSML｜invoke name="get_order">',
]


@pytest.mark.parametrize("written", WRITTEN_CALLS)
def test_a_written_call_is_taken_out_of_the_text(written):
    prose = separate(f"One moment.\n{written}", TOOLS)
    assert prose.text == "One moment."
    assert [(call.name, json.loads(*call.arguments)) for call in prose.calls] == [("get_order", {"id": "A"})]


@pytest.mark.parametrize("written", GARBLED_CALLS)
def test_a_call_that_cannot_be_read_is_hidden_and_flagged(written):
    prose = separate(f"One moment.\n{written}", TOOLS)
    assert (prose.text, prose.calls, prose.garbled) == ("One moment.", [], True)


@pytest.mark.parametrize("hidden", [*WRITTEN_CALLS, *GARBLED_CALLS, "<think>Hm</think>", "<thinking>Hm"])
def test_no_part_of_a_call_or_a_thought_shows_while_streaming(hidden):
    content = f"One moment.\n{hidden}"
    assert {so_far(content[:length]) for length in range(11, len(content) + 1)} == {"One moment."}


@pytest.mark.parametrize("content", ["<think>a\n</think>\nYes.", "a</think>Yes.", f"<think>{CALL}</think>Yes.<think>b"])
def test_thoughts_are_dropped_with_any_call_that_they_consider(content):
    prose = separate(content, TOOLS)
    assert (prose.text, prose.calls) == ("Yes.", [])


@pytest.mark.parametrize(
    "content",
    [
        "List<String>, 1 < 2, {braces} and [brackets]",
        "Reasoning models write `<think>` and `</think>`, and call with `<tool_call>`.",
        '```json\n{"name": "Green tea", "parameters": {"grams": 50}}\n```',
        '{"name": "get_order", "description": "Look up an order.", "parameters": {}}',
        '{"id": 5, "status": "shipped"',
        '{"id":' * 5000,
    ],
    ids=lambda content: content[:20],
)
def test_other_content_is_left_whole(content):
    prose = separate(content, TOOLS)
    assert (prose.text, prose.calls, prose.garbled) == (content, [], False)


def test_a_call_repeated_without_end_is_garbled():
    prose = separate(CALL * 500, TOOLS)
    assert (prose.text, prose.garbled) == ("", True)
