"""Makes a steps tool from the tools that it names, refusing one that could never run to its end."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from tools.assembly import assemble
from tools.assembly.definition import with_definition
from tools.assembly.paths import call_mistakes, result_shape, scope_of
from tools.contract import Tool, ToolContext
from tools.kinds.steps import Steps, with_settings
from tools.kinds.steps.settings import Settings
from tools.mistakes import ConfigError, Mistake, mistake, parse_table, suggestion
from tools.rules.shapes import Walk
from tools.settings import Approval, Effect, ToolCall

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TAKEN = ("args", "user", "preview", "result", "item")


class DeclaredSteps:
    """Its table of the config. The tools that it names may be listed by a server only later."""

    def __init__(self, name: str, raw: Mapping[str, Any], context: ToolContext) -> None:
        self.key, self._context, self._written = f"tools.{name}", context, parse_table(Settings, raw)
        self.name, self._settings = with_definition(name, self._written, context)
        if found := list(_own_mistakes(self._settings)):
            raise ConfigError(*found)

    def assemble(self, tools: Mapping[str, Tool], with_steps: Collection[str]) -> Tool | None:
        """None while one of its tools is missing."""
        settings = self._settings
        for key, call in settings.calls.items():
            if call.tool in with_steps:
                fix = "a step is one request, so list those steps here"
                raise mistake(f"{key}.tool", f'is "{call.tool}", which has steps itself and could form a cycle; {fix}.')
        if any(call.tool not in tools for call in settings.calls.values()):
            return None
        steps = Steps(settings, tools)
        tool = assemble(self.name, self._written, steps, self._context, key=self.key)
        if found := [*_undo_mistakes(settings, tools), *_path_mistakes(tool, settings, tools)]:
            raise ConfigError(*found)
        return _with_the_approval_of_its_steps(tool, steps)

    def unknown_tools(self, names: Collection[str], servers: Collection[str]) -> Iterator[Mistake]:
        """`servers` have not listed their tools yet, whose names begin with theirs."""
        beginnings = tuple(f"{re.sub(r'[^A-Za-z0-9_-]', '_', server)}_"[:32] for server in servers)
        for key, call in self._settings.calls.items():
            if call.tool not in names and not call.tool.startswith(beginnings):
                fix = suggestion(call.tool, set(names) - {self.name})
                yield Mistake(f"{self.key}.{key}.tool", f'is "{call.tool}", which is not a tool; {fix}')


def _with_the_approval_of_its_steps(tool: Tool, steps: Steps) -> Tool:
    """It says whom to ask. The gate decides for each call whether to ask."""
    approvals = [one.settings.approval for one in steps.tools.values() if one.settings.approval]
    if not approvals:
        return tool
    approvals += [steps.own_approval] if steps.own_approval else []
    if len(roles := sorted({one.role for one in approvals})) > 1:
        problem = f"need approval by {' and by '.join(roles)}, but an action is approved once"
        raise mistake("steps", f"{problem}; give these tools the same approval.role.")
    seconds, exempt = min(one.seconds for one in approvals), all(one.exempt for one in approvals)
    return with_settings(tool, approval=Approval(role=roles[0], seconds=seconds, exempt=exempt))


def _own_mistakes(settings: Settings) -> Iterator[Mistake]:
    """Those that can be seen without the other tools."""
    for key in ("error", "success", "nothing_changed", "idempotent"):
        if getattr(settings, key):
            yield Mistake(key, "is about one request; move it to the tool of the step that it means.")
    taken = {*_TAKEN, *settings.parameters, *settings.bind, *settings.lookups, *settings.values}
    later = set(settings.names) - taken
    for index, step in enumerate(settings.steps):
        key = f"steps[{index}]"
        yield from _too_early(key, step, later)
        if step.name is not None:
            if not _NAME.fullmatch(step.name):
                yield Mistake(f"{key}.name", f'is "{step.name}"; use letters, digits and _, as in "draft".')
            elif step.name in taken:
                yield Mistake(f"{key}.name", f'is "{step.name}", which already means something here; choose another.')
            taken.add(step.name)
            later.discard(step.name)
        holders = [one.name for one in settings.steps[:index] if one.name and one.undo and not one.for_each]
        if step.undone_with is not None and step.undone_with not in holders:
            problem = f'is "{step.undone_with}", which is not an earlier step with an undo and no for_each'
            yield Mistake(f"{key}.undone_with", f"{problem}; {suggestion(step.undone_with, holders)}")
        if step.undo:
            yield from _too_early(f"{key}.undo", step.undo, later)
            if step.undo.for_each:
                yield Mistake(f"{key}.undo.for_each", "is not needed; an undo runs once for each call of its step.")


def _too_early(key: str, call: ToolCall, later: set[str]) -> Iterator[Mistake]:
    for inner, expression in call.expressions().items():
        for name in sorted({path[0] for path in expression.reads(later)} & later):
            yield Mistake(f"{key}.{inner}", f'reads "{name}", a step that has not run by then; move that step up.')


def _undo_mistakes(settings: Settings, tools: Mapping[str, Tool]) -> Iterator[Mistake]:
    for index, step in enumerate(settings.steps):
        if step.undo and tools[step.tool].effect is Effect.READ:
            yield Mistake(f"steps[{index}].undo", f"has nothing to undo, since {step.tool} is a read; remove it.")
        elif step.undo and tools[step.undo.tool].effect is Effect.READ:
            yield Mistake(f"steps[{index}].undo.tool", f'is "{step.undo.tool}", a read, which undoes nothing.')


def _path_mistakes(tool: Tool, settings: Settings, tools: Mapping[str, Tool]) -> Iterator[Mistake]:
    scope = scope_of(tool, tools)
    for index, step in enumerate(settings.steps):
        yield from call_mistakes(f"steps[{index}]", step, scope, tools[step.tool])
        item = {"item": step.for_each.shape(scope)} if step.for_each else {}
        scope |= {step.name: result_shape(tools[step.tool])} if step.name else {}
        if step.undo:
            yield from call_mistakes(f"steps[{index}].undo", step.undo, scope | item, tools[step.undo.tool])
    for name in sorted(settings.receipt.names) if settings.receipt else ():
        if name.partition(".")[0] in settings.names:
            (walk := Walk(scope)).follow(name)
            yield from (Mistake("receipt", problem) for problem in walk.problems)
