"""Several calls of one tool meet its approval's threshold as their sum does."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from bot.gate.proposal import approver_role
from tools.contract import Tool
from tools.kinds.steps import with_settings
from tools.template import Placeholder
from tools.values import as_number, to_json

_THRESHOLD = re.compile(r'"(minimum|maximum|exclusiveMinimum|exclusiveMaximum|minItems|maxItems)":')


def approver_of_sum(
    tool: Tool,
    own: dict[str, Any],
    together: Sequence[dict[str, Any]],
    roles: Collection[str],
    not_added: Collection[str] = (),
) -> str | None:
    """Who must approve the call with the values `own`, as one of `together`. A sum that is not known needs approval."""
    if not (approval := tool.settings.approval) or len(together) < 2:
        return None
    for name, condition in approval.when.items():
        if name.rpartition(".")[2] in not_added or not _THRESHOLD.search(to_json(condition)):
            continue
        value, *values = (Placeholder(name, "").find(one) for one in (own, *together))
        on_the_sum = with_settings(tool, approval=approval.model_copy(update={"when": {"sum": condition}}))
        if role := approver_role(on_the_sum, {"sum": None if None in values else _total(value, values)}, roles):
            return role
    return None


def _total(own: Any, values: list[Any]) -> Any:
    """An amount of the other sign takes nothing away."""
    if isinstance(own, list):
        return [item for one in values if isinstance(one, list) for item in one]
    if not (sign := as_number(own)):
        return own
    return sum(number for number in map(as_number, values) if number and (number > 0) == (sign > 0))
