"""Whom an operator can chat as: one person for each role of their config, and a stranger."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from bot.config.load import read_sources
from bot.config.schema import ADMIN
from bot.config.variables import expanded
from bot.playground.view import Persona

Roles = Mapping[str, Sequence[int]]


def made_up_holders(roles: Roles) -> dict[str, list[int]]:
    """A made-up holder for each role that has none yet. The console needs an admin."""
    unused = _unused_ids(roles)
    return {role: [next(unused)] for role in dict.fromkeys([*roles, ADMIN]) if not roles.get(role)}


class MadeUpHolders(Mapping[str, list[int]]):
    """An override of [roles] that is worked out from the file at each load, so that it hides no later edit."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._holders: dict[str, list[int]] = {}

    def __iter__(self) -> Iterator[str]:
        written = expanded(*read_sources(self._path, {}, {}), []).get("roles", {})
        is_readable = isinstance(written, dict) and all(isinstance(ids, list) for ids in written.values())
        self._holders = made_up_holders(written) if is_readable else {}  # loading names the mistake
        return iter(self._holders)

    def __getitem__(self, role: str) -> list[int]:
        return self._holders[role]

    def __len__(self) -> int:
        return len(self._holders)


def personas_for(roles: Roles) -> list[Persona]:
    """With real ids, so that tools find real records. A role is shown by its holder with the fewest roles."""
    held = {one: [role for role in roles if one in roles[role]] for holders in roles.values() for one in holders}
    shown: dict[int, list[str]] = {}
    for role, holders in roles.items():
        if holders:
            shown.setdefault(min(holders, key=lambda one: (one in shown, len(held[one]))), []).append(role)
    staff = [
        Persona(one, ", ".join(names).capitalize(), f"Id {one}: {', '.join(held[one])}") for one, names in shown.items()
    ]
    stranger = next(_unused_ids(roles))
    return [*staff, Persona(stranger, "Stranger", f"Id {stranger}: no role")]


def _unused_ids(roles: Roles) -> Iterator[int]:
    taken = {str(one) for holders in roles.values() for one in holders}  # an id from .env is text
    return (one for one in count(1001) if str(one) not in taken)
