"""One account for a phone or an email, also while the shop's lookup does not show the first one yet."""

import hashlib

from bot.gate.accounts import creating_tool
from bot.gate.proposal import digest_of
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig
from bot.runtime.transactions import LockedConversation
from storage import confirmations
from storage.confirmation_records import Proposal, State
from tools.errors import Refused

NOT_SHOWN_YET = phrase("An account has just been made, but our records do not show it yet. Please try again later.")
_UNSETTLED = phrase("An account may be being made already, so no second one was made.")
_LAG_SECONDS = 86_400  # after that, an account that the lookup does not find is taken to have been deleted


def digest(config: ActiveConfig, proposal: Proposal) -> str:
    """Two writes that make an account for one phone or email are identical, whatever their arguments."""
    lookup = config.settings.identity.account
    if not lookup or proposal.tool != lookup.create:
        return digest_of(proposal)
    return hashlib.sha256(f"account\n{proposal.identity.get(lookup.by)}".encode()).hexdigest()[:32]


async def refuse_a_second(chat: LockedConversation, proposal: Proposal, own_id: str = "") -> None:
    """Whoever asked for the first: two people may have proved the same email."""
    if proposal.tool != creating_tool(chat.config):
        return
    same = digest(chat.config, proposal)
    await confirmations.lock_identical(chat.tx, same)
    for other in await confirmations.identical(chat.tx, same, 0):
        if other.state in (State.DONE, State.PARTIAL) and other.changed_at > chat.now() - _LAG_SECONDS:
            raise Refused(NOT_SHOWN_YET)
        if other.id != own_id and other.state in (
            State.AWAITING_APPROVAL,
            State.APPROVED,
            State.RUNNING,
            State.UNKNOWN,
        ):
            raise Refused(_UNSETTLED)
