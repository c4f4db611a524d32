"""Checks the tool and the connection that [identity] names."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bot.config.schema import AccountLookup, Settings
from tools.mistakes import Mistake, collecting, suggestion
from tools.registry import Toolbox
from tools.settings import EVERYONE, Effect

if TYPE_CHECKING:
    from tools.smtp import Mailer


def mailer_of(settings: Settings, toolbox: Toolbox) -> "Mailer":
    from tools.smtp import Mailer

    identity = settings.identity
    sender = {"from": identity.sender} if identity.sender else {}
    return Mailer.from_connection(settings.connections[identity.smtp or ""] | sender, toolbox.context)


def identity_mistakes(settings: Settings, toolbox: Toolbox) -> list[Mistake]:
    found: list[Mistake] = []
    smtp, lookup = settings.identity.smtp, settings.identity.account
    if smtp and smtp not in settings.connections:
        fix = suggestion(smtp, settings.connections)
        found.append(Mistake("identity.smtp", f'is "{smtp}", which [connections] lacks; {fix}'))
    elif smtp:
        with collecting(found, f"connections.{smtp}"):
            mailer_of(settings, toolbox)
    if not lookup:
        return found
    key, tool = "identity.account.tool", toolbox.tools.get(lookup.tool)
    if lookup.by == "email" and not smtp:
        found.append(Mistake("identity.smtp", "is missing; name the connection through which codes are mailed."))
    found += _creation_mistakes(lookup, settings, toolbox)
    if not tool and settings.mcp_servers:
        return found  # a server may yet list it
    if not tool or tool.effect is not Effect.READ:
        reads = [one.name for one in toolbox.tools.values() if one.effect is Effect.READ]
        found.append(Mistake(key, f'is "{lookup.tool}", which is not a read tool; {suggestion(lookup.tool, reads)}'))
    elif lookup.by not in tool.identities or "account" in tool.identities or tool.schema["required"]:
        found.append(Mistake(key, f"must find the account from user.{lookup.by} alone; bind that, and nothing else."))
    return found


def _creation_mistakes(lookup: AccountLookup, settings: Settings, toolbox: Toolbox) -> Iterator[Mistake]:
    key, name = "identity.account.create", lookup.create
    if name is None or (name not in toolbox.tools and settings.mcp_servers):
        return
    writes = [one.name for one in toolbox.tools.values() if one.effect is Effect.WRITE]
    if name not in writes:
        yield Mistake(key, f'is "{name}", which is not a write tool; {suggestion(name, writes)}')
        return
    tool = toolbox.tools[name]
    if f"user.{lookup.by}" not in tool.settings.bind.values() or "account" in tool.identities:
        yield Mistake(key, f'is "{name}", which must bind user.{lookup.by} and cannot use user.account.')
    if not tool.settings.roles:
        yield Mistake(f"{tool.key}.roles", f'must say who may have an account made, such as ["{EVERYONE}"].')
