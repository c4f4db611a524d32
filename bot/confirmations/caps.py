"""Daily caps on writes. A share is reserved at Confirm, and given back only when the write certainly did not happen."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal

from bot.confirmations import step_plan
from bot.gate.proposal import MILLIONTHS, capped_amount
from bot.gate.steps import known_values
from bot.locales.words import phrase
from bot.runtime.transactions import LockedConversation
from storage import counters
from storage.confirmation_records import CapShare, Proposal
from storage.database import Transaction
from tools.contract import Tool
from tools.errors import Refused
from tools.kinds.steps import Steps
from tools.settings import DailyCap

LEFT = phrase("Left today:")


def _shares(chat: LockedConversation, tool: Tool, proposal: Proposal) -> Iterator[tuple[DailyCap, CapShare]]:
    for cap in tool.settings.daily_caps:
        yield cap, _share(chat, tool, cap, capped_amount(cap.sum, proposal.shown))


def _share(chat: LockedConversation, tool: Tool, cap: DailyCap, amount: int) -> CapShare:
    amount = min(amount, int(cap.max * MILLIONTHS) + 1)  # as surely refused, and it fits in a counter
    whose = chat.person.id if cap.per == "user" else "bot"
    return CapShare(chat.config.today(), f"cap:{tool.name}:{cap.sum or ''}:{whose}", amount)


def _over(cap: DailyCap, used: int) -> Refused:
    left = max(cap.max - Decimal(used) / MILLIONTHS, Decimal()).normalize()
    if cap.per == "bot" and left:  # its size is the operator's business
        return Refused(phrase("This would pass the daily limit for this action. Try with less."), "daily cap: bot")
    if cap.per == "bot":
        return Refused(
            phrase("The daily limit for this action has been reached. Try again tomorrow."), "daily cap: bot"
        )
    limit = f"{cap.sum} ≤ {cap.max:f}" if cap.sum else f"{cap.max:f}×"
    heading = phrase("This would pass your daily limit for this action:")
    return Refused(f"{heading}\n{limit}\n{LEFT} {left:f}", "daily cap: user")


def _shares_of_steps(chat: LockedConversation, tool: Tool, proposal: Proposal) -> Iterator[tuple[DailyCap, CapShare]]:
    """As far as they are known, added up over the calls of each tool. A step reserves its own share when it starts."""
    if not isinstance(tool.action, Steps):
        return
    totals: Counter[tuple[Tool, DailyCap]] = Counter()
    for call in tool.action.calls(step_plan.facts_of(chat, proposal), {}):
        for cap in set(call.tool.settings.daily_caps) if call.is_certain else ():
            with suppress(Refused):  # the amount comes from a record, or from an earlier step
                totals[call.tool, cap] += capped_amount(cap.sum, known_values(call))
    for (step, cap), amount in totals.items():
        yield cap, _share(chat, step, cap, amount)


async def check(chat: LockedConversation, tool: Tool, proposal: Proposal) -> None:
    """Spares the user a card that could not be confirmed."""
    await _check(chat, [*_shares(chat, tool, proposal), *_shares_of_steps(chat, tool, proposal)])


async def _check(chat: LockedConversation, wanted: Iterable[tuple[DailyCap, CapShare]]) -> None:
    for cap, (day, counter, amount) in wanted:
        if (used := await counters.read(chat.tx, day, counter)) + amount > cap.max * MILLIONTHS:
            raise _over(cap, used)


async def check_steps(chat: LockedConversation, tool: Tool, proposal: Proposal) -> None:
    """Nothing is reserved for them while their action waits for approval."""
    await _check(chat, _shares_of_steps(chat, tool, proposal))


async def reserve(chat: LockedConversation, tool: Tool, proposal: Proposal) -> list[CapShare]:
    await check_steps(chat, tool, proposal)
    wanted = list(_shares(chat, tool, proposal))
    shares = sorted({share for _, share in wanted})  # one order of locks for everyone
    totals = {share: await counters.add(chat.tx, *share) for share in shares}
    for cap, share in wanted:
        if totals[share] > cap.max * MILLIONTHS:
            await give_back(chat.tx, shares)
            raise _over(cap, totals[share] - share[2])
    return shares


async def give_back(tx: Transaction, shares: list[CapShare]) -> None:
    for day, counter, amount in shares:
        await counters.add(tx, day, counter, -amount)


async def take_again(tx: Transaction, shares: list[CapShare]) -> None:
    """For a write that did happen after all. It may pass the cap."""
    for share in shares:
        await counters.add(tx, *share)
