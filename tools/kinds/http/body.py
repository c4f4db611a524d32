"""A raw body. Each value is escaped by the rules of the content type, so that it stays text where it stands."""

import codecs
import json
import re
from collections.abc import Callable, Mapping
from email.message import Message
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from tools.errors import Refused
from tools.kinds.http import icalendar
from tools.kinds.http.connection import check_header
from tools.kinds.http.shape import template_at, text_of
from tools.kinds.http.transport import FORM
from tools.kinds.http.uploads import FileValue
from tools.mistakes import mistake
from tools.template import Placeholder, Template
from tools.values import to_json

Fill = Callable[[Mapping[str, Any]], str]

_ENTITIES = {'"': "&quot;", "'": "&#39;", "\r": "&#13;", "\n": "&#10;", "\t": "&#9;"}  # an attribute would lose them
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CALDAV_TIME = re.compile(r"""<(\w+:)?(time-range|expand)\s[^<>]*\b(start|end)=["']\Z""")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"', re.DOTALL)
_MARK = "\ue000"  # stands for a value when a template is tried at load


class RawBody:
    def __init__(self, source: str, content_type: str | None, files: list[str], zone: str) -> None:
        """`files` are the parameters that are one file each."""
        self._template = template = template_at("body", source)
        self.names = template.names
        self._stated = content_type
        self._is_lone = len(template.pieces) == 1 and bool(template.placeholders)
        self.file = next(iter(self.names & {*files}), None) if self._is_lone else None
        if content_type:
            check_header("content_type", "Content-Type", content_type)
        if self.file:
            return
        if not content_type or "/" not in content_type:
            raise mistake("content_type", 'must say what body is, such as "application/xml" or "text/calendar".')
        header = Message()
        header["content-type"] = content_type
        media_type, self._charset = header.get_content_type(), header.get_content_charset("utf-8")
        try:
            codecs.lookup(self._charset)
        except LookupError:
            raise mistake("content_type", f'names the charset "{self._charset}", which is unknown.') from None
        if re.search("^text/|xml$", media_type) and not header.get_content_charset():
            self._stated = f"{content_type}; charset=utf-8"
        self._fill = self._filler(media_type, zone)

    def fill(self, values: Mapping[str, Any]) -> tuple[bytes, str]:
        """The content and its type."""
        if self.file:
            if not isinstance(file := values.get(self.file), FileValue):
                raise Refused(f"{self.file} is needed; ask the user for the file.")
            return file.upload.content, self._stated or file.upload.content_type
        try:
            return self._fill(values).encode(self._charset), self._stated or ""
        except UnicodeEncodeError as error:
            raise Refused(f"The service cannot take the character {error.object[error.start]!a}.") from None

    def _filler(self, media_type: str, zone: str) -> Fill:
        template = self._template
        if media_type in ("text/calendar", "text/vcard", "text/x-vcard"):
            return icalendar.Lines(template, zone).fill
        if not template.placeholders:
            return template.text
        if media_type.endswith(("/xml", "+xml", "/html")):
            return _xml(template, zone, is_html=media_type == "text/html")
        if media_type.endswith("json"):
            return _json(template, by_line=media_type.endswith("ndjson"))
        if media_type == FORM:
            return _joining(template, lambda _before: lambda one, values: quote(text_of(one, values), ""))
        if media_type == "text/plain" or self._is_lone:
            return _joining(template, lambda _before: text_of)
        raise mistake(
            "body",
            f"has placeholders, and no way is known to keep a value apart from the {media_type} around it; "
            "use XML, JSON, iCalendar, a form or text/plain.",
        )


def _joining(template: Template, spelling: Callable[[str], Callable[[Placeholder, Mapping[str, Any]], str]]) -> Fill:
    """`spelling` is given the text before a placeholder, and says how a value is written there."""
    pieces: list[Any] = []
    for index, piece in enumerate(template.pieces):
        before = "".join(one for one in template.pieces[:index] if isinstance(one, str))
        pieces.append(piece if isinstance(piece, str) else (spelling(before), piece))
    return lambda values: "".join(one if isinstance(one, str) else one[0](one[1], values) for one in pieces)


def _with(template: Template, text: str) -> str:
    return "".join(piece if isinstance(piece, str) else text for piece in template.pieces)


def _xml(template: Template, zone: str, *, is_html: bool) -> Fill:
    # An entity is read as one only in an element's text and in a quoted attribute.
    try:
        root = ElementTree.fromstring(_with(template, f"&#{ord(_MARK)};").strip())
    except ElementTree.ParseError as error:
        advice = "close every tag, and use placeholders only in text and in quoted attributes."
        raise mistake("body", f"is not well-formed XML ({error}); {advice}") from None
    elements = [one for one in root.iter() if not (is_html and one.tag.lower() in ("script", "style"))]
    texts = [text or "" for one in elements for text in (one.text, one.tail, *one.attrib.values())]
    if "".join(texts).count(_MARK) != len(template.placeholders):
        raise mistake("body", "has a placeholder in CDATA, a comment or a script; move it out: it is escaped anyway.")

    def as_text(one: Placeholder, values: Mapping[str, Any]) -> str:
        if _NOT_IN_XML.search(text := text_of(one, values)):
            raise Refused(f"{one.name} holds a control character; leave it out.")
        return escape(text, _ENTITIES)

    def as_time(one: Placeholder, values: Mapping[str, Any]) -> str:
        return icalendar.in_utc(one.name, text_of(one, values), zone)

    fill = _joining(template, lambda before: as_time if _CALDAV_TIME.search(before) else as_text)
    return lambda values: fill(values).strip()  # nothing may stand before <?xml


def _json(template: Template, *, by_line: bool) -> Fill:
    def is_in_string(before: str) -> bool:
        return '"' in _JSON_STRING.sub("", before)

    def refuse_keys(pairs: list[tuple[str, Any]]) -> None:
        if any(_MARK in key for key, _ in pairs):
            raise mistake("body", "has a placeholder in a key; an argument may fill only a value.")

    tried = _joining(template, lambda before: lambda _one, _values: _MARK if is_in_string(before) else "null")({})
    try:
        for document in filter(str.strip, tried.splitlines()) if by_line else [tried]:
            json.loads(document, object_pairs_hook=refuse_keys)
    except ValueError as error:
        raise mistake("body", f"is not JSON ({error}); write {{{{ and }}}} for its braces, or use json.") from None

    def in_string(one: Placeholder, values: Mapping[str, Any]) -> str:
        return to_json(text_of(one, values))[1:-1]

    def as_value(one: Placeholder, values: Mapping[str, Any]) -> str:
        value = one.fill(values)
        return value if one.format and isinstance(value, str) else to_json(value)  # 12.50, unquoted, is a number

    return _joining(template, lambda before: in_string if is_in_string(before) else as_value)
