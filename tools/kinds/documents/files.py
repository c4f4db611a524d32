"""The documents in a folder, cut into passages. Links and hidden files are never followed or listed."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tools.errors import Refused
from tools.pdf import pdf_pages

_SUFFIXES = (".md", ".markdown", ".txt", ".pdf")
_MAX_BYTES = 20 * 2**20
_PASSAGE = 1000  # characters
_HEADING = re.compile(r"(#{1,6})[ \t]+(.+)")
_BOUNDARIES = tuple(re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?]\s|[。！？]", r"\s"))


class Passage(NamedTuple):
    text: str
    section: str = ""
    page: int | None = None


class Document(NamedTuple):
    text: str
    passages: list[Passage]


def scan(folder: str, prefix: str = "") -> Iterator[tuple[str, Path, os.stat_result]]:
    """Each document's name within the folder, its path and its status."""
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith((".", "~$"))]
    for entry in visible:
        name = prefix + unicodedata.normalize("NFC", entry.name.encode(errors="replace").decode())
        try:
            if entry.is_dir(follow_symlinks=False):
                yield from scan(entry.path, f"{name}/")
            elif entry.is_file(follow_symlinks=False) and name.lower().endswith(_SUFFIXES):
                yield name, Path(entry.path), entry.stat(follow_symlinks=False)
        except OSError:
            continue  # removed meanwhile, or not ours to read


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
    if path.suffix.lower() == ".pdf":
        pages = list(enumerate(pdf_pages(content), 1))
        passages = [Passage(piece, page=number) for number, page in pages for piece in _pieces(page)]
        return Document("\n\n".join(f"[Page {number}]\n{page}" for number, page in pages), passages)
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError:
        raise Refused("It is not UTF-8 text; save it as UTF-8.") from None
    return Document(text, [Passage(piece, section) for section, body in _sections(text) for piece in _pieces(body)])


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
    start = 0
    while start < len(text):
        end = start + _PASSAGE
        for boundary in _BOUNDARIES if end < len(text) else ():
            if cuts := [match.end() for match in boundary.finditer(text, start + _PASSAGE // 3, end)]:
                end = cuts[-1]
                break
        if piece := text[start:end].strip():
            yield piece
        start = end
