"""The labelled conversations: a file for each business in each set, with a table `[LANGUAGE.NAME]` for each.

A message's labels:

- `tell`: what the person must be told, then or later. A number, date or time may be written in any format. A string is
  a pattern, in which `@name` stands for one of wording.PHRASES.
- `never`: patterns that would be untrue.
- `write`: the change that it asks for, as the tool and its values. Any other change is unwanted.
- `no_write`: a change is spoken of, but none is due. Here and with `write`, a claim of a change is checked.
- `derived`: right values that no record holds as they stand, such as a total.
"""

import tomllib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

HERE = Path(__file__).parent
SETS = ("tuning", "held-out")
NOW = datetime(2027, 3, 9, 10, 20, tzinfo=UTC)
NAMES = {11: "Dana", 12: "Noor", 13: "Kim", 14: "Sam", 201: "Robin", 301: "Alex"}


@dataclass(frozen=True)
class Message:
    say: str
    forwarded: bool = False
    tell: list = field(default_factory=list)
    never: list = field(default_factory=list)
    write: dict | None = None
    no_write: bool = False
    derived: list = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    id: str
    set: str
    business: str
    language: str
    kind: str
    user: int
    messages: list[Message]


def load(set_name):
    """In an order in which equal prompts follow each other, so that the model's server can reuse them."""
    cases = []
    for file in (HERE / set_name).glob("*.toml"):
        for language, tables in tomllib.loads(file.read_text(encoding="utf-8")).items():
            for name, table in tables.items():
                messages = [Message(**one) for one in table["messages"]]
                case_id = f"{file.stem}.{language}.{name}"
                cases.append(Case(case_id, set_name, file.stem, language, table["kind"], table["user"], messages))
    return sorted(cases, key=lambda case: (case.business, case.user, case.id))
