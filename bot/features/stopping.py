"""/stop, and the stop button of a draft. It ends a turn, and never a write that has been confirmed."""

from bot.chat.incoming import IncomingMessage
from bot.confirmations import endings
from bot.locales.words import phrase
from bot.runtime.feature import Command, Feature
from bot.runtime.queued import News
from bot.runtime.transactions import LockedConversation
from storage import confirmations, conversations, inbox
from storage.confirmation_records import UNDER_WAY


async def _stop(chat: LockedConversation, message: IncomingMessage) -> None:
    tx, conversation = chat.tx, chat.conversation
    if message.stops_turn is not None and not (chat.turn and chat.turn.id == message.stops_turn):
        return  # that answer has already ended
    waiting = await inbox.waiting(tx, conversation.id)
    unstarted = [item for item in waiting if item.kind in (inbox.Kind.MESSAGE, inbox.Kind.TAP)]
    if not (chat.turn or unstarted):
        await chat.say("There is nothing to stop.")
        return
    await endings.withdraw_pending(chat)
    for item in [] if chat.turn else unstarted:
        await inbox.remove(tx, item.id)
    await conversations.interrupt(tx, conversation)
    if chat.turn:
        await inbox.add(tx, conversation.id, inbox.Kind.NEWS, News("The user stopped the last answer."))
    if any(one.state in UNDER_WAY for one in await confirmations.untold(tx, conversation.id)):
        await chat.say("Stopped. What you had confirmed still runs, and its card will show the outcome.")
    else:
        await chat.say("Stopped.")


FEATURE = Feature(commands=[Command("stop", phrase("Stop the answer"), _stop, in_groups=True)])
