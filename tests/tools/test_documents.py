import pytest

from tests.support.pdfs import pdf
from tests.support.toolbox import build, run
from tools.contract import Partial
from tools.errors import Refused
from tools.mistakes import ConfigError
from tools.pdf import pdf_pages
from tools.values import to_json

CONFIG = '[tools.docs]\nkind = "documents"\nfolder = "docs"\nroles = ["everyone"]\n'
TERMS = (
    "\ufeff# Terms\r\n\r\n## Returns\r\nGoods are refunded in 30 days.\r\n\r\n## Delivery\r\nThe café pays for it.\r\n"
)


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.setattr("tools.worker.LIGHT_BYTES", 10**9)  # a process for each test would be slow
    folder = tmp_path / "docs"
    (folder / "more").mkdir(parents=True)
    (folder / "terms.md").write_bytes(TERMS.encode())
    (folder / "more" / "政策.txt").write_bytes("收到商品后七天内可以退货，VIP客户免运费。".encode())
    (folder / "ru.txt").write_bytes("Условия возврата товара".encode())
    (folder / "Manual.PDF").write_bytes(pdf("Welcome", "The warranty lasts two years"))
    toolbox = build(CONFIG, tmp_path)

    async def call(**values):
        return await run(toolbox, "docs", **values)

    call.folder, call.tool = folder, toolbox.tools["docs"]
    return call


async def test_a_passage_comes_with_its_source(docs):
    assert await docs(query="How do I get a refund?") == [
        {"file": "terms.md", "section": "Terms > Returns", "text": "## Returns\nGoods are refunded in 30 days."}
    ]
    assert await docs(query="warranty") == [{"file": "Manual.PDF", "page": 2, "text": "The warranty lasts two years"}]
    assert docs.tool.effect == "read" and docs.tool.in_groups


@pytest.mark.parametrize(
    ("query", "file"),
    [
        *((query, "more/政策.txt") for query in ("退货", "请问怎么退货？", "费", "vip", "政策")),
        ("CAFE", "terms.md"),
        ("возврат", "ru.txt"),
        ('NEAR("warranty" AND -x:* ^', "Manual.PDF"),
    ],
)
async def test_words_are_found_in_any_script(docs, query, file):
    assert [passage["file"] for passage in await docs(query=query)] == [file]


@pytest.mark.parametrize("query", ["zebra", "货退", '"', "???", "\0"])
async def test_a_query_that_matches_nothing_finds_nothing(docs, query):
    assert await docs(query=query) == []


async def test_a_search_can_keep_to_one_file(docs):
    assert [passage["file"] for passage in await docs(query="warranty refund", file="terms.md")] == ["terms.md"]


async def test_changes_are_picked_up(docs):
    assert await docs(query="warranty")
    (docs.folder / "Manual.PDF").unlink()
    (docs.folder / "terms.md").write_text("No warranty.")
    (docs.folder / "new.md").write_text("Gift cards")
    assert [passage["text"] for passage in await docs(query="warranty refund")] == ["No warranty."]
    assert [entry["file"] for entry in await docs()] == ["more/政策.txt", "new.md", "ru.txt", "terms.md"]


async def test_a_long_file_is_read_whole_in_parts_that_fit(docs):
    text = "".join(f'"Line" {number}\n' for number in range(2000))
    (docs.folder / "long.txt").write_text(text)
    results = [await docs(file="long.txt", query="")]
    while isinstance(results[-1], Partial):
        assert f"part = {len(results) + 1}" in results[-1].note
        results[-1:] = [results[-1].value, await docs(file="long.txt", part=len(results) + 1)]
    assert "".join(result["text"] for result in results) == text
    assert all(len(to_json(result)) <= 8000 for result in results)


async def test_nothing_outside_the_folder_or_hidden_in_it_is_reachable(docs, tmp_path):
    (docs.folder / ".git").mkdir()
    for path in (tmp_path / "out.txt", docs.folder / ".hidden.txt", docs.folder / ".git/a.txt", docs.folder / "a.toml"):
        path.write_text("swordfish")
    (docs.folder / "link.txt").symlink_to(tmp_path / "out.txt")
    (docs.folder / "up").symlink_to(tmp_path)
    assert await docs(query="swordfish") == []
    for name in ("../out.txt", str(tmp_path / "out.txt"), "link.txt", "up/out.txt", ".hidden.txt", "a.txt", "a.toml"):
        with pytest.raises(Refused, match="no such document"):
            await docs(file=name)


async def test_an_unreadable_file_is_named_and_stops_no_other(docs):
    (docs.folder / "old.txt").write_bytes("café".encode("cp1252"))
    assert await docs(query="refund")
    with pytest.raises(Refused, match="UTF-8"):
        await docs(file="old.txt")
    with pytest.raises(Refused) as refusal:
        await docs.tool.action.probe()
    assert "old.txt" in refusal.value.detail


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"%PDF-1.4 cut", "damaged"), (pdf(""), "scan"), (pdf("a", password="x"), "password")],
    ids=range(3),
)
def test_a_pdf_without_readable_text_says_why(content, cause):
    with pytest.raises(Refused, match=cause):
        pdf_pages(content)


def test_a_missing_folder_is_a_mistake_in_the_config(tmp_path):
    with pytest.raises(ConfigError, match="no folder"):
        build(CONFIG, tmp_path)
