"""A URL with placeholders. A value stays inside its own path segment or query value."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from yarl import URL

from tools.errors import Refused
from tools.kinds.http.shape import is_absent, template_at, text_of
from tools.kinds.http.styles import Style
from tools.kinds.http.transport import is_same_origin
from tools.mistakes import mistake
from tools.template import Placeholder, Template
from tools.values import as_text

_WHOLE = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*://[^/?#]*)(.*)", re.DOTALL)
_LEAVES_SEGMENT = re.compile(r"[/\\\x00-\x1f\x7f]|^[.\s]*(;|$)")
_URL_MARKS = "/%:@!$&'()*+,;=?[]"


def web_url(key: str, text: str) -> URL:
    """The text stays out of the message: it may hold a password."""
    try:
        url = URL(text.strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or " " in url.host:
        raise mistake(key, "is not a web address; write it as https://shop.example/api.")
    return url


class Address:
    def __init__(self, source: str, base: URL | None) -> None:
        self.root, rest = _split(source.strip(), base)
        if "#" in rest:
            raise mistake("url", "has a #, and servers never get what follows one; write %23 for the character.")
        path, _, query = rest.partition("?")
        self.origin = self.root.origin()
        prefix = self.root.raw_path.rstrip("/") + "/" if path else self.root.raw_path
        self._prefix = f"{self.origin}{prefix}"
        self._path = template_at("url", path.removeprefix("/"))
        self._fixed_query = [self.root.raw_query_string] if self.root.raw_query_string else []
        self._query = [_query_part(part) for part in query.split("&") if part]
        self.names = self._path.names.union(*(value.names for _, value in self._query))
        self.fixed_values = list(self.root.query.items())
        self.fixed_values += [(key, unquote(value.source)) for key, value in self._query if not value.names]

    def fill(self, values: Mapping[str, Any], more: Iterable[str], styles: Mapping[str, Style]) -> URL:
        """`more` are further parts of the query, already encoded."""
        path = "".join(
            quote(piece, _URL_MARKS) if isinstance(piece, str) else _segment(piece, values, styles.get(piece.name))
            for piece in self._path.pieces
        )
        query = list(self._fixed_query)
        for key, template in self._query:
            if not is_absent(template, values):
                query += [key + value for value in _query_values(template, values)]
        query += more
        # Already encoded: yarl would otherwise resolve dots and decode some escapes.
        return URL(self._prefix + path + ("?" + "&".join(query) if query else ""), encoded=True)


def _split(source: str, base: URL | None) -> tuple[URL, str]:
    """The part that is fixed, and the template that follows it."""
    if whole := _WHOLE.fullmatch(source):
        if "{" in whole[1]:
            raise mistake("url", "has a placeholder in its host; an argument may fill only the path or the query.")
        root = web_url("url", whole[1])
        if base and not is_same_origin(root, base):
            raise mistake("url", "is on another host than its connection, whose keys it would get; give only a path.")
        return (base.with_path("/").with_query(base.query) if base else root), whole[2]
    if base is None:
        problem = "is not a whole address" if source else "is missing"
        raise mistake("url", f"{problem}; write it as https://shop.example/orders, or name a connection with a url.")
    return base, source


def _query_part(part: str) -> tuple[str, Template]:
    key, equals, value = part.partition("=")
    if "{" in key:
        raise mistake("url", "has a placeholder as a query key; write it as ?name={value}.")
    return quote(key, _URL_MARKS) + equals, template_at("url", value)


def _query_values(template: Template, values: Mapping[str, Any]) -> list[str]:
    if template.names and len(template.pieces) == 1 and isinstance(items := template.value(values), list):
        return [quote(as_text(item), "") for item in items]
    return [
        "".join(
            quote(piece, _URL_MARKS) if isinstance(piece, str) else quote(text_of(piece, values), "")
            for piece in template.pieces
        )
    ]


def _segment(placeholder: Placeholder, values: Mapping[str, Any], style: Style | None) -> str:
    text = text_of(placeholder, values)
    encoded = quote(text, ",")
    if style and text and (isinstance(value := placeholder.fill(values), dict) or style.kind != "simple"):
        encoded = style.in_path(value)
        text = unquote(encoded.removeprefix(";"))
    # Escaping is not enough: many servers and proxies decode %2F, some twice, before they route.
    if _LEAVES_SEGMENT.search(unicodedata.normalize("NFKC", unquote(unquote(text)))):
        raise Refused(f"{placeholder.name} must be one plain value: not empty, not only dots, and with no slash.")
    return encoded
