import re

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from bot.chat.outgoing import Answer, Evidence, Span
from bot.telegram.rendering import append_spans, render_answer, render_draft, render_spans
from bot.telegram.styled import Part

FOOTER = "Nothing was looked up or changed."


def units(text):
    return len(text.encode("utf-16-le")) // 2


def covered(parts, kind):
    return [
        part.text.encode("utf-16-le")[entity["offset"] * 2 : (entity["offset"] + entity["length"]) * 2].decode(
            "utf-16-le"
        )
        for part in parts
        for entity in part.entities
        if entity["type"] == kind
    ]


def assert_sendable(parts):
    for part in parts:
        assert part.text and part.text == part.text.strip() and "\0" not in part.text
        assert units(part.text) <= 4096 and len(part.entities) <= 100
        ranges = [(entity["offset"], entity["offset"] + entity["length"]) for entity in part.entities]
        assert all(0 <= start < end <= units(part.text) for start, end in ranges)
        assert not any(a < c < b < d for a, b in ranges for c, d in ranges)
        for kind in {entity["type"] for entity in part.entities}:
            assert kind != "text_link"
            covered([part], kind)  # raises inside a surrogate pair


def answer(markdown, **more):
    parts = render_answer(Answer(markdown, FOOTER, **more))
    assert_sendable(parts)
    return parts


def shown(markdown):
    return "\n".join(part.text for part in answer(markdown)).removesuffix(FOOTER).rstrip()


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize(
    "text",
    [
        "red_shirt and blue_shirt",
        "List<String>, <id> and <br>",
        "2*3*4 and 2**3**4 and (a+b)*(c+d)*(e)",
        "长*宽*高",
        "__init__.py and _private_name_",
        "<div>x</div>",
        r"C:\Users\_old\*.txt and \\server\share\$x and \d+\.\d+",
        "https://a.example/_x_/*y*/?a=1&amp;b=2&copy=3",
        "Fact[^1]\n\n[^1]: source",
        '[the shop][1]\n\n[1]: https://a.example "Shop"',
        "7. seven\n7. again\n10) ten",
        "138****1234, a***@x.example, b***@y.example, 4111-****-****-1234",
        "src/*/a/*/b, src/**/a/**/b, *.py,*.txt",
        "handlers[0](event) || a || b",
        "$5 and $6, ~5 to ~6",
        "> " * 40 + "deep",
    ],
)
def test_content_that_looks_like_markup_arrives_as_written(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        ("**注意：**这是", "注意：这是"),
        ("这是**“重点”**内容", "这是“重点”内容"),
        ("**yes**/**no**, *so* _so_, **50**ml", "yes/no, so so, 50ml"),
        (r"red\_shirt costs \$5", "red_shirt costs $5"),
        ("[pay](https://a.example/?a=1&amp;b=(2))", "pay (https://a.example/?a=1&amp;b=(2))"),
        ('![logo](https://a.example/l.png "Our logo")', 'logo (https://a.example/l.png "Our logo")'),
        ("[https://a.example](https://a.example)", "https://a.example"),
        ("[https://bank.example](https://evil.example)", "https://bank.example (https://evil.example)"),
        ("- [ ] open\n- [x] done", "☐ open\n☑ done"),
        ("# Title\nText\n\n3. a\n   - b\n4. c", "Title\nText\n\n3. a\n   • b\n4. c"),
        ("```not a language\ncode", "not a language\ncode"),
        ("a\0b\ud83dc", "a\ufffdb\ufffdc"),
    ],
)
def test_markup_is_read(markdown, text):
    assert shown(markdown) == text


def test_styles_land_on_their_text():
    parts = answer("  😀 **bold `code` on** ~~old~~\n\n> a\n> > b\n\n```python\nx = 1\n```")
    assert covered(parts, "bold") == ["bold ", " on"]
    assert covered(parts, "code") == ["code"]
    assert covered(parts, "strikethrough") == ["old"]
    assert covered(parts, "blockquote") == ["a\nb"]
    assert covered(parts, "pre") == ["x = 1"]
    assert covered(parts, "italic") == [FOOTER]


def test_a_narrow_table_is_aligned_by_display_width():
    parts = answer("| Item | Qty |\n|---|--:|\n| 龙井茶 | 5 |\n| Mug | 120 |")
    assert covered(parts, "pre") == ["Item    Qty\n------  ---\n龙井茶    5\nMug     120"]


def test_a_wide_table_becomes_records_and_keeps_surplus_cells():
    note = "Ships from the northern warehouse"
    text = shown(f"| Item | Note | Unused |\n|-|-|-|\n| Tea | {note} |\n| Mug | Fragile |")
    assert text == f"Unused\n\nItem: Tea\nNote: {note}\n\nItem: Mug\nNote: Fragile"
    assert "2 | 3 | 4" in shown("| a | b |\n|-|-|\n| 1 | 2 | 3 | 4 |")


