"""Checks a model's reply against all that it was given, before anything runs or is shown."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import partial

from bot.gate.arguments import checked_arguments, parse_arguments
from bot.gate.builtin import BuiltinAction
from bot.grounding import answers, calls, claims
from bot.grounding.ledger import Ledger
from bot.grounding.mentions import Kind
from bot.grounding.right_sums import right_sums
from bot.grounding.sources import Sources
from bot.models.messages import ToolCall
from bot.runtime.config import ToolSet
from storage.confirmation_records import Doubt
from tools.contract import Tool
from tools.errors import Refused
from tools.settings import Effect

# These reach only the operator's own data, so an address in their arguments goes nowhere.
_LOCAL_KINDS = ("sql", "table", "documents", "calculator")


@dataclass(frozen=True, slots=True)
class CallCheck:
    doubts: tuple[Doubt, ...] = ()
    addresses: tuple[Doubt, ...] = ()  # those that would be sent out before any tap

    @property
    def made_up(self) -> list[Doubt]:
        return [doubt for doubt in self.doubts if doubt.origin == "nowhere"]


@dataclass(frozen=True, slots=True)
class AnswerCheck:
    figures: tuple[str, ...] = ()  # with no source
    claims: tuple[str, ...] = ()  # of changes that did not happen
    sums: Mapping[str, Decimal] = field(default_factory=dict)  # the right ones, where a figure may be a wrong sum

    def __bool__(self) -> bool:
        return bool(self.figures or self.claims)


@dataclass(frozen=True)
class Checker:
    """Its work is done in a thread, since it may have to read a whole history."""

    tool_set: ToolSet
    sources: Sources

    @classmethod
    def of(cls, tool_set: ToolSet, ledger: Ledger, now: datetime) -> "Checker":
        tools = tool_set.tools.values()
        calculators = [tool.name for tool in tools if tool.settings.kind == "calculator"]
        writes = [tool.name for tool in tools if tool.effect is Effect.WRITE]
        return cls(tool_set, Sources(ledger, tool_set.instructions, tool_set.facts, now, calculators, writes))

    async def answer(self, text: str) -> AnswerCheck:
        if not (answers.MAY_HOLD_ONE.search(text) or claims.may_claim(text)):
            return AnswerCheck()
        return await asyncio.to_thread(self._answer, text)

    def _answer(self, text: str) -> AnswerCheck:
        found = answers.unsourced(text, self.sources)
        may_be_a_sum = any(one.kind in (Kind.MONEY, Kind.NUMBER) for one in found)
        figures, sums = dict.fromkeys(one.text for one in found), right_sums(self.sources) if may_be_a_sum else {}
        return AnswerCheck(tuple(figures), tuple(claims.unsupported(text, self.sources)), sums)

    async def masked(self, draft: str) -> str:
        """An unfinished answer, with "…" for whatever has no source."""
        return await asyncio.to_thread(self._masked, draft)

    def _masked(self, draft: str) -> str:
        for claim in claims.unsupported(draft, self.sources):
            draft = draft.replace(claim, "…")
        for mention in reversed(answers.unsourced(draft, self.sources)):
            draft = f"{draft[: mention.start]}…{draft[mention.end :]}"
        return draft

    async def calls(self, made: Sequence[ToolCall]) -> list[CallCheck]:
        return await asyncio.to_thread(partial(list, map(self._call, made))) if made else []

    def _call(self, call: ToolCall) -> CallCheck:
        tools = self.tool_set.tools
        try:
            tool = tools[call.name]
            arguments = checked_arguments(tool, parse_arguments(call.arguments))
            if behind := tool.action.read_behind(arguments):
                tool = tools[behind[0]]
                arguments = checked_arguments(tool, behind[1])
        except (KeyError, Refused):
            return CallCheck()  # the gate refuses it
        if isinstance(tool.action, BuiltinAction):  # it reaches no record, and shows what it has done
            return CallCheck()
        sent_out = {name: value for name, value in arguments.items() if self._is_sent_out(tool, name)}
        addresses = calls.strange_addresses(tool, sent_out, self.sources)
        return CallCheck(calls.doubts_about(tool, arguments, self.sources), addresses)

    def _is_sent_out(self, tool: Tool, argument: str) -> bool:
        """A write's preview and lookups are reads, too."""
        if tool.effect is Effect.READ:
            return tool.settings.kind not in _LOCAL_KINDS
        return any(
            (reader := self.tool_set.readers.get(name))
            and reader.settings.kind not in _LOCAL_KINDS
            and (key != "preview" or argument in reader.schema["properties"])
            for key, name in tool.readers.items()
        )
