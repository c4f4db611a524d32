"""The turn loop. A message, a tap, an expiry and a restart all enter here, and nothing else advances a conversation."""

from collections.abc import Awaitable, Callable

from bot.conversation.steps import next_step
from bot.logs import current_turn
from bot.runtime.transactions import Change, LockedConversation, Services, Step
from storage import conversations

Performer = Callable[[Step], Awaitable[Change]]


async def advance(services: Services, conversation_id: int, perform: Performer) -> None:
    """Take steps until the conversation waits. Each step commits together with the choice of the next."""
    async with services.database.transaction() as tx:
        claimed = await conversations.claim(tx, conversation_id, services.lease.process)
        if not claimed:
            return
        step = await _commit(await LockedConversation.of(services, tx, claimed), None)
    while step:
        change = await perform(step)
        async with services.database.transaction() as tx:
            chat = await LockedConversation.lock(services, tx, conversation_id)
            if chat.conversation.epoch != claimed.epoch:
                return  # another process has taken over, or the turn was ended from outside
            step = await _commit(chat, change)


async def _commit(chat: LockedConversation, change: Change | None) -> Step | None:
    step = (await change(chat) if change else None) or await next_step(chat)
    await conversations.save_turn(chat.tx, chat.conversation.id, chat.turn)
    current_turn.set(chat.turn.id if chat.turn else None)
    return step
