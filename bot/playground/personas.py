"""Whom an operator can chat as: one person for each role of their config, and a stranger."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from bot.playground.view import Persona

Roles = Mapping[str, Sequence[int]]


def made_up_holders(roles: Roles) -> dict[str, list[int]]:
    """A made-up holder for each role that has none yet."""
    unused = _unused_ids(roles)
    return {role: [next(unused)] for role, holders in roles.items() if not holders}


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
    taken = {one for holders in roles.values() for one in holders}
    return (one for one in count(1001) if one not in taken)
