"""`offers`: buttons that the program makes from a result. Each calls a tool, or opens a link."""

import re
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote

from pydantic import Field, field_validator, model_validator

from tools.calls import ToolCall
from tools.errors import Refused
from tools.formats import Reader
from tools.rules import Expression
from tools.template import Sentence, Sentences
from tools.values import as_text
from tools.wording import in_language

LONGEST_LINK = 2000
LONGEST_SECONDS = 30 * 86_400  # for which a tap works
_FIXED_HOST = re.compile(r"https?://[^/?#\s]+[/?#]", re.IGNORECASE)
# Telegram refuses the whole message for a host with no dot, such as localhost.
_HOST = r"(?:[\w-]{1,63}\.)+[\w-]{1,63}|\[[0-9a-f:.]+\]"
_LINK = re.compile(rf"(?P<origin>https?://(?:{_HOST})(?::(?P<port>[0-9]{{1,5}}))?)(?P<rest>[/?#].*)?", re.IGNORECASE)
_KEPT_IN_A_LINK = "%/:?#[]@!$&'()*+,;="


class Offer(ToolCall):
    label: Sentences
    tool: str = ""
    url: Sentences | None = None
    when: Expression | None = None  # with `for_each`, it is asked of each item
    seconds: float | None = Field(default=None, gt=0, le=LONGEST_SECONDS)  # for which a tap works

    @field_validator("label")
    @classmethod
    def _says_something(cls, label: Sentences) -> Sentences:
        if not all(text.strip() for text in label.sources.values()):
            raise ValueError("is empty; write what the button says.")
        return label

    @field_validator("url")
    @classmethod
    def _has_a_fixed_host(cls, url: Sentences) -> Sentences:
        for sentence in url.by_language.values():
            if _is_one_value(sentence):
                continue
            first = next(iter(sentence.pieces), "")
            if not (isinstance(first, str) and _FIXED_HOST.match(first if sentence.placeholders else f"{first}/")):
                raise ValueError(
                    'must begin with its host, as in "https://shop.example/orders/{id}", or be one value that holds '
                    'the whole address, as in "{result.payment_url}".'
                )
        return url

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if bool(self.tool) == bool(self.url):
            raise ValueError('needs either tool = "…" or url = "…".')
        if self.url and (self.given or self.seconds):
            raise ValueError("is a link, which takes no `with` or `seconds`; write its values as {name} in the url.")
        return self

    @property
    def texts(self) -> dict[str, Sentences]:
        """By their keys in the config."""
        return {"label": self.label} | ({"url": self.url} if self.url else {})

    @property
    def whole_addresses(self) -> list[str]:
        """The values that stand for all of its url, host included."""
        sentences = self.url.by_language.values() if self.url else ()
        return [one.placeholders[0].name for one in sentences if _is_one_value(one)]

    @property
    def names(self) -> frozenset[str]:
        """The facts that it reads."""
        expressions = [*self.expressions().values(), *([self.when] if self.when else [])]
        in_texts = (name.partition(".")[0] for text in self.texts.values() for name in text.names)
        return frozenset(in_texts).union(*(one.roots for one in expressions))

    def arguments_or_none(self, facts: Mapping[str, Any]) -> dict[str, Any] | None:
        try:
            return self.arguments_for(facts)
        except Refused:  # a value is missing
            return None

    def link(self, values: Mapping[str, Any], reader: Reader) -> str | None:
        """None if a value is missing, or the address is not one that a button can open."""
        assert self.url
        sentence = Sentence(in_language(self.url.sources, reader.language))
        shown = [piece if isinstance(piece, str) else piece.show(values, reader) for piece in sentence.pieces]
        if any(one in (None, "") for one in shown):
            return None
        if not _is_one_value(sentence):
            pairs = zip(sentence.pieces, shown, strict=True)
            shown = [one if isinstance(piece, str) else _encoded(as_text(one)) for piece, one in pairs]
        address = "".join(map(as_text, shown)).strip()
        if not (found := _LINK.fullmatch(address)) or not 0 < int(found["port"] or 1) < 2**16:
            return None
        address = found["origin"] + _encoded(found["rest"] or "", _KEPT_IN_A_LINK)
        return address if len(address) <= LONGEST_LINK else None


def _is_one_value(sentence: Sentence) -> bool:
    return len(sentence.pieces) == 1 and bool(sentence.placeholders)


def _encoded(text: str, kept: str = "") -> str:
    return quote(text, safe=kept, errors="replace")
