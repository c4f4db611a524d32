"""Which call of an action comes next: the next step, or after a failure the next undo."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bot.runtime.transactions import ConversationSnapshot
from storage.confirmation_records import Confirmation, Proposal
from storage.step_records import Progress, StepRun, StepState
from tools.contract import Tool
from tools.kinds.steps import Call, Place, Steps
from tools.values import as_text
from tools.wording import in_language

_LONGEST_ITEM = 80


@dataclass(frozen=True)
class Plan:
    tool: Tool
    steps: Steps
    facts: dict[str, Any]
    progress: Progress
    language: str

    @cached_property
    def results(self) -> dict[Place, Any]:
        return {run.place: run.result for run in self.progress.runs if run.state is StepState.DONE and not run.is_undo}

    @cached_property
    def calls(self) -> list[Call]:
        return self.steps.calls(self.facts, self.results)

    def next_call(self) -> Call | None:
        failures = self.progress.failures
        if not failures:
            return next((call for call in self.calls if call.place not in self.results), None)
        if failures[-1].is_undo:  # the steps before it may be what makes it safe to leave standing
            return None
        to_undo = self.results.keys() - {run.place for run in self.progress.undone}
        undos = (self.steps.undo_of(call, self.results) for call in reversed(self.calls) if call.place in to_undo)
        return next(filter(None, undos), None)

    def left(self, after: Call | None = None) -> tuple[str, ...]:
        """The writes that have not begun."""
        begun = {run.place for run in self.progress.runs} | ({after.place} if after else set())
        return tuple(self._label(call) for call in self.calls if call.is_write and call.place not in begun)

    def new_run(self, call: Call, now: float) -> StepRun:
        label = self._label(next(one for one in self.calls if one.place == call.place))
        names, holder = [step.name for step in self.steps.steps], self.steps.steps[call.place[0]].undone_with
        undone_with = names.index(holder) if holder else None
        return StepRun(*call.place, call.is_undo, call.tool.name, label, call.is_write, undone_with, started_at=now)

    def _label(self, call: Call) -> str:
        """An item is named only if it is an argument, since the requester may not see what a helper tool gave."""
        title, listed = in_language(call.tool.title, self.language), call.written.for_each
        if not listed or "item" not in call.facts:
            return title
        if {path[0] for path in listed.reads(self.facts)} != {"args"}:
            return f"{title} ({call.place[1] + 1})"
        item = call.facts["item"]
        text = ", ".join(map(as_text, item.values())) if isinstance(item, dict) else as_text(item)
        return f"{title}: {text[:_LONGEST_ITEM]}{'…' * (len(text) > _LONGEST_ITEM)}"


def of(snapshot: ConversationSnapshot, confirmation: Confirmation) -> Plan | None:
    """None unless its tool is still the action that was confirmed."""
    proposal, tool = confirmation.proposal, snapshot.config.toolbox.tools.get(confirmation.tool)
    if not (tool and isinstance(tool.action, Steps) and tool.matches(proposal.fingerprint)):
        return None
    facts = facts_of(snapshot, proposal)
    return Plan(tool, tool.action, facts, confirmation.outcome.progress or Progress(), snapshot.words.wanted)


def facts_of(snapshot: ConversationSnapshot, proposal: Proposal) -> dict[str, Any]:
    """The steps are for the person as they were when the card was made."""
    return proposal.facts | {"user": snapshot.person.facts | proposal.identity | {"name": proposal.requester or None}}
