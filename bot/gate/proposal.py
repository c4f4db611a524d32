"""A write that has passed the gate: exactly what its card shows, and what a tap would run."""

import hashlib
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import orjson

from tools.contract import Tool
from tools.errors import Refused
from tools.template import Placeholder
from tools.validation import validator_for
from tools.values import as_number, as_text, to_json

MILLIONTHS = 10**6  # caps are kept as whole numbers
_ABOUT_NUMBERS = re.compile(r'"(minimum|maximum|exclusiveMinimum|exclusiveMaximum)":')


@dataclass(slots=True)
class Proposal:
    tool: str
    title: str
    sentences: dict[str, str]  # the tool's `card`, by language
    fingerprint: str
    arguments: dict[str, Any]
    bound: dict[str, Any]
    preview: Any
    identity: dict[str, Any]  # what the tool needed to know about the requester
    requester: str
    approver_role: str | None
    repeats: str | None = None  # how an identical write ended lately
    replaces: str | None = None  # why this card stands in for another: edited, changed, repeated
    restored: bool = False  # made within a day of a restore, when an identical write may be forgotten

    @property
    def values(self) -> dict[str, Any]:
        return self.arguments | self.bound

    @property
    def shown(self) -> dict[str, Any]:
        """What `card`, `receipt`, `approval` and caps can name."""
        return self.values if self.preview is None else self.values | {"preview": self.preview}

    @property
    def digest(self) -> str:
        call = orjson.dumps([self.tool, _canonical(self.values)], option=orjson.OPT_SORT_KEYS)
        return hashlib.sha256(call).hexdigest()[:32]


def _canonical(value: Any) -> Any:
    """So that 10 and 10.0 are the same refund."""
    if isinstance(value, dict):
        return {name: _canonical(one) for name, one in value.items()}
    if isinstance(value, Decimal) and "." in (digits := as_text(value)):
        return digits.rstrip("0").rstrip(".")
    return [_canonical(one) for one in value] if isinstance(value, list) else as_text(value)


def approver_role(tool: Tool, shown: dict[str, Any]) -> str | None:
    approval = tool.settings.approval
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
