"""A read that would send something to an address which nobody trusted has given waits for a tap."""

import secrets

from bot.chat.buttons import HeldReadButton
from bot.chat.incoming import Tap
from bot.chat.outgoing import Button, Card, Span
from bot.confirmations import drawing, marks
from bot.confirmations.cards import STATE_WORDS
from bot.gate.arguments import parse_arguments
from bot.gate.lines import labels_of
from bot.gate.results import failure
from bot.locales.words import phrase
from bot.models.messages import ToolCall
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from bot.runtime.turn import Hold, Slot, Source
from storage import conversations, held_reads
from storage.confirmation_records import Doubt, State
from tools.errors import Refused
from tools.wording import in_language

_ALLOWED = phrase("👍 Allowed.")
_NOT_SENT = phrase("🚫 Nothing was sent.")


async def hold(chat: LockedConversation, call: ToolCall, addresses: tuple[Doubt, ...]) -> Hold:
    held = Hold(secrets.token_urlsafe(8), addresses, expires_at=chat.now() + chat.config.limits.confirmation_seconds)
    await chat.send(_card(chat, call, held))
    return held


def is_waiting(slot: Slot) -> bool:
    return bool(slot.hold and not slot.hold.is_allowed and slot.content is None)


def _waiting(chat: LockedConversation) -> list[tuple[ToolCall, Slot, Hold]]:
    turn = chat.turn
    calls = zip(turn.reply.calls, turn.slots, strict=False) if turn and turn.reply else ()
    return [(call, slot, slot.hold) for call, slot in calls if slot.hold and is_waiting(slot)]


async def on_tap(chat: LockedConversation, _tap: Tap, button: HeldReadButton) -> str:
    """Only the person's own open turn is searched, so nobody can decide for another."""
    await _expire(chat)
    for call, slot, held in _waiting(chat):
        if held.token == button.token:
            if button.answer == "y" and not await chat.has_new_message():
                held.is_allowed = True
                await chat.services.outbox.update(chat.tx, chat.address, _card(chat, call, held, _ALLOWED))
            else:
                await refuse(chat, call, slot, "Not run: the user declined it. Do not try it again.")
            await _go_on(chat)
            return ""
    return chat.words("This button no longer works.")


async def refuse(chat: LockedConversation, call: ToolCall, slot: Slot, why: str, ending: str = _NOT_SENT) -> None:
    assert slot.hold and chat.turn
    if slot.hold.is_allowed:  # its process may have sent it and died, so the card goes on saying that it was allowed
        why, outcome = "The user allowed it, but it was interrupted. It may have been sent.", State.UNKNOWN.value
    else:
        outcome = "not run"
        await chat.services.outbox.update(chat.tx, chat.address, _card(chat, call, slot.hold, ending))
    slot.content, slot.is_error = failure(why).content, True
    chat.turn.sources.append(Source(_title(chat, call), outcome, is_read=True))


async def withdraw(chat: LockedConversation) -> None:
    await _end(chat, _waiting(chat), "Not run: the user went on without allowing it.", _NOT_SENT)


async def expire_overdue(services: Services) -> None:
    for conversation_id in await held_reads.conversation_ids(services.database):
        async with services.database.transaction() as tx:
            await _expire(await LockedConversation.lock(services, tx, conversation_id))


async def _expire(chat: LockedConversation) -> None:
    overdue = [(call, slot, held) for call, slot, held in _waiting(chat) if held.expires_at <= chat.now()]
    await _end(chat, overdue, "Not run: the user did not allow it in time.", STATE_WORDS[State.EXPIRED])


async def _end(chat: LockedConversation, reads: list[tuple[ToolCall, Slot, Hold]], why: str, ending: str) -> None:
    for call, slot, _ in reads:
        await refuse(chat, call, slot, why, ending)
    if reads and chat.turn:
        chat.turn.ends_quietly = True  # nobody is waiting for an answer
        await _go_on(chat)


async def _go_on(chat: LockedConversation) -> None:
    await conversations.save_turn(chat.tx, chat.conversation.id, chat.turn)
    await conversations.wake(chat.tx, chat.conversation.id)


def _title(chat: LockedConversation, call: ToolCall) -> str:
    tool = chat.config.tool(call.name)
    return chat.words.known(in_language(tool.title, chat.words.wanted)) if tool else call.name


def _rows(chat: LockedConversation, call: ToolCall) -> list[drawing.Row]:
    tool, words = chat.config.tool(call.name), chat.words
    titles = {path: in_language(text, words.wanted) for path, text in labels_of(tool)} if tool else {}
    try:
        return drawing.argument_rows(parse_arguments(call.arguments), titles, words)
    except Refused:  # so will the gate
        return drawing.argument_rows(call.arguments, titles, words)


def _card(chat: LockedConversation, call: ToolCall, held: Hold, ending: str = "") -> Card:
    words = chat.words
    body = [Span(_title(chat, call), "bold"), Span("\n" + words("To look this up, I would have to send out:"))]
    body += drawing.lines(_rows(chat, call))
    body += marks.warnings(held.addresses, words, for_requester=True)
    key = f"read-{held.token}"
    if ending:
        return Card(key, body, [Span("\n\n"), Span(words(ending), "bold")], [])
    confirm = Button(words("Confirm"), HeldReadButton("y", held.token), "success")
    return Card(key, body, [], [[confirm, Button(words("Decline"), HeldReadButton("n", held.token), "danger")]])
