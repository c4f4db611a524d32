"""Asks the shop whose an account is, for a message that is addressed to it.

The shop can only be asked about a phone or an email. So each person is looked up once, and again only when a message
is for the account that they had a while ago. For an account that nobody has, those without one are looked up again:
all of them each hour, and a few each minute.
"""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bot.runtime import recipients
from bot.runtime.access import ACCOUNT_SECONDS
from bot.runtime.config import Person
from storage import audit, expiring_keys, users
from storage.database import Database
from storage.expiring_keys import Key
from storage.users import User
from tools.errors import ToolError
from tools.recipients import Recipient

if TYPE_CHECKING:
    from bot.gate.gate import Gate

SWEEP_SECONDS = 60  # between sweeps, which ask again about the people whose lookups are oldest
_SWEPT = 50  # people in one sweep
_WITHOUT_SECONDS = 3600  # how long the answer "no account" is trusted
_AT_ONCE = 200  # people in one round
_SIDE_BY_SIDE = 8  # requests to the shop at one time


@dataclass(slots=True)
class Search:
    """Each lookup runs through a copy of `gate`, as the person who is being looked up."""

    gate: "Gate"
    database: Database
    problem: str = ""  # why a lookup failed, for the operator
    has_more: bool = False  # some people are still to be looked up

    async def for_recipients(self, wanted: Collection[Recipient]) -> None:
        """One round of a few hundred lookups at most. `has_more` then says whether another is needed."""
        config, accounts = self.gate.config, [one for one in wanted if one.by == "account"]
        if not (accounts and (lookup := config.settings.identity.account)):
            return
        began = config.clock()
        new = await users.to_look_up(self.database, lookup.by, "new", began, _AT_ONCE)
        await self._look_up(new)
        self.has_more = len(new) == _AT_ONCE and not self.problem
        found = (await recipients.find(config, self.database, accounts)).values()
        if in_doubt := [person.user for reach in found for person in reach.in_doubt]:
            await self._look_up(in_doubt)
            found = (await recipients.find(config, self.database, accounts)).values()
        if self.has_more or all(reach.chats or reach.in_doubt for reach in found):
            return
        # Some account has no known owner. Anyone may have opened it, or taken it over, since their last lookup.
        old = await users.to_look_up(self.database, lookup.by, "answered", began - _WITHOUT_SECONDS, _AT_ONCE)
        await self._look_up(old)
        self.has_more = len(old) == _AT_ONCE and not self.problem
        if await self._may_sweep():
            swept = await users.to_look_up(self.database, lookup.by, "without", began, _SWEPT)
            swept += await users.to_look_up(self.database, lookup.by, "with", began - ACCOUNT_SECONDS, _SWEPT)
            await self._look_up(swept[:_SWEPT])

    async def until_done(self, wanted: Collection[Recipient]) -> None:
        await self.for_recipients(wanted)
        while self.has_more:
            await self.for_recipients(wanted)

    async def _may_sweep(self) -> bool:
        if await expiring_keys.exists(self.database, Key.ACCOUNTS, ""):
            return False
        async with self.database.transaction() as tx:
            return await expiring_keys.add(tx, Key.ACCOUNTS, "", SWEEP_SECONDS)

    async def _look_up(self, people: Sequence[User]) -> None:
        for start in range(0, len(people), _SIDE_BY_SIDE):
            some = map(self.gate.config.person, people[start : start + _SIDE_BY_SIDE])
            gates = await asyncio.gather(*map(self._ask, some))
            async with self.database.transaction() as tx:
                for gate in gates:
                    if gate.lookup:
                        await users.record_lookup(tx, gate.person.id, gate.lookup)
                    else:
                        await users.note_failed_lookup(tx, gate.person.id)
                    for entry in gate.entries:
                        await audit.record(tx, entry)
            if not any(gate.lookup for gate in gates):
                return  # the shop is down

    async def _ask(self, person: Person) -> "Gate":
        gate = replace(self.gate, person=person, private=True, turn_id=None)
        try:
            await gate.look_up_account()
        except ToolError as error:
            if not gate.lookup:
                self.problem = f"{error.message} {error.detail}".strip()
        return gate
