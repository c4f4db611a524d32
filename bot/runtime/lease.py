"""This process's claim to be alive. Whatever it owns, it owns for as long as it keeps renewing that claim."""

import secrets
import time
from collections.abc import Awaitable, Callable

from storage import processes
from storage.database import Database, Transaction

LEADS = "leads"  # the signal, within this process, that it has become the leader
RENEW_SECONDS = 1
_LASTS_SECONDS = 5
_MARGIN_SECONDS = 1  # stop acting a little before others may take over


class Lease:
    def __init__(self, database: Database, *, may_lead: bool = True) -> None:
        """A command at the terminal may own a conversation beside a running bot, but never leads."""
        self.process = secrets.token_hex(8)
        self._database = database
        self._alive_until = self._fresh_until = 0.0  # by the wall clock, and by the monotonic one
        self._on_lead: Callable[[Transaction], Awaitable[None]] | None = None
        self._leads, self._may_lead = False, may_lead
        self.term = 0  # changes when another process may have led in between

    async def start(self, on_lead: Callable[[Transaction], Awaitable[None]] | None = None) -> None:
        """`on_lead` runs in each transaction that makes this process the leader."""
        self._on_lead = on_lead
        if self._may_lead and not self._database.is_shared:  # the only process there is: whoever held a lease has gone
            async with self._database.transaction() as tx:
                await processes.retire_all(tx)
        await self.renew()

    async def renew(self) -> None:
        async with self._database.transaction() as tx:
            # A time from before the wait for a connection would look like a clock set back, and end others' leases.
            alive_until, fresh_until = tx.now() + _LASTS_SECONDS, time.monotonic() + _LASTS_SECONDS - _MARGIN_SECONDS
            await processes.renew(tx, self.process, alive_until)
            leads = self._may_lead and await processes.take_duty(tx, "leader", self.process)
            if leads and not self.leads and self._on_lead:
                await self._on_lead(tx)
        has_led = self.leads
        self.term += not has_led
        self._fresh_until = fresh_until
        self._alive_until, self._leads = alive_until, leads and self._may_lead
        if self.leads and not has_led:
            self._database.listeners.tell(LEADS, 0)

    async def has_successor(self) -> bool:
        return self._database.is_shared and await processes.others_are_alive(self._database, self.process)

    async def step_down(self) -> None:
        """Gives up the lead for good, and keeps its conversations."""
        self._leads, self._may_lead = False, False
        async with self._database.transaction() as tx:
            await processes.give_up_duties(tx, self.process)

    async def end(self) -> None:
        self._leads = False
        async with self._database.transaction() as tx:
            await processes.retire(tx, self.process)

    @property
    def is_fresh(self) -> bool:
        """Whether a commit went through lately. The wall clock can be set back, and the other stops in a suspend."""
        return time.monotonic() < self._fresh_until and self._database.now() < self._alive_until - _MARGIN_SECONDS

    @property
    def holds(self) -> bool:
        return self.is_fresh or not self._database.is_shared

    @property
    def leads(self) -> bool:
        """One process polls, sends and runs the jobs, so Telegram's rates are kept in one place."""
        return self._leads and self.holds

    def has_led_since(self, term: int) -> bool:
        return self.leads and self.term == term
