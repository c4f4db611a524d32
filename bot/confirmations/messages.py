"""Runs a confirmed message from staff: it is queued for exactly the chats that its card counted, or for none."""

import asyncio
import tempfile
from collections import Counter
from dataclasses import replace
from typing import IO, Any

from bot.confirmations.execute import Write
from bot.gate.gate import Gate
from bot.gate.messages import DIGEST, Mailing
from bot.locales.words import in_every_language, phrase
from bot.runtime import letters
from bot.runtime.transactions import ConversationSnapshot
from storage import audit, outreach
from storage.database import StorageError
from storage.json_text import dump, load
from tools.contract import Action, Invocation
from tools.errors import Refused, ToolError
from tools.kinds.message import Message
from tools.template import Sentences

_CHANGED = phrase("The people who would get this message have changed, so it was sent to nobody.")
_CHANGED_MIDWAY = phrase("The people who would get this message changed while it was being queued.")
_QUEUED = phrase("Queued for sending. People who get it: {recipients}.")
_QUEUED_WITH_QUIET_HOURS = phrase("Queued for sending, outside quiet hours. People who get it: {recipients}.")
_REMEMBERED_SECONDS = 30 * 86_400


async def made_runnable(snapshot: ConversationSnapshot, write: Write) -> Write:
    """Any other write is given back as it is."""
    tool = write.tool
    if not isinstance(tool.action, Message):
        return write
    may_wait = snapshot.config.settings.bot.quiet_hours and not tool.action.settings.urgent
    texts = await asyncio.to_thread(in_every_language, _QUEUED_WITH_QUIET_HOURS if may_wait else _QUEUED)
    settings = tool.settings.model_copy(update={"receipt": tool.settings.receipt or Sentences(texts)})
    return replace(write, tool=replace(tool, settings=settings, action=_Queuing(snapshot, write)))


class _Queuing(Action):
    """Safe to repeat, since each letter's id is made from the write's key."""

    def __init__(self, snapshot: ConversationSnapshot, write: Write) -> None:
        self._snapshot, self._write, self._database = snapshot, write, snapshot.services.database
        self._has_begun = write.may_have_run  # then some may have it already

    async def run(self, invocation: Invocation) -> Any:
        gate, write = Gate.of(self._snapshot), self._write
        mailing = Mailing(gate, self._database, write.tool, write.proposal)
        with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
            try:
                async for batch in mailing.batches():
                    rows = [(one.id, letters.stored_name(one.to), one.facts, one.only) for one in batch if one.to]
                    file.write(f"{dump(rows)}\n")
            except ToolError as error:  # whatever the read did, nothing has been queued
                raise Refused(error.message, error.detail) from None
            except StorageError as error:
                raise Refused("The records cannot be checked just now.", str(error)) from None
            if mailing.digest != write.proposal.computed[DIGEST]:
                raise Refused(_CHANGED_MIDWAY if self._has_begun else _CHANGED)
            self._has_begun = True
            file.seek(0)
            await self._enqueue(mailing, file)
        async with self._database.transaction() as tx:
            for entry in gate.entries:
                await audit.record(tx, entry)
            if not await outreach.lock(tx, write.key, tx.now() + _REMEMBERED_SECONDS):
                await outreach.settle(tx, write.key, outreach.Outcome.SENT)
                counts = Counter({(mailing.kind, outcome): count for outcome, count in mailing.unreached.items()})
                await outreach.count(tx, gate.config.today(), counts)
        return {"queued_for": len(mailing.people), "cannot_be_reached": mailing.unreached.total()}

    async def _enqueue(self, mailing: Mailing, file: IO[str]) -> None:
        assert mailing.sample
        shared = mailing.sample.body
        for line in file:
            async with self._database.transaction() as tx:
                for letter_id, recipient, facts, only in load(line):
                    body, log_id = replace(shared, facts=facts, only=only), letters.digest(self._write.key, letter_id)
                    await outreach.enqueue(tx, log_id, recipient, body, tx.now(), is_bulk=True)
