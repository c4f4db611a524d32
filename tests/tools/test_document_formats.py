import io
import zipfile

import pytest

from bot.checking.review import review
from bot.cli.operator import config_without_model
from bot.config.load import load_config
from tests.support.pdfs import pdf
from tests.support.toolbox import build, run
from tools.errors import Refused


@pytest.fixture
def folder_of(tmp_path, monkeypatch):
    monkeypatch.setattr("tools.worker.LIGHT_BYTES", 10**9)  # a process for each test would be slow

    def make(name, content):
        (tmp_path / name).write_bytes(content)
        return build('[tools.docs]\nkind = "documents"\nfolder = "."', tmp_path)

    return make


def docx(body):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<document xmlns="{namespace}"><body>{body}</body></document>')
    return saved.getvalue()


def paragraph(text, style=""):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    return f'<p><pPr><pStyle xmlns:w="{namespace}" w:val="{style}"/></pPr><r><t>{text}</t></r></p>'


async def test_a_word_file_keeps_its_headings_and_tables(folder_of):
    rows = [("Zone", "Price"), ("Islands", "9.90")]
    table = "".join(f"<tr>{''.join(f'<tc>{paragraph(cell)}</tc>' for cell in row)}</tr>" for row in rows)
    toolbox = folder_of("terms.docx", docx(f"{paragraph('Delivery', 'Heading1')}<tbl>{table}</tbl>"))
    text = "# Delivery\n\n| Zone | Price |\n| --- | --- |\n| Islands | 9.90 |"
    assert await run(toolbox, "docs", query="island") == [{"file": "terms.docx", "section": "Delivery", "text": text}]


async def test_a_page_gives_its_text_in_the_encoding_that_it_declares(folder_of):
    page = "<meta charset=windows-1251><title>Магазин</title><script>чай()</script><h2>Доставка</h2><p>Чай&nbsp;A_1"
    [passage] = await run(folder_of("a.html", page.encode("cp1251")), "docs", query="чая")
    assert passage == {"file": "a.html", "section": "Магазин > Доставка", "text": "## Доставка\n\nЧай\xa0A_1"}


async def test_each_passage_of_a_table_has_its_header_and_its_merged_cells(folder_of):
    rows = "".join(f"<tr><td>Town{number}<td>{number}" for number in range(1, 100))
    page = f"<table><tr><th>Zone<th>Town<th>Days<tr><td rowspan=100>North<td colspan=2>ask{rows}</table>"
    [passage] = await run(folder_of("a.htm", page.encode()), "docs", query="Town99")
    assert passage["text"].startswith("| Zone | Town | Days |\n| --- | --- | --- |\n| North | Town")
    assert passage["text"].endswith("| North | Town99 | 99 |")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1251"])
async def test_text_is_read_as_notepad_saves_it(folder_of, encoding):
    text = "Доставка по городу занимает два дня."
    assert await run(folder_of("a.txt", text.encode(encoding)), "docs", file="a.txt") == {"file": "a.txt", "text": text}


async def test_a_word_that_goes_on_over_the_page_is_found(folder_of):
    toolbox = folder_of("a.pdf", pdf("Two years of war-", "ranty are included."))
    assert [passage["page"] for passage in await run(toolbox, "docs", query="warranty")] == [1]


@pytest.mark.parametrize(("name", "content"), [("a.docx", b"PK cut"), ("a.html", b"<script>draw()</script>")])
async def test_a_file_without_readable_text_is_named(folder_of, name, content):
    with pytest.raises(Refused) as refusal:
        await folder_of(name, content).tools["docs"].action.probe()
    assert name in refusal.value.detail


async def test_check_names_each_file_that_is_left_out(sqlite_world):
    (folder := sqlite_world.folder / "policies").mkdir()
    for name in ("terms.md", "old.doc", "logo.png", ".DS_Store"):
        (folder / name).write_text("Terms")
    (folder / "link.md").symlink_to(folder / "terms.md")
    sqlite_world.configure('[tools.policies]\nkind = "documents"\nfolder = "policies"')
    config = config_without_model(load_config(sqlite_world.config, environment=sqlite_world.environment))
    assert [one.text for one in review(config) if "leaves out" in one.text] == [
        "tools.policies.folder leaves out link.md: links are not followed.",
        "tools.policies.folder leaves out logo.png, old.doc: only .md, .txt, .pdf, .docx and .html files are read.",
    ]
    await config.toolbox.close()
