"""The settings of `kind = "steps"`."""

from pydantic import Field

from tools.files import SettingsWithFiles
from tools.settings import ToolCall


class Step(ToolCall):
    name: str | None = None  # by which later steps, its own `undo` and the receipt read its result
    undo: ToolCall | None = None
    undone_with: str | None = None  # an earlier step whose undo removes this one too, as a draft takes its items along


class Settings(SettingsWithFiles):
    steps: list[Step] = Field(min_length=1)

    @property
    def calls(self) -> dict[str, ToolCall]:
        """Every step and undo, by its key in the config."""
        calls: dict[str, ToolCall] = {}
        for index, step in enumerate(self.steps):
            calls |= {f"steps[{index}]": step} | ({f"steps[{index}].undo": step.undo} if step.undo else {})
        return calls

    @property
    def names(self) -> frozenset[str]:
        return frozenset(step.name for step in self.steps if step.name)
