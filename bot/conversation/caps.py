"""Daily caps on writes. A share is reserved at Confirm, and given back only when the write certainly did not happen."""

from collections.abc import Iterator

from bot.conversation.proposal import MILLIONTHS, Proposal, capped_amount
from bot.conversation.visit import Visit
from storage import counters
from storage.database import Transaction
from tools.contract import Tool
from tools.errors import Refused
from tools.settings import DailyCap

Share = tuple[str, str, int]  # day, counter, amount


def _shares(visit: Visit, tool: Tool, proposal: Proposal) -> Iterator[tuple[DailyCap, Share]]:
    for cap in tool.settings.daily_caps:
        whose = visit.person.id if cap.per == "user" else "bot"
        amount = capped_amount(cap.sum, proposal.shown)
        if amount > cap.max * MILLIONTHS:
            raise _over(cap)
        yield cap, (visit.setup.today(), f"cap:{tool.name}:{cap.sum or ''}:{whose}", amount)


def _over(cap: DailyCap) -> Refused:
    if cap.per == "bot":  # its size is the operator's business
        return Refused("The daily limit for this action has been reached. Try again tomorrow.", "daily cap: bot")
    what = f"{cap.max:f} in total {cap.sum}" if cap.sum else f"{cap.max:f} times"
    return Refused(f"This would pass the daily limit for this action ({what}).", "daily cap: user")


async def check(visit: Visit, tool: Tool, proposal: Proposal) -> None:
    """Spares the user a card that could not be confirmed."""
    for cap, (day, counter, amount) in _shares(visit, tool, proposal):
        if await counters.read(visit.tx, day, counter) + amount > cap.max * MILLIONTHS:
            raise _over(cap)


async def reserve(visit: Visit, tool: Tool, proposal: Proposal) -> list[Share]:
    wanted = list(_shares(visit, tool, proposal))
    shares = sorted({share for _, share in wanted})  # one order of locks for everyone
    totals = {share: await counters.add(visit.tx, *share) for share in shares}
    for cap, share in wanted:
        if totals[share] > cap.max * MILLIONTHS:
            await give_back(visit.tx, shares)
            raise _over(cap)
    return shares


async def give_back(tx: Transaction, shares: list[Share]) -> None:
    for day, counter, amount in shares:
        await counters.add(tx, day, counter, -amount)
