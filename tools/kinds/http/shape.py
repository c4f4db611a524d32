"""Tables and lists of the config with placeholders inside, and how they are spelled in a query or form."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time
from typing import Any

from tools.errors import Refused
from tools.files import Upload
from tools.kinds.http.settings import ALL_ARGUMENTS, SPREAD
from tools.kinds.http.uploads import FileValue
from tools.mistakes import mistake
from tools.template import Placeholder, Template
from tools.values import as_text

ABSENT: Any = object()
_PLAIN_KEY = re.compile(r"[\w-]+")


def template_at(key: str, source: str) -> Template:
    try:
        return Template(source)
    except ValueError as error:
        raise mistake(key, str(error)) from None


def joined(name: str, items: list[Any], separator: str) -> str:
    texts = [as_text(item) for item in items]
    if any(separator in text for text in texts):
        raise Refused(f'An item of {name} contains "{separator}"; give each item separately.')
    return separator.join(texts)


def text_of(placeholder: Placeholder, values: Mapping[str, Any]) -> str:
    if isinstance(value := placeholder.fill(values), list):
        return joined(placeholder.name, value, ",")
    return "" if value is None else as_text(value)


def as_line(template: Template, values: Mapping[str, Any]) -> str:
    """The template as text, with commas between the items of a list."""
    lists = {name: joined(name, values[name], ",") for name in template.names if isinstance(values.get(name), list)}
    return template.text({**values, **lists} if lists else values)


def is_absent(template: Template, values: Mapping[str, Any]) -> bool:
    return bool(template.placeholders) and all(one.find(values) is None for one in template.placeholders)


@dataclass(frozen=True, slots=True)
class _Argument:
    """One of {args}. Its name may be one that no placeholder could spell, such as filter[id]."""

    name: str


class Shape:
    """A key whose values are all absent is left out."""

    def __init__(self, key: str, raw: Any, arguments: Sequence[str] | None = None) -> None:
        """`arguments` are the names that "{args}" stands for; None where it is an ordinary placeholder."""
        self._arguments = arguments
        self.names: set[str] = set()
        self.fixed_texts: list[tuple[str, str]] = []  # (key, text) where there is no placeholder
        self._tree = self._compile(key, raw)

    def _compile(self, key: str, raw: Any) -> Any:
        if self._arguments is not None and raw == ALL_ARGUMENTS:
            raw = {SPREAD: raw}
        if isinstance(raw, dict):
            spreads = raw.get(SPREAD) == ALL_ARGUMENTS
            own = {name: inner for name, inner in raw.items() if not (spreads and name == SPREAD)}
            if spreads and self._arguments is None:
                raise mistake(key, 'uses "{args}" for all the arguments, but one has that name; rename it.')
            spread = {name: _Argument(name) for name in self._arguments or () if spreads and name not in own}
            self.names |= spread.keys()
            return spread | {name: self._compile(f"{key}.{name}", inner) for name, inner in own.items()}
        if isinstance(raw, list):
            return [self._compile(f"{key}[{index}]", inner) for index, inner in enumerate(raw)]
        if isinstance(raw, str):
            template = template_at(key, raw)
            self.names |= template.names
            if template.names:
                return template
            self.fixed_texts.append((key.rpartition(".")[2], template.text({})))
            return template.text({})
        return raw.isoformat() if isinstance(raw, date | time) else raw

    def fill(self, values: Mapping[str, Any]) -> Any:
        if (filled := _fill(self._tree, values)) is not ABSENT:
            return filled
        return [] if isinstance(self._tree, list) else {}

    def query_pairs(self, values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
        """Every key is the operator's: an argument that is an object goes as one JSON value."""
        for key, node in self._tree.items():
            yield from _query_pairs(key, node, values)

    def form_pairs(self, values: Mapping[str, Any]) -> Iterator[tuple[str, str | Upload]]:
        for key, value in self.fill(values).items():
            yield from _form_pairs(key, value)


def _fill(node: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(node, _Argument):
        return values.get(node.name, ABSENT)
    if isinstance(node, Template):
        lone = len(node.pieces) == 1
        if is_absent(node, values):
            return None if lone and node.placeholders[0].name in values else ABSENT  # a null that was given is sent
        return node.value(values) if lone else as_line(node, values)
    if isinstance(node, dict) and node:
        return {key: value for key, inner in node.items() if (value := _fill(inner, values)) is not ABSENT} or ABSENT
    if isinstance(node, list) and node:
        return [value for inner in node if (value := _fill(inner, values)) is not ABSENT] or ABSENT
    return node


def _query_pairs(key: str, node: Any, values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for name, inner in node.items():
            yield from _query_pairs(f"{key}[{name}]", inner, values)
        return
    value = _fill(node, values)
    for item in value if isinstance(value, list) else [value]:
        if item is not ABSENT and item is not None:
            yield key, as_text(item)


def _form_pairs(key: str, value: Any) -> Iterator[tuple[str, str | Upload]]:
    if isinstance(value, FileValue):
        yield key, value.upload
    elif isinstance(value, dict):
        for name, inner in value.items():
            if not _PLAIN_KEY.fullmatch(name):
                raise Refused(f"The keys inside {key} may hold only letters, digits, _ and -.")
            yield from _form_pairs(f"{key}[{name}]", inner)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            is_nested = isinstance(item, dict | list) and not isinstance(item, FileValue)
            yield from _form_pairs(f"{key}[{index}]" if is_nested else key, item)
    elif value is not None:
        yield key, as_text(value)
