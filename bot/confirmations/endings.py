"""The ways in which a confirmation ends with nobody's tap: a new message, time, lost access, /forget, a crash."""

import logging
from dataclasses import replace

from bot.confirmations import held_reads, recheck, step_endings, step_plan, transitions
from bot.confirmations.execute import ATTEMPTS, NEVER_STARTED, Ending, Write
from bot.locales.words import phrase
from bot.runtime.services import Services
from bot.runtime.transactions import LockedConversation
from storage import confirmations, conversations
from storage.confirmation_records import MOVES, Audience, Confirmation, Outcome, State
from storage.database import StorageError, Transaction
from storage.step_records import Progress, StepRun
from tools.contract import Tool

log = logging.getLogger(__name__)

_KEY_LASTS_SECONDS = 3600  # after that, the other side may have forgotten the idempotency key
_STOPPED = phrase("The bot stopped while it was running.")


async def untold(chat: LockedConversation) -> list[Confirmation]:
    """The conversation's confirmations whose state the model has not been told."""
    found = await confirmations.untold(chat.tx, chat.conversation.id)
    return [await transitions.set_aside_if_unreadable(chat, one) for one in found]


async def withdraw_pending(chat: LockedConversation, why: str = "") -> None:
    await transitions.end_all_unstarted(chat, [one for one in await untold(chat) if one.state is State.PENDING], why)
    await held_reads.withdraw(chat)


async def fail_confirmed(chat: LockedConversation) -> None:
    for confirmation in await untold(chat):
        if confirmation.state in (State.CONFIRMED, State.APPROVED):
            await transitions.end_unstarted(chat, confirmation, NEVER_STARTED)


async def end_disallowed(services: Services, tx: Transaction, user_id: int) -> None:
    """Ends the waiting writes that their requester may no longer make, so that none comes back with the access."""
    for conversation_id in await conversations.ids_of_user(tx, user_id):
        chat = await LockedConversation.lock(services, tx, conversation_id)
        for waiting in await confirmations.unstarted(tx, conversation_id):
            if waiting.tool not in chat.usable_tools:
                await transitions.end_unstarted(chat, waiting, recheck.NOT_ALLOWED)


async def expire_overdue(services: Services) -> None:
    for confirmation in await confirmations.overdue(services.database):
        try:
            async with services.database.transaction() as tx:
                await transitions.lock(services, tx, confirmation.id)  # which expires it
        except StorageError:
            raise
        except Exception:  # the others must still expire
            log.exception("the card %s cannot be expired", confirmation.id)


async def approver_unreachable(services: Services, tx: Transaction, card_id: str, chat_id: int) -> None:
    """Without any approver's copy, the request would wait in vain."""
    if found := await transitions.lock_card(services, tx, card_id):
        await confirmations.remove_copy(tx, card_id, Audience.APPROVER, chat_id)
        others = [copy for copy in await confirmations.copies(tx, card_id) if copy.audience is Audience.APPROVER]
        if not others:
            waiting = [one for one in found[1] if one.state is State.AWAITING_APPROVAL]
            await transitions.end_all_unstarted(found[0], waiting, transitions.NO_APPROVER)


async def forget(tx: Transaction, user_id: int) -> None:
    """Keeps only the writes that ran, or may have. One that is still open is erased if it ends without running."""
    await confirmations.erase_unrun(tx, user_id)
    for one in await confirmations.of_user(tx, user_id):
        if one.state in MOVES:
            await confirmations.save(
                tx, replace(one, outcome=replace(one.outcome, is_forgotten=True)), if_state=one.state
            )


async def recover(chat: LockedConversation, running: Confirmation) -> Write | None:
    """Its process died or froze. An idempotent write is resumed, and so is an action that was between two steps."""
    plan, progress = step_plan.of(chat, running), running.outcome.progress
    if progress and progress.open:
        return await _recover_step(chat, running, plan, progress, progress.open)
    if plan:
        return Write.of(running, plan.tool)
    if progress:
        await step_endings.conclude(chat, running, progress, step_endings.REDEFINED)
        return None
    tool = chat.config.toolbox.tools.get(running.tool)
    is_same = tool and tool.matches(running.proposal.fingerprint)
    if tool and is_same and await _may_repeat(chat, tool, running.changed_at, running.outcome.resumes):
        resumed = replace(running, outcome=replace(running.outcome, resumes=running.outcome.resumes + 1))
        await confirmations.save(chat.tx, resumed, if_state=State.RUNNING)
        return Write.of(resumed, tool)
    await transitions.move(chat, running, State.UNKNOWN, Outcome(_STOPPED))
    return None


async def _recover_step(
    chat: LockedConversation, running: Confirmation, plan: step_plan.Plan | None, progress: Progress, run: StepRun
) -> Write | None:
    if plan and await _may_repeat(chat, plan.steps.tools[run.tool], run.started_at, run.resumes):
        await step_endings.save(chat, running, progress.with_last(replace(run, resumes=run.resumes + 1)))
        return Write.of(running, plan.tool)
    await step_endings.record(chat, running, run, Ending(State.UNKNOWN, Outcome(_STOPPED)))
    return None


async def _may_repeat(chat: LockedConversation, tool: Tool, started_at: float, resumes: int) -> bool:
    return (
        tool.settings.idempotent
        and chat.now() - started_at < _KEY_LASTS_SECONDS
        and resumes + 1 < ATTEMPTS
        and chat.config.settings.bot.writes != "off"
        and not await recheck.is_paused(chat.tx)
    )
