"""The Edit button: one argument gets a new value, and a new card replaces the old."""

from dataclasses import replace
from typing import Any

from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import Button, Notice, Span
from bot.confirmations import cards
from bot.conversation import confirming
from bot.conversation.confirming import NOT_ALLOWED
from bot.conversation.tool_step import record_gate
from bot.gate.arguments import checked_arguments
from bot.gate.gate import Gate
from bot.gate.proposal import Proposal
from bot.locales.words import phrase
from bot.runtime.transactions import Change, ConversationSnapshot, Feature, LockedConversation
from storage import confirmations, conversations, inbox
from storage.confirmations import Confirmation, State
from tools.contract import Tool
from tools.errors import Refused, ToolError
from tools.values import from_json

_EDIT = "edit"


async def begin(chat: LockedConversation, confirmation: Confirmation, chosen: int | None) -> str:
    names, words = list(confirmation.proposal["arguments"]), chat.words
    if chosen is None and len(names) > 1:
        choices = [[Button(name, cards.pack(confirmation.id, cards.Decision.EDIT, i))] for i, name in enumerate(names)]
        await chat.send(Notice([Span(words("Which value should change?"))], choices[:50]))
    elif (chosen or 0) < len(names):
        name = names[chosen or 0]
        await conversations.save_prompt(
            chat.tx, chat.conversation, {"kind": _EDIT, "id": confirmation.id, "name": name}
        )
        ask = words("Send the new value for {name}.", name=name)
        if isinstance(confirmation.proposal["arguments"][name], list):
            ask += " " + words("Put one item on each line.")
        await chat.send(Notice([Span(ask, "quoted")], reply="ask"))
    return ""


def _read_value(text: str, old: Any) -> Any:
    """In the type of the value that it replaces. What does not parse stays text, for the schema to refuse."""
    if isinstance(old, str):
        return text
    if isinstance(old, list) and not text.startswith("["):
        return [_read_value(line.strip(), old[0] if old else "") for line in text.splitlines() if line.strip()]
    try:
        return from_json(text.lower() if isinstance(old, bool) else text)
    except ValueError:
        return text


def _tool_of(snapshot: ConversationSnapshot, confirmation: Confirmation) -> Tool | None:
    return snapshot.config.tools_for(snapshot.person.roles, private=snapshot.address.is_private).tools.get(
        confirmation.tool
    )


async def _hear_value(chat: LockedConversation, message: IncomingMessage) -> bool:
    prompt = chat.conversation.prompt
    if not (prompt and prompt["kind"] == _EDIT and message.text) or message.is_edit:
        return False
    old = await confirmations.get(chat.tx, prompt["id"])
    if not (old and old.state is State.PENDING and (tool := _tool_of(chat, old))):
        return False
    name, arguments = prompt["name"], old.proposal["arguments"]
    try:
        edited = checked_arguments(tool, arguments | {name: _read_value(message.text.strip(), arguments[name])})
    except Refused as refusal:
        await _say_why(chat, refusal, chat.words("Send another value, or decide on the card as it is."))
        return True
    # Withdrawn at once: a tap that follows must not run the old value.
    await confirming.move(chat, old, State.WITHDRAWN, {"why": phrase("You edited it.")})
    await conversations.save_prompt(chat.tx, chat.conversation, None)
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TASK, {"id": old.id, "arguments": edited}, task=_EDIT)
    return True


async def _say_why(chat: LockedConversation, error: ToolError, what_now: str) -> None:
    reason = cards.remark(chat.config.secrets.hide(error.message), chat.words)
    await chat.send(Notice([Span(chat.words("That value cannot be used:") + "\n"), reason, Span(f"\n{what_now}")]))


async def _reopen(chat: LockedConversation, old: Confirmation, tool: Tool, proposal: Proposal) -> Refused | None:
    """Opens a card in the place of `old`, or returns why there can be none."""
    try:
        await confirming.open_card(chat, tool, proposal, old.turn_id, old.call_key)
    except Refused as refusal:
        return refusal
    await confirmations.mark_told(chat.tx, old)
    return None


async def _make_card(snapshot: ConversationSnapshot, item: inbox.Item) -> Change:
    old = await confirmations.get(snapshot.services.database, item.body["id"])
    assert old
    if not (tool := _tool_of(snapshot, old)):
        return lambda chat: chat.say(NOT_ALLOWED)
    gate = Gate(snapshot.config, snapshot.person, snapshot.address.is_private, old.turn_id)
    verdict: Proposal | ToolError
    try:
        verdict = replace(await gate.propose(tool, item.body["arguments"]), replaces="edited")
    except ToolError as error:
        verdict = error

    async def show(chat: LockedConversation) -> None:
        await record_gate(chat, gate)
        if await confirming.has_written_again(chat):
            return  # the model hears of the withdrawal, together with that message
        if not (refusal := verdict if isinstance(verdict, ToolError) else await _reopen(chat, old, tool, verdict)):
            return
        if await _reopen(chat, old, tool, Proposal(**old.proposal)):
            await _say_why(chat, refusal, chat.words(cards.STATE_WORDS[State.WITHDRAWN]))
        else:
            await _say_why(chat, refusal, chat.words("The card above has the earlier value."))

    return show


FEATURE = Feature(interceptors=[_hear_value], tasks={_EDIT: _make_card})
