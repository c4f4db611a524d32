"""Plays one case with the real prompt, model and gate. The gate only proposes a write, and nothing here runs one."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from bot.conversation.tool_step import MAX_CALLS_PER_REPLY
from bot.evaluation.cases import Case
from bot.evaluation.judging import MadeCall, fault
from bot.gate.arguments import checked_arguments, parse_arguments
from bot.gate.errors import IdentityNeeded
from bot.gate.gate import Gate
from bot.gate.results import Result, failure
from bot.models.messages import AssistantMessage, Message, ToolCall, ToolResult, UserMessage
from bot.models.protocol import Failure, ModelError, Request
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

    async def read(self, tool: Tool, given: dict[str, Any], purpose: str = "") -> Result:
        """Previews come through here too."""
        supplied = replace(tool, action=_Supplied(self.results[tool.name])) if tool.name in self.results else tool
        return await super().read(supplied, given, purpose)


async def play(config: ActiveConfig, case: Case, person: Person) -> Outcome:
    """Raises ModelError only for a rejected key, which would fail every other case too."""
    details: dict[str, Any] = {str(name): value for name, value in case.identity.items()}
    person = replace(person, user=replace(person.user, **details))
    conversation = _Conversation(_CaseGate(config, person, private=True, results=case.results))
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
        self._history: list[Message] = []
        self.outcome = Outcome()

    async def turn(self, text: str) -> tuple[list[MadeCall], str]:
        config, made, replies = self._gate.config, list[MadeCall](), count()
        now = config.local_now()
        self._history.append(UserMessage(text, f"{now:%a %Y-%m-%d %H:%M} {now.tzinfo}"))
        while True:
            number = next(replies)
            message = await self._ask(allow_calls=number < config.limits.tool_rounds)
            self._history.append(message)
            if not message.calls:
                return made, message.text
            made += (self._made(number, call) for call in message.calls)
            self._history += await asyncio.gather(*map(self._tool_result, count(), message.calls))

    async def _ask(self, *, allow_calls: bool) -> AssistantMessage:
        config = self._gate.config
        tools = config.tools_for(self._gate.person.roles, private=True).definitions
        reply = await config.model.reply(Request(config.instructions, tools, self._history, allow_calls))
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

    async def _tool_result(self, index: int, call: ToolCall) -> ToolResult:
        result = await self._result(call) if index < MAX_CALLS_PER_REPLY else failure("Not run: too many calls.")
        return ToolResult(call.id, call.name, result.content, not result.ok)

    async def _result(self, call: ToolCall) -> Result:
        verdict = await self._gate.submit(call.name, call.arguments)
        if isinstance(verdict, Result):
            return verdict
        if isinstance(verdict, IdentityNeeded):
            return failure(verdict.message)
        # The model is told what it would be told after a tap, so that the case can go on.
        waits = isinstance(verdict, Proposal) and verdict.approver_role
        pretended = {"status": State.AWAITING_APPROVAL if waits else State.DONE}
        return Result(to_json(self._gate.results.get(call.name, pretended)))