@pytest.mark.parametrize("cluster", ["😀", "👨‍👩‍👧‍👦", "🇯🇵", "👍🏽", "e\u0301"])
def test_bold_and_emoji_survive_the_cut(cluster):
    pieces = covered(answer(f"**x{cluster * 3000}**"), "bold")
    assert len(pieces) > 1
    assert "".join(pieces) == "x" + cluster * 3000
    assert all(not piece.removeprefix("x").replace(cluster, "") for piece in pieces)


def test_long_text_is_cut_between_paragraphs_then_words():
    paragraph = ("word " * 500).strip()
    assert [part.text for part in answer(f"{paragraph}\n\n{paragraph}")] == [paragraph, f"{paragraph}\n\n{FOOTER}"]
    assert shown("longword " * 1000).split() == ["longword"] * 1000


def test_400_bold_spans_all_stay_bold():
    words = [f"w{n}" for n in range(400)]
    assert covered(answer(" ".join(f"**{word}**" for word in words)), "bold") == words


def test_a_short_answer_with_huge_evidence_stays_one_message():
    evidence = (Evidence("orders()", "x" * 50_000), Evidence("sum(2*3*4)", "**24**"))
    parts = answer("Done.", evidence=evidence, credits=(("Open-Meteo", "https://open-meteo.com"),))
    [quote] = covered(parts, "expandable_blockquote")
    assert [part.text for part in parts] == [f"Done.\n\n{FOOTER}\nOpen-Meteo: https://open-meteo.com\n{quote}"]
    assert quote.endswith("x… [cut: 50000 characters in all]\n\nsum(2*3*4)\n**24**")


@pytest.mark.parametrize("markdown", ["**> a||", "<blockquote expandable>a</blockquote>", "```\nopen", "> quote", ""])
def test_the_model_can_neither_imitate_nor_swallow_the_footer(markdown):
    [part] = answer(markdown)
    assert not covered([part], "expandable_blockquote")
    start = units(part.text) - len(FOOTER)
    assert [entity["type"] for entity in part.entities if entity["offset"] + entity["length"] > start] == ["italic"]


def test_a_long_card_keeps_every_value_as_code_and_room_for_its_outcome():
    values = [f"/pay_{n} **@x**" for n in range(300)]
    parts = render_spans([span for value in values for span in (Span("\n• "), Span(value, "value"))], reserve=3000)
    assert_sendable(parts)
    assert covered(parts, "code") == values
    assert units(parts[-1].text) <= 1096 and len(parts[-1].entities) <= 95


def test_an_outcome_is_appended_and_cut_if_it_must_be():
    done = append_spans(Part("😀 card", []), [Span("\n\n"), Span("Done", "bold")])
    assert done == Part("😀 card\n\nDone", [{"type": "bold", "offset": 9, "length": 4}])
    assert append_spans(Part("x" * 4090, []), [Span("😀" * 9, "value")]).text == "x" * 4090 + "😀😀…"


def test_a_draft_is_the_end_of_the_text():
    assert render_draft(" \n") == Part("", [])
    assert render_draft("**Half** way `the").text == "Half way `the"
    draft = render_draft("**word** " * 2000 + "end")
    assert_sendable([draft])
    assert draft.text.startswith("…word") and draft.text.endswith("end")


FRAGMENTS = [
    *"*_`[]()|\\#>-!~ \n\t\0\ud800😀中é\u200d",
    "**",
    "```",
    "\n\n",
    "\n- ",
    "\n> ",
    "\n|-|-|\n",
    "](",
    "ab",
    "7. ",
]
fragments = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)
texts = st.builds(lambda text, times: text * times, fragments, st.sampled_from([1, 1, 1, 3, 200]))
spans = st.lists(st.builds(Span, texts, st.sampled_from(["plain", "bold", "value"])), max_size=5)
seeded = settings(max_examples=120, deadline=None, database=None)


@seed(1)
@seeded
@given(texts, texts)
def test_any_markdown_is_sendable_and_keeps_its_words(markdown, result):
    parts = answer(markdown, evidence=(Evidence("tool()", result),))
    assert covered(parts[-1:], "italic")[-1] == FOOTER
    assert len(covered(parts[-1:], "expandable_blockquote")) == 1
    text = "".join(part.text for part in parts).partition(FOOTER)[0]
    assert all(text.count(character) >= min(markdown.count(character), 1) for character in "😀中é7")
    if "|" not in markdown and "](" not in markdown:
        assert re.findall("[😀中é7]", text) == re.findall("[😀中é7]", markdown)
    draft = render_draft(markdown)
    assert_sendable([draft] if draft.text else [])


@seed(2)
@seeded
@given(spans, spans, st.integers(0, 1000))
def test_any_spans_arrive_in_full(card, outcome, reserve):
    card = [*card, Span("?")]
    parts = render_spans(card, reserve=reserve)
    assert_sendable([*parts, append_spans(parts[-1], outcome)])
    assert units(parts[-1].text) <= 4096 - reserve

    def content(pieces):
        return re.sub("[\0\ud800]", "\ufffd", squeezed("".join(pieces))).replace("\u200d", "")

    assert content(part.text for part in parts) == content(span.text for span in card)
    assert content(covered(parts, "code")) == content(span.text for span in card if span.style == "value")
