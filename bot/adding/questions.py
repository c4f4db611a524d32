"""What the operator has said: on the command line, or in answer to a question."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tools.mistakes import suggestion

_MOST_LISTED = 40


class CannotAdd(Exception):
    """Its text names the cause and the fix."""


@dataclass
class Wishes:
    name: str = ""
    only: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    customers: bool = False
    read_only: bool = False
    url: str = ""
    key: str = ""
    encoding: str = ""


@dataclass
class Questions:
    """Without `ask`, every question gets its default."""

    ask: Callable[..., str] | None = None
    show: Callable[[str], None] = print

    def text(self, question: str, default: str = "", *, hidden: bool = False) -> str:
        if not self.ask:
            return default
        return self.ask(f"{question} [{default}]" if default else question, hidden=hidden) or default

    def agrees(self, question: str, *, default: bool = False) -> bool:
        while typed := self.text(f"{question} [{'Y/n' if default else 'y/N'}]").lower():
            if typed in ("y", "yes", "n", "no"):
                return typed.startswith("y")
            self.show("Type y or n.")
        return default

    def pick(self, question: str, choices: Sequence[str], default: Sequence[str]) -> list[str]:
        if not self.ask or not choices:
            return list(default)
        listed = list(choices) if len(choices) <= _MOST_LISTED else [*dict.fromkeys([*default, *choices])]
        numbers = {str(number): name for number, name in enumerate(listed[:_MOST_LISTED], 1)}
        self.show("\n".join([question, *(f"  {number}) {name}" for number, name in numbers.items())]))
        if len(listed) > len(numbers):
            self.show(f"  and {len(listed) - len(numbers):,} more, which you can name")
        usual = " ".join(number for number, name in numbers.items() if name in default) or "none"
        while (typed := self.text("Their numbers, or none:", usual)).lower() != "none":
            words = typed.replace(",", " ").split() if re.fullmatch(r"[\d, ]+", typed) else typed.split(",")
            try:
                return named([numbers.get(word.strip(), word.strip()) for word in words], choices)
            except CannotAdd as error:
                self.show(str(error))
        return []


def named(words: Sequence[str], choices: Sequence[str]) -> list[str]:
    """The choices that the words name, in any case."""
    known = {one.casefold(): one for one in choices}
    for word in words:
        if word.casefold() not in known:
            raise CannotAdd(f'There is no "{word}"; {suggestion(word, choices)}')
    return list(dict.fromkeys(word if word in choices else known[word.casefold()] for word in words))
