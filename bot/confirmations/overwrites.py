"""Which arguments of a write replace a field of its preview, so that the card can show old → new.

A shared name is not enough: a refund's `amount` does not replace the payment's, and such an arrow would be false.
"""

import re
from collections.abc import Collection
from typing import Any

from storage.confirmation_records import Proposal
from tools.contract import Tool
from tools.values import is_number

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[^\WA-Z_]+")
_SETTING = {"set", "update", "change", "edit", "modify", "rename", "move", "reschedule", "replace", "correct"}
_ADDING = {"add", "append", "create", "new", "send", "post", "reply", "refund", "return", "charge", "pay", "issue"}
_ADDING |= {"increase", "decrease", "raise", "lower", "reduce", "remove", "transfer", "copy", "duplicate", "cancel"}
_AMOUNTS = {"amount", "quantity", "qty", "total", "sum", "count", "stock", "balance", "credit", "points", "refund"}
_ASSIGNMENTS = re.compile(r"\bset\b(.*?)(?=\bwhere\b|\bfrom\b|\breturning\b|$)", re.IGNORECASE | re.DOTALL)
_ASSIGNMENT = re.compile(r"""(\w+)["`]?\s*=\s*:(\w+)\s*(?:,|;|$)""")


def words_in(name: str) -> list[str]:
    """Of order_id, order-id and orderId alike."""
    return [word.lower() for word in _WORD.findall(name)]


def is_amount(name: str) -> bool:
    return bool(_AMOUNTS.intersection(words_in(name)))


def find(tool: Tool, proposal: Proposal, keys: Collection[str]) -> dict[str, str]:
    """The preview's field for each such argument. `keys` are the arguments by which the record was found."""
    if not isinstance(proposal.preview, dict):
        return {}
    fields = {tuple(words_in(name)): name for name in proposal.preview}
    sql = " ".join(
        f"{step.sql} WHERE" for step in getattr(tool.settings, "sql", None) or () if tool.settings.kind == "sql"
    )
    assigned = {name: column for part in _ASSIGNMENTS.findall(sql) for column, name in _ASSIGNMENT.findall(part)}
    found = {}
    for name, value in proposal.arguments.items():
        plain = tuple(word for word in words_in(name) if word != "new")
        spellings = [tuple(words_in(assigned.get(name) or _sent_as(tool, name))), plain]
        field = next((fields[one] for one in spellings if one and one in fields), None)
        if field is None or name in keys or not _are_alike(value, proposal.preview[field]):
            continue
        is_added = re.search(rf"\b{re.escape(field)}\W?\s*(?:[+-]|\|\|)\s*:{re.escape(name)}\b", sql)
        if name in assigned or "new" in words_in(name) or (not is_added and _sets(tool, name, value)):
            found[name] = field
    return found


def _sent_as(tool: Tool, name: str) -> str:
    body = getattr(tool.settings, "json_body", None) or getattr(tool.settings, "form", None)
    sent = body.items() if isinstance(body, dict) else ()
    return next((key for key, value in sent if re.fullmatch(rf"\{{{re.escape(name)}(:\.\df)?\}}", str(value))), "")


def _are_alike(new: Any, old: Any) -> bool:
    """Two lists are clearer each in full."""
    return not (isinstance(new, list) or isinstance(old, list)) and isinstance(new, dict) == isinstance(old, dict)


def _sets(tool: Tool, name: str, value: Any) -> bool:
    verbs = set(words_in(tool.name))
    if verbs & _SETTING:
        return True
    if verbs & _ADDING or (verbs & {"adjust"} and is_amount(name)):
        return False
    # An unknown verb, such as extend or rate, may well add a number to the record's own.
    may_be_added = is_amount(name) or (is_number(value) and "price" not in words_in(name))
    return getattr(tool.settings, "method", None) in ("PUT", "PATCH") or not may_be_added
