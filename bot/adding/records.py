"""What a sheet and a database table have in common: which columns may be changed, and what customers may see."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.adding import meanings
from bot.adding.draft import Draft, free, slug
from bot.adding.tables import literal, plain
from tools.rules import FACTS

LIMITS = "A value outside minimum and maximum is refused. Change them to suit your business."
_SHOWN = (meanings.KEY, meanings.NAME, meanings.PRICE, meanings.STOCK, meanings.STATUS, meanings.DETAIL)
_MOST_CHANGED = 4
_MOST_SHOWN = 20


@dataclass(frozen=True)
class Field:
    name: str
    type: str  # as in JSON Schema; empty for one that is neither text nor a number
    largest: float = 0
    choices: Sequence[str] = ()
    is_personal: bool = False  # by its values
    is_empty: bool = False
    published: str = ""  # in a sheet's column that tells drafts from the rest, the value of the rest


@dataclass(frozen=True)
class Owner:
    column: str
    identity: str  # such as user.phone


@dataclass
class Records:
    title: str
    fields: list[Field]  # without passwords and their like, which not even staff need
    key: list[Field]
    is_whole: bool = True  # no column was left out

    @property
    def names(self) -> list[str]:
        return [one.name for one in self.fields]

    @property
    def outline(self) -> str:
        """A few columns, by which the model can tell what the rows are."""
        known = [name for name in self.names if any(name in words for words in _SHOWN)]
        return ", ".join(plain(name)[:40] for name in (known if known[1:] else self.names)[:5])

    @property
    def owner(self) -> Owner | None:
        names = [name for name in self.names if name not in meanings.INTERNAL and name not in _NOT_AN_OWNER]
        for words, identity in (
            (meanings.TELEGRAM, "telegram_id"),
            (meanings.PHONE, "phone"),
            (meanings.EMAIL, "email"),
        ):
            if found := [name for name in names if name in words]:
                best = min(found, key=lambda name: (name not in meanings.PERSON, len(meanings.words_of(name))))
                return Owner(best, f"user.{identity}")
        return None

    @property
    def is_personal(self) -> bool:
        names = [self.title, *(name for name in self.names if name not in meanings.INTERNAL)]
        has_contacts = any(one.is_personal and one.name in names for one in self.fields)
        return has_contacts or any(
            name in DEALS or (name in meanings.PERSON and name not in _OPINIONS) for name in names
        )

    def parameter_names(self, fields: Sequence[Field]) -> dict[str, Field]:
        found: dict[str, Field] = {}
        for one in fields:
            name = slug(one.name, "value")
            name = f"column_{name}" if len(name) < 2 or name[0].isdigit() or name in _RESERVED else name
            found[free(name, found.__contains__)] = one
        return found

    def key_parameters(self) -> dict[str, Any]:
        return {
            name: {"type": one.type, "title": plain(one.name), "description": f"The row's exact {plain(one.name)}"}
            for name, one in self.parameter_names(self.key).items()
        }

    def card(self) -> str:
        keys = ", ".join(f"{literal(one.name)} {{{name}}}" for name, one in self.parameter_names(self.key).items())
        return f"Change in {literal(self.title)}: {keys}"


class _Deals:
    """An order or a booking, but not a product's sort order or sales price."""

    _OTHER = meanings.Words("sort display menu min minimum max on price tax rank pre back total")

    def __contains__(self, name: str) -> bool:
        return name in meanings.DEAL and (name not in self._OTHER or name in meanings.KEY)


DEALS = _Deals()
_NOT_AN_OWNER = meanings.Words(
    "name username verified confirmed sent opt accept* manager agent driver courier seller referr* emergency"
)
_CODES = meanings.Words("discount promo promotion code licence license invite")  # whoever knows one can use it
_OPINIONS = meanings.Words("review rating manual guide")  # a product has these
_SECONDARY = meanings.Words("low min minimum max maximum compare tax")
_RESERVED = {*FACTS, "item", "query", "result", "preview"}


