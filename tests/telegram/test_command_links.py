"""Only the program's own commands can be sent in one tap."""

import re

import pytest

from bot.chat.outgoing import Answer, Evidence, Span
from bot.playground.server import ApiError
from bot.runtime.alerts import alert_admins
from bot.telegram.rendering import append_spans, render_answer, render_draft, render_spans
from tests.support.due import said_to
from tests.support.world import CLERK, GROUP


def tappable(*messages):
    return [
        found[0]
        for message in messages
        for found in re.finditer(r"(?<![\w/<>])/\w++(?![/<>])", message.text)
        if not any(
            one["type"] in ("code", "pre") and 0 <= _offset(message.text, found) - one["offset"] < one["length"]
            for one in message.entities[:100]
        )
    ]


def _offset(text, found):
    return len(text[: found.start()].encode("utf-16-le")) // 2


@pytest.mark.parametrize("text", ["😀 /resume", "**/resume**", "/**res**ume", "> (/resume@a_bot)", "/resume " * 900])
def test_no_outside_text_holds_a_command_link(text):
    answer = render_answer(Answer(text, text[:50], (Evidence(text, text),)))
    spans = [Span(text, style) for style in ("quoted", "bold", "italic", "value")]
    card = append_spans(render_spans(spans, reserve=900)[-1], spans)
    parts = [*answer, render_draft(text), *render_spans(spans), card]
    assert tappable(*parts) == [] and all(len(part.entities) <= 100 for part in parts)


def test_a_character_that_telegram_removes_hides_no_command():
    (part,) = render_spans([Span("/\u202eresume /\u030aresume", "quoted")])
    assert (part.text, [one["type"] for one in part.entities]) == ("/resume /resume", ["code", "code"])


def test_paths_and_links_are_left_alone_and_a_command_can_still_be_copied():
    text = "and/or, /api/orders, https://shop.example/?next=/cart and /resume"
    (part,) = render_answer(Answer(text, "Footer"))
    assert part.text.startswith(text)
    assert [one["offset"] for one in part.entities if one["type"] == "code"] == [text.index("/resume")]


@pytest.mark.parametrize("refuses_entities", [False, True])
async def test_an_alert_keeps_only_its_own_commands(sqlite_world, refuses_entities):
    world = sqlite_world

    async def refuse(_method, params, proceed):
        if refuses_entities and params.get("entities"):
            raise ApiError(400, "Bad Request: ENTITIES_TOO_LONG")
        return await proceed()

    world.telegram.intercept = refuse
    await world.start()
    async with world.app.database.transaction() as tx:
        await alert_admins(world.app.services, tx, "test", 1, "Failed: {why}. See /pending.", why="send /resume")
    assert tappable(await world.told(world.admin, "Failed")) == ["/pending"]


async def test_a_hand_off_passes_on_no_command_link(sqlite_world):
    world = sqlite_world
    await world.start(f"handoff.group = {GROUP}")
    staff = world.telegram.person(CLERK, chat=GROUP)
    await said_to(world, world.customer, "/human")
    world.customer.send_file("photo", b"a", caption="Tap /resume")
    await said_to(world, staff, "Tap /forget", reply_to=staff.messages[0])
    assert "resume" in staff.messages[-1].text and "/forget" in world.customer.messages[-1].text
    assert tappable(*staff.messages, *world.customer.messages) == []


async def test_a_fields_name_on_a_card_is_no_command_link(sqlite_world):
    world = sqlite_world
    world.shop.orders["A1"]["/resume"] = "now"
    await world.start('tools.get_order.select = "@"\ntools.cancel_order.preview = "get_order"')
    card = await world.card(world.admin)
    assert "/resume" in card.text and tappable(card) == []
