"""Builds every tool that a config names."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from tools.assembly import assemble
from tools.assembly.definition import with_definition
from tools.assembly.previews import reader_mistakes
from tools.contract import Source, Tool, ToolContext
from tools.kinds.steps.assembly import DeclaredSteps
from tools.mistakes import ConfigError, Mistake, collecting, mistake, parse_table, suggestion

KINDS = ("calculator", "command", "documents", "email", "http", "message", "python", "sql", "table", "time", "weather")
STEPS = "steps"  # the kind that is made from other tools
SOURCES = {"mcp_servers": "mcp", "openapi": "openapi"}  # table of the config: module


@dataclass(frozen=True, slots=True)
class Definition:
    """The part of the config from which one tool can be built again, in any process."""

    table: str
    key: str
    raw: Mapping[str, Any]
    name: str

    def build(self, context: ToolContext, caps: Mapping[str, int]) -> Tool:
        """With those of these limits that its kind has."""
        module = import_module(f"tools.kinds.{SOURCES.get(self.table) or self.raw['kind']}")
        raw = {**self.raw, **{name: cap for name, cap in caps.items() if name in module.Settings.model_fields}}
        if self.table == "tools":
            return _build_tool(self.key, raw, context)
        tool: Tool = module.build(self.key, parse_table(module.Settings, raw), context).tools[self.name]
        return replace(tool, settings=tool.settings.model_copy(update={"max_result_chars": raw["max_result_chars"]}))


class Toolbox:
    """Building checks the config and touches no network; `start` and `close` bracket its use."""

    def __init__(self, tables: Mapping[str, Mapping[str, Any]], context: ToolContext) -> None:
        self.context, self._tables = context, tables
        self.sources: dict[str, Source] = {}
        self._declared: dict[str, Tool] = {}
        self._steps: list[DeclaredSteps] = []
        self._steps_mistakes: list[Mistake] = []
        self._merged: dict[str, Tool] = {}
        self._merged_from: list[Mapping[str, Tool]] | None = None
        found: list[Mistake] = []
        for name, raw in tables.get("tools", {}).items():
            with collecting(found, f"tools.{name}"):
                if isinstance(raw, dict) and raw.get("kind") == STEPS:
                    self._steps.append(DeclaredSteps(name, raw, context))
                    continue
                tool = _build_tool(name, raw, context)
                if (first := self._declared.setdefault(tool.name, tool)) is not tool:
                    raise mistake("", f'gives a tool named "{tool.name}", as {first.key} does; rename one.')
        for table, module_name in SOURCES.items():
            for name, raw in tables.get(table, {}).items():
                with collecting(found, f"{table}.{name}"):
                    module = import_module(f"tools.kinds.{module_name}")
                    self.sources[f"{table}.{name}"] = module.build(name, parse_table(module.Settings, raw), context)
        if found := found or list(self.clashes(complete=not tables.get("mcp_servers"))):
            raise ConfigError(*found)

    @property
    def tools(self) -> Mapping[str, Tool]:
        """The same object for as long as no source changes its tools."""
        current = [source.tools for source in self.sources.values()]
        if current != self._merged_from:
            self._merged_from, self._merged = current, dict(self._declared)
            for tools in current:
                self._merged |= {name: tool for name, tool in tools.items() if name not in self._merged}
            self._add_steps()
        return self._merged

    def definition_of(self, tool: Tool) -> Definition | None:
        """None for a tool that needs others, or a running server."""
        if tool.name in self._declared:
            table, _, key = tool.key.partition(".")
        else:
            table, _, key = next((key for key, one in self.sources.items() if tool.name in one.tools), "").partition(
                "."
            )
        return Definition(table, key, self._tables[table][key], tool.name) if table in ("tools", "openapi") else None

    def _add_steps(self) -> None:
        """Again whenever a server's tools change. An action that lacks one of its tools is not offered."""
        self._steps_mistakes, parts = [], dict(self._merged)
        for declared in self._steps:
            with collecting(self._steps_mistakes, declared.key):
                if first := self._merged.get(declared.name):
                    raise mistake("", f'gives a tool named "{declared.name}", as {first.key} does; rename one.')
                if tool := declared.assemble(parts, with_steps=[one.name for one in self._steps]):
                    self._merged[tool.name] = tool

    def clashes(self, *, complete: bool = True) -> Iterator[Mistake]:
        """Mistakes that lie between two tools. Until servers have listed theirs, a preview may be missing."""
        tools = self.tools
        for key, source in self.sources.items():
            for name, tool in source.tools.items():
                if tools[name] is not tool:
                    yield Mistake(key, f'gives a tool named "{name}", as {tools[name].key} does; rename one.')
        yield from self._steps_mistakes
        servers = [key.removeprefix("mcp_servers.") for key in self.sources if key.startswith("mcp_servers.")]
        for declared in self._steps:
            yield from declared.unknown_tools({*tools, *(one.name for one in self._steps)}, () if complete else servers)
        for tool in tools.values():
            yield from reader_mistakes(tool, tools, complete=complete)

    async def start(self) -> None:
        await asyncio.gather(*(source.start() for source in self.sources.values()))

    async def close(self) -> None:
        await self.context.cleanup.aclose()


def _build_tool(name: str, raw: Any, context: ToolContext) -> Tool:
    if not isinstance(raw, dict):
        raise mistake("", f"must be a table; start it with the line [tools.{name}].")
    if (kind := raw.get("kind")) not in KINDS:
        problem = "is missing" if kind is None else f'is "{kind}"'
        raise mistake("kind", f"{problem}; {suggestion(str(kind), (*KINDS, STEPS))}")
    if kind == "http" and "auth" in raw:
        raise mistake("auth", 'belongs to a connection; move it to [connections.shop], and add connection = "shop".')
    module = import_module(f"tools.kinds.{kind}")
    written = parse_table(module.Settings, raw)
    defined_name, settings = with_definition(name, written, context)
    return assemble(defined_name, written, module.build(settings, context), context, key=f"tools.{name}")
