"""What is about to be added. Nothing here touches a file."""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from anyascii import anyascii

from bot.adding.questions import Questions, Wishes, named
from bot.adding.tables import Table, WithVariables
from bot.checking.review import is_vague
from bot.config.load import Config
from bot.config.schema import ADMIN
from bot.config.secrets import remember_secrets
from tools.contract import ToolContext


def slug(text: str, otherwise: str = "") -> str:
    """As part of a name that models accept."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", anyascii(text.replace("#", " no ")).replace("'", ""))
    return re.sub(r"[^a-z0-9]+", "_", spaced.lower())[:32].strip("_") or otherwise


def free(name: str, is_taken: Callable[[str], bool]) -> str:
    return next(one for number in count(1) if not is_taken(one := name if number == 1 else f"{name}_{number}"))


@dataclass
class Draft:
    config: Config  # as it is now
    wishes: Wishes
    questions: Questions
    old_text: str
    tables: list[Table] = field(default_factory=list)
    recipe: str = ""  # text to append as it is
    variables: dict[str, str] = field(default_factory=dict)  # for .env
    missing: dict[str, str] = field(default_factory=dict)  # variables that hold a placeholder, and what each is for
    files: dict[Path, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    is_for_staff: bool = False  # the operator has said that customers get none of it

    @property
    def folder(self) -> Path:
        return self.config.path.parent

    @property
    def written(self) -> dict[str, Any]:
        """The config's tables, with their ${NAME}."""
        return tomllib.loads(self.old_text)

    @property
    def context(self) -> ToolContext:
        return self.config.toolbox.context

    @property
    def text(self) -> str:
        return self.recipe or "\n".join(table.text for table in self.tables)

    def existing(self, group: str) -> dict[str, dict[str, Any]]:
        """The config's tables under `group`, with their variables filled in."""
        return dict(getattr(self.config.settings, group))

    def tools_of_kind(self, kind: str) -> Iterator[dict[str, Any]]:
        return (one for one in self.existing("tools").values() if one.get("kind") == kind)

    def free_name(self, group: str, name: str) -> str:
        taken = {*self.existing(group), *(table.path[1] for table in self.tables if table.path[0] == group)}
        if group == "tools":
            return free(name, {*taken, *self.config.toolbox.tools}.__contains__)
        if group in ("connections", "events", "notices"):
            return free(name, taken.__contains__)
        # A source's name starts the names of its tools.
        taken |= {*self.existing("openapi"), *self.existing("mcp_servers")}
        return free(
            name, lambda one: one in taken or any(tool.startswith(f"{one}_") for tool in self.existing("tools"))
        )

    def add_tool(self, name: str, comment: str, settings: dict[str, Any], **remarks: str) -> str:
        """Returns its name, or that of a tool that the config has and that differs only in its description."""
        given = {key: self._filled(value) for key, value in settings.items() if value not in (None, {})}
        for other, its in self.existing("tools").items():
            if its | {"description": ""} == given | {"description": ""}:
                return other
        name = self.free_name("tools", f"{name}_records" if is_vague(name) else name)
        self.tables.append(Table(("tools", name), settings, comment, remarks))
        return name

    def _filled(self, value: Any) -> Any:
        known = {**self.config.environment, **self.variables}
        return known.get(value[2:-1], value) if isinstance(value, WithVariables) else value

    def secret(self, name: str, value: str) -> WithVariables:
        """Keeps it in .env. The variable is new unless it has this value, so no other key goes to a new source."""
        known = {**self.config.environment, **self.variables}
        variable = free(re.sub(r"^(?=\d)", "_", name.upper()), lambda one: known.get(one, value) != value)
        self.variables[variable] = value
        remember_secrets({variable: value})
        return WithVariables(f"${{{variable}}}")

    def needed(self, name: str, value: str, what: str) -> WithVariables:
        """As `secret`. A value that is left for later gets a placeholder, without which the config would not load."""
        placeholder = {"URL": "https://replace-me.invalid", "DATABASE": "postgresql://replace-me.invalid/shop"}
        placeholder |= {"FROM": "replace-me@example.invalid"}
        usual = "smtps://replace-me.invalid" if "SMTP" in name else placeholder.get(name.upper().split("_")[-1])
        reference = self.secret(name, value or usual or "replace-me")
        if not value:
            self.missing[reference[2:-1]] = what
        return reference

    def place(self, path: Path) -> str:
        """A path as the config names it: from its own folder if it lies there, so that both can move together."""
        whole, folder = path.parent.resolve() / path.name, self.folder.resolve()
        whole = whole.resolve() if whole.name == ".." else whole
        text = (whole.relative_to(folder) if whole.is_relative_to(folder) else whole).as_posix()
        return f"./{text}" if text.startswith("~") else text

    def is_at(self, setting: object, path: Path) -> bool:
        return isinstance(setting, str) and self.context.path(setting).resolve() == path.resolve()

    def choose(self, what: str, choices: list[str], default: list[str]) -> list[str]:
        if self.wishes.only:
            return named(self.wishes.only, choices)
        chosen = default
        if len(choices) > 1:
            chosen = self.questions.pick(f"Which {what} should the bot use?", choices, default)
        if others := [one for one in choices if one not in chosen]:
            some = ", ".join(others[:8]) + (", …" if others[8:] else "")
            self.notes.append(
                f"Left out {len(others):,} of {len(choices):,} {what}: {some}. "
                f'To add some, run the same command with --only "{others[0]}". Commas separate several.'
            )
        return chosen

    def opens(self, question: str) -> bool:
        return self.wishes.customers or (not self.is_for_staff and self.questions.agrees(question))

    @cached_property
    def writers(self) -> dict[str, Any]:
        """The `roles` of new writes."""
        is_wide = self.questions.agrees("May all your staff make these changes, and not only admins?")
        return {} if is_wide else {"roles": [ADMIN]}
