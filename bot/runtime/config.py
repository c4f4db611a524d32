"""Everything that follows from one version of the config. A reload replaces it whole."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from bot.config.load import Config
from bot.config.schema import ADMIN, Limits
from bot.locales.words import Words, words_for
from bot.models.protocol import Model, ToolOffer
from bot.models.tokens import estimate_tokens
from bot.runtime import briefing
from storage import users
from storage.database import Queries
from storage.users import User
from tools.contract import Tool
from tools.portable import portable
from tools.settings import EVERYONE, Effect
from tools.values import to_json


@dataclass(frozen=True, slots=True)
class Person:
    user: User
    roles: frozenset[str]

    @property
    def id(self) -> int:
        return self.user.id

    @property
    def words(self) -> Words:
        return words_for(self.user.language)

    @property
    def is_admin(self) -> bool:
        return ADMIN in self.roles

    @property
    def identity(self) -> dict[str, Any]:
        user = self.user
        return {"telegram_id": user.id, "phone": user.phone, "email": user.email, "account": user.account}

    @property
    def facts(self) -> dict[str, Any]:
        """What a rule knows as `user`."""
        return self.identity | {"roles": sorted(self.roles)}


def is_open_to(wanted: Collection[str] | None, roles: frozenset[str]) -> bool:
    """`wanted` is a tool's `roles`. Without it, any role will do."""
    return bool(roles) if wanted is None else EVERYONE in wanted or not roles.isdisjoint(wanted)


@dataclass(frozen=True)
class ToolSet:
    """The tools of one set of roles in one kind of chat."""

    tools: Mapping[str, Tool]
    definitions: tuple[ToolOffer, ...]
    instructions: str  # the operator's, and the briefing
    readers: Mapping[str, Tool]  # every tool of the config, since a write may read through one that is not offered

    @cached_property
    def tokens(self) -> int:
        """What every request costs before any history."""
        return estimate_tokens(self.instructions + to_json(self.definitions))

    @cached_property
    def facts(self) -> str:
        return briefing.facts_in_definitions(self.tools)

    @cached_property
    def writes(self) -> frozenset[str]:
        return frozenset(name for name, tool in self.tools.items() if tool.effect is Effect.WRITE)

    @cached_property
    def calculators(self) -> frozenset[str]:
        return frozenset(name for name, tool in self.tools.items() if tool.settings.kind == "calculator")

    @cached_property
    def takes_dates(self) -> bool:
        return bool(re.search(r'YYYY|"date|date"|"day"|_day"', to_json([tool.schema for tool in self.tools.values()])))


@dataclass(frozen=True, eq=False)
class ActiveConfig(Config):
    """A config, with the model and the built-in tools that were made for it."""

    model: Model
    builtin_tools: Mapping[str, Tool]
    simulate_writes: bool
    _tool_sets: dict[tuple[frozenset[str], bool], ToolSet] = field(init=False, default_factory=dict)
    _tool_sets_from: list[Mapping[str, Tool] | None] = field(init=False, default_factory=lambda: [None])

    @classmethod
    def of(cls, config: Config, model: Model, builtin: Iterable[Tool] = (), *, simulate_writes: bool = False) -> Self:
        loaded = {one.name: getattr(config, one.name) for one in fields(Config)}
        tools = {tool.name: tool for tool in builtin}
        return cls(**loaded, model=model, builtin_tools=tools, simulate_writes=simulate_writes)

    @property
    def limits(self) -> Limits:
        return self.settings.limits

    @cached_property
    def role_names(self) -> frozenset[str]:
        return frozenset({ADMIN, *self.roles})

    @cached_property
    def _configured_roles(self) -> dict[int, set[str]]:
        by_holder: dict[int, set[str]] = {}
        for role, holders in self.roles.items():
            for holder in holders:
                by_holder.setdefault(holder, set()).add(role)
        return by_holder

    def local_now(self) -> datetime:
        return datetime.fromtimestamp(self.clock(), self.zone)

    def today(self) -> str:
        return self.local_now().date().isoformat()

    def person(self, user: User) -> Person:
        roles = self.role_names.intersection(user.granted_roles).union(self._configured_roles.get(user.id, ()))
        return Person(user, frozenset() if user.blocked else roles)

    def admits(self, person: Person) -> bool:
        return not person.user.blocked and (self.settings.bot.public or bool(person.roles))

    async def holders(self, db: Queries, role: str) -> list[Person]:
        known = {user.id: user for user in await users.with_granted_roles(db)}
        for holder in self.roles.get(role, ()):
            known[holder] = known.get(holder) or await users.get(db, holder)
        return [person for person in map(self.person, known.values()) if role in person.roles]

    def tool(self, name: str) -> Tool | None:
        return self.toolbox.tools.get(name) or self.builtin_tools.get(name)

    def tools_for(self, roles: frozenset[str], *, private: bool) -> ToolSet:
        tools = self.toolbox.tools
        if tools is not self._tool_sets_from[0]:  # an MCP server has changed its tools
            self._tool_sets_from[0] = tools
            self._tool_sets.clear()
        if (roles, private) not in self._tool_sets:
            chosen = {
                name: tool
                for name, tool in {**self.builtin_tools, **tools}.items()
                if self._allows(tool, roles, private)
            }
            offers = ((tool, tool.action.schema_among(tool.schema, chosen)) for tool in chosen.values())
            definitions = tuple(
                ToolOffer(tool.name, tool.description, portable(schema)) for tool, schema in offers if schema
            )
            instructions = briefing.instructions(self.settings.bot.instructions, chosen, roles, private=private)
            self._tool_sets[roles, private] = ToolSet(chosen, definitions, instructions, tools)
        return self._tool_sets[roles, private]

    def _allows(self, tool: Tool, roles: frozenset[str], private: bool) -> bool:
        if not (private or tool.in_groups) or (tool.effect is Effect.WRITE and self.settings.bot.writes == "off"):
            return False
        return is_open_to(tool.settings.roles, roles)
