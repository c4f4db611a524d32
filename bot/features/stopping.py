"""/stop, and the stop button of a draft. It ends a turn, and never a write that has been confirmed."""

from bot.conversation import confirming
from bot.conversation.incoming import Written
from bot.conversation.visit import Command, Feature, Visit
from bot.locales.words import phrase
from storage import confirmations, conversations, inbox
from storage.confirmations import UNDER_WAY


async def _stop(visit: Visit, message: Written) -> None:
    tx, conversation = visit.tx, visit.conversation
    if message.stops_turn is not None and not (visit.turn and visit.turn.id == message.stops_turn):
        return  # that answer has already ended
    unstarted = [item for item in await inbox.waiting(tx, conversation.id) if item.kind == inbox.Kind.MESSAGE]
    if not (visit.turn or unstarted):
        await visit.say("There is nothing to stop.")
        return
    await confirming.withdraw_pending(visit)
    for item in [] if visit.turn else unstarted:
        await inbox.remove(tx, item.id)
    await conversations.interrupt(tx, conversation)
    if visit.turn:
        await inbox.add(tx, conversation.id, inbox.Kind.NEWS, {"text": "The user stopped the last answer."})
    if any(one.state in UNDER_WAY for one in await confirmations.untold(tx, conversation.id)):
        await visit.say("Stopped. What you had confirmed still runs, and its card will show the outcome.")
    else:
        await visit.say("Stopped.")


FEATURE = Feature(commands=[Command("stop", phrase("Stop the answer"), _stop, in_groups=True)])
