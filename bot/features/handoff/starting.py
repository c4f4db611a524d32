"""Calling for a person: /human, the model's tool, and what the staff group is told."""

from collections.abc import Iterator
from typing import Any

from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import Notice, Span
from bot.config.load import Config
from bot.confirmations import endings
from bot.features.handoff import messages
from bot.features.handoff.messages import Purpose, Reference
from bot.gate.builtin import BuiltinAction, builtin_tool
from bot.locales.words import phrase
from bot.models.messages import AssistantMessage, UserMessage, load_message
from bot.runtime import access, groups
from bot.runtime.events import Delivered, GroupMoved
from bot.runtime.feature import NoBody, Task
from bot.runtime.queued import QueuedMessage
from bot.runtime.services import Services
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import conversations, counters, findings, handoffs, history, inbox
from storage.clock import NEVER
from storage.database import Transaction
from storage.findings import Finding, Kind
from storage.handoffs import Handoff, Line, State
from tools.contract import Tool
from tools.errors import Refused

_ANNOUNCE = "announce hand-off"
_STILL_CALLING = phrase("I am still trying to reach a person. What you write here will be passed on to them.")
_PATIENCE_SECONDS = 3  # before the user is told that staff do not have the call yet
_RECENT_MESSAGES = 10
_LONGEST_LINE = 300
_SPEAKERS = {"user": phrase("User:"), "assistant": phrase("Bot:"), "staff": phrase("Staff:")}
_DETAILS = {"phone": phrase("Phone:"), "email": phrase("Email:"), "account": phrase("Account:")}


async def command(chat: LockedConversation, message: IncomingMessage) -> None:
    if handoff := await handoffs.open_for(chat.tx, chat.person.id):
        called = phrase("A person has already been called. What you write here goes to them.")
        await tell_user(chat, handoff, _STILL_CALLING if handoff.state in handoffs.UNANNOUNCED else called)
    elif not await _is_within_daily_cap(chat):
        await chat.say("You have called for a person too often today. Please try again tomorrow.")
    else:
        await interrupt_model(chat)
        handoff = await _start(chat, phrase("The user asks for a person."), "")
    if handoff and message.text:
        await pass_to_staff(chat, handoff, message.text)


def handoff_tools(config: Config) -> Iterator[Tool]:
    if config.settings.handoff:
        yield builtin_tool("call_human", phrase("Call a person"), _CallHuman(), config.toolbox.context)


class _CallHuman(BuiltinAction):
    description = "Hand the chat to staff, if the user asks for a person or you cannot help."
    schema = {"properties": {"reason": {"type": "string", "maxLength": 500}}}

    async def apply(self, chat: LockedConversation, arguments: dict[str, Any], prepared: None) -> Any:
        assert chat.turn
        if not await handoffs.open_for(chat.tx, chat.person.id):
            if not await _is_within_daily_cap(chat):
                raise Refused("Staff have been called too often for this user today.")
            may_give_reason = chat.viewer.may_pass_on(access.given_to_model(chat.conversation))
            reason = arguments.get("reason", "") if may_give_reason else ""
            await _start(chat, phrase("The bot asks for a person."), reason)
        chat.turn.ends_quietly = True
        return {"note": "Staff are being called, and the user will be told. What is said meanwhile will come as news."}


async def _is_within_daily_cap(chat: LockedConversation) -> bool:
    settings = chat.config.settings.handoff
    assert settings
    calls = await counters.add(chat.tx, chat.config.today(), f"handoffs:{chat.person.id}", 1)
    return not 0 < settings.max_per_user_per_day < calls


async def interrupt_model(chat: LockedConversation) -> None:
    await endings.withdraw_pending(chat)
    await conversations.interrupt(chat.tx, chat.conversation)


async def _start(chat: LockedConversation, heading: str, reason: str) -> Handoff:
    settings, tx = chat.config.settings.handoff, chat.tx
    assert settings
    group, due_at = await groups.current_id(tx, settings.group), chat.now() + _PATIENCE_SECONDS
    handoff = await handoffs.start(tx, chat.person.id, chat.conversation.id, group, settings.topic or 0, due_at)
    turn_id = await findings.last_turn(tx, chat.conversation.id)
    await findings.add(tx, Finding(Kind.HANDOFF, chat.person.id, turn_id, heading, reason))
    await _announce(chat, handoff, heading, reason)
    await divert_waiting(chat, handoff)
    return handoff


async def on_delivered(services: Services, tx: Transaction, delivered: Delivered) -> None:
    """Only once staff can see the call is the user told so, and does the wait begin."""
    reference, settings = Reference.read(delivered.key), services.config.settings.handoff
    if not (settings and reference and reference.purpose == Purpose.CALL):
        return
    found = await messages.lock_referred(services, tx, reference)
    if found and found[1].state in handoffs.UNANNOUNCED:
        await handoffs.move(tx, found[1], State.WAITING, tx.now() + settings.wait_minutes * 60)
        await tell_user(*found, phrase("I have called for a person. What you write here now goes to them."))


