"""The Edit button: one argument gets a new value, and a new card replaces the old."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from bot.chat import typed
from bot.chat.buttons import CardButton, Decision
from bot.chat.incoming import IncomingMessage, Tap
from bot.chat.outgoing import Button, Notice, Span
from bot.confirmations import cards, copies, drawing, labels, reasons, service, shared_cards, texts, transitions
from bot.confirmations.recheck import Rechecked
from bot.features import edit_values
from bot.gate.arguments import checked_arguments
from bot.gate.gate import Gate
from bot.locales.words import phrase
from bot.runtime.feature import Feature, Task
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from storage import confirmations, conversations, inbox, outbox
from storage.confirmation_records import Confirmation, Outcome, Proposal, State
from storage.confirmations import EDIT_QUESTION
from storage.conversations import Prompt
from tools.contract import Tool
from tools.errors import Refused, ToolError
from tools.files import kinds_within
from tools.values import is_number, to_json
from tools.wording import in_language

_EDIT = EDIT_QUESTION  # a prompt, and a task. The prompt's token is the card's id while its question has buttons
_MOST_BUTTONS = 64
_BOUNDS = {
    "minimum": phrase("It must be at least {limit}."),
    "maximum": phrase("It can be at most {limit}."),
    "exclusiveMinimum": phrase("It must be more than {limit}."),
    "exclusiveMaximum": phrase("It must be less than {limit}."),
    "multipleOf": phrase("It must be a multiple of {limit}."),
}
_LENGTHS = {
    "minLength": phrase("It must have at least {limit} characters."),
    "maxLength": phrase("It can have at most {limit} characters."),
}


@dataclass(frozen=True, slots=True)
class Edit:
    id: str  # of the confirmation that was withdrawn for it
    arguments: dict[str, Any]
    name: str = ""  # of the one that was changed


async def on_tap(chat: LockedConversation, writes: list[Confirmation], tap: Tap, button: CardButton) -> None:
    """Asks what is still unknown: which write, which of its values, and the new value. `writes` are pending."""
    write, words = writes[0], chat.words
    names, card_id = list(write.proposal.arguments), write.card_id
    question = _Question(chat, card_id, await is_on_question(chat, tap, card_id))
    if len(writes) > 1:
        numbered = enumerate(await copies.beside(chat, write), 1)
        offered = [
            Button(shared_cards.short_name(number, one), CardButton(one.id, Decision.EDIT))
            for number, one in numbered
            if one.state is State.PENDING and one.proposal.arguments
        ]
        await question.ask(words("Which one should change?"), offered, Prompt(_EDIT))
    elif button.argument is None and len(names) > 1:
        offered = [
            Button(_label(chat, write, name), CardButton(write.id, Decision.EDIT, i)) for i, name in enumerate(names)
        ]
        await question.ask(words("Which value should change?"), offered, Prompt(_EDIT))
    elif (button.argument or 0) < len(names) and (tool := chat.usable_tools.get(write.tool)):
        await _ask_for_value(question, tool, write, button.argument or 0, button.choice)


async def is_on_question(chat: LockedConversation, tap: Tap, card_id: str) -> bool:
    key = await outbox.key_of_message(chat.tx, tap.address.chat_id, tap.message_id or 0)
    return key == cards.card_key(card_id, EDIT_QUESTION)


@dataclass(frozen=True, slots=True)
class _Question:
    chat: LockedConversation
    card_id: str
    is_shown: bool  # the tap was on it

    async def ask(self, text: str, buttons: list[Button], prompt: Prompt) -> None:
        chat, card = self.chat, cards.edit_question(self.card_id, text, [[one] for one in buttons[:_MOST_BUTTONS]])
        await (chat.services.outbox.update(chat.tx, chat.address, card) if self.is_shown else chat.send(card))
        await conversations.save_prompt(chat.tx, chat.conversation, replace(prompt, token=self.card_id))


def _label(chat: LockedConversation, write: Confirmation, name: str) -> str:
    """As on the card."""
    filled = texts.fill(write.proposal, chat.words.wanted, chat.zone)
    for line in filled.lines:
        printed = {one.argument for row in line.rows for one in row if isinstance(one, texts.Value) and one.argument}
        if line.label and {*line.covers, *printed} == {name}:
            return line.label
    return labels.label(name, filled.labels)


async def _ask_for_value(question: _Question, tool: Tool, write: Confirmation, index: int, choice: int | None) -> None:
    chat, words = question.chat, question.chat.words
    name, old = list(write.proposal.arguments.items())[index]
    label, prompt, choices = (
        _label(chat, write, name),
        Prompt(_EDIT, write.id, name),
        edit_values.choices(tool, name, old),
    )
    if choice is None and 0 < len(choices) <= _MOST_BUTTONS:
        offered = [
            Button(drawing.in_words(one, words), CardButton(write.id, Decision.EDIT, index, place))
            for place, one in enumerate(choices)
        ]
        await question.ask(words("Choose the new value for {name}.", name=label), offered, prompt)
        return
    if question.is_shown or (chat.conversation.prompt and chat.conversation.prompt.token == write.card_id):
        await copies.end_edit_question(chat, write.card_id, label)
    await conversations.save_prompt(chat.tx, chat.conversation, prompt)
    if choice is not None and choice < len(choices) and await _replace(chat, tool, write, name, choices[choice]):
        return
    ask = words("Send the new value for {name}.", name=label)
    if kinds_within(tool.schema["properties"].get(name)):
        ask = words("Send the new file for {name}.", name=label)
    elif edit_values.is_hidden(write.proposal, name) or _has_records(old):
        ask = words("Tell me what should change in {name}.", name=label)
    elif isinstance(old, list):
        ask += " " + words("Put one item on each line.")
    await chat.send(Notice([Span(ask, "quoted")], reply="ask"))


def _has_records(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(one, dict | list) for one in value))


async def _take_value(chat: LockedConversation, message: IncomingMessage) -> bool:
    prompt = chat.conversation.prompt
    if not (prompt and prompt.kind == _EDIT and prompt.name and message.text) or message.is_edit or message.attachment:
        return False
    old = await confirmations.get(chat.tx, prompt.id)
    if not (old and old.state is State.PENDING and not old.is_unreadable and (tool := chat.usable_tools.get(old.tool))):
        return False
    with suppress(edit_values.NotAValue):
        now = datetime.fromtimestamp(chat.now(), chat.zone)
        value = edit_values.ValueReader(tool, old.proposal, prompt.name, chat.words, now).read(message.text.strip())
        if await _replace(chat, tool, old, prompt.name, value):
            return True
    if typed.is_yes(message.text):
        return False  # the card stays, and they are told to tap
    # The message goes to the model, which has not seen the question.
    note = to_json({"the_user_tapped_edit_for": prompt.name})
    await transitions.move(chat, old, State.WITHDRAWN, Outcome(phrase("You asked for a change."), result=note))
    return False


async def _replace(chat: LockedConversation, tool: Tool, old: Confirmation, name: str, value: Any) -> bool:
    """False if the value is not of the argument's kind at all."""
    try:
        edited = checked_arguments(tool, old.proposal.arguments | {name: value})
    except Refused:
        if not (why := _broken_limit(tool, name, value, old.proposal, chat)):
            return False
        await _say_why(chat, why, chat.words("Send another value, or decide on the card as it is."))
        return True
    # Withdrawn at once: a tap that follows must not run the old value.
    await transitions.move(chat, old, State.WITHDRAWN, Outcome(phrase("You edited it.")))
    await conversations.save_prompt(chat.tx, chat.conversation, None)
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.TASK, Edit(old.id, edited, name), task=_EDIT)
    return True


