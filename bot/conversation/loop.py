"""The turn loop. A message, a tap, an expiry and a restart all enter here, and nothing else advances a conversation."""

from collections.abc import Awaitable, Callable

from bot.conversation.planning import next_step
from bot.conversation.visit import Change, Services, Step, Visit
from bot.logs import current_turn
from storage import conversations

Performer = Callable[[Step], Awaitable[Change]]


async def advance(services: Services, conversation_id: int, perform: Performer) -> None:
    """Take steps until the conversation waits. Each step commits together with the choice of the next."""
    async with services.database.transaction() as tx:
        claimed = await conversations.claim(tx, conversation_id, services.lease.process)
        if not claimed:
            return
        step = await _commit(await Visit.of(services, tx, claimed), None)
    while step:
        change = await perform(step)
        async with services.database.transaction() as tx:
            visit = await Visit.to(services, tx, conversation_id)
            if visit.conversation.epoch != claimed.epoch:
                return  # another process has taken over, or the turn was ended from outside
            step = await _commit(visit, change)


async def _commit(visit: Visit, change: Change | None) -> Step | None:
    step = (await change(visit) if change else None) or await next_step(visit)
    await conversations.save_turn(visit.tx, visit.conversation.id, visit.turn)
    current_turn.set(visit.turn.id if visit.turn else None)
    return step
