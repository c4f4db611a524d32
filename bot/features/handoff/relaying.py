"""Carries messages between a user and the staff group, and keeps them from the model."""

import time

from bot.conversation import confirming
from bot.conversation.incoming import Written
from bot.conversation.outgoing import Copy, Notice, Span
from bot.conversation.reception import is_within_rate
from bot.conversation.visit import Visit
from bot.features.handoff import post, starting
from bot.features.handoff.post import Reference, Sort
from bot.locales.words import phrase
from storage import handoffs, outbox
from storage.handoffs import Handoff, Line, State

STAFF_ONLY = phrase("Only staff with a role can do that.")
HAS_ENDED = phrase("This hand-off has ended.")


async def hear(visit: Visit, message: Written) -> bool:
    if not visit.address.is_private:
        if reference := await replied_to(visit, message):
            await _from_staff(visit, reference, message)
        return reference is not None
    found = await visit_own(visit) if visit.setup.settings.handoff else None
    if found:
        await confirming.withdraw_pending(visit, phrase("You wrote again before deciding."))
        if await is_within_rate(visit, message):
            await _from_user(*found, message)
    return found is not None


async def visit_own(visit: Visit) -> tuple[Visit, Handoff] | None:
    """The user's open hand-off, which may have begun in another topic of their private chat."""
    handoff = await handoffs.open_for(visit.tx, visit.person.id)
    if handoff and handoff.conversation_id != visit.conversation.id:
        return await visit_own(await Visit.to(visit.services, visit.tx, handoff.conversation_id))
    return (visit, handoff) if handoff else None


async def replied_to(visit: Visit, message: Written) -> Reference | None:
    if not (message.replied and message.replied.is_bots):
        return None
    key = await outbox.key_of_message(visit.tx, visit.address.chat_id, message.replied.message_id)
    return Reference.read(key or "")


async def visit_handed_off(staff: Visit, user_id: int) -> tuple[Visit, Handoff] | None:
    """The user's hand-off as it stands once their conversation is locked, if it belongs to this group."""
    seen = await handoffs.of_user(staff.tx, user_id)
    if not seen or seen.chat_id != staff.address.chat_id:
        return None
    visit = await Visit.to(staff.services, staff.tx, seen.conversation_id)
    handoff = await handoffs.of_user(staff.tx, user_id)
    return (visit, handoff) if handoff else None


def _is_more_than_text(message: Written) -> bool:
    return bool(message.attachment or not message.text) and not message.is_edit


def _as_text(message: Written) -> str:
    """For the record: marks stand for what is not text."""
    marks = {
        "edited": message.is_edit,
        "forwarded": message.is_forwarded,
        "location": message.location,
        message.attachment.kind if message.attachment else "": message.attachment,
    }
    return " ".join([*(f"[{mark}]" for mark, applies in marks.items() if applies), message.text]).strip()


def _idle_at(visit: Visit) -> float:
    settings = visit.setup.settings.handoff
    assert settings
    return time.time() + settings.idle_minutes * 60


async def _from_user(visit: Visit, handoff: Handoff, message: Written) -> None:
    await starting.pass_to_staff(visit, handoff, _as_text(message))
    if _is_more_than_text(message):
        await post.copy_to_staff(visit, handoff, message.message_id, message.text)
    if handoff.state is State.STAFF_WROTE:  # only once, or a user whom staff have left could write on for ever
        await handoffs.move(visit.tx, handoff, State.USER_WROTE, _idle_at(visit))


async def _from_staff(staff: Visit, reference: Reference, message: Written) -> None:
    if not staff.person.roles:
        await staff.say(STAFF_ONLY)
        return
    found = await visit_handed_off(staff, reference.user_id) if staff.setup.settings.handoff else None
    if not found or not staff.setup.admits(found[0].person):
        await staff.say("This hand-off has ended, so that was not passed on.")
        return
    visit, handoff = found
    await handoffs.move(visit.tx, handoff, State.STAFF_WROTE, _idle_at(visit))
    if handoff.state in (*handoffs.UNANNOUNCED, State.WAITING, State.LAPSED):
        await _join(visit, handoff)
    if _is_more_than_text(message):
        await visit.send(
            Copy(staff.address.chat_id, message.message_id, post.key_for(handoff, Sort.COPY), message.text)
        )
    else:
        heading = visit.words("Staff (edited):") if message.is_edit else visit.words("Staff:")
        spans = [Span(f"👤 {heading} ", "bold"), Span(message.text, "quoted")]
        await visit.send(Notice(spans, key=post.key_for(handoff, Sort.TEXT)))
    await handoffs.add_line(visit.tx, visit.person.id, visit.conversation.generation, Line("staff", _as_text(message)))


async def _join(visit: Visit, handoff: Handoff) -> None:
    await starting.tell_user(visit, handoff, phrase("A person has joined. What you write here goes to them."))
    if handoff.state is State.LAPSED:
        await starting.interrupt_model(visit)
        await starting.divert_waiting(visit, handoff)
