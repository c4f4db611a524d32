"""Messages of a hand-off. Each has a key, by which a reply to it, or its failure, is traced back."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from bot.chat.buttons import EndHandoffButton
from bot.chat.outgoing import Address, Button, Copy, Keyboard, Notice, Share, Span
from bot.chat.text import visible
from bot.locales.words import Words, words_for
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import handoffs
from storage.database import Transaction
from storage.handoffs import Handoff

HANDOFF = "handoff"


class Purpose(StrEnum):
    TEXT = "text"  # if this cannot be delivered, nothing can
    CALL = "call"  # likewise; it tells staff of the hand-off
    COPY = "copy"  # Telegram may refuse just this one
    NOTE = "note"  # nothing depends on it


@dataclass(frozen=True, slots=True)
class Reference:
    """To a hand-off, in a message's key."""

    user_id: int
    handoff_id: int
    purpose: str

    @classmethod
    def read(cls, text: str) -> "Reference | None":
        match text.split(":"):
            case [prefix, user_id, handoff_id, purpose, _] if prefix == HANDOFF:
                return cls(int(user_id), int(handoff_id), purpose)
        return None


async def lock_referred(
    services: Services, tx: Transaction, reference: Reference
) -> tuple[LockedConversation, Handoff] | None:
    """The hand-off as it stands once its conversation is locked, if it is still open."""
    if not (seen := await handoffs.open_for(tx, reference.user_id)):
        return None
    chat = await LockedConversation.lock(services, tx, seen.conversation_id)
    handoff = await handoffs.open_for(tx, reference.user_id)
    return (chat, handoff) if handoff and handoff.id == reference.handoff_id else None


def key_for(handoff: Handoff, purpose: Purpose) -> str:
    # Unique, since the outbox drops everything that shares the key of a message that fails.
    return f"{HANDOFF}:{handoff.user_id}:{handoff.id}:{purpose}:{secrets.token_urlsafe(6)}"


def end_button(handoff: Handoff, label: str) -> Keyboard:
    return [[Button(label, EndHandoffButton(handoff.user_id, handoff.id))]]


def staff_words(snapshot: ConversationSnapshot) -> Words:
    settings = snapshot.config.settings.handoff
    return words_for(settings.language if settings else "")


def who(snapshot: ConversationSnapshot) -> list[Span]:
    """The id is Telegram's; the name is whatever the user chose."""
    user = snapshot.person.user
    return [Span(visible(user.name), "value"), Span(f" ({user.id})")] if user.name else [Span(str(user.id))]


async def to_staff(
    chat: LockedConversation, handoff: Handoff, spans: Sequence[Span], purpose: Purpose, buttons: Keyboard = ()
) -> None:
    share = Share(handoff.user_id, is_urgent=purpose is Purpose.CALL)
    notice = Notice(spans, buttons, key=key_for(handoff, purpose), share=share)
    await chat.send(notice, to=Address(handoff.chat_id, handoff.thread_id))


async def note_to_staff(chat: LockedConversation, handoff: Handoff, text: str) -> None:
    await to_staff(chat, handoff, [*who(chat), Span(f"\n{staff_words(chat)(text)}")], Purpose.NOTE)


async def copy_to_staff(chat: LockedConversation, handoff: Handoff, message_id: int, caption: str) -> None:
    copy = Copy(handoff.user_id, message_id, key_for(handoff, Purpose.COPY), caption, Share(handoff.user_id))
    await chat.send(copy, to=Address(handoff.chat_id, handoff.thread_id))
