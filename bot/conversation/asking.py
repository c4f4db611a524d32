"""One request to the model, and what comes of its reply."""

import logging
import secrets
import time
from functools import partial

from bot.conversation import budgets, calling, confirming, reports, summarising
from bot.conversation.alerts import alert_admins
from bot.conversation.incoming import Tap
from bot.conversation.messages import AssistantMessage
from bot.conversation.outgoing import Button, Notice, Span
from bot.conversation.visit import Change, Context, Feature, Step, Visit
from bot.conversation.window import Window
from bot.locales.words import phrase
from bot.models.protocol import Failure, ModelError, Reply, Request
from storage import conversations, history, inbox
from tools.settings import Effect

log = logging.getLogger(__name__)

_RETRY = "retry"
_ALERT_SECONDS = 1800


async def ask_step(visit: Visit) -> Step:
    window = visit.services.windows.known(visit.conversation)
    rows = await history.after(visit.tx, visit.conversation.id, window.last_id)

    setup = visit.setup
    size = setup.offer(visit.person.roles, private=visit.address.is_private).tokens + window.tokens
    size += sum(len(row["body"]) for row in rows) // 4
    if not (meter := await budgets.reserve(visit, min(size, setup.settings.model.context_tokens))):
        visit.turn = None
        return Step(_nothing)

    async def run() -> Change:
        visit.services.windows.top_up(visit.conversation, window, rows)  # only now are these rows committed
        with meter.running():
            change = await _ask(visit, window, meter)
        return partial(_settled, meter=meter, change=change)

    return Step(run)


async def _nothing() -> Change:
    async def no_change(_visit: Visit) -> None:
        pass

    return no_change


async def _settled(visit: Visit, *, meter: budgets.Meter, change: Change) -> Step | None:
    await meter.settle(visit)
    return await change(visit)


async def _ask(context: Context, window: Window, meter: budgets.Meter) -> Change:
    setup, turn = context.setup, context.turn
    assert turn
    offer = setup.offer(context.person.roles, private=context.address.is_private)
    limit = turn.context_tokens or setup.settings.model.context_tokens
    has_older_turns = bool(window.lines) and window.lines[0].turn_id != turn.id
    started = time.monotonic()
    with context.activity() as activity:
        try:
            if has_older_turns and offer.tokens + window.tokens > limit:
                return await summarising.summarise(context, window, limit, offer.tokens)
            allow_calls = turn.rounds < setup.limits.tool_rounds
            request = Request(setup.instructions, offer.definitions, window.messages, allow_calls, activity.stream)
            reply = await setup.model.reply(request)
        except ModelError as error:
            too_long = error.failure is Failure.OVERFLOW and has_older_turns
            smaller = min(int((offer.tokens + window.tokens) * 0.7), error.room or limit) if too_long else None
            if smaller and error.room and not meter.bill:  # it was not sent, so no request failed
                return partial(_shorten, context_tokens=smaller)
            return partial(_failed, error=error, started=started, context_tokens=smaller)
        spent = budgets.Spending.of(reply, started)
        if not (reply.message.calls and allow_calls):
            return partial(_answered, reply=reply, spent=spent)
        note_calls = await calling.run_calls(context, dict(enumerate(reply.message.calls)), activity)

    effects = {offer.tools[call.name].effect for call in reply.message.calls if call.name in offer.tools}

    async def called(visit: Visit) -> None:
        assert visit.turn
        await budgets.record(visit, spent)
        calling.open_reply(visit.turn, reply.message)
        if reply.message.text and Effect.WRITE in effects:
            # The turn may end at the card, and these words may be the answer to the rest of the question.
            await visit.send(reports.answer(visit, reply.message.text, visit.turn.sources))
            visit.turn.sources = []
        await note_calls(visit)

    return called


async def _answered(visit: Visit, *, reply: Reply, spent: budgets.Spending) -> None:
    assert visit.turn
    await budgets.record(visit, spent)
    message = reply.message
    if message.calls:  # it was told to make no more
        text = message.text or visit.words("I could not finish this in the steps that I am allowed.")
        message = AssistantMessage(text, origin=message.origin)
    await visit.remember(message)
    cut = "\n\n" + visit.words("(The answer was cut off at the length limit.)") if reply.cut_short else ""
    await visit.send(reports.answer(visit, message.text + cut, visit.turn.sources))
    visit.turn = None


async def _shorten(visit: Visit, *, context_tokens: int) -> None:
    assert visit.turn
    visit.turn.context_tokens = context_tokens


async def _failed(visit: Visit, *, error: ModelError, started: float, context_tokens: int | None) -> None:
    assert visit.turn
    explanation = visit.setup.config.secrets.hide(str(error))
    await budgets.record(visit, budgets.Spending.failed(visit.setup.settings.model.name, started, explanation))
    if error.room:
        alert = phrase("⚠️ The model's context is small, so conversations are summarised early. {cause}")
        await alert_admins(visit.services, visit.tx, "model window", 86_400, alert, cause=explanation)
    if context_tokens:
        await _shorten(visit, context_tokens=context_tokens)
        return
    visit.turn = None
    if error.failure is Failure.OVERFLOW:
        await visit.say("Sorry, that is too much for me to take in at once. Please ask for less.")
        return
    log.error("the model failed: %s", explanation)
    alert = phrase("⚠️ The model is failing, so users get no answers: {cause}")
    await alert_admins(visit.services, visit.tx, f"model {error.failure}", _ALERT_SECONDS, alert, cause=explanation)
    sorry = visit.words("Sorry, I cannot answer just now. Please try again in a moment.")
    if error.failure is Failure.REQUEST:
        sorry += " " + visit.words("If it keeps happening, /new starts afresh.")
    if await confirming.has_written_again(visit):  # by the time of a tap, there would be no open question
        await visit.send(Notice([Span(sorry)]))
        return
    token = secrets.token_urlsafe(8)
    await conversations.save_prompt(visit.tx, visit.conversation, {"kind": _RETRY, "token": token})
    await visit.send(Notice([Span(sorry)], [[Button(visit.words("Retry"), f"{_RETRY}:{token}")]]))


async def _retry(visit: Visit, tap: Tap) -> str:
    if visit.conversation.prompt != {"kind": _RETRY, "token": tap.data.partition(":")[2]}:
        return visit.words("There is nothing to retry.")
    await conversations.save_prompt(visit.tx, visit.conversation, None)
    await inbox.add(visit.tx, visit.conversation.id, inbox.Kind.RESUME, {})
    return visit.words("Trying again…")


FEATURE = Feature(taps={_RETRY: _retry})
