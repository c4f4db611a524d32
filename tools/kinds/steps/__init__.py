"""`kind = "steps"`: one action that calls several other tools in order.

This package only says which calls those are. The bot makes them, so that each passes the gate and is committed.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tools.contract import Action, Invocation, Tool
from tools.errors import Refused
from tools.kinds.steps.settings import Settings
from tools.rules import Expression
from tools.settings import IDENTITIES, Effect, ToolCall

MAX_RESULT_CHARS = 200_000  # of a step's result, which is stored whole for the steps after it
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,30}")

Place = tuple[int, int]  # the step, and the item of its `for_each`


@dataclass(frozen=True, slots=True)
class Call:
    """One request that a step or its undo makes."""

    place: Place
    tool: Tool
    written: ToolCall
    facts: Mapping[str, Any]
    awaited: frozenset[str]  # names that have no value yet
    is_undo: bool = False
    refusal: Refused | None = None  # why its `for_each` gave no list

    @property
    def is_write(self) -> bool:
        return self.tool.effect is Effect.WRITE

    @property
    def is_certain(self) -> bool:
        """False when it stands for any number of calls, because its list comes from a step that has not run."""
        return "item" not in self.awaited

    @property
    def awaited_arguments(self) -> set[str]:
        return {name for name, one in self.written.given.items() if _reads(one, self.awaited)}

    def arguments(self) -> dict[str, Any]:
        """Those that are known by now. Raises Refused if a value that should be there is missing."""
        if self.refusal:
            raise self.refusal
        awaited = self.awaited_arguments
        known = {name: one for name, one in self.written.given.items() if name not in awaited}
        given = self.written.model_copy(update={"given": known}).arguments_for(self.facts)
        return {name: _as_declared(value, self.tool.schema["properties"][name]) for name, value in given.items()}


class Steps(Action):
    def __init__(self, settings: Settings, tools: Mapping[str, Tool]) -> None:
        self.steps, self.own_approval, self.receipt_names = settings.steps, settings.approval, settings.names
        self.tools = {call.tool: _as_a_step(tools[call.tool]) for call in settings.calls.values()}
        writes = any(self.tools[step.tool].effect is Effect.WRITE for step in self.steps)
        self.effect = Effect.WRITE if writes else Effect.READ
        expressions = [one for call in settings.calls.values() for one in call.expressions().values()]
        paths = {path[:2] for one in expressions for path in one.reads({"args", "user"})}
        self.reads = frozenset(path[1] for path in paths if path[0] == "args" and path[1:])
        self.reads |= {*settings.parameters, *settings.bind} if ("args",) in paths else set()
        self.passed_identities = frozenset(name for name in IDENTITIES if ("user", name) in paths)
        readers = [tools[name] for tool in self.tools.values() for name in tool.readers.values() if name in tools]
        self.identities = self.passed_identities.union(*(one.identities for one in [*self.tools.values(), *readers]))
        self._records = (
            {  # the names that are read as one record, such as order.code
                path[0] for one in expressions for path in one.reads(settings.names) if path[1:] not in ((), ("@",))
            }
            | {name.partition(".")[0] for name in (settings.receipt.names if settings.receipt else ()) if "." in name}
        )
        self._sql_writes = {step.name for step in self.steps if _gives_rows_apart(self.tools[step.tool])}
        self.harmless = all(tool.action.harmless for tool in self.tools.values())
        # A tool's own fingerprint leaves out `select`, but here that decides what the next step is sent.
        self.made_from = [
            (tool.fingerprint, tool.settings.select and tool.settings.select.source) for tool in self.tools.values()
        ]

    async def run(self, invocation: Invocation) -> Any:
        raise Refused("Steps are run one at a time, by the bot.")

    def calls(self, facts: Mapping[str, Any], results: Mapping[Place, Any]) -> list[Call]:
        """All of them in order, as far as they are known once those in `results` have been made."""
        return self._plan(facts, results)[0]

    def named(self, facts: Mapping[str, Any], results: Mapping[Place, Any]) -> dict[str, Any]:
        """The results of the steps that have a name. One with `for_each` has a list of them."""
        return {name: one for name, one in self._plan(facts, results)[1].items() if name in self.receipt_names}

    def undo_of(self, call: Call, results: Mapping[Place, Any]) -> Call | None:
        """It knows its step's `item`, and by the step's name the result of that one call."""
        step = self.steps[call.place[0]]
        if not step.undo:
            return None
        facts, awaited = call.facts, call.awaited
        if step.name and call.place in results:
            facts, awaited = {**facts, step.name: self._result(step.name, results[call.place])}, awaited - {step.name}
        return Call(call.place, self.tools[step.undo.tool], step.undo, facts, awaited, is_undo=True)

    def _plan(self, facts: Mapping[str, Any], results: Mapping[Place, Any]) -> tuple[list[Call], Mapping[str, Any]]:
        calls: list[Call] = []
        awaited = self.receipt_names
        for index, step in enumerate(self.steps):
            own = _for_each(Call((index, 0), self.tools[step.tool], step, facts, awaited))
            calls += own
            if step.name and all(call.place in results for call in own):
                given = [self._result(step.name, results[call.place]) for call in own]
                facts, awaited = {**facts, step.name: given if step.for_each else given[0]}, awaited - {step.name}
        return calls, facts

    def _result(self, name: str, result: Any) -> Any:
        """A query that finds one row gives a list of one, and a SQL write has the row that it returns in `rows`."""
        rows = result.get("rows", []) if name in self._sql_writes and isinstance(result, dict) else []
        if len(rows) == 1:
            return result | rows[0]
        return result[0] if name in self._records and isinstance(result, list) and len(result) == 1 else result


def _for_each(call: Call) -> list[Call]:
    if not (listed := call.written.for_each):
        return [call]
    if _reads(listed, call.awaited):
        return [replace(call, awaited=call.awaited | {"item"})]
    try:
        items = call.written.items(call.facts)
    except Refused as refusal:
        return [replace(call, refusal=refusal)]
    step = call.place[0]
    return [replace(call, place=(step, at), facts={**call.facts, "item": item}) for at, item in enumerate(items)]


def _as_declared(value: Any, parameter: Any) -> Any:
    """One request may give an id as 42 and the next take it as "42". An account is always text."""
    declared = parameter.get("type") if isinstance(parameter, dict) else None
    if declared == "string" and type(value) is int:
        return str(value)
    is_whole = declared in ("integer", "number") and isinstance(value, str) and _WHOLE_NUMBER.fullmatch(value)
    return int(value) if is_whole else value


def _reads(expression: Expression, names: frozenset[str]) -> bool:
    return any(path[0] in names or (names and path[0] == "@") for path in expression.reads(names))


def _gives_rows_apart(tool: Tool) -> bool:
    is_sql_write = tool.settings.kind == "sql" and tool.effect is Effect.WRITE
    return is_sql_write and not tool.settings.select and not getattr(tool.settings, "one", False)


def _as_a_step(tool: Tool) -> Tool:
    """Its result is for the next step, so the limit that spares the model does not cut it."""
    limit = max(MAX_RESULT_CHARS, tool.settings.max_result_chars)
    return with_settings(tool, max_result_chars=limit, receipt=None)


def with_settings(tool: Tool, **changed: object) -> Tool:
    return replace(tool, settings=tool.settings.model_copy(update=changed))
