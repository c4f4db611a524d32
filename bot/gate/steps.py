"""The gate's part in an action of several steps: all that can be checked before the first of them runs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from bot.config.load import Config
from bot.gate.arguments import checked_arguments
from bot.gate.proposal import approver_role
from bot.gate.results import Result
from bot.gate.sums import approver_of_sum
from tools.contract import Action, Invocation, Tool
from tools.errors import Refused
from tools.kinds.steps import Call, Place, Steps, with_settings
from tools.quantities import as_in_file
from tools.validation import validator_for
from tools.values import from_json, to_json

if TYPE_CHECKING:
    from bot.gate.gate import Gate

_PARAMETERS_ALONE = ("type", "properties", "$defs", "definitions", "$schema")


def purpose(action: str, step: int, *, is_undo: bool = False) -> str:
    """For the audit."""
    return f"{'undo of ' * is_undo}step {step + 1} of {action}"


def require_offered(gate: "Gate", step: Tool) -> None:
    # `roles = []` marks a tool that only the program calls.
    if step.name not in gate.tools and step.settings.roles != []:
        raise Refused("The user may not do one of this action's steps.", f"{step.name} is not offered to them")


async def foresee(gate: "Gate", tool: Tool, facts: Mapping[str, Any], shown: dict[str, Any]) -> str | None:
    """The role that must approve it. Raises Refused if it is already certain that a step would be refused."""
    steps = tool.action
    assert isinstance(steps, Steps)
    calls = steps.calls(facts, {})
    if not (writes := [call for call in calls if call.is_write]):
        raise Refused("There is nothing to do: the list is empty.")
    values: dict[Tool, list[dict[str, Any]]] = {with_settings(tool, approval=steps.own_approval): [shown]}
    for call in calls:
        # Only the first write meets the records as they are now. A later step may rely on what it changes.
        if call.place[0] == writes[0].place[0] and call.is_certain and not call.awaited_arguments:
            known = (await gate.propose(call.tool, call.arguments())).shown
        else:
            _enforce_known(call, known := known_values(call), facts["user"])
        values.setdefault(call.tool, []).append(known)
        if undo := steps.undo_of(call, {}):
            values.setdefault(undo.tool, []).append(known_values(undo))
    roles = gate.person.roles
    approvers = (
        approver_role(step, own, roles) or approver_of_sum(step, own, each, roles)
        for step, each in values.items()
        for own in each
    )
    return next(filter(None, approvers), None)


def known_values(call: Call) -> dict[str, Any]:
    """The checked arguments that depend on no other step. Nothing is known of a call that may be made many times."""
    if not call.is_certain:
        return {}
    tool, awaited = call.tool, call.awaited_arguments
    if awaited:
        schema = {word: one for word, one in tool.schema.items() if word in _PARAMETERS_ALONE}
        schema["required"] = [name for name in tool.schema["required"] if name not in awaited]
        tool = replace(tool, schema=schema, validator=validator_for(schema))
    try:
        checked = checked_arguments(tool, call.arguments())
    except Refused as refusal:
        raise Refused(f"{tool.title}: {refusal.message}", refusal.detail) from None
    return {name: value for name, value in checked.items() if name not in awaited}


def _enforce_known(call: Call, known: dict[str, Any], user: Mapping[str, Any]) -> None:
    """The rules that read nothing but known arguments and the user."""
    for rule in call.tool.settings.require if call.is_certain else ():
        paths = call.tool.dependencies.paths([rule.that])
        is_known = all(path[0] == "user" or (path[0] == "args" and path[1:] and path[1] in known) for path in paths)
        if is_known and not rule.that.holds({"args": known, "user": user}):
            raise Refused(rule.otherwise, f"{call.tool.name}: require: {rule.that.source}")


async def read(gate: "Gate", action: Tool, call: Call) -> Result:
    result = await gate.read(call.tool, call.arguments(), purpose(action.name, call.place[0]))
    if result.is_partial:
        raise Refused("A step found more than it can pass on.", f"narrow {call.tool.name}")
    return result


def kept(config: Config, value: Any) -> Any:
    """A result as it is stored."""
    try:
        return from_json(config.secrets.hide(to_json(as_in_file(value))))
    except ValueError:  # a secret was a number
        return None


def result_of(tool: Tool, named: dict[str, Any], results: Mapping[Place, Any]) -> Any:
    """That of the last step. A `select` can also pick from those that have a name."""
    assert isinstance(tool.action, Steps)
    steps = tool.action.steps
    last = [result for (step, _), result in results.items() if step == len(steps) - 1]
    result = last if steps[-1].for_each else next(iter(last), None)
    return named | {"result": result} if tool.settings.select else result


@dataclass
class Reads(Action):
    """Steps that only read need no card and no commits, so they run as one read."""

    gate: "Gate"
    tool: Tool
    facts: Mapping[str, Any]

    async def run(self, invocation: Invocation) -> Any:
        steps, results = self.tool.action, dict[Place, Any]()
        assert isinstance(steps, Steps)
        while call := next((one for one in steps.calls(self.facts, results) if one.place not in results), None):
            results[call.place] = (await read(self.gate, self.tool, call)).value
        return result_of(self.tool, steps.named(self.facts, results), results)