def changes(
    draft: Draft, records: Records, *, fixed: Sequence[str] = (), any_will_do: bool = False
) -> dict[str, Field]:
    """The columns that a write may set, by the name of their parameter."""
    if draft.wishes.read_only:
        return {}
    if not records.key:
        draft.notes.append(f"{records.title} can only be read: no column tells its rows apart, as an id or SKU would.")
        return {}
    owner = records.owner
    kept = {*fixed, *(one.name for one in records.key), owner and owner.column}
    possible = {one.name: one for one in records.fields if one.type and one.name not in kept}
    ordinary = [name for name in possible if name not in meanings.INTERNAL and name not in meanings.KEY]
    numbers = [name for name in ordinary if possible[name].type != "string"]
    usual = [name for name in numbers if name in meanings.STOCK or name in meanings.PRICE]
    usual = [name for name in usual if name not in _SECONDARY] or usual
    # What was agreed in an order stays as it is.
    usual = [*([] if records.is_personal else usual), *(name for name in ordinary if _is_status(name, records))]
    usual = (usual or (numbers or ordinary if any_will_do else []))[:_MOST_CHANGED]
    if not (usual or any_will_do or draft.wishes.only):
        return {}
    question = f"What may be changed in {records.title} from the chat? Each change waits for a tap."
    chosen = [possible[name] for name in draft.questions.pick(question, list(possible), usual)]
    return {f"new_{name}": one for name, one in records.parameter_names(chosen).items()}


def _is_status(name: str, records: Records) -> bool:
    is_a_region = "state" in meanings.words_of(name) and any("city" in meanings.words_of(one) for one in records.names)
    return name in meanings.STATUS and not (is_a_region or name in _SECONDARY)


def limits(changed: dict[str, Field]) -> str:
    return LIMITS if any(one.type != "string" for one in changed.values()) else ""


def new_values(changed: dict[str, Field]) -> dict[str, Any]:
    parameters = {}
    for name, one in changed.items():
        schema: dict[str, Any] = {"type": one.type, "title": plain(one.name)}
        if one.type != "string":
            schema |= {"minimum": 0, "maximum": 10 ** max(4, len(str(int(one.largest))) + 1)}
        else:
            schema |= {"enum": list(one.choices)} if one.choices else {"maxLength": 500}
        schema |= {"optional": True} if len(changed) > 1 else {}
        parameters[name] = schema | {"description": f"The new {plain(one.name)}"}
    return parameters


def for_customers(draft: Draft, records: Records, owner: Owner | None) -> list[str]:
    """The columns that customers may see: of their own rows if there is an owner, or else of all. Perhaps none."""
    title, reason = records.title, ""
    if owner and owner.identity == "user.email" and not draft.config.settings.identity.smtp:
        reason = "its rows belong to email addresses, and proving one needs smtp under [identity] (docs/people.md)"
    elif not owner and records.is_personal:
        reason = "it is about people or their orders, and no column holds each one's Telegram id, phone or email"
    elif title in meanings.INTERNAL or (not owner and title in _CODES):
        reason = "it seems to be internal"
    if reason:
        if draft.wishes.customers:
            draft.notes.append(f"{title} stays closed to customers: {reason}.")
        return []
    whose = f"their own rows of {title}, found by {owner.column}" if owner else f"the rows of {title}"
    if not draft.opens(f"May customers, which means anyone on Telegram, see {whose}?"):
        return []
    possible = [name for name in records.names if name not in meanings.INTERNAL]
    known = [name for name in possible if name in DEALS or any(name in words for words in _SHOWN)]
    empty = {one.name for one in records.fields if one.is_empty}
    ids_of_people = {name for name in known if name in meanings.PERSON and name in meanings.KEY}
    known = [name for name in known if name not in meanings.TELEGRAM and name not in empty | ids_of_people]
    is_catalogue = title in meanings.GOODS or any(name in meanings.PRICE or name in meanings.STOCK for name in known)
    first = sorted(known, key=lambda name: not any(name in words for words in _SHOWN[:4]))[:_MOST_SHOWN]
    usual = [name for name in known if name in first] if owner or is_catalogue else []
    if not (chosen := draft.questions.pick("Which columns may they see?", possible, usual)):
        draft.notes.append(f"{title} stays closed to customers. Without --yes, you can pick the columns that they see.")
    return chosen


def looks_personal(values: Sequence[str]) -> bool:
    """Email addresses or phone numbers."""
    return sum(bool(re.fullmatch(r"\S+@\S+\.\w+|\+\d[\d ().-]{7,}", one)) for one in values) * 2 > len(values)
