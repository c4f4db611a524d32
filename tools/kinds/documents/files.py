"""The documents in a folder, cut into passages. Links and hidden files are never followed or listed."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tools.decoding import decoded
from tools.errors import Refused
from tools.pdf import pdf_pages

PLAIN = (".md", ".markdown", ".txt")
_PAGES = (".html", ".htm", ".xhtml")
_SUFFIXES = (*PLAIN, *_PAGES, ".pdf", ".docx")
_MAX_BYTES = 20 * 2**20
_PASSAGE = 1000  # characters
_HEADING = re.compile(r"(#{1,6})[ \t]+(.+)")
_BOUNDARIES = tuple(
    re.compile(pattern)  # a paragraph, a table's row, a sentence, a word that is not hyphenated
    for pattern in (r"\n\s*\n", r"\|\n", r"[.!?]\s|[。！？]", r"(?<![-\u00ad\u2010\s])\s")
)
_TABLE = re.compile(r"^(\|.{0,500}\|\n\|[ :|-]+\n)(?:\|.*\n?)+", re.MULTILINE)  # with its header
_BROKEN_OFF = re.compile(r"([^\W\d_][-\u00ad\u2010])\s*(?:\n\s*\d+\s*)?\Z")  # before any page number


class Passage(NamedTuple):
    text: str
    section: str = ""
    page: int | None = None


class Document(NamedTuple):
    text: str
    passages: list[Passage]


def scan(folder: str, skip: Sequence[str] = ()) -> Iterator[tuple[str, Path, os.stat_result]]:
    """Each document's name within the folder, its path and its status."""
    for name, entry, reason in _walk(folder):
        if not (reason or _is_skipped(name, skip)):
            with suppress(OSError):  # removed meanwhile
                yield name, Path(entry.path), entry.stat(follow_symlinks=False)


def left_out(folder: str, skip: Sequence[str] = ()) -> Iterator[tuple[str, str]]:
    """Each other name, with the reason."""
    with suppress(OSError):  # the probe tells of a folder that cannot be opened
        yield from ((name, reason) for name, _, reason in _walk(folder) if reason and not _is_skipped(name, skip))


def _is_skipped(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _walk(folder: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str], str]]:
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith((".", "~$"))]
    for entry in visible:
        name = prefix + unicodedata.normalize("NFC", entry.name.encode(errors="replace").decode())
        try:
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(entry.path, f"{name}/")
            elif not entry.is_file(follow_symlinks=False):
                yield name, entry, "links are not followed"
            else:
                is_read = name.lower().endswith(_SUFFIXES)
                yield name, entry, "" if is_read else "only .md, .txt, .pdf, .docx and .html files are read"
        except OSError as error:
            yield name, entry, f"it cannot be opened ({error.strerror})"


def read(path: Path, seen: os.stat_result) -> Document:
    if seen.st_size > _MAX_BYTES:
        raise Refused(f"It is larger than {_MAX_BYTES // 2**20} MB.")
    try:
        with path.open("rb") as file:
            opened = os.fstat(file.fileno())
            # Since the scan, the name may have become a link. Windows gives a scan no inode to compare.
            if not stat.S_ISREG(opened.st_mode) or (seen.st_ino and not os.path.samestat(opened, seen)):
                raise Refused("It was replaced while it was being read.")
            content = file.read(_MAX_BYTES)
    except OSError as error:
        raise Refused(f"It cannot be opened ({error.strerror}).") from None
    if (suffix := path.suffix.lower()) == ".pdf":
        return _from_pages(pdf_pages(content))
    text = _as_markdown(content, suffix)
    return Document(text, [Passage(piece, section) for section, body in _sections(text) for piece in _pieces(body)])


def _from_pages(pages: list[str]) -> Document:
    passages = []
    for number, (page, following) in enumerate(pairwise([*pages, ""]), 1):
        if (broken := _BROKEN_OFF.search(page, max(len(page) - 40, 0))) and following.lstrip()[:1].islower():
            page = f"{page[: broken.end(1)]}\n{following.split(maxsplit=1)[0]}"  # the rest of its last word
        passages += [Passage(piece, page=number) for piece in _pieces(page)]
    return Document("\n\n".join(f"[Page {number}]\n{page}" for number, page in enumerate(pages, 1)), passages)


def _as_markdown(content: bytes, suffix: str) -> str:
    if suffix in PLAIN:
        text = decoded(content).replace("\r\n", "\n").replace("\r", "\n")
        is_garbled = text.count("\0") * 10 > len(text) or text.count("\ufffd") > content.count("\ufffd".encode())
        if is_garbled:
            raise Refused("Its encoding cannot be told; save it as UTF-8.")
        return text
    from tools.kinds.documents import markup  # slow to import

    return markup.from_html(decoded(content)) if suffix in _PAGES else markup.from_docx(content)


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """The text under each heading, with the headings that lead to it."""
    headings: dict[int, str] = {}
    lines: list[str] = []
    fenced = False
    for line in text.split("\n"):
        fenced ^= line.startswith(("```", "~~~"))
        if fenced or not (heading := _HEADING.match(line)):
            lines.append(line)
            continue
        level = len(heading[1])
        if any(map(str.strip, lines[1:] if headings else lines)) or level <= max(headings, default=0):
            yield " > ".join(headings.values()), "\n".join(lines)
        headings = {above: title for above, title in headings.items() if above < level}
        headings[level], lines = heading[2].strip()[:200], [line]
    yield " > ".join(headings.values()), "\n".join(lines)


def _pieces(text: str) -> Iterator[str]:
    """A piece that starts inside a table repeats its header."""
    tables = list(_TABLE.finditer(text)) if len(text) > _PASSAGE and "|\n|" in text else []
    start = 0
    while start < len(text):
        end = start + _PASSAGE
        for boundary in _BOUNDARIES if end < len(text) else ():
            if cuts := [match.end() for match in boundary.finditer(text, start + _PASSAGE // 3, end)]:
                end = cuts[-1]
                break
        if piece := text[start:end].strip():
            yield next((table[1] for table in tables if table.end(1) <= start < table.end()), "") + piece
        start = end
