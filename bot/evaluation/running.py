"""Plays one case with the real prompt, model and gate. The gate only proposes a write, and nothing here runs one."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any

from bot.conversation import advice, context, review
from bot.conversation.checks import Checker
from bot.conversation.review import Review
from bot.conversation.tool_step import MAX_CALLS_PER_REPLY
from bot.conversation.window import GOING_ON, told_by_program
from bot.evaluation.cases import Case, RecordedRead
from bot.evaluation.judging import MadeCall, fault, holds
from bot.gate.arguments import checked_arguments, parse_arguments
from bot.gate.errors import IdentityNeeded
from bot.gate.gate import Gate
from bot.gate.results import Result, failure
from bot.grounding.ledger import ANSWER_CHECK, parsed
from bot.models.messages import AssistantMessage, Message, ToolCall, ToolResult, UserMessage
from bot.models.protocol import Failure, ModelError, Request
from bot.runtime import briefing
from bot.runtime.config import ActiveConfig, Person
from storage.confirmation_records import Proposal, State
from tools.contract import Action, Invocation, Tool
from tools.errors import Refused
from tools.values import to_json


@dataclass
class Outcome:
    fault: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0


class _Supplied(Action):
    def __init__(self, value: Any) -> None:
        self._value = value

    async def run(self, invocation: Invocation) -> Any:
        return self._value


@dataclass
class _CaseGate(Gate):
    results: Mapping[str, Any] = field(default_factory=dict)
    recorded: Sequence[RecordedRead] = ()

    async def read(self, tool: Tool, given: dict[str, Any], purpose: str = "") -> Result:
        """Previews come through here too."""
        asked = {name: value for name, value in checked_arguments(tool, given).items() if value is not None}
        for read in self.recorded:
            if read.tool == tool.name and holds(asked, read.arguments):
                if read.error is not None:
                    raise Refused(read.error)
                value = parsed(read.result)
                return Result(read.result, value=read.result if value is None else value)
        supplied = replace(tool, action=_Supplied(self.results[tool.name])) if tool.name in self.results else tool
        return await super().read(supplied, given, purpose)


async def play(config: ActiveConfig, case: Case, person: Person) -> Outcome:
    """Raises ModelError only for a rejected key, which would fail every other case too."""
    details: dict[str, Any] = {str(name): value for name, value in case.identity.items()}
    person = replace(person, user=replace(person.user, **details))
    conversation = _Conversation(_CaseGate(config, person, private=True, results=case.results, recorded=case.recorded))
    outcome, started = conversation.outcome, time.monotonic()
    try:
        for number, exchange in enumerate(case.exchanges, 1):
            if found := fault(exchange, *await conversation.turn(exchange.ask)):
                outcome.fault = f"message {number}: {found}" if case.then else found
                break
    except ModelError as error:
        if error.failure is Failure.KEY:
            raise
        outcome.fault = f"the model failed: {error}"
    outcome.seconds = time.monotonic() - started
    return outcome


class _Conversation:
    def __init__(self, gate: _CaseGate) -> None:
        self._gate = gate
        self._tool_set = gate.config.tools_for(gate.person.roles, private=True)
        self._history: list[Message] = []
        self.outcome = Outcome()

    async def turn(self, text: str) -> tuple[list[MadeCall], str]:
        gate, made, sent_back = self._gate, list[MadeCall](), list[str]()
        config, now, language = gate.config, gate.config.local_now(), gate.person.words.wanted
        stamp = briefing.stamp(text, now, language, with_days=self._tool_set.takes_dates)
        if not self._history:
            await self._read_context()
        self._history.append(UserMessage(text, stamp, speaker=briefing.speaker(gate.person.user)))
        for number in count():
            message = await self._ask(allow_calls=number < config.limits.tool_rounds)
            checker = Checker(self._tool_set, list(self._history), language, now)
            found = await review.decide(config, gate.person, checker, message.text, message.calls, sent_back)
            if found.sends_answer_back:
                sent_back.append(ANSWER_CHECK)
                self._history += review.correction(found.answer, len(self._history))
            else:
                self._history.append(replace(message, unchecked=found.answer.figures))
                if not message.calls:
                    break
            sent_back += (message.calls[index].name for index in found.sent_back)
            made += (self._made(number, call) for i, call in enumerate(message.calls) if i not in found.sent_back)
            self._history += await asyncio.gather(*map(partial(self._tool_result, found), count(), message.calls))
            if found.look_ups:
                self._history.append(AssistantMessage("", found.look_ups))
                self._history += [await self._run(call) for call in found.look_ups]
        return made, message.text

    async def _read_context(self) -> None:
        for index, (name, result) in enumerate((await context.results_of(self._gate)).items()):
            call, message = told_by_program(name, f"context{index}", result.content)
            self._history += [*([] if index else [GOING_ON]), call, replace(message, is_error=not result.ok)]

    async def _ask(self, *, allow_calls: bool) -> AssistantMessage:
        request = Request(self._tool_set.instructions, self._tool_set.definitions, self._history, allow_calls)
        reply = await self._gate.config.model.reply(request)
        self.outcome.input_tokens += reply.usage.input
        self.outcome.output_tokens += reply.usage.output
        if reply.message.calls and not allow_calls:
            return AssistantMessage(reply.message.text or "(no answer)")
        return reply.message

    def _made(self, reply: int, call: ToolCall) -> MadeCall:
        try:
            arguments = checked_arguments(self._gate.tools[call.name], parse_arguments(call.arguments))
        except (KeyError, Refused):
            arguments = None
        return MadeCall(reply, call.name, call.arguments, arguments)

    async def _tool_result(self, found: Review, index: int, call: ToolCall) -> ToolResult:
        if index in found.sent_back:
            return ToolResult(call.id, call.name, found.told(index), is_error=True)
        if not found.passes(index) or index >= MAX_CALLS_PER_REPLY:
            return ToolResult(call.id, call.name, failure("Not run.").content, is_error=True)
        return await self._run(call)

    async def _run(self, call: ToolCall) -> ToolResult:
        (result, card), tools = await self._result(call), self._gate.tools
        content = result.content if card else advice.with_next_step(result, tools.get(call.name), tools)
        return ToolResult(call.id, call.name, content, not result.ok, card)

    async def _result(self, call: ToolCall) -> tuple[Result, str]:
        """With the state in which a write's card would end."""
        verdict = await self._gate.submit(call.name, call.arguments)
        if isinstance(verdict, Result):
            return verdict, ""
        if isinstance(verdict, IdentityNeeded):
            return failure(verdict.message), ""
        # The model is told what it would be told after a tap, so that the case can go on.
        waits = isinstance(verdict, Proposal) and verdict.approver_role
        state = State.AWAITING_APPROVAL if waits else State.DONE
        return Result(to_json(self._gate.results.get(call.name, {"status": state}))), state
