"""Findings that are alike, put together: the same words sought, or the same reason."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from bot.grounding.ledger import leaves, parsed
from storage.confirmation_records import State
from storage.findings import Finding, Kind

_VALUE = re.compile(r'"[^"]*"|“[^”]*”|\S+@\S+|[\w-]*\d(?:[\w-]|[.,:]\d)*')
_DECLINED: dict[str, str] = {
    State.DECLINED: "The person declined the card",
    State.REJECTED: "The approver rejected it",
    State.EXPIRED: "Nobody decided in time",
}


@dataclass
class Group:
    tool: str
    label: str
    findings: list[Finding] = field(default_factory=list)

    @property
    def people(self) -> int:
        return len({one.user_id for one in self.findings})


def grouped(findings: Iterable[Finding]) -> list[Group]:
    """The largest first."""
    groups: dict[tuple[str, str], Group] = {}
    for one in findings:
        label = _label(one)
        groups.setdefault((one.tool, _likeness(one, label)), Group(one.tool, label)).findings.append(one)
    return sorted(groups.values(), key=lambda group: -len(group.findings))


def _label(finding: Finding) -> str:
    match finding.kind:
        case Kind.NOT_FOUND:
            return _sought(finding.text)
        case Kind.REFUSED:
            told = parsed(finding.reason)
            return str(told.get("error", finding.reason)) if isinstance(told, dict) else finding.reason
        case Kind.DECLINED:
            return ": ".join(filter(None, (_DECLINED[finding.reason], finding.text)))
        case Kind.THUMBS_DOWN:
            return finding.text or "No comment"
    return finding.reason


def _likeness(finding: Finding, label: str) -> str:
    """Two refusals that differ only in an order's number or an amount have the same reason."""
    return _without_values(label) if finding.kind is Kind.REFUSED else " ".join(label.casefold().split())


@lru_cache(maxsize=256)
def _without_values(reason: str) -> str:
    return _VALUE.sub("", reason)


def _sought(arguments: str) -> str:
    """The words among a call's arguments; its numbers, such as a limit, only if it has no words."""
    if not isinstance(given := parsed(arguments), dict):
        return arguments
    values = [value for _, _, value in leaves(given) if value not in (None, "")]
    return ", ".join(map(str, [one for one in values if isinstance(one, str)] or values)) or "(everything)"
