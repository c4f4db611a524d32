"""Works out a call's lookups, values and binds, each once all that it names is there."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from tools.calls import LACKS_A_VALUE, is_passed_on
from tools.contract import Tool
from tools.errors import Refused, ToolError
from tools.settings import Lookup

_AT_ONCE = 8


@dataclass(slots=True)
class Admitted:
    """All that the gate knows about one call."""

    arguments: dict[str, Any]
    user: dict[str, Any]
    preview: Any = None
    bound: dict[str, Any] = field(default_factory=dict)
    lookups: dict[str, Any] = field(default_factory=dict)
    computed: dict[str, Any] = field(default_factory=dict)
    computed_for_rules: dict[str, Any] = field(default_factory=dict)

    @property
    def facts(self) -> dict[str, Any]:
        given = {"args": self.arguments | self.bound, "user": self.user, "preview": self.preview}
        return given | self.lookups | self.computed

    @property
    def facts_for_rules(self) -> dict[str, Any]:
        """Here no fallback stands in for a missing value."""
        return self.facts | self.computed_for_rules


def one_record(found: Any) -> Any:
    record = found[0] if isinstance(found, list) and len(found) == 1 else found
    if record in (None, "", []) or (isinstance(record, dict) and all(one is None for one in record.values())):
        raise Refused("Nothing was found to act on.")
    return record


def shared_arguments(reader: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in reader.schema["properties"]}


@dataclass
class Derivation:
    tool: Tool
    call: Admitted  # is filled in
    reader_named: Callable[[str], Awaitable[Tool]]
    read: Callable[[Tool, dict[str, Any]], Awaitable[Any]]

    def __post_init__(self) -> None:
        self._room = asyncio.Semaphore(_AT_ONCE)
        self._has_failed = False

    async def run(self) -> None:
        for keys in self.tool.dependencies.rounds:
            parts = [key.split(".", 1) for key in keys]
            for table, name in parts:
                if table == "values":
                    self._compute(name)
                elif table == "bind":
                    self._bind(name)
            if names := [name for table, name in parts if table == "lookups"]:
                await self._look_up(names)

    def _compute(self, name: str) -> None:
        call, expression = self.call, self.tool.settings.values[name]
        both = expression.value(call.facts), expression.as_fact(call.facts_for_rules)
        call.computed[name], call.computed_for_rules[name] = both

    def _bind(self, name: str) -> None:
        expression = self.tool.settings.bindings[name]
        if (value := expression.value(self.call.facts)) is None:
            raise Refused(LACKS_A_VALUE, f"bind: no {expression.source}")
        self.call.bound[name] = value

    async def _look_up(self, names: list[str]) -> None:
        lookups = self.tool.settings.lookups
        readers = {name: await self.reader_named(lookups[name].tool) for name in names}
        planned = {name: self._calls(lookups[name], readers[name]) for name in names}
        reads = [(name, given) for name, calls in planned.items() for given in calls or ()]
        # Each read that has started runs to its end, so that the audit has its real outcome.
        results = await asyncio.gather(
            *(self._read(name, readers[name], one) for name, one in reads), return_exceptions=True
        )
        if error := next((one for one in results if isinstance(one, BaseException)), None):
            raise error
        for name, calls in planned.items():
            found = [result for (owner, _), result in zip(reads, results, strict=True) if owner == name]
            self.call.lookups[name] = None if calls is None else found if lookups[name].for_each else found[0]

    def _calls(self, lookup: Lookup, reader: Tool) -> list[dict[str, Any]] | None:
        """None if it is about an optional argument that was left out. Its result is then a missing value."""
        facts = self.call.facts
        if lookup.for_each:
            is_left_out = is_passed_on(lookup.for_each) and lookup.for_each.value(facts) is None
            return None if is_left_out else lookup.arguments(facts)
        given = lookup.arguments_for(facts) if lookup.given else shared_arguments(reader, self.call.arguments)
        return [given] if given.keys() >= set(reader.schema["required"]) else None

    async def _read(self, name: str, reader: Tool, given: dict[str, Any]) -> Any:
        async with self._room:
            if self._has_failed:
                return None
            try:
                found = await self.read(reader, given)
                return one_record(found) if self.tool.dependencies.must_find(name) else found
            except ToolError:
                self._has_failed = True
                raise
