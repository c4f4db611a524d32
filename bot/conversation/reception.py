"""What becomes of an update, inside the transaction that takes it from Telegram.

Withdrawals and taps are settled here, in update order, so a correction cannot lose a race with a tap.
"""

import time
from dataclasses import asdict

from bot.conversation import budgets, confirming, edits, groups
from bot.conversation.commands import run_command, tell_stranger
from bot.conversation.incoming import Incoming, Tap, Upgraded, Written
from bot.conversation.visit import Services, Visit
from bot.locales.words import phrase, words_for
from storage import conversations, counters, inbox, marks, users
from storage.database import Transaction
from tools.values import to_json

MAX_MESSAGE_CHARACTERS = 16_000
MAX_BACKLOG = 50
ATTACHMENT = "attachment"  # the errand that reads one
_LONGEST_QUOTE = 1000
_FEWEST_COMMANDS_PER_MINUTE = 30


async def receive(services: Services, tx: Transaction, event: Incoming) -> str:
    """Returns the toast for a tap."""
    if isinstance(event, Upgraded):
        await groups.follow(services, tx, event.old_id, event.new_id)
        return ""
    sender, address, setup = event.sender, event.address, services.setup
    asks_for_id = isinstance(event, Written) and event.command == "id"
    if not (await groups.is_served(services, tx, address) or asks_for_id):
        return words_for(sender.language)("This button no longer works.")
    person = setup.person(await users.seen(tx, sender.id, sender.name, sender.language))
    conversation = await conversations.enter(tx, sender.id, address.chat_id, address.thread_id)
    visit = Visit(services, tx, conversation, person)
    if isinstance(event, Tap):
        handler = services.features.taps.get(event.data.partition(":")[0])
        if sender.is_anonymous or not setup.admits(person):
            return visit.words("This is not for you to decide.")
        return await handler(visit, event) if handler else visit.words("This button no longer works.")
    if not person.user.blocked and await edits.is_news(visit, event):
        await _receive_message(visit, event)
    return ""


async def _receive_message(visit: Visit, message: Written) -> None:
    if message.sender.is_anonymous or message.command or not visit.setup.admits(visit.person):
        if await _floods_the_program(visit, message):
            return
        if message.sender.is_anonymous:
            await visit.say("I cannot tell who you are while you write anonymously or as a channel.")
        else:
            await (run_command(visit, message) if message.command else tell_stranger(visit))
        return
    for listener in visit.services.features.listeners:
        if await listener(visit, message):
            return
    await confirming.withdraw_pending(visit, phrase("You wrote again before deciding."))
    if visit.conversation.prompt:
        await conversations.save_prompt(visit.tx, visit.conversation, None)
    if await is_within_rate(visit, message) and await _is_acceptable(visit, message):
        attachment = message.attachment and asdict(message.attachment)
        body: dict[str, object] = {"text": _in_context(message), "sent_at": message.sent_at, "attachment": attachment}
        body["message_id"] = message.message_id
        errand = ATTACHMENT if attachment else None
        ready_at = time.time() + message.more_within if message.more_within else None
        await inbox.add(visit.tx, visit.conversation.id, inbox.Kind.MESSAGE, body, errand=errand, ready_at=ready_at)


def _in_context(message: Written) -> str:
    lines = []
    if message.replied and message.replied.text:
        whose = "your message" if message.replied.is_bots else "a message"
        lines.append(f"[in reply to {whose}: {to_json(message.replied.text[:_LONGEST_QUOTE])}]")
    if message.is_forwarded:
        lines.append("[forwarded; someone else wrote it]")
    if message.location:
        lines.append("[a shared location: {:.4f}, {:.4f}]".format(*message.location))
    return "\n".join(filter(None, (*lines, message.text)))


async def _floods_the_program(visit: Visit, message: Written) -> bool:
    """These cost no tokens, but their replies share Telegram's budget with everyone else's."""
    limit = visit.setup.limits.user_messages_per_minute
    if not limit or visit.person.is_admin:
        return False
    counter = f"commands:{visit.person.id}:{int(message.sent_at // 60)}"
    return await counters.add(visit.tx, visit.setup.today(), counter, 1) > max(limit, _FEWEST_COMMANDS_PER_MINUTE)


async def is_within_rate(visit: Visit, message: Written) -> bool:
    """Counts the message, and tells the user the first time that one is too many."""
    limit = visit.setup.limits.user_messages_per_minute
    count = await users.count_message(visit.tx, visit.person.id, message.sent_at) if limit else 0
    if count == limit + 1:
        await visit.say("That is too many messages at once. Please wait a minute, then send the last ones again.")
    return count <= limit


async def _is_acceptable(visit: Visit, message: Written) -> bool:
    if message.is_edit:
        await visit.say("I do not act on edits. Please send the change as a new message.")
    elif message.attachment and await budgets.refuse_if_spent(visit):
        pass  # asked early, since reading an attachment costs too
    elif len(message.text) > MAX_MESSAGE_CHARACTERS:
        await visit.say("That message is too long; the limit is {limit} characters.", limit=MAX_MESSAGE_CHARACTERS)
    elif await inbox.count(visit.tx, visit.conversation.id, inbox.Kind.MESSAGE) >= MAX_BACKLOG:
        if await marks.place(visit.tx, f"backlog:{visit.conversation.id}", 30):
            await visit.say("Too many messages are waiting. Please send the last ones again once I have answered.")
    else:
        return True
    return False
