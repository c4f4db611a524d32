"""Records how one step ended, and how the whole action did."""

from dataclasses import replace

from bot.chat.outgoing import Address, Notice, Span
from bot.chat.text import visible
from bot.config.schema import ADMIN
from bot.confirmations import cards, offers, step_lines, step_plan, texts, transitions
from bot.confirmations.execute import Ending
from bot.confirmations.step_outcomes import end_last, state_of
from bot.gate import steps as gate_steps
from bot.gate.results import shape
from bot.locales.words import phrase
from bot.runtime.transactions import LockedConversation
from storage import confirmations
from storage.confirmation_records import Confirmation, Outcome, Proposal, State
from storage.step_records import Progress, StepRun, StepState
from tools.errors import ToolError
from tools.values import to_json

REDEFINED = phrase("The action was redefined, or became unavailable, while it was running.")
_AUDITED_CHARS = 8000


async def save(chat: LockedConversation, confirmation: Confirmation, progress: Progress) -> None:
    confirmation.outcome = replace(confirmation.outcome, progress=progress)
    await confirmations.save(chat.tx, confirmation, if_state=confirmation.state)


async def record(chat: LockedConversation, confirmation: Confirmation, begun: StepRun, ending: Ending) -> None:
    """`begun` is the call as it was when this attempt started. Another process or an admin may have ended it since."""
    progress, outcome = confirmation.outcome.progress, ending.outcome
    last = progress.runs[-1] if progress and progress.runs else None
    if not progress or not last or (last.place, last.is_undo) != (begun.place, begun.is_undo):
        return  # it was repeated, with the same key, and the action went on
    if last.state is StepState(ending.state) or (last.resumes > begun.resumes and ending.state is not State.DONE):
        return  # nothing new, or a failure that says nothing about the repeat
    text = texts.outcome_text(outcome, confirmation.proposal, chat.words.wanted, chat.zone)
    error = "" if ending.state is State.DONE else text or outcome.why
    run = replace(last, state=StepState(ending.state), result=gate_steps.kept(chat.config, ending.value), error=error)
    if not progress.open:
        if ending.state is not State.UNKNOWN and confirmation.state is not State.RUNNING:
            real = progress.with_last(run)
            await audit(chat, confirmation, run, outcome.detail, outcome.milliseconds)
            await transitions.contradict(chat, confirmation, state_of(real), Outcome(progress=real))
        return
    await audit(chat, confirmation, run, outcome.detail, outcome.milliseconds)
    for file in ending.files:
        await chat.send(file)
    progress = await end_last(chat.tx, progress, run)
    if confirmation.state is State.RUNNING and not progress.open:
        await save(chat, confirmation, progress)
    elif (
        state_of(progress) is not confirmation.state
    ):  # it is in an admin's hands, so even a late result starts nothing
        await conclude(chat, confirmation, progress)


async def audit(
    chat: LockedConversation, whole: Confirmation, run: StepRun, detail: str = "", milliseconds: int | None = None
) -> None:
    """Under the step's own tool, and the reference of the whole action."""
    detail = ": ".join(filter(None, (gate_steps.purpose(whole.tool, run.step, is_undo=run.is_undo), detail)))
    result = None if run.result is None else to_json(run.result)[:_AUDITED_CHARS]
    outcome = Outcome(text=run.error, result=result, detail=detail, milliseconds=milliseconds)
    proposal = replace(Proposal.empty(run.tool), arguments=run.values)
    step = replace(whole, tool=run.tool, state=State(run.state), proposal=proposal, outcome=outcome)
    await transitions.record(chat.tx, step, State.RUNNING)


async def conclude(chat: LockedConversation, confirmation: Confirmation, progress: Progress, why: str = "") -> None:
    """No further step will run."""
    state = state_of(progress)
    if state is State.DONE:
        outcome = await _receipt(chat, replace(confirmation, outcome=replace(confirmation.outcome, progress=progress)))
    else:
        outcome = Outcome(why, text=next((run.error for run in progress.runs if run.error), ""))
    if state is not State.UNKNOWN:  # only the steps had a use for what was read
        runs = tuple(run if run.is_write else replace(run, result=None) for run in progress.runs)
        progress = replace(progress, runs=runs)
    moved = await transitions.move(chat, confirmation, state, replace(outcome, progress=progress))
    if moved and state is State.PARTIAL:
        await _tell_admins(chat, moved)


async def _receipt(chat: LockedConversation, done: Confirmation) -> Outcome:
    if not (plan := step_plan.of(chat, done)):
        return Outcome()
    named = plan.steps.named(plan.facts, plan.results)
    value = gate_steps.result_of(plan.tool, named, plan.results)
    try:
        result = shape(plan.tool, value, {"args": done.proposal.values}, chat.config.secrets)
    except ToolError:  # every step is done, whatever else is wrong
        return Outcome()
    results = named | {"result": result.value}
    outcome = await offers.with_offers(
        chat, done, texts.receipt(plan.tool, done.proposal, results, chat.config), results
    )
    receipt = f"\n[The user's receipt: {to_json(outcome.text)}]" if outcome.text else ""
    return replace(outcome, result=result.content + receipt)


async def _tell_admins(chat: LockedConversation, partial: Confirmation) -> None:
    for admin in await chat.config.holders(chat.tx, ADMIN):
        words = admin.words
        spans = [
            Span(words("⚠️ This action was only partly done. Finish it or undo it by hand. Asked by:") + " "),
            Span(visible(partial.proposal.requester), "value"),
            Span(f" (id {partial.user_id})\n" + words("Reference:") + " "),
            Span(partial.id, "value"),
            Span("\n\n"),
            *cards.describe(partial.proposal, words),
            *step_lines.for_admin(partial, words),
        ]
        await chat.send(Notice(spans), to=Address(admin.id))
