"""OpenAPI's ways to write a list or an object in a path, a query, a header, a cookie or a form."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, unquote

from tools.errors import Refused
from tools.files import Upload
from tools.kinds.http.shape import joined
from tools.kinds.http.transport import JSON, TypedText
from tools.kinds.http.uploads import FileValue
from tools.values import as_text, to_json

AS_JSON = "json"  # a parameter with `content`
AS_CONTENT = "content"  # a form's field with no style: a list is repeated, and an object is JSON
_OPERATORS = {"simple": "", "label": ".", "matrix": ";"}  # of RFC 6570
_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_HARMLESS_RESERVED = ":/?@!$'()*,="  # the others would end the value, or change it
_FREE_KEY = re.compile(r"(?!_method$)[\w.-]+", re.IGNORECASE)

Pairs = Iterator[tuple[str, str | Upload]]


@dataclass(frozen=True, slots=True)
class Style:
    name: str  # of the parameter
    kind: str
    explode: bool = False
    allow_reserved: bool = False
    content_type: str = ""  # of a form's field

    @property
    def separator(self) -> str:
        return _SEPARATORS.get(self.kind, ",")

    def in_path(self, value: Any) -> str:
        """Percent-encoded."""
        if self.kind == AS_JSON:
            return quote(to_json(value), "")
        from uritemplate import expand  # few specs need it

        texts: Any = as_text(value)
        if isinstance(value, dict):
            texts = [(key, as_text(one)) for key, one in value.items() if one is not None]
        elif isinstance(value, list):
            texts = [as_text(one) for one in value]
        # A template can spell fewer names than a spec can. No encoded value holds a %%.
        expanded = expand(f"{{{_OPERATORS.get(self.kind, '')}%%{'*' * self.explode}}}", {"%%": texts})
        return expanded.replace("%25%25", "%%").replace("%%", quote(self.name, ""))

    def in_header(self, value: Any) -> str:
        if isinstance(value, list) and self.kind != AS_JSON:
            return joined(self.name, value, ",")
        return unquote(self.in_path(value)) if isinstance(value, dict) or self.kind == AS_JSON else as_text(value)

    def pairs(self, value: Any, beside: Collection[str] = ()) -> Pairs:
        """`beside` are the request's other keys, which the keys of an object may not stand in for."""
        if value is None:
            return
        if isinstance(value, FileValue):
            yield self.name, value.upload
        elif self.kind == AS_JSON or (self.kind == AS_CONTENT and isinstance(value, dict)):
            yield self.name, TypedText.of(to_json(value), self.content_type or JSON)
        elif self.kind == "deepObject":
            yield from _in_brackets(self.name, value)
        elif not isinstance(value, dict | list):
            yield self.name, TypedText.of(as_text(value), self.content_type) if self.content_type else as_text(value)
        elif not self.explode:
            items = (
                value if isinstance(value, list) else [x for one in value.items() if one[1] is not None for x in one]
            )
            yield self.name, joined(self.name, items, self.separator)
        elif isinstance(value, list):
            for item in value:
                yield from replace(self, kind=AS_CONTENT).pairs(as_text(item) if isinstance(item, list) else item)
        else:
            taken = {_plain(key) for key in beside if key != self.name}
            for key, inner in value.items():
                if not _FREE_KEY.fullmatch(key) or _plain(key) in taken:
                    raise Refused(f"{self.name} cannot have the key {key[:64]!r}.")
                yield from Style(key, "deepObject" if isinstance(inner, dict) else "form", explode=True).pairs(inner)

    def encoded(self, value: Any, beside: Collection[str] = ()) -> list[str]:
        """As key=value, for a query or a cookie."""
        safe = _HARMLESS_RESERVED if self.allow_reserved else "," * (self.kind == "form" and not self.explode)
        return [f"{quote(key, '')}={quote(str(text), safe)}" for key, text in self.pairs(value, beside)]


@dataclass
class Styles:
    """Those of one request."""

    path: dict[str, Style] = field(default_factory=dict)  # by argument, as are the cookies
    cookies: dict[str, Style] = field(default_factory=dict)
    headers: dict[str, Style] = field(default_factory=dict)  # by name in lower case
    query: dict[str, Style] = field(default_factory=dict)  # by key, as is the form
    form: dict[str, Style] = field(default_factory=dict)
    whole_form: str | None = None  # the key whose value holds all the fields

    def query_parts(self, given: Mapping[str, Any], others: Collection[str]) -> list[str]:
        """`others` are names from elsewhere in the request: many servers merge its path, query and body."""
        beside = [*self.query, *others]
        return [
            part
            for key, value in given.items()
            if value not in ([], {})
            for part in self.query[key].encoded(value, beside)
        ]

    def cookie_parts(self, values: Mapping[str, Any], fixed: str) -> list[str]:
        """After those of the `fixed` Cookie header."""
        parts = [one.strip() for one in fixed.split(";") if one.strip()]
        beside = [*(one.partition("=")[0] for one in parts), *(style.name for style in self.cookies.values())]
        return parts + [one for name, style in self.cookies.items() for one in style.encoded(values.get(name), beside)]

    def form_pairs(self, given: Mapping[str, Any], others: Collection[str]) -> Pairs:
        fields = given.get(self.whole_form) or {} if self.whole_form else given
        for key, value in fields.items():
            yield from self.form.get(key, Style(key, AS_CONTENT, explode=True)).pairs(
                value, [*self.form, *fields, *others]
            )


def _plain(key: str) -> str:
    """Servers read customer.id, Customer_Id and customer_id[] as one key."""
    return re.sub(r"[\W_]", "", key.partition("[")[0]).lower()


def _in_brackets(key: str, value: Any) -> Pairs:
    """The standard stops at one level. Deeper ones are written as Stripe, PHP and qs read them."""
    if value in ([], {}):
        yield key.removesuffix("[]"), ""  # which clears the field
    elif isinstance(value, FileValue):
        yield key, value.upload
    elif isinstance(value, dict):
        for name, inner in value.items():
            if not name or re.search(r"[\[\]\x00-\x1f]", name):
                raise Refused(f"The keys inside {key} may not be empty, or hold brackets.")
            yield from _in_brackets(f"{key}[{name}]", inner)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            is_repeated = key.endswith("[]") and not isinstance(item, dict | list)
            yield from _in_brackets(key if is_repeated else f"{key.removesuffix('[]')}[{index}]", item)
    else:
        yield key, "" if value is None else as_text(value)
