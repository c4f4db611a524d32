"""The Edit button: one argument gets a new value, and a new card replaces the old."""

from dataclasses import dataclass, replace
from typing import Any

from bot.chat.buttons import CardButton, Decision
from bot.chat.incoming import IncomingMessage
from bot.chat.outgoing import Button, Notice, Span
from bot.confirmations import cards, service, transitions
from bot.confirmations.recheck import NOT_ALLOWED, Rechecked
from bot.gate.arguments import checked_arguments
from bot.gate.gate import Gate
from bot.locales.words import phrase
from bot.runtime.feature import Feature, Task
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import confirmations, conversations, inbox
from storage.confirmation_records import Confirmation, Outcome, Proposal, State
from storage.conversations import Prompt
from tools.errors import Refused, ToolError
from tools.values import from_json

_EDIT = "edit"  # a prompt, and a task


@dataclass(frozen=True, slots=True)
class Edit:
    id: str  # of the confirmation that was withdrawn for it
    arguments: dict[str, Any]
    name: str = ""  # of the one that was changed


async def begin(chat: LockedConversation, confirmation: Confirmation, chosen: int | None) -> None:
    arguments, words = confirmation.proposal.arguments, chat.words
    names = list(arguments)
    if chosen is None and len(names) > 1:
        choices = [[Button(name, CardButton(confirmation.card_id, Decision.EDIT, i))] for i, name in enumerate(names)]
        await chat.send(Notice([Span(words("Which value should change?"))], choices[:50]))
    elif (chosen or 0) < len(names):
        name = names[chosen or 0]
        await conversations.save_prompt(chat.tx, chat.conversation, Prompt(_EDIT, confirmation.id, name))
        ask = words("Send the new value for {name}.", name=name)
        if isinstance(arguments[name], list):
            ask += " " + words("Put one item on each line.")
        await chat.send(Notice([Span(ask, "quoted")], reply="ask"))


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


async def _take_value(chat: LockedConversation, message: IncomingMessage) -> bool:
    prompt = chat.conversation.prompt
    if not (prompt and prompt.kind == _EDIT and message.text) or message.is_edit:
        return False
    old = await confirmations.get(chat.tx, prompt.id)
    if not (old and old.state is State.PENDING and not old.is_unreadable and (tool := chat.usable_tools.get(old.tool))):
        return False
    name, arguments = prompt.name, old.proposal.arguments
    try:
        edited = checked_arguments(tool, arguments | {name: _read_value(message.text.strip(), arguments[name])})
    except Refused as refusal:
        await _say_why(chat, refusal, chat.words("Send another value, or decide on the card as it is."))
        return True
    # Withdrawn at once: a tap that follows must not run the old value.
    await transitions.move(chat, old, State.WITHDRAWN, Outcome(phrase("You edited it.")))
    await conversations.save_prompt(chat.tx, chat.conversation, None)
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TASK, Edit(old.id, edited, name), task=_EDIT)
    return True


async def _say_why(chat: LockedConversation, error: ToolError, what_now: str) -> None:
    reason = cards.remark(error.message, chat.words)
    await chat.send(Notice([Span(chat.words("That value cannot be used:") + "\n"), reason, Span(f"\n{what_now}")]))


async def _check(snapshot: ConversationSnapshot, edit: Edit) -> Rechecked | None:
    old = await confirmations.get(snapshot.services.database, edit.id)
    if not (old and (tool := snapshot.usable_tools.get(old.tool))):
        return None
    gate = Gate.of(snapshot, old.turn_id)
    try:
        proposal = await gate.propose(tool, edit.arguments)
        # What the user has typed needs no mark.
        doubts = tuple(one for one in old.proposal.doubts if one.argument != edit.name)
        return Rechecked(old, gate, replace(proposal, replaces="edited", doubts=doubts))
    except ToolError as error:
        return Rechecked(old, gate, error)


async def _show(chat: LockedConversation, checked: Rechecked | None) -> None:
    if not checked:
        await chat.say(NOT_ALLOWED)
        return
    await checked.gate.commit(chat)
    if await chat.has_new_message():
        return  # the model is told of the withdrawal, together with that message
    found = checked.found
    if not (refusal := found if isinstance(found, ToolError) else await _propose(chat, checked, found)):
        return
    if await _propose(chat, checked, checked.confirmation.proposal):
        await _say_why(chat, refusal, chat.words(cards.STATE_WORDS[State.WITHDRAWN]))
    else:
        await _say_why(chat, refusal, chat.words("The card above has the earlier value."))


async def _propose(chat: LockedConversation, checked: Rechecked, proposal: Proposal) -> Refused | None:
    """Returns why there can be no card."""
    try:
        await service.propose_instead(chat, checked.confirmation, checked.gate.tools[proposal.tool], proposal)
    except Refused as refusal:
        return refusal
    return None


FEATURE = Feature(interceptors=[_take_value], tasks=[Task(_EDIT, Edit, _check, _show)])
