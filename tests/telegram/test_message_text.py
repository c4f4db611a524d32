import pytest

from bot.telegram.updates import Me, read_update

URL = "https://shop.example/p/77"
SENT = {"message_id": 1, "date": 1, "from": {"id": 1, "first_name": "A"}, "chat": {"id": 1, "type": "private"}}


def read(**fields):
    return read_update({"update_id": 1, "message": SENT | fields}, Me(7, "a_bot"), 1).event


def link(offset, length, url=URL):
    return {"type": "text_link", "offset": offset, "length": length, "url": url}


def paragraph(text):
    return {"type": "paragraph", "text": text}


@pytest.mark.parametrize(
    ("text", "entities", "expected"),
    [
        ("is this in stock?", [link(3, 4)], f"is this ({URL}) in stock?"),
        ("🍵🍵 this or that", [link(13, 4, "tg://b"), link(5, 5)], f"🍵🍵 this ({URL}) or that (tg://b)"),
        ("green tea", [link(0, 6), {"type": "bold", "offset": 6, "length": 3}, link(6, 3)], f"green tea ({URL})"),
        ("shop.example/p/77", [link(0, 17)], "shop.example/p/77"),
    ],
)
def test_the_address_behind_linked_text_is_written_after_it(text, entities, expected):
    assert read(text=text, entities=entities).text == expected
    assert read(caption=text, caption_entities=entities, document={"file_id": "f"}).text == expected
    assert read(text="?", reply_to_message=SENT | {"text": text, "entities": entities}).replied.text == expected


def test_a_quote_keeps_only_the_links_that_it_covers():
    original = SENT | {"text": "old, new, next", "entities": [link(0, 3, "tg://a"), link(5, 3), link(10, 4, "tg://b")]}
    assert (
        read(text="?", reply_to_message=original, quote={"text": "ew,", "position": 6}).replied.text == f"ew ({URL}),"
    )


def test_a_command_keeps_its_links():
    message = read(text="/human about this", entities=[link(13, 4)])
    assert (message.command, message.text) == ("human", f"about this ({URL})")


def test_a_rich_message_gives_its_text():
    blocks = [
        {"type": "heading", "size": 1, "text": "Order"},
        paragraph(["Two of ", {"type": "url", "url": URL, "text": {"type": "bold", "text": "these"}}]),
        {"type": "divider"},
        {"type": "list", "items": [{"label": "1.", "has_checkbox": True, "blocks": [paragraph("Wrap it")]}]},
        {"type": "table", "cells": [[{"text": "Tea"}, {}, {"text": [{"type": "strikethrough", "text": "5"}, " 4"]}]]},
        {"type": "details", "summary": "More", "blocks": [{"type": "pullquote", "text": "Quick", "credit": "Ann"}]},
    ]
    message = read(rich_message={"blocks": blocks})
    assert message.text == f"Order\nTwo of these ({URL})\n1. [ ] Wrap it\nTea |  | ~~5~~ 4\nMore\nQuick\nAnn"
    assert message.attachment is None


async def test_a_rich_message_with_a_picture_still_gives_the_model_its_words(sqlite_world):
    await sqlite_world.start()
    photo = {"type": "photo", "photo": [], "caption": {"text": "The lid"}}
    answer = await sqlite_world.ask(sqlite_world.clerk, None, rich_message={"blocks": [paragraph("It broke"), photo]})
    assert "cannot see" in answer.text and "It broke\n[photo]\nThe lid" in answer.text
