"""Text that an operator writes for people: one string, or one for each language."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Self

from pydantic_core import CoreSchema, core_schema

_LANGUAGE = re.compile(r"[A-Za-z]{2,3}([-_]\w+)*|default|")


class Wording(str):
    """As a string it is the first language's text, which is what the model and the audit get."""

    by_language: dict[str, str]

    def __new__(cls, text: str | Mapping[str, str]) -> Self:
        texts = languages_of(text)
        wording = super().__new__(cls, next(iter(texts.values())))
        wording.by_language = texts
        return wording

    def preferring(self, language: str) -> "Wording":
        """The same texts, but as a string it is this language's."""
        wording = Wording(in_language(self, language))
        wording.by_language = self.by_language
        return wording

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: Any) -> CoreSchema:
        return wording_schema(cls, languages_of)


def languages_of(text: str | Mapping[str, str]) -> dict[str, str]:
    """The form in which it is stored."""
    if isinstance(text, Wording):
        return text.by_language
    return {"": text} if isinstance(text, str) else dict(text)


def in_language(text: str | Mapping[str, str], language: str) -> str:
    """The first is used where the reader's is missing. A reader of "pt" also takes "pt-BR"."""
    texts = languages_of(text)
    near = (one for code, one in texts.items() if re.split("[-_]", code.lower())[0] == language)
    return texts.get(language) or next(near, None) or next(iter(texts.values()), "")


def by_language(written: object) -> dict[str, str]:
    """Checks what the operator wrote."""
    if isinstance(written, str):
        return languages_of(written)
    if not (written and isinstance(written, dict) and all(isinstance(one, str) for one in written.values())):
        raise ValueError('must be text in "quotes", or one for each language: { en = "…", de = "…" }.')
    if wrong := [code for code in written if not _LANGUAGE.fullmatch(code)]:
        raise ValueError(f'has "{wrong[0]}", which is no language code; use codes such as en, de and zh.')
    return written


def wording_schema(make: Callable[[dict[str, str]], Any], texts_of: Callable[[Any], dict[str, str]]) -> CoreSchema:
    def as_written(value: Any) -> str | dict[str, str]:
        texts = texts_of(value)
        return texts.get("", texts)

    return core_schema.no_info_plain_validator_function(
        lambda written: make(by_language(written)),
        serialization=core_schema.plain_serializer_function_ser_schema(as_written),
    )
