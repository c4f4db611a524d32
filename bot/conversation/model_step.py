"""One request to the model, and what comes of its reply."""

import logging
import re
import secrets
import time
from dataclasses import dataclass, replace

from bot.chat.buttons import RetryButton
from bot.chat.outgoing import Activity, Button, Notice, Span
from bot.conversation import budgets, offers, reports, review, silence, summaries
from bot.conversation.checks import AnswerCheck
from bot.conversation.review import Review
from bot.conversation.steps import CallModel
from bot.conversation.summaries import Summary
from bot.conversation.window import Windows
from bot.locales.words import phrase
from bot.models.messages import AssistantMessage, ToolCall
from bot.models.protocol import Failure, ModelError, Reply, Request
from bot.runtime.alerts import alert_admins
from bot.runtime.transactions import ConversationSnapshot, LockedConversation
from bot.runtime.turn import Turn
from storage import conversations, requests
from storage.conversations import Prompt
from storage.requests import ModelRequest
from tools.settings import Effect

log = logging.getLogger(__name__)

RETRY = "retry"  # a prompt
_ALERT_SECONDS = 1800
_OUR_NOTE = re.compile(
    r"^\[(?:sent \w{3} \d{4}-|Nothing was found\.|Buttons (?:for this|on the)).*\] *$", re.MULTILINE | re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Replied:
    reply: Reply
    spent: ModelRequest
    calls: tuple[ToolCall, ...]  # none once the turn has used up its rounds
    review: Review
    is_silent: bool


@dataclass(frozen=True, slots=True)
class Failed:
    error: ModelError
    spent: ModelRequest | None  # None if the request was known to be too long, and was never sent
    context_tokens: int | None  # set if a shorter history may help


Found = Replied | Summary | Failed


async def call(snapshot: ConversationSnapshot, step: CallModel, windows: Windows, activity: Activity) -> Found:
    """If the history is too long, this request is for a summary, and the next step asks again."""
    config, turn, window = snapshot.config, snapshot.turn, step.window
    assert turn
    windows.top_up(snapshot.conversation, window, step.new_rows)
    tools = snapshot.tool_set
    limit = turn.context_tokens or config.settings.model.context_tokens
    has_older_turns = bool(window.lines) and window.lines[0].turn_id != turn.id
    allow_calls, started = turn.rounds < config.limits.tool_rounds, time.monotonic()
    try:
        if has_older_turns and tools.tokens + window.tokens > limit:
            return await summaries.summarise(snapshot, window, limit, tools.tokens)
        history, tokens = window.messages, window.tokens_of_messages
        checker = review.checker(snapshot, history)
        mask = checker.masked if config.settings.checks.answers else None
        may_be_silent = silence.is_allowed(history)

        def stream(text: str) -> None:
            if config.settings.bot.drafts and not (may_be_silent and silence.is_kept(text)):
                activity.stream(text, mask)

        reply = await config.model.reply(
            Request(tools.instructions, tools.definitions, history, allow_calls, stream, tokens, may_be_silent)
        )
    except ModelError as error:
        too_long = error.failure is Failure.OVERFLOW and has_older_turns
        smaller = min(int((tools.tokens + window.tokens) * 0.7), error.room or limit) if too_long else None
        if smaller and error.room and not step.meter.bill:
            return Failed(error, None, smaller)
        return Failed(error, budgets.request_row(snapshot, started, error), smaller)
    reply = _without_our_notes(reply)
    spent, calls = budgets.request_row(snapshot, started, reply), reply.message.calls if allow_calls else ()
    is_silent = may_be_silent and not reply.message.calls and silence.is_kept(reply.message.text)
    found = await review.of_reply(snapshot, window, checker, "" if is_silent else reply.message.text, calls)
    return Replied(reply, spent, calls, found, is_silent)


def _without_our_notes(reply: Reply) -> Reply:
    """Small models copy the program's notes into their own words."""
    text = _OUR_NOTE.sub("", reply.message.text).rstrip()
    is_changed = text and len(text) < len(reply.message.text.rstrip())
    return replace(reply, message=replace(reply.message, text=text)) if is_changed else reply


def calls_in(found: Found) -> dict[int, ToolCall]:
    """Those that go on to the gate now."""
    return (
        {i: call for i, call in enumerate(found.calls) if found.review.passes(i)} if isinstance(found, Replied) else {}
    )


async def commit(chat: LockedConversation, meter: budgets.Meter, found: Found) -> None:
    assert chat.turn
    await meter.settle(chat)
    if found.spent:
        await requests.record(chat.tx, found.spent)
    match found:
        case Replied(reply, is_silent=True):
            await chat.remember(AssistantMessage(silence.SIGN))  # several providers refuse an empty message
            await offers.send_alone(chat, chat.turn.sources)
            chat.turn = None
        case Replied() if found.review.sends_answer_back:
            await review.send_answer_back(chat, chat.turn, found.review)
        case Replied(reply, calls=()):
            await _answer(chat, chat.turn, reply, found.review.answer)
        case Replied(reply):
            await _open_reply(chat, chat.turn, reply.message, found.review)
        case Summary():
            await summaries.commit(chat, found)
        case Failed():
            await _fail(chat, chat.turn, found)


async def _open_reply(chat: LockedConversation, turn: Turn, reply: AssistantMessage, found: Review) -> None:
    """A reply with calls stays in the turn, and out of the history, until each call has its result."""
    turn.rounds += 1
    turn.reply, turn.slots = reply, []
    called = (chat.usable_tools.get(call.name) for i, call in enumerate(reply.calls) if i not in found.sent_back)
    if reply.text and any(tool and tool.effect is Effect.WRITE for tool in called):
        # The turn may end at the card, and these words may be the answer to the rest of the question.
        await _send_answer(chat, turn, reply.text, found.answer)
        turn.sources = []
    turn.slots = await review.slots_for(chat, turn, reply.calls, found)


async def _answer(chat: LockedConversation, turn: Turn, reply: Reply, found: AnswerCheck) -> None:
    message = reply.message
    if message.calls:  # it was told to make no more
        text = message.text or chat.words("I could not finish this in the steps that I am allowed.")
        message = AssistantMessage(text, origin=message.origin)
    await chat.remember(replace(message, unchecked=found.figures))
    cut = "\n\n" + chat.words("(The answer was cut off at the length limit.)") if reply.cut_short else ""
    await _send_answer(chat, turn, message.text + cut, found)
    chat.turn = None


async def _send_answer(chat: LockedConversation, turn: Turn, text: str, found: AnswerCheck) -> None:
    if found:
        await review.note_marks(chat, turn, found)
    answer = reports.answer(chat, text, turn.sources, found)
    await chat.send(replace(answer, buttons=await offers.keyboard(chat, turn.sources)))


async def _fail(chat: LockedConversation, turn: Turn, failed: Failed) -> None:
    error, cause = failed.error, failed.spent.error if failed.spent else ""
    if error.room and cause:
        alert = phrase("⚠️ The model's context is small, so conversations are summarised early. {cause}")
        await alert_admins(chat.services, chat.tx, "model window", 86_400, alert, cause=cause)
    if failed.context_tokens:
        turn.context_tokens = failed.context_tokens
        return
    chat.turn = None
    if error.failure is Failure.OVERFLOW:
        await chat.say("Sorry, that is too much for me to take in at once. Please ask for less.")
        return
    log.error("the model failed: %s", cause)
    alert = phrase("⚠️ The model is failing, so users get no answers: {cause}")
    await alert_admins(chat.services, chat.tx, f"model {error.failure}", _ALERT_SECONDS, alert, cause=cause)
    sorry = chat.words("Sorry, I cannot answer just now. Please try again in a moment.")
    if error.failure is Failure.REQUEST:
        sorry += " " + chat.words("If it keeps happening, /new starts afresh.")
    if await chat.has_new_message():  # by the time of a tap, there would be nothing to retry
        await chat.send(Notice([Span(sorry)]))
        return
    token = secrets.token_urlsafe(8)
    await conversations.save_prompt(chat.tx, chat.conversation, Prompt(RETRY, token=token))
    await chat.send(Notice([Span(sorry)], [[Button(chat.words("Retry"), RetryButton(token))]]))
