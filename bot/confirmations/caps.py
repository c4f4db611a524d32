"""Daily caps on writes. A share is reserved at Confirm, and given back only when the write certainly did not happen."""

from collections.abc import Iterator
from typing import Protocol

from bot.gate.proposal import MILLIONTHS, Proposal, capped_amount
from bot.locales.words import phrase
from bot.runtime.config import ActiveConfig, Person
from storage import counters
from storage.database import Transaction
from tools.contract import Tool
from tools.errors import Refused
from tools.settings import DailyCap

Share = tuple[str, str, int]  # day, counter, amount


class Spender(Protocol):
    """A visit to a conversation, or the operator at a terminal."""

    tx: Transaction
    config: ActiveConfig
    person: Person


def _shares(spender: Spender, tool: Tool, proposal: Proposal) -> Iterator[tuple[DailyCap, Share]]:
    for cap in tool.settings.daily_caps:
        whose = spender.person.id if cap.per == "user" else "bot"
        amount = capped_amount(cap.sum, proposal.shown)
        if amount > cap.max * MILLIONTHS:
            raise _over(cap)
        yield cap, (spender.config.today(), f"cap:{tool.name}:{cap.sum or ''}:{whose}", amount)


def _over(cap: DailyCap) -> Refused:
    if cap.per == "bot":  # its size is the operator's business
        return Refused(
            phrase("The daily limit for this action has been reached. Try again tomorrow."), "daily cap: bot"
        )
    limit = f"{cap.sum} ≤ {cap.max:f}" if cap.sum else f"{cap.max:f}×"
    return Refused(phrase("This would pass your daily limit for this action:") + f"\n{limit}", "daily cap: user")


async def check(spender: Spender, tool: Tool, proposal: Proposal) -> None:
    """Spares the user a card that could not be confirmed."""
    for cap, (day, counter, amount) in _shares(spender, tool, proposal):
        if await counters.read(spender.tx, day, counter) + amount > cap.max * MILLIONTHS:
            raise _over(cap)


async def reserve(spender: Spender, tool: Tool, proposal: Proposal) -> list[Share]:
    wanted = list(_shares(spender, tool, proposal))
    shares = sorted({share for _, share in wanted})  # one order of locks for everyone
    totals = {share: await counters.add(spender.tx, *share) for share in shares}
    for cap, share in wanted:
        if totals[share] > cap.max * MILLIONTHS:
            await give_back(spender.tx, shares)
            raise _over(cap)
    return shares


async def give_back(tx: Transaction, shares: list[Share]) -> None:
    for day, counter, amount in shares:
        await counters.add(tx, day, counter, -amount)
