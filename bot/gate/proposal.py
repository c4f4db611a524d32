"""What follows from a proposed write: its digest, who must approve it, and what it adds to a cap."""

import hashlib
import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import orjson

from storage.confirmation_records import Proposal
from tools.contract import Tool
from tools.errors import Refused
from tools.template import Placeholder
from tools.validation import validator_for
from tools.values import as_number, as_text, to_json

MILLIONTHS = 10**6  # caps are kept as whole numbers
_ABOUT_NUMBERS = re.compile(r'"(minimum|maximum|exclusiveMinimum|exclusiveMaximum)":')


def digest_of(proposal: Proposal) -> str:
    """Equal for identical writes."""
    call = orjson.dumps([proposal.tool, _canonical(proposal.values)], option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(call).hexdigest()[:32]


def _canonical(value: Any) -> Any:
    """So that 10 and 10.0 are the same refund."""
    if isinstance(value, dict):
        return {name: _canonical(one) for name, one in value.items()}
    if isinstance(value, Decimal) and "." in (digits := as_text(value)):
        return digits.rstrip("0").rstrip(".")
    return [_canonical(one) for one in value] if isinstance(value, list) else as_text(value)


def approver_role(tool: Tool, shown: dict[str, Any], roles: Collection[str] = ()) -> str | None:
    """`roles` are the requester's."""
    approval = tool.settings.approval
    if approval and approval.exempt and approval.role in roles:
        return None
    if approval and (not approval.when or any(_matches(*condition, shown) for condition in approval.when.items())):
        return approval.role
    return None


def _matches(name: str, condition: dict[str, Any], shown: dict[str, Any]) -> bool:
    value = Placeholder(name, "").find(shown)
    if _ABOUT_NUMBERS.search(to_json(condition)) and not isinstance(value, list | dict):
        value = as_number(value)  # shops often send money as text; what is no number counts as absent
    return value is None or validator_for(condition).is_valid(value)


def capped_amount(name: str | None, shown: dict[str, Any]) -> int:
    """What a write adds to a cap, in millionths. A negative amount frees nothing."""
    if name is None:
        return MILLIONTHS
    if (number := as_number(Placeholder(name, "").find(shown))) is None:
        raise Refused(f"This action has a daily limit on {name}, so it needs {name} as a number.")
    return int(abs(number) * MILLIONTHS)
