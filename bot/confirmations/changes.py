"""What must be the same at the tap as on the card. Rules are checked again, so what only they read may change."""

from collections.abc import Iterable, Iterator
from typing import Any

from bot.confirmations import step_plan
from bot.gate.messages import DIGEST
from bot.runtime.transactions import ConversationSnapshot
from storage.confirmation_records import Proposal
from tools.dependencies import mentions
from tools.errors import Refused
from tools.kinds.steps import Call, Steps
from tools.template import Placeholder, Sentences


def agreed(snapshot: ConversationSnapshot, proposal: Proposal) -> object:
    """What is sent, the whole preview, and whatever else the card prints or an approval or a cap goes by."""
    tool, shown = snapshot.usable_tools.get(proposal.tool), proposal.shown
    counted = [name for key, name in mentions(tool.settings) if key in ("approval.when", "daily_caps")] if tool else []
    printed = [_found(Sentences(proposal.sentences).names, shown)]
    for line in proposal.lines:
        names = Sentences(line.text).names
        scopes = [shown] if line.items is None else [shown | {"item": item} for item in line.items]
        printed.append({"rows": [_found(names, scope) for scope in scopes]})
    return sent(snapshot, proposal), proposal.preview, printed, _found(counted, shown)


def sent(snapshot: ConversationSnapshot, proposal: Proposal) -> object:
    """Its values, and whatever its steps take from the records. Of a message, also who gets what."""
    if DIGEST in proposal.computed:
        return proposal.values, proposal.computed[DIGEST]
    tool = snapshot.usable_tools.get(proposal.tool)
    if not (tool and isinstance(steps := tool.action, Steps)):
        return proposal.values
    calls = steps.calls(step_plan.facts_of(snapshot, proposal), {})
    undos = filter(None, (steps.undo_of(call, {}) for call in calls))
    return proposal.values, [list(_inputs(call)) for call in (*calls, *undos)]


def _inputs(call: Call) -> Iterator[object]:
    """The arguments that are known by now, and the facts that the others will be made from."""
    try:
        yield call.place, call.arguments()
    except Refused as refusal:
        yield refusal.detail
    later = [call.written.given[name] for name in call.awaited_arguments]
    later += [call.written.for_each] if call.written.for_each and not call.is_certain else []
    for root, *rest in sorted({path for one in later for path in one.reads(call.facts)}):
        value = dict(call.facts) if root == "@" else call.facts.get(root)
        yield value.get(rest[0], value) if rest and isinstance(value, dict) else value


def _found(names: Iterable[str], values: dict[str, Any]) -> dict[str, Any]:
    return {name: Placeholder(name, "").find(values) for name in names}
