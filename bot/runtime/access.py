"""Who may see a stored result. It is recorded when the result is read, and decided here each time that it is used.

Whatever the model writes may repeat anything that it was given, so it inherits all of those audiences.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from bot.runtime.config import ActiveConfig, Person, is_open_to
from storage.conversations import Conversation
from storage.json_text import as_record, dump, load
from tools.answers.large import SMALL_BYTES, size_of
from tools.contract import Tool
from tools.recipients import Recipient
from tools.settings import EVERYONE

ACCOUNT_SECONDS = 600  # how long a lookup of an account is trusted
_DIGEST_CHARACTERS = 12
_READS_ROLES = {("user", "roles"), ("user",), ("@",)}


@dataclass(frozen=True, slots=True)
class Audience:
    tool: str
    offered_to: tuple[str, ...] | None  # the tool's `roles`
    role_sets: tuple[tuple[str, ...], ...] = ()  # where a rule relied on roles: one of these must be held in full
    identity: tuple[tuple[str, str], ...] = ()  # the phone, email and account that it was read under
    show_results: Literal["staff", "everyone", "nobody"] | None = None  # None when it is inherited
    rules: str = ""  # a digest of the tool's rules about the user, as they were
    fingerprint: str = ""  # finds the tool again after a rename


Audiences = frozenset[Audience]  # all of them must allow it
ANYONE: Audiences = frozenset()


@lru_cache(maxsize=2048)
def encode(audiences: Audiences) -> str:
    return f"[{','.join(sorted(map(dump, audiences)))}]"


@lru_cache(maxsize=2048)
def decode(stored: str | None) -> Audiences:
    """Nobody may see what has no record."""
    if stored is None:
        return frozenset({Audience("", ())})
    return frozenset(as_record(Audience, one) for one in load(stored))


@lru_cache(maxsize=2048)
def inherited(audiences: Audiences) -> Audiences:
    """For what may repeat these results without being their raw form."""
    return frozenset(replace(one, show_results=None) for one in audiences)


def given_to_model(conversation: Conversation) -> Audiences:
    """Those of all that the last request held."""
    return decode(conversation.audiences) - decode(conversation.withdrawn)


def audience_of(config: ActiveConfig, tool: Tool, facts: Mapping[str, Any]) -> Audience:
    """`facts` are those that the tool's rules were checked against."""
    user = facts["user"]
    identity = tuple((name, user[name]) for name in sorted(tool.identities - {"telegram_id"}) if user[name])
    return under(tool, Audience("", (), _role_sets(config, tool, facts), identity, tool.settings.show_results))


def audience_of_message(to: Recipient) -> Audience:
    """A message is its reader's for as long as what it was addressed to is theirs."""
    identity = (to,) if to.by in ("phone", "email", "account") else ()
    return Audience(
        "", (EVERYONE,), ((to.value,),) if to.by == "role" else (), tuple((by, one) for by, one in identity)
    )


def under(tool: Tool, audience: Audience) -> Audience:
    """The same people, for as long as they may use this tool."""
    offered_to = None if tool.settings.roles is None else tuple(tool.settings.roles)
    rules, fingerprint = _digest_of_rules(tool), tool.fingerprint[:_DIGEST_CHARACTERS]
    return replace(audience, tool=tool.name, offered_to=offered_to, rules=rules, fingerprint=fingerprint)


def _digest_of_rules(tool: Tool) -> str:
    sources = [rule.source for rule in tool.dependencies.rules_about_user] + tool.dependencies.derived_from_user
    return hashlib.sha256("\n".join(sources).encode()).hexdigest()[:_DIGEST_CHARACTERS] if sources else ""


