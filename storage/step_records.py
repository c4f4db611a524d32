"""How far an action of several steps has got. It is stored in its confirmation's outcome."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any


class StepState(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class StepRun:
    """One call: of a step, of one item of its `for_each`, or of its `undo`."""

    step: int
    item: int
    is_undo: bool
    tool: str
    label: str  # in the requester's language. An undo has the label of what it undoes
    is_write: bool
    undone_with: int | None = None  # the step whose undo removes this one too
    state: StepState = StepState.RUNNING
    values: dict[str, Any] = field(default_factory=dict)
    result: Any = None
    error: str = ""
    reserved: tuple[tuple[str, str, int], ...] = ()  # its share of its tool's daily caps
    started_at: float = 0
    resumes: int = 0  # how often an idempotent one was started again after a crash

    @property
    def place(self) -> tuple[int, int]:
        return self.step, self.item

    def key(self, confirmation_id: str) -> str:
        """Its idempotency key."""
        return f"{confirmation_id}-{self.step + 1}-{self.item + 1}{'-undo' * self.is_undo}"


@dataclass(frozen=True, slots=True)
class Progress:
    runs: tuple[StepRun, ...] = ()
    left: tuple[str, ...] = ()  # the labels of the writes that have not begun
    is_restored: bool = False  # from a backup, so more may have happened since

    @property
    def open(self) -> StepRun | None:
        """The call whose outcome is not known. Only the last can be one."""
        is_open = self.runs and self.runs[-1].state in (StepState.RUNNING, StepState.UNKNOWN)
        return self.runs[-1] if is_open else None

    @property
    def failures(self) -> list[StepRun]:
        """The step that failed, and then the undo that did."""
        return [run for run in self.runs if run.state is StepState.FAILED]

    @property
    def undone(self) -> list[StepRun]:
        return [run for run in self.runs if run.is_undo and run.state is StepState.DONE]

    @property
    def standing(self) -> list[StepRun]:
        """The writes that took effect, and certainly were not undone."""
        gone = {run.place for run in self.runs if run.is_undo and run.state is not StepState.FAILED}
        done = (run for run in self.runs if run.is_write and not run.is_undo and run.state is StepState.DONE)
        return [run for run in done if run.place not in gone and (run.undone_with, 0) not in gone]

    @property
    def summary(self) -> dict[str, list[str]]:
        """Labels, by what became of them."""
        unknown = [self.open] if self.open else []
        runs = {
            "stands": self.standing,
            "undone": self.undone,
            "failed": [run for run in self.failures if not run.is_undo],
            "undo_failed": [run for run in self.failures if run.is_undo],
            "unknown": [run for run in unknown if not run.is_undo],
            "undo_unknown": [run for run in unknown if run.is_undo],
        }
        labels = {fate: [run.label for run in some] for fate, some in runs.items()} | {"not_run": list(self.left)}
        if self.is_restored:
            labels = {"done_before_backup": labels["stands"]}
        return {fate: some for fate, some in labels.items() if some}

    def with_last(self, run: StepRun) -> "Progress":
        return replace(self, runs=(*self.runs[:-1], run))
