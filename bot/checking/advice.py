"""Settings that are valid, and probably not what the operator wants."""

import re
from collections.abc import Iterator
from datetime import date

from bot.checking.findings import Finding, error, warning
from bot.config.schema import ADMIN
from bot.models.settings import ModelSettings
from bot.runtime.config import ActiveConfig
from storage.users import User
from tools.pictures.fetching import hosts_for

_SHUT_DOWN_ON = dict.fromkeys(("gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-4.1-mini"), date(2027, 1, 14))
_ALREADY_SHUT_DOWN = ("gpt-5", "gpt-5-mini", "o3", "o4-mini")
_SHORTEST_SECRET = 12


def advice(config: ActiveConfig) -> Iterator[Finding]:
    if not config.roles.get(ADMIN):
        fix = "send the bot a message or /id to learn your id, and add admin = [that id] under [roles]"
        yield warning("roles.admin", f"names nobody, so nobody gets alerts or settles unknown writes; {fix}.")
    yield from map(error, config.settings.stopped)
    yield from _approvers(config)
    yield from _identities(config)
    yield from _fallbacks(config)
    yield from _group_schedules(config)
    yield from _photo_hosts(config)
    yield from _events(config)
    yield from _retiring(config.settings.model, "model")
    for tool in config.toolbox.tools.values():
        is_free = not (getattr(tool.settings, "api_key", None) or getattr(tool.settings, "url", None))
        if tool.settings.kind == "weather" and is_free:
            fix = "a business needs api_key, or the url of its own server"
            yield warning(tool.key, f"uses Open-Meteo's free service, which is for non-commercial use only; {fix}.")


def _approvers(config: ActiveConfig) -> Iterator[Finding]:
    for tool in config.toolbox.tools.values():
        if not (approval := tool.settings.approval):
            continue
        key, holders = f"{tool.key}.approval.role", set(config.roles.get(approval.role, ()))
        if not holders:
            yield warning(
                key, f'is "{approval.role}", which [roles] gives to nobody, so nobody can approve; add someone.'
            )
        elif (
            len(holders) == 1
            and not approval.exempt
            and tool.name in config.tools_for(config.person(User(min(holders))).roles, private=True).tools
        ):
            problem = "which [roles] gives to one person, who cannot approve their own requests"
            yield warning(key, f'is "{approval.role}", {problem}; add a second, or approval.exempt = true.')


def _identities(config: ActiveConfig) -> Iterator[Finding]:
    identity = config.settings.identity
    ways = {"email": ("smtp",), "account": ("account", "link_secret")}
    for tool in config.toolbox.tools.values():
        for name, keys in ways.items():
            if name in tool.identities and not any(getattr(identity, key) for key in keys):
                fix = f"add {' or '.join(keys)} under [identity]"
                yield warning(tool.key, f"uses user.{name}, which nobody has a way to prove; {fix}.")
    if identity.link_secret and not config.settings.bot.public:
        yield warning("identity.link_secret", "makes links that work only for role holders; set bot.public = true.")


def _fallbacks(config: ActiveConfig) -> Iterator[Finding]:
    for tool in config.toolbox.tools.values():
        for index, rule in enumerate(tool.settings.require):
            if "not_null" in rule.that.functions:
                problem = "uses not_null(), but nothing stands in for a missing value, so the call is refused"
                yield warning(f"{tool.key}.require[{index}].that", f"{problem}; to allow it, write x == null || ….")


def _group_schedules(config: ActiveConfig) -> Iterator[Finding]:
    for name, schedule in config.settings.schedules.items():
        tools = config.tools_for(config.person(User(schedule.user_id)).roles, private=True).tools.values()
        systems = [tool for tool in tools if not tool.action.harmless]
        if schedule.chat < 0 and systems and not any(tool.in_groups for tool in systems):
            fix = "say groups = true of the tools that it needs"
            yield warning(f"schedules.{name}", f"runs in a group, where it can reach none of your systems; {fix}.")


def _photo_hosts(config: ActiveConfig) -> Iterator[Finding]:
    tools = config.toolbox.tools.values()
    for tool in tools:
        if tool.settings.photos and not hosts_for(tool, tools, config.toolbox.context):
            fix = 'add hosts = ["cdn.shop.example"], with the host of your pictures'
            yield warning(f"{tool.key}.photos", f"can fetch nothing, since the config names no host; {fix}.")


def _events(config: ActiveConfig) -> Iterator[Finding]:
    for name, event in config.settings.events.items():
        if not event.auth:
            continue
        if not config.settings.event_server:
            fix = "add a line [event_server], or remove auth if only `nodbot send` sends it"
            yield warning(f"events.{name}", f"has auth, but no port is open for its sender; {fix}.")
        if len(event.auth.key) < _SHORTEST_SECRET:
            fix = "use a long random one, such as `openssl rand -hex 24` prints"
            yield warning(f"events.{name}.auth.secret", f"is short enough to guess; {fix}.")


def _retiring(model: ModelSettings, table: str) -> Iterator[Finding]:
    family = re.sub(r"^openai/|-\d{4}-\d\d-\d\d$", "", model.name)
    if family in _SHUT_DOWN_ON or family in _ALREADY_SHUT_DOWN:
        day = _SHUT_DOWN_ON.get(family)
        fate = f"shuts down on {day}" if day and day > date.today() else f"has shut down{f' ({day})' if day else ''}"
        yield warning(f"{table}.name", f'is "{model.name}", which OpenAI {fate}; use a newer one, such as gpt-6-luna.')
    if model.fallback:
        yield from _retiring(model.fallback, f"{table}.fallback")
