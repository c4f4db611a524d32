"""/forget, and how long things are kept."""

import secrets
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.chat.buttons import ForgetButton
from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Button, Card, Span
from bot.confirmations import endings
from bot.conversation import backfill
from bot.features import export, uploads
from bot.locales.words import Words, phrase
from bot.runtime.feature import Command, Feature, Job, OnTap, PersonalData, Task
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import (
    audit,
    checksums,
    confirmations,
    conversations,
    counters,
    email_codes,
    erasing,
    expiring_keys,
    history,
    inbox,
    outbox,
    tallies,
    users,
)
from storage.expiring_keys import Key

_FORGET = "forget"
_BATCH = 500  # rows deleted in one transaction, so that chats are never held up
_DAY_SECONDS = 86_400


@dataclass(frozen=True, slots=True)
class Leftovers:
    """What is too large to erase in the tap's own transaction. Nothing uses it any more."""

    messages: list[tuple[int, int]]  # each conversation, and its last message
    audit: int  # the last row


async def _ask_to_forget(chat: LockedConversation, _message: IncomingMessage) -> None:
    await endings.withdraw_pending(chat)
    token = secrets.token_urlsafe(12)
    await expiring_keys.add(chat.tx, Key.FORGET, f"{chat.person.id}:{token}", chat.config.limits.confirmation_seconds)
    await chat.send(_question(chat.words, token))


def _question(words: Words, token: str) -> Card:
    question = words(
        "Erase our conversations and what I know about you? This cannot be undone. "
        "The record of changes that you asked for, such as refunds, is kept."
    )
    buttons = [
        Button(words("Confirm"), ForgetButton("y", token), "danger"),
        Button(words("Cancel"), ForgetButton("n", token)),
    ]
    return Card(f"forget:{token}", [Span(question)], [], [buttons])


async def _on_tap(chat: LockedConversation, tap: Tap, button: ForgetButton) -> str:
    token = button.token
    if not await expiring_keys.take(chat.tx, Key.FORGET, f"{chat.person.id}:{token}"):
        return chat.words("This button no longer works.")
    if button.answer == "y":
        await _forget(chat)
    else:
        await chat.say("Nothing was erased.")
    answered = replace(_question(chat.words, token), buttons=[])
    if tap.message_id:  # it may be the first copy of a send that was repeated
        await outbox.note_card_message(chat.tx, chat.address.chat_id, tap.message_id, answered.key)
    await chat.services.outbox.update(chat.tx, chat.address, answered)
    return ""


async def _forget(asker: LockedConversation) -> None:
    services, tx, user_id = asker.services, asker.tx, asker.person.id
    last_ids = []
    for conversation_id in await conversations.ids_of_user(tx, user_id):
        chat = await LockedConversation.lock(services, tx, conversation_id)
        await endings.withdraw_pending(chat)
        await conversations.interrupt(tx, chat.conversation)
        await conversations.save_prompt(tx, chat.conversation, None)
        await inbox.erase(tx, conversation_id)
        await history.erase_turns(tx, conversation_id)
        last_id = await history.last_id(tx, conversation_id)
        await conversations.start_history_after(tx, chat.conversation, last_id, None, afresh=True)
        last_ids.append((conversation_id, last_id))
    await outbox.erase(tx, user_id)
    await email_codes.remove(tx, user_id)
    for data in services.features.personal_data:
        await data.erase(tx, user_id)
    await users.erase_identity(tx, user_id)  # last, since a feature may find what is theirs by it
    await audit.record(tx, audit.Entry(user_id, "/forget", "admin", "ok"))
    rest = Leftovers(last_ids, await tallies.last_id(tx, tallies.Source.AUDIT))
    await inbox.add(tx, asker.conversation.id, inbox.Kind.TASK, rest, task=_FORGET)


async def _erase_the_rest(snapshot: ConversationSnapshot, rest: Leftovers) -> None:
    database = snapshot.services.database
    for conversation_id, last_id in rest.messages:
        await erasing.erase_messages(database, conversation_id, last_id)
    await erasing.erase_unused_pictures(database)
    await uploads.erase_unwanted(snapshot.services)
    await erasing.erase_reads(database, snapshot.person.id, rest.audit)


async def _say_erased(chat: LockedConversation, _erased: None) -> None:
    await chat.say("Done. I have erased our conversations and what I knew about you.")
    chat.services.spawn(chat.services.database.scrub())


async def apply_retention(services: Services) -> None:
    database, retention, now = services.database, services.config.settings.retention, services.now()
    async with database.transaction() as tx:
        await expiring_keys.purge(tx)
        await checksums.purge(tx, now - 7 * _DAY_SECONDS)
        await counters.purge(tx, datetime.fromtimestamp(now - 3 * _DAY_SECONDS, UTC).date().isoformat())
    if retention.history_days:
        before = now - retention.history_days * _DAY_SECONDS
        for conversation_id, turn_id in await history.last_turns_before(database, before):
            await _erase_old_turns(services, conversation_id, turn_id)
        async with database.transaction() as tx:
            await inbox.purge_news(tx, before)
        await _purge_audit(services, writes=False, before=before)
    await erasing.erase_unused_pictures(database)
    if retention.writes_days:
        # A day at least: that is how far back a card looks for an identical write.
        before = now - max(retention.writes_days, 1) * _DAY_SECONDS
        await _purge_audit(services, writes=True, before=before)
        purged = _BATCH
        while purged == _BATCH:
            async with database.transaction() as tx:
                purged = await confirmations.purge(tx, before, _BATCH)


async def _erase_old_turns(services: Services, conversation_id: int, turn_id: int) -> None:
    database = services.database
    async with database.transaction() as tx:
        chat = await LockedConversation.lock(services, tx, conversation_id)
        if chat.turn and chat.turn.id <= turn_id:  # still waiting for an identity
            await endings.withdraw_pending(chat)
            await conversations.interrupt(tx, chat.conversation)
    last_id = await history.last_id(database, conversation_id, turn_id)
    async with database.transaction() as tx:
        conversation = await conversations.lock(tx, conversation_id)
        # A summary retells what is being erased.
        await conversations.start_history_after(tx, conversation, max(last_id, conversation.history_after), None)
    await erasing.erase_messages(database, conversation_id, last_id)
    async with database.transaction() as tx:  # last, so that the next run finishes what a crash left
        await history.erase_turns(tx, conversation_id, turn_id)


async def _purge_audit(services: Services, *, writes: bool, before: float) -> None:
    while ids := await audit.older_than(services.database, writes=writes, before=before, limit=_BATCH):
        async with services.database.transaction() as tx:
            await audit.remove(tx, ids)


FEATURE = Feature(
    commands=[
        Command("export", phrase("Get a copy of your data"), export.command),
        Command("forget", phrase("Erase your data"), _ask_to_forget),
    ],
    handlers=[OnTap(ForgetButton, _on_tap)],
    tasks=[export.TASK, Task(_FORGET, Leftovers, _erase_the_rest, _say_erased)],
    jobs=[Job(3600, apply_retention), Job(5, backfill.wake_some)],
    personal_data=PersonalData(checksums.erase),
)
