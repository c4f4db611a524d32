"""Checks a model's reply against all that it was given, before anything runs or is shown."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property, partial
from itertools import islice
from typing import TypeVar

from bot.gate.arguments import checked_arguments, parse_arguments
from bot.gate.builtin import BuiltinAction
from bot.grounding import answers, calls, claims
from bot.grounding.ledger import Ledger, parsed
from bot.grounding.mentions import Kind
from bot.grounding.right_sums import right_sums
from bot.grounding.sources import RECENT_TURNS, Sources
from bot.models.messages import Message, ToolCall, UserMessage
from bot.models.tokens import text_of
from bot.runtime.config import ToolSet
from storage.confirmation_records import Doubt
from tools.contract import Tool
from tools.errors import Refused
from tools.settings import Effect
from tools.values import as_text

# These reach only the operator's own data, so an address in their arguments goes nowhere.
_LOCAL_KINDS = ("sql", "table", "documents", "calculator")
_QUICK_CHARACTERS = 6000

Faults = TypeVar("Faults")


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
    """It tries the last few turns first. Anything but a quick look is done in a thread, since a history may be long."""

    tool_set: ToolSet
    history: Sequence[Message]
    language: str
    now: datetime  # in the person's zone

    @cached_property
    def _recent(self) -> Sequence[Message]:
        places = range(len(self.history) - 1, -1, -1)
        starts = (i for i in places if self.history[i].role == "user" and (not i or self.history[i - 1].role != "user"))
        return self.history[next(islice(starts, RECENT_TURNS - 1, None), 0) :]

    @cached_property
    def sources(self) -> Sources:
        """Of the last few turns."""
        return self._sources(self._recent)

    @cached_property
    def _all_sources(self) -> Sources:
        return self._sources(self.history)

    def _sources(self, messages: Sequence[Message]) -> Sources:
        tools, ledger = self.tool_set, Ledger(self.language, self.now.tzinfo or UTC, messages)
        return Sources(ledger, tools.instructions, tools.facts, self.now, tools.calculators, tools.writes)

    def _anywhere(self, find_faults: Callable[[Sources], Faults]) -> Faults:
        found = find_faults(self.sources)
        return find_faults(self._all_sources) if found and len(self._recent) < len(self.history) else found

    async def answer(self, text: str) -> AnswerCheck:
        if not claims.may_claim(text):
            if not answers.MAY_HOLD_ONE.search(text):
                return AnswerCheck()
            is_short = len(text) + sum(len(text_of(one)) for one in self._recent) < _QUICK_CHARACTERS
            if is_short and answers.are_all_given(text, self.sources):
                return AnswerCheck()
        return await asyncio.to_thread(self._answer, text)

    def _answer(self, text: str) -> AnswerCheck:
        found = self._anywhere(partial(answers.unsourced, text))
        may_be_a_sum = any(one.kind in (Kind.MONEY, Kind.NUMBER) for one in found)
        figures, sums = dict.fromkeys(one.text for one in found), right_sums(self.sources) if may_be_a_sum else {}
        return AnswerCheck(tuple(figures), tuple(self._anywhere(partial(claims.unsupported, text))), sums)

    async def masked(self, draft: str) -> str:
        """An unfinished answer, with "…" for whatever has no source."""
        return await asyncio.to_thread(self._masked, draft)

    def _masked(self, draft: str) -> str:
        for claim in self._anywhere(partial(claims.unsupported, draft)):
            draft = draft.replace(claim, "…")
        for mention in reversed(self._anywhere(partial(answers.unsourced, draft))):
            draft = f"{draft[: mention.start]}…{draft[mention.end :]}"
        return draft

    async def calls(self, made: Sequence[ToolCall]) -> list[CallCheck]:
        if all(map(self._is_a_read_of_their_words, made)):
            return [CallCheck()] * len(made)
        return await asyncio.to_thread(partial(list, map(self._call, made)))

    def _is_a_read_of_their_words(self, call: ToolCall) -> bool:
        """A quick test for the usual call: each value is a word of the message that the person has just written."""
        tool = self.tool_set.tools.get(call.name)
        last = next((one for one in reversed(self._recent) if isinstance(one, UserMessage)), None)
        if (
            not (tool and tool.effect is Effect.READ and last)
            or "[" in last.text
            or len(call.arguments) > _QUICK_CHARACTERS
        ):
            return False  # our notes on a quoted or forwarded message are in brackets
        words = {word.strip(".,;:!?") for word in last.text.split()}
        arguments = parsed(call.arguments)
        return isinstance(arguments, dict) and all(as_text(value) in words for value in arguments.values())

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
        addresses = self._anywhere(partial(calls.strange_addresses, tool, sent_out))
        return CallCheck(self._anywhere(partial(calls.doubts_about, tool, arguments)), addresses)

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
