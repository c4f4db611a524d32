"""What an admin needs to settle an unknown write: the record as it is now, and the writes that a restore left open."""

import asyncio
from datetime import datetime
from functools import partial
from typing import Any

from bot.conversation import confirming
from bot.conversation.rechecking import requester_of
from bot.features import account_links
from bot.gate.gate import Gate
from bot.locales.words import phrase
from bot.runtime.alerts import alert_admins
from bot.runtime.transactions import Change, ConversationSnapshot, Feature, LockedConversation, Services
from storage import audit, backups, confirmations, inbox
from storage.confirmations import State
from tools.errors import ToolError

_READ_SECONDS = 5  # they are read one at a time
_NO_ANSWER = phrase("There was no answer.")


async def _read_again(snapshot: ConversationSnapshot, item: inbox.Item) -> Change:
    services = snapshot.services
    async with services.database.transaction() as tx:
        found = await confirming.visit_requester(services, tx, item.body["id"])
    tool = found and snapshot.config.toolbox.tools.get(found[1].tool)
    if not (found and tool and found[1].state is State.UNKNOWN):
        return _nothing
    requester, unknown = found
    gate = Gate(snapshot.config, requester_of(requester, unknown), requester.address.is_private, unknown.turn_id)
    now, problem = None, ""
    try:
        async with asyncio.timeout(_READ_SECONDS):
            now = await gate._preview(tool, unknown.proposal["arguments"])
    except TimeoutError:
        problem = _NO_ANSWER
    except ToolError as error:
        problem = snapshot.config.secrets.hide(error.message)
    read = {
        "now": now,
        "read_error": problem,
        "read_at": f"{datetime.now(snapshot.config.zone):%Y-%m-%d %H:%M %Z}",
    }
    return partial(_show, confirmation_id=unknown.id, gate=gate, read=read)


async def _nothing(_chat: LockedConversation) -> None:
    return None


async def _show(own: LockedConversation, *, confirmation_id: str, gate: Gate, read: dict[str, Any]) -> None:
    for entry in gate.entries:
        await audit.record(own.tx, entry)
    found = await confirming.visit_requester(own.services, own.tx, confirmation_id)
    if found and found[1].state is State.UNKNOWN:
        found[1].outcome |= read
        await confirmations.save_outcome(own.tx, found[1])
        await confirming.refresh(*found)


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
            if listed.outcome.get("restored") and (found := await confirming.visit_requester(services, tx, listed.id)):
                why = phrase("The bot was restored from a backup, and does not know what became of this.")
                found[1].outcome = {"why": why, "is_late": True}
                await confirmations.save_outcome(tx, found[1])
                await confirming.announce(*found, State.PENDING)


FEATURE = Feature(tasks={confirming.READ_AGAIN: _read_again}, jobs=[(1, _announce_restore)])
