"""What an admin needs to settle an unknown write: the record as it is now, and the writes that a restore left open."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any

from bot.confirmations import transitions
from bot.confirmations.recheck import requesters_gate
from bot.confirmations.transitions import READ_AGAIN, ReadAgain
from bot.features import account_links
from bot.gate.gate import Gate
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.feature import Feature, Job, Task
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import backups, confirmations
from storage.confirmation_records import Outcome, State
from tools.errors import ToolError

_READ_SECONDS = 5  # they are read one at a time
_NO_ANSWER = phrase("There was no answer.")


@dataclass(frozen=True, slots=True)
class _Read:
    id: str
    gate: Gate
    record: Any = None
    error: str = ""


async def _read_again(own: ConversationSnapshot, wanted: ReadAgain) -> _Read | None:
    async with own.services.database.transaction() as tx:
        found = await transitions.lock(own.services, tx, wanted.id)
    if not (found and found[1].state is State.UNKNOWN and (tool := own.config.toolbox.tools.get(found[1].tool))):
        return None
    gate = requesters_gate(*found)
    try:
        async with asyncio.timeout(_READ_SECONDS):
            return _Read(wanted.id, gate, await gate.preview(tool, found[1].proposal.arguments))
    except TimeoutError:
        return _Read(wanted.id, gate, error=_NO_ANSWER)
    except ToolError as error:
        return _Read(wanted.id, gate, error=error.message)


async def _show(own: LockedConversation, read: _Read | None) -> None:
    if not (read and (found := await transitions.lock(own.services, own.tx, read.id))):
        return
    chat, unknown = found
    await read.gate.commit(chat)
    at = f"{chat.config.local_now():%Y-%m-%d %H:%M %Z}"
    unknown.outcome = replace(unknown.outcome, now=read.record, read_error=read.error, read_at=at)
    if unknown.state is State.UNKNOWN and await confirmations.save(own.tx, unknown, if_state=State.UNKNOWN):
        await transitions.refresh(chat, unknown)


async def _announce_restore(services: Services) -> None:
    if not await backups.is_unannounced(services.database):
        return
    async with services.database.transaction() as tx:
        if not await backups.note_restore(tx):
            return
        alert = phrase(
            "⚠️ I was restored from a backup, and have forgotten what happened after it. Repeat any later /revoke, "
            "/block or /pause. Earlier invitations and account links are void."
        )
        await alert_admins(services, tx, "restore", 0, alert)
        await account_links.void_earlier(services, tx)
        for listed in await confirmations.in_state(tx, State.UNKNOWN):
            if listed.outcome.restored and (found := await transitions.lock(services, tx, listed.id)):
                why = phrase("The bot was restored from a backup, and does not know what became of this.")
                found[1].outcome = Outcome(why, progress=found[1].outcome.progress, is_late=True)
                await confirmations.save(tx, found[1], if_state=State.UNKNOWN)
                await transitions.announce(*found, State.PENDING)


FEATURE = Feature(tasks=[Task(READ_AGAIN, ReadAgain, _read_again, _show)], jobs=[Job(1, _announce_restore)])
