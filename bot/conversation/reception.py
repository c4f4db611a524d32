"""What becomes of an update, inside the transaction that takes it from Telegram.

Withdrawals and taps are settled here, in update order, so a correction cannot lose a race with a tap.
"""

from bot.chat import buttons, typed
from bot.chat.incoming import ChatMigrated, Incoming, IncomingMessage, Reaction, Tap
from bot.confirmations import copies, endings
from bot.conversation import budgets, edits
from bot.conversation.commands import run_command, tell_stranger
from bot.locales.words import phrase, words_for
from bot.models.messages import FORWARDED
from bot.runtime import groups
from bot.runtime.events import Reacted
from bot.runtime.queued import QueuedMessage
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import conversations, counters, expiring_keys, inbox, users
from storage.confirmation_records import Audience, State
from storage.database import Transaction
from storage.expiring_keys import Key
from tools.values import to_json

MAX_MESSAGE_CHARACTERS = 16_000
MAX_BACKLOG = 50
ATTACHMENT = "attachment"  # the task that reads one
_LONGEST_QUOTE = 1000
_FEWEST_COMMANDS_PER_MINUTE = 30


async def receive(services: Services, tx: Transaction, event: Incoming) -> str:
    """Returns the toast for a tap."""
    if isinstance(event, ChatMigrated):
        await groups.follow(services, tx, event.old_id, event.new_id)
        return ""
    author, address, config = event.author, event.address, services.config
    asks_for_id = isinstance(event, IncomingMessage) and event.command == "id"
    if not (await groups.is_served(services, tx, address) or asks_for_id):
        return words_for(author.language)("This button no longer works.")
    person = config.person(await users.seen(tx, author.id, author.name, author.language))
    conversation = await conversations.enter(tx, author.id, address.chat_id, address.thread_id)
    chat = LockedConversation(services, tx, conversation, person)
    if isinstance(event, Tap):
        return await _receive_tap(chat, event)
    if isinstance(event, Reaction):
        if config.admits(person):
            await services.features.publish(services, tx, Reacted(chat, event))
    elif not person.user.blocked and await edits.is_new_or_changed(chat, event):
        await receive_message(chat, event)
    return ""


async def _receive_tap(chat: LockedConversation, tap: Tap) -> str:
    if tap.author.is_anonymous or not chat.config.admits(chat.person):
        return chat.words("This is not for you to decide.")
    if not (button := buttons.parse(tap.data)):
        return chat.words("This button no longer works.")
    # A card's buttons are handled in features/card_taps.py.
    return await chat.services.features.taps[type(button).__name__].run(chat, tap, button)


async def receive_message(chat: LockedConversation, message: IncomingMessage) -> None:
    if message.author.is_anonymous or message.command or not chat.config.admits(chat.person):
        if await _sends_too_many_commands(chat, message):
            return
        if message.author.is_anonymous:
            await chat.say("I cannot tell who you are while you write anonymously or as a channel.")
        else:
            await (run_command(chat, message) if message.command else tell_stranger(chat))
        return
    for interceptor in chat.services.features.interceptors:
        if await interceptor(chat, message):
            return
    if await _is_a_yes_to_a_card(chat, message):
        return
    await endings.withdraw_pending(chat, phrase("You wrote again before deciding."))
    if chat.conversation.prompt:
        await conversations.save_prompt(chat.tx, chat.conversation, None)
    if await is_within_rate(chat, message) and await _is_acceptable(chat, message):
        body = QueuedMessage(_text_with_notes(message), message.sent_at, message.message_id, message.attachment)
        task = ATTACHMENT if message.attachment else None
        ready_at = chat.now() + message.more_within if message.more_within else None
        await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.MESSAGE, body, task=task, ready_at=ready_at)


async def _is_a_yes_to_a_card(chat: LockedConversation, message: IncomingMessage) -> bool:
    """Typing never confirms. But a plain yes is no change of mind, so the card stays, and its owner is told to tap."""
    if not (chat.turn and chat.turn.reply) or message.attachment or message.is_forwarded or message.is_edit:
        return False
    untold = await endings.untold(chat)
    pending = [one for one in untold if one.state is State.PENDING and (one.expires_at or 0) > chat.now()]
    if not pending:
        return False
    card = copies.draw(await copies.beside(chat, pending[-1]), Audience.REQUESTER, chat.words, chat.zone)
    label = card.buttons[0][0].label
    if not typed.is_yes(message.text, [label]):
        return False
    if await is_within_rate(chat, message):
        await chat.say("Nothing has been done yet. To go ahead, tap “{button}” on the card above.", button=label)
    return True


def _text_with_notes(message: IncomingMessage) -> str:
    lines = []
    if message.replied and message.replied.text:
        whose = "your message" if message.replied.is_bots else "a message"
        lines.append(f"[in reply to {whose}: {to_json(message.replied.text[:_LONGEST_QUOTE])}]")
    if message.is_forwarded:
        lines.append(FORWARDED)
    if message.location:
        lines.append("[a shared location: {:.4f}, {:.4f}]".format(*message.location))
    return "\n".join(filter(None, (*lines, message.text)))


async def _sends_too_many_commands(chat: LockedConversation, message: IncomingMessage) -> bool:
    """Commands and refusals cost no tokens, but their replies share Telegram's rate limit with everyone else's."""
    limit = chat.config.limits.user_messages_per_minute
    if not limit or chat.person.is_admin:
        return False
    counter = f"commands:{chat.person.id}:{int(message.sent_at // 60)}"
    return await counters.add(chat.tx, chat.config.today(), counter, 1) > max(limit, _FEWEST_COMMANDS_PER_MINUTE)


async def is_within_rate(chat: LockedConversation, message: IncomingMessage) -> bool:
    """Counts the message, and tells the user the first time that one is too many."""
    limit = chat.config.limits.user_messages_per_minute
    count = await users.count_message(chat.tx, chat.person.id, message.sent_at) if limit else 0
    if count == limit + 1:
        await chat.say("That is too many messages at once. Please wait a minute, then send the last ones again.")
    return count <= limit


async def _is_acceptable(chat: LockedConversation, message: IncomingMessage) -> bool:
    if message.is_edit:
        await chat.say("I do not act on edits. Please send the change as a new message.")
    elif message.attachment and await budgets.refuse_if_spent(chat):
        pass  # asked early, since reading an attachment costs too
    elif len(message.text) > MAX_MESSAGE_CHARACTERS:
        await chat.say("That message is too long; the limit is {limit} characters.", limit=MAX_MESSAGE_CHARACTERS)
    elif await inbox.count(chat.tx, chat.conversation.id, inbox.Kind.MESSAGE) >= MAX_BACKLOG:
        if await expiring_keys.add(chat.tx, Key.BACKLOG, chat.conversation.id, 30):
            await chat.say("Too many messages are waiting. Please send the last ones again once I have answered.")
    else:
        return True
    return False
