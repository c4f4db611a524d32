"""Answers the warnings that `nodbot check` would give about drafted tools. One that cannot be mended is left out."""

import json
import re
from collections.abc import Mapping
from typing import Any

from bot.adding import meanings
from bot.adding.draft import Draft
from bot.adding.records import LIMITS
from bot.adding.services import own_name
from bot.adding.tables import Table, plain, without_tags
from bot.config.schema import ADMIN
from tools.contract import Tool

_AMOUNT = meanings.Words("amount total cent fee discount value sum credit balance")
_MOST_TRIES = 2
_SHORT_DESCRIPTION = 400
_MOST_AMOUNT = 10_000
_MOST_NUMBER = 10**10  # of another kind, such as a Unix time
_LIMITED = f"Amounts in writes are limited to {_MOST_AMOUNT:,}, which may be cents. You can change that in the config."


def mend(draft: Draft, warning: str, tools: Mapping[str, Tool], *, tries: int) -> bool:
    """Whether the draft has changed. `tries` counts the earlier attempts at this warning."""
    by_key = {tool.key: tool for tool in tools.values()}
    tables = [table for table in draft.tables if table.key in by_key]
    if about := [table for table in tables if warning.startswith((f"{table.key} ", f"{table.key}."))]:
        table = max(about, key=lambda one: len(one.key))
        problem = warning[len(table.key) :]
        if tries < _MOST_TRIES and _mended(table, by_key[table.key], problem):
            if "unbounded amount" in problem:
                draft.notes.append(_LIMITED)
            return True
        reason = problem.strip(". ").partition(";")[0]
    elif tables and warning.startswith(("Too many tools", "model.context_tokens")):
        table, reason = tables[-1], "there is no room for more tools"
    else:
        return False
    # What the operator asked for by name stays, with its warning.
    if len(tables) < 2 or draft.wishes.only:
        return False
    _leave_out(draft, table, by_key[table.key].name, reason)
    return True


def _mended(table: Table, tool: Tool, problem: str) -> bool:
    if found := re.match(r"\.parameters\.(.+?) is an unbounded amount", problem):
        _limit(table, tool, found[1])
    elif found := re.match(r"\.parameters\.(.+?) has no description", problem):
        if found[1] in table.settings.get("fields", [found[1]]) or found[1] in tool.schema["required"]:
            _parameter(table, found[1])["description"] = f"The {' '.join(meanings.words_of(found[1])) or found[1]}"
    elif problem.startswith(".description is vague"):
        table.settings["description"] = f"{_bare(tool).rstrip('.')}. Offered by {table.path[1]}."
    elif found := re.match(r" is a near-twin of ([\w-]+)", problem):
        if table.path[0] == "tools":
            table.settings["description"] = _with_origin(table, found[1])
        else:
            table.settings["description"] = _unlike(tool, found[1], is_rewritten="description" in table.settings)
    elif problem.startswith(" costs about") and len(tool.description) > _SHORT_DESCRIPTION:
        table.settings["description"] = _bare(tool)[:_SHORT_DESCRIPTION].rpartition(" ")[0] or tool.title
    else:
        return False
    return True


def _bare(tool: Tool) -> str:
    return plain(without_tags(tool.description))


def _with_origin(table: Table, other: str) -> str:
    """Two sheets or tables with the same columns differ only in where they are."""
    settings, name = table.settings, table.path[1].replace("_", " ")
    place = settings.get("file") or settings.get("folder") or settings.get("connection") or name
    origin = "/".join(place.split("/")[-2:])
    if "Unlike" in settings["description"]:
        return f"{name.capitalize()}, in {origin}."
    return f"{settings['description']} Unlike {other}, it is for {origin}."


def _unlike(tool: Tool, other: str, *, is_rewritten: bool) -> str:
    """Long descriptions often differ only in their first sentence. Failing that, the names or the arguments do."""
    first = "" if is_rewritten else re.split(r"(?<=[.。])\s|\n", without_tags(tool.description))[0]
    own, others = ({word.removesuffix("s") for word in meanings.words_of(one)} for one in (tool.name, other))
    if own != others:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", own_name(tool))
        return f"{first} {words.capitalize()}.".strip()
    needs = " and ".join(tool.schema["required"])
    return f"{first} Unlike {other}, this is {f'for one given {needs}' if needs else 'for many'}.".strip()


def _parameter(table: Table, name: str) -> dict[str, Any]:
    parameter: dict[str, Any] = table.settings.setdefault("parameters", {}).setdefault(name, {})
    return parameter


def _limit(table: Table, tool: Tool, path: str) -> None:
    properties = tool.schema["properties"]
    steps = [path] if path in properties else path.split(".")
    name, schemas = steps[0], [tool.schema]
    for step in steps:
        schemas.append(schemas[-1].get("properties", {}).get(step, {}))
    is_amount = any(steps[-1] in words for words in (_AMOUNT, meanings.PRICE, meanings.STOCK))
    is_plain = all(one and "array" not in str(one.get("type")) for one in schemas)
    most = _MOST_AMOUNT if is_amount else _MOST_NUMBER
    is_needed = name in tool.schema["required"] or "default" in properties.get(name, {})
    # A PUT may erase the fields that it leaves out.
    can_go = table.path[0] == "openapi" and not is_needed and getattr(tool.settings, "method", "") != "PUT"
    if can_go and (steps[1:] or not (is_plain and is_amount)):
        table.settings["fields"] = [one for one in table.settings.get("fields", [*properties]) if one != name]
        table.settings.get("parameters", {}).pop(name, None)
    elif not is_plain:
        table.settings["approval"] = {"role": ADMIN, "exempt": True}
        table.remarks["approval"] = f"{path} has no limit, so anyone but an admin needs an admin's approval."
    elif not steps[1:] and "string" not in json.dumps([schemas[-1].get(key) for key in ("type", "anyOf")]):
        _parameter(table, name)["maximum"] = most
        if is_amount and "inimum" not in json.dumps(schemas[-1]):
            # A quantity may be a change of stock, but a refund below zero would be a charge.
            _parameter(table, name)["minimum"] = -most if name in meanings.STOCK else 0
        table.remarks["parameters"] = LIMITS
    else:
        paths = [".".join(["args", *map(json.dumps, steps[: end + 1])]) for end in range(len(steps))]
        rule = " || ".join([*(f"{one} == null" for one in paths), f"{paths[-1]} <= {most}"])
        table.settings.setdefault("require", []).append({"that": rule, "else": f"{path} may be {most:,} at most."})


def _leave_out(draft: Draft, table: Table, name: str, reason: str) -> None:
    """The writes whose preview it is go with it."""
    gone = [table, *(one for one in draft.tables if one.settings.get("preview") == name)]
    for one in gone:
        draft.tables.remove(one)
        for source in (source for source in draft.tables if source.path == one.path[:2]):
            for key in {"include", "read"} & source.settings.keys():
                source.settings[key] = [other for other in source.settings[key] if other != one.path[-1]]
    draft.notes.append(f"Left out {', '.join(one.path[-1] for one in gone)}: {reason}.")
