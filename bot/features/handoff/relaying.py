"""Carries messages between a user and the staff group, and keeps them from the model."""

from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import Copy, Notice, Span
from bot.confirmations import endings
from bot.conversation.reception import is_within_rate
from bot.features.handoff import messages, starting
from bot.features.handoff.messages import Purpose, Reference
from bot.locales.words import phrase
from bot.runtime.transactions import LockedConversation
from storage import handoffs, outbox
from storage.handoffs import Handoff, Line, State

STAFF_ONLY = phrase("Only staff with a role can do that.")
HAS_ENDED = phrase("This hand-off has ended.")


async def intercept(chat: LockedConversation, message: IncomingMessage) -> bool:
    if not chat.address.is_private:
        if reference := await replied_to(chat, message):
            await _from_staff(chat, reference, message)
        return reference is not None
    found = await lock_own(chat) if chat.config.settings.handoff else None
    if found:
        await endings.withdraw_pending(chat, phrase("You wrote again before deciding."))
        if await is_within_rate(chat, message):
            await _from_user(*found, message)
    return found is not None


async def lock_own(chat: LockedConversation) -> tuple[LockedConversation, Handoff] | None:
    """The user's open hand-off, which may have begun in another topic of their private chat."""
    handoff = await handoffs.open_for(chat.tx, chat.person.id)
    if handoff and handoff.conversation_id != chat.conversation.id:
        return await lock_own(await LockedConversation.lock(chat.services, chat.tx, handoff.conversation_id))
    return (chat, handoff) if handoff else None


async def replied_to(chat: LockedConversation, message: IncomingMessage) -> Reference | None:
    if not (message.replied and message.replied.is_bots):
        return None
    key = await outbox.key_of_message(chat.tx, chat.address.chat_id, message.replied.message_id)
    return Reference.read(key or "")


async def lock_handed_off(staff: LockedConversation, user_id: int) -> tuple[LockedConversation, Handoff] | None:
    """The user's hand-off as it stands once their conversation is locked, if it belongs to this group."""
    seen = await handoffs.of_user(staff.tx, user_id)
    if not seen or seen.chat_id != staff.address.chat_id:
        return None
    chat = await LockedConversation.lock(staff.services, staff.tx, seen.conversation_id)
    handoff = await handoffs.of_user(staff.tx, user_id)
    return (chat, handoff) if handoff else None


def _is_more_than_text(message: IncomingMessage) -> bool:
    return bool(message.attachment or not message.text) and not message.is_edit


def _as_text(message: IncomingMessage) -> str:
    """For the transcript: a label such as [photo] stands for what is not text."""
    labels = {
        "edited": message.is_edit,
        "forwarded": message.is_forwarded,
        "location": message.location,
        message.attachment.kind if message.attachment else "": message.attachment,
    }
    return " ".join([*(f"[{label}]" for label, applies in labels.items() if applies), message.text]).strip()


def _idle_at(chat: LockedConversation) -> float:
    settings = chat.config.settings.handoff
    assert settings
    return chat.now() + settings.idle_minutes * 60


async def _from_user(chat: LockedConversation, handoff: Handoff, message: IncomingMessage) -> None:
    await starting.pass_to_staff(chat, handoff, _as_text(message))
    if _is_more_than_text(message):
        await messages.copy_to_staff(chat, handoff, message.message_id, message.text)
    if handoff.state is State.STAFF_WROTE:  # only once, or a user whom staff have left could write on for ever
        await handoffs.move(chat.tx, handoff, State.USER_WROTE, _idle_at(chat))


async def _from_staff(staff: LockedConversation, reference: Reference, message: IncomingMessage) -> None:
    if not staff.person.roles:
        await staff.say(STAFF_ONLY)
        return
    found = await lock_handed_off(staff, reference.user_id) if staff.config.settings.handoff else None
    if not found or not staff.config.admits(found[0].person):
        await staff.say("This hand-off has ended, so that was not passed on.")
        return
    chat, handoff = found
    await handoffs.move(chat.tx, handoff, State.STAFF_WROTE, _idle_at(chat))
    if handoff.state in (*handoffs.UNANNOUNCED, State.WAITING, State.LAPSED):
        await _join(chat, handoff)
    if _is_more_than_text(message):
        await chat.send(
            Copy(staff.address.chat_id, message.message_id, messages.key_for(handoff, Purpose.COPY), message.text)
        )
    else:
        heading = chat.words("Staff (edited):") if message.is_edit else chat.words("Staff:")
        spans = [Span(f"👤 {heading} ", "bold"), Span(message.text, "quoted")]
        await chat.send(Notice(spans, key=messages.key_for(handoff, Purpose.TEXT)))
    await handoffs.add_line(chat.tx, chat.person.id, chat.conversation.generation, Line("staff", _as_text(message)))


async def _join(chat: LockedConversation, handoff: Handoff) -> None:
    await starting.tell_user(chat, handoff, phrase("A person has joined. What you write here goes to them."))
    if handoff.state is State.LAPSED:
        await starting.interrupt_model(chat)
        await starting.divert_waiting(chat, handoff)
