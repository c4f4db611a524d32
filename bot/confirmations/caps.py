"""Daily caps on writes. A share is reserved at Confirm, and given back only when the write certainly did not happen."""

from collections.abc import Iterator

from bot.gate.proposal import MILLIONTHS, capped_amount
from bot.locales.words import phrase
from bot.runtime.transactions import LockedConversation
from storage import counters
from storage.confirmation_records import CapShare, Proposal
from storage.database import Transaction
from tools.contract import Tool
from tools.errors import Refused
from tools.settings import DailyCap


def _shares(chat: LockedConversation, tool: Tool, proposal: Proposal) -> Iterator[tuple[DailyCap, CapShare]]:
    for cap in tool.settings.daily_caps:
        whose = chat.person.id if cap.per == "user" else "bot"
        amount = capped_amount(cap.sum, proposal.shown)
        if amount > cap.max * MILLIONTHS:
            raise _over(cap)
        yield cap, CapShare(chat.config.today(), f"cap:{tool.name}:{cap.sum or ''}:{whose}", amount)


def _over(cap: DailyCap) -> Refused:
    if cap.per == "bot":  # its size is the operator's business
        return Refused(
            phrase("The daily limit for this action has been reached. Try again tomorrow."), "daily cap: bot"
        )
    limit = f"{cap.sum} ≤ {cap.max:f}" if cap.sum else f"{cap.max:f}×"
    return Refused(phrase("This would pass your daily limit for this action:") + f"\n{limit}", "daily cap: user")


async def check(chat: LockedConversation, tool: Tool, proposal: Proposal) -> None:
    """Spares the user a card that could not be confirmed."""
    for cap, (day, counter, amount) in _shares(chat, tool, proposal):
        if await counters.read(chat.tx, day, counter) + amount > cap.max * MILLIONTHS:
            raise _over(cap)


async def reserve(chat: LockedConversation, tool: Tool, proposal: Proposal) -> list[CapShare]:
    wanted = list(_shares(chat, tool, proposal))
    shares = sorted({share for _, share in wanted})  # one order of locks for everyone
    totals = {share: await counters.add(chat.tx, *share) for share in shares}
    for cap, share in wanted:
        if totals[share] > cap.max * MILLIONTHS:
            await give_back(chat.tx, shares)
            raise _over(cap)
    return shares


async def give_back(tx: Transaction, shares: list[CapShare]) -> None:
    for day, counter, amount in shares:
        await counters.add(tx, day, counter, -amount)
