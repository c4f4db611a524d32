"""Finds the records in a result that is plain text: XML, a table, or lines such as "Order: 1042".

Whatever is not laid out as a record goes under the key "text", and so counts as outside text.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree as ET

from bot.grounding import links
from bot.grounding.patterns import lazily
from bot.grounding.vocabulary import CJK

FREE_TEXT = lazily(
    r"note|comment|message|text|body|content|review|remark|memo\b|subject|snippet|instruction|bio\b"
    r"|^notas?$|comentari|observa|mensa[jg]|notiz|kommentar|bemerk|nachricht|remarque|uwagi|opmerking|catatan"
    r"|коммент|примечан|заметк|сообщен|отзыв|备注|留言|评论|備考|メモ|메모|ملاحظ"
)
WORDS_OF_A_FIELD = 4  # "Order #1042" is a field. In a longer text, an id is part of what somebody wrote
_BULLET = lazily(r"(?:[-*•]|#+|\d{1,3}[.)]) +")
_LABELLED = lazily(r"([^\W\d](?:[^\W\d]|[ .-]){0,30})(?:: |：|=)(.*)")
_BETWEEN_FIELDS = lazily(r"[,;:] | [-–—|] |[()\t，]")
_BETWEEN_COLUMNS = (re.compile(r"\|"), re.compile(r"\t| {2,}"))
_PAYEE = lazily("iban|account|phone|addr|wallet")
_WORDS_OF_AN_ADDRESS = 10

Record = dict[str, Any]


def records_in(text: str) -> list[Record]:
    if text.lstrip().startswith("<"):
        return _of_xml(text) or [{"text": text}]
    lines = [line.strip() for line in text.splitlines() if re.search(r"\w", line)]
    return _of_table(lines) or list(_of_lines(lines))


def _of_xml(text: str) -> list[Record]:
    if not re.search(r"(?i)<!DOCTYPE|<html|<body|<div|<p>", text):  # a page, or entities that could expand
        with suppress(ET.ParseError, ValueError, LookupError):
            return list(_of_elements(ET.fromstring(text.strip())))
    return []


def _of_elements(root: ET.Element) -> Iterator[Record]:
    stack = [root]
    while stack:
        element = stack.pop()
        record: Record = {name: [value] for name, value in element.attrib.items()}
        for child in element if len(element) else [element]:
            name = child.tag.rpartition("}")[2]
            if FREE_TEXT.search(name.lower()) or not (len(child) or (child.attrib and child is not element)):
                record.setdefault(name, []).append(" ".join(child.itertext()).strip())
            else:
                stack.append(child)
        record["text"] = [*record.get("text", ()), *filter(None, (child.tail for child in element))]
        record["text"] += [element.text] if len(element) and element.text else []
        yield {name: values[0] if len(values) == 1 else values for name, values in record.items() if values}


def _of_table(lines: list[str]) -> list[Record]:
    """A header, and rows with as many cells. A title may come before it, and a count after it."""
    for start in range(min(len(lines) - 1, 2)):
        for rows in _cells(lines[start:]):
            header, *body = ([cell.strip() for cell in row] for row in rows)
            is_header = all(
                0 < len(name.split()) <= WORDS_OF_A_FIELD and not re.search(r"\d|:", name) for name in header
            )
            if is_header and len(header) > 1 and body and all(len(row) == len(header) for row in body[:-1] or body):
                rest = [*lines[:start], *([" ".join(body.pop())] if len(body[-1]) != len(header) else [])]
                names = [name if header.count(name) == 1 else f"{name} {i}" for i, name in enumerate(header)]
                return [*(dict(zip(names, row, strict=True)) for row in body), *({"text": one} for one in rest)]
    return []


def _cells(lines: list[str]) -> Iterator[list[list[str]]]:
    for between in _BETWEEN_COLUMNS:
        yield [between.split(line.strip("|")) for line in lines]
    for delimiter in ";,":
        if delimiter in lines[0] and f"{delimiter} " not in lines[0]:  # not a sentence
            with suppress(csv.Error):
                yield list(csv.reader(lines, delimiter=delimiter))


def _of_lines(lines: list[str]) -> Iterator[Record]:
    """Somebody's text may run on over several lines, and imitate fields.

    So after it, a field counts only if an earlier record had one like it, and never if it says where to send something.
    """
    record: Record = {}
    longest: dict[str, int] = {}  # of the values under each label
    is_after_text = False
    for label, value in (field for line in lines for field in _fields(line)):
        if label == "heading":
            yield {"text": value}
        elif label == "text" or (is_after_text and not _is_like_an_earlier_field(label, value, longest)):
            yield {"text": f"{label.removesuffix('text')} {value}"}
            is_after_text = True
        else:
            if label in record:
                yield record
                record = {}
            record[label], longest[label] = value, max(longest.get(label, 0), len(value))
    if record:
        yield record


def _is_like_an_earlier_field(label: str, value: str, longest: dict[str, int]) -> bool:
    if label not in longest or _PAYEE.search(label) or any(links.find(value)):
        return False
    return not re.search(r"\d{4}", value) or len(value) <= longest[label] + 3


def _fields(line: str) -> Iterator[tuple[str, str]]:
    bullet = _BULLET.match(line)
    line = line[bullet.end() if bullet else 0 :].replace("**", "").replace("`", "")
    pieces = [piece.strip() for piece in re.split(r"[,;] (?=[^\W\d]+(?:: |=))| \| ", line)]
    if _LABELLED.fullmatch(pieces[0]):
        for place, piece in enumerate(pieces):
            label, value = _labelled(piece, place)
            is_free = FREE_TEXT.search(label) and not label.endswith("id")
            if is_free or "descri" in label or len(value.split()) > _WORDS_OF_AN_ADDRESS:
                yield "text", " ".join(pieces[place:])
                return
            yield label, value
        return
    pieces = [piece.strip() for piece in _BETWEEN_FIELDS.split(line) if piece.strip()]
    first = pieces[0] if pieces else ""
    size = max(len(first.split()), len(re.findall(f"[{CJK}]", first)) // 2)
    is_an_entry = size <= WORDS_OF_A_FIELD if bullet else size <= 2 and re.search(r"\d", first)  # "Order 1042, paid"
    if FREE_TEXT.search(line.lower()):
        yield "text", line
    elif line.endswith((":", "：")) and len(line) < 60:  # "Found 3 orders:"
        yield "heading", line
    elif is_an_entry:
        yield from (_labelled(piece, place) for place, piece in enumerate(pieces))
    else:
        yield "text", line


def _labelled(piece: str, place: int) -> tuple[str, str]:
    match = _LABELLED.fullmatch(piece)
    return (match[1].strip().lower(), match[2].strip()) if match else ("column" + "_" * min(place, 40), piece)
