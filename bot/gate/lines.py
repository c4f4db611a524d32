"""Puts into a proposal all that its card needs, and refuses a write whose card would have a gap."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from bot.gate.lookups import Admitted
from storage.confirmation_records import Line, Proposal
from tools.calls import items_of
from tools.contract import Tool
from tools.dependencies import mentions
from tools.errors import Refused
from tools.formats import MONEY, decimal_places
from tools.schemas import subschemas
from tools.settings import ShowLine
from tools.template import Placeholder
from tools.values import as_number
from tools.wording import languages_of

_MOST_ROWS = 200
_AMOUNT = re.compile("total|amount|price|balance|cost|fee$|quantity|qty|stock|cents", re.IGNORECASE)


def with_card(proposal: Proposal, tool: Tool, call: Admitted) -> Proposal:
    settings = tool.settings
    for placeholder in settings.card.placeholders if settings.card else ():
        # In the sentence, an optional argument that was left out is shown as a dash.
        _check(placeholder, proposal, {}, may_lack_argument=True)
    return replace(
        proposal,
        titles=languages_of(tool.title),
        sentences=settings.card.sources if settings.card else {},
        lines=tuple(_line(line, proposal, call) for line in settings.show),
        buttons={name: languages_of(label) for name, label in settings.buttons or () if label},
        labels=dict(labels_of(tool)),
        bind_only=_bind_only(tool),
    )


def _line(line: ShowLine, proposal: Proposal, call: Admitted) -> Line:
    items: list[Any] | None = None
    if line.when and not line.when.holds(call.facts):
        items = []
    elif line.for_each:
        items = items_of(line.for_each, call.facts, _MOST_ROWS)
    for scope in [{}] if items is None else [{"item": item} for item in items]:
        for placeholder in line.text.placeholders:
            _check(placeholder, proposal, scope)
    return Line(languages_of(line.label), line.text.sources, items, tuple(line.covers))


def _check(
    placeholder: Placeholder, proposal: Proposal, scope: Mapping[str, Any], *, may_lack_argument: bool = False
) -> None:
    root, values = placeholder.name.partition(".")[0], {**proposal.shown, **scope}
    is_argument = root not in {"preview", *proposal.lookups, *proposal.computed, *proposal.bound, *scope}
    if (value := placeholder.find(values)) is None:
        if not is_argument:
            raise Refused("The record lacks a value that the card must show.", f"card: no {placeholder.name}")
        if not may_lack_argument:
            raise Refused(f"The card must show {placeholder.name}, so give it.", f"card: no {placeholder.name}")
    elif is_argument:
        placeholder.fill(values)  # refuses an amount that the card would have to round
        if placeholder.format in MONEY:
            _check_payable(placeholder, value, proposal.currency)


def _check_payable(placeholder: Placeholder, value: Any, currency: str | None) -> None:
    if (amount := as_number(value)) is None:
        raise Refused(f"{placeholder.name} must be a number.")
    places = decimal_places(placeholder.format, currency)
    if as_number(f"{amount:.{places}f}") != amount:
        raise Refused(f"{placeholder.name} may have at most {places} decimal places.")


def labels_of(tool: Tool) -> Iterator[tuple[str, dict[str, str]]]:
    for path, schema in subschemas(tool.schema):
        steps, names = iter(path), []
        for word in steps:
            if word == "properties":
                names.append(str(next(steps)))
        if path[-2:-1] == ("properties",) and names[-1] == path[-1] and isinstance(schema.get("title"), str):
            yield ".".join(names), languages_of(schema["title"])


def _bind_only(tool: Tool) -> tuple[str, ...]:
    """An amount is never left out: it is what the person agrees to."""
    needs, settings = tool.dependencies, tool.settings
    plain = {name: path for name, one in settings.bindings.items() if (path := one.plain_path)[:1] == ("preview",)}
    others = [
        *needs.rules,
        *(one for key, part in needs.parts.items() for one in part if key.removeprefix("bind.") not in plain),
    ]
    used = needs.paths(others) | {tuple(name.split(".")[:2]) for _, name in mentions(settings)}
    bound = {name: path[1] for name, path in plain.items() if len(path) == 2 and path not in used}
    return tuple(
        dict.fromkeys(field for name, field in bound.items() if not (_AMOUNT.search(name) or _AMOUNT.search(field)))
    )
