"""Text with {placeholders}. A value is put in once and never read as a template again."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from string import Formatter
from typing import Any

from pydantic_core import CoreSchema

from tools.errors import Refused
from tools.formats import FOR_PEOPLE, Reader, formatted
from tools.mistakes import ParsedText
from tools.values import Quantity, as_number, as_text
from tools.wording import in_language, wording_schema

_NAME = re.compile(r"[^\W\d][\w-]*(\.[\w-]+)*")
_FORMAT = re.compile(r"\.(?P<places>\d)f|minor(?P<shift>\d)?")


@dataclass(frozen=True)
class Placeholder:
    name: str  # may be a path, such as preview.total
    format: str

    def find(self, values: Mapping[str, Any]) -> Any:
        """The value as given; None when absent."""
        value: Any = values
        for step in self.name.split("."):
            value = value.get(step) if isinstance(value, Mapping) else None
        return value

    def fill(self, values: Mapping[str, Any]) -> Any:
        """The formatted value. A format never rounds: what runs must be what the card showed."""
        value = self.find(values)
        if value is None or not (money := _FORMAT.fullmatch(self.format)):
            return value
        if (number := as_number(value)) is None:
            raise Refused(f"{self.name} must be a number.")
        places = int(money["places"] or money["shift"] or 2)
        fixed = f"{number:.{places}f}"
        if as_number(fixed) != number:
            raise Refused(f"{self.name} may have at most {places} decimal places.")
        return fixed if money["places"] else int(fixed.replace(".", ""))

    def show(self, values: Mapping[str, Any], reader: Reader) -> Any:
        """For a person to read. A value that does not fit its format is shown as it is."""
        value = self.find(values)
        if isinstance(value, Quantity) and value.is_typed:
            return value  # it has its own currency
        try:
            if self.format in FOR_PEOPLE and value is not None:
                return formatted(value, self.format, reader)
            return self.fill(values)
        except (Refused, ValueError):
            return value


class Template(ParsedText):
    _more_formats: tuple[str, ...] = ()

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.pieces: list[str | Placeholder] = []
        try:
            parsed = list(Formatter().parse(source))
        except ValueError:
            raise ValueError("has a lone brace; write {{ or }} for a literal one.") from None
        for literal, name, spec, conversion in parsed:
            if literal:
                self.pieces.append(literal)
            if name is None:
                continue
            if conversion or not _NAME.fullmatch(name):
                raise ValueError("has braces around something that is not a name; write {{ and }} for literal ones.")
            if spec and not _FORMAT.fullmatch(spec) and spec not in self._more_formats:
                choices = ", ".join([*self._more_formats, ".2f (12.50)"])
                raise ValueError(f'formats {name} as "{spec}"; use {choices} or minor (1250).')
            self.pieces.append(Placeholder(name, spec or ""))
        self.placeholders = [piece for piece in self.pieces if isinstance(piece, Placeholder)]
        self.names = frozenset(placeholder.name for placeholder in self.placeholders)

    def text(self, values: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
        """Every placeholder as text, through `escape`; an absent value is empty."""
        return "".join(
            piece if isinstance(piece, str) else escape("" if (value := piece.fill(values)) is None else as_text(value))
            for piece in self.pieces
        )

    def value(self, values: Mapping[str, Any]) -> Any:
        """As `text`, except that a lone placeholder keeps its type, and is None when absent."""
        if len(self.pieces) == 1 and self.placeholders:
            return self.placeholders[0].fill(values)
        return self.text(values)


class Sentence(Template):
    """A template that a person reads, so it also takes the formats that follow their language."""

    _more_formats = FOR_PEOPLE


class Sentences:
    """An operator's sentence, written once or for each language."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = dict(sources)
        self.by_language = {language: Sentence(source) for language, source in sources.items()}
        self.placeholders = [one for sentence in self.by_language.values() for one in sentence.placeholders]
        self.names = frozenset(placeholder.name for placeholder in self.placeholders)

    def text(
        self, values: Mapping[str, Any], reader: Reader | None = None, spell: Callable[[Any], str] = as_text
    ) -> str:
        """An absent value is empty."""
        reader = reader or Reader()
        pieces = Sentence(in_language(self.sources, reader.language)).pieces
        shown = (piece if isinstance(piece, str) else piece.show(values, reader) for piece in pieces)
        return "".join(spell(one) for one in shown if one is not None)

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: Any) -> CoreSchema:
        return wording_schema(cls, lambda sentences: sentences.sources)