def _broken_limit(tool: Tool, name: str, value: Any, proposal: Proposal, chat: LockedConversation) -> str:
    """Empty if the value is wrong in some other way, or may be a sentence for the model."""
    schemas = edit_values.variants(tool, name)
    is_one_word = isinstance(value, str) and " " not in value and not any("pattern" in one for one in schemas)
    sentences = _BOUNDS if is_number(value) else _LENGTHS if is_one_word else {}
    for word, limit in ((word, one[word]) for one in schemas for word in sentences if word in one):
        if any(tool.validator.iter_errors(value, {word: limit})):
            shown = edit_values.as_on_card(proposal, name, limit, chat.words) if word in _BOUNDS else limit
            return chat.words(sentences[word], limit=shown)
    if not (is_number(value) and value % 1 and any(one.get("type") == "integer" for one in schemas)):
        return ""
    step = edit_values.as_on_card(proposal, name, 1, chat.words)  # one cent, where the card shows cents as money
    return chat.words("It must be a whole number.") if step == "1" else chat.words(_BOUNDS["multipleOf"], limit=step)


async def _say_why(chat: LockedConversation, why: str, what_now: str) -> None:
    reason = cards.remark(why, chat.words)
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
        await chat.say(reasons.NO_LONGER_AVAILABLE)
        return
    await checked.gate.commit(chat)
    if await chat.has_new_message():
        return  # the model is told of the withdrawal, together with that message
    found = checked.found
    if not (refusal := found if isinstance(found, ToolError) else await _propose(chat, checked, found)):
        return
    why = reasons.for_requester(in_language(refusal.message, chat.words.wanted), checked.confirmation.proposal)
    if await _propose(chat, checked, checked.confirmation.proposal):
        await _say_why(chat, why, chat.words(cards.STATE_WORDS[State.WITHDRAWN]))
    else:
        await _say_why(chat, why, chat.words("The card above has the earlier value."))


async def _propose(chat: LockedConversation, checked: Rechecked, proposal: Proposal) -> Refused | None:
    """Returns why there can be no card."""
    try:
        await service.propose_instead(chat, checked.confirmation, checked.gate.tools[proposal.tool], proposal)
    except Refused as refusal:
        return refusal
    return None


FEATURE = Feature(interceptors=[_take_value], tasks=[Task(_EDIT, Edit, _check, _show)])
