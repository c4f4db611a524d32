"""The state of a whole action, from the states of its steps."""

from dataclasses import replace

from bot.confirmations import caps
from storage.confirmation_records import CapShare, Outcome, State
from storage.database import Transaction
from storage.step_records import Progress, StepRun, StepState


def state_of(progress: Progress) -> State:
    """If no further step runs."""
    if progress.open:
        return State.UNKNOWN
    if progress.runs and not (progress.left or progress.failures):
        return State.DONE
    return State.PARTIAL if progress.standing else State.FAILED


async def end_last(tx: Transaction, progress: Progress, run: StepRun) -> Progress:
    if run.state is StepState.FAILED:
        await caps.give_back(tx, [CapShare(*share) for share in run.reserved])
    return progress.with_last(run)


async def settle(tx: Transaction, progress: Progress | None, answer: State, outcome: Outcome) -> tuple[State, Outcome]:
    """An admin answers for the step in doubt. Nothing runs after that, since they may have done the rest by hand."""
    if not progress:
        return answer, outcome
    if progress.is_restored:  # no one step is in doubt, so the answer is for the whole action
        return State.PARTIAL if answer is State.FAILED and progress.standing else answer, outcome
    if progress.open:
        progress = await end_last(tx, progress, replace(progress.open, state=StepState(answer)))
    return state_of(progress), replace(outcome, progress=progress)