def _role_sets(config: ActiveConfig, tool: Tool, facts: Mapping[str, Any]) -> tuple[tuple[str, ...], ...]:
    """Each role that would have been enough alone, and otherwise all that are held."""
    if not (held := tuple(facts["user"]["roles"])):
        return ()
    if tool.dependencies.derived_paths & _READS_ROLES:
        return (held,)
    rules = [rule.that for rule in tool.settings.require if rule.that.paths & _READS_ROLES]
    if rules and size_of(facts.get("result")) > SMALL_BYTES:  # too slow to check for each role, so it counts as missing
        facts = {**facts, "result": None}

    def passes(*roles: str) -> bool:
        return all(rule.holds({**facts, "user": facts["user"] | {"roles": list(roles)}}) for rule in rules)

    if passes():
        return ()
    enough = tuple((role,) for role in sorted(config.role_names) if passes(role))
    return enough if any(role in held for (role,) in enough) else (*enough, held)


def is_account_overdue(config: ActiveConfig, person: Person) -> bool:
    return is_account_looked_up(config, person) and not (
        0 <= config.clock() - (person.user.account_found_at or 0) < ACCOUNT_SECONDS
    )


def is_account_looked_up(config: ActiveConfig, person: Person) -> bool:
    user = person.user
    return bool(config.settings.identity.account and user.account and user.account_found_at is not None)


def without_account(person: Person) -> Person:
    return replace(person, user=replace(person.user, account=None))


def relies_on_account(audiences: Audiences) -> bool:
    return any(name == "account" for one in audiences for name, _ in one.identity)


@dataclass(frozen=True, slots=True)
class Viewer:
    """A person in one kind of chat, as they and the config are now."""

    config: ActiveConfig
    person: Person
    private: bool

    def may_see(self, audiences: Iterable[Audience]) -> bool:
        return all(map(self._is_in, audiences))

    def may_see_raw(self, audiences: Audiences) -> bool:
        """Both the tool as it was and the tool as it is must allow it."""
        own = [one for one in audiences if one.show_results]
        settings = {one.show_results for one in own}
        settings |= {tool.settings.show_results for one in own if (tool := self._tool_of(one))}
        is_staff = bool(self.person.roles) and self.private
        return "nobody" not in settings and (is_staff or "staff" not in settings) and self.may_see(audiences)

    def may_pass_on(self, audiences: Audiences) -> bool:
        """To the staff group, whose members need hold no role: so only what took no role to see."""
        return replace(self, person=replace(self.person, roles=frozenset())).may_see(audiences)

    def withdrawn(self, audiences: Audiences) -> Audiences:
        return frozenset(one for one in audiences if not self._is_in(one))

    def without_overdue_account(self) -> "Viewer":
        """For after an attempt to check it: while the shop cannot say whose it is, it is nobody's."""
        overdue = is_account_overdue(self.config, self.person)
        return replace(self, person=without_account(self.person)) if overdue else self

    def guess(self, name: str) -> Audience:
        """For a result that has no record: it is taken to have been read by this person as they are now."""
        if not (tool := self.config.tool(name)):
            return Audience(name, (), show_results="staff")
        return audience_of(self.config, tool, {"user": self.person.facts})

    def _is_in(self, audience: Audience) -> bool:
        if not all(getattr(self.person.user, name) == value for name, value in audience.identity):
            return False
        roles, tool = self.person.roles, self._tool_of(audience)
        had_the_roles = not audience.role_sets or any(map(roles.issuperset, audience.role_sets))
        if not tool:  # it came from none, or it may have been given to others under a new name
            return EVERYONE in (audience.offered_to or ()) and (
                not audience.role_sets if audience.tool else had_the_roles
            )
        if not (is_open_to(tool.settings.roles, roles) and (self.private or tool.in_groups)):
            return False
        if audience.rules == _digest_of_rules(tool):
            return had_the_roles
        # The rules have changed, and the record is gone, so they must pass on who the person is alone.
        facts = {"user": self.person.facts}
        return not tool.dependencies.derived_from_user and all(
            rule.holds(facts) for rule in tool.dependencies.rules_about_user
        )

    def _tool_of(self, audience: Audience) -> Tool | None:
        if (tool := self.config.tool(audience.tool)) or not audience.fingerprint:
            return tool
        tools = self.config.toolbox.tools.values()
        return next((tool for tool in tools if tool.fingerprint.startswith(audience.fingerprint)), None)
