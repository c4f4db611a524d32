"""One request to the model, and what comes of its reply."""

import logging
import secrets
import time
from functools import partial

from bot.chat.incoming import Tap
from bot.chat.outgoing import Button, Notice, Span
from bot.conversation import budgets, confirming, reports, summaries, tool_step
from bot.conversation.window import Window
from bot.locales.words import phrase
from bot.models.messages import AssistantMessage
from bot.models.protocol import Failure, ModelError, Reply, Request
from bot.runtime.alerts import alert_admins
from bot.runtime.transactions import Change, ConversationSnapshot, Feature, LockedConversation, Step
from storage import conversations, history, inbox
from tools.settings import Effect

log = logging.getLogger(__name__)

_RETRY = "retry"
_ALERT_SECONDS = 1800


async def ask_step(chat: LockedConversation) -> Step:
    window = chat.services.windows.known(chat.conversation)
    rows = await history.after(chat.tx, chat.conversation.id, window.last_id)

    config = chat.config
    size = config.tools_for(chat.person.roles, private=chat.address.is_private).tokens + window.tokens
    size += sum(len(row["body"]) for row in rows) // 4
    if not (meter := await budgets.reserve(chat, min(size, config.settings.model.context_tokens))):
        chat.turn = None
        return Step(_nothing)

    async def run() -> Change:
        chat.services.windows.top_up(chat.conversation, window, rows)  # only now are these rows committed
        with meter.running():
            change = await _ask(chat, window, meter)
        return partial(_settled, meter=meter, change=change)

    return Step(run)


async def _nothing() -> Change:
    async def no_change(_chat: LockedConversation) -> None:
        pass

    return no_change


async def _settled(chat: LockedConversation, *, meter: budgets.Meter, change: Change) -> Step | None:
    await meter.settle(chat)
    return await change(chat)


async def _ask(snapshot: ConversationSnapshot, window: Window, meter: budgets.Meter) -> Change:
    config, turn = snapshot.config, snapshot.turn
    assert turn
    tool_set = config.tools_for(snapshot.person.roles, private=snapshot.address.is_private)
    limit = turn.context_tokens or config.settings.model.context_tokens
    has_older_turns = bool(window.lines) and window.lines[0].turn_id != turn.id
    started = time.monotonic()
    with snapshot.activity() as activity:
        try:
            if has_older_turns and tool_set.tokens + window.tokens > limit:
                return await summaries.summarise(snapshot, window, limit, tool_set.tokens)
            allow_calls = turn.rounds < config.limits.tool_rounds
            request = Request(config.instructions, tool_set.definitions, window.messages, allow_calls, activity.stream)
            reply = await config.model.reply(request)
        except ModelError as error:
            too_long = error.failure is Failure.OVERFLOW and has_older_turns
            smaller = min(int((tool_set.tokens + window.tokens) * 0.7), error.room or limit) if too_long else None
            if smaller and error.room and not meter.bill:  # it was not sent, so no request failed
                return partial(_shorten, context_tokens=smaller)
            return partial(_failed, error=error, started=started, context_tokens=smaller)
        spent = budgets.Spending.of(reply, started)
        if not (reply.message.calls and allow_calls):
            return partial(_answered, reply=reply, spent=spent)
        note_calls = await tool_step.run_calls(snapshot, dict(enumerate(reply.message.calls)), activity)

    effects = {tool_set.tools[call.name].effect for call in reply.message.calls if call.name in tool_set.tools}

    async def called(chat: LockedConversation) -> None:
        assert chat.turn
        await budgets.record(chat, spent)
        tool_step.open_reply(chat.turn, reply.message)
        if reply.message.text and Effect.WRITE in effects:
            # The turn may end at the card, and these words may be the answer to the rest of the question.
            await chat.send(reports.answer(chat, reply.message.text, chat.turn.sources))
            chat.turn.sources = []
        await note_calls(chat)

    return called


async def _answered(chat: LockedConversation, *, reply: Reply, spent: budgets.Spending) -> None:
    assert chat.turn
    await budgets.record(chat, spent)
    message = reply.message
    if message.calls:  # it was told to make no more
        text = message.text or chat.words("I could not finish this in the steps that I am allowed.")
        message = AssistantMessage(text, origin=message.origin)
    await chat.remember(message)
    cut = "\n\n" + chat.words("(The answer was cut off at the length limit.)") if reply.cut_short else ""
    await chat.send(reports.answer(chat, message.text + cut, chat.turn.sources))
    chat.turn = None


async def _shorten(chat: LockedConversation, *, context_tokens: int) -> None:
    assert chat.turn
    chat.turn.context_tokens = context_tokens


async def _failed(chat: LockedConversation, *, error: ModelError, started: float, context_tokens: int | None) -> None:
    assert chat.turn
    explanation = chat.config.secrets.hide(str(error))
    await budgets.record(chat, budgets.Spending.failed(chat.config.settings.model.name, started, explanation))
    if error.room:
        alert = phrase("⚠️ The model's context is small, so conversations are summarised early. {cause}")
        await alert_admins(chat.services, chat.tx, "model window", 86_400, alert, cause=explanation)
    if context_tokens:
        await _shorten(chat, context_tokens=context_tokens)
        return
    chat.turn = None
    if error.failure is Failure.OVERFLOW:
        await chat.say("Sorry, that is too much for me to take in at once. Please ask for less.")
        return
    log.error("the model failed: %s", explanation)
    alert = phrase("⚠️ The model is failing, so users get no answers: {cause}")
    await alert_admins(chat.services, chat.tx, f"model {error.failure}", _ALERT_SECONDS, alert, cause=explanation)
    sorry = chat.words("Sorry, I cannot answer just now. Please try again in a moment.")
    if error.failure is Failure.REQUEST:
        sorry += " " + chat.words("If it keeps happening, /new starts afresh.")
    if await confirming.has_written_again(chat):  # by the time of a tap, there would be no open question
        await chat.send(Notice([Span(sorry)]))
        return
    token = secrets.token_urlsafe(8)
    await conversations.save_prompt(chat.tx, chat.conversation, {"kind": _RETRY, "token": token})
    await chat.send(Notice([Span(sorry)], [[Button(chat.words("Retry"), f"{_RETRY}:{token}")]]))


async def _retry(chat: LockedConversation, tap: Tap) -> str:
    if chat.conversation.prompt != {"kind": _RETRY, "token": tap.data.partition(":")[2]}:
        return chat.words("There is nothing to retry.")
    await conversations.save_prompt(chat.tx, chat.conversation, None)
    await inbox.add(chat.tx, chat.conversation.id, inbox.Kind.RESUME, {})
    return chat.words("Trying again…")


FEATURE = Feature(taps={_RETRY: _retry})
