"""A read that would send something to an address which nobody trusted has given waits for a tap."""

import secrets

from bot.chat.buttons import HeldReadButton
from bot.chat.incoming import Tap
from bot.chat.outgoing import Button, Card, Span
from bot.chat.text import visible
from bot.confirmations import marks
from bot.gate.results import failure
from bot.grounding.ledger import leaves, parsed
from bot.locales.words import phrase
from bot.models.messages import ToolCall
from bot.runtime.transactions import LockedConversation
from bot.runtime.turn import Hold, Slot, Source
from storage import conversations
from storage.confirmation_records import Doubt
from tools.values import as_text
from tools.wording import in_language

_ALLOWED = phrase("👍 Allowed.")
_NOT_SENT = phrase("🚫 Nothing was sent.")


async def hold(chat: LockedConversation, call: ToolCall, addresses: tuple[Doubt, ...]) -> Hold:
    held = Hold(secrets.token_urlsafe(8), addresses)
    await chat.send(_card(chat, call, held))
    return held


def is_waiting(slot: Slot) -> bool:
    return bool(slot.hold and not slot.hold.is_allowed and slot.content is None)


async def on_tap(chat: LockedConversation, _tap: Tap, button: HeldReadButton) -> str:
    """Only the person's own open turn is searched, so nobody can decide for another."""
    turn = chat.turn
    for call, slot in zip(turn.reply.calls, turn.slots, strict=True) if turn and turn.reply else ():
        if slot.hold and slot.hold.token == button.token and is_waiting(slot):
            if button.answer == "y" and not await chat.has_new_message():
                slot.hold.is_allowed = True
                await chat.services.outbox.update(chat.tx, chat.address, _card(chat, call, slot.hold, _ALLOWED))
            else:
                await refuse(chat, call, slot, "Not run: the user declined it. Do not try it again.")
            await conversations.save_turn(chat.tx, chat.conversation.id, turn)
            await conversations.wake(chat.tx, chat.conversation.id)
            return ""
    return chat.words("This button no longer works.")


async def refuse(chat: LockedConversation, call: ToolCall, slot: Slot, why: str) -> None:
    assert slot.hold and chat.turn
    slot.content, slot.is_error = failure(why).content, True
    chat.turn.sources.append(Source(_title(chat, call), "not run", is_read=True))
    await chat.services.outbox.update(chat.tx, chat.address, _card(chat, call, slot.hold, _NOT_SENT))


def _title(chat: LockedConversation, call: ToolCall) -> str:
    tool = chat.config.tool(call.name)
    return chat.words.known(in_language(tool.title, chat.words.wanted)) if tool else call.name


def _card(chat: LockedConversation, call: ToolCall, held: Hold, ending: str = "") -> Card:
    words = chat.words
    body = [Span(_title(chat, call), "bold"), Span("\n" + words("To look this up, I would have to send out:"))]
    for _, _, value in leaves(parsed(call.arguments)):
        body += [Span("\n"), Span(visible(as_text(value)), "value")]
    body += marks.warnings(held.addresses, words, for_requester=True)
    key = f"read-{held.token}"
    if ending:
        return Card(key, body, [Span("\n\n"), Span(words(ending), "bold")], [])
    confirm = Button(words("Confirm"), HeldReadButton("y", held.token), "success")
    return Card(key, body, [], [[confirm, Button(words("Decline"), HeldReadButton("n", held.token), "danger")]])
