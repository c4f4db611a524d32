"""Rendered messages against the entity rules of TDLib, on which Telegram's Bot API server is built."""

import json

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from bot.chat.outgoing import Answer, Evidence, Photo, Span
from bot.telegram.outbox import _photo
from bot.telegram.rendering import append_spans, render_answer, render_draft, render_spans
from bot.telegram.styled import Part
from tests.support.needs import need

pytestmark = pytest.mark.integration

FRAGMENTS = [
    *(
        "**",
        "*",
        "_",
        "~~",
        "||",
        "`",
        "```\n",
        "```sql\n",
        "\n> ",
        "\n- ",
        "\n# ",
        "\n",
        "\n\n",
        " ",
        "| a | b |\n|-|-|\n",
    ),
    *("[link](https://shop.example/a)", "[", "](https://shop.example/b)", "https://shop.example/new", "shop.example"),
    *("/new", "/forget@nod_playground_bot", "/", "@", "<", ">", ".", "(", "-", "word", "7", "я", "茶", "😀", "👩‍👩‍👧"),
    *(
        "\u200b",
        "\u202e",
        "\u00a0",
        "\u2028",
        "\u030a",
        "\u0301",
        "\u0333",
        "²",
        "\t",
        "\r",
        "\x00",
        "\x07",
        "&#x202e;",
        "\u200f",
        "new",
        "/\u202enew",
    ),
]
fragments = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)
texts = st.builds(lambda text, times: text * times, fragments, st.sampled_from([1, 1, 1, 1, 3, 150]))
spans = st.lists(st.builds(Span, texts, st.sampled_from(["quoted", "bold", "italic", "value"])), max_size=4)
seeded = settings(max_examples=150, deadline=None, database=None)

TYPES = {"text_link": "TextUrl", "blockquote": "BlockQuote", "expandable_blockquote": "ExpandableBlockQuote"}
LITERAL = {"textEntityTypeCode", "textEntityTypePre", "textEntityTypePreCode"}
MARKDOWN_SIGNS = str.maketrans("*_~|`[]", "+++++++")


@pytest.fixture(scope="module")
def tdlib():
    try:
        import tdjson
    except ImportError:
        need(False, "tdjson is not installed")

    def call(method, **fields):
        answer = json.loads(tdjson.td_execute(json.dumps({"@type": method, **fields}).encode()))
        assert answer["@type"] != "error", answer
        return answer

    call("setLogVerbosityLevel", new_verbosity_level=0)
    return call


def as_tdlib(entity):
    name = "PreCode" if "language" in entity else TYPES.get(entity["type"], entity["type"].title().replace("_", ""))
    details = {key: entity[key] for key in ("url", "language") if key in entity}
    return {
        "offset": entity["offset"],
        "length": entity["length"],
        "type": {"@type": f"textEntityType{name}"} | details,
    }


def marked(text, entities, kinds):
    """The places of the UTF-16 units that are in such an entity, and are not blank."""
    units = memoryview(text.encode("utf-16-le")).cast("H")
    ranges = (range(one["offset"], one["offset"] + one["length"]) for one in entities if one["type"]["@type"] in kinds)
    return {place for each in ranges for place in each if not chr(units[place]).isspace()}


def check(tdlib, part):
    """Telegram takes it, keeps its code and quotes, and finds no command in it to link."""
    entities = [as_tdlib(one) for one in part.entities]
    tdlib("getMarkdownText", text={"text": part.text, "entities": entities})
    # Without the signs of its Markdown, this only cleans the text and mends the entities, as sending does.
    plain = part.text.translate(MARKDOWN_SIGNS)
    kept = tdlib("parseMarkdown", text={"text": plain, "entities": entities})
    assert len(kept["entities"]) <= 100
    assert len(kept["text"]) == len(plain)
    for kinds in (LITERAL, {"textEntityTypeBlockQuote"}, {"textEntityTypeExpandableBlockQuote"}):
        assert marked(kept["text"], kept["entities"], kinds) == marked(kept["text"], entities, kinds)
    cleaned = "".join(ours if theirs == "+" else theirs for ours, theirs in zip(part.text, kept["text"], strict=True))
    no_link_here = marked(cleaned, kept["entities"], LITERAL | {"textEntityTypeTextUrl"})
    for found in tdlib("getTextEntities", text=cleaned)["entities"]:
        if command := marked(cleaned, [found], {"textEntityTypeBotCommand"}):
            assert command & no_link_here, cleaned


@seed(1)
@seeded
@given(texts, texts)
def test_tdlib_shows_an_answer_and_its_draft_as_they_were_rendered(tdlib, markdown, result):
    for part in render_answer(Answer(markdown, "Sources", (Evidence("tool", result),))):
        check(tdlib, part)
    if (draft := render_draft(markdown)).text:
        check(tdlib, draft)


@seed(2)
@seeded
@given(spans, spans)
@example([Span("a /new b " * 3, "bold")], [Span("/new " * 150, "quoted")])
def test_tdlib_shows_a_card_as_it_was_rendered(tdlib, body, outcome):
    *before, last = render_spans([Span("Refund "), *body], reserve=900)
    for part in (*before, append_spans(last, outcome)):
        check(tdlib, part)


@seed(3)
@seeded
@given(texts)
def test_tdlib_shows_a_caption_as_it_was_rendered(tdlib, caption):
    if "caption" in (photo := _photo(Photo(b"", caption), str)):
        check(tdlib, Part(photo["caption"], photo.get("caption_entities", [])))
