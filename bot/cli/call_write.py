"""A write at the terminal, where a typed yes stands for the tap. It takes the same steps as in a chat.

It runs in a conversation of its own, which this process owns. If the process dies, the bot takes that conversation over
as it would a dead replica's, and the write becomes unknown.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace

from bot.cli import terminal
from bot.cli.operator import person_for, services_without_bot
from bot.confirmations import cards, service, step_lines, transitions
from bot.confirmations.dispatch import run_write
from bot.confirmations.execute import Ending, Write
from bot.confirmations.recheck import recheck
from bot.gate.gate import Gate
from bot.locales.words import words_for
from bot.runtime.jobs import Jobs
from bot.runtime.lease import RENEW_SECONDS
from bot.runtime.transactions import LockedConversation
from storage import confirmations, conversations
from storage.confirmation_records import NO_CALL, TERMINAL, Confirmation, Outcome, Proposal, State
from storage.database import Database
from tools.errors import Broke, Refused
from tools.values import to_json

_UNKNOWN = "Outcome unknown: it may or may not have taken effect. Find out, then settle it with /pending."


class TerminalWrite:
    def __init__(self, database: Database, gate: Gate, as_user: int | None) -> None:
        self._gate, self._as_user = gate, as_user
        self._services = services_without_bot(gate.config, database)
        self._thread_id = secrets.randbits(48)  # two terminals never share a conversation

    async def run(self, proposal: Proposal) -> Ending:
        """Raises a ToolError unless it was done."""
        async with AsyncExitStack() as stack:
            try:
                pending = await self._ask(replace(proposal, requester=TERMINAL))
                # Only now: the question blocks the event loop, and a renewal caught half way would lock the database.
                await stack.enter_async_context(self._holding_a_lease())
                chat, write = await self._start(pending)
            except Refused as refusal:
                self._gate.note_refusal(proposal.tool, to_json(proposal.values), refusal)
                raise
            ending = await self._execute(chat, write)
        if ending.state is State.DONE:
            stored = await self._stored(write)  # its offers are made as it is recorded
            return (
                replace(ending, outcome=replace(ending.outcome, offered=stored.outcome.offered)) if stored else ending
            )
        text, detail = ending.outcome.text or ending.outcome.why, ending.outcome.detail
        if progress := ending.outcome.progress:
            text += "".join(span.text for span in step_lines.listed(progress, words_for("en")))
        if ending.state is State.PARTIAL:
            raise Broke(f"Only partly done. {text}", detail)
        if ending.state is State.FAILED:
            raise Refused(f"Failed, and nothing was changed. {text}", detail)
        raise Broke(f"{_UNKNOWN} {text}".strip(), detail)

    async def _execute(self, chat: LockedConversation, write: Write) -> Ending:
        try:
            ending = await run_write(chat, write)
            if ending and (attempt := ending.still_running):
                terminal.tell(f"{ending.outcome.text} Waiting five minutes for a late answer; Ctrl+C stops waiting.")
                await asyncio.wait(self._services.background - {attempt})  # the task that records a late answer
                if attempt.done() and not attempt.cancelled():
                    ending = await self._stored(write) if ending.outcome.progress else attempt.result()
        except asyncio.CancelledError:  # Ctrl+C
            terminal.tell(f"\n{_UNKNOWN}")
            await service.finish(self._services, write, Ending(State.UNKNOWN, Outcome(detail="stopped with Ctrl+C")))
            raise
        return ending or Ending(State.UNKNOWN, Outcome())

    async def _stored(self, write: Write) -> Ending | None:
        stored = await confirmations.get(self._services.database, write.key)
        return Ending(stored.state, stored.outcome) if stored else None

    async def _ask(self, proposal: Proposal) -> Confirmation:
        if role := proposal.approver_role:
            raise Refused(f"This call needs approval by {role}, which only a chat can give; ask the bot for it.")
        if not terminal.is_interactive():
            raise Refused(f"{proposal.tool} is a write, which needs a terminal and a yes. Nothing was changed.")
        async with self._locked() as chat:
            pending = await service.draft(chat, self._gate.tools[proposal.tool], proposal, NO_CALL)
        if repeats := pending.proposal.repeats:
            terminal.tell(f"Careful: an identical call was made in the last 24 hours (outcome: {repeats}).\n")
        card = "".join(span.text for span in cards.describe(proposal, words_for("en"), zone=chat.zone))
        terminal.tell(f"{card}\n")
        with suppress(KeyboardInterrupt):
            if terminal.agrees("Run this write?"):
                return self._unless_stale(pending)
        raise Refused("Declined. Nothing was changed.")

    def _unless_stale(self, pending: Confirmation) -> Confirmation:
        if self._services.now() > (pending.expires_at or 0):
            raise Refused("The question has expired. Nothing was changed.")
        if self._gate.config.sources_now() != self._gate.config.sources:
            raise Refused("The config has changed since the question was asked, so nothing ran.")
        return pending

    async def _start(self, pending: Confirmation) -> tuple[LockedConversation, Write]:
        """The yes and `running` commit together, so a crash leaves nothing that the bot could start later."""
        async with self._locked() as chat:
            pass
        checked = await recheck(chat, pending)
        async with self._locked() as chat:
            confirmed = await service.confirm_draft(chat, pending)
            claimed = await conversations.claim(chat.tx, chat.conversation.id, self._services.lease.process)
            chat.conversation = claimed or chat.conversation
            write = await service.start(chat, replace(checked, confirmation=confirmed))
            stored = await confirmations.get(chat.tx, pending.id)
            assert stored
            if not write:  # raising inside the transaction rolls the confirmation back
                changed = "The record has changed since it was shown, or someone else made the same call. Nothing ran."
                raise Refused(stored.outcome.text or changed, stored.outcome.detail)
            await transitions.record(chat.tx, stored, State.CONFIRMED)
        return chat, write

    @asynccontextmanager
    async def _locked(self) -> AsyncIterator[LockedConversation]:
        async with self._services.database.transaction() as tx:
            conversation = await conversations.enter(tx, self._gate.person.id, 0, self._thread_id)
            person = await person_for(self._gate.config, tx, self._as_user)
            yield LockedConversation(self._services, tx, conversation, person)

    @asynccontextmanager
    async def _holding_a_lease(self) -> AsyncIterator[None]:
        await self._services.lease.renew()
        jobs = Jobs()
        jobs.every(RENEW_SECONDS, self._services.lease.renew)
        jobs.start()
        try:
            yield
        finally:
            await jobs.stop()
            await self._services.lease.end()
