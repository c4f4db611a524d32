"""Finds a CSV file's encoding. A wrong one garbles text without an error, so a close call is left to the operator."""

import codecs
import re
from itertools import islice

from tools.kinds.table.grid import Unreadable

# What spreadsheet and accounting programs save, by the language of the computer.
_CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp866", "koi8-r"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
)
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # it starts with the next one
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_ASCII = re.compile(rb"[A-Za-z ]{0,30}[\x80-\xff][^\r\n,;\t]{0,200}")
_WESTERN = "cp1252"
_LEAST_CONFIDENCE = 0.03  # a few words reach it; a stray letter or sign does not
_CLEAR_LEAD = 2  # times the confidence of the next reading


def decoded(content: bytes, stated: str | None) -> tuple[str, str]:
    """The text, with any byte-order mark, and its encoding."""
    marked = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    encoding = marked or stated or "utf-8"
    text = _text(content, encoding)
    if text is not None and "\0" not in text[:4]:
        return text, encoding
    if marked:
        raise Unreadable(f'some of it is not {encoding} text. Save it again as "CSV UTF-8".')
    readings = _readings(content)
    if not stated and (guess := _clear_guess(content, readings)) and (text := _text(content, guess)) is not None:
        return text, guess
    names = dict.fromkeys([*(name for name, _ in readings[:2]), _WESTERN])
    example = found[0] if (found := _NOT_ASCII.search(content)) else b""
    raise Unreadable(
        f'it is not {encoding} text. Save it as "CSV UTF-8", or set encoding = '
        + " or ".join(f'"{name}"' for name in names)
        + ".",
        " ".join(f'As {name}, it has "{example.decode(name, "ignore")[:40].strip()}".' for name in names if example),
    )


def _clear_guess(content: bytes, readings: list[tuple[str, float]]) -> str | None:
    (name, confidence), (_, rival), *_ = [*readings, ("", 0.0), ("", 0.0)]
    if confidence >= _CLEAR_LEAD * rival and (confidence >= _LEAST_CONFIDENCE or name == _WESTERN):
        return name
    others = bytes(byte for byte in {*content} if byte > 127).decode(_WESTERN, "replace")
    return _WESTERN if others and set(others) <= set("£€°²³½¼¾×®™©‘’“”–—…•\xa0") else None


def _text(content: bytes, encoding: str) -> str | None:
    try:
        return content.decode(encoding)
    except UnicodeError:
        return None


def _readings(content: bytes) -> list[tuple[str, float]]:
    """Encodings that give different texts, the likeliest first, each with its confidence."""
    from chardet import detect_all

    among: tuple[str, ...]
    if b"\0" in content[:200]:
        sample, among = content[:20_000], ("utf-16-le", "utf-16-be")
    else:  # digits and codes say nothing of a language
        words = dict.fromkeys(found[0] for found in islice(_NOT_ASCII.finditer(content), 2000))
        sample, among = b"\n".join(words), _CODE_PAGES
    by_text: dict[str, tuple[str, float]] = {}
    for guess in detect_all(sample, ignore_threshold=True, include_encodings=among, no_match_encoding=among[0]):
        if name := guess["encoding"] and codecs.lookup(guess["encoding"]).name:
            by_text.setdefault(sample.decode(name, "replace"), (name, guess["confidence"]))
    return list(by_text.values())
