"""Web pages and Word files as Markdown, with their headings, lists and tables."""

import copy
import io
import re
import zipfile
from html import escape
from itertools import chain
from xml.etree import ElementTree

import mammoth  # type: ignore[import-untyped]
from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from selectolax.lexbor import LexborHTMLParser

from tools.errors import Refused

_MOST_UNPACKED = 100 * 2**20
_MOST_SPANNED = 200
_NOT_TEXT = ("script", "style", "template", "noscript", "svg", "nav", "select", "title")
_EMPHASIS = ("b", "strong", "i", "em")
# The converter would join their words to those beside them.
_BLOCKS = ("details", "summary", "button", "header", "footer", "main", "aside", "address", "figure", "legend", "center")
_HEADINGS = [f"h{level}" for level in range(1, 7)]
_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_SHOWN = re.compile(r"}(t|tab|br)$")
_WORD_STYLES = "p[style-name='Title'] => h1:fresh\nstrike => del"


def from_docx(content: bytes) -> str:
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refused("It is an old .doc file, or has a password; save it as docx without one.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED:
                raise Refused(f"It unpacks to more than {_MOST_UNPACKED // 2**20} MB.")
            margins = _headers_and_footers(archive)
        page = mammoth.convert_to_html(io.BytesIO(content), style_map=_WORD_STYLES, convert_image=lambda _image: [])
    except Refused:
        raise
    except Exception as error:  # a damaged file raises nearly anything
        raise Refused("It is damaged, or is not a Word file.", repr(error)) from None
    return from_html("".join(f"<p>{escape(line)}</p>" for line in margins) + page.value)


def _headers_and_footers(archive: zipfile.ZipFile) -> list[str]:
    """Mammoth leaves them out, and a shop's address and phone often stand only there."""
    parts = [archive.read(name) for name in sorted(archive.namelist()) if _MARGIN.fullmatch(name)]
    paragraphs = (one for part in parts for one in ElementTree.fromstring(part).iterfind(".//{*}p"))
    lines = ("".join(one.text or " " for one in p.iterfind(".//{*}r/*") if _SHOWN.search(one.tag)) for p in paragraphs)
    return [line for line in dict.fromkeys(lines) if not re.fullmatch(r"\s*\d{0,3}\s*", line)]  # but a page's number


def from_html(html: str) -> str:
    try:
        # Lexbor closes tags as a browser does, which Python's own parser cannot.
        page = BeautifulSoup(LexborHTMLParser(html).html or "", "html.parser")
        title = page.title.get_text(" ", strip=True) if page.title else ""
        for unseen in page.find_all(_NOT_TEXT):
            unseen.decompose()
        for link in page.find_all("a", href=True):
            if not str(link["href"]).startswith(("http:", "https:", "mailto:", "tel:")) or link.find_parent(_HEADINGS):
                link.unwrap()  # nobody could follow it from a chat
        for style in page.find_all(_EMPHASIS):
            style.unwrap()  # its marks could stand inside a word
        for block in page.find_all(_BLOCKS):
            block.name = "div"
        for picture in page.find_all("img"):
            picture.replace_with(str(picture.get("alt") or ""))
        for table in page.find_all("table"):
            _prepare(table)
        converter = MarkdownConverter(
            heading_style="atx",
            escape_asterisks=False,
            escape_underscores=False,
            table_infer_header=True,
            sup_symbol="^",  # or a price of 9 with a raised 99 would read as 999
        )
        text = re.sub(r"\n\s*\n", "\n\n", converter.convert_soup(page)).strip()
    except Exception as error:  # such as tags nested thousands deep
        raise Refused("Its markup cannot be read.", repr(error)) from None
    if not text:
        raise Refused("It holds no text.")
    return f"# {title}\n\n{text}" if title and not page.h1 else text


def _prepare(table: Tag) -> None:
    """Markdown's tables have no merged cells, and hold nothing but lines of text."""
    rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    cells = [row.find_all(("td", "th"), recursive=False) for row in rows]
    is_layout = len(rows) < 2 or table.find("table") or (table.find(_HEADINGS) and sum(map(len, cells)) < 10)
    if is_layout:
        for part in [*table.find_all(("thead", "tbody", "tfoot"), recursive=False), *rows, *chain(*cells), table]:
            part.name = "div"
        return
    above: dict[int, tuple[Tag, int]] = {}  # by column: a cell, and the number of the last row that it covers
    for number, (row, own) in enumerate(zip(rows, cells, strict=True)):
        placed = {column: cell for column, (cell, last) in above.items() if number <= last}
        column = 0
        for cell in own:
            across, down = _span(cell, "colspan"), _span(cell, "rowspan")
            for _ in range(across):
                while column in placed:
                    column += 1
                placed[column], above[column] = cell, (cell, number + down - 1)
        if list(placed.values()) != own:
            filled = [copy.copy(placed[column]) for column in sorted(placed)]
            row.clear()
            row.extend(filled)


def _span(cell: Tag, attribute: str) -> int:
    """Takes the attribute off."""
    span = str(cell.attrs.pop(attribute, "")).strip()
    return min(max(int(span[:4]), 1), _MOST_SPANNED) if span.isdecimal() else 1
