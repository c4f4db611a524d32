"""A table of the config, and its text."""

import re
import textwrap
from dataclasses import dataclass, field
from typing import Any

import tomlkit

_LIKE_A_VARIABLE = re.compile(r"\$\{[A-Z_][A-Z0-9_]*\}")
_DOTTED = ("parameters", "bind", "security", "headers", "query", "env")  # one line for each entry


class WithVariables(str):
    """Text whose ${NAME} is meant. In any other it is escaped, so that a source cannot name one of our secrets."""


@dataclass
class Table:
    path: tuple[str, ...]
    settings: dict[str, Any]
    comment: str = ""
    remarks: dict[str, str] = field(default_factory=dict)  # by setting

    @property
    def key(self) -> str:
        return ".".join(self.path)

    @property
    def text(self) -> str:
        lines = [*commented(self.comment), f"[{'.'.join(map(_key, self.path))}]"]
        for name, value in self.settings.items():
            if value is None or value == {}:
                continue
            lines += commented(self.remarks.get(name, ""))
            if name in _DOTTED:
                lines += [f"{name}.{_key(inner)} = {_value(one)}" for inner, one in value.items()]
            else:
                lines.append(f"{_key(name)} = {_value(value)}")
        return "\n".join(lines) + "\n"


def commented(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(plain(text), 118)]


def plain(text: str) -> str:
    """On one line."""
    return " ".join("".join(one if one.isprintable() else " " for one in text).split())


def without_tags(text: str) -> str:
    return re.sub(r"</?\w+>", "", text)


def literal(text: str) -> str:
    """For a setting that has placeholders."""
    return plain(text).replace("{", "{{").replace("}", "}}")


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(name)} = {_value(one)}' for name, one in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, str):
        text = str(value) if isinstance(value, WithVariables) else _LIKE_A_VARIABLE.sub(r"$\g<0>", value)
        if '"' in text and text.replace("\n", "").isprintable() and "'''" not in text:
            if "\n" in text:
                return f"'''\n{text}\n'''"
            if "'" not in text:
                return f"'{text}'"
        value = text
    return str(tomlkit.item(value).as_string())