async def tell_of_delay(chat: LockedConversation, handoff: Handoff) -> None:
    if await handoffs.move(chat.tx, handoff, State.QUEUED, NEVER):
        await tell_user(chat, handoff, _STILL_CALLING)


async def tell_user(chat: LockedConversation, handoff: Handoff, text: str) -> None:
    await chat.send(Notice([Span(chat.words(text))], messages.end_button(handoff, chat.words("Back to the bot"))))


async def divert_waiting(chat: LockedConversation, handoff: Handoff) -> None:
    """Leaves nothing that could start a turn."""
    await conversations.save_prompt(chat.tx, chat.conversation, None)  # such as Retry
    for item in await inbox.waiting(chat.tx, chat.conversation.id):
        if item.kind not in (inbox.Kind.MESSAGE, inbox.Kind.RESUME):
            continue
        await inbox.remove(chat.tx, item.id)
        message = item.read(QueuedMessage)
        if message.text and not message.schedule:
            await pass_to_staff(chat, handoff, message.text)
        if message.attachment:
            await messages.copy_to_staff(chat, handoff, message.message_id, message.text)


async def pass_to_staff(chat: LockedConversation, handoff: Handoff, text: str) -> None:
    await messages.to_staff(
        chat, handoff, [Span("💬 "), *messages.who(chat), Span("\n"), Span(text, "value")], Purpose.TEXT
    )
    await handoffs.add_line(chat.tx, chat.person.id, chat.conversation.generation, Line("user", text))


async def _announce(chat: LockedConversation, handoff: Handoff, heading: str, reason: str = "") -> None:
    words = messages.staff_words(chat)
    spans = [Span(f"🙋 {words(heading)}\n", "bold"), *messages.who(chat)]
    facts = {label: getattr(chat.person.user, name) for name, label in _DETAILS.items()}
    for label, value in (facts | {phrase("The bot's reason:"): reason}).items():
        spans += [Span(f"\n{words(label)} "), Span(value, "value")] if value else []
    for index, line in enumerate(await _recent(chat)):
        # On one line, so that a user's text cannot pass for another speaker's.
        text = " ".join(line.text[:_LONGEST_LINE].split()) + "…" * (len(line.text) > _LONGEST_LINE)
        spans += [Span("\n" * (1 if index else 2) + f"{words(_SPEAKERS[line.speaker])} ", "bold"), Span(text, "value")]
    spans.append(Span("\n\n" + words("Reply to this message to answer them."), "italic"))
    await messages.to_staff(
        chat, handoff, spans, Purpose.CALL, messages.end_button(handoff, words("Hand back to the bot"))
    )


async def _last_spoken(chat: LockedConversation) -> list[Line]:
    """Without whatever may repeat a result that is not for the staff group."""
    conversation, lines = chat.conversation, []
    rows = await history.last_spoken(chat.tx, conversation.id, conversation.history_after, 3 * _RECENT_MESSAGES)
    for role, body, audiences in reversed(rows):
        message, is_open = load_message(role, body), chat.viewer.may_pass_on(access.decode(audiences))
        if isinstance(message, UserMessage):
            lines.append(Line(role, message.text if is_open else message.own_words))
        elif isinstance(message, AssistantMessage) and is_open and not message.calls:
            lines.append(Line(role, message.text))
    return [line for line in lines if line.text]


async def _recent(chat: LockedConversation) -> list[Line]:
    """Nothing from before a /new."""
    tx, conversation = chat.tx, chat.conversation
    if await inbox.count(tx, conversation.id, inbox.Kind.RESET):
        return []
    lines = await _last_spoken(chat)
    lines += await handoffs.last_lines(
        tx, conversation.user_id, since_generation=conversation.generation, limit=_RECENT_MESSAGES
    )
    return lines[-_RECENT_MESSAGES:]


async def follow_group(_services: Services, tx: Transaction, moved: GroupMoved) -> None:
    """The old group's messages can no longer be replied to, so each open hand-off is announced again."""
    for handoff in await handoffs.move_group(tx, moved.old_id, moved.new_id):
        if handoff.state is not State.LAPSED:
            await inbox.add(tx, handoff.conversation_id, inbox.Kind.TASK, task=_ANNOUNCE)


async def announce_all_again(tx: Transaction) -> None:
    """For a new bot, which does not receive replies to the old one's messages."""
    for handoff in await handoffs.due(tx, NEVER):
        if handoff.state not in handoffs.UNANNOUNCED:
            await inbox.add(tx, handoff.conversation_id, inbox.Kind.TASK, task=_ANNOUNCE)


async def _nothing_to_wait_for(_snapshot: ConversationSnapshot, _body: NoBody) -> None:
    """The task only moves the announcement into the user's conversation, whose lock it needs."""


async def _announce_again(chat: LockedConversation, _found: None) -> None:
    if handoff := await handoffs.open_for(chat.tx, chat.person.id):
        await _announce(chat, handoff, phrase("This hand-off goes on here."))


ANNOUNCE_AGAIN = Task(_ANNOUNCE, NoBody, _nothing_to_wait_for, _announce_again)
